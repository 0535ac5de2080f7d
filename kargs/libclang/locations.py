"""From Clang's locations to files, lines and text."""

import os
from bisect import bisect_left
from collections.abc import Callable, Sequence
from ctypes import (
    POINTER,
    Array,
    Structure,
    byref,
    c_bool,
    c_size_t,
    c_uint,
    c_void_p,
    sizeof,
    string_at,
)
from typing import TypeVar

from kargs.libclang.handles import CXLocation, CXRange, FileHandle, Unit
from kargs.libclang.loading import CXString, function, take_bytes

Item = TypeVar("Item")
Position = tuple[FileHandle | None, int, int, int]
"""The file, the line, the column and the offset in bytes. A macro of the options has no file."""

start_of: Callable[[CXRange], CXLocation] = function("getRangeStart", CXLocation, CXRange)
end_of: Callable[[CXRange], CXLocation] = function("getRangeEnd", CXLocation, CXRange)
is_before: Callable[[CXLocation, CXLocation], bool] = function(
    "isBeforeInTranslationUnit", c_bool, CXLocation, CXLocation
)
at_line: Callable[[Unit, FileHandle, int, int], CXLocation] = function(
    "getLocation", CXLocation, c_void_p, c_void_p, c_uint, c_uint
)
at_offset: Callable[[Unit, FileHandle, int], CXLocation] = function(
    "getLocationForOffset", CXLocation, c_void_p, c_void_p, c_uint
)

_file, _line, _column, _offset = c_void_p(), c_uint(), c_uint(), c_uint()
_OUTPUTS = (byref(_file), byref(_line), byref(_column), byref(_offset))


def _position_function(name: str) -> Callable[[CXLocation], Position]:
    decode = function(name, None)  # Declaring its parameters would double the cost of a call.

    def call(location: CXLocation) -> Position:
        decode(location, *_OUTPUTS)
        return _file.value, _line.value, _column.value, _offset.value  # type: ignore[return-value]

    return call


position = _position_function("getFileLocation")
"""Where a token was written. For one from a macro's definition, where the macro was used."""
expansion_position = _position_function("getExpansionLocation")
"""Where the outermost macro that gave a token was used."""
spelling_position = _position_function("getSpellingLocation")
"""Where a token's letters are, even if that is in a macro's definition."""

_presumed = function("getPresumedLocation", None, CXLocation, POINTER(CXString), c_void_p, c_void_p)
_file_name = function("getFileName", CXString, c_void_p)
_file_contents = function("getFileContents", c_void_p, c_void_p, c_void_p, POINTER(c_size_t))


def presumed_position(location: CXLocation) -> tuple[str, int]:
    """The path and line that `#line` directives give to a location."""
    name = CXString()
    _presumed(location, name, byref(_line), None)
    return os.fsdecode(take_bytes(name)), _line.value


def file_name(file: FileHandle) -> str:
    return os.fsdecode(take_bytes(_file_name(file)))


def file_contents(unit: Unit, file: FileHandle, start: int = 0, end: int | None = None) -> bytes:
    """The bytes that Clang read, from offset `start` up to `end`."""
    size = c_size_t()
    address = _file_contents(unit, file, size)
    end = size.value if end is None else min(end, size.value)
    return string_at(address + start, max(end - start, 0)) if address else b""


def spelled_text(unit: Unit, location: CXLocation, size: int) -> bytes | None:
    """The text from which a token came. None if no file has it, as for a macro of the options."""
    file, _, _, offset = spelling_position(location)
    return file_contents(unit, file, offset, offset + size) if file else None


def offsets(span: CXRange) -> tuple[int, int]:
    """Where it starts and ends in its file."""
    return position(start_of(span))[3], position(end_of(span))[3]


def count_before(
    ordered: Sequence[Item], location: CXLocation, place: Callable[[Item], CXLocation]
) -> int:
    """How many of a unit's items, given in order, have their place at or before `location`."""
    return bisect_left(ordered, True, key=lambda item: is_before(location, place(item)))


class _RangeList(Structure):
    _fields_ = (("count", c_uint), ("address", c_void_p))


_skipped_ranges = function("getAllSkippedRanges", c_void_p, c_void_p)
_dispose_ranges = function("disposeSourceRangeList", None, c_void_p)


def skipped_ranges(unit: Unit) -> "Array[CXRange]":
    """What the preprocessor skipped, in order. Each range starts at a conditional directive.

    The parse needs `units.RECORD_PREPROCESSING`.
    """
    return take_ranges(_skipped_ranges(unit))


def take_ranges(address: int) -> "Array[CXRange]":
    """The content of a list of ranges that libclang returned, which this frees."""
    found = _RangeList.from_address(address)
    data = string_at(found.address, found.count * sizeof(CXRange)) if found.count else b""
    ranges: Array[CXRange] = (CXRange * found.count).from_buffer_copy(data)
    _dispose_ranges(address)
    return ranges
