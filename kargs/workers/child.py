"""The worker's side: run each job that arrives, and send back its result."""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any, NoReturn

from kargs.errors import KargsError, WorkerSpentError
from kargs.inputs.request import Failure, Request
from kargs.rules import CRASH
from kargs.workers import GC_THRESHOLD
from kargs.workers.messages import GREETING, receive, send

_STACK_BYTES = 16 << 20  # Clang recurses deeply, and a thread's default can be 512 KiB.


def serve(jobs_fd: int = 0, results_fd: int = 1, preload: Iterable[str] = ()) -> NoReturn:
    """`preload` has modules to import while the caller is still starting."""
    gc.set_threshold(GC_THRESHOLD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The caller decides what Ctrl-C ends.
    jobs, results = open(os.dup(jobs_fd), "rb"), os.dup(results_fd)  # noqa: SIM115
    os.write(results, GREETING)
    # Clang, drivers and kernels print, and none of it may reach the results or the terminal.
    null = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    waiting: SimpleQueue[bytes] = SimpleQueue()
    threading.stack_size(_STACK_BYTES)
    threading.Thread(target=_work, args=(waiting, results, preload), daemon=True).start()
    try:
        # This thread only listens, so the worker ends with its caller even in the middle of a job.
        while (message := receive(jobs)) is not None:
            waiting.put(message)
    finally:
        os._exit(0)  # An ordinary exit would wait for native code to return.


def _work(waiting: "SimpleQueue[bytes]", results_fd: int, preload: Iterable[str]) -> None:
    with suppress(KargsError):  # The first job that needs the module reports it.
        for module in preload:
            if waiting.empty():
                import_module(module)
    # However this ends, the pipe closes, which tells the caller to stop the worker.
    with open(results_fd, "wb") as results:
        while True:
            folder, function, requests = pickle.loads(waiting.get())
            for request in requests:
                # Each is sent at once, so that the caller knows which request a crash belongs to.
                send(results, _run(request.folder or folder, function, request))


def _run(folder: str, function: Callable[[Request], Any], request: Request) -> bytes:
    try:
        os.chdir(folder)
        return pickle.dumps(function(request))
    except (KargsError, WorkerSpentError) as error:
        return pickle.dumps(error)
    except RecursionError:
        return pickle.dumps(Failure(CRASH, "it is nested too deeply to read"))
    except Exception as error:
        from traceback import extract_tb

        frame = extract_tb(error.__traceback__)[-1]
        place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
        message = f"kargs failed on it, which is a bug: {error!r} at {place}"
        return pickle.dumps(Failure(CRASH, message))
