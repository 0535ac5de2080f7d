"""One parse of a source, and the way back from Clang's positions to the user's files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from kargs.errors import UsageError
from kargs.inputs.source import Source
from kargs.libclang import cursors, diagnostics, functions, locations, types, units
from kargs.libclang.functions import Function
from kargs.libclang.handles import Cursor, CXLocation, FileHandle, Unit
from kargs.libclang.loading import HEADERS
from kargs.model import Location


class Inclusion(NamedTuple):
    path: str
    chain: Iterable[tuple[str, int]]
    """The file and line of each include that led to it. The source's own path is empty."""


class Parsed:
    """A translation unit whose main file, `name`, holds `shift` added lines, then the source."""

    def __init__(
        self,
        unit: Unit,
        source: Source,
        name: str,
        shift: int = 0,
        precompiled: Sequence[Inclusion] = (),
    ) -> None:
        self.unit, self.source = unit, source
        self._name, self._shift, self._precompiled = name.removeprefix("./"), shift, precompiled
        self._paths: dict[int, str] = {}
        users = (path for path, _ in precompiled if not path.startswith(HEADERS))
        self._as_written = {os.path.abspath(path): path for path in users}
        self.has_precompiled_files = bool(self._as_written)
        self._inclusions = units.inclusions(unit)
        self.diagnostics = diagnostics.of_unit(unit)
        self.has_errors = any(
            diagnostics.severity(found) >= diagnostics.ERROR for found in self.diagnostics
        )

    @cached_property
    def functions(self) -> list[Function]:
        return functions.with_attributes(self.unit)

    @cached_property
    def address_bits(self) -> int:
        return units.address_bits(self.unit)

    @cached_property
    def bodies(self) -> list[tuple[CXLocation, CXLocation]]:
        """Where each function's body starts and ends, in order."""
        top = units.root(self.unit)
        extents = map(cursors.extent, cursors.bodies_under(top))
        return [(locations.start_of(each), locations.end_of(each)) for each in extents]

    @cached_property
    def includes(self) -> tuple[str, ...]:
        """The user's files that the source includes, sorted."""
        paths = {path for path, _ in self.inclusions()}
        return tuple(sorted(p for p in paths if p and not p.startswith(HEADERS)))

    def inclusions(self) -> Iterator[Inclusion]:
        yield from self._precompiled
        for file, chain in self._inclusions:
            yield Inclusion(self._path(file), self._lines(chain))

    def location(self, cursor: Cursor) -> Location | None:
        file, line, column, _ = locations.position(cursors.location(cursor))
        if not file:
            return None
        if path := self._path(file):
            return None if path.startswith(HEADERS) else Location(path, line, column)
        path, line = self.source.position(line - self._shift)
        return Location(path, line, column)

    def place(self, file: FileHandle, line: int, column: int) -> tuple[str, int]:
        """Where a diagnostic is. A `#line` counts only if it names a file that can be opened."""
        path = self._path(file)
        if len(self.source.paths) == 1:
            named, named_line = locations.presumed_position(
                locations.at_line(self.unit, file, line, column)
            )
            named = named.removeprefix("./")
            if named != (path or self.source.paths[0].removeprefix("./")) and os.path.isfile(named):
                return named, named_line
        if path:
            return path.removeprefix(HEADERS + os.sep), line
        return self.source.position(line - self._shift)

    def _lines(self, chain: list[CXLocation]) -> Iterator[tuple[str, int]]:
        for file, line, _, _ in map(locations.position, chain):
            if file:
                yield (path, line) if (path := self._path(file)) else ("", line - self._shift)

    def _path(self, file: FileHandle) -> str:
        """A file's path, or nothing for the source's own."""
        if file not in self._paths:
            path = locations.file_name(file).removeprefix("./")
            if self.has_precompiled_files:  # whose paths Clang makes absolute
                path = self._as_written.get(os.path.abspath(path), path)
            self._paths[file] = "" if path == self._name else path
        return self._paths[file]


def kernel_type(function: Function) -> str | None:
    """The spelling of a kernel's canonical type, which alone shows that it is one."""
    spelled = types.spelling(types.canonical(cursors.type_of(function.cursor)))
    return spelled if "__attribute__((device_kernel))" in spelled else None


def main_file_name(source: Source) -> str:
    path = source.paths[0]
    return os.path.join(".", path) if path.startswith("-") else path  # or it would be an option


def parse_once(
    source: Source, arguments: tuple[str, ...], flags: int, headers: dict[str, bytes] | None = None
) -> Parsed:
    """Parse as Clang would a file, reading `headers` in place of the disk's."""
    name = main_file_name(source)
    unit = units.parse(name, {**(headers or {}), name: source.text}, arguments, flags)
    if unit is None:
        target = [word for word in arguments if word.startswith("--target=")][-1]
        raise UsageError(f"Clang cannot build OpenCL with these options; is {target} right?")
    return Parsed(unit, source, name)
