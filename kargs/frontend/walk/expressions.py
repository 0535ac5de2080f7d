"""Following pointers through expressions.

`value` evaluates an expression, and gives the arguments that it may point into. `place` gives
those in which an lvalue may lie, and does not load it. An image counts as a pointer. Whatever is
not understood here lets every pointer that it mentions escape, so that no access is ever missed.
"""

from collections.abc import Callable, Sequence

from kargs.frontend.layouts import address_space
from kargs.frontend.walk import arms
from kargs.frontend.walk.effects import THIS, UNTRACED, Effects
from kargs.frontend.walk.variables import Targets, Variables
from kargs.libclang import cursors, locations, syntax, types
from kargs.libclang.handles import Cursor, CXType
from kargs.libclang.syntax import Node

# libclang shows the type of a parameter such as `int a[]`, and of its uses, as an array.
POINTERS = frozenset({types.POINTER, *types.ARRAYS, *types.IMAGES})
STATEMENT_EXPR, _ADDRESS_SPACE_CAST = 121, 152
_CASTS = (*syntax.CASTS, _ADDRESS_SPACE_CAST)
# The operand of `sizeof` is not evaluated.
_INERT = (*range(106, 111), syntax.CXX_BOOL_LITERAL_EXPR, syntax.CXX_NULL_PTR_LITERAL_EXPR,
          syntax.CXX_UNARY_EXPR, syntax.MEMBER_REF)  # fmt: skip
_STEPS = ("x++", "x--", "++x", "--x")


def type_of(cursor: Cursor) -> CXType:
    return types.canonical(cursors.type_of(cursor))


def _is_lvalue(expression: Node) -> bool:
    """In OpenCL, the type of every lvalue has an address space, and that of no other value.

    The exception is `p->x` on a vector, to which no reference can be bound.
    """
    found = type_of(expression)
    return found.kind not in types.ARRAYS and types.address_space_number(found) != 0


def _is_arrow(node: Node) -> bool:
    """Whether this node above a pointer is `p->x`. A cast ends with it, and `as_T` starts first."""
    outer, inner = cursors.extent(node), cursors.extent(node.children[0])
    starts_first = locations.is_before(locations.start_of(outer), locations.start_of(inner))
    return not starts_first and locations.is_before(
        locations.end_of(inner), locations.end_of(outer)
    )


