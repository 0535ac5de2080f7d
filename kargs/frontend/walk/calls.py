"""Following pointers into the functions that a body calls."""

from collections.abc import Callable

from kargs.frontend.walk.built_ins import behaviour_of
from kargs.frontend.walk.effects import Effects, unknown
from kargs.frontend.walk.expressions import POINTERS, Expressions, type_of
from kargs.frontend.walk.variables import Targets
from kargs.libclang import classes, cursors, syntax, types
from kargs.libclang.handles import Cursor
from kargs.libclang.syntax import Node

EffectsOf = Callable[[Cursor], Effects | None]
"""What is known so far of a function. None for a built-in."""

_METHODS = (cursors.CXX_METHOD, cursors.CONVERSION_FUNCTION)


def call_result(reader: Expressions, effects_of: EffectsOf, call: Node) -> tuple[Targets, bool]:
    """Apply a call. Returns where its result points, and whether that is a reference."""
    callee = cursors.referenced(call)
    if callee.kind == cursors.CONSTRUCTOR:
        return _construct(reader, callee, call), False
    is_method = callee.kind in _METHODS
    named = next((part for part in call.children if _names(part, callee)), None)
    arguments = [part for part in call.children if part is not named]
    is_function = is_method or callee.kind == cursors.FUNCTION_DECL
    if not is_function or named is None or len(arguments) != syntax.argument_count(call):
        return reader.opaque(call), False

    this = 0
    if syntax.unwrapped(named).kind == syntax.MEMBER_REF_EXPR:
        this = reader.object_of(syntax.unwrapped(named))
    elif is_method and cursors.spelling(callee).startswith("operator"):
        this = reader.place(arguments.pop(0))
    given = [reader.passed(argument) for argument in arguments]
    is_reference = (
        reader.cxx and types.canonical(syntax.result_type(callee)).kind in types.REFERENCES
    )
    if is_method and _copies_bytes(callee):
        reader.effects.written |= this
        reader.effects.read |= given[0] if given else 0
        return this, True
    effects = effects_of(callee)
    if effects is None and not is_method:
        return _built_in(reader, callee, call, given), is_reference
    returned = reader.effects.add_call(effects or unknown(), this, given)
    return returned if is_reference or type_of(call).kind in POINTERS else 0, is_reference


def _names(part: Node, callee: Cursor) -> bool:
    """An operator's name comes after its first operand, and any other function's comes first."""
    part = syntax.unwrapped(part)
    is_name = part.kind in (syntax.DECL_REF_EXPR, syntax.MEMBER_REF_EXPR)
    return is_name and cursors.referenced(part).identity == callee.identity


def _copies_bytes(member: Cursor) -> bool:
    """Whether it is a constructor or an `operator=` that C++ makes up for a plain struct."""
    record = cursors.type_of(cursors.parent(member))
    return classes.is_defaulted(member) and syntax.is_plain_data(record)


def _construct(reader: Expressions, constructor: Cursor, call: Node) -> Targets:
    for argument in call.children:
        targets = reader.passed(argument)
        if _copies_bytes(constructor):
            reader.effects.read |= targets
        else:
            reader.escape(targets)
    return 0


def _built_in(reader: Expressions, callee: Cursor, call: Node, given: list[Targets]) -> Targets:
    if not any(given):
        return reader.untraced(call)
    behaviour = behaviour_of(cursors.spelling(callee))
    for position, targets in enumerate(given):
        use = ("read" if position else "write") if behaviour == "copy" else behaviour
        if use in ("read", "read_write"):
            reader.effects.read |= targets
        if use in ("write", "read_write"):
            reader.effects.written |= targets
        # In OpenCL, Clang gives the result of `__builtin_assume_aligned` the type `bool`.
        if use is None or (use == "cast" and type_of(call).kind != types.POINTER):
            reader.escape(targets)
    if behaviour in ("cast", "copy") and type_of(call).kind == types.POINTER:
        return given[0]
    return reader.untraced(call)
