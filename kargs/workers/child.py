"""The worker's side: run each job that arrives, and send back its result."""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any, NoReturn

from kargs.errors import KargsError
from kargs.inputs.request import Failure, Request
from kargs.workers.process import RARE_COLLECTION

_STACK_BYTES = 16 << 20  # Clang recurses deeply, and a thread's default can be 512 KiB


def serve(jobs_fd: int = 0, results_fd: int = 1) -> NoReturn:
    gc.set_threshold(RARE_COLLECTION)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    jobs, results = open(os.dup(jobs_fd), "rb"), os.dup(results_fd)  # noqa: SIM115
    # Clang, drivers and kernels print, and none of it may reach the results or the terminal.
    null = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    waiting: SimpleQueue[Any] = SimpleQueue()
    threading.stack_size(_STACK_BYTES)
    threading.Thread(target=_work, args=(waiting, results), daemon=True).start()
    try:
        # Listening all the while, a worker ends with its parent even in the middle of a job.
        while True:
            waiting.put(pickle.load(jobs))
    finally:
        os._exit(0)


def _work(waiting: "SimpleQueue[Any]", results_fd: int) -> None:
    try:
        with suppress(KargsError):  # the first job that needs libclang reports it
            import_module("kargs.parse")  # while the parent is still starting
        with open(results_fd, "wb") as results:
            while True:
                folder, job = waiting.get()
                function, requests = pickle.loads(job)
                for request in requests:
                    results.write(_run(folder, function, request))
                    results.flush()  # so that the parent knows which one a crash belongs to
    finally:
        os._exit(1)


def _run(folder: str, function: Callable[[Request], object], request: Request) -> bytes:
    try:
        os.chdir(folder)
        return pickle.dumps(function(request))
    except KargsError as error:
        return pickle.dumps(error)
    except RecursionError:
        return pickle.dumps(Failure("crash", "it is nested too deeply to read"))
    except Exception as error:
        from traceback import extract_tb

        frame = extract_tb(error.__traceback__)[-1]
        place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
        message = f"kargs failed on it, which is a bug: {error!r} at {place}"
        return pickle.dumps(Failure("crash", message))
