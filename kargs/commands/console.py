"""Where a command's words go: results to stdout or a file, the rest to stderr."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO, TypeVar

import click

from kargs.errors import UsageError
from kargs.model import Diagnostic

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_SECONDS_BEFORE_PROGRESS = 1.0
_bars: "list[Progress]" = []


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def show(diagnostics: Iterable[Diagnostic], err: bool = True) -> None:
    """Print diagnostics: to stderr, or to stdout where they are the result."""
    stream = sys.stderr if err else sys.stdout
    for diagnostic in diagnostics:
        text, label = str(diagnostic), f"{diagnostic.severity}:"
        if is_terminal(stream) and not os.environ.get("NO_COLOR"):
            styled = click.style(label, fg=_COLOURS[diagnostic.severity], bold=True)
            text = text.replace(f": {label}", f": {styled}", 1)
        write(text + "\n", stream)


def no_kernels(path: str) -> Diagnostic:
    return Diagnostic("note", "no-kernels", "defines no kernels", path)


def write(text: str | bytes, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if stream is sys.stderr:
        sys.stdout.flush()  # keeps the order when both go to one place
    if _bars and stream.isatty():
        _bars[0].stop()  # the next update draws it again, below
    try:
        if isinstance(text, str):
            stream.write(text)
        else:
            stream.buffer.write(text)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write the output: {error.strerror}") from None


def deliver(result: str | bytes, path: str | None) -> None:
    """Write a whole result to stdout, or in one step to a file, which is never left half done."""
    if path is None or path == "-":
        write(result)
        return
    data = result.encode(errors="backslashreplace") if isinstance(result, str) else result
    stream = _descriptor(path)
    special = stream is not None or (os.path.exists(path) and not os.path.isfile(path))  # or a pipe
    target = os.path.realpath(path)
    draft = path if special else os.path.join(os.path.dirname(target), f".kargs-{os.getpid()}")
    try:
        sys.stdout.flush()
        with open(
            draft if stream is None else stream, "wb" if special else "xb", closefd=stream is None
        ) as file:
            file.write(data)
        if not special:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(target).st_mode)
            os.replace(draft, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not special:
            with suppress(OSError):
                os.unlink(draft)


def _descriptor(path: str) -> int | None:
    """The open stream that a path stands for. Opened anew, it would lose what it holds."""
    folder, name = os.path.split(os.path.normpath(path))
    if folder == "/dev":
        return {"stdout": 1, "stderr": 2}.get(name)
    if folder not in ("/dev/fd", "/proc/self/fd") or not name.isdecimal():
        return None
    if not (os.path.exists(path) and os.get_inheritable(int(name))):  # else it is a worker's pipe
        raise UsageError(f"cannot write {path}: it is not open")
    return int(name)


def with_progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Show a bar on a terminal, once the run has turned out to be long."""
    due = time.monotonic() + _SECONDS_BEFORE_PROGRESS if is_terminal(sys.stderr) else float("inf")
    try:
        for done, item in enumerate(items, 1):
            yield item
            if done < total and time.monotonic() > due:
                bar = _bars[0] if _bars else _start_bar(total)
                bar.update(bar.task_ids[0], completed=done)
                bar.start()
                bar.refresh()
                due = time.monotonic() + 0.1
    finally:
        while _bars:
            _bars.pop().stop()


def _start_bar(total: int) -> "Progress":
    from rich import console, progress

    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "files",
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=total)
    _bars.append(bar)
    return bar
