"""The two arms of an `if` or a `?:`, and which of them can never run."""

from collections.abc import Sequence

from kargs.libclang import cursors, syntax, types
from kargs.libclang.handles import Cursor


def starts_with_condition(parts: Sequence[Cursor], cxx: bool) -> bool:
    """Whether the children of an `if` are just its condition and its arms.

    C++ allows a statement or a declaration before the condition, and libclang does not mark it.
    """
    return not cxx or (_is_bool(parts[0]) and not _is_bool(parts[1]))


def dead_arms(parts: Sequence[Cursor]) -> Sequence[int]:
    """Given a condition and its arms, the positions of those that Clang emits no code for."""
    value = syntax.integer_value(parts[0])
    if value is None:
        return ()
    dead = 2 if value else 1
    return [dead] if dead < len(parts) and not can_be_jumped_into(parts[dead]) else ()


def can_be_jumped_into(statement: Cursor) -> bool:
    labels = (syntax.LABEL_STMT, syntax.CASE_STMT, syntax.DEFAULT_STMT)
    return statement.kind in labels or bool(cursors.descendants(statement, *labels))


def _is_bool(part: Cursor) -> bool:
    is_expression = part.kind in syntax.EXPRESSIONS
    return is_expression and types.canonical(cursors.type_of(part)).kind == types.BOOL
