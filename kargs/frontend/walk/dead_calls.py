"""Which calls a compiler may remove, so that their function need not be defined.

An optimizer removes a branch whose condition it can work out. It cannot work out one that depends
on a kernel's arguments or on a built-in, such as a work-item's position. Any other is in doubt.
"""

import operator
from collections.abc import Callable, Iterator, Sequence

from kargs.bodies import Bodies, Removal
from kargs.frontend.walk import arms
from kargs.frontend.walk.graph import CALLABLE, Graph
from kargs.frozen import replace
from kargs.libclang import cursors, syntax
from kargs.libclang.handles import Cursor
from kargs.libclang.syntax import Node

_FROM_LEAST_TO_MOST: tuple[Removal, ...] = ("never", "if-optimized", "always")
_JUMPS = (syntax.RETURN_STMT, syntax.GOTO_STMT, syntax.BREAK_STMT, syntax.CONTINUE_STMT)
_ASSIGNMENTS = (syntax.BINARY_OPERATOR, syntax.COMPOUND_ASSIGNMENT_OPERATOR)
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne,
}  # fmt: skip
_NAMES = (syntax.DECL_REF_EXPR, syntax.CALL_EXPR)


def with_removals(bodies: Bodies, graph: Graph, cxx: bool) -> Bodies:
    branches = _Branches(graph, len(bodies.kernels), cxx)
    functions = []
    for index, function in enumerate(bodies.functions):
        removals = branches.removals(index) if function.calls else {}
        calls = (replace(c, removal=removals.get(c.callee, "never")) for c in function.calls)
        functions.append(replace(function, calls=tuple(calls)))
    return replace(bodies, functions=tuple(functions))


