"""What is known of a driver without loading it: its device, and how a call to it failed."""

from collections.abc import Callable

from kargs.diagnostics import Diagnostic
from kargs.errors import KargsError
from kargs.frozen import Frozen, replace
from kargs.inputs.device import Device
from kargs.inputs.piglit import skips
from kargs.inputs.piglit.config import Config
from kargs.inputs.request import Request
from kargs.model import Program
from kargs.rules import Rule

ReadSource = Callable[[Request], Program]
"""Gives the answer that the driver's is compared with."""
_MOST_LOG_LINES = 10


class Driver(Frozen):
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

    def __init__(self, message: str, opencl_error: str | None = None, log: str = "") -> None:
        super().__init__(message)
        self.opencl_error, self.log = opencl_error, log

    def diagnostics(self, rule: Rule, path: str | None) -> tuple[Diagnostic, ...]:
        """The error, and the start of the log as notes."""
        lines = [line for line in self.log.splitlines() if line.strip()]
        lines = [line for line in lines if "error" in line.lower()] or lines
        notes = [rule.finding(f"the driver's log: {line}", path, severity="note") for line in lines]
        error = replace(rule.finding(str(self), path), opencl_error=self.opencl_error)
        return (error, *notes[:_MOST_LOG_LINES])
