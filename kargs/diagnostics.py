"""Places in files, and what is said about them."""

from typing import Annotated, Literal

from kargs.frozen import Frozen, replace
from kargs.text import printable

Severity = Literal["note", "warning", "error"]
GRAVEST_FIRST: tuple[Severity, ...] = ("error", "warning", "note")

SPARSE = "sparse"
"""Marks a field that a manifest leaves out while it has its default value."""
UNSAVED = "unsaved"
"""Marks a field that has no key in a manifest."""


class Location(Frozen):
    path: str
    line: int
    column: int

    def __lt__(self, other: "Location") -> bool:
        return (self.path, self.line, self.column) < (other.path, other.line, other.column)


class Diagnostic(Frozen):
    """A message from Clang, or a finding of `check`, `diff`, `verify` or `test`."""

    severity: Severity
    rule: str
    message: str
    path: str | None = None
    line: int | None = None
    column: int | None = None
    source_line: str | None = None
    hint: str | None = None
    opencl_error: Annotated[str | None, SPARSE] = None
    """The error that a driver would return, such as `CL_INVALID_ARG_SIZE`."""
    cause: Annotated[str | None, SPARSE] = None
    """What it shares with others that one change would cure, such as a missing macro's name."""

    def at(self, place: Location | str | None) -> "Diagnostic":
        """The same at a position, at a whole file, or nowhere."""
        if isinstance(place, Location):
            return replace(self, path=place.path, line=place.line, column=place.column)
        return replace(self, path=place, line=None, column=None)

    def failing_with(self, opencl_error: str | None) -> "Diagnostic":
        """The same with a driver's error, which its message then names too."""
        if opencl_error is None:
            return self
        return replace(self, message=f"{self.message} ({opencl_error})", opencl_error=opencl_error)

    @property
    def character_column(self) -> int | None:
        """Clang counts columns in bytes, and editors in characters."""
        if not (self.column and self.source_line):
            return self.column
        before = self.source_line.encode(errors="surrogateescape")[: self.column - 1]
        return self.column - len(before) + len(before.decode(errors="surrogateescape"))

    @property
    def message_and_hint(self) -> str:
        hint = f"\nhint: {printable(self.hint)}" if self.hint else ""
        return printable(self.message) + hint

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part)
        lines = [f"{place or 'kargs'}: {self.severity}: {self.message}"]
        if self.source_line and self.line and self.column:
            before = self.source_line[: (self.character_column or 1) - 1]
            caret = len(printable(before.expandtabs(4)))
            shown = printable(self.source_line.expandtabs(4))
            lines += [f"{self.line:5} | {shown}", f"{'':{len(f'{self.line:5}')}} | {'':{caret}}^"]
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n".join(map(printable, lines))
