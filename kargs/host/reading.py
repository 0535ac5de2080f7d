"""One host file to a module: parse it, then lower its functions and all that they refer to."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from kargs.calls import HostFile, HostStruct
from kargs.diagnostics import Location
from kargs.errors import BuildError
from kargs.host import code, parsing
from kargs.host.mentions import is_khronos_header
from kargs.host.statements import lower_function, lower_variable
from kargs.host.symbols import FUNCTIONS, RECORDS, LibraryBodiesNeededError, Symbols
from kargs.inputs.request import File
from kargs.inputs.wrappers import Wrapper
from kargs.libclang import cursors, locations, syntax, types, units
from kargs.libclang.handles import Cursor, CXType, FileHandle, Unit

_FUNCTION_TEMPLATE, _CLASS_TEMPLATE, _PARTIAL_SPECIALIZATION = 30, 31, 32
_SCOPES = (cursors.NAMESPACE, cursors.LINKAGE_SPEC, cursors.UNEXPOSED_DECL)
_TYPEDEFS = (cursors.TYPEDEF_DECL, cursors.TYPE_ALIAS_DECL)
# Options, definitions, kernels, and the names of files, macros and kernels.
_OF_INTEREST = re.compile(r"kernel\s|-D|-cl-|#\s*define|\.\w*cl\w*\b|^\w+$")


def read_module(file: File, options: Sequence[str], wrappers: Mapping[str, Wrapper]) -> code.Module:
    """Raises `BuildError` if the file does not parse."""
    if unit := parsing.parse_without_library_bodies(file, options):
        with suppress(LibraryBodiesNeededError):
            return _module(file, unit, Symbols(unit, file.path, wrappers, has_library_bodies=False))
    unit = parsing.parse(file, options)
    symbols = Symbols(unit, file.path, wrappers, has_library_bodies=True)
    if errors := list(parsing.errors(unit, symbols, file.path, options)):
        raise BuildError(errors)
    return _module(file, unit, symbols)


def _module(file: File, unit: Unit, symbols: Symbols) -> code.Module:
    outline = _Outline(symbols)
    outline.add_scope(units.root(unit), in_template=False)
    functions, variables = _lower(outline, symbols)
    # Options are often put together by variadic functions, whose calls are not lowered.
    quoted = re.findall(rb'"([^"\n]*-D[^"\n]*)"', file.data)
    strings = [*symbols.strings, *(each.decode(errors="replace") for each in quoted)]
    kept = tuple(filter(_OF_INTEREST.search, dict.fromkeys(strings)))
    read = HostFile(file.path, kept, outline.structs)
    pointer_size, defined = units.address_bits(unit) // 8, frozenset(outline.defined)
    return code.Module(read, functions, variables, pointer_size, defined, outline.declared)


class _Outline:
    """The declarations from which lowering starts."""

    def __init__(self, symbols: Symbols) -> None:
        self.functions: list[Cursor] = []
        self.lambdas: list[Cursor] = []
        """The instances of generic lambdas."""
        self.in_headers: list[Cursor] = []
        self.templates: list[Cursor] = []
        self.structs: dict[str, HostStruct] = {}
        self.defined: set[code.Key] = set()
        self.declared: dict[code.Key, str] = {}
        self._symbols = symbols

    def add_scope(self, scope: Cursor, in_template: bool) -> None:
        for each in cursors.children(scope):
            where = cursors.location(each)
            if not syntax.is_in_system_header(where):
                file = locations.expansion_position(where)[0]
                if file and not is_khronos_header(self._symbols.path_of(file)):
                    self._add(each, file, in_template)

    def _add(self, declaration: Cursor, file: FileHandle, in_template: bool) -> None:
        kind, symbols = declaration.kind, self._symbols
        is_main = symbols.is_main(file)
        if kind in _SCOPES:
            self.add_scope(declaration, in_template)
        elif kind in (_CLASS_TEMPLATE, _PARTIAL_SPECIALIZATION):
            self.add_scope(declaration, in_template=True)
        elif kind in RECORDS or kind in _TYPEDEFS:
            self._add_type(declaration, is_main, in_template)
        elif kind == cursors.VAR_DECL and not in_template:
            self._add_variable(declaration, is_main)
        elif kind in (*FUNCTIONS, _FUNCTION_TEMPLATE) and syntax.is_definition(declaration):
            if in_template or kind == _FUNCTION_TEMPLATE or _is_in_template(declaration):
                if is_main or symbols.has_opencl_calls(file):
                    symbols.need_library_bodies()  # Only they may make some of its instances.
                self.templates += [declaration] * is_main
            elif is_main:
                (self.lambdas if _is_in_lambda(declaration) else self.functions).append(declaration)
            elif symbols.has_opencl_calls(file):
                self.in_headers.append(declaration)

    def _add_variable(self, declaration: Cursor, is_main: bool) -> None:
        key = self._symbols.key(declaration)
        if cursors.is_extern(declaration) and not syntax.is_definition(declaration):
            self.declared[key] = cursors.spelling(declaration)
        else:
            self.defined.add(key)
        if is_main:
            self._symbols.named(declaration)

    def _add_type(self, declaration: Cursor, is_main: bool, in_template: bool) -> None:
        declared = cursors.type_of(declaration)
        if declaration.kind in RECORDS:
            self.add_scope(declaration, in_template)
            if is_main and syntax.template_of(declaration).kind not in syntax.INVALID:
                self.functions += filter(syntax.is_definition, _definitions(declared))
        actual = types.canonical(declared)
        if actual.kind == types.RECORD and not in_template and syntax.is_plain_data(actual):
            location = self._symbols.location(cursors.location(types.definition_of(actual)))
            held = self._symbols.types.of(declared)
            self.structs[cursors.spelling(declaration)] = HostStruct(held, location)


def _definitions(instance: CXType) -> list[Cursor]:
    """Of the methods of an explicit instance of a class template."""
    return [cursors.definition(method) for method in types.methods(instance)]


def _is_in_template(function: Cursor) -> bool:
    return cursors.parent(function).kind in (_CLASS_TEMPLATE, _PARTIAL_SPECIALIZATION)


def _is_in_lambda(function: Cursor) -> bool:
    owner = cursors.parent(function)
    return owner.kind in RECORDS and cursors.is_unnamed(owner)


def _lower(
    outline: _Outline, symbols: Symbols
) -> tuple[dict[code.Key, code.Function], tuple[code.Code, ...]]:
    functions: dict[code.Key, code.Function] = {}
    variables: dict[int, code.Code] = {}
    lowered: set[Location] = set()

    def add(definition: Cursor, is_entry: bool) -> None:
        if symbols.key(definition) not in functions and not symbols.wrapper_of(definition):
            function = lower_function(definition, symbols, is_entry)
            functions[function.key] = function
            lowered.add(symbols.location(cursors.location(definition)))

    def add_what_is_referred_to() -> None:
        while symbols.waiting or symbols.variables:
            if symbols.waiting:
                definition = symbols.waiting.pop()
                add(definition, not syntax.is_in_system_header(cursors.location(definition)))
            elif (variable := symbols.variables.pop()).identity not in variables:
                variables[variable.identity] = lower_variable(variable, symbols)

    # An instance of a generic lambda waits for the function that says what it captures.
    for definitions in (outline.functions, outline.lambdas):
        for definition in definitions:
            add(definition, is_entry=True)
        add_what_is_referred_to()
    for definition in outline.in_headers:  # Of these, only an override can run without a call.
        if syntax.is_virtual_method(definition):
            add(definition, is_entry=True)
    add_what_is_referred_to()
    for template in outline.templates:  # One without an instance is read as far as it can be.
        if symbols.location(cursors.location(template)) not in lowered:
            add(template, is_entry=True)
            add_what_is_referred_to()
    return functions, tuple(variables.values())
