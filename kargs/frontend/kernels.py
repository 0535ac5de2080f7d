"""The kernels that a parse defines, and the records that they reach."""

from kargs.frontend import attributes, codegen
from kargs.frontend.arguments import ArgumentReader
from kargs.frontend.hidden_names import with_probed_type_names
from kargs.frontend.layouts import TypeReader
from kargs.frontend.parsed import Parsed
from kargs.frontend.probes import Prober
from kargs.frozen import replace
from kargs.libclang import cursors
from kargs.libclang.functions import Function
from kargs.libclang.handles import Cursor
from kargs.model import Kernel, Record


def read_kernels(
    parsed: Parsed, prober: Prober, cxx: bool
) -> tuple[tuple[Kernel, ...], dict[str, Record], list[Cursor]]:
    """The kernels, their records, and the definition of each kernel."""
    type_reader = TypeReader(parsed)
    argument_reader = ArgumentReader(parsed, type_reader)
    namesakes: dict[bytes, list[Function]] = {}
    for function, _ in parsed.kernels:
        namesakes.setdefault(function.name, []).append(function)

    found: list[tuple[Cursor, Kernel]] = []
    attributed: list[tuple[Cursor, attributes.Printed]] = []
    declared: list[codegen.Declarations] = []
    for function, signature in parsed.kernels:
        if not function.is_definition or not _is_emitted(function, namesakes[function.name], cxx):
            continue
        cursor, name = function.cursor, function.name.decode()
        printed: attributes.Printed = {}
        declarations = _declarations(function, namesakes[function.name])
        has_attributes = function.attribute_count > 1  # `kernel` itself is one.
        has_visibility = function.has_visibility or (cxx and _has_attributed_scope(cursor))
        declared.append(codegen.Declarations(declarations, has_attributes, has_visibility))
        if has_attributes:
            printed = attributes.printed(map(cursors.pretty_printed, declarations))
            name = codegen.llvm_name(cursor)
        attributed.append((cursor, printed))
        arguments = argument_reader.of(cursor, signature)
        location, branch = parsed.location(cursor), type_reader.branches.in_signature(cursor)
        found.append((cursor, Kernel(name, arguments, location=location, unread_branch=branch)))

    kernels = codegen.annotated(with_probed_type_names(found, prober), declared, prober)
    if any(printed for _, printed in attributed):
        values = attributes.evaluate(attributed, prober)
        kernels = [replace(k, attributes=a) for k, a in zip(kernels, values, strict=True)]
    return tuple(kernels), type_reader.records(), [cursor for cursor, _ in found]


def _declarations(definition: Function, namesakes: list[Function]) -> list[Cursor]:
    """Its prototypes, then itself. What a later declaration adds, Clang ignores."""
    index = next(index for index, each in enumerate(namesakes) if each is definition)
    return [each.cursor for each in namesakes[: index + 1] if _are_one_function(each, definition)]


def _has_attributed_scope(declaration: Cursor) -> bool:
    """A namespace's attribute can set the visibility of all that is in it."""
    scope = cursors.parent(declaration)
    if scope.kind == cursors.TRANSLATION_UNIT:
        return False
    return cursors.has_attributes(scope) or _has_attributed_scope(scope)


def _are_one_function(one: Function, other: Function) -> bool:
    first = cursors.first_declaration
    return one is other or first(one.cursor).identity == first(other.cursor).identity


# Clang emits no entry point for an alias, or for an inline definition that is not external. C makes
# one external if a declaration at file scope is extern or not inline. With `gnu_inline`, it is
# external unless the definition itself is extern.
def _is_emitted(definition: Function, namesakes: list[Function], cxx: bool) -> bool:
    printed = cursors.pretty_printed(definition.cursor) if definition.attribute_count > 1 else ""
    if not cursors.is_inline(definition.cursor):
        return "__attribute__((alias(" not in printed
    if "((gnu_inline))" in printed:
        return not cursors.is_extern(definition.cursor)
    return not cxx and any(
        cursors.is_extern(each.cursor) or "inline " not in cursors.pretty_printed(each.cursor)
        for each in namesakes
        if _are_one_function(each, definition) and cursors.is_at_file_scope(each.cursor)
    )
