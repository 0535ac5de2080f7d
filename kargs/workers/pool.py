"""Running jobs on workers: one from any thread, or many on all cores and in order."""

import atexit
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

from kargs.frozen import replace
from kargs.inputs.request import MIB, Failure, Request
from kargs.workers import process
from kargs.workers.worker import Worker

Result = TypeVar("Result")
_CHUNK_FILES, _CHUNK_BYTES = 16, 1 << 16
_CHUNKS_AHEAD = 16  # for each worker: keeps them busy past a slow file, and memory flat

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
    return _Batch(function).run([request])[0]


def run_all(
    function: Callable[[Request], Result], requests: Iterable[Request], workers: int
) -> Generator[tuple[Request, Result | Failure], None, None]:
    """Each request with its result, in order. Closing the iterator stops the jobs under way."""
    token = os.urandom(8)
    batch, chunks = _Batch(function), _chunks((replace(r, batch=token) for r in requests), workers)
    if workers == 1:
        for chunk in chunks:
            yield from zip(chunk, batch.run(chunk), strict=True)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[tuple[list[Request], Future[list[Result | Failure]]]] = deque()
    threads = ThreadPoolExecutor(workers)
    try:
        while True:
            for chunk in islice(chunks, workers * _CHUNKS_AHEAD - len(pending)):
                pending.append((chunk, threads.submit(batch.run, chunk)))
            if not pending:
                return
            chunk, future = pending.popleft()
            yield from zip(chunk, future.result(), strict=True)
    finally:
        batch.cancel()
        threads.shutdown(cancel_futures=True)


def _chunks(requests: Iterable[Request], workers: int) -> Iterator[list[Request]]:
    """Small files travel together, once the batch is long enough to keep the workers even."""
    chunk, size = [], 0
    for index, request in enumerate(requests):
        chunk.append(request)
        size += _size(request)
        if size >= _CHUNK_BYTES or len(chunk) >= min(index / (8 * workers), _CHUNK_FILES):
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _size(request: Request) -> int:
    return sum(len(file.data) for file in request.files)


class _Batch(Generic[Result]):
    def __init__(self, function: Callable[[Request], Result]) -> None:
        self._function = function
        self._busy: set[Worker] = set()
        self._cancelled = False

    def run(self, requests: list[Request]) -> list[Result | Failure]:
        # Being large, a request past the size limit is the last of its chunk.
        if _size(last := requests[-1]) > last.limits.size_mib * MIB:
            message = f"it is larger than {last.limits.size_mib} MiB"
            refusal = Failure("size-limit", message, "raise the limit with --size-limit")
            return [*(self.run(requests[:-1]) if requests[:-1] else ()), refusal]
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
                worker.stop()

    def _take(self) -> Worker | None:
        with _lock:
            if self._cancelled:
                return None
            worker = _idle.pop() if _idle else Worker()
            _alive.add(worker)
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: Worker) -> None:
        with _lock:
            self._busy.discard(worker)
            if worker.usable:
                _idle.append(worker)
            else:
                _alive.discard(worker)
                worker.stop()


@atexit.register
def stop_all() -> None:
    while process.started_early:
        process.started_early.pop().end()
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
