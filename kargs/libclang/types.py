"""Types, and the members of records."""

from collections.abc import Callable
from ctypes import CFUNCTYPE, c_bool, c_int, c_longlong, c_uint, py_object

from kargs.libclang import cursors
from kargs.libclang.handles import Cursor, CXType
from kargs.libclang.loading import function, text_function

# Values of `CXType.kind`, under the names that clang.cindex gives them.
INVALID, VOID, BOOL, CHAR_U, UCHAR, USHORT, UINT, ULONG = 0, 2, 3, 4, 5, 8, 9, 10
CHAR_S, SCHAR, SHORT, INT, LONG, FLOAT, DOUBLE, HALF, FLOAT16 = 13, 14, 16, 17, 18, 21, 22, 31, 32
POINTER, LVALUEREFERENCE, RVALUEREFERENCE, RECORD, ENUM, TYPEDEF = 101, 103, 104, 105, 106, 107
CONSTANTARRAY, VECTOR, INCOMPLETEARRAY, PIPE = 112, 113, 114, 120
OCLIMAGE1DRO, OCLIMAGE3DRW, OCLSAMPLER, OCLQUEUE = 121, 156, 157, 159
ATTRIBUTED, EXTVECTOR, ATOMIC = 163, 176, 177

REFERENCES = (LVALUEREFERENCE, RVALUEREFERENCE)
ARRAYS = (CONSTANTARRAY, INCOMPLETEARRAY)
VECTORS = (VECTOR, EXTVECTOR)
IMAGES = range(OCLIMAGE1DRO, OCLIMAGE3DRW + 1)

_Related = Callable[[CXType], CXType]
_Test = Callable[[CXType], bool]

spelling: Callable[[CXType], str] = text_function("getTypeSpelling", CXType)
declaration: Callable[[CXType], Cursor] = function("getTypeDeclaration", Cursor, CXType)

canonical: _Related = function("getCanonicalType", CXType, CXType)
"""The type with every typedef resolved."""
unqualified: _Related = function("getUnqualifiedType", CXType, CXType)
without_attribute: _Related = function("Type_getModifiedType", CXType, CXType)
pointee: _Related = function("getPointeeType", CXType, CXType)
element: _Related = function("getElementType", CXType, CXType)
"""Of an array or a vector."""
atomic_value: _Related = function("Type_getValueType", CXType, CXType)
parameter: Callable[[CXType, int], CXType] = function("getArgType", CXType, CXType, c_uint)

is_const: _Test = function("isConstQualifiedType", c_bool, CXType)
is_volatile: _Test = function("isVolatileQualifiedType", c_bool, CXType)
is_restrict: _Test = function("isRestrictQualifiedType", c_bool, CXType)
address_space_number: Callable[[CXType], int] = function("getAddressSpace", c_uint, CXType)
"""By Clang's own numbering, which is not a target's."""

_length = function("getNumElements", c_longlong, CXType)
_size = function("Type_getSizeOf", c_longlong, CXType)
_alignment = function("Type_getAlignOf", c_longlong, CXType)


def length(array_or_vector: CXType) -> int | None:
    count: int = _length(array_or_vector)
    return count if count >= 0 else None


def size_of(any_type: CXType) -> int | None:
    """In bytes. None for a type that is incomplete."""
    size: int = _size(any_type)
    return size if size >= 0 else None


def align_of(any_type: CXType) -> int | None:
    align: int = _alignment(any_type)
    return align if align > 0 else None


def definition_of(record: CXType) -> Cursor:
    """A record's definition if it has one. Some calls crash on an earlier declaration."""
    declared = declaration(record)
    defined = cursors.definition(declared)
    return defined if defined.kind == declared.kind else declared


def _add_member(member: Cursor, found: list[Cursor]) -> int:
    found.append(member)
    return cursors.NEXT_SIBLING


_MemberVisitor = CFUNCTYPE(c_int, Cursor, py_object)
_collect_members = _MemberVisitor(_add_member)
_visit_bases = function("visitCXXBaseClasses", c_uint, CXType, _MemberVisitor, py_object)
_visit_methods = function("visitCXXMethods", c_uint, CXType, _MemberVisitor, py_object)
_visit_fields = function("Type_visitFields", c_uint, CXType, _MemberVisitor, py_object)


def bases(record: CXType) -> list[Cursor]:
    found: list[Cursor] = []
    _visit_bases(record, _collect_members, found)
    return found


def fields(record: CXType) -> list[Cursor]:
    """Unlike `cursors.children`, this finds those of a template's instance too."""
    found: list[Cursor] = []
    _visit_fields(record, _collect_members, found)
    return found


def methods(record: CXType) -> list[Cursor]:
    found: list[Cursor] = []
    _visit_methods(record, _collect_members, found)
    return found
