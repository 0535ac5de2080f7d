"""Which of a parse's functions are kernels that a host can launch, and how each is declared."""

from collections.abc import Iterator

from kargs.frontend.parsed import Parsed
from kargs.frozen import Frozen
from kargs.libclang import cursors
from kargs.libclang.functions import Function
from kargs.libclang.handles import Cursor


class EntryPoint(Frozen):
    name: str
    cursor: Cursor
    """Its definition."""
    parameters: list[Cursor]
    signature: str
    """The spelling of its canonical type."""
    prototypes: list[Cursor]
    """Those before its definition. What a later one adds, Clang ignores."""
    has_attributes: bool
    """Whether it has any beside `kernel`."""
    has_visibility: bool
    """Whether the source may have set its visibility."""


def entry_points(parsed: Parsed, cxx: bool) -> Iterator[EntryPoint]:
    namesakes: dict[bytes, list[Function]] = {}
    for function, _ in parsed.kernels:
        namesakes.setdefault(function.name, []).append(function)
    for function, signature in parsed.kernels:
        if not function.is_definition:
            continue
        earlier, later = _other_declarations(function, namesakes[function.name])
        if not _is_emitted(function, earlier + later, cxx):
            continue
        cursor, has_attributes = function.cursor, function.attribute_count > 1
        yield EntryPoint(
            name=_llvm_name(cursor) if has_attributes else function.name.decode(),
            cursor=cursor,
            parameters=cursors.arguments(cursor),
            signature=signature,
            prototypes=earlier,
            has_attributes=has_attributes,
            has_visibility=function.has_visibility or (cxx and _has_attributed_scope(cursor)),
        )


def _other_declarations(
    definition: Function, namesakes: list[Function]
) -> tuple[list[Cursor], list[Cursor]]:
    """Those before it and those after it. An overload has its name, but is another function."""
    earlier: list[Cursor] = []
    later: list[Cursor] = []
    found, first = earlier, cursors.first_declaration
    for each in namesakes:
        if each is definition:
            found = later
        elif first(each.cursor).identity == first(definition.cursor).identity:
            found.append(each.cursor)
    return earlier, later


# Clang emits no entry point for an alias, or for an inline definition that is not external. C makes
# one external if a declaration at file scope is extern or not inline. With `gnu_inline`, it is
# external unless the definition itself is extern.
def _is_emitted(definition: Function, others: list[Cursor], cxx: bool) -> bool:
    printed = cursors.pretty_printed(definition.cursor) if definition.attribute_count > 1 else ""
    if not cursors.is_inline(definition.cursor):
        return "__attribute__((alias(" not in printed
    if "((gnu_inline))" in printed:
        return not cursors.is_extern(definition.cursor)
    return not cxx and any(
        cursors.is_extern(each) or not cursors.says_inline(each)
        for each in (definition.cursor, *others)
        if cursors.is_at_file_scope(each)
    )


def _llvm_name(kernel: Cursor) -> str:
    """`overloadable` and `asm` change a name. libclang also adds the `_` of Apple's linker."""
    mangled = cursors.mangled_name(kernel)
    has_prefix = mangled == f"_{cursors.spelling(kernel)}" or mangled.startswith("__Z")
    return mangled[1:] if has_prefix and " asm(" not in cursors.pretty_printed(kernel) else mangled


def _has_attributed_scope(declaration: Cursor) -> bool:
    """A namespace's attribute can set the visibility of all that is in it."""
    scope = cursors.parent(declaration)
    if scope.kind == cursors.TRANSLATION_UNIT:
        return False
    return cursors.has_attributes(scope) or _has_attributed_scope(scope)
