"""One parse of a source, and the way back from Clang's positions to the user's files."""

import os
from collections.abc import Iterator
from functools import cached_property

from kargs.errors import UsageError
from kargs.frontend import libclang
from kargs.frontend.libclang import Cursor, lib
from kargs.model import Location
from kargs.source import Source


class Parsed:
    """A translation unit whose main file, `name`, holds `shift` added lines and then the source."""

    def __init__(self, unit: libclang.Unit, source: Source, name: str, shift: int = 0) -> None:
        self.unit, self.source, self._shift = unit, source, shift
        self._name = os.fsencode(name).decode(errors="surrogateescape")
        self._paths: dict[int, str] = {}

    @cached_property
    def functions(self) -> list[libclang.Function]:
        return libclang.functions_with_attributes(self.unit)

    @cached_property
    def includes(self) -> tuple[str, ...]:
        """The user's files that the source includes, each once."""
        paths = dict.fromkeys(self._path(file) for file, _ in self._inclusions)
        return tuple(path for path in paths if path and not path.startswith(libclang.HEADERS))

    @property
    def includes_itself(self) -> bool:
        return any(not self._path(file) for file, _ in self._inclusions)

    def inclusions(self) -> Iterator[tuple[str, Iterator[tuple[str, int]]]]:
        """Each included file, with the includes that led to it. The source's own path is empty."""
        for file, chain in self._inclusions:
            yield self._path(file), self._lines(chain)

    def _lines(self, chain: list[libclang.CXLocation]) -> Iterator[tuple[str, int]]:
        for file, line, _, _ in map(libclang.position, chain):
            if file:
                yield (path, line) if (path := self._path(file)) else ("", line - self._shift)

    @cached_property
    def _inclusions(self) -> list[tuple[int, list[libclang.CXLocation]]]:
        return libclang.inclusions(self.unit)

    @cached_property
    def address_bits(self) -> int:
        return libclang.address_bits(self.unit)

    @cached_property
    def bodies(self) -> list[tuple[libclang.CXLocation, libclang.CXLocation]]:
        """Where each function's body starts and ends, in order."""
        top = lib.clang_getTranslationUnitCursor(self.unit)
        extents = map(lib.clang_getCursorExtent, libclang.bodies_under(top))
        return [(lib.clang_getRangeStart(each), lib.clang_getRangeEnd(each)) for each in extents]

    @cached_property
    def has_errors(self) -> bool:
        return any(found.severity >= found.Error for found in libclang.diagnostics(self.unit))

    def location(self, cursor: Cursor) -> Location | None:
        file, line, column, _ = libclang.position(lib.clang_getCursorLocation(cursor))
        if not file:
            return None
        if path := self._path(file):
            return None if path.startswith(libclang.HEADERS) else Location(path, line, column)
        return Location(*self.source.position(line - self._shift), column)

    def presumed(self, file: int, line: int, column: int) -> tuple[str, int]:
        """Where Clang would say that a diagnostic is: `#line` directives count."""
        path, line = libclang.presumed_position(self.unit, file, line, column)
        if path == self.source.paths[0]:
            return self.source.position(line)
        return path.removeprefix("./"), line

    def _path(self, file: int) -> str:
        """An included file's path, or nothing for the main file."""
        if file not in self._paths:
            name = libclang.file_name(file)
            path = os.fsdecode(name.encode(errors="surrogateescape"))
            self._paths[file] = "" if name == self._name else path.removeprefix("./")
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
