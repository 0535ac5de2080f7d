"""Parsing many sources without reading the same headers again for each.

OpenCL's default header and the sources' shared head are precompiled, and each source is parsed in
turn as the same file, which also spares Clang its command line. libclang's own preambles will not
do: they hide some includes, and grow slower with every use.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from kargs.frontend import headers
from kargs.frontend.parsed import Inclusion, Parsed, kernel_type, main_file_name
from kargs.frontend.preamble import Head, shared_head
from kargs.inputs.source import Source
from kargs.libclang import units
from kargs.libclang.handles import Unit

_TAKEN = b"__kargs_head_taken"
_arguments_seen: set[tuple[str, ...]] = set()


def parse_reusing(
    source: Source, arguments: tuple[str, ...], flags: int, batch: bytes
) -> Parsed | None:
    """A parse that is good until the next call, or None where a plain one is needed or as fast."""
    text, head, place = source.text, Head(), None
    folder = os.path.dirname(main_file_name(source)) or "."
    if b"include" in text:
        head = shared_head((arguments, batch, folder), text)
    if arguments not in _arguments_seen:  # the first source may be the only one
        if len(_arguments_seen) > 1024:
            _arguments_seen.clear()
        _arguments_seen.add(arguments)
        return None
    # A source that includes itself must be known for the same file; and only LF is counted here.
    if b"pragma once" in text or (b"\r" in text and re.search(rb"\r(?!\n)", text)):
        return None
    if head.end or "-include" in arguments:
        place = (folder, batch)
    header = _precompiled(head.directives, head.open_conditions, place, arguments, flags)
    if header is None:
        return None

    lines_cut = text.count(b"\n", 0, head.end)
    path = re.sub(rb"[^\w./-]", lambda byte: b"\\%03o" % byte[0][0], os.fsencode(source.paths[0]))
    top = b"#if 1\n" * head.open_conditions + b'#line %d "%s"\n' % (lines_cut + 1, path)
    name = os.path.join(folder if b"include" in text or b"embed" in text else ".", ".kargs-source")
    unit = header.parse(name, top + text[head.end :])
    if unit is None:
        return None
    parsed = Parsed(unit, source, name, top.count(b"\n") - lines_cut, header.inclusions)
    if parsed.diagnostics:
        header.start_afresh()  # a reparse would repeat those that have no position
    # A message may point into the head, whose lines are not the source's, or hold a header's path.
    return None if place and parsed.diagnostics else parsed


class _Header:
    """A precompiled header, in a file that goes when its descriptor does."""

    def __init__(self, parsed: Parsed, arguments: tuple[str, ...], flags: int) -> None:
        import tempfile

        self.inclusions = [Inclusion(path, list(chain)) for path, chain in parsed.inclusions()]
        descriptor, path = tempfile.mkstemp(".pch", "kargs-")
        os.close(descriptor)
        try:
            units.save(parsed.unit, path)
            flag = getattr(os, "O_TEMPORARY", 0)  # Windows cannot unlink an open file
            self._file = open(os.open(path, os.O_RDONLY | flag), "rb")  # noqa: SIM115
        finally:
            if os.name != "nt":
                os.unlink(path)
        path = path if os.name == "nt" else f"/dev/fd/{self._file.fileno()}"
        self._arguments, self._flags = (*_without_macros(arguments), *_using(path)), flags
        self.start_afresh()

    def start_afresh(self) -> None:
        self._place = ("", "")
        self._unit: Unit | None = None

    def parse(self, name: str, text: bytes) -> Unit | None:
        place, files = (os.getcwd(), name), {name: text}  # a unit keeps its working folder
        if place != self._place or not (self._unit and units.reparse(self._unit, files)):
            self._unit = units.parse(name, files, self._arguments, self._flags)
            self._place = place
        return self._unit


@lru_cache(maxsize=8)
def _precompiled(
    directives: bytes,
    open_conditions: int,
    place: tuple[str, bytes] | None,
    arguments: tuple[str, ...],
    flags: int,
) -> _Header | None:
    """None if the head has something to report or to lose, or ends in a branch not taken."""
    name = os.path.join(place[0] if place else ".", ".kargs-head")
    text = b"%s#define %s\n%s" % (directives, _TAKEN, b"#endif\n" * open_conditions)
    text += b"#ifndef %s\n#error\n#endif\n" % _TAKEN
    unit = units.parse(name, {name: text}, arguments, flags | units.FOR_PRECOMPILING)
    if unit is None:
        return None
    parsed = Parsed(unit, Source(text, (name,), (1,)), name)
    if parsed.diagnostics or any(map(kernel_type, parsed.functions)):
        return None
    # The head's lines are renumbered, and a header that is not validated loses the other two.
    texts = [
        directives,
        os.fsencode(" ".join(arguments)),
        *headers.texts(parsed.includes, place[1] if place else b""),
    ]
    if b"__LINE__" in directives or any(b"__COUNTER__" in t or b"push_macro" in t for t in texts):
        return None
    try:
        return _Header(parsed, arguments, flags)
    except OSError:  # nowhere to write it
        return None


def _without_macros(arguments: tuple[str, ...]) -> Iterator[str]:
    """The header holds what these did, and the head may since have undone it."""
    words = iter(arguments)
    for word in words:
        if word == "-Xclang" and (value := next(words)) == "-include":
            next(words), next(words)
        elif word == "-Xclang":
            yield from (word, value)
        elif not word.startswith(("-D", "-U")):
            yield word


def _using(path: str) -> Iterator[str]:
    yield from ("-cl-no-stdinc", "-undef")
    for word in ("-fdeclare-opencl-builtins", "-fno-validate-pch", "-include-pch", path):
        yield from ("-Xclang", word)
