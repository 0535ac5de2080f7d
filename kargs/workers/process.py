"""Starting a worker process, and the pipes to it."""

import os
import sys

TYPE_CHECKING = False  # `typing` would delay the command's first worker
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import IO

RARE_COLLECTION = 100_000  # records have no cycles, and looking for them took a twentieth of a run
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from kargs.workers.child import serve; serve()"


class Process:
    def __init__(
        self, pid: int, jobs: "IO[bytes]", results: "IO[bytes]", wait: "Callable[[], object]"
    ) -> None:
        self.pid, self.jobs, self.results, self._wait = pid, jobs, results, wait

    def end(self) -> None:
        from contextlib import suppress

        with suppress(OSError):
            os.kill(self.pid, 9)  # SIGKILL; on Windows, any number ends the process
        for finish in (self._wait, self.jobs.close, self.results.close):
            with suppress(OSError):
                finish()


started_early: list[Process] = []


def start() -> Process:
    """A fresh interpreter, which neither copies the caller's threads nor imports its script."""
    if started_early:
        return started_early.pop()
    import subprocess

    # On Windows a virtual environment's python.exe is a launcher, whose memory tells nothing.
    python = getattr(sys, "_base_executable", "") if os.name == "nt" else ""
    package_root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    path = [*(os.path.abspath(entry) for entry in sys.path if entry), package_root]
    child = subprocess.Popen(
        [python or sys.executable, "-S", "-c", _BOOT, *path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    assert child.stdin and child.stdout
    return Process(child.pid, child.stdin, child.stdout, child.wait)


def start_early(count: int = 1) -> None:
    """Have `count` workers forked and loading libclang. A head start, for the command alone."""
    threading = sys.modules.get("threading")
    if sys.platform == "linux" and not (threading and threading.active_count() > 1):
        while len(started_early) < count:
            _fork()


def _fork() -> None:
    (jobs_out, jobs_in), (results_out, results_in) = os.pipe(), os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.close(jobs_in)
            os.close(results_out)
            from kargs.workers.child import serve

            serve(jobs_out, results_in)
        finally:
            os._exit(1)
    os.close(jobs_out)
    os.close(results_in)
    jobs, results = open(jobs_in, "wb"), open(results_out, "rb")  # noqa: SIM115
    started_early.append(Process(pid, jobs, results, lambda: os.waitpid(pid, 0)))
