"""The exceptions of kargs. Callers meet only `KargsError` and its subclasses."""

from collections.abc import Iterable

from kargs.diagnostics import Diagnostic


class KargsError(Exception):
    """The input cannot give what was asked of it. The command exits 1."""


class UsageError(KargsError):
    """A wrong option, an unreadable path or a missing dependency. The command exits 2."""


class UnknownNameError(KargsError, KeyError):
    """No argument, field or kernel has that name."""

    __str__ = Exception.__str__  # KeyError would quote the message.


class UnknownKernelError(UnknownNameError):
    """No kernel has that name."""


class BuildError(KargsError):
    """The source has errors, or reading it passed a limit."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class RefusedTargetError(BuildError):
    """Clang cannot build OpenCL for the target."""


class WorkerSpentError(Exception):
    """A job cannot run in this worker after what earlier jobs did. It is given to another."""
