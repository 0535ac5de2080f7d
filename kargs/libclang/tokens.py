"""A file's tokens as they are written, and the branches that the preprocessor skipped."""

import os
from collections.abc import Iterator
from ctypes import POINTER, Structure, byref, c_char_p, c_uint, c_void_p, sizeof, string_at

from kargs.libclang import locations
from kargs.libclang.handles import CXLocation, CXRange, FileHandle, Unit
from kargs.libclang.loading import function

PUNCTUATION, KEYWORD, IDENTIFIER, LITERAL, COMMENT = range(5)


class _Token(Structure):
    _fields_ = (("kind_location_length", c_uint * 4), ("data", c_void_p))


_file = function("getFile", c_void_p, c_void_p, c_char_p)
_range = function("getRange", CXRange, CXLocation, CXLocation)
_tokenize = function("tokenize", None, c_void_p, CXRange, c_void_p, c_void_p)
_token_location = function("getTokenLocation", CXLocation, c_void_p, _Token)
_dispose_tokens = function("disposeTokens", None, c_void_p, c_void_p, c_uint)
_skipped = function("getSkippedRanges", c_void_p, c_void_p, c_void_p)


def file_named(unit: Unit, path: str) -> FileHandle:
    return FileHandle(_file(unit, os.fsencode(path)))


def of_file(unit: Unit, file: FileHandle, size: int) -> Iterator[tuple[int, int, int]]:
    """The kind, offset and length of each token, in skipped branches and directives too."""
    whole = _range(locations.at_offset(unit, file, 0), locations.at_offset(unit, file, size))
    found, count = POINTER(_Token)(), c_uint()
    _tokenize(unit, whole, byref(found), byref(count))
    if not count.value:
        return iter(())
    # Three calls for each token would take ten times as long as reading the array.
    numbers = memoryview(string_at(found, count.value * sizeof(_Token))).cast("I")
    step = sizeof(_Token) // sizeof(c_uint)
    file_start = numbers[1] - locations.position(_token_location(unit, found[0]))[3]
    _dispose_tokens(unit, found, count)
    offsets = [location - file_start for location in numbers[1::step]]
    return zip(numbers[::step], offsets, numbers[2::step], strict=True)


def skipped_ranges(unit: Unit, file: FileHandle) -> list[tuple[int, int]]:
    """The offsets at which each starts and ends. The unit needs `RECORD_PREPROCESSING`."""
    return [locations.offsets(each) for each in locations.take_ranges(_skipped(unit, file))]
