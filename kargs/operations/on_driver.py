"""What `verify` and `test` share: running jobs on a driver that may crash."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from kargs import rules
from kargs.driver.description import Driver
from kargs.driver.rules import DRIVER_CRASH
from kargs.driver.session import describe_driver
from kargs.errors import UsageError
from kargs.inputs import formats
from kargs.inputs.request import Failure, Request
from kargs.operations.batch import Batch
from kargs.operations.reading import programs_of, read
from kargs.workers import pool
from kargs.workers.worker import DIED

Result = TypeVar("Result")


class FileCount:
    """A host file counts once for all its strings, which come one after another."""

    def __init__(self) -> None:
        self.total = 0
        self._previous_path: str | None = None

    def add(self, request: Request) -> None:
        if not (request.string and request.path == self._previous_path):
            self.total += 1
        self._previous_path = request.path


def find_driver(batch: Batch, choice: str | None) -> Driver:
    """Raises `UsageError`, which says what to install, if there is no driver to use."""
    result = run_one(partial(describe_driver, choice), batch.template)
    if isinstance(result, Failure):
        raise UsageError(f"cannot start the OpenCL driver: {result.message}")
    return result


def run_each(
    batch: Batch, job: Callable[[Request], Result], paths: Iterable[str]
) -> Iterator[tuple[Request, Result | Failure]]:
    for request, result in batch.run(job, paths, formats.SOURCES_AND_TESTS):
        if batch.outputs.replaces_a_file:  # A driver does not say what a program includes.
            for program in programs_of(request, pool.run(read, request)):
                batch.note_includes(request, (program.path, *program.includes))
        yield request, _retried(job, request, result)


def run_one(job: Callable[[Request], Result], request: Request) -> Result | Failure:
    return _retried(job, request, pool.run(job, request))


def _retried(
    job: Callable[[Request], Result], request: Request, result: Result | Failure
) -> Result | Failure:
    """An earlier file may have harmed the worker, so only a failure in a fresh one counts."""
    if not (isinstance(result, Failure) and result.rule in (rules.CRASH, rules.MEMORY_LIMIT)):
        return result
    second = pool.run_in_fresh_worker(job, request)
    crash = Failure(DRIVER_CRASH, "the process that held the driver crashed on it")
    return crash if second == DIED else second
