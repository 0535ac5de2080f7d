"""Python's string literals, with the place of every byte. `ast` gives only their values."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from string import Formatter

from kargs.strings.host_files import line_starts
from kargs.strings.parts import Hole, Part, Piece, substituted, text_of, without

_LITERAL = re.compile(
    rb"""(?:[\s\\]|#[^\n]*\n)*(?P<prefix>[A-Za-z]{0,2})(?P<quote>'''|\"\"\"|'|")"""
    rb"(?P<body>(?:\\.|[^\\])*?)(?P=quote)",
    re.DOTALL,
)
_COMMON_ESCAPES = rb"""\\(?:[\n\\'"abfnrtv]|[0-7]{1,3}|x\w\w"""
_BYTES_ESCAPE = re.compile(_COMMON_ESCAPES + rb")")
_TEXT_ESCAPE = re.compile(_COMMON_ESCAPES + rb"|u\w{4}|U\w{8}|N\{[^}]*\})")
_DOUBLED_BRACE = rb"\{(\{)|\}(\})"


class Literals:
    def __init__(self, data: bytes) -> None:
        """`data` is the file in UTF-8, with only `\\n` for line ends."""
        self._data, self._line_starts = data, line_starts(data)

    def offset_of(self, node: ast.expr) -> int:
        return self._line_starts[node.lineno - 1] + node.col_offset

    def parts_of(self, node: ast.expr, value: str | bytes) -> list[Part]:
        """Of a literal, or of adjacent ones, whose value Python says is `value`."""
        text = encoded(value)
        start = self.offset_of(node)
        end = self._line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        parts = list(self._written(start, end))
        if text_of(parts) == text:
            return parts
        # Before Python 3.12, a literal inside an f-string's field has no reliable position.
        return [Piece(line, start) for line in text.splitlines(keepends=True)]

    def _written(self, start: int, end: int) -> Iterator[Part]:
        while found := _LITERAL.match(self._data, start, end):
            prefix, body = found["prefix"].lower(), Piece(found["body"], found.start("body"))
            parts: list[Part] = [body]
            if b"b" in prefix and b"r" not in prefix:
                parts = list(substituted(body, _BYTES_ESCAPE, lambda m: _meaning(b"b", m[0])))
            elif b"r" not in prefix:
                parts = list(substituted(body, _TEXT_ESCAPE, lambda m: _meaning(b"", m[0])))
            yield from without(parts, _DOUBLED_BRACE) if b"f" in prefix else parts
            start = found.end()


def encoded(value: str | bytes) -> bytes:
    return value.encode(errors="surrogatepass") if isinstance(value, str) else value


@cache
def _meaning(prefix: bytes, escape: bytes) -> bytes:
    return encoded(ast.literal_eval((b'%s"""%s"""' % (prefix, escape)).decode()))


def after_format(parts: list[Part]) -> list[Part]:
    """What `str.format` makes of a string: the same with single braces, unless it has fields."""
    try:
        fields = Formatter().parse(text_of(parts).decode(errors="replace"))
        if all(name is None for _, name, _, _ in fields):
            return without(parts, _DOUBLED_BRACE)
    except ValueError:
        pass
    return [*parts, Hole("format() fills it in")]


def after_percent(parts: list[Part]) -> list[Part]:
    if b"%" in text_of(parts).replace(b"%%", b""):
        return [*parts, Hole("the % operator fills it in")]
    return without(parts, rb"%(%)")
