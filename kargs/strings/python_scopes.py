"""Which variable a name stands for in a Python file."""

import ast
from collections.abc import Iterator

from kargs.frozen import Frozen
from kargs.strings.statements import Variable

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Scope(Frozen):
    key: int | str
    names: frozenset[str]
    outer: "Scope | None"
    function: str = ""
    has_fields: bool = False
    """Whether it may be a dataclass or the like, whose annotated attributes are only defaults."""
    attributes: frozenset[str] = frozenset()
    """Those that the class around it is known to have."""

    def variable(self, name: str) -> Variable:
        if self.outer and name not in self.names:
            return self.outer.variable(name)
        return Variable(name, self.key)


def name_bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.alias):
        return node.asname or node.name
    return node.name if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) else None


def local_names(scope: Function | ast.ClassDef) -> frozenset[str]:
    bound, shared = set(), set()
    for node in _own_nodes(scope):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            shared.update(node.names)
        elif name := name_bound_by(node):
            bound.add(name)
    return frozenset(bound - shared)


def attributes_set_by(node: ast.ClassDef) -> frozenset[str]:
    """Its methods, its variables, and what it assigns to through `self`, `cls` or its name."""
    names = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
    for each in ast.walk(node):
        match each:
            case ast.Attribute(value=ast.Name(id=owner), ctx=ast.Store()):
                if owner in ("self", "cls", node.name):
                    names.add(each.attr)
    return local_names(node) | names


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    waiting = list(ast.iter_child_nodes(scope))
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, Function | ast.ClassDef):
            waiting += ast.iter_child_nodes(node)
