"""One parse of a source, and the way back from Clang's positions to the user's files."""

import os
from collections.abc import Iterator
from functools import cached_property

from kargs.errors import UsageError
from kargs.frontend import libclang
from kargs.frontend.libclang import Cursor, CXLocation, lib
from kargs.model import Location
from kargs.source import Source


class Parsed:
    """A translation unit in which the file `name` holds `shift` added lines, then the source."""

    def __init__(
        self,
        unit: libclang.Unit,
        source: Source,
        name: str,
        shift: int = 0,
        has_includes: bool = True,
        wrapper: str | None = None,
    ) -> None:
        self.unit, self.source, self._shift = unit, source, shift
        self._name, self._wrapper = name.removeprefix("./"), wrapper and wrapper.removeprefix("./")
        self._paths: dict[int, str] = {}
        self._inclusions = libclang.inclusions(unit) if has_includes else []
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
        paths = {self._path(file) for file, _ in self._inclusions} - {"", self._wrapper}
        return tuple(sorted(path for path in paths if not path.startswith(libclang.HEADERS)))

    def inclusions(self) -> Iterator[tuple[str, Iterator[tuple[str, int]]]]:
        """Each included file, with the includes that led to it. The source's own path is empty."""
        return ((self._path(file), self._lines(chain)) for file, chain in self._inclusions if chain)

    @property
    def shows_wrapper(self) -> bool:
        """Whether a message points into the wrapper, or an include got it for a real file."""
        notes = (note for found in self.diagnostics for note in libclang.notes(found))
        places = map(lib.clang_getDiagnosticLocation, (*self.diagnostics, *notes))
        files = [libclang.position(place)[0] for place in places]
        files += [file for file, _ in self._inclusions]
        expected = bool(self._inclusions)  # they list the main file too
        return sum(self._path(file) == self._wrapper for file in files if file) > expected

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
        if path.removeprefix("./") == self.source.paths[0].removeprefix("./"):
            return self.source.position(line)
        return path.removeprefix("./").removeprefix(libclang.HEADERS + os.sep), line

    def _lines(self, chain: list[CXLocation]) -> Iterator[tuple[str, int]]:
        for file, line, _, _ in map(libclang.position, chain):
            if file:
                yield (path, line) if (path := self._path(file)) else ("", line - self._shift)

    def _path(self, file: int) -> str:
        """A file's path, or nothing for the source's own."""
        if file not in self._paths:
            name = libclang.file_name(file).encode(errors="surrogateescape")
            path = os.fsdecode(name).removeprefix("./")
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
