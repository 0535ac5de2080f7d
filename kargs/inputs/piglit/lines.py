"""Where a file's header is, and its sections and `key: value` lines."""

from collections.abc import Iterator
from typing import NamedTuple

from kargs.errors import BuildError
from kargs.inputs.files import File
from kargs.inputs.formats import BYTE_ORDER_MARK, is_program_test
from kargs.inputs.origin import Origin
from kargs.model import Diagnostic, Location
from kargs.rules import PIGLIT_HEADER, Rule
from kargs.text import did_you_mean

SOURCE_SECTION = "program source"
_SECTIONS = ("config", "test", SOURCE_SECTION)


class Line(NamedTuple):
    """A `key: value`, with its continued lines joined; or a section, whose key is None."""

    key: str | None
    value: str
    path: str
    number: int
    text: str
    """Its first line, as written."""
    start: int
    """Where in `text` the value starts, or the section's bracket."""
    origin: Origin | None = None
    """If the header is in a string, where that stands in the host file."""

    @property
    def location(self) -> Location:
        before = self.text[: self.start].encode(errors="surrogateescape")
        if self.origin:
            line, column = self.origin.locate(self.number, len(before) + 1)
            return Location(line.path, line.number, column)
        return Location(self.path, self.number, len(before) + 1)

    def finding(self, rule: Rule, message: str) -> Diagnostic:
        return Diagnostic(
            rule.severity, rule.name, message, source_line=None if self.origin else self.text
        ).at(self.location)

    def error(self, message: str) -> BuildError:
        return BuildError([self.finding(PIGLIT_HEADER, message)])


def read_lines(file: File) -> Iterator[Line]:
    """Nothing if the file has no header. The lines of `[program source]` are passed over."""
    data = file.data.removeprefix(BYTE_ORDER_MARK)
    if is_program_test(file.path):
        return _lines(file, data, 0, len(data))
    end = 0
    while (start := data.find(b"/*!", end)) >= 0 and (end := data.find(b"*/", start + 3)) >= 0:
        closed = data[end - 1 : end] == b"!"
        if _is_header(data[start + 3 : end - closed], closed):
            lines = _lines(file, data, start + 3, end - closed)
            if not closed:
                raise next(lines).error("this header ends in '*/'; piglit reads it only with '!*/'")
            return lines
    return iter(())


def _is_header(comment: bytes, closed: bool) -> bool:
    """Doxygen's comments open with `/*!` too, but neither start with a section nor end in `!*/`."""
    for line in _split(comment):
        if content := line.partition("#")[0].strip():
            if _section(content) in ("config", "test"):
                return True
            if not closed:
                break
    return False


def _split(data: bytes) -> Iterator[str]:
    """Lines as Clang counts them. Most callers stop early, so this splits ever larger pieces."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", 4 * start + 256) + 1 or len(data)
        text = data[start:end].decode("utf-8", "surrogateescape")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        yield from text.removesuffix("\n").split("\n")
        start = end


def _section(content: str) -> str | None:
    return content[1:-1].strip() if content.startswith("[") and content.endswith("]") else None


def _lines(file: File, data: bytes, start: int, end: int) -> Iterator[Line]:
    path, origin = file.path, file.origin
    before = (data[:start] + b".").splitlines()
    opening = before[-1][:-1].decode(errors="surrogateescape")
    numbered, in_source = enumerate(_split(data[start:end]), len(before)), False
    for number, written in numbered:
        text, opening = opening + written, ""
        content = written.partition("#")[0].rstrip()
        if not content:
            continue
        content_end = len(text) - len(written) + len(content)
        key, colon, value = content.partition(":")
        key = key.strip()
        if colon and not in_source and key.isidentifier():
            value = value.lstrip()
            whole = _continued(value, numbered) if value.endswith("\\") else value
            yield Line(key, whole, path, number, text, content_end - len(value), origin)
            continue
        content = content.lstrip()
        section = _section(content)
        if in_source and section not in _SECTIONS:
            continue
        line = Line(None, section or "", path, number, text, content_end - len(content), origin)
        if section is None:
            raise line.error("expected '[section]' or 'key: value'; a value continues after '\\'")
        if section not in _SECTIONS:
            raise line.error(f"cannot read a section [{section}]{did_you_mean(section, _SECTIONS)}")
        in_source = section == SOURCE_SECTION
        yield line


def _continued(value: str, following: Iterator[tuple[int, str]]) -> str:
    pieces = [value]
    while pieces[-1].endswith("\\"):
        pieces[-1] = pieces[-1][:-1]
        pieces.append(next(following, (0, ""))[1].partition("#")[0].rstrip())
    return "".join(pieces).strip()
