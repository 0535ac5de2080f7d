"""Where a command's words go: results to stdout, and the rest to stderr."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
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


def show(diagnostic: Diagnostic, stream: TextIO | None = None) -> None:
    """Print to stderr, unless diagnostics are the command's result."""
    stream = stream or sys.stderr
    text, label = str(diagnostic), f"{diagnostic.severity}:"
    if is_terminal(stream) and not os.environ.get("NO_COLOR"):
        styled = click.style(label, fg=_COLOURS[diagnostic.severity], bold=True)
        text = text.replace(f": {label}", f": {styled}", 1)
    write(text + "\n", stream)


def write(text: str | bytes, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if stream is sys.stderr:
        sys.stdout.flush()  # This keeps the order when both go to one place.
    if _bars and stream.isatty():
        _bars[0].stop()  # The next update draws it again, below this text.
    try:
        if isinstance(text, str):
            stream.write(text)
        else:
            stream.buffer.write(text)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write the output: {error.strerror}") from None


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
