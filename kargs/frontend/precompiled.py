"""Parsing many sources without reading the same headers again for each.

OpenCL's default header and the sources' shared preamble are precompiled. Each source is then
parsed in turn as the same file, which also spares Clang its command line. libclang's own preambles
will not do: they hide some includes, and grow slower with every use.
"""

import os
from collections.abc import Iterator
from functools import lru_cache

from kargs.frontend import tripwires
from kargs.frontend.declared_types import declared_types
from kargs.frontend.parsed import Compilation, Parsed, Precompiled, file_identity, line_directive
from kargs.frontend.preamble import Preamble, shared_preamble
from kargs.inputs.source import Source
from kargs.libclang import units
from kargs.libclang.diagnostics import CXDiagnostic
from kargs.libclang.handles import Unit

# The preamble's last include may lie in a branch that is not taken, and then the rest does too.
_TAKEN = b"#define __kargs_taken\n"
_REQUIRE_TAKEN = b"#ifndef __kargs_taken\n#error\n#endif\n"
_MOST_SETTINGS = 1024

_arguments_seen: set[tuple[str, ...]] = set()


def parse_reusing_headers(
    compilation: Compilation, batch: bytes, forced_includes: bool, lists_types: bool
) -> tuple[Parsed, list[CXDiagnostic]] | None:
    """An exact parse with no errors, and its warnings. It is valid until the next call.

    None where a parse of its own is needed, or is as fast. The user's headers are reused only
    among calls with the same `batch`.
    """
    text, arguments = compilation.source.text, compilation.arguments
    folder = os.path.dirname(compilation.main_path) or "."
    preamble = Preamble()
    if b"include" in text:
        preamble = shared_preamble((arguments, batch, folder), text)
    if arguments not in _arguments_seen:  # The first source may be the only one.
        if len(_arguments_seen) > _MOST_SETTINGS:
            _arguments_seen.clear()
        _arguments_seen.add(arguments)
        return None
    validity = (folder, os.getcwd(), batch) if preamble.end or forced_includes else None
    files = tuple(compilation.files.items())
    depth = len(preamble.open_conditions)
    header = _precompile(
        preamble.directives, depth, validity, arguments, compilation.flags, files, lists_types
    )
    if header is None:
        return None

    skipping = tripwires.is_skipping(compilation)
    top = (tripwires.ARMING_LINE if skipping else b"") + b"".join(preamble.open_conditions)
    top += line_directive(1, compilation.main_path)
    path = os.path.join(folder, ".kargs-source")
    unit = header.parse(path, top + preamble.comments + text[preamble.end :])
    if unit is None:
        return None
    parsed = Parsed(unit, compilation.source, path, top.count(b"\n"), header.content)
    found, is_exact = _diagnostics_and_exactness(parsed, skipping)
    if found:
        header.forget_unit()  # A reparse would repeat the notes that have no position.
    # A warning may point into the preamble, whose lines are not the source's.
    if not is_exact or (found and validity) or _includes_itself(parsed):
        return None
    return parsed, found


def _diagnostics_and_exactness(parsed: Parsed, skipping: bool) -> tuple[list[CXDiagnostic], bool]:
    """Its own diagnostics, and whether it can stand for a plain parse."""
    if skipping:
        verdict = tripwires.read(parsed)
        return verdict.diagnostics, verdict.is_exact
    return parsed.diagnostics, not parsed.has_errors


def _includes_itself(parsed: Parsed) -> bool:
    """Under another name, the main file is not known for the same: `#pragma once` would fail."""
    if not parsed.includes:
        return False
    own = file_identity(parsed.source.paths[0])
    return own in parsed.precompiled.files or own in map(file_identity, parsed.included)


class _Header:
    """A precompiled header, and the unit that was last parsed behind it."""

    def __init__(
        self, parsed: Parsed, compilation: Compilation, flags: int, lists_types: bool
    ) -> None:
        from kargs.libclang.saving import save

        files = {identity: path for path in parsed.includes if (identity := file_identity(path))}
        scope = None
        if files and not flags & units.SKIP_BODIES:
            from kargs.frontend.walk.file_scope import read_file_scope

            scope = read_file_scope(parsed)
        self.content = Precompiled(files, declared_types(parsed) if lists_types else {}, scope)
        self._file = save(parsed.unit, compilation.source.text)
        self._arguments = (
            *_without_macros_and_includes(compilation.arguments),
            *_arguments_to_load(f"/dev/fd/{self._file.fileno()}"),
        )
        self._flags = flags
        self.forget_unit()

    def forget_unit(self) -> None:
        self._place = ("", "")
        self._unit: Unit | None = None

    def parse(self, path: str, text: bytes) -> Unit | None:
        place = (os.getcwd(), path)  # A unit keeps the working folder of its first parse.
        files = {path: text}
        if place != self._place or not (self._unit and units.reparse(self._unit, files)):
            self._unit = units.parse(path, files, self._arguments, self._flags)
            self._place = place
        return self._unit


@lru_cache(maxsize=8)
def _precompile(
    directives: bytes,
    open_conditions: int,
    validity: tuple[str, str, bytes] | None,
    arguments: tuple[str, ...],
    flags: int,
    files: tuple[tuple[str, bytes], ...],
    lists_types: bool,
) -> _Header | None:
    """None if the header would lose something, or cannot be written.

    One that holds any of the user's files has a `validity`: the sources' folder, the working
    folder and the batch that it serves.
    """
    if not os.path.isdir("/dev/fd"):  # Clang could not open a file that has no name.
        return None
    path = os.path.join(validity[0] if validity else ".", ".kargs-preamble")
    text = b"// The preamble\n" + directives
    if open_conditions:
        text += _TAKEN + b"#endif\n" * open_conditions + _REQUIRE_TAKEN
    source = Source(text, (path,), (1,))
    # Every parse would load the record of the default header's branches, which is of no use.
    own_flags = flags if validity else flags & ~units.RECORD_PREPROCESSING
    compilation = Compilation(source, arguments, own_flags | units.FOR_PRECOMPILING, dict(files))
    skipping = tripwires.is_skipping(compilation)
    if skipping:
        compilation = tripwires.with_end(compilation)
    if validity:
        compilation = tripwires.for_preamble(compilation)
    parsed = compilation.parse()
    found, is_exact = _diagnostics_and_exactness(parsed, skipping)
    if found or not is_exact or parsed.kernels or (parsed.includes and not validity):
        return None
    try:
        return _Header(parsed, compilation, flags, lists_types)
    except OSError:
        return None


def _without_macros_and_includes(arguments: tuple[str, ...]) -> Iterator[str]:
    """The header holds what these did, and its preamble may since have undone that."""
    words = iter(arguments)
    for word in words:
        if word == "-Xclang" and (value := next(words)) == "-include":
            next(words), next(words)
        elif word == "-Xclang":
            yield from (word, value)
        elif not word.startswith(("-D", "-U")):
            yield word


def _arguments_to_load(path: str) -> Iterator[str]:
    yield from ("-cl-no-stdinc", "-undef")
    for word in ("-fdeclare-opencl-builtins", "-fno-validate-pch", "-include-pch", path):
        yield from ("-Xclang", word)
