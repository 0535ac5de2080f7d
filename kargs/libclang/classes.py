"""The members and bases of C++ classes."""

from collections.abc import Callable
from ctypes import c_bool, c_int

from kargs.libclang.handles import Cursor
from kargs.libclang.loading import function

DESTRUCTOR = 25
_PUBLIC = 1
_Test = Callable[[Cursor], bool]

is_defaulted: _Test = function("CXXMethod_isDefaulted", c_bool, Cursor)
is_deleted: _Test = function("CXXMethod_isDeleted", c_bool, Cursor)
is_copy_constructor: _Test = function("CXXConstructor_isCopyConstructor", c_bool, Cursor)
is_move_constructor: _Test = function("CXXConstructor_isMoveConstructor", c_bool, Cursor)
is_copy_assignment: _Test = function("CXXMethod_isCopyAssignmentOperator", c_bool, Cursor)
is_virtual_base: _Test = function("isVirtualBase", c_bool, Cursor)

_access = function("getCXXAccessSpecifier", c_int, Cursor)


def is_public(member: Cursor) -> bool:
    return bool(_access(member) == _PUBLIC)
