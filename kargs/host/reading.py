"""One host file to a module: parse it, then lower its functions and all that they refer to."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from glob import glob
from itertools import filterfalse

from kargs import rules
from kargs.calls import HOST_COMPILE, HostFile, HostStruct
from kargs.diagnostics import Diagnostic, Location
from kargs.errors import BuildError
from kargs.host import code
from kargs.host.mentions import is_khronos_header
from kargs.host.statements import lower_function, lower_variable
from kargs.host.symbols import FUNCTIONS, Symbols
from kargs.inputs.host_options import clang_arguments
from kargs.inputs.request import File
from kargs.inputs.wrappers import Wrapper
from kargs.libclang import cursors, diagnostics, loading, locations, syntax, types, units
from kargs.libclang.handles import Cursor, CXType, FileHandle, Unit

_FUNCTION_TEMPLATE, _CLASS_TEMPLATE, _PARTIAL_SPECIALIZATION = 30, 31, 32
_RECORDS = (cursors.STRUCT_DECL, cursors.CLASS_DECL, cursors.UNION_DECL)
_SCOPES = (cursors.NAMESPACE, cursors.LINKAGE_SPEC, cursors.UNEXPOSED_DECL)
_TYPEDEFS = (cursors.TYPEDEF_DECL, cursors.TYPE_ALIAS_DECL)
_GCC_OPENMP_HEADER = "/usr/lib*/gcc/*/*/include/omp.h"
# Options, definitions, kernels, and the names of files, macros and kernels.
_OF_INTEREST = re.compile(r"kernel\s|-D|-cl-|#\s*define|\.\w*cl\w*\b|^\w+$")
_MOST_ERRORS = 5
_STANDARD_HEADER = re.compile(r"[a-z_]+|(std\w+|string|assert|math|errno|time|features)\.h")


def read_module(file: File, options: Sequence[str], wrappers: Mapping[str, Wrapper]) -> code.Module:
    """Raises `BuildError` if the file does not parse."""
    unit = _parse(file, options)
    symbols = Symbols(unit, file.path, wrappers)
    errors = list(_errors(unit, symbols, file.path, options))
    if errors:
        raise BuildError(errors)
    outline = _Outline(symbols, file.path)
    outline.add_scope(units.root(unit), in_template=False)
    functions, variables = _lower(outline, symbols)
    # Options are often put together by variadic functions, whose calls are not lowered.
    quoted = re.findall(rb'"([^"\n]*-D[^"\n]*)"', file.data)
    strings = [*symbols.strings, *(each.decode(errors="replace") for each in quoted)]
    kept = tuple(filter(_OF_INTEREST.search, dict.fromkeys(strings)))
    read = HostFile(file.path, kept, outline.structs)
    return code.Module(read, functions, variables, units.address_bits(unit) // 8)


def _parse(file: File, options: Sequence[str]) -> Unit:
    if b"\0" in file.data.rstrip(b"\0"):
        message = "holds NUL bytes: it is UTF-16 or a binary file; save source as UTF-8"
        raise BuildError([rules.ENCODING.finding(message, file.path)])
    arguments = ["-resource-dir", os.path.dirname(loading.HEADERS), *clang_arguments(options)]
    # OpenMP's header comes with a compiler, and not with libclang.
    arguments += [f"-idirafter{os.path.dirname(each)}" for each in glob(_GCC_OPENMP_HEADER)[:1]]
    path = os.path.join(".", file.path) if file.path.startswith(("-", "@")) else file.path
    unit = units.parse(path, {path: file.data}, arguments)
    portable = [each for each in options if not each.startswith("-march=")]
    if unit is None and len(portable) < len(options):  # It is for another kind of processor.
        return _parse(file, portable)
    if unit is None:
        message = f"Clang cannot read it with the options {' '.join(options)}"
        raise BuildError([HOST_COMPILE.finding(message, file.path)])
    return unit


def _errors(
    unit: Unit, symbols: Symbols, path: str, options: Sequence[str]
) -> Iterator[Diagnostic]:
    found = [n for n in diagnostics.of_unit(unit) if diagnostics.severity(n) >= diagnostics.ERROR]
    for each in found[:_MOST_ERRORS]:
        message, place = diagnostics.message(each), symbols.location(diagnostics.location(each))
        hint = _hint(message, options) if each == found[0] else None
        message = f"{message}, so the calls in {path} were not checked"
        yield HOST_COMPILE.finding(message, place if place.line else path, hint=hint)


def _hint(message: str, options: Sequence[str]) -> str:
    missing = re.match(r"'(.+)' file not found", message)
    if missing and is_khronos_header(missing[1]):
        return "install Khronos's OpenCL headers, or give their folder with --host-options -I"
    if missing and missing[1].isalpha() and "-xc" in options:
        return "if it is C++ in spite of its name, say so with --host-options -xc++"
    if missing and _STANDARD_HEADER.fullmatch(missing[1]):
        return "host code needs the system's C and C++ headers, which come with its compiler"
    return "give the flags with which it is compiled, by -p BUILD_FOLDER or --host-options"


class _Outline:
    """The declarations from which lowering starts."""

    def __init__(self, symbols: Symbols, path: str) -> None:
        self.functions: list[Cursor] = []
        self.in_headers: list[Cursor] = []
        self.templates: list[Cursor] = []
        self.structs: dict[str, HostStruct] = {}
        self._symbols, self._path = symbols, path

    def add_scope(self, scope: Cursor, in_template: bool) -> None:
        for each in cursors.children(scope):
            where = cursors.location(each)
            if not syntax.is_in_system_header(where):
                file = locations.expansion_position(where)[0]
                if file and not is_khronos_header(self._symbols.path_of(file)):
                    self._add(each, file, in_template)

    def _add(self, declaration: Cursor, file: FileHandle, in_template: bool) -> None:
        kind, symbols = declaration.kind, self._symbols
        is_main = symbols.path_of(file) == self._path
        if kind in _SCOPES:
            self.add_scope(declaration, in_template)
        elif kind in (_CLASS_TEMPLATE, _PARTIAL_SPECIALIZATION):
            self.add_scope(declaration, in_template=True)
        elif kind in _RECORDS or kind in _TYPEDEFS:
            self._add_type(declaration, is_main, in_template)
        elif kind == cursors.VAR_DECL and is_main and not in_template:
            symbols.named(declaration)
        elif kind in (*FUNCTIONS, _FUNCTION_TEMPLATE) and syntax.is_definition(declaration):
            if in_template or kind == _FUNCTION_TEMPLATE or _is_in_template(declaration):
                self.templates += [declaration] * is_main
            elif is_main or symbols.has_opencl_calls(file):
                (self.functions if is_main else self.in_headers).append(declaration)

    def _add_type(self, declaration: Cursor, is_main: bool, in_template: bool) -> None:
        declared = cursors.type_of(declaration)
        if declaration.kind in _RECORDS:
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
    return [cursors.definition(method) for method in syntax.methods(instance)]


def _is_in_template(function: Cursor) -> bool:
    return cursors.parent(function).kind in (_CLASS_TEMPLATE, _PARTIAL_SPECIALIZATION)


def _is_in_lambda(function: Cursor) -> bool:
    owner = cursors.parent(function)
    return owner.kind in _RECORDS and cursors.is_unnamed(owner)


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
    lambdas = [each for each in outline.functions if _is_in_lambda(each)]
    for definitions in (filterfalse(_is_in_lambda, outline.functions), lambdas):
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
