"""Running jobs on workers: one from any thread, or many on all cores and in order."""

import atexit
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from itertools import count
from typing import TypeVar

from kargs.request import MIB, Failure, Request
from kargs.workers import process
from kargs.workers.worker import Worker

Result = TypeVar("Result")
_AHEAD_PER_WORKER = 64  # keeps the others busy past a slow file, and memory flat

_idle: list[Worker] = []
_alive: set[Worker] = set()
_lock = threading.Lock()
_batches = count(1)


def cores() -> int:
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return len(usable) if usable else os.cpu_count() or 1


def run(function: Callable[[Request], Result], request: Request) -> Result | Failure:
    """`function(request)` in a worker, under the request's limits.

    The function travels by name, so it is a module's own or a `partial` of one.
    """
    return _run(function, request, next(_batches), set())


def _run(
    function: Callable[[Request], Result], request: Request, batch: int, busy: set[Worker]
) -> Result | Failure:
    if sum(len(file.data) for file in request.files) > request.limits.size_mib * MIB:
        message = f"it is larger than {request.limits.size_mib} MiB"
        return Failure("size-limit", message, "raise the limit with --size-limit")
    with _lock:
        worker = _idle.pop() if _idle else Worker()
        _alive.add(worker)
        busy.add(worker)
    try:
        result: Result | Failure = worker.call(function, request, batch)
        return result
    finally:
        with _lock:
            busy.discard(worker)
            if worker.usable:
                _idle.append(worker)
            else:
                _alive.discard(worker)
                worker.stop()


def run_all(
    function: Callable[[Request], Result], requests: Iterable[Request], workers: int
) -> Generator[tuple[Request, Result | Failure], None, None]:
    """Each request with its result, in order. Closing the iterator stops the jobs under way."""
    batch = next(_batches)
    if workers == 1:
        yield from ((request, _run(function, request, batch, set())) for request in requests)
        return
    from concurrent.futures import Future, ThreadPoolExecutor, wait

    pending: deque[tuple[Request, Future[Result | Failure]]] = deque()
    busy: set[Worker] = set()
    threads = ThreadPoolExecutor(workers)
    try:
        for request in requests:
            pending.append((request, threads.submit(_run, function, request, batch, busy)))
            if len(pending) > workers * _AHEAD_PER_WORKER:
                yield pending[0][0], pending[0][1].result()
                pending.popleft()
        while pending:
            yield pending[0][0], pending[0][1].result()
            pending.popleft()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        while running := [future for _, future in pending if not future.done()]:
            with _lock:
                for worker in busy:
                    worker.stop()
            wait(running, timeout=0.05)


@atexit.register
def stop_all() -> None:
    while process.started_early:
        _alive.add(Worker())
    _idle.clear()
    while _alive:
        _alive.pop().stop()


def _forget_all() -> None:
    """A forked copy of the caller must not talk to its parent's workers."""
    global _lock
    _lock = threading.Lock()
    _idle.clear()
    _alive.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
