"""The kernels that a parse defines, and the records that they reach."""

from collections.abc import Callable

from kargs.frontend import attributes
from kargs.frontend.arguments import Arguments
from kargs.frontend.layouts import Types
from kargs.frontend.local_memory import local_memory
from kargs.frontend.parsed import Parsed, kernel_type
from kargs.frozen import replace
from kargs.libclang import cursors
from kargs.libclang.functions import Function
from kargs.libclang.handles import Cursor
from kargs.model import Kernel, Record


def read_kernels(
    parsed: Parsed, target: str, cxx: bool, bodies: bool, parse_with: Callable[[bytes], Parsed]
) -> tuple[tuple[Kernel, ...], dict[str, Record]]:
    """`parse_with` parses the same source with some text after it."""
    known = Types(parsed)
    arguments = Arguments(parsed, known, target)
    declared: dict[bytes, list[Function]] = {}
    for function in parsed.functions:
        declared.setdefault(function.name, []).append(function)

    kernels: list[Kernel] = []
    attributed: list[tuple[Cursor, attributes.Printed]] = []
    for function in parsed.functions:
        resolved = kernel_type(function) if function.is_definition else None
        if not resolved or not _is_emitted(function, declared[function.name], cxx):
            continue
        cursor, name = function.cursor, function.name.decode()
        printed: attributes.Printed = {}
        if function.attribute_count > 1:  # `kernel` is one
            earlier = _declarations(function, declared[function.name])
            printed = attributes.printed(map(cursors.pretty_printed, earlier))
            name = cursors.mangled_name(cursor)  # `overloadable` and `asm` change it
        attributed.append((cursor, printed))
        found = arguments.of(cursor, resolved)
        kernels.append(Kernel(name, found, location=parsed.location(cursor)))

    records = known.records()
    if bodies:
        sizes = local_memory([cursor for cursor, _ in attributed])
        kernels = [replace(k, local_memory=n) for k, n in zip(kernels, sizes, strict=True)]
    if any(printed for _, printed in attributed):
        values = attributes.evaluate(attributed, parse_with)
        kernels = [replace(k, attributes=a) for k, a in zip(kernels, values, strict=True)]
    return tuple(kernels), records


def _declarations(definition: Function, namesakes: list[Function]) -> list[Cursor]:
    """Its prototypes, then itself. What a later declaration adds, Clang ignores."""
    index = next(index for index, each in enumerate(namesakes) if each is definition)
    return [each.cursor for each in namesakes[: index + 1] if _same(each, definition)]


def _same(one: Function, other: Function) -> bool:
    first = cursors.first_declaration
    return one is other or first(one.cursor).identity == first(other.cursor).identity


# An alias is no entry point. Nor is an inline definition, unless C makes it external: by one more
# declaration that is extern or not inline, or under GNU's rule by not being extern.
def _is_emitted(definition: Function, namesakes: list[Function], cxx: bool) -> bool:
    printed = cursors.pretty_printed(definition.cursor) if definition.attribute_count > 1 else ""
    if not cursors.is_inline(definition.cursor):
        return "__attribute__((alias(" not in printed
    if "((gnu_inline))" in printed:
        return not cursors.is_extern(definition.cursor)
    return not cxx and any(
        cursors.is_extern(each.cursor) or "inline " not in cursors.pretty_printed(each.cursor)
        for each in namesakes
        if _same(each, definition)
    )
