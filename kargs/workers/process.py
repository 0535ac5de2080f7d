"""Starting a worker process, and the pipes to it.

The command imports this before anything else, so it imports almost nothing itself.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import IO

# A worker that is a fresh interpreter sets this, and a copy of the caller's program sees it.
_IS_WORKER = "KARGS_WORKER"
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from kargs.workers.child import serve; serve()"


class Process:
    def __init__(
        self, pid: int, jobs: "IO[bytes]", results: "IO[bytes]", wait: "Callable[[], object]"
    ) -> None:
        self.pid, self.jobs, self.results, self._wait = pid, jobs, results, wait

    def kill(self) -> None:
        from contextlib import suppress

        with suppress(OSError):
            os.kill(self.pid, 9)  # That is SIGKILL; on Windows, any number ends the process.

    def close(self) -> None:
        from contextlib import suppress

        self.kill()
        for finish in (self._wait, self.jobs.close, self.results.close):
            with suppress(OSError):
                finish()


forked_ahead: list[Process] = []
"""Workers that the command has started before it has a job for them."""
_preload: list[str] = []
"""Empty unless forking is allowed."""


def allow_forking(preload: tuple[str, ...]) -> None:
    """For the command alone: start a worker now, which imports `preload` while the command starts.

    The API never forks ahead, since it would copy whatever its caller holds.
    """
    _preload.extend(preload)
    fork_ahead(1)


def fork_ahead(count: int) -> None:
    """Have so many workers waiting, where that is allowed: a fork is faster than a fresh start."""
    threading = sys.modules.get("threading")
    has_threads = threading and threading.active_count() > 1
    while _preload and sys.platform == "linux" and not has_threads and len(forked_ahead) < count:
        try:
            forked_ahead.append(_fork(_preload))
        except OSError:
            return  # `start` meets the same error, and reports it.


def start() -> Process:
    """Raises `OSError`."""
    if forked_ahead:
        return forked_ahead.pop()
    if getattr(sys, "frozen", False):  # Then `sys.executable` is the program, and no interpreter.
        if not hasattr(os, "fork"):
            raise OSError("a frozen program has no Python interpreter to start")
        return _fork([])
    if _IS_WORKER in os.environ:
        raise OSError(f"{sys.executable} is no Python interpreter")
    return _spawn()


def _spawn() -> Process:
    """A fresh interpreter, which neither copies the caller's threads nor imports its script."""
    import subprocess

    # On Windows a virtual environment's python.exe is a launcher, whose memory tells nothing.
    python = getattr(sys, "_base_executable", "") if os.name == "nt" else ""
    package_root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    path = [*(os.path.abspath(entry) for entry in sys.path if entry), package_root]
    child = subprocess.Popen(
        [python or sys.executable or "", "-S", "-c", _BOOT, *path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {_IS_WORKER: "1"},
    )
    assert child.stdin and child.stdout
    return Process(child.pid, child.stdin, child.stdout, child.wait)


def _fork(preload: list[str]) -> Process:
    (jobs_out, jobs_in), (results_out, results_in) = os.pipe(), os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.close(jobs_in)
            os.close(results_out)
            from kargs.workers.child import serve

            serve(jobs_out, results_in, preload)
        finally:
            os._exit(1)  # The copy must never return into the caller's code.
    os.close(jobs_out)
    os.close(results_in)
    jobs, results = open(jobs_in, "wb"), open(results_out, "rb")  # noqa: SIM115
    return Process(pid, jobs, results, lambda: os.waitpid(pid, 0))
