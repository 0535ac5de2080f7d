"""Running jobs on workers: one from any thread, or many on all cores and in order."""

import atexit
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

from kargs.inputs.request import Failure, Request
from kargs.workers import process
from kargs.workers.worker import Worker

Result = TypeVar("Result")
_CHUNK_FILES, _CHUNK_BYTES = 16, 1 << 16
# With this many chunks queued for each worker, a slow file idles none, and memory stays flat.
_CHUNKS_AHEAD = 16
_SPARE_DESCRIPTORS, _DESCRIPTORS_PER_WORKER = 24, 4

_idle: list[Worker] = []
_alive: set[Worker] = set()
_lock = threading.Lock()


def cores() -> int:
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return len(usable) if usable else os.cpu_count() or 1


def run(function: Callable[[Request], Result], request: Request) -> Result | Failure:
    """`function(request)` in a worker, under the request's limits.

    The function travels by name, so it is a module's own or a `partial` of one.
    """
    return _Job(function).run([request])[0]


def run_in_fresh_worker(
    function: Callable[[Request], Result], request: Request
) -> Result | Failure:
    """As `run`, in a worker that no earlier job can have harmed."""
    worker = Worker()
    try:
        result: Result | Failure = worker.call(function, [request])[0]
        return result
    finally:
        worker.close()


def run_all(
    function: Callable[[Request], Result], requests: Iterable[Request], workers: int
) -> Generator[tuple[Request, Result | Failure], None, None]:
    """Each request with its result, in order. Closing the iterator stops the jobs under way."""
    workers = max(min(workers, _most_workers()), 1)
    job, chunks = _Job(function), _chunks(requests, workers)
    if workers == 1:
        for chunk in chunks:
            yield from zip(chunk, job.run(chunk), strict=True)
        return
    process.fork_ahead(workers)
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[tuple[list[Request], Future[list[Result | Failure]]]] = deque()
    threads = ThreadPoolExecutor(workers)
    try:
        while True:
            for chunk in islice(chunks, workers * _CHUNKS_AHEAD - len(pending)):
                pending.append((chunk, threads.submit(job.run, chunk)))
            if not pending:
                return
            chunk, future = pending.popleft()
            yield from zip(chunk, future.result(), strict=True)
    finally:
        job.cancel()
        threads.shutdown(cancel_futures=True)


def _most_workers() -> int:
    """The pipes to workers must leave the caller enough descriptors to read its files."""
    limit = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else -1
    return ((limit if limit > 0 else 512) - _SPARE_DESCRIPTORS) // _DESCRIPTORS_PER_WORKER


def _chunks(requests: Iterable[Request], workers: int) -> Iterator[list[Request]]:
    """Small files travel together, once the batch is long enough to keep the workers even."""
    chunk, size = [], 0
    for index, request in enumerate(requests):
        chunk.append(request)
        size += request.size_bytes
        if size >= _CHUNK_BYTES or len(chunk) >= min(index / (8 * workers), _CHUNK_FILES):
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


class _Job(Generic[Result]):
    """A function, and the workers that are running it now."""

    def __init__(self, function: Callable[[Request], Result]) -> None:
        self._function = function
        self._busy: set[Worker] = set()
        self._cancelled = False

    def run(self, requests: list[Request]) -> list[Result | Failure]:
        results: list[Result | Failure] = []
        while len(results) < len(requests) and (worker := self._take()):
            try:
                results += worker.call(self._function, requests[len(results) :])
            finally:
                self._give_back(worker)
        return results

    def cancel(self) -> None:
        with _lock:
            self._cancelled = True
            for worker in self._busy:
                worker.kill()

    def _take(self) -> Worker | None:
        with _lock:
            if self._cancelled:
                return None
            _idle.sort(key=lambda each: each.jobs_done)  # The most used has the most loaded.
            worker = _idle.pop() if _idle else Worker()
            _alive.add(worker)
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: Worker) -> None:
        with _lock:
            self._busy.discard(worker)
            if worker.is_usable:
                _idle.append(worker)
            else:
                _alive.discard(worker)
                worker.close()


@atexit.register
def stop_all() -> None:
    while process.forked_ahead:
        process.forked_ahead.pop().close()
    _idle.clear()
    while _alive:
        _alive.pop().close()


def _forget_all() -> None:
    """A forked copy of the caller must not talk to its parent's workers."""
    global _lock
    _lock = threading.Lock()
    _idle.clear()
    _alive.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
