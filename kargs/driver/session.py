"""A worker's hold on the device, which lasts from one job to the next."""

import os
from functools import cache
from typing import TYPE_CHECKING

from kargs.driver.description import Driver
from kargs.errors import UsageError, WorkerSpentError
from kargs.inputs.request import Request

if TYPE_CHECKING:
    from kargs.driver.opencl import Session


def connect(choice: str | None) -> "Session":
    """Raises `UsageError` if the extra, a driver or the device is missing."""
    session = _session(choice)
    if session.had_failed_launch:
        # After a kernel's fault, a GPU's driver may refuse all work for the rest of the process.
        raise WorkerSpentError
    return session


def describe_driver(choice: str | None, _: Request) -> Driver:
    return connect(choice).driver


@cache
def _session(choice: str | None) -> "Session":
    os.environ["PYOPENCL_NO_CACHE"] = "1"  # Its cache needs a home folder that it can write to.
    for name in ("POCL_CACHE_DIR", "XDG_CACHE_HOME"):  # A build may run in another folder.
        if os.environ.get(name):
            os.environ[name] = os.path.abspath(os.environ[name])
    try:
        from kargs.driver.opencl import Session
    except ImportError as error:
        message = f"this needs pyopencl and NumPy ({error}): pip install 'kargs[driver]'"
        raise UsageError(message) from None
    return Session(choice)
