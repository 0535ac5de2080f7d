"""One parse of a source, and the way back from Clang's positions to the user's files."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from kargs import rules
from kargs.errors import RefusedTargetError
from kargs.frozen import Frozen, replace
from kargs.inputs.source import Source
from kargs.libclang import cursors, diagnostics, functions, locations, types, units
from kargs.libclang.functions import Function
from kargs.libclang.handles import Cursor, CXLocation, CXRange, FileHandle, Unit
from kargs.libclang.loading import HEADERS
from kargs.model import Location

if TYPE_CHECKING:
    from kargs.bodies import FileScope

FileIdentity = tuple[int, int]


class NeedsPlainPathsError(Exception):
    """The answer would hold a path that a precompiled header has made absolute."""


class Compilation(Frozen):
    """All that Clang is given for one parse."""

    source: Source
    arguments: tuple[str, ...]
    flags: int = units.RECORD_PREPROCESSING
    files: Mapping[str, bytes] = {}
    """Texts that Clang reads in place of the disk's, by path."""

    @property
    def main_path(self) -> str:
        path = self.source.paths[0]
        # Clang would take a name that starts with a dash for an option.
        return os.path.join(".", path) if path.startswith("-") else path

    def followed_by(self, text: bytes) -> "Compilation":
        # With one line end, a final backslash would join the text to the source's last line.
        return replace(self, source=replace(self.source, text=self.source.text + b"\n\n" + text))

    def parse(self) -> "Parsed":
        path = self.main_path
        unit = units.parse(path, {**self.files, path: self.source.text}, self.arguments, self.flags)
        if unit is None:
            target = [word for word in self.arguments if word.startswith("--target=")][-1]
            message = f"Clang cannot build OpenCL with these options; is {target} right?"
            raise RefusedTargetError([rules.BUILD_OPTIONS.finding(message, self.source.paths[0])])
        return Parsed(unit, self.source, path)


class Precompiled(Frozen):
    """What a precompiled header holds, which a parse behind it does not show."""

    files: Mapping[FileIdentity, str] = {}
    """The user's, each with the path by which it was included."""
    types: Mapping[str, str] = {}
    """The types that these declare, if they were asked for."""
    scope: "FileScope | None" = None
    """What these declare for a linker, unless bodies are skipped."""


class Parsed:
    """A translation unit whose main file holds `added_lines` lines of ours, then the source."""

    def __init__(
        self,
        unit: Unit,
        source: Source,
        main_path: str,
        added_lines: int = 0,
        precompiled: Precompiled | None = None,
    ) -> None:
        self.unit, self.source, self.precompiled = unit, source, precompiled or Precompiled()
        self._main_path, self._added_lines = main_path.removeprefix("./"), added_lines
        self._paths: dict[FileHandle, str] = {}
        self.diagnostics = diagnostics.of_unit(unit)

    @cached_property
    def has_errors(self) -> bool:
        return any(map(diagnostics.is_error, self.diagnostics))

    @cached_property
    def functions(self) -> list[Function]:
        """The declarations of the functions that have attributes."""
        return functions.with_attributes(self.unit)

    @cached_property
    def kernels(self) -> list[tuple[Function, str]]:
        """Each declaration of a kernel, with the spelling of its canonical type."""
        spelled = [
            (function, types.spelling(types.canonical(cursors.type_of(function.cursor))))
            for function in self.functions
        ]
        return [each for each in spelled if "__attribute__((device_kernel))" in each[1]]

    @cached_property
    def address_bits(self) -> int:
        return units.address_bits(self.unit)

    @cached_property
    def included(self) -> Sequence[str]:
        """The path of each file that this parse read, but for Clang's own. The source's is ""."""
        paths = {self.path(file) for file, _ in units.inclusions(self.unit)}
        return [path for path in paths if not path.startswith(HEADERS)]

    @property
    def includes(self) -> tuple[str, ...]:
        """The user's files that the source includes, sorted."""
        paths = {*self.included, *self.precompiled.files.values()}
        return tuple(sorted(path for path in paths if path and not is_relay(path)))

    def is_in_a_body(self, location: CXLocation) -> bool:
        """This needs a full parse."""
        if not locations.position(location)[0]:
            return False
        started = locations.count_before(self._bodies, location, locations.start_of)
        if not started:
            return False
        return not locations.is_before(locations.end_of(self._bodies[started - 1]), location)

    @cached_property
    def _bodies(self) -> list[CXRange]:
        return [cursors.extent(body) for body in cursors.bodies_under(units.root(self.unit))]

    def location(self, cursor: Cursor) -> Location | None:
        """Where a declaration is, unless it is Clang's own."""
        file, line, column, _ = locations.position(cursors.location(cursor))
        if not file:
            return None
        if path := self.path(file):
            return None if path.startswith(HEADERS) else Location(path, line, column)
        path, line = self.source.position(line - self._added_lines)
        return Location(path, line, column)

    def place(self, file: FileHandle, line: int, column: int) -> tuple[str, int]:
        """Where a diagnostic is. A `#line` counts only if it names a file that can be opened."""
        path = self.path(file)
        if len(self.source.paths) == 1 or is_relay(path):
            location = locations.at_line(self.unit, file, line, column)
            named, named_line = locations.presumed_position(location)
            named = named.removeprefix("./")
            if named != (path or self.source.paths[0].removeprefix("./")) and os.path.isfile(named):
                return named, named_line
        if path:
            return path.removeprefix(HEADERS + os.sep), line
        return self.source.position(line - self._added_lines)

    def path(self, file: FileHandle) -> str:
        """A file's path as it was included, or "" for the source's own."""
        if file not in self._paths:
            path = locations.file_name(file).removeprefix("./")
            if path == self._main_path:
                path = ""
            elif self.precompiled.files and (identity := file_identity(path)):
                path = self.precompiled.files.get(identity, path)
            self._paths[file] = path
        return self._paths[file]

    def require_plain_paths(self, type_spelling: str) -> None:
        """Clang spells an unnamed struct with its file's path, as in "(unnamed at a.h:1:1)"."""
        if self.precompiled.files and " at " in type_spelling:
            raise NeedsPlainPathsError


RELAY_NAME = ".kargs-relay-"
"""Starts the name of a file that exists only to hold another file's `#include`."""


def is_relay(path: str) -> bool:
    return RELAY_NAME in path


def file_identity(path: str) -> FileIdentity | None:
    """The same for every path to one file, through links or not."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def line_directive(line: int, path: str) -> bytes:
    escaped = re.sub(rb"[^\w./-]", lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
    return b'#line %d "%s"\n' % (line, escaped)
