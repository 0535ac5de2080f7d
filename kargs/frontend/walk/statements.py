"""Following pointers through one function's statements."""

import sys
from functools import partial

from kargs.frontend.layouts import address_space
from kargs.frontend.walk import arms
from kargs.frontend.walk.calls import EffectsOf, call_result
from kargs.frontend.walk.effects import Effects, parameter, unknown
from kargs.frontend.walk.expressions import POINTERS, STATEMENT_EXPR, Expressions, type_of
from kargs.frontend.walk.variables import State, Targets
from kargs.libclang import cursors, syntax, types
from kargs.libclang.handles import Cursor
from kargs.libclang.syntax import Node

_MOST_FRAMES = 10_000
_UNEXPOSED_STMT, _NULL_STMT = 200, 230
_JUMPS = (syntax.GOTO_STMT, syntax.BREAK_STMT, syntax.CONTINUE_STMT)
_LOOPS = (syntax.FOR_STMT, syntax.WHILE_STMT, syntax.DO_STMT)
_TYPE_DECLARATIONS = (
    cursors.STRUCT_DECL, cursors.UNION_DECL, cursors.CLASS_DECL, cursors.ENUM_DECL,
    cursors.TYPEDEF_DECL, cursors.TYPE_ALIAS_DECL, cursors.FUNCTION_DECL,
)  # fmt: skip


def effects_of_body(function: Cursor, effects_of: EffectsOf, cxx: bool) -> Effects:
    bodies = [part for part in syntax.tree(function).children if part.kind == syntax.COMPOUND_STMT]
    if not bodies or function.kind == cursors.CONSTRUCTOR:
        return unknown()
    # Generated code has sums of thousands of terms, and a worker's stack has room for them.
    usual_depth = sys.getrecursionlimit()
    sys.setrecursionlimit(_MOST_FRAMES)
    try:
        return _Body(effects_of, cxx).effects(function, bodies[0])
    except RecursionError:
        return unknown()
    finally:
        sys.setrecursionlimit(usual_depth)


class _Body:
    def __init__(self, effects_of: EffectsOf, cxx: bool) -> None:
        self._reader = reader = Expressions(cxx)
        self._variables = reader.variables
        self._switches: list[State] = []
        self._has_labels = False
        reader.call_result = partial(call_result, reader, effects_of)
        reader.handlers |= {
            **dict.fromkeys((*_JUMPS, _NULL_STMT, *_TYPE_DECLARATIONS), lambda _: 0),
            # Clang wraps a loop that has `#pragma unroll` in a statement that libclang cannot name.
            **dict.fromkeys((syntax.COMPOUND_STMT, syntax.DECL_STMT, _UNEXPOSED_STMT), self._block),
            **dict.fromkeys(_LOOPS, self._loop),
            **dict.fromkeys((syntax.CASE_STMT, syntax.DEFAULT_STMT), self._case),
            STATEMENT_EXPR: self._block,
            cursors.VAR_DECL: self._variable,
            syntax.IF_STMT: self._if,
            syntax.SWITCH_STMT: self._switch,
            syntax.LABEL_STMT: self._label,
            syntax.RETURN_STMT: self._return,
        }

    def effects(self, function: Cursor, body: Node) -> Effects:
        reader, variables = self._reader, self._variables
        while True:
            variables.now, variables.is_stale = {}, False
            for index, declared in enumerate(cursors.arguments(function)):
                kind = type_of(declared).kind
                if kind in POINTERS or kind in types.REFERENCES:
                    followed = reader.pointers if kind in POINTERS else reader.references
                    followed.add(declared.identity)
                    variables.assign(declared.identity, parameter(index))
                else:
                    reader.escape(parameter(index))
            known = variables.ever.copy()
            reader.value(body)
            if not variables.is_stale and not (self._has_labels and variables.ever != known):
                break
        for variable in reader.exposed:
            reader.escape(variables.ever.get(variable, 0))
        # A variadic function can fetch arguments that have no parameter.
        reader.escape(-parameter(len(cursors.arguments(function))))
        return reader.effects

    def _block(self, node: Node) -> Targets:
        """Gives the value of its last statement, which is that of a `({ ... })`."""
        targets, parts = 0, node.children
        for position, part in enumerate(parts, 1):
            targets = self._reader.statement(part)
            is_end = part.kind == syntax.RETURN_STMT
            if is_end and not any(map(arms.can_be_jumped_into, parts[position:])):
                break
        return targets

    def _variable(self, node: Node) -> Targets:
        reader, declared = self._reader, type_of(node)
        initializer = syntax.initializer(node)
        is_reference = declared.kind in types.REFERENCES
        evaluate = reader.place if is_reference else reader.value
        targets = evaluate(initializer) if initializer else 0
        # Other work-items and later calls see a variable that is local or static.
        is_own = address_space(declared) == "private" and not syntax.has_static_storage(node)
        if not (is_own and (is_reference or declared.kind == types.POINTER)):
            return reader.escape(targets)
        (reader.references if is_reference else reader.pointers).add(node.identity)
        self._variables.assign(node.identity, targets)
        return 0

    def _if(self, node: Node) -> Targets:
        if not arms.starts_with_condition(node.children, self._reader.cxx):
            return self._in_any_order(node, node.children)
        self._reader.choice(node.children, self._reader.statement)
        return 0

    def _loop(self, node: Node) -> Targets:
        # libclang leaves out the parts of a `for` that are empty, so the first is not always known.
        parts = node.children
        if node.kind == syntax.FOR_STMT and len(parts) >= 4 and parts[0].kind != cursors.VAR_DECL:
            self._reader.statement(parts[0])
            parts = parts[1:]
        return self._in_any_order(node, parts)

    def _in_any_order(self, node: Node, parts: list[Node]) -> Targets:
        with self._variables.region(node.identity) as held:
            for part in parts:
                self._variables.merge(held)
                self._reader.statement(part)
        return 0

    def _switch(self, node: Node) -> Targets:
        with self._variables.region(node.identity) as held:
            self._switches.append(held)
            self._block(node)
            self._switches.pop()
        return 0

    def _case(self, node: Node) -> Targets:
        self._variables.land(self._switches[-1])
        return self._block(node)

    def _label(self, node: Node) -> Targets:
        self._has_labels = True
        self._variables.land(self._variables.ever)
        return self._block(node)

    def _return(self, node: Node) -> Targets:
        for result in node.children:
            targets = self._reader.passed(result)
            self._reader.effects.returned |= targets
        return 0
