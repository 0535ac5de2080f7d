"""Statements and expressions: a body as a tree, its operators and its constants."""

from codecs import escape_decode
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_bool, c_int, c_longlong, c_uint, c_void_p, py_object

from kargs.libclang import cursors
from kargs.libclang.handles import Cursor, CXLocation, CXType
from kargs.libclang.loading import function, text_function

# Values of `Cursor.kind`, under the names that clang.cindex gives them.
MEMBER_REF, UNEXPOSED_EXPR, DECL_REF_EXPR, MEMBER_REF_EXPR, CALL_EXPR = 47, 100, 101, 102, 103
INTEGER_LITERAL, FLOATING_LITERAL, STRING_LITERAL, CHARACTER_LITERAL = 106, 107, 109, 110
PAREN_EXPR, UNARY_OPERATOR, ARRAY_SUBSCRIPT_EXPR, BINARY_OPERATOR = 111, 112, 113, 114
COMPOUND_ASSIGNMENT_OPERATOR, CONDITIONAL_OPERATOR, CSTYLE_CAST_EXPR = 115, 116, 117
COMPOUND_LITERAL_EXPR, INIT_LIST_EXPR, GNU_NULL_EXPR, CXX_BOOL_LITERAL_EXPR = 118, 119, 123, 130
CXX_NULL_PTR_LITERAL_EXPR, CXX_THIS_EXPR, CXX_THROW_EXPR, CXX_NEW_EXPR = 131, 132, 133, 134
CXX_TYPEID_EXPR, CXX_UNARY_EXPR, SIZE_OF_PACK_EXPR, LAMBDA_EXPR = 129, 136, 143, 144
LABEL_STMT, COMPOUND_STMT, CASE_STMT, DEFAULT_STMT, IF_STMT = 201, 202, 203, 204, 205
SWITCH_STMT, WHILE_STMT, DO_STMT, FOR_STMT, GOTO_STMT = 206, 207, 208, 209, 210
INDIRECT_GOTO_STMT, CONTINUE_STMT, BREAK_STMT, RETURN_STMT = 211, 212, 213, 214
CXX_CATCH_STMT, CXX_TRY_STMT, CXX_FOR_RANGE_STMT, DECL_STMT = 223, 224, 225, 231
VARIABLE_REF, GENERIC_SELECTION_EXPR = 50, 122
EXPRESSIONS = range(100, 200)
CASTS = frozenset({CSTYLE_CAST_EXPR, *range(124, 129)})
"""The casts that are written out. An implicit one is an `UNEXPOSED_EXPR`."""
LITERALS = frozenset({INTEGER_LITERAL, FLOATING_LITERAL, STRING_LITERAL, CHARACTER_LITERAL})

_LEAVES = LITERALS | {DECL_REF_EXPR, MEMBER_REF, CXX_UNARY_EXPR}
_CHILDLESS = _LEAVES.union(range(40, 100), range(400, 500))
_NEXT_SIBLING, _INTO_CHILDREN = cursors.NEXT_SIBLING, cursors.INTO_CHILDREN
_TRANSPARENT = frozenset({UNEXPOSED_EXPR, PAREN_EXPR})


class Node(Cursor):
    """A cursor that knows its children."""

    __slots__ = ("children",)
    children: list["Node"]


def _add_node(node: Node, parent: Cursor, children_of: dict[int, list[Node]]) -> int:
    """It is written for speed, since a large file has a third of a million nodes."""
    kind = node.kind
    above = parent._statement if parent.kind >= 100 else parent._declaration
    if kind in _CHILDLESS:
        if kind in _LEAVES:
            node.children = []
            children_of[above].append(node)
        return _NEXT_SIBLING
    own = node._statement if kind >= 100 else node._declaration
    # libclang gives a constant expression the cursor of its operand, and then the operand again.
    if own != above:
        children_of[above].append(node)
        children_of[own] = node.children = []
    return _INTO_CHILDREN


_NodeVisitor = CFUNCTYPE(c_int, Node, Cursor, py_object)
_collect_nodes = _NodeVisitor(_add_node)
_visit_nodes = function("visitChildren", c_uint, Cursor, _NodeVisitor, py_object)


def tree(cursor: Cursor) -> Node:
    """All below a cursor in one walk, less attributes and the mentions of types and namespaces."""
    root = Node.from_buffer_copy(cursor)
    children_of = _Children()
    children_of[cursor.identity] = root.children = []
    _visit_nodes(cursor, _collect_nodes, children_of)
    return root


class _Children(dict[int, list[Node]]):
    def __missing__(self, identity: int) -> list[Node]:
        """What hangs from a node that libclang does not show is dropped."""
        return []


