"""Declarations, statements and expressions."""

from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, c_bool, c_int, c_longlong, c_uint, c_ulonglong, c_void_p, py_object

from kargs.codegen import Visibility
from kargs.libclang.handles import Cursor, CXLocation, CXRange, CXType
from kargs.libclang.loading import function, text_function

# Values of `Cursor.kind`, under the names that clang.cindex gives them.
UNEXPOSED_DECL, STRUCT_DECL, UNION_DECL, CLASS_DECL, ENUM_DECL, FIELD_DECL = 1, 2, 3, 4, 5, 6
ENUM_CONSTANT_DECL, FUNCTION_DECL, VAR_DECL, PARM_DECL, TYPEDEF_DECL = 7, 8, 9, 10, 20
CXX_METHOD, NAMESPACE, LINKAGE_SPEC, CONSTRUCTOR, CONVERSION_FUNCTION = 21, 22, 23, 24, 26
TYPE_ALIAS_DECL, TYPE_REF, TEMPLATE_REF = 36, 43, 45
DECL_REF_EXPR, CALL_EXPR, UNARY_OPERATOR = 101, 103, 112
COMPOUND_STMT, DECL_STMT = 202, 231
TRANSLATION_UNIT = 350
_DECLARATIONS = range(1, 40)
_EXTERN, _CXX = 2, 3
_VISIBILITIES: dict[int, Visibility] = {1: "hidden", 2: "protected", 3: "default"}

_Related = Callable[[Cursor], Cursor]
_Test = Callable[[Cursor], bool]

spelling: Callable[[Cursor], str] = text_function("getCursorSpelling", Cursor)
"""Its name."""
display_name: Callable[[Cursor], str] = text_function("getCursorDisplayName", Cursor)
"""For a function, its name and its parameters' types."""
mangled_name: Callable[[Cursor], str] = text_function("Cursor_getMangling", Cursor)
location: Callable[[Cursor], CXLocation] = function("getCursorLocation", CXLocation, Cursor)
extent: Callable[[Cursor], CXRange] = function("getCursorExtent", CXRange, Cursor)
type_of: Callable[[Cursor], CXType] = function("getCursorType", CXType, Cursor)

parent: _Related = function("getCursorSemanticParent", Cursor, Cursor)
referenced: _Related = function("getCursorReferenced", Cursor, Cursor)
definition: _Related = function("getCursorDefinition", Cursor, Cursor)
first_declaration: _Related = function("getCanonicalCursor", Cursor, Cursor)

has_attributes: _Test = function("Cursor_hasAttrs", c_bool, Cursor)
is_invalid: _Test = function("isInvalidDeclaration", c_bool, Cursor)
is_inline: _Test = function("Cursor_isFunctionInlined", c_bool, Cursor)
is_unnamed: _Test = function("Cursor_isAnonymous", c_bool, Cursor)

typedef_target: Callable[[Cursor], CXType] = function(
    "getTypedefDeclUnderlyingType", CXType, Cursor
)
enum_integer_type: Callable[[Cursor], CXType] = function("getEnumDeclIntegerType", CXType, Cursor)
signed_enumerator_value: Callable[[Cursor], int] = function(
    "getEnumConstantDeclValue", c_longlong, Cursor
)
unsigned_enumerator_value: Callable[[Cursor], int] = function(
    "getEnumConstantDeclUnsignedValue", c_ulonglong, Cursor
)
field_offset_bits: Callable[[Cursor], int] = function("Cursor_getOffsetOfField", c_longlong, Cursor)
base_offset_bits: Callable[[Cursor, Cursor], int] = function(
    "getOffsetOfBase", c_longlong, Cursor, Cursor
)
"""Given a class and one of its base specifiers."""

