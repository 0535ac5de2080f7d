"""The `__local` variables that a kernel declares, or reaches through the kernels it calls."""

from collections.abc import Sequence

from kargs.frontend import layouts
from kargs.libclang import cursors, types
from kargs.libclang.handles import Cursor

_CALLABLE = (
    cursors.FUNCTION_DECL,
    cursors.CXX_METHOD,
    cursors.CONSTRUCTOR,
    cursors.CONVERSION_FUNCTION,
)


def local_memory(kernels: Sequence[Cursor]) -> list[int]:
    """Bytes for each kernel, counting each variable once."""
    declared = {kernel.identity: _declared(kernel) for kernel in kernels}
    # Walking bodies is slow from Python, and pointless unless another kernel could add something.
    if len(kernels) == 1 or not any(declared.values()):
        return list(declared.values())
    callers: dict[int, set[int]] = {identity: set() for identity in declared}
    waiting = list(kernels)
    while waiting:
        caller = waiting.pop()
        for callee in _callees(caller):
            if callee.identity not in callers:
                waiting.append(callee)
            callers.setdefault(callee.identity, set()).add(caller.identity)
    totals = dict.fromkeys(callers, 0)
    for identity, size in declared.items():
        for reaching in _reaching(identity, callers) if size else ():
            totals[reaching] += size
    return [totals[identity] for identity in declared]


# Only a kernel may declare a local variable, and only in its outermost block.
def _declared(kernel: Cursor) -> int:
    variables = (
        types.canonical(cursors.type_of(declaration))
        for body in cursors.bodies_under(kernel)
        for statement in cursors.children(body)
        if statement.kind == cursors.DECL_STMT
        for declaration in cursors.children(statement)
        if declaration.kind == cursors.VAR_DECL
    )
    return sum(types.size_of(v) or 0 for v in variables if layouts.address_space(v) == "local")


def _callees(function: Cursor) -> list[Cursor]:
    named = (each for each in cursors.declarations_used(function) if each.kind in _CALLABLE)
    definitions = map(cursors.definition, named)
    return [definition for definition in definitions if definition.kind in _CALLABLE]


def _reaching(function: int, callers: dict[int, set[int]]) -> set[int]:
    found, waiting = {function}, [function]
    while waiting:
        new = callers[waiting.pop()] - found
        found |= new
        waiting += new
    return found
