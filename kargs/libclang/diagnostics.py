"""What Clang says about a unit."""

from collections.abc import Callable
from ctypes import c_int, c_uint, c_void_p
from typing import NewType

from kargs.libclang.handles import CXLocation, Unit
from kargs.libclang.loading import function, text_function

CXDiagnostic = NewType("CXDiagnostic", int)
"""It belongs to its unit."""

ERROR, FATAL = 3, 4

severity: Callable[[CXDiagnostic], int] = function("getDiagnosticSeverity", c_int, c_void_p)
message: Callable[[CXDiagnostic], str] = text_function("getDiagnosticSpelling", c_void_p)
location: Callable[[CXDiagnostic], CXLocation] = function(
    "getDiagnosticLocation", CXLocation, c_void_p
)
category: Callable[[CXDiagnostic], str] = text_function("getDiagnosticCategoryText", c_void_p)
"""Such as "Parse Issue" or "Inline Assembly Issue"."""

_option = text_function("getDiagnosticOption", c_void_p, c_void_p)
_set_of_unit = function("getDiagnosticSetFromTU", c_void_p, c_void_p)
_set_of_notes = function("getChildDiagnostics", c_void_p, c_void_p)
_size_of_set = function("getNumDiagnosticsInSet", c_uint, c_void_p)
_member_of_set = function("getDiagnosticInSet", c_void_p, c_void_p, c_uint)


def of_unit(unit: Unit) -> list[CXDiagnostic]:
    # clang_getDiagnostic would copy the whole set again for each one that has notes.
    return _members(_set_of_unit(unit))


def is_error(diagnostic: CXDiagnostic) -> bool:
    return severity(diagnostic) >= ERROR


def notes(diagnostic: CXDiagnostic) -> list[CXDiagnostic]:
    """Its notes, without the chain of includes, which can be 200 long."""
    found = _members(_set_of_notes(diagnostic))
    return [note for note in found if not message(note).startswith("in file included")]


def option(diagnostic: CXDiagnostic) -> str:
    """The flag that controls a warning, such as `-Wcomment`. Empty if there is none."""
    return _option(diagnostic, None)


def _members(diagnostic_set: int | None) -> list[CXDiagnostic]:
    return [_member_of_set(diagnostic_set, n) for n in range(_size_of_set(diagnostic_set))]
