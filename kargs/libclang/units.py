"""Parsing a file, and what is known of the parse as a whole."""

import os
from collections.abc import Callable, Mapping, Sequence
from ctypes import (
    CFUNCTYPE,
    Array,
    Structure,
    c_char_p,
    c_int,
    c_uint,
    c_ulong,
    c_void_p,
    py_object,
    sizeof,
    string_at,
)
from typing import TypeVar

from kargs.libclang.handles import Cursor, CXLocation, FileHandle, Unit
from kargs.libclang.loading import function, text_function

Answer = TypeVar("Answer")

# Flags for `parse`.
RECORD_PREPROCESSING = 0x01
FOR_PRECOMPILING = 0x12
SKIP_BODIES = 0x40
KEEP_GOING = 0x200
"""Go on after a fatal error, such as a missing include."""
_KEEP_ATTRIBUTED_TYPES = 0x1000

# With its first argument set, a walk of a unit leaves out what a precompiled header declares.
INDEX: int = function("createIndex", c_void_p, c_int, c_int)(1, 0)


class _UnsavedFile(Structure):
    _fields_ = (("name", c_char_p), ("contents", c_char_p), ("length", c_ulong))


_parse = function(
    "parseTranslationUnit", c_void_p, c_void_p, c_char_p, c_void_p, c_int, c_void_p, c_uint, c_uint
)
_reparse = function("reparseTranslationUnit", c_int, c_void_p, c_uint, c_void_p, c_uint)
_target_info = function("getTranslationUnitTargetInfo", c_void_p, c_void_p)
_triple = text_function("TargetInfo_getTriple", c_void_p)
_pointer_width: Callable[[int], int] = function("TargetInfo_getPointerWidth", c_int, c_void_p)
_dispose_target_info = function("TargetInfo_dispose", None, c_void_p)
_visit_inclusions = function("getInclusions", None, c_void_p, c_void_p, py_object)

root: Callable[[Unit], Cursor] = function("getTranslationUnitCursor", Cursor, c_void_p)
"""The cursor whose children are the unit's top-level declarations."""


def parse(
    path: str, files: Mapping[str, bytes], arguments: Sequence[str], flags: int = 0
) -> Unit | None:
    """Parse `path`, reading `files` in place of the disk's. None if Clang refuses to start."""
    words = (c_char_p * len(arguments))(*map(os.fsencode, arguments))
    flags |= _KEEP_ATTRIBUTED_TYPES
    address = _parse(
        INDEX, os.fsencode(path), words, len(words), _unsaved(files), len(files), flags
    )
    return Unit(address) if address else None


def reparse(unit: Unit, files: Mapping[str, bytes]) -> bool:
    """Parse again with the same arguments, and say whether Clang could."""
    return not _reparse(unit, len(files), _unsaved(files), 0)


def _unsaved(files: Mapping[str, bytes]) -> "Array[_UnsavedFile]":
    entries = [_UnsavedFile(os.fsencode(path), data, len(data)) for path, data in files.items()]
    return (_UnsavedFile * len(entries))(*entries)


def address_bits(unit: Unit) -> int:
    return _ask_target(unit, _pointer_width)


def triple(unit: Unit) -> str:
    """As Clang writes it in a module: `x86_64-linux-gnu` is `x86_64-unknown-linux-gnu`."""
    return _ask_target(unit, _triple)


def _ask_target(unit: Unit, question: Callable[[int], Answer]) -> Answer:
    target = _target_info(unit)
    answer = question(target)
    _dispose_target_info(target)
    return answer


Inclusion = tuple[FileHandle, list[CXLocation]]
"""An included file, and the `#include` directives that led to it, innermost first."""


def inclusions(unit: Unit) -> list[Inclusion]:
    """Each included file, as often as it was read."""
    found: list[Inclusion] = []
    _visit_inclusions(unit, _collect_inclusion, found)
    return found


def _add_inclusion(file: FileHandle, chain: int, depth: int, found: list[Inclusion]) -> None:
    if depth:  # The main file has none.
        data = string_at(chain, depth * sizeof(CXLocation))
        found.append((file, list((CXLocation * depth).from_buffer_copy(data))))


_collect_inclusion = CFUNCTYPE(None, c_void_p, c_void_p, c_uint, py_object)(_add_inclusion)
