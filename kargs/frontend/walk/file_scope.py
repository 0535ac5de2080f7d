"""The declarations outside bodies that matter to a linker."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from kargs.bodies import Constant, FileScope
from kargs.frontend.layouts import address_space
from kargs.frontend.parsed import Parsed
from kargs.libclang import cursors, functions, locations, syntax, types
from kargs.libclang.handles import Cursor


class Declarations:
    """Those of one parse, with what its precompiled header declared."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self._precompiled = parsed.precompiled.scope or FileScope()
        found = functions.all_declarations(parsed.unit)
        self.functions = [each for each, _ in found if each.kind == cursors.FUNCTION_DECL]
        """Each declaration of a function, but for those in the precompiled header."""
        self._definitions = [each for each, is_definition in found if is_definition]

    def external_constants(self) -> tuple[Constant, ...]:
        variables = (each for each in self._definitions if each.kind == cursors.VAR_DECL)
        own = (constant_of(self._parsed, each) for each in variables)
        return (*self._precompiled.constants, *(each for each in own if each and each.is_external))

    @cached_property
    def external_functions(self) -> frozenset[str]:
        own = {cursors.spelling(each) for each in self.functions if _is_external(each)}
        return self._precompiled.functions | own

    def exported_besides(self, kernels: Sequence[Cursor]) -> Iterator[Cursor]:
        """The functions that the source itself, not a header, defines for others to call."""
        known = {kernel.identity for kernel in kernels}
        for each in self._definitions:
            if each.kind == cursors.FUNCTION_DECL and each.identity not in known:
                file = locations.position(cursors.location(each))[0]
                if file and not self._parsed.path(file) and _is_external(each):
                    yield each


def read_file_scope(parsed: Parsed) -> FileScope:
    declarations = Declarations(parsed)
    return FileScope(declarations.external_constants(), declarations.external_functions)


def constant_of(parsed: Parsed, variable: Cursor) -> Constant | None:
    """None for a variable of another address space, or a sampler, which takes no memory."""
    held = types.canonical(cursors.type_of(variable))
    if address_space(held) != "constant" or held.kind == types.OCLSAMPLER:
        return None
    location, is_external = parsed.location(variable), syntax.has_external_linkage(variable)
    return Constant(cursors.spelling(variable), location, types.size_of(held) or 0, is_external)


def _is_external(function: Cursor) -> bool:
    if not (syntax.has_external_linkage(function) and cursors.is_at_file_scope(function)):
        return False
    if not cursors.is_inline(function) or cursors.is_extern(function):
        return True
    is_first = cursors.first_declaration(function).identity == function.identity
    return not is_first and not cursors.says_inline(function)
