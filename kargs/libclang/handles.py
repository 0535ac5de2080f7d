"""The values that libclang's functions pass around, laid out as in its clang-c/Index.h."""

from collections.abc import Callable
from ctypes import Structure, c_int, c_uint, c_void_p
from typing import NewType

from kargs.libclang.loading import function

FileHandle = NewType("FileHandle", int)
"""A file that a unit has read."""


class Cursor(Structure):
    """A declaration, statement, expression or reference. `kind` is one of those in `cursors`."""

    _fields_ = (
        ("kind", c_int),
        ("_flags", c_int),
        ("_declaration", c_void_p),
        ("_statement", c_void_p),
        ("_unit", c_void_p),
    )
    kind: int
    _declaration: int
    _statement: int

    @property
    def identity(self) -> int:
        """For a declaration, statement or expression: a number that no other in its unit has."""
        return self._declaration if self.kind < 100 or self.kind >= 500 else self._statement


class CXType(Structure):
    """A type with its qualifiers and its typedefs. `kind` is one of those in `types`."""

    _fields_ = (("kind", c_int), ("identity", c_void_p), ("_unit", c_void_p))
    kind: int
    identity: int
    """The same for equal types of one unit."""


class CXLocation(Structure):
    """A place in a file, or in a macro's expansion. `locations` says where."""

    _fields_ = (("_context", c_void_p * 2), ("_offset", c_uint))


class CXRange(Structure):
    _fields_ = (("_context", c_void_p * 2), ("_start", c_uint), ("_end", c_uint))


_dispose_unit: Callable[[int], None] = function("disposeTranslationUnit", None, c_void_p)


class Unit:
    """A translation unit: the result of one parse. Its memory is freed with this object."""

    def __init__(self, address: int) -> None:
        self._as_parameter_ = address  # ctypes passes this where the object is an argument.

    def __del__(self, dispose: Callable[[int], None] = _dispose_unit) -> None:
        dispose(self._as_parameter_)
