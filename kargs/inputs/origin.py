"""Where the text of a kernel string stands in the host's own files."""

from bisect import bisect_right

from kargs.diagnostics import Diagnostic
from kargs.frozen import Frozen


class HostLine(Frozen):
    path: str
    number: int
    text: bytes


class Run(Frozen):
    """Bytes of the string that stand side by side on one line of the host."""

    line: HostLine
    column: int


class Origin(Frozen):
    starts: tuple[int, ...]
    """The offset in the string at which each run starts."""
    runs: tuple[Run, ...]
    line_starts: tuple[int, ...]
    """The offset of each of the string's own lines."""
    notes: tuple[Diagnostic, ...] = ()
    """What was assumed in order to get the text."""

    def locate(self, line: int, column: int) -> tuple[HostLine, int]:
        """The host's line and column for a line and a column of the string."""
        offset = self.line_starts[min(line, len(self.line_starts)) - 1] + column - 1
        index = bisect_right(self.starts, offset) - 1
        run = self.runs[index]
        return run.line, min(run.column + offset - self.starts[index], len(run.line.text) + 1)
