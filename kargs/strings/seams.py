"""Whether it matters what stands between the strings of an array."""

import re
from collections.abc import Iterator, Sequence

from kargs.strings.parts import HOLE, Hole, Part, Piece, Seam

_TAKES_THE_REST_OF_THE_LINE = re.compile(rb"\A\s*#|//")
_LONGEST_LINE = 4096
"""No more of a line is kept, so that the time stays linear."""


def without_seams(parts: Sequence[Part], is_built: bool) -> Iterator[Part]:
    """A seam becomes a hole where a line end would matter, unless OpenCL joins the strings."""
    may_matter = not is_built and any(isinstance(part, Seam) for part in parts)
    line, at_seam = b"", False
    for part in parts:
        if isinstance(part, Seam):
            at_seam = True
            continue
        if may_matter and isinstance(part, Piece) and part.text:
            if at_seam and _would_run_together(line, part.text):
                yield Piece(b"\n", part.offset)
                yield Hole("the code that joins its strings may put line ends between them")
            line = part.text if at_seam else line + part.text
            line, at_seam = line.rpartition(b"\n")[2][:_LONGEST_LINE], False
        elif isinstance(part, Hole):
            line = line[:_LONGEST_LINE] + HOLE
        yield part


def _would_run_together(line: bytes, following: bytes) -> bool:
    if not line.strip() or following.startswith((b"\r", b"\n")):
        return False
    makes_one_word = re.fullmatch(rb"\w\w", line[-1:] + following[:1])
    starts_a_directive = following.lstrip().startswith(b"#")
    return bool(makes_one_word or starts_a_directive or _TAKES_THE_REST_OF_THE_LINE.search(line))
