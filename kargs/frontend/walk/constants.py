"""The `__constant` variables and the string literals that code needs in memory."""

from collections.abc import Iterable, Iterator, Sequence

from kargs.bodies import Constant
from kargs.frontend.parsed import Parsed
from kargs.frontend.walk.file_scope import constant_of
from kargs.libclang import cursors, syntax, types
from kargs.libclang.handles import Cursor
from kargs.libclang.syntax import Node

_AGGREGATES = (*types.ARRAYS, types.RECORD)


class Constants:
    """Numbers the external ones first, and the others as they are met."""

    def __init__(self, parsed: Parsed, external: Iterable[Constant]) -> None:
        self._parsed = parsed
        self.indices = {each: index for index, each in enumerate(dict.fromkeys(external))}
        self._behind: dict[int, tuple[int, ...]] = {}
        self._strings: dict[str, int] = {}

    def strings(self, declaration: Cursor, literals: Sequence[Cursor]) -> list[int]:
        """Those of a declaration's literals that are stored. Equal ones are stored once."""
        wanted, found = {each.identity for each in literals}, []
        for literal in _stored_literals(syntax.tree(declaration)):
            if literal.identity in wanted:
                text = cursors.spelling(literal)
                if text not in self._strings:
                    size = types.size_of(cursors.type_of(literal)) or 0
                    constant = Constant(None, self._parsed.location(literal), size, False)
                    self._strings[text] = self.indices.setdefault(constant, len(self.indices))
                found.append(self._strings[text])
        return found

    def behind(self, variable: Cursor) -> tuple[int, ...]:
        """A constant array or struct itself, and then the constants that a variable points to."""
        if variable.identity in self._behind:
            return self._behind[variable.identity]
        self._behind[variable.identity] = ()
        defined = cursors.definition(variable)
        constant = constant_of(self._parsed, defined) if defined.kind == variable.kind else None
        if constant is None:
            return ()
        held, found = types.canonical(cursors.type_of(defined)), []
        if held.kind in _AGGREGATES:
            found.append(self.indices.setdefault(constant, len(self.indices)))
        while held.kind in types.ARRAYS:
            held = types.element(held)
        if held.kind in (types.POINTER, types.RECORD):
            for named in cursors.declarations_used(defined):
                found += self.behind(named) if named.kind == cursors.VAR_DECL else ()
            if literals := cursors.descendants(defined, syntax.STRING_LITERAL):
                found += self.strings(defined, literals)
        self._behind[variable.identity] = tuple(dict.fromkeys(found))
        return self._behind[variable.identity]


def _stored_literals(declaration: Node) -> Iterator[Node]:
    """Those whose address is taken. One that fills an array is counted with that array."""
    nodes = [declaration]
    for node in nodes:
        if _needs_no_strings(node):
            continue
        nodes += node.children
        operand = syntax.unwrapped(node)
        is_converted = operand is not node and operand.kind == syntax.STRING_LITERAL
        if is_converted and types.canonical(cursors.type_of(node)).kind == types.POINTER:
            yield operand


def _needs_no_strings(node: Node) -> bool:
    """Compilers fold a character at a fixed index, and may keep the strings of `printf` apart."""
    if node.kind == syntax.ARRAY_SUBSCRIPT_EXPR:
        return syntax.integer_value(node) is not None
    return node.kind == syntax.CALL_EXPR and cursors.spelling(node) == "printf"


def is_folded(nodes: Sequence[Cursor], position: int) -> bool:
    """Whether the array that is named there gives only an element at a fixed index.

    The nodes are in source order, and include all subscripts and unary operators.
    """
    start = position
    while start and nodes[start - 1].kind == syntax.ARRAY_SUBSCRIPT_EXPR:
        start -= 1
        if syntax.integer_value(cursors.children(nodes[start])[-1]) is None:
            return False
    if types.canonical(cursors.type_of(nodes[start])).kind in (*_AGGREGATES, types.POINTER):
        return False
    before = nodes[start - 1]
    return not (
        start and before.kind == syntax.UNARY_OPERATOR and syntax.unary_operator(before) == "&"
    )
