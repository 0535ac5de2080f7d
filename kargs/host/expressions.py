"""Lowering expressions. `calls` and `statements` build on this."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from kargs.calls import HostType
from kargs.diagnostics import Location
from kargs.frozen import replace
from kargs.host import code
from kargs.host.code import Code
from kargs.host.symbols import Named, Symbols
from kargs.host.types import field_key
from kargs.libclang import cursors, syntax, types
from kargs.libclang.syntax import Node

_NULLS = (syntax.GNU_NULL_EXPR, syntax.CXX_NULL_PTR_LITERAL_EXPR)
_CONSTANTS = (
    syntax.INTEGER_LITERAL, syntax.CXX_BOOL_LITERAL_EXPR, syntax.CXX_UNARY_EXPR,
    syntax.SIZE_OF_PACK_EXPR,
)  # fmt: skip
_NAMES = (syntax.DECL_REF_EXPR, syntax.MEMBER_REF_EXPR)
_WITHOUT_EFFECT_OF_THEIR_OWN = frozenset(
    {syntax.UNEXPOSED_EXPR, syntax.PAREN_EXPR, syntax.ARRAY_SUBSCRIPT_EXPR, *_NAMES, *syntax.CASTS}
)
_CONVERSIONS = syntax.CASTS | {syntax.UNEXPOSED_EXPR}
_INTEGERS = (*range(types.BOOL, types.FLOAT), types.ENUM)
_NEVER_BOOL = frozenset({*range(types.CHAR_U, types.DOUBLE), types.POINTER})
_STEPS = {"x++": "+", "++x": "+", "x--": "-", "--x": "-"}
_LONGEST_LIST = 512  # A longer initialiser list is data, not a table of kernels.
LENGTH = ".length"
"""The key of a field that stands for the size of a container."""
ZERO, ONE = code.Constant(0), code.Constant(1)


def sequence(items: Iterable[Code]) -> Code:
    """The effects of the items, in order."""
    kept = tuple([item for item in items if item is not None])
    return code.Block(kept) if len(kept) > 1 else kept[0] if kept else None


def unknown_after(effects: Code) -> Code:
    return effects and code.Block((effects, None))


class Expressions(ABC):
    """One object lowers one function."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.assigned: list[code.Change] = []
        self.exposed: list[code.Change] = []
        """The variables whose addresses were taken, and may be written through."""
        self.closures: dict[code.Key, code.Closure] = {}
        """The lambdas that variables hold."""
        self.copies: dict[code.Key, code.Variable] = {}
        """In a lambda, what stands for each variable that is captured by value."""
        self.mentioned: set[code.Key] = set()
        """The variables that the lowered code uses."""
        self.size = 0
        self.is_variadic = False
        self._sites: Counter[tuple[int, int]] = Counter()
        self._lowerers: dict[int, Callable[[Node], Code]] = {
            **dict.fromkeys(_CONSTANTS, self._constant),
            **dict.fromkeys(_NULLS, lambda _: ZERO),
            **dict.fromkeys(syntax.CASTS, self._cast),
            syntax.UNEXPOSED_EXPR: self._unexposed,
            syntax.PAREN_EXPR: self._last_child,
            syntax.COMPOUND_LITERAL_EXPR: self._compound_literal,
            syntax.STRING_LITERAL: self._string,
            syntax.DECL_REF_EXPR: self._name,
            syntax.MEMBER_REF_EXPR: self._name,
            syntax.CXX_THIS_EXPR: lambda _: code.THIS,
            syntax.ARRAY_SUBSCRIPT_EXPR: self._subscript,
            syntax.UNARY_OPERATOR: self._unary,
            syntax.BINARY_OPERATOR: self._binary,
            syntax.COMPOUND_ASSIGNMENT_OPERATOR: self._binary,
            syntax.CONDITIONAL_OPERATOR: self._conditional,
            syntax.INIT_LIST_EXPR: self._list,
            syntax.CXX_NEW_EXPR: self._new,
            syntax.CALL_EXPR: self.call,
            syntax.GENERIC_SELECTION_EXPR: self.generic_selection,
        }

    @abstractmethod
    def call(self, node: Node) -> Code: ...

    @abstractmethod
    def generic_selection(self, node: Node) -> Code: ...

    @abstractmethod
    def statement(self, node: Node) -> Code:
        """Anything that is no plain expression."""

    def value(self, node: Node) -> Code:
        # In a variadic function, `va_arg` looks like an implicit cast.
        inner = node if self.is_variadic else syntax.unwrapped(node)
        found = self._lowerers.get(inner.kind, self.statement)(inner)
        if (
            found
            and (inner is not node or inner.kind in _CONVERSIONS)
            and _converts_to_bool(node, inner)
        ):
            if isinstance(found, code.Constant):
                return ZERO if found == ZERO else ONE
            return code.Operation("!!", (found,))
        return found

    def effects(self, node: Node) -> Code:
        """What is left of an expression whose value is not used, which is mostly nothing."""
        kind, children = node.kind, node.children
        if kind == syntax.CALL_EXPR:
            return self.call(node)
        if kind >= syntax.LABEL_STMT:
            return self.statement(node)
        if kind in _WITHOUT_EFFECT_OF_THEIR_OWN:
            if len(children) == 1:
                return self.effects(children[0])
        elif kind == syntax.BINARY_OPERATOR:
            if syntax.binary_operator(node) in ("=", "&&", "||"):
                return self._binary(node)
        elif kind == syntax.UNARY_OPERATOR:
            if syntax.unary_operator(node) in _STEPS:
                return self._unary(node)
        elif kind == syntax.CXX_UNARY_EXPR or (not children and kind != syntax.CXX_THROW_EXPR):
            return None
        else:
            return self.value(node)
        return self.all_effects(children) if children else None

    def all_effects(self, nodes: Iterable[Node]) -> Code:
        return sequence([self.effects(each) for each in nodes])

    def place_of_call(self, node: Node) -> tuple[Location, int]:
        """Its location, and a number that tells it from the other calls there."""
        location = self.symbols.location(cursors.location(node))
        self._sites[location.line, location.column] += 1
        return location, self._sites[location.line, location.column]

    def address(self, node: Node) -> Code:
        """Of an object, or of a temporary that holds a value."""
        target = self.value(node)
        inner = syntax.unwrapped(node)
        if target is None and inner.kind == syntax.DECL_REF_EXPR:
            target = self._named(inner).float_parameter
        if isinstance(target, code.Address) and target.is_array and self._is_array(node):
            return target
        self.exposed += _change_of(target)
        return code.Address(target, self._pointee(node, inner))

    def _pointee(self, outer: Node, inner: Node) -> code.Pointee:
        held = self.symbols.types.of(cursors.type_of(inner))
        if outer is not inner:  # The typedefs are in the inner type, unless it was converted.
            converted = self.symbols.types.of(cursors.type_of(outer))
            if converted.size != held.size or (converted.kind == "float") != (held.kind == "float"):
                return code.Pointee(converted, None, converted.size)
        if inner.kind in _NAMES:
            return code.Pointee(held, self._named(inner).name, held.size, _room_in_struct(inner))
        if inner.kind == syntax.ARRAY_SUBSCRIPT_EXPR and (element := self._element(inner, held)):
            return element
        is_written_out = inner.kind in (*syntax.CASTS, syntax.ARRAY_SUBSCRIPT_EXPR)
        if "long" in (held.varying_name or "") and not is_written_out:
            held = replace(held, varying_name=None)  # Arithmetic on int64_t gives a `long`.
        is_element = inner.kind in (syntax.ARRAY_SUBSCRIPT_EXPR, syntax.UNARY_OPERATOR) or (
            inner.kind == syntax.CALL_EXPR
            and cursors.spelling(inner) in ("operator[]", "at", "front", "operator*")
        )
        return code.Pointee(held, None, None if is_element else held.size)

    def _element(self, subscript: Node, held: HostType) -> code.Pointee | None:
        """With the room that is left, if it is at a constant index of an array variable."""
        array = syntax.unwrapped(subscript.children[0])
        if array.kind != syntax.DECL_REF_EXPR or not self._named(array).is_array:
            return None
        index = syntax.integer_value(subscript.children[1])
        size = types.size_of(types.canonical(cursors.type_of(array)))
        if index is None or not size or not held.size or not 0 <= index * held.size < size:
            return None
        return code.Pointee(held, f"{self._named(array).name}[{index}]", size - index * held.size)

    def assign(
        self, target: Code, value: Code, operator: str | None = None, gives_old_value: bool = False
    ) -> Code:
        if target is None:
            return unknown_after(value)
        self.assigned += _change_of(target)
        self.size += 1
        return code.Assign(target, value, operator, gives_old_value)

    def _is_array(self, node: Node) -> bool:
        return types.canonical(cursors.type_of(node)).kind in types.ARRAYS

    def _constant(self, node: Node) -> Code:
        value = syntax.integer_value(node)
        return None if value is None else code.Constant(value)

    def _string(self, node: Node) -> Code:
        text = syntax.string_value(node).partition("\0")[0]
        self.symbols.strings[text] = None
        return code.Constant(text)

    def _last_child(self, node: Node) -> Code:
        return self.value(node.children[-1]) if node.children else None

    def _cast(self, node: Node) -> Code:
        if types.canonical(cursors.type_of(node)).kind in (types.FLOAT, types.DOUBLE, types.VOID):
            return unknown_after(self.all_effects(node.children))
        return self._last_child(node)

    def _compound_literal(self, node: Node) -> Code:
        value = self._last_child(node)
        return self._decayed(value, node, None) if self._is_array(node) else value

    def _unexposed(self, node: Node) -> Code:
        """An implicit cast, a default argument, or something that libclang has no kind for."""
        children = node.children
        if len(children) != 1:
            return unknown_after(self.all_effects(children)) if children else self._constant(node)
        if self.is_variadic and _is_va_list(children[0]) and not _is_va_list(node):
            return code.Builtin("va_arg", (self.va_list(children[0]),))
        return self.value(children[0])

    def va_list(self, node: Node) -> Code:
        """Its address. It is an array on some platforms only."""
        found = self.value(node)
        self.assigned += _change_of(found)
        return found if isinstance(found, code.Address) else code.Address(found)

    def _named(self, node: Node) -> Named:
        return self.symbols.named(cursors.referenced(node))

    def _name(self, node: Node) -> Code:
        named = self._named(node)
        found = named.meaning
        if type(found) is code.Variable:
            self.mentioned.add(found.key)
        if type(found) is code.Member:
            found = code.Member(self.object_of(node), found.field)
        elif found is code.THIS:
            found = self.object_of(node)
        elif self.closures and type(found) is code.Variable and found.key in self.closures:
            return self.closures[found.key]  # It is passed on, and may be called out of view.
        elif named.is_template_parameter and node.kind == syntax.DECL_REF_EXPR:
            return self._constant(node)
        elif found is None and node.children:
            return unknown_after(self.all_effects(node.children))
        if type(found) is code.Variable and found.key in self.copies:
            found = self.copies[found.key]
        elif named.is_reference:
            found = code.Target(found)
        return self._decayed(found, node, named.name) if named.is_array else found

    def object_of(self, member: Node) -> Code:
        """What stands before the `.` or the `->`."""
        base = member.children[0] if member.children else None
        kind = types.canonical(cursors.type_of(base)).kind if base else None
        if base is None or kind in _INTEGERS:  # A number there is a template's argument.
            return code.Target(code.THIS)
        is_pointer = kind == types.POINTER or kind in types.ARRAYS
        return code.Target(self.value(base)) if is_pointer else self.value(base)

    def _decayed(self, array: Code, node: Node, name: str | None) -> Code:
        self.exposed += _change_of(array)
        held = self.symbols.types.of(cursors.type_of(node))
        return code.Address(array, code.Pointee(held, name, held.size), is_array=True)

    def _subscript(self, node: Node) -> Code:
        exposed = len(self.exposed)
        element = code.Element(*map(self.value, node.children[:2]))
        del self.exposed[exposed:]
        return self._decayed(element, node, None) if self._is_array(node) else element

    def _unary(self, node: Node) -> Code:
        operator, operand = syntax.unary_operator(node), node.children[0]
        if operator == "&":
            return self.address(operand)
        value = self.value(operand)
        if operator == "*":
            return code.Target(value)
        if operator in _STEPS and self._points_to_kernels(operand):
            moved = code.Element(value, code.Constant(1 if "+" in operator else -1))
            return self.assign(value, code.Address(moved), gives_old_value=operator[0] == "x")
        if operator in _STEPS:
            return self.assign(value, ONE, _STEPS[operator], gives_old_value=operator[0] == "x")
        return value and code.Operation(operator, (value,))

    def _points_to_kernels(self, node: Node) -> bool:
        is_variable = syntax.unwrapped(node).kind == syntax.DECL_REF_EXPR
        return is_variable and self.symbols.types.holds_kernel(cursors.type_of(node))

    def _binary(self, node: Node) -> Code:
        operator = syntax.binary_operator(node)
        if operator == ",":
            return code.Block((self.effects(node.children[0]), self.value(node.children[1])))
        left, right = map(self.value, node.children)
        if operator == "=":
            return self.assign(left, right)
        if node.kind == syntax.COMPOUND_ASSIGNMENT_OPERATOR:
            if _is_bool(node):
                return self.assign(left, unknown_after(right))
            return self.assign(left, right, operator[:-1])
        if operator == "&&":
            return code.Branch(left, code.Operation("!!", (right,)), ZERO)
        if operator == "||":
            return code.Branch(left, ONE, code.Operation("!!", (right,)))
        return code.Operation(operator, (left, right))

    def _conditional(self, node: Node) -> Code:
        return code.Branch(*map(self.value, node.children))

    def _new(self, node: Node) -> Code:
        last = node.children[-1] if node.children else None
        if last and last.kind in (syntax.CALL_EXPR, syntax.INIT_LIST_EXPR):
            return code.Allocate(self.value(last))
        return code.Block((self.all_effects(node.children), code.Allocate()))

    def _list(self, node: Node) -> Code:
        listed = types.canonical(cursors.type_of(node))
        if len(node.children) > _LONGEST_LIST:
            return None
        if listed.kind == types.RECORD and cursors.spelling(types.declaration(listed)) == "array":
            inner = node.children[0] if len(node.children) == 1 else None
            if inner and self._is_array(inner) and inner.kind == syntax.INIT_LIST_EXPR:
                return self._list(inner)
            return code.Aggregate(tuple(enumerate(map(self.value, node.children))))
        if listed.kind != types.RECORD and listed.kind not in types.ARRAYS:
            return self._last_child(node) if len(node.children) < 2 else None
        fields = types.fields(listed) if listed.kind == types.RECORD else []
        keys = list(map(field_key, fields))
        parts: list[tuple[code.Key | int, Code]] = []
        position = 0
        for child in node.children:
            if child.kind == syntax.UNEXPOSED_EXPR and len(child.children) > 1:
                designated = _designated_position(child, keys)
                if designated is None:
                    return unknown_after(self.all_effects(node.children))
                position, child = designated, child.children[-1]
            if not fields:
                parts.append((position, self.value(child)))
            elif position < len(fields):
                is_reference = self.symbols.named(fields[position]).is_reference
                lower = self.address if is_reference else self.value
                parts.append((keys[position], lower(child)))
            position += 1
        return code.Aggregate(tuple(parts))


