"""Whether skipping function bodies can change what a text declares.

Clang skips a body by matching brackets, says nothing when they do not match, and drops the
pragmas inside. A text is reduced here to its brackets and to marks for what a body must not hold.
Every doubt, such as a bracket that differs between `#if` branches, costs only a full parse.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

# Every pattern starts with a literal or a set of them, which `re` finds fastest.
_COMMENT = rb"/(?:/[^\r\n]*|\*[^*]*(?:\*+[^*/][^*]*)*\**/?)"
_LITERALS = rb""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
_LOOP_HINT = rb"(?:unroll|nounroll|clang loop)"
_PRAGMA = rb"#[ \t]*pragma\b(?![ \t]*%s)" % _LOOP_HINT
_PRAGMA_OPERATOR = rb'_Pragma(?!\s*\(\s*"%s)' % _LOOP_HINT
_KERNEL_HEAD = rb"void\s+\w+\s*(?=\()"  # which a missing brace can put inside another body
_INCLUDE = rb"#[ \t]*include"
_LASTING, _KERNEL, _INCLUDED = b"\0", b"\1", b"\2"
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"()[]{}" + _LASTING + _KERNEL + _INCLUDED))
_CLANG_BRACKET_DEPTH = 256


class Scan(NamedTuple):
    balanced: bool
    """Its brackets match, and none of them holds a kernel."""
    skippable: bool
    """Its own bodies hold nothing that outlives them."""
    fits_in_a_body: bool
    """Nor does the rest of it."""
    body_includes_from: int | None
    """If a body includes a file, a line before which none does."""


def scan(text: bytes) -> Scan:
    code = text.replace(b"\\\r\n", b"").replace(b"\\\n", b"") if b"\\" in text else text
    has_operator = b"_Pragma" in code and re.search(_PRAGMA_OPERATOR, code)
    has_quotes = b'"' in code or b"'" in code
    code = re.sub(_COMMENT + b"|" + _LITERALS if has_quotes else _COMMENT, b" ", code)
    for pattern, mark in ((_PRAGMA, _LASTING), (_KERNEL_HEAD, _KERNEL), (_INCLUDE, _INCLUDED)):
        code = re.sub(pattern, mark, code)
    # A mark keeps the brackets around it from pairing, so take the kinds of mark out in turn.
    left = _without_pairs(code.translate(None, _ALL_BUT_BRACKETS))
    declaring = _without_pairs(left.replace(_INCLUDED, b""))
    kernels = _without_pairs(declaring.replace(_LASTING, b""))
    includes_inside = bool(left.translate(None, _LASTING + _KERNEL + _INCLUDED))
    return Scan(
        balanced=not kernels.replace(_KERNEL, b""),
        skippable=not declaring.translate(None, _LASTING + _KERNEL) and not has_operator,
        fits_in_a_body=not declaring,
        body_includes_from=text.count(b"\n", 0, max(text.find(b"{"), 0))
        if includes_inside
        else None,
    )


def can_skip(
    scans: Mapping[str, Scan], inclusions: Iterable[tuple[str, Iterable[tuple[str, int]]]]
) -> bool:
    """`inclusions` has each included file, with the places of the includes that led there."""
    if not all(each.skippable for each in scans.values()):
        return False
    starts = {path: each.body_includes_from for path, each in scans.items()}
    return all(start is None for start in starts.values()) or not any(
        (start := starts.get(includer)) is not None and line > start
        for path, chain in inclusions
        if path in scans and not scans[path].fits_in_a_body
        for includer, line in chain
    )


def _without_pairs(skeleton: bytes) -> bytes:
    for _ in range(_CLANG_BRACKET_DEPTH):
        shorter = skeleton.replace(b"()", b"").replace(b"[]", b"").replace(b"{}", b"")
        if len(shorter) == len(skeleton):
            break
        skeleton = shorter
    return skeleton