_lexical_parent = function("getCursorLexicalParent", Cursor, Cursor)
_bit_field_width = function("getFieldDeclBitWidth", c_int, Cursor)
_storage_class = function("Cursor_getStorageClass", c_int, Cursor)
_language = function("getCursorLanguage", c_int, Cursor)
_visibility = function("getCursorVisibility", c_int, Cursor)
_argument_count = function("Cursor_getNumArguments", c_int, Cursor)
_argument = function("Cursor_getArgument", Cursor)  # ctypes passes the index as an int by itself.
_printing_policy = function("getCursorPrintingPolicy", c_void_p, Cursor)
_set_policy_property = function("PrintingPolicy_setProperty", None, c_void_p, c_int, c_uint)
_dispose_policy = function("PrintingPolicy_dispose", None, c_void_p)
_pretty_printed = text_function("getCursorPrettyPrinted", Cursor, c_void_p)
_TERSE_OUTPUT = 17


def bit_field_width(field: Cursor) -> int | None:
    width: int = _bit_field_width(field)
    return width if width >= 0 else None


def is_extern(declaration: Cursor) -> bool:
    storage_class: int = _storage_class(declaration)
    return storage_class == _EXTERN


def says_inline(function: Cursor) -> bool:
    """`is_inline` also holds if an earlier declaration says so. Only the text shows this one's."""
    return "inline" in pretty_printed(function).split()


def visibility(declaration: Cursor) -> Visibility | None:
    return _VISIBILITIES.get(_visibility(declaration))


def is_cxx(declaration: Cursor) -> bool:
    language: int = _language(declaration)
    return language == _CXX


def is_at_file_scope(declaration: Cursor) -> bool:
    """Whether it is written there. An `extern` inside a function has the same semantic parent."""
    scope: Cursor = _lexical_parent(declaration)
    return scope.kind == TRANSLATION_UNIT


def arguments(cursor: Cursor) -> list[Cursor]:
    """A function's parameters, or a call's arguments."""
    return [_argument(cursor, index) for index in range(_argument_count(cursor))]


def pretty_printed(declaration: Cursor) -> str:
    """A declaration as Clang prints it, with macros expanded and without its body."""
    policy = _printing_policy(declaration)
    _set_policy_property(policy, _TERSE_OUTPUT, 1)
    text = _pretty_printed(declaration, policy)
    _dispose_policy(policy)
    return text


# A visitor is given a cursor, its parent and a Python object, and says where the walk goes next.
Visitor = CFUNCTYPE(c_int, Cursor, Cursor, py_object)
NEXT_SIBLING, INTO_CHILDREN = 1, 2
visit: Callable[[Cursor, object, object], int] = function(
    "visitChildren", c_uint, Cursor, Visitor, py_object
)
"""Walk below a cursor with a `Visitor`. This is for the modules of this package."""


def _add_child(child: Cursor, _parent: Cursor, found: list[Cursor]) -> int:
    found.append(child)
    return NEXT_SIBLING


def _add_if_wanted(child: Cursor, _: Cursor, search: tuple[frozenset[int], list[Cursor]]) -> int:
    kinds, found = search
    if child.kind in kinds:
        found.append(child)
    return INTO_CHILDREN


_collect_children, _collect_wanted = Visitor(_add_child), Visitor(_add_if_wanted)


def children(cursor: Cursor) -> list[Cursor]:
    found: list[Cursor] = []
    visit(cursor, _collect_children, found)
    return found


def descendants(cursor: Cursor, *kinds: int) -> list[Cursor]:
    """The cursors of these kinds at any depth below `cursor`, in source order."""
    found: list[Cursor] = []
    visit(cursor, _collect_wanted, (frozenset(kinds), found))
    return found


def declarations_used(cursor: Cursor) -> list[Cursor]:
    """What the code below `cursor` names or calls."""
    return [referenced(use) for use in descendants(cursor, DECL_REF_EXPR, CALL_EXPR)]


def bodies_under(declaration: Cursor) -> Iterator[Cursor]:
    """The body of a function, or those of all the functions in a scope."""
    for child in children(declaration):
        if child.kind == COMPOUND_STMT:
            yield child
        elif child.kind in _DECLARATIONS:
            yield from bodies_under(child)
