"""One parse of a source, and the way back from Clang's positions to the user's files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from kargs.errors import UsageError
from kargs.inputs.source import Source
from kargs.libclang import library as libclang
from kargs.libclang.library import Cursor, CXLocation, lib
from kargs.model import Location


class Inclusion(NamedTuple):
    path: str
    chain: Iterable[tuple[str, int]]
    """The file and line of each include that led to it. The source's own path is empty."""


class Parsed:
    """A translation unit whose main file, `name`, holds `shift` added lines, then the source."""

    def __init__(
        self,
        unit: libclang.Unit,
        source: Source,
        name: str,
        shift: int = 0,
        precompiled: Sequence[Inclusion] = (),
    ) -> None:
        self.unit, self.source = unit, source
        self._name, self._shift, self._precompiled = name.removeprefix("./"), shift, precompiled
        self._paths: dict[int, str] = {}
        users = (path for path, _ in precompiled if not path.startswith(libclang.HEADERS))
        self._as_written = {os.path.abspath(path): path for path in users}
        self.has_precompiled_files = bool(self._as_written)
        self._inclusions = libclang.inclusions(unit)
        self.diagnostics = libclang.diagnostics(unit)
        self.has_errors = any(found.severity >= found.Error for found in self.diagnostics)

    @cached_property
    def functions(self) -> list[libclang.Function]:
        return libclang.functions_with_attributes(self.unit)

    @cached_property
    def address_bits(self) -> int:
        return libclang.address_bits(self.unit)

    @cached_property
    def bodies(self) -> list[tuple[CXLocation, CXLocation]]:
        """Where each function's body starts and ends, in order."""
        top = lib.clang_getTranslationUnitCursor(self.unit)
        extents = map(lib.clang_getCursorExtent, libclang.bodies_under(top))
        return [(lib.clang_getRangeStart(each), lib.clang_getRangeEnd(each)) for each in extents]

    @cached_property
    def includes(self) -> tuple[str, ...]:
        """The user's files that the source includes, sorted."""
        paths = {path for path, _ in self.inclusions()}
        return tuple(sorted(p for p in paths if p and not p.startswith(libclang.HEADERS)))

    def inclusions(self) -> Iterator[Inclusion]:
        yield from self._precompiled
        for file, chain in self._inclusions:
            yield Inclusion(self._path(file), self._lines(chain))

    def location(self, cursor: Cursor) -> Location | None:
        file, line, column, _ = libclang.position(lib.clang_getCursorLocation(cursor))
        if not file:
            return None
        if path := self._path(file):
            return None if path.startswith(libclang.HEADERS) else Location(path, line, column)
        path, line = self.source.position(line - self._shift)
        return Location(path, line, column)

    def place(self, file: int, line: int, column: int) -> tuple[str, int]:
        """Where a diagnostic is. A `#line` counts only if it names a file that can be opened."""
        path = self._path(file)
        if len(self.source.paths) == 1:
            named, named_line = libclang.presumed_position(self.unit, file, line, column)
            named = named.removeprefix("./")
            if named != (path or self.source.paths[0].removeprefix("./")) and os.path.isfile(named):
                return named, named_line
        if path:
            return path.removeprefix(libclang.HEADERS + os.sep), line
        return self.source.position(line - self._shift)

    def _lines(self, chain: list[CXLocation]) -> Iterator[tuple[str, int]]:
        for file, line, _, _ in map(libclang.position, chain):
            if file:
                yield (path, line) if (path := self._path(file)) else ("", line - self._shift)

    def _path(self, file: int) -> str:
        """A file's path, or nothing for the source's own."""
        if file not in self._paths:
            name = libclang.file_name(file).encode(errors="surrogateescape")
            path = os.fsdecode(name).removeprefix("./")
            if self.has_precompiled_files:  # whose paths Clang makes absolute
                path = self._as_written.get(os.path.abspath(path), path)
            self._paths[file] = "" if path == self._name else path
        return self._paths[file]


def main_file_name(source: Source) -> str:
    path = source.paths[0]
    return os.path.join(".", path) if path.startswith("-") else path  # or it would be an option


def parse_once(
    source: Source, arguments: tuple[str, ...], flags: int, headers: dict[str, bytes] | None = None
) -> Parsed:
    """Parse as Clang would a file, reading `headers` in place of the disk's."""
    name = main_file_name(source)
    unit = libclang.parse(name, {**(headers or {}), name: source.text}, arguments, flags)
    if unit is None:
        target = [word for word in arguments if word.startswith("--target=")][-1]
        raise UsageError(f"Clang cannot build OpenCL with these options; is {target} right?")
    return Parsed(unit, source, name)
