"""What the text of a source says of a name that Clang does not know. It serves only hints."""

import re
from functools import cached_property

from kargs.frontend.parsed import Parsed
from kargs.inputs.c_text import COMMENT
from kargs.libclang import cursors, locations, tokens, units
from kargs.libclang.handles import CXLocation, FileHandle
from kargs.libclang.loading import HEADERS

_DEFINITION = rb"#[ \t]*define[ \t]+(\w+)|typedef\b[^;{}()]{0,200}\b(\w+)\s*;"
_INNERMOST_BRACKETS = r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}"
_NEARBY_BYTES = 2000


class Definitions:
    """The macros and simple typedefs in the user's files, whether Clang read them or not."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self._main = tokens.file_named(parsed.unit, cursors.spelling(units.root(parsed.unit)))

    def has(self, name: str) -> bool:
        return name in self._places

    def unread_branch_with(self, name: str) -> str | None:
        """The directive that starts a branch which was not taken, and which defines the name."""
        for file, offset in self._places.get(name, ()):
            for start, end in tokens.skipped_ranges(self._parsed.unit, file):
                if start <= offset < end:
                    return _first_line(_text(self._parsed, file, start, offset))
        return None

    def macro_for_includes(self) -> str | None:
        """If no header was read, the macro whose `#ifdef` holds several includes."""
        if self._parsed.includes or not self._main:
            return None
        for start, end in tokens.skipped_ranges(self._parsed.unit, self._main):
            text = _text(self._parsed, self._main, start, end)
            tested = re.match(
                r"#\s*(?:ifdef\s|if\s+defined)[\s(]*([A-Z]\w*)\)?\s*$", _first_line(text)
            )
            if tested and len(re.findall(r"#[ \t]*include[ \t]*[^<\s]", text)) > 1:
                return tested[1]
        return None

    def condition_before(self, location: CXLocation) -> str:
        """The nearest conditional directive above a place, or "" if there is none nearby."""
        file, _, _, offset = locations.position(location)
        before = _text(self._parsed, file, max(offset - _NEARBY_BYTES, 0), offset)
        found = re.findall(r"#[ \t]*(?:if|el|endif).*", before)
        return _first_line(found[-1]) if found else ""

    @cached_property
    def _places(self) -> dict[str, list[tuple[FileHandle, int]]]:
        unit = self._parsed.unit
        places: dict[str, list[tuple[FileHandle, int]]] = {}
        for file in dict.fromkeys([self._main, *(file for file, _ in units.inclusions(unit))]):
            if file and not self._parsed.path(file).startswith(HEADERS):
                for found in re.finditer(_DEFINITION, locations.file_contents(unit, file)):
                    name = (found[1] or found[2]).decode()
                    places.setdefault(name, []).append((file, found.start()))
        return places


def declared_with(parsed: Parsed, location: CXLocation, name: str) -> list[str]:
    """The names that are declared there, if `name` stands there as their type."""
    file, _, _, offset = locations.spelling_position(location)
    text = _text(parsed, file, offset, offset + _NEARBY_BYTES)
    if not re.match(rf"{name}[\s*]+[A-Za-z_]", text):
        return []
    before = _text(parsed, file, max(offset - 80, 0), offset).rstrip(" \t")
    is_product = re.match(rf"{name}\s*\*", text) and not re.search(r"[\w;{}\r\n]\Z", before)
    if is_product or before.endswith("return"):
        return []
    text, count = re.sub(COMMENT.decode(), " ", text), 1
    while count:
        text, count = re.subn(_INNERMOST_BRACKETS, lambda found: _placeholder(found[0]), text)
    statement = re.split(r"[;(){}]", text.removeprefix(name), maxsplit=1)[0]
    declarators = (re.findall(r"\w+", each.partition("=")[0]) for each in statement.split(","))
    return [words[-1] for words in declarators if words]


def _placeholder(bracketed: str) -> str:
    """Braces that hold statements are a function's body, which ends the declaration."""
    return ";" if bracketed.startswith("{") and ";" in bracketed else " "


def _text(parsed: Parsed, file: FileHandle | None, start: int, end: int) -> str:
    data = locations.file_contents(parsed.unit, file, start, end) if file else b""
    return data.decode(errors="replace")


def _first_line(text: str) -> str:
    line = re.split(r"[\r\n]|//|/\*", text, maxsplit=1)[0]
    return " ".join(line.split())[:100]
