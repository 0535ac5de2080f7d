"""The caller's side of one worker: send it a job, and stop it if the job passes a limit."""

import pickle
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from kargs import rules
from kargs.errors import KargsError, UsageError, WorkerSpentError
from kargs.inputs.files import MIB, Limits, working_folder
from kargs.inputs.request import Failure, Request
from kargs.workers import process
from kargs.workers.messages import GREETING, receive, send

DIED = Failure(
    rules.CRASH,
    "the compiler crashed on it",
    "very deep nesting or a damaged file is the usual cause",
)
_TICK_SECONDS = 0.1
_MOST_JOBS = 5000  # Replacing a worker this often gives back whatever native code leaks.


class Worker:
    """One thread at a time may `call` it, and any thread may `kill` it."""

    def __init__(self) -> None:
        self._busy, self._ending = threading.Event(), threading.Lock()
        self.jobs_done, self._limits, self._has_greeted = 0, Limits(), False
        self._why_killed: Failure | None = None
        try:
            self._process = process.start()
            threading.Thread(target=self._watch, daemon=True).start()
        except (OSError, RuntimeError) as error:
            raise UsageError(f"cannot start a worker process: {error}") from None

    @property
    def is_usable(self) -> bool:
        return self._why_killed is None and self.jobs_done < _MOST_JOBS

    def call(self, function: Callable[[Request], Any], requests: Sequence[Request]) -> list[Any]:
        """The function's result, or a `Failure`, for each request until the worker ends.

        A `KargsError` there is raised here. The requests that have no result need another worker.
        """
        message = pickle.dumps((working_folder(), function, requests))
        self._limits = requests[0].limits
        self._busy.set()
        try:
            results = self._exchange(message, len(requests))
        except BaseException:  # The next caller must not get the results that are left in the pipe.
            self.kill()
            raise
        with self._ending:
            if self._why_killed is None:
                self._busy.clear()
        for result in results:
            if isinstance(result, KargsError):
                raise result
        return results

    def kill(self, why: Failure = DIED) -> Failure:
        """Returns the first reason that was given."""
        with self._ending:
            if self._why_killed is None:
                self._why_killed = why
                self._busy.set()  # This wakes the watching thread, which then ends.
                self._process.kill()
            return self._why_killed

    def close(self) -> None:
        self.kill()
        self._process.close()

    def _exchange(self, message: bytes, count: int) -> list[Any]:
        try:
            send(self._process.jobs, message)
        except BrokenPipeError:
            if self.jobs_done:  # It was killed between jobs, which is no fault of this one.
                self.kill()
                return []
        self._await_greeting()
        results: list[Any] = []
        while len(results) < count:
            reply = receive(self._process.results)
            if reply is None:
                return [*results, self.kill()]
            result = pickle.loads(reply)
            if isinstance(result, WorkerSpentError):
                why = self.kill()
                # If this worker was fresh, trying another would loop for ever.
                return results if self.jobs_done else [why]
            results.append(result)
            self.jobs_done += 1
        return results

    def _await_greeting(self) -> None:
        if self._has_greeted:
            return
        self._has_greeted = self._process.results.read(len(GREETING)) == GREETING
        if not self._has_greeted and self._why_killed is None:
            problem = f"{sys.executable} does not run kargs as a Python interpreter would"
            raise UsageError(f"cannot start a worker process: {problem}")

    def _watch(self) -> None:
        """Time is counted in ticks, so being suspended with Ctrl-Z uses none."""
        job, seconds = 0, 0.0
        while self._why_killed is None and self._busy.wait():
            if job != self.jobs_done:
                job, seconds = self.jobs_done, 0.0
            time.sleep(_TICK_SECONDS)
            if job == self.jobs_done and self._busy.is_set():
                seconds += _TICK_SECONDS
                if failure := self._passed_limit(seconds):
                    self.kill(failure)

    def _passed_limit(self, seconds: float) -> Failure | None:
        import psutil  # It is slow to import, and most jobs end before the first tick.

        limits = self._limits
        if seconds >= limits.seconds:
            message = f"it took more than {limits.seconds:g} s"
            return Failure(rules.TIME_LIMIT, message, "raise the limit with --time-limit")
        with suppress(psutil.Error, OSError):
            if psutil.Process(self._process.pid).memory_info().rss > limits.memory_mib * MIB:
                message = f"it took more than {limits.memory_mib} MiB of memory"
                return Failure(rules.MEMORY_LIMIT, message, "raise the limit with --memory-limit")
        return None
