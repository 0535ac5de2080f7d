"""The functions that a unit declares, from libclang's indexer.

Only the indexer knows that a function whose body was skipped is a definition.
"""

from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_uint, c_void_p, cast, sizeof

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


class _EntityInfo(Structure):
    _fields_ = (("kind", c_int), ("template_and_language", c_int * 2), ("name", c_char_p))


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
        ("attributes", c_void_p),
        ("attribute_count", c_uint),
    )


_FUNCTION_ENTITY = 2
_found: list[Function] = []


def _add_function(_client_data: int, address: int) -> None:
    info = _DeclarationInfo.from_address(address)
    if info.attribute_count and (entity := info.entity[0]).kind == _FUNCTION_ENTITY:
        cursor = Cursor.from_buffer_copy(info.cursor)
        _found.append(Function(entity.name, cursor, bool(info.is_definition), info.attribute_count))


_collect_function = CFUNCTYPE(None, c_void_p, c_void_p)(_add_function)
# Of the indexer's eight callbacks, the seventh is called for each declaration.
_CALLBACKS = (c_void_p * 8)(*[None] * 6, cast(_collect_function, c_void_p))
_action = function("IndexAction_create", c_void_p, c_void_p)(units.INDEX)
_index = function("indexTranslationUnit", c_int, *[c_void_p] * 3, c_uint, c_uint, c_void_p)


def with_attributes(unit: Unit) -> list[Function]:
    """In source order. `kernel` counts as an attribute."""
    _found.clear()
    _index(_action, None, _CALLBACKS, sizeof(_CALLBACKS), 0, unit)
    return _found.copy()
