"""The `__local` variables that a kernel declares, or reaches through the kernels it calls."""

from collections.abc import Sequence

from kargs.frontend import types
from kargs.libclang import library as libclang
from kargs.libclang.library import Cursor, cindex, lib

_K = cindex.CursorKind
_CALLABLE = {
    kind.value for kind in (_K.FUNCTION_DECL, _K.CXX_METHOD, _K.CONSTRUCTOR, _K.CONVERSION_FUNCTION)
}


def local_memory(kernels: Sequence[Cursor]) -> list[int]:
    """Bytes for each kernel, counting each variable once."""
    declared = {_identity(kernel): _declared(kernel) for kernel in kernels}
    # Walking bodies is slow from Python, and pointless unless another kernel could add something.
    if len(kernels) == 1 or not any(declared.values()):
        return list(declared.values())
    callers: dict[int, set[int]] = {identity: set() for identity in declared}
    waiting = list(kernels)
    while waiting:
        caller = waiting.pop()
        for callee in _callees(caller):
            if _identity(callee) not in callers:
                waiting.append(callee)
            callers.setdefault(_identity(callee), set()).add(_identity(caller))
    totals = dict.fromkeys(callers, 0)
    for identity, size in declared.items():
        for reaching in _reaching(identity, callers) if size else ():
            totals[reaching] += size
    return [totals[identity] for identity in declared]


def _identity(function: Cursor) -> int:
    address: int = function.data[0]
    return address


# Only a kernel may declare a local variable, and only in its outermost block.
def _declared(kernel: Cursor) -> int:
    variables = (
        lib.clang_getCanonicalType(lib.clang_getCursorType(declaration))
        for body in libclang.bodies_under(kernel)
        for statement in libclang.children(body)
        if statement._kind_id == _K.DECL_STMT.value
        for declaration in libclang.children(statement)
        if declaration._kind_id == _K.VAR_DECL.value
    )
    return sum(types.size_of(v) or 0 for v in variables if types.address_space(v) == "local")


def _callees(function: Cursor) -> list[Cursor]:
    named = (each for each in libclang.referenced(function) if each._kind_id in _CALLABLE)
    definitions = map(lib.clang_getCursorDefinition, named)
    return [definition for definition in definitions if definition._kind_id in _CALLABLE]


def _reaching(function: int, callers: dict[int, set[int]]) -> set[int]:
    found, waiting = {function}, [function]
    while waiting:
        new = callers[waiting.pop()] - found
        found |= new
        waiting += new
    return found