class _Branches:
    def __init__(self, graph: Graph, kernel_count: int, cxx: bool) -> None:
        self._graph, self._cxx = graph, cxx
        self._trees = [syntax.tree(function) for function in graph.cursors]
        # Nothing is known of the arguments of a kernel, or of a function that nothing here calls.
        entries = [
            graph.cursors[index]
            for index, callers in enumerate(graph.callers())
            if index < kernel_count or not callers
        ]
        self._run_time = self._run_time_values(entries)

    def removals(self, caller: int) -> dict[int, Removal]:
        """For each function that it calls, when a compiler may remove all those calls."""
        found: dict[int, Removal] = {}
        waiting: list[tuple[Node, Removal]] = [(self._trees[caller], "never")]
        while waiting:
            node, removal = waiting.pop()
            if (callee := self._function_named(node)) is not None:
                found[callee] = min(removal, found.get(callee, "always"), key=_rank)
            for part, own in zip(node.children, self._of_parts(node), strict=True):
                waiting.append((part, max(removal, own, key=_rank)))
        return found

    def _of_parts(self, node: Node) -> Sequence[Removal]:
        """For each child, when it is removed although the node itself is kept."""
        parts = node.children
        if node.kind == syntax.COMPOUND_STMT:
            return list(self._of_statements(parts))
        condition = self._condition(node)
        if condition is None or self._depends_on_run_time(condition):
            return ["never"] * len(parts)
        value = syntax.integer_value(condition)
        if node.kind == syntax.BINARY_OPERATOR and value is not None:
            is_skipped = bool(value) == (syntax.binary_operator(node) == "||")
            return ["never", "always" if is_skipped else "never"]
        if node.kind == syntax.SWITCH_STMT and value is not None:
            # Clang emits only one case, so a call in any of them is in doubt.
            return ["always" if position else "never" for position in range(len(parts))]
        if value is not None and node.kind in (syntax.IF_STMT, syntax.CONDITIONAL_OPERATOR):
            dead = arms.dead_arms(parts)
            return ["always" if each in dead else "never" for each in range(len(parts))]
        if value or self._has_first_round(node):
            return ["never"] * len(parts)
        position = 1 if node.kind == syntax.FOR_STMT and len(parts) > 2 else 0
        return ["never" if each <= position else "if-optimized" for each in range(len(parts))]

    def _has_first_round(self, loop: Node) -> bool:
        """Whether it is a loop like `for (int i = 0; i < 4; i++)`, which plainly runs."""
        if loop.kind != syntax.FOR_STMT or len(loop.children) < 3 or not loop.children[0].children:
            return False
        counter, test = loop.children[0].children[0], syntax.unwrapped(loop.children[1])
        if counter.kind != cursors.VAR_DECL or test.kind != syntax.BINARY_OPERATOR:
            return False
        compare = _COMPARISONS.get(syntax.binary_operator(test))
        left, right = syntax.unwrapped(test.children[0]), test.children[1]
        if not compare or cursors.referenced(left).identity != counter.identity:
            return False
        first, bound = syntax.integer_value(counter), syntax.integer_value(right)
        return first is not None and bound is not None and compare(first, bound)

    def _of_statements(self, statements: Sequence[Node]) -> Iterator[Removal]:
        removal: Removal = "never"
        for statement in statements:
            if removal != "never" and arms.can_be_jumped_into(statement):
                removal = "never"
            yield removal
            if statement.kind in _JUMPS:
                removal = "always"
            elif removal == "never" and self._may_always_leave(statement):
                removal = "if-optimized"

    def _may_always_leave(self, statement: Node) -> bool:
        """Whether it is like `if (!enabled) return;`, with a condition that may be worked out."""
        if statement.kind != syntax.IF_STMT or not cursors.descendants(statement, *_JUMPS):
            return False
        condition = statement.children[0]
        return not self._depends_on_run_time(condition) and syntax.integer_value(condition) != 0

    def _condition(self, node: Node) -> Node | None:
        """The child that decides whether the later ones run."""
        parts = node.children
        if len(parts) < 2:
            return None
        if node.kind in (syntax.IF_STMT, syntax.CONDITIONAL_OPERATOR):
            return parts[0] if arms.starts_with_condition(parts, self._cxx) else None
        if node.kind in (syntax.WHILE_STMT, syntax.SWITCH_STMT):
            return parts[0]
        if node.kind == syntax.FOR_STMT and len(parts) == 4:
            return parts[1]
        if node.kind == syntax.FOR_STMT:
            # libclang leaves out the parts that are empty, so any of the rest may be the condition.
            return max(parts[:-1], key=self._depends_on_run_time)
        if node.kind == syntax.BINARY_OPERATOR and syntax.binary_operator(node) in ("&&", "||"):
            return parts[0]
        return None

    def _function_named(self, node: Cursor) -> int | None:
        if node.kind not in _NAMES or (named := cursors.referenced(node)).kind not in CALLABLE:
            return None
        return self._graph.known_index_of(named)

    def _depends_on_run_time(self, expression: Node) -> bool:
        return not self._run_time.isdisjoint(self._sources(expression))

    def _sources(self, expression: Cursor) -> Iterator[int | None]:
        """The variables and functions that it names. None stands for those that have no body."""
        names = cursors.descendants(expression, syntax.DECL_REF_EXPR)
        for name in [expression] if expression.kind == syntax.DECL_REF_EXPR else names:
            named = cursors.referenced(name)
            if named.kind not in CALLABLE:
                yield named.identity
            elif (defined := cursors.definition(named)).kind in CALLABLE:
                yield defined.identity
            else:
                yield None

    def _run_time_values(self, entries: Sequence[Cursor]) -> set[int | None]:
        """The variables, and the functions' results, that may differ from one launch to another."""
        flows_into: dict[int | None, list[int]] = {}
        for function in self._trees:
            for target, expression in _assignments(function):
                for source in self._sources(expression):
                    flows_into.setdefault(source, []).append(target.identity)
        found: set[int | None] = {None}
        found.update(each.identity for entry in entries for each in cursors.arguments(entry))
        waiting = list(found)
        while waiting:
            new = set(flows_into.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        return found


def _rank(removal: Removal) -> int:
    return _FROM_LEAST_TO_MOST.index(removal)


def _assignments(function: Node) -> Iterator[tuple[Cursor, Node]]:
    """Each variable, parameter or function that gets a value here, with what gives it."""
    nodes = [function]
    for node in nodes:
        nodes += node.children
        if node.kind == cursors.VAR_DECL:
            yield node, node
        elif node.kind == syntax.RETURN_STMT:
            yield function, node
        elif node.kind in _ASSIGNMENTS and _assigns(node):
            yield from ((each, node) for each in _first_variable(node.children[0]))
        elif node.kind == syntax.CALL_EXPR:
            callee = cursors.definition(cursors.referenced(node))
            parameters = cursors.arguments(callee) if callee.kind in CALLABLE else []
            yield from zip(reversed(parameters), reversed(node.children), strict=False)
            # A function may write through an address that it is given.
            for argument in map(syntax.without_casts, node.children):
                if (
                    argument.kind == syntax.UNARY_OPERATOR
                    and syntax.unary_operator(argument) == "&"
                ):
                    yield from ((each, node) for each in _first_variable(argument))


def _assigns(operation: Node) -> bool:
    is_compound = operation.kind == syntax.COMPOUND_ASSIGNMENT_OPERATOR
    return is_compound or syntax.binary_operator(operation) == "="


def _first_variable(place: Node) -> Iterator[Cursor]:
    """The `a` of `a`, `a[i].x` or `&a`."""
    while place.kind != syntax.DECL_REF_EXPR and place.children:
        place = place.children[0]
    if place.kind == syntax.DECL_REF_EXPR:
        yield cursors.referenced(place)
