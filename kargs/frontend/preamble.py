"""Parsing many sources without reading the same headers again for each.

Clang can precompile the directives at the top of a main file, its preamble. So sources are parsed
in turn from one wrapper, whose preamble is OpenCL's default header and the head that they share:
their first directives, up to an include. The wrapper includes the rest, because libclang does not
list what a main file itself includes after a preamble.
"""

import os
import re
from collections import Counter

from kargs import batch
from kargs.frontend import libclang
from kargs.frontend.unit import Parsed, main_file_name
from kargs.source import Source

_REST = ".kargs-source"
# The first token that is no directive ends the preamble.
_WRAPPER = b'%s#define __kargs_head_taken\n%s_Static_assert(1, "");\n#include "%s"\n'
_RESUME = b'#ifndef __kargs_head_taken\n#error\n#endif\n%s#line %d "%s"\n'
_LEADING_DIRECTIVE = (
    rb"(?:\s|//[^\r\n\\]*(?=[\r\n])|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/)*"
    rb"(#[ \t]*(include|define|undef|if|ifdef|ifndef|else|elif|endif)\b"
    rb'(?:[^\r\n\\/"]|"[^\r\n\\"]*"|/(?![/*]))*)(?=[\r\n]|//)'
)
_MOST_UNITS, _MOST_HEADS, _MOST_DIRECTIVES = 8, 4096, 64

_units: dict[object, tuple[libclang.Unit, str]] = {}
_heads_seen: Counter[tuple[object, bytes]] = Counter()


def parse_reusing(source: Source, arguments: tuple[str, ...], flags: int) -> Parsed | None:
    """A parse that is good until the next call, or None where a plain one is needed or as fast."""
    text = source.text
    # Clang builds a preamble only for a main file that is on the disk, and looks for includes
    # beside it. Any file's name will do for a source that has none.
    main, has_includes = __file__, b"include" in text or b"embed" in text or "-include" in arguments
    setting: object = (arguments, flags)
    if has_includes:
        main = main_file_name(source)
        setting = (arguments, flags, batch.number, os.path.dirname(main))
    shared = _shared_head(setting, text if has_includes else b"")
    if shared is None or _must_be_main(text):
        return None

    head, open_conditions, end = shared
    lines_cut = text.count(b"\n", 0, end)
    path = re.sub(rb"[^\w./-]", lambda byte: b"\\%03o" % byte[0][0], os.fsencode(source.paths[0]))
    top = _RESUME % (b"#if 1\n" * open_conditions, lines_cut + 1, path)
    unit, main = _units.pop((setting, head), (None, main))
    rest = os.path.join(os.path.dirname(main) or ".", _REST)
    wrapper = _WRAPPER % (head, b"#endif\n" * open_conditions, _REST.encode())
    files = {main: wrapper, rest: top + text[end:]}
    if unit is None or not libclang.reparse(unit, files):
        unit = libclang.parse(main, files, arguments, flags | libclang.PRECOMPILE_PREAMBLE)
    if unit is None:
        return None
    _units[setting, head] = unit, main
    if len(_units) > _MOST_UNITS:
        del _units[next(iter(_units))]
    parsed = Parsed(unit, source, rest, top.count(b"\n") - lines_cut, has_includes, wrapper=main)
    # An error may be only that of a head that ends in a branch not taken.
    return None if parsed.shows_wrapper or (head and parsed.has_errors) else parsed


def _must_be_main(text: bytes) -> bool:
    """Only a main file is warned of `#pragma once`; and lines are counted here by their LF."""
    return b"pragma once" in text or (b"\r" in text and bool(re.search(rb"\r(?!\n)", text)))


def _shared_head(setting: object, text: bytes) -> tuple[bytes, int, int] | None:
    """The longest head worth precompiling, how many `#if`s it leaves open, and where it ends.

    A preamble costs about two parses to build, so it must have served a third of the sources so
    far. None for the first source, which may be the only one.
    """
    if len(_heads_seen) > _MOST_HEADS:
        _heads_seen.clear()
    _heads_seen[setting, b""] += 1
    sources = _heads_seen[setting, b""]
    if sources == 1:
        return None
    best = head, depth, end = b"", 0, 0
    for _ in range(_MOST_DIRECTIVES if text else 0):
        if not (found := re.compile(_LEADING_DIRECTIVE).match(text, end)):
            break
        head, end = head + found[1].rstrip() + b"\n", found.end()
        depth += found[2].startswith(b"if") - (found[2] == b"endif")
        if found[2] == b"include":
            _heads_seen[setting, head] += 1
            if _heads_seen[setting, head] >= max(2, sources / 3):
                best = head, depth, end
    return best
