"""The tokens of C and C++, and the text that a literal or the `#` operator makes of them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kargs.libclang import tokens as clang
from kargs.strings.parts import Hole, Part, Piece, substituted

NAME, STRING, OTHER, UNDEFINED_MACRO = range(4)

_SPLICE = rb"\\[ \t]*(?:\r\n?|\n)"
_SPLICES = re.compile(_SPLICE)
_STRING = re.compile(rb'(?:%s)*(?:u8|[uUL])?(?:R"[^(]*(\()|")' % _SPLICE)
_ESCAPE = re.compile(
    _SPLICE + rb"|\\(?:(?P<octal>[0-7]{1,3})|x(?P<hex>[\da-fA-F]+)"
    rb"|(?P<unicode>u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(?P<letter>.))"
)
_LETTERS = {b"a": 7, b"b": 8, b"e": 27, b"f": 12, b"n": 10, b"r": 13, b"t": 9, b"v": 11}
_CARRIAGE_RETURN = re.compile(rb"\r(?=\n)")


class Token(NamedTuple):
    kind: int
    text: bytes
    offset: int
    follows_space: bool = False
    parts: tuple[Part, ...] | None = None
    """The value of a string that the preprocessor made."""


def lines_of(data: bytes, found: Iterator[tuple[int, int, int]], base: int) -> list[list[Token]]:
    """Clang's tokens without comments, by logical line. `base` is the file's own offset."""
    lines: list[list[Token]] = [[]]
    end, follows_space = 0, False
    for kind, offset, length in found:
        if offset > end:
            gap = data[end:offset]
            if gap != b" ":
                gap = _SPLICES.sub(b"", gap) if b"\\" in gap else gap
                if lines[-1] and (b"\n" in gap or b"\r" in gap):
                    lines.append([])
            follows_space |= bool(gap)
        end = offset + length
        if kind == clang.COMMENT:
            follows_space = True
            continue
        text = data[offset:end]
        if kind == clang.LITERAL and _STRING.match(text):
            kind = STRING
        else:
            kind = NAME if kind in (clang.IDENTIFIER, clang.KEYWORD) else OTHER
            if b"\\" in text:
                text = _SPLICES.sub(b"", text)
                offset = end - len(text)
        lines[-1].append(Token(kind, text, base + offset, follows_space))
        follows_space = False
    return lines if lines[-1] else lines[:-1]


def made_string(*parts: Part) -> Token:
    return Token(STRING, b"", 0, False, parts)


def value_of(token: Token) -> tuple[Part, ...]:
    """Of a string, or of a character that is joined to one."""
    if token.parts is not None:
        return token.parts
    opening = _STRING.match(token.text)
    start = opening.end() if opening else 1
    if opening and opening[1]:
        body = Piece(token.text[start : token.text.rindex(b")")], token.offset + start)
        return tuple(substituted(body, _CARRIAGE_RETURN, lambda _: b""))
    end = token.text.rindex(b'"' if opening else b"'")
    pieces = substituted(Piece(token.text[start:end], token.offset + start), _ESCAPE, _meaning)
    return tuple(pieces)


def _meaning(escape: re.Match[bytes]) -> bytes:
    if digits := escape["octal"] or escape["hex"]:
        return bytes([int(digits, 8 if escape["octal"] else 16) & 0xFF])
    if name := escape["unicode"]:
        return chr(int(name[1:], 16)).encode(errors="surrogatepass")
    letter = escape["letter"] or b""
    return bytes([_LETTERS[letter]]) if letter in _LETTERS else letter


def stringified(tokens: Sequence[Token]) -> Token:
    """`#argument`: one line, with one space wherever there was any.

    A backslash outside a literal starts an escape, which is how such macros get line ends.
    """
    parts: list[Part] = []
    text, start = bytearray(), 0
    in_escape = False
    for index, token in enumerate(tokens):
        space = b" " if index and token.follows_space else b""
        is_plain = token.parts is None and token.kind != UNDEFINED_MACRO and not in_escape
        if text and is_plain and token.offset == start + len(text) + len(space):
            text += space + token.text
        else:
            if in_escape:
                del text[-1]
            if text := text + space:
                parts.append(Piece(bytes(text), start))
            text, start = bytearray(token.text if is_plain else b""), token.offset
            if in_escape:
                parts += substituted(Piece(b"\\" + token.text, start - 1), _ESCAPE, _meaning)
            elif token.kind == UNDEFINED_MACRO:
                parts.append(undefined(token))
            else:
                parts += token.parts or ()
        in_escape = token.text == b"\\" and not in_escape
    return made_string(*parts, Piece(bytes(text), start))


def undefined(macro: Token) -> Hole:
    name = macro.text.decode(errors="replace")
    return Hole(f"it needs the macro {name}, whose header was not found (see -I)")
