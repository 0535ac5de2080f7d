"""The functions that a unit declares, from libclang's indexer.

Only the indexer knows that a function whose body was skipped is a definition.
"""

from collections.abc import Callable
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Array,
    Structure,
    c_char_p,
    c_int,
    c_uint,
    c_void_p,
    cast,
    py_object,
    sizeof,
)
from typing import Any

from kargs.frozen import Frozen
from kargs.libclang import units
from kargs.libclang.handles import Cursor, Unit
from kargs.libclang.loading import function


class Function(Frozen):
    """One declaration of a function."""

    name: bytes
    cursor: Cursor
    is_definition: bool
    attribute_count: int
    has_visibility: bool
    """Whether an attribute or a `#pragma GCC visibility` has set it."""


class _EntityInfo(Structure):
    _fields_ = (("kind", c_int), ("template_and_language", c_int * 2), ("name", c_char_p))


class _AttributeInfo(Structure):
    _fields_ = (("kind", c_int), ("cursor", Cursor))


class _DeclarationInfo(Structure):
    _fields_ = (
        ("entity", POINTER(_EntityInfo)),
        ("cursor", Cursor),
        ("location_and_containers", c_void_p * 5),
        ("is_redeclaration", c_int),
        ("is_definition", c_int),
        ("is_container", c_int),
        ("as_container", c_void_p),
        ("is_implicit", c_int),
        ("attributes", POINTER(POINTER(_AttributeInfo))),
        ("attribute_count", c_uint),
    )


_FUNCTION_ENTITY, _VISIBILITY_ATTRIBUTE = 2, 417
_Callback = CFUNCTYPE(None, py_object, c_void_p)
_action = function("IndexAction_create", c_void_p, c_void_p)(units.INDEX)
_index = function(
    "indexTranslationUnit", c_int, c_void_p, py_object, c_void_p, c_uint, c_uint, c_void_p
)


def _callbacks(on_declaration: Callable[[Any, int], None]) -> "Array[c_void_p]":
    """Of the indexer's eight callbacks, the seventh is called for each declaration."""
    return (c_void_p * 8)(*[None] * 6, cast(_Callback(on_declaration), c_void_p))


def _add_function(found: list[Function], address: int) -> None:
    info = _DeclarationInfo.from_address(address)
    if info.attribute_count and (entity := info.entity[0]).kind == _FUNCTION_ENTITY:
        cursor = Cursor.from_buffer_copy(info.cursor)
        count = info.attribute_count
        # A kernel with one attribute has only `kernel`.
        has_visibility = count > 1 and any(
            each[0].cursor.kind == _VISIBILITY_ATTRIBUTE for each in info.attributes[:count]
        )
        found.append(Function(entity.name, cursor, bool(info.is_definition), count, has_visibility))


def _add_declaration(found: list[tuple[Cursor, bool]], address: int) -> None:
    info = _DeclarationInfo.from_address(address)
    found.append((Cursor.from_buffer_copy(info.cursor), bool(info.is_definition)))


_FOR_FUNCTIONS, _FOR_DECLARATIONS = _callbacks(_add_function), _callbacks(_add_declaration)


def with_attributes(unit: Unit) -> list[Function]:
    """In source order. `kernel` counts as an attribute."""
    found: list[Function] = []
    _index(_action, found, _FOR_FUNCTIONS, sizeof(_FOR_FUNCTIONS), 0, unit)
    return found


def all_declarations(unit: Unit) -> list[tuple[Cursor, bool]]:
    """Those of every kind outside function bodies, and whether each is a definition."""
    found: list[tuple[Cursor, bool]] = []
    _index(_action, found, _FOR_DECLARATIONS, sizeof(_FOR_DECLARATIONS), 0, unit)
    return found
