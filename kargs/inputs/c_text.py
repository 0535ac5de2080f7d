"""Comments and literals, for the code that scans C text without Clang.

The patterns are compiled where they are used, since most runs need none of them.
"""

import re

from kargs.inputs.formats import BYTE_ORDER_MARK

COMMENT = rb"//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)"
"""A block comment that is not closed runs to the end of the text."""
LITERAL = rb""""(?:\\.|[^"\\\r\n])*"?|'(?:\\.|[^'\\\r\n])*'?"""
"""A string or a character. One that is not closed runs to the end of its line."""
SPACE_OR_COMMENTS = rb"(?:\s|//[^\r\n]*(?![^\r\n])|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/)*"
"""Each comment matches only whole, so the pattern that follows cannot start inside one."""
LINE_SPLICE = rb"\\[ \t]*(?:\r\n?|\n)"

# Inside a string, a character or a header's name, `/*` and `//` start no comment.
_QUOTED = rb"""(?<!\\)"(?:\\.|[^"\\\n])*"|(?<!\\)'(?:\\.|[^'\\\n])*'|<[\w./-]+>"""


def without_comments(text: bytes) -> bytes:
    """As in a compiler, continued lines are joined first, and a comment becomes a space."""
    text = text.removeprefix(BYTE_ORDER_MARK).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = re.sub(LINE_SPLICE, b"", text)
    pattern = _QUOTED + b"|" + COMMENT
    return re.sub(pattern, lambda found: b" " if found[0].startswith(b"/") else found[0], text)
