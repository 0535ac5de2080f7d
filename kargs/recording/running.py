"""Running a command as if nothing stood between it and its caller."""

import errno
import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from kargs.errors import KargsError

_PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")
_SI_KERNEL = 0x80


class CannotRunError(KargsError):
    def __init__(self, program: str, cause: OSError) -> None:
        super().__init__(f"cannot run {program}: {cause.strerror}")
        self.status = 127 if cause.errno == errno.ENOENT else 126
        """As a shell has it."""


@contextmanager
def signals_held() -> Iterator[None]:
    """Keeps signals for `run`, and from ending kargs before the recording is saved.

    It must come before any thread is started, since threads inherit it.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it is ignored, a child leaves no status.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _held())
    try:
        yield
    finally:
        while signal.sigtimedwait(_held(), 0):
            pass
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def run(command: Sequence[str], environment: dict[str, str]) -> int:
    """The exit status, or the negated number of the signal that ended it. Needs `signals_held`."""
    try:
        child = _start(command, environment)
    except OSError as error:
        raise CannotRunError(command[0], error) from None
    while True:
        received = signal.sigwaitinfo(_held())
        if received.si_signo == signal.SIGCHLD:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
        elif not _came_from_keyboard(received):
            with suppress(OSError):
                os.kill(child, received.si_signo)


def inherited_environment() -> dict[str, str]:
    """Python sets LC_CTYPE for itself in the C locale, which would change the command's output."""
    environment = dict(os.environ)
    with suppress(OSError), open("/proc/self/environ", "rb") as file:
        at_start = dict(os.fsdecode(each).partition("=")[::2] for each in file.read().split(b"\0"))
        environment.pop("LC_CTYPE", None)
        if "LC_CTYPE" in at_start:
            environment["LC_CTYPE"] = at_start["LC_CTYPE"]
    return environment


def _held() -> set[int]:
    return {signal.SIGCHLD, *(signal.Signals[name] for name in _PASSED_ON)}


def _came_from_keyboard(received: "signal.struct_siginfo") -> bool:
    """A terminal sends Ctrl-C to the command too, and a second one would mean more to it."""
    return received.si_code == _SI_KERNEL and received.si_signo in (signal.SIGINT, signal.SIGQUIT)


def _start(command: Sequence[str], environment: dict[str, str]) -> int:
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    if not command[0]:
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    try:
        return os.posix_spawnp(
            command[0], [*command], environment, setsigmask=(), setsigdef=ignored_by_python
        )
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    # Like a shell, this takes an executable with no `#!` line for a shell script.
    return _start(["/bin/sh", shutil.which(command[0]) or command[0], *command[1:]], environment)
