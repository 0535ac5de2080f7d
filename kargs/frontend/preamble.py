"""The head that sources share: their first directives, up to an include."""

import re
from collections import Counter
from typing import NamedTuple

_LEADING_DIRECTIVE = (
    rb"(?:\s|//[^\r\n\\]*(?=[\r\n])|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/)*"
    rb"(#[ \t]*(include|define|undef|if|ifdef|ifndef|else|elif|endif)\b"
    rb'(?:[^\r\n\\/"]|"[^\r\n\\"]*"|/(?![/*]))*)(?=[\r\n]|//)'
)
_MOST_HEADS, _MOST_DIRECTIVES, _MOST_BYTES = 4096, 64, 1 << 16

_seen: Counter[tuple[object, bytes]] = Counter()


class Head(NamedTuple):
    directives: bytes = b""
    open_conditions: int = 0
    end: int = 0
    """Where the rest of the source starts."""


def shared_head(setting: object, text: bytes) -> Head:
    """The longest head of `text` that is worth precompiling, among the sources of one setting.

    That costs about two parses, so it must have served a third of the sources so far.
    """
    if len(_seen) > _MOST_HEADS:
        _seen.clear()
    _seen[setting, b""] += 1
    best = head = Head()
    for _ in range(_MOST_DIRECTIVES):
        if not (found := re.compile(_LEADING_DIRECTIVE).match(text, head.end, _MOST_BYTES)):
            break
        depth = head.open_conditions + found[2].startswith(b"if") - (found[2] == b"endif")
        head = Head(head.directives + found[1].rstrip() + b"\n", depth, found.end())
        if found[2] == b"include":
            _seen[setting, head.directives] += 1
            if _seen[setting, head.directives] >= max(2, _seen[setting, b""] / 3):
                best = head
    return best
