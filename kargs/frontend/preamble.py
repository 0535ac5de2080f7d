"""A source's preamble: its first directives, up to an include. Those of a batch are often alike."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator

from kargs.frozen import Frozen
from kargs.inputs.c_text import SPACE_OR_COMMENTS

_COMMENTS_THEN_DIRECTIVE = (
    rb"(" + SPACE_OR_COMMENTS + rb")"
    rb"(#[ \t]*(include|define|undef|if|ifdef|ifndef|else|elif|endif)\b"
    rb"""(?:[^\r\n/"']|"[^\r\n"]*"|/(?![/*]))*)(?=[\r\n]|//)"""
)
_MOST_DIRECTIVES, _MOST_BYTES = 64, 1 << 16
_MOST_COUNTED = 4096

_times_seen: Counter[tuple[Hashable, bytes]] = Counter()


class Preamble(Frozen):
    directives: bytes = b""
    """One to a line, without the comments between them."""
    comments: bytes = b""
    """What is left of the source's first lines without those directives."""
    open_conditions: tuple[bytes, ...] = ()
    """For each `#if` that is still open, directives that open its like."""
    end: int = 0
    """The offset at which the rest of the source starts."""


def shared_preamble(setting: Hashable, text: bytes) -> Preamble:
    """The longest preamble of `text` that is worth precompiling, among sources of one setting.

    That costs about two parses, so a third of the sources so far must have had it.
    """
    if len(_times_seen) > _MOST_COUNTED:
        _times_seen.clear()
    _times_seen[setting, b""] += 1
    best = Preamble()
    for preamble in _preambles(text):
        _times_seen[setting, preamble.directives] += 1
        if _times_seen[setting, preamble.directives] >= max(2, _times_seen[setting, b""] / 3):
            best = preamble
    return best


def _preambles(text: bytes) -> Iterator[Preamble]:
    # A backslash or a trigraph can join lines, which the pattern knows nothing of.
    text = text[:_MOST_BYTES].partition(b"\\")[0].partition(b"??")[0]
    pattern = re.compile(_COMMENTS_THEN_DIRECTIVE)
    directives, comments, end = b"", b"", 0
    conditions: list[bytes] = []
    for _ in range(_MOST_DIRECTIVES):
        found = pattern.match(text, end)
        if not found:
            return
        # The space keeps a CR before the directive and an LF after it from becoming one line end.
        comments += found[1] + b" "
        directives += found[2].rstrip() + b"\n"
        end, name = found.end(), found[3]
        if name == b"include":
            yield Preamble(directives, comments, tuple(conditions), end)
        elif name.startswith(b"if"):
            conditions.append(b"#if 1\n")
        elif name == b"else":
            conditions[-1:] = [b"#if 0\n#else\n"]
        elif name == b"endif":
            del conditions[-1:]
