"""The `__constant` variables that code needs in memory."""

from collections.abc import Iterable, Sequence

from kargs.bodies import Constant
from kargs.frontend.parsed import Parsed
from kargs.frontend.walk.file_scope import constant_of
from kargs.libclang import cursors, syntax, types
from kargs.libclang.handles import Cursor

_AGGREGATES = (*types.ARRAYS, types.RECORD)


class Constants:
    """Numbers the external ones first, and the others as they are met."""

    def __init__(self, parsed: Parsed, external: Iterable[Constant]) -> None:
        self._parsed = parsed
        self.indices = {each: index for index, each in enumerate(dict.fromkeys(external))}
        self._behind: dict[int, tuple[int, ...]] = {}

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
        self._behind[variable.identity] = tuple(dict.fromkeys(found))
        return self._behind[variable.identity]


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