def _designated_position(designated: Node, field_keys: list[code.Key]) -> int | None:
    """Where `.field = value` or `[index] = value` puts its value."""
    designator = designated.children[0]
    if len(designated.children) > 2:
        return None
    if designator.kind != syntax.MEMBER_REF:
        return syntax.integer_value(designator)
    key = field_key(cursors.referenced(designator))
    return field_keys.index(key) if key in field_keys else None


def _room_in_struct(name: Node) -> int | None:
    field = cursors.referenced(name) if name.kind == syntax.MEMBER_REF_EXPR else None
    if field is None or field.kind != cursors.FIELD_DECL:
        return None
    size = types.size_of(cursors.type_of(cursors.parent(field)))
    return size and size - cursors.field_offset_bits(field) // 8


def descendants(node: Node) -> Iterator[Node]:
    for child in node.children:
        yield child
        yield from descendants(child)


def _converts_to_bool(node: Node, inner: Node) -> bool:
    """By implicit casts around `inner`, or by a cast that `inner` is."""
    if inner.kind in syntax.CASTS and _is_bool(inner):
        return not _is_bool(syntax.without_casts(inner))
    return _is_bool(node) and not _is_bool(syntax.unwrapped(node))


def _is_bool(node: Node) -> bool:
    written = cursors.type_of(node)
    return written.kind not in _NEVER_BOOL and types.canonical(written).kind == types.BOOL


def _is_va_list(node: Node) -> bool:
    return "va_list" in types.spelling(cursors.type_of(node))


def _change_of(place: Code) -> list[code.Change]:
    """By the variable that holds a place, or that points to it, if there is one."""
    pointers = 0
    while not isinstance(place, code.Variable):
        if isinstance(place, code.Member):
            place = place.record
        elif isinstance(place, code.Element | code.Target):
            place, pointers = place.pointer, pointers + 1
        elif isinstance(place, code.Address):
            place, pointers = place.target, max(pointers - 1, 0)
        else:
            return []
    return [code.Change(place, pointers > 0)]
