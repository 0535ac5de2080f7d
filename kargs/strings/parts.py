"""What a string is made of. An offset is a place in the `HostFiles` that are being read."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from kargs.frozen import Frozen

HOLE = b"\0"
"""Stands for a hole in a string's text."""


class Piece(Frozen):
    """Text that is written at `offset`, or that an escape there stands for."""

    text: bytes
    offset: int


class Hole(Frozen):
    """Text that only a run would show."""

    reason: str
    is_vague: bool = False


class Assumption(Frozen):
    """The host's `#if` at `offset` chose some of the text."""

    offset: int


class Seam(Frozen):
    """Two strings of an array meet here. OpenCL puts nothing between them, but other code may."""


Part = Piece | Hole | Assumption | Seam


def text_of(parts: Iterable[Part]) -> bytes:
    return b"".join(
        part.text if isinstance(part, Piece) else HOLE if isinstance(part, Hole) else b""
        for part in parts
    )


def substituted(
    piece: Piece, pattern: re.Pattern[bytes], meaning: Callable[[re.Match[bytes]], bytes]
) -> Iterator[Piece]:
    """As `re.sub`, but every byte keeps its place."""
    end = 0
    for found in pattern.finditer(piece.text):
        if found.start() > end:
            yield Piece(piece.text[end : found.start()], piece.offset + end)
        if text := meaning(found):
            yield Piece(text, piece.offset + found.start())
        end = found.end()
    if end < len(piece.text):
        yield Piece(piece.text[end:], piece.offset + end)


def without(parts: Iterable[Part], pattern: bytes) -> list[Part]:
    """Less what the pattern's last group matches, even where that spans several pieces."""
    parts = list(parts)
    matches = re.finditer(pattern, text_of(parts))
    cuts = deque(found.span(found.lastindex or 0) for found in matches)
    kept: list[Part] = []
    end = 0
    for part in parts:
        start, end = end, end + len(text_of([part]))
        if not isinstance(part, Piece):
            kept.append(part)
            continue
        position = start
        while position < end:
            while cuts and cuts[0][1] <= position:
                cuts.popleft()
            cut_start, cut_end = cuts[0] if cuts else (end, end)
            if position < cut_start:
                text = part.text[position - start : cut_start - start]
                kept.append(Piece(text, part.offset + position - start))
            position = cut_end
    return kept


def stripped(parts: Iterable[Part], left: bool, right: bool, characters: bytes) -> list[Part]:
    """As `bytes.strip`, on either side or on both."""
    one = b"[%s]" % re.escape(characters)
    sides = [rb"\A%s+" % one] * left + [rb"(?<!%s)%s+\Z" % (one, one)] * right
    return without(parts, b"|".join(sides))
