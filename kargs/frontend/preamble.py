"""Parsing many sources without reading the same headers again for each.

Clang can precompile the directives at the top of a file, its preamble, and reuses it for as long
as they and the files that they read stay the same. So sources are parsed in turn as one file,
behind a preamble of OpenCL's default header and of the first includes that they share.
"""

import os
import re
from collections import Counter

from kargs import batch
from kargs.frontend import libclang
from kargs.frontend.unit import Parsed, main_file_name, parse_once
from kargs.source import Source

# The first token that is no directive ends the preamble.
_END_OF_PREAMBLE = b'#line 1\n_Static_assert(1, "");\n'
_LEADING_DIRECTIVE = re.compile(
    rb"(?:\s|//[^\r\n\\]*(?=[\r\n])|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/)*"
    rb"(#[ \t]*(include|define|undef|if|ifdef|ifndef|else|elif|endif)\b"
    rb"(?:[^\r\n\\/]|/(?![/*]))*)(?=[\r\n]|//)"
)
_MOST_UNITS, _MOST_HEADS, _MOST_DIRECTIVES = 8, 4096, 64

_units: dict[object, tuple[libclang.Unit, str]] = {}
_heads_seen: Counter[tuple[object, bytes]] = Counter()


def parse_reusing(source: Source, arguments: tuple[str, ...], flags: int) -> Parsed:
    """Parse like `parse_once`. The result is good until the next call.

    It is wrong if `includes_itself`: the main file may then bear another source's name.
    """
    # Clang builds a preamble only for a main file that is on the disk, and looks for includes
    # beside it. Any file's name will do for a source that has none.
    name = __file__
    setting: object = (arguments, flags)
    has_includes = b"include" in source.text or b"embed" in source.text
    if has_includes or "-include" in arguments:
        name = main_file_name(source)
        setting = (arguments, flags, batch.number, os.path.dirname(name))
    shared = _shared_head(setting, source.text if has_includes else b"")
    if shared is None or (b"\r" in source.text and re.search(rb"\r(?!\n)", source.text)):
        return parse_once(source, arguments, flags)

    head, end = shared
    lines_cut = source.text.count(b"\n", 0, end)
    path = re.sub(rb"[^\w./-]", lambda c: b"\\%03o" % c[0][0], os.fsencode(source.paths[0]))
    top = b'%s%s#line %d "%s"\n' % (head, _END_OF_PREAMBLE, lines_cut + 1, path)
    unit, name = _units.pop((setting, head), (None, name))
    files = {name: top + source.text[end:]}
    if unit is None or not libclang.reparse(unit, files):
        unit = libclang.parse(name, files, arguments, flags | libclang.PRECOMPILE_PREAMBLE)
    if unit is None:
        return parse_once(source, arguments, flags)
    _units[setting, head] = unit, name
    if len(_units) > _MOST_UNITS:
        del _units[next(iter(_units))]
    return Parsed(unit, source, name, shift=top.count(b"\n") - lines_cut)


def _shared_head(setting: object, text: bytes) -> tuple[bytes, int] | None:
    """The most leading directives that are worth precompiling, and where in `text` they end.

    A preamble costs about two parses to build, so it must have served a third of the sources so
    far. None for the first source, which may be the only one.
    """
    if len(_heads_seen) > _MOST_HEADS:
        _heads_seen.clear()
    _heads_seen[setting, b""] += 1
    sources = _heads_seen[setting, b""]
    if sources == 1:
        return None
    best, head, end = (b"", 0), b"", 0
    for _ in range(_MOST_DIRECTIVES):
        if not (found := _LEADING_DIRECTIVE.match(text, end)):
            break
        head, end = head + found[1].rstrip() + b"\n", found.end()
        if found[2] == b"include":
            _heads_seen[setting, head] += 1
            if _heads_seen[setting, head] >= max(2, sources / 3):
                best = head, end
    return best
