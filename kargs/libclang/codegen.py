"""The calls that only LLVM IR needs: attributes, the members of C++ classes, and the triple."""

from collections.abc import Callable
from ctypes import CFUNCTYPE, c_bool, c_int, c_uint, c_void_p, py_object

from kargs.libclang import cursors
from kargs.libclang.handles import Cursor, CXType, Unit
from kargs.libclang.loading import function, text_function

DESTRUCTOR = 25
_PUBLIC, _CXX = 1, 3
_Test = Callable[[Cursor], bool]

has_attributes: _Test = function("Cursor_hasAttrs", c_bool, Cursor)
is_defaulted: _Test = function("CXXMethod_isDefaulted", c_bool, Cursor)
is_deleted: _Test = function("CXXMethod_isDeleted", c_bool, Cursor)
is_copy_constructor: _Test = function("CXXConstructor_isCopyConstructor", c_bool, Cursor)
is_move_constructor: _Test = function("CXXConstructor_isMoveConstructor", c_bool, Cursor)
is_copy_assignment: _Test = function("CXXMethod_isCopyAssignmentOperator", c_bool, Cursor)
is_virtual_base: _Test = function("isVirtualBase", c_bool, Cursor)

_access = function("getCXXAccessSpecifier", c_int, Cursor)
_language = function("getCursorLanguage", c_int, Cursor)
_target_info = function("getTranslationUnitTargetInfo", c_void_p, c_void_p)
_triple = text_function("TargetInfo_getTriple", c_void_p)
_dispose_target_info = function("TargetInfo_dispose", None, c_void_p)
_MethodVisitor = CFUNCTYPE(c_int, Cursor, py_object)
_visit_methods = function("visitCXXMethods", c_uint, CXType, _MethodVisitor, py_object)


def is_public(member: Cursor) -> bool:
    return bool(_access(member) == _PUBLIC)


def is_cxx(declaration: Cursor) -> bool:
    return bool(_language(declaration) == _CXX)


def methods(record: CXType) -> list[Cursor]:
    """Unlike `cursors.children`, this finds those of a template's instance too."""
    found: list[Cursor] = []
    _visit_methods(record, _MethodVisitor(_add_method), found)
    return found


def _add_method(method: Cursor, found: list[Cursor]) -> int:
    found.append(method)
    return cursors.NEXT_SIBLING


def triple(unit: Unit) -> str:
    """As Clang writes it in a module: `x86_64-linux-gnu` is `x86_64-unknown-linux-gnu`."""
    target = _target_info(unit)
    spelled = _triple(target)
    _dispose_target_info(target)
    return spelled