class Expressions:
    """`handlers` gives the value of each kind of node. Calls and statements add their own."""

    def __init__(self, cxx: bool) -> None:
        self.cxx, self.effects, self.variables = cxx, Effects(), Variables()
        self.pointers: set[int] = set()
        self.references: set[int] = set()
        self.exposed: set[int] = set()
        """The variables whose address is taken. All that they ever hold escapes."""
        self.call_result: Callable[[Node], tuple[Targets, bool]]
        """What a call returns, and whether that is a reference."""
        self.handlers: dict[int, Callable[[Node], Targets]] = {
            **dict.fromkeys(_INERT, lambda _: 0),
            **dict.fromkeys(_CASTS, self._cast),
            syntax.UNEXPOSED_EXPR: self._implicit,
            syntax.PAREN_EXPR: lambda node: self.value(node.children[0]),
            syntax.DECL_REF_EXPR: self._name,
            syntax.ARRAY_SUBSCRIPT_EXPR: self._load,
            syntax.MEMBER_REF_EXPR: self._load,
            syntax.UNARY_OPERATOR: self._unary,
            syntax.BINARY_OPERATOR: self._binary,
            syntax.COMPOUND_ASSIGNMENT_OPERATOR: self._compound_assignment,
            syntax.CONDITIONAL_OPERATOR: lambda node: self.choice(node.children, self.value),
            syntax.INIT_LIST_EXPR: self._aggregate,
            syntax.COMPOUND_LITERAL_EXPR: self._aggregate,
            syntax.CXX_THIS_EXPR: lambda _: THIS,
            syntax.CALL_EXPR: self._call,
        }

    def value(self, node: Node) -> Targets:
        return self.handlers.get(node.kind, self.opaque)(node)

    def place(self, node: Node) -> Targets:
        kind, parts = node.kind, node.children
        if kind == syntax.ARRAY_SUBSCRIPT_EXPR:
            is_lane = type_of(parts[0]).kind in types.VECTORS
            return (self._lanes if is_lane else self.value)(parts[0]) | self.value(parts[1])
        if kind == syntax.MEMBER_REF_EXPR:
            return self.object_of(node)
        if kind == syntax.UNARY_OPERATOR and syntax.unary_operator(node) == "*":
            return self.value(parts[0])
        if kind == syntax.DECL_REF_EXPR:
            variable = cursors.referenced(node).identity
            if variable in self.pointers:
                self.exposed.add(variable)
            return self.variables.now.get(variable, 0) if variable in self.references else 0
        if kind == syntax.PAREN_EXPR:
            return self.place(parts[0])
        if kind == syntax.UNEXPOSED_EXPR and len(parts) == 1 and _is_lvalue(node):
            return self.place(parts[0])  # This is a lane, or a cast from one lvalue to another.
        if kind in _CASTS and parts and _is_lvalue(node):
            return self.place(parts[-1])
        if kind == syntax.CONDITIONAL_OPERATOR and _is_lvalue(node):
            return self.choice(parts, self.place)
        if kind == syntax.CALL_EXPR:
            targets, is_reference = self.call_result(node)
            return targets if is_reference else self.escape(targets)
        may_be_lvalue = self.cxx or kind == syntax.UNARY_OPERATOR
        if kind != syntax.UNEXPOSED_EXPR and may_be_lvalue and _is_lvalue(node):
            return self.opaque(node)  # Such are `__real__ x`, and in C++ an assignment.
        return self.escape(self.value(node))  # It is put into a temporary.

    def passed(self, node: Node) -> Targets:
        """What an argument or an initialiser hands on. C++ hands on an lvalue only by reference."""
        if self.cxx and (node.kind == syntax.DECL_REF_EXPR or _is_lvalue(node)):
            return self.place(node)
        return self.value(node)

    def statement(self, node: Node) -> Targets:
        """Like `value`, but a reference that a call returns is not loaded."""
        if self.cxx and syntax.unwrapped(node).kind == syntax.CALL_EXPR and _is_lvalue(node):
            self.place(node)
            return 0
        return self.value(node)

    def object_of(self, member: Node) -> Targets:
        """libclang leaves out a `this` that is not written."""
        if not member.children:
            return THIS
        base = member.children[0]
        return self.value(base) if type_of(base).kind in POINTERS else self.place(base)

    def escape(self, targets: Targets) -> Targets:
        self.effects.escaped |= targets
        return 0

    def opaque(self, node: Node) -> Targets:
        mentions = (syntax.DECL_REF_EXPR, syntax.MEMBER_REF_EXPR, syntax.CXX_THIS_EXPR)
        self.escape(UNTRACED)
        for each in (node, *cursors.descendants(node, *mentions)):
            if each.kind == syntax.DECL_REF_EXPR:
                self.exposed.add(cursors.referenced(each).identity)
            elif each.kind in mentions:
                self.escape(THIS)
        return self.untraced(node)

    def untraced(self, node: Node) -> Targets:
        """The value of an expression whose origin is not followed. It may lead into a buffer."""
        found = type_of(node)
        if found.kind != types.POINTER:
            return 0
        space = address_space(types.pointee(found))
        return 0 if space in ("private", "local", "constant") else UNTRACED

    def choice(self, parts: Sequence[Node], evaluate: Callable[[Node], Targets]) -> Targets:
        """A condition, and the one or two arms that it chooses between."""
        self.value(parts[0])
        dead, variables = arms.dead_arms(parts), self.variables
        if dead:
            return sum(evaluate(parts[arm]) for arm in range(1, len(parts)) if arm not in dead)
        before = variables.now.copy()
        targets = evaluate(parts[1])
        after_first, variables.now = variables.now, before
        if len(parts) > 2:
            targets |= evaluate(parts[2])
        variables.merge(after_first)
        return targets

    def _load(self, node: Node) -> Targets:
        return self._loaded(node, self.place(node))

    def _loaded(self, node: Node, place: Targets) -> Targets:
        kind = type_of(node).kind
        if kind in types.ARRAYS:  # An array gives its address.
            return place
        self.effects.read |= place
        if kind != types.POINTER:
            return 0
        self.effects.gave_pointer |= place
        return self.untraced(node)

    def _name(self, node: Node) -> Targets:
        variable = cursors.referenced(node).identity
        if variable in self.pointers:
            return self.variables.now.get(variable, 0)
        if variable in self.references:
            return self._loaded(node, self.variables.now.get(variable, 0))
        return self.untraced(node)

    def _call(self, node: Node) -> Targets:
        targets, is_reference = self.call_result(node)
        return self._loaded(node, targets) if is_reference else targets

    def _implicit(self, node: Node) -> Targets:
        """Mostly an implicit cast. libclang has no name for lanes and a few others either."""
        parts = node.children
        if len(parts) != 1:
            if parts and type_of(node).kind == types.VOID and parts[0].kind == syntax.MEMBER_REF:
                return self._aggregate(node)  # This is `.field = value`.
            return self.opaque(node) if parts else 0
        targets = self.value(parts[0])
        if not targets:
            return 0
        kind = type_of(node).kind
        if kind in POINTERS:
            return targets
        if _is_arrow(node):
            return self._loaded(node, targets)
        return 0 if kind == types.BOOL else self.escape(targets)

    def _lanes(self, node: Node) -> Targets:
        """The place of an lvalue that may be some lanes of a vector, as in `v.lo.x` or `p->x`."""
        while node.kind in (syntax.PAREN_EXPR, syntax.UNEXPOSED_EXPR) and len(node.children) == 1:
            inner = node.children[0]
            if node.kind == syntax.UNEXPOSED_EXPR and type_of(inner).kind in POINTERS:
                targets = self.value(inner)
                return targets if _is_arrow(node) else self.escape(targets)
            node = inner
        return self.place(node)

    def _cast(self, node: Node) -> Targets:
        if not node.children:
            return 0
        if self.cxx and _is_lvalue(node):
            return self._load(node)
        operand, kind = node.children[-1], type_of(node).kind
        targets = self.value(operand)
        if kind in POINTERS:
            is_made_up = (
                type_of(operand).kind not in POINTERS and syntax.integer_value(operand) != 0
            )
            return targets | (self.untraced(node) if is_made_up else 0)
        return 0 if kind in (types.BOOL, types.VOID) else self.escape(targets)

    def _aggregate(self, node: Node) -> Targets:
        for part in node.children:
            self.escape(self.passed(part))
        return self.untraced(node)

    def _unary(self, node: Node) -> Targets:
        operator, operand = syntax.unary_operator(node), node.children[0]
        if operator == "*":
            return self._loaded(node, self.value(operand))
        if operator == "&":
            return self.place(operand)
        if operator in _STEPS:
            return self._update(operand)
        targets = self.value(operand)
        return 0 if operator == "!" else targets

    def _binary(self, node: Node) -> Targets:
        operator, (left, right) = syntax.binary_operator(node), node.children
        if operator == "=":
            return self._assign(left, self.value(right))
        if operator in ("&&", "||"):
            return self._short_circuit(operator, left, right)
        if operator in (".*", "->*"):
            return self.opaque(node)
        first, second = self.value(left), self.value(right)
        if operator == ",":
            return second
        if operator == "-" and second:
            # Added to a pointer into one buffer, the distance to another leads into that one.
            is_within_one = first == second and first.bit_count() == 1
            return 0 if is_within_one else self.escape(first | second)
        return first | second if operator in ("+", "-") else 0

    def _short_circuit(self, operator: str, left: Node, right: Node) -> Targets:
        self.value(left)
        known = syntax.integer_value(left)
        if known is None or bool(known) == (operator == "&&"):
            before = self.variables.now.copy()
            self.value(right)
            self.variables.merge(before)
        return 0

    def _assign(self, left: Node, targets: Targets) -> Targets:
        if variable := self._pointer_variable(left):
            self.variables.assign(variable, targets)
        else:
            place = self._lanes(left)
            self.effects.written |= place
            self.escape(targets)
        return targets

    def _compound_assignment(self, node: Node) -> Targets:
        self.escape(self.value(node.children[1]))
        return self._update(node.children[0])

    def _update(self, operand: Node) -> Targets:
        if variable := self._pointer_variable(operand):
            return self.variables.now.get(variable, 0)
        place = self._lanes(operand)
        self.effects.written |= place
        return self._loaded(operand, place)

    def _pointer_variable(self, node: Node) -> int | None:
        while node.kind == syntax.PAREN_EXPR:
            node = node.children[0]
        variable = cursors.referenced(node).identity if node.kind == syntax.DECL_REF_EXPR else None
        return variable if variable in self.pointers else None
