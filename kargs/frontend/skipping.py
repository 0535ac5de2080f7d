"""Whether skipping function bodies can change what a text declares.

Clang skips a body by matching brackets, says nothing when they do not match, and drops the
pragmas inside. A text is reduced here to its brackets and to marks for what a body must not hold.
Every doubt, such as a bracket that differs between `#if` branches, costs only a full parse.
"""

import re
from typing import NamedTuple

_COMMENT_OR_LITERAL = re.compile(
    rb"""//[^\r\n]*|/\*[^*]*(?:\*+[^*/][^*]*)*\**/?|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
)
_MARK = b"\0"
# A pragma that outlives the body, an include that may hold one, and a kernel that a missing
# brace has put inside another. Each starts with a literal, which `re` finds fastest.
_NOT_FOR_BODIES = (
    re.compile(rb"#[ \t]*(?:pragma\b(?![ \t]*(?:unroll|nounroll|clang loop))|include)"),
    re.compile(rb"void\s+\w+\s*(?=\()"),
)
_PRAGMA_OPERATOR = re.compile(rb'_Pragma(?!\s*\(\s*"(?:unroll|nounroll|clang loop))')
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"()[]{}" + _MARK))
_CLANG_BRACKET_DEPTH = 256


class Scan(NamedTuple):
    balanced: bool
    skippable: bool


def scan(text: bytes) -> Scan:
    if b"\\" in text:
        text = text.replace(b"\\\r\n", b"").replace(b"\\\n", b"")
    code = _COMMENT_OR_LITERAL.sub(b" ", text)
    for pattern in _NOT_FOR_BODIES:
        code = pattern.sub(_MARK, code)
    marked = _without_pairs(code.translate(None, _ALL_BUT_BRACKETS))
    brackets = marked.replace(_MARK, b"")
    return Scan(
        balanced=not _without_pairs(brackets),
        skippable=not brackets and not _PRAGMA_OPERATOR.search(text),
    )


def _without_pairs(skeleton: bytes) -> bytes:
    for _ in range(_CLANG_BRACKET_DEPTH):
        shorter = skeleton.replace(b"()", b"").replace(b"[]", b"").replace(b"{}", b"")
        if len(shorter) == len(skeleton):
            break
        skeleton = shorter
    return skeleton
