"""Whether skipping function bodies can change what a text declares.

Clang skips a body by matching brackets, says nothing when they do not match, and drops the
pragmas inside. A text is reduced here to its brackets and to marks for what a body must not hold.
Every doubt, such as a bracket that differs between `#if` branches, costs only a full parse.
"""

import io
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_LOOP_HINT = rb"(?:unroll|nounroll|clang loop)"
_REST_OF_LINE = rb"[^\r\n\\]*(?:\\(?:\r?\n)?[^\r\n\\]*)*"
# What may start at a slash, a quote or a hash. The second group is a directive that lasts, or
# one whose name is not in plain sight.
_TOKEN = re.compile(
    rb"""/(?:/%s|\*)?"""
    rb"""|"(?:\\[^\r]|\\\r\n|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
    rb"|#[ \t]*(?:(include)|(pragma\b(?![ \t]*%s)|(?=[\\/]))|define[ \t]+(?=(\w+)(%s)))?"
    % (_REST_OF_LINE, _LOOP_HINT, _REST_OF_LINE)
)
_STARTS_AS_SLASHES = bytes.maketrans(b"\"'#", b"///")
_PRAGMA_OPERATOR = rb'_Pragma(?!\s*\(\s*"%s)' % _LOOP_HINT
# A missing brace can put a kernel inside another body. Every kernel starts like this, or is made
# by a macro that does.
_FUNCTION = re.compile(rb"void\b(?![ \t]*[*),])")
_LASTING, _INCLUDED = b"\0", b"\1"
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"()[]{}" + _LASTING + _INCLUDED))
_CLANG_BRACKET_DEPTH = 256


class Scan(NamedTuple):
    balanced: bool
    skippable: bool
    """Its own bodies hold nothing that outlives them."""
    fits_in_a_body: bool
    """Nor does the rest of it."""
    body_includes_from: int | None
    """If a body includes a file, a line before which none does."""
    function_macros: frozenset[bytes]


def scan(text: bytes, function_macros: Iterable[bytes] = ()) -> Scan:
    code, definitions = _code(text)
    if macros := _function_macros(definitions, function_macros):
        code = b"".join(
            [_LASTING if each in macros else each for each in re.split(rb"(\w+)", code)]
        )
    code = _FUNCTION.sub(_LASTING, code)
    has_operator = b"_Pragma" in text and re.search(_PRAGMA_OPERATOR, text)
    has_other_hash = (b"%" in code and b"%:" in code) or (b"?" in code and b"??=" in code)
    # A mark keeps the brackets around it from pairing, so take the kinds of mark out in turn.
    marked = _without_pairs(code.translate(None, _ALL_BUT_BRACKETS))
    lasting = _without_pairs(marked.replace(_INCLUDED, b""))
    brackets = lasting.replace(_LASTING, b"")
    first_body = text.count(b"\n", 0, max(text.find(b"{"), 0))
    return Scan(
        balanced=not _without_pairs(brackets),
        skippable=not (brackets or has_operator or has_other_hash),
        fits_in_a_body=not lasting,
        body_includes_from=first_body if marked.translate(None, _LASTING + _INCLUDED) else None,
        function_macros=macros,
    )


def _code(text: bytes) -> tuple[bytes, list[tuple[bytes, bytes]]]:
    """The text less comments and literals, with directives marked; and its macros' definitions."""
    # `re` searches for one of four bytes ten times more slowly than `find` does for one.
    starts, view, end = text.translate(_STARTS_AS_SLASHES), memoryview(text), 0
    kept, definitions = io.BytesIO(), []
    while (start := starts.find(b"/", end)) >= 0 and (found := _TOKEN.match(text, start)):
        include, lasting, macro, replacement = found.groups()
        kept.write(view[end:start])
        kept.write(_INCLUDED if include else b" " if lasting is None else _LASTING)
        if macro:
            definitions.append((macro, replacement))
        end = found.end()
        if found[0] == b"/*":
            end = len(text) if (close := text.find(b"*/", end)) < 0 else close + 2
    kept.write(view[end:])
    return kept.getvalue(), definitions


def _function_macros(
    defined: list[tuple[bytes, bytes]], known: Iterable[bytes]
) -> frozenset[bytes]:
    """The macros that may make a function: directly, or by way of one another."""
    found = {*known, *(name for name, body in defined if _FUNCTION.search(body))}
    users: dict[bytes, list[bytes]] = {}
    for name, body in defined if found else ():
        for word in re.findall(rb"\w+", body):
            users.setdefault(word, []).append(name)
    waiting = list(found)
    while waiting:
        new = set(users.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return frozenset(found)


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
