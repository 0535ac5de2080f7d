"""A worker's hold on the device, and what the caller does when a driver takes a worker down."""

import os
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from kargs.errors import KargsError, UsageError
from kargs.inputs.device import Device
from kargs.inputs.request import Failure, Request
from kargs.model import Diagnostic
from kargs.piglit import skips
from kargs.piglit.config import Config
from kargs.workers import pool
from kargs.workers.worker import Worker

if TYPE_CHECKING:
    from kargs.driver.opencl import Session

Result = TypeVar("Result")
CRASH = Failure("driver-crash", "the process that held the driver crashed on it")
_MOST_LOG_LINES = 10
_spoiled = False
_warning_options: set[str] = set()


class Driver(NamedTuple):
    device: Device
    platform: str
    version: str
    platform_extensions: tuple[str, ...]

    def __str__(self) -> str:
        version = self.version.removeprefix(self.platform).strip()
        return f"{self.device.name} ({self.platform} {version})"

    def why_skipped(self, config: Config) -> str | None:
        reason = skips.why_skipped_on_platform(config, self.platform, self.platform_extensions)
        return reason or skips.why_skipped(config, self.device)

    def summary(self) -> dict[str, str]:
        return {"device": self.device.name, "platform": self.platform, "version": self.version}


class DriverError(KargsError):
    """A call to the driver failed. `log` is a build's."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log

    def diagnostics(self, rule: str, path: str | None) -> tuple[Diagnostic, ...]:
        """The error, and the start of the log as notes."""
        lines = [line for line in self.log.splitlines() if line.strip()]
        lines = [line for line in lines if "error" in line.lower()] or lines
        notes = (Diagnostic("note", rule, f"the driver's log: {line}", path) for line in lines)
        return (Diagnostic("error", rule, str(self), path), *notes)[: _MOST_LOG_LINES + 1]


def connect(choice: str | None) -> "Session":
    """The worker's session. Raises `UsageError` if the extra, a driver or the device is missing."""
    if _spoiled:
        _retire()
    return _session(choice)


def spoil() -> None:
    """After a kernel's fault, a GPU's driver may refuse all work for the rest of the process."""
    global _spoiled
    _spoiled = True


def before_build(options: list[str]) -> None:
    """NVIDIA's driver keeps `-w` and `-Werror` for every later build in the process."""
    if not _warning_options.issubset(options):
        _retire()
    _warning_options.update({"-w", "-Werror"}.intersection(options))


def find_driver(choice: str | None, request: Request) -> Driver:
    """For the caller, which never loads a driver itself."""
    job = partial(_driver, choice)
    result = settled(job, request, pool.run(job, request))
    if isinstance(result, Failure):
        raise UsageError(f"cannot start the OpenCL driver: {result.message}")
    return result


def settled(
    job: Callable[[Request], Result], request: Request, result: Result | Failure
) -> Result | Failure:
    """An earlier file may have harmed a job's worker, so a fresh one has the last word."""
    suspect = isinstance(result, Failure) and result.rule in ("crash", "memory-limit")
    return in_fresh_worker(job, request) if suspect else result


def in_fresh_worker(job: Callable[[Request], Result], request: Request) -> Result | Failure:
    worker = Worker()
    try:
        result: Result | Failure = worker.call(job, [request])[0]
        died = isinstance(result, Failure) and result.rule == "crash" and not worker.usable
        return CRASH if died else result
    finally:
        worker.stop()


def _retire() -> None:
    os._exit(1)  # `settled` gives the job to a fresh worker


@cache
def _session(choice: str | None) -> "Session":
    os.environ["PYOPENCL_NO_CACHE"] = "1"  # or it needs a home folder that it can write to
    try:
        from kargs.driver.opencl import Session
    except ImportError as error:
        message = f"this needs pyopencl and NumPy ({error}): pip install 'kargs[driver]'"
        raise UsageError(message) from None
    return Session(choice)


def _driver(choice: str | None, _: Request) -> Driver:
    return connect(choice).driver
