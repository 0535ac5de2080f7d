"""The caller's side of one worker: send it a job, and stop it if the job passes a limit."""

import os
import pickle
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from kargs.errors import KargsError
from kargs.inputs.request import MIB, Failure, Limits, Request
from kargs.workers import process

_TICK_SECONDS = 0.1
_MOST_JOBS = 5000  # whatever native code leaks is given back this often
_CRASH = Failure(
    "crash", "the compiler crashed on it", "very deep nesting or a damaged file is the usual cause"
)


class Worker:
    def __init__(self) -> None:
        self._process = process.start()
        self._busy, self._stopping = threading.Event(), threading.Lock()
        self._jobs, self._limits = 0, Limits()
        self._failure: Failure | None = None
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def usable(self) -> bool:
        return self._failure is None and self._jobs < _MOST_JOBS

    def call(self, function: Callable[[Request], Any], requests: Sequence[Request]) -> list[Any]:
        """The function's result, or a `Failure`, for each request until the worker dies.

        A `KargsError` there is raised here.
        """
        message = pickle.dumps((os.getcwd(), pickle.dumps((function, requests))))
        results: list[Any] = []
        was_idle, self._limits = self._jobs > 0, requests[0].limits
        self._busy.set()
        try:
            self._process.jobs.write(message)
            self._process.jobs.flush()
            was_idle = False
            for _ in requests:
                results.append(pickle.load(self._process.results))
                self._jobs += 1
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.stop()
            if not was_idle:  # or it was killed between jobs, which is no fault of this one
                results.append(self._failure)
        except BaseException:  # interrupted: the next caller must not get these results
            self.stop()
            raise
        if self._failure is None:
            self._busy.clear()
        for result in results:
            if isinstance(result, KargsError):
                raise result
        return results

    def stop(self, why: Failure = _CRASH) -> None:
        with self._stopping:
            if self._failure:
                return
            self._failure = why
            self._busy.set()  # which lets the watcher end
            self._process.end()

    def _watch(self) -> None:
        """Time is counted in ticks, so being suspended with Ctrl-Z uses none."""
        job, seconds = 0, 0.0
        while self._failure is None and self._busy.wait():
            if job != self._jobs:
                job, seconds = self._jobs, 0.0
            time.sleep(_TICK_SECONDS)
            if job == self._jobs and self._busy.is_set():
                seconds += _TICK_SECONDS
                if failure := self._passed_limit(seconds):
                    self.stop(failure)

    def _passed_limit(self, seconds: float) -> Failure | None:
        import psutil  # slow to import, and most jobs end before the first tick

        limits = self._limits
        if seconds >= limits.seconds:
            message = f"it took more than {limits.seconds:g} s"
            return Failure("time-limit", message, "raise the limit with --time-limit")
        with suppress(psutil.Error):
            if psutil.Process(self._process.pid).memory_info().rss > limits.memory_mib * MIB:
                message = f"it took more than {limits.memory_mib} MiB of memory"
                return Failure("memory-limit", message, "raise the limit with --memory-limit")
        return None