def unwrapped(node: Node) -> Node:
    """An expression without its parentheses and implicit casts."""
    while node.kind in _TRANSPARENT and len(node.children) == 1:
        node = node.children[0]
    return node


def without_casts(node: Node) -> Node:
    node = unwrapped(node)
    while node.kind in CASTS and node.children:
        node = unwrapped(node.children[-1])
    return node


_binary_kind = function("getCursorBinaryOperatorKind", c_int, Cursor)
_unary_kind = function("getCursorUnaryOperatorKind", c_int, Cursor)
_BINARY = ("", *map(text_function("getBinaryOperatorKindSpelling", c_int), range(1, 34)))
_UNARY = ("", "x++", "x--", "++x", "--x", "&", "*", "+", "-", "~", "!", "real", "imag", "+", "")


def binary_operator(node: Cursor) -> str:
    """As it is written, such as `<<` or `+=`."""
    kind: int = _binary_kind(node)
    return _BINARY[kind]


def unary_operator(node: Cursor) -> str:
    """As it is written. `x++` and `++x` are told apart by the x."""
    kind: int = _unary_kind(node)
    return _UNARY[kind]


_evaluate = function("Cursor_Evaluate", c_void_p, Cursor)
_result_kind = function("EvalResult_getKind", c_int, c_void_p)
_result_integer = function("EvalResult_getAsLongLong", c_longlong, c_void_p)
_dispose_result = function("EvalResult_dispose", None, c_void_p)
_INTEGER_RESULT = 1


def integer_value(cursor: Cursor) -> int | None:
    """The value of a constant expression, or of a variable's initialiser."""
    result = _evaluate(cursor)
    if not result:
        return None
    value: int | None = _result_integer(result) if _result_kind(result) == _INTEGER_RESULT else None
    _dispose_result(result)
    return value


def string_value(literal: Cursor) -> str:
    quoted = cursors.spelling(literal)
    text = quoted[quoted.find('"') + 1 : -1]
    if "\\" in text:
        return escape_decode(text.encode(errors="replace"))[0].decode(errors="replace")
    return text


_initializer = function("Cursor_getVarDeclInitializer", Cursor, Cursor)


def initializer(variable: Node) -> Node | None:
    """A variable's other children are its array's lengths and the like."""
    if variable.children and _initializer(variable).kind in EXPRESSIONS:
        return variable.children[-1]
    return None


_Test = Callable[[Cursor], bool]
argument_count: Callable[[Cursor], int] = function("Cursor_getNumArguments", c_int, Cursor)
unified_name: Callable[[Cursor], str] = text_function("getCursorUSR", Cursor)
"""A declaration's name, the same in every unit, that tells overloads and instances apart."""
has_static_storage: _Test = function("Cursor_hasVarDeclGlobalStorage", c_bool, Cursor)
is_definition: _Test = function("isCursorDefinition", c_bool, Cursor)
is_variadic: _Test = function("Cursor_isVariadic", c_bool, Cursor)
is_virtual_call: _Test = function("Cursor_isDynamicCall", c_bool, Cursor)
is_static_method: _Test = function("CXXMethod_isStatic", c_bool, Cursor)
is_const_method: _Test = function("CXXMethod_isConst", c_bool, Cursor)
is_virtual_method: _Test = function("CXXMethod_isVirtual", c_bool, Cursor)
is_plain_data: Callable[[CXType], bool] = function("isPODType", c_bool, CXType)
result_type: Callable[[Cursor], CXType] = function("getCursorResultType", CXType, Cursor)
template_of: Callable[[Cursor], Cursor] = function("getSpecializedCursorTemplate", Cursor, Cursor)
"""What a function or class was instantiated from. If from nothing, its kind is `INVALID`."""
is_in_system_header: Callable[[CXLocation], bool] = function(
    "Location_isInSystemHeader", c_bool, CXLocation
)
is_same_location: Callable[[CXLocation, CXLocation], bool] = function(
    "equalLocations", c_bool, CXLocation, CXLocation
)
INVALID = range(70, 74)


template_argument: Callable[[CXType, int], CXType] = function(
    "Type_getTemplateArgumentAsType", CXType, CXType, c_uint
)
template_argument_count: Callable[[CXType], int] = function(
    "Type_getNumTemplateArguments", c_int, CXType
)
_linkage = function("getCursorLinkage", c_int, Cursor)
_EXTERNAL = 4


def has_external_linkage(declaration: Cursor) -> bool:
    linkage: int = _linkage(declaration)
    return linkage == _EXTERNAL
