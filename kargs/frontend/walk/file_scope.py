"""The declarations outside bodies that matter to a linker."""

from kargs.bodies import Constant, FileScope
from kargs.frontend.layouts import address_space
from kargs.frontend.parsed import Parsed
from kargs.libclang import cursors, functions, locations, syntax, types
from kargs.libclang.handles import Cursor


def read_file_scope(parsed: Parsed) -> tuple[FileScope, list[Cursor]]:
    """Also returns the functions that the source itself defines for other programs to call."""
    precompiled = parsed.precompiled_scope or FileScope()
    constants, names, exported = list(precompiled.constants), set(precompiled.functions), []
    for cursor, is_definition in functions.all_declarations(parsed.unit):
        if cursor.kind == cursors.VAR_DECL:
            found = constant_of(parsed, cursor) if is_definition else None
            if found and found.is_external:
                constants.append(found)
        elif cursor.kind == cursors.FUNCTION_DECL and _is_external(cursor):
            names.add(cursors.spelling(cursor))
            file = locations.position(cursors.location(cursor))[0] if is_definition else None
            if file and not parsed.path(file):
                exported.append(cursor)
    return FileScope(tuple(constants), frozenset(names)), exported


def constant_of(parsed: Parsed, variable: Cursor) -> Constant | None:
    """None for a variable of another address space, or a sampler, which takes no memory."""
    held = types.canonical(cursors.type_of(variable))
    if address_space(held) != "constant" or held.kind == types.OCLSAMPLER:
        return None
    location, is_external = parsed.location(variable), syntax.has_external_linkage(variable)
    return Constant(cursors.spelling(variable), location, types.size_of(held) or 0, is_external)


def _is_external(function: Cursor) -> bool:
    if not syntax.has_external_linkage(function):
        return False
    if not cursors.is_inline(function) or cursors.is_extern(function):
        return True
    # Clang calls a declaration inline if an earlier one is, so only its text shows what it says.
    is_first = cursors.first_declaration(function).identity == function.identity
    return not is_first and "inline " not in cursors.pretty_printed(function)
