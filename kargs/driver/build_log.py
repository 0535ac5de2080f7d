"""The errors in a driver's build log, at their places in the user's files."""

import os
import re

from kargs import rules
from kargs.diagnostics import Diagnostic, Location
from kargs.errors import UsageError
from kargs.frozen import replace
from kargs.inputs.files import File, Limits, read_file
from kargs.text import quoted_line

_PLACE = r"(?P<path>.+?):(?P<line>\d+):(?P<column>\d+)"
_ERRORS = (
    rf"error: {_PLACE}(?: <Spelling=.*?>)?: (?P<message>.*)",  # PoCL
    rf"{_PLACE}: (?:fatal )?error: (?P<message>.*)",  # Clang's own format
)


def errors_in(log: str, source: File, limits: Limits) -> list[Diagnostic]:
    """Empty if the log gives no error a place, as when an option is refused or linking fails."""
    errors = []
    for text in dict.fromkeys(log.splitlines()):
        found = re.match(_ERRORS[0], text) or re.match(_ERRORS[1], text)
        if found:
            file = _file_called(found["path"], source, limits)
            lines, line, column = file.data.splitlines(), int(found["line"]), int(found["column"])
            # pyopencl and kargs add lines to a source, where a missing brace is then noticed.
            if 0 < len(lines) < line and not re.search(rb"#\s*(line|\d)", file.data):
                line, column = len(lines), len(lines[-1]) + 1
            place = Location(file.path, line, column)
            shown = b"".join(lines[line - 1 : line])
            error = rules.COMPILE.finding(found["message"], place)
            errors.append(replace(error, source_line=quoted_line(shown) or None))
    return errors


def unplaced_errors(log: str, source: File) -> list[Diagnostic]:
    """The whole log: its first line as an error, and the others as notes."""
    first, *rest = filter(str.strip, log.splitlines())
    message = first.partition(" - ")[0]  # pyopencl repeats it three times on that line.
    notes = (Diagnostic("note", rules.COMPILE.name, line) for line in rest)
    return [rules.COMPILE.finding(message, source.path), *notes]


def _file_called(path: str, source: File, limits: Limits) -> File:
    """A driver calls the source what it likes: `<kernel>`, `input.cl`, or a temporary file."""
    if path in ("<built-in>", "<command line>"):  # Clang defines the options' macros there.
        return File(path, b"")
    is_from_line_directive = os.fsencode(f'"{path}"') in source.data
    # A header's path has a folder, if only `./`. A file with the source's name is a coincidence.
    if not (os.path.dirname(path) or is_from_line_directive):
        return source
    try:
        header = read_file(os.path.normpath(path), limits)
    except UsageError:
        return File(path, b"") if is_from_line_directive else source
    return source if header.data.startswith(source.data) else header
