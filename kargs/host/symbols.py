"""What the code of one unit refers to: files, variables, fields and functions."""

import os
import re
from collections.abc import Mapping

from kargs.diagnostics import Location
from kargs.frozen import Frozen
from kargs.host import code
from kargs.host.mentions import is_khronos_header, mentions_opencl_call
from kargs.host.types import Types, field_key, is_standard, namespace_of
from kargs.inputs.wrappers import OPENCL_FUNCTIONS, Wrapper
from kargs.libclang import classes, cursors, locations, syntax, types
from kargs.libclang.handles import Cursor, CXLocation, CXType, FileHandle, Unit

METHODS = (cursors.CXX_METHOD, cursors.CONSTRUCTOR, classes.DESTRUCTOR, cursors.CONVERSION_FUNCTION)
FUNCTIONS = (cursors.FUNCTION_DECL, *METHODS)
RECORDS = (cursors.STRUCT_DECL, cursors.CLASS_DECL, cursors.UNION_DECL)
# Programs that load OpenCL at run time call it through pointers with names like these.
_LOADED_NAME = re.compile(
    r"(?:(?:\w*_|p|pfn|fp)?(?:clew|cl)|p|pfn|fp)([A-Z]\w+?)(?:_(?:pfn|ptr|fn|func|p))?"
)


class LibraryBodiesNeededError(Exception):
    """The code may mean more than a parse without the bodies in system headers can show."""


class Named(Frozen):
    """What a name in an expression stands for."""

    meaning: code.Code
    name: str
    is_reference: bool = False
    is_array: bool = False
    float_parameter: code.Code = None
    """The values of floats are not followed, but it matters where a wrapper's came from."""
    is_template_parameter: bool = False


class Callee(Frozen):
    cursor: Cursor
    name: str
    key: code.Key | None
    """None for a library's function, and for a pointer to a function."""
    wrapper: Wrapper | None
    namespace: str = ""
    owner: str = ""
    """The class of a method."""
    has_this: bool = False
    is_library: bool = False
    is_variadic: bool = False
    references: tuple[bool, ...] = ()
    """Whether each parameter is a reference."""
    writable: tuple[bool, ...] = ()
    returns_reference: bool = False
    handle_fields: tuple[code.Key, ...] = ()


class Symbols:
    def __init__(
        self, unit: Unit, path: str, wrappers: Mapping[str, Wrapper], has_library_bodies: bool
    ) -> None:
        self._has_library_bodies = has_library_bodies
        self.types = Types()
        self.waiting: list[Cursor] = []
        """The definitions of functions that were referred to, and are yet to be lowered."""
        self.variables: list[Cursor] = []
        """Likewise, those of variables outside functions."""
        self.strings: dict[str, None] = {}
        self.copies: dict[int, dict[code.Key, code.Variable]] = {}
        """For each lambda's class, what stands in its body for a variable captured by value."""
        self._unit, self._path = unit, path
        # A function is looked for by its own name and that of its class or namespace.
        self._wrappers = {"::".join(name.split("::")[-2:]): each for name, each in wrappers.items()}
        self._named: dict[int, Named] = {}
        self._callees: dict[int, Callee] = {}
        self._paths: dict[FileHandle | None, str] = {None: path}
        self._has_calls: dict[FileHandle | None, bool] = {None: False}

    def need_library_bodies(self) -> None:
        if not self._has_library_bodies:
            raise LibraryBodiesNeededError

    def location(self, where: CXLocation) -> Location:
        file, line, column, _ = locations.position(where)
        return Location(self.path_of(file), line, column)

    def path_of(self, file: FileHandle | None) -> str:
        if file is not None and file not in self._paths:
            self._paths[file] = _shown_path(locations.file_name(file), self._path)
        return self._paths[file]

    def is_main(self, file: FileHandle | None) -> bool:
        return self.path_of(file) == self._path

    def has_opencl_calls(self, file: FileHandle | None) -> bool:
        if file is not None and file not in self._has_calls:
            self._has_calls[file] = not is_khronos_header(
                self.path_of(file)
            ) and mentions_opencl_call(locations.file_contents(self._unit, file), self._wrappers)
        return self._has_calls[file]

    def is_library(self, declaration: Cursor, takes_kernels: bool = False) -> bool:
        """Whether it is not the program's. An installed library that handles kernels counts as the
        program's, so that it is followed like any other wrapper."""
        file = locations.expansion_position(cursors.location(declaration))[0]
        if file is None or is_khronos_header(self.path_of(file)):
            return True
        if not _is_in_system_header(declaration):
            return False
        if self.has_opencl_calls(file) or (takes_kernels and not is_standard(declaration)):
            self.need_library_bodies()
            return False
        return True

    def key(self, declaration: Cursor) -> code.Key:
        name = syntax.unified_name(declaration)
        if syntax.has_external_linkage(declaration):
            return name
        # Lambdas that one macro makes would share Clang's name.
        return f"{name} {cursors.first_declaration(declaration).identity} {self._path}"

    def named(self, declaration: Cursor) -> Named:
        found = self._named.get(declaration.identity)
        if found is None:
            found = self._named[declaration.identity] = self._meaning(declaration)
        return found

    def variable(self, declaration: Cursor) -> code.Variable:
        if declaration.kind == cursors.VAR_DECL and syntax.has_static_storage(declaration):
            is_external = syntax.has_external_linkage(declaration)
            return code.Variable(self.key(declaration), is_static=True, is_external=is_external)
        return code.Variable(f"{declaration.identity} {self._path}")

    def _meaning(self, declaration: Cursor) -> Named:
        kind, name = declaration.kind, cursors.spelling(declaration)
        if kind == cursors.ENUM_CONSTANT_DECL:
            return Named(code.Constant(cursors.signed_enumerator_value(declaration)), name)
        if kind in FUNCTIONS:
            key = self.callee(declaration).key
            return Named(code.FunctionValue(key) if key else None, name)
        if kind not in (cursors.VAR_DECL, cursors.PARM_DECL, cursors.FIELD_DECL):
            # In an instance, the name of a template's parameter refers to no declaration.
            return Named(None, name, is_template_parameter=kind in syntax.INVALID)
        written = cursors.type_of(declaration)
        actual = types.canonical(written)
        is_reference = actual.kind in types.REFERENCES
        held = types.pointee(actual) if is_reference else actual
        is_array = held.kind in types.ARRAYS and (is_reference or kind != cursors.PARM_DECL)
        if held.kind in (types.FLOAT, types.DOUBLE):
            parameter = self.variable(declaration) if kind == cursors.PARM_DECL else None
            place = code.Target(parameter) if parameter and is_reference else parameter
            return Named(None, name, float_parameter=place)
        if kind == cursors.FIELD_DECL:
            if name == "second" and namespace_of(declaration) == "std":
                return Named(code.THIS, name)  # An entry of a map stands for its value.
            return Named(code.Member(None, field_key(declaration)), name, is_reference, is_array)
        if kind == cursors.VAR_DECL and types.is_const(actual):
            if name == "NullRange":
                return Named(code.Builtin("range", ()), name)
            definition = cursors.definition(declaration)
            value = syntax.integer_value(definition if definition.kind == kind else declaration)
            if value is not None:
                return Named(code.Constant(value), name)
        variable = self.variable(declaration)
        if variable.is_static and cursors.parent(declaration).kind not in FUNCTIONS:
            definition = cursors.definition(declaration)
            if definition.kind == kind and not _is_in_system_header(definition):
                self.variables.append(definition)
        return Named(variable, name, is_reference, is_array)

    def callee(self, declaration: Cursor) -> Callee:
        found = self._callees.get(declaration.identity)
        if found is None:
            found = self._callees[declaration.identity] = self._described(declaration)
        return found

    def default_constructor(self, record: Cursor) -> Callee:
        """Clang declares an implicit one only where it is used, so the class stands for it."""
        self.waiting.append(record)
        return Callee(record, cursors.spelling(record), self.key(record), None)

    def wrapper(self, name: str) -> Wrapper | None:
        loaded = _LOADED_NAME.fullmatch(name)
        return self._wrappers.get(name) or (loaded and OPENCL_FUNCTIONS.get("cl" + loaded[1]))

    def wrapper_of(self, function: Cursor) -> Wrapper | None:
        """One that is only named after an OpenCL call, as `checked_clSetKernelArg`, is none."""
        name, owner = cursors.spelling(function), cursors.spelling(cursors.parent(function))
        found = self._wrappers.get(f"{owner}::{name}") or self._wrappers.get(name)
        if found is None and (found := self.wrapper(name)):
            count = syntax.argument_count(function)
            is_undeclared = count == 0 and name in OPENCL_FUNCTIONS  # Old C allows that.
            return found if is_undeclared or count == len(found.parameters) else None
        return found

    def _described(self, declaration: Cursor) -> Callee:
        name, kind = cursors.spelling(declaration), declaration.kind
        if kind not in FUNCTIONS:
            return Callee(declaration, name, None, self.wrapper(name))
        owner = cursors.spelling(cursors.parent(declaration))
        wrapper, namespace = self.wrapper_of(declaration), namespace_of(declaration)
        parameters = [
            types.canonical(cursors.type_of(each)) for each in cursors.arguments(declaration)
        ]
        has_this = kind in METHODS and not syntax.is_static_method(declaration)
        reached = [*parameters, *[cursors.type_of(cursors.parent(declaration))] * has_this]
        handle_fields = sum(map(self.types.handle_fields, reached), ())
        takes_kernels = bool(handle_fields) or any(map(self.types.holds_kernel, parameters))
        is_library = name.startswith("__builtin") or self.is_library(declaration, takes_kernels)
        if not is_library and not wrapper:
            definition = cursors.definition(declaration)
            is_implicit = kind == cursors.CONSTRUCTOR and definition.kind != kind
            if definition.kind == kind or (is_implicit and not cursors.arguments(declaration)):
                self.waiting.append(declaration if is_implicit else definition)
        return Callee(
            declaration,
            name,
            None if is_library or wrapper else self.key(declaration),
            wrapper,
            namespace,
            owner if kind in METHODS else "",
            has_this,
            is_library,
            syntax.is_variadic(declaration),
            tuple(each.kind in types.REFERENCES for each in parameters),
            tuple(map(_is_writable, parameters)),
            types.canonical(syntax.result_type(declaration)).kind in types.REFERENCES,
            handle_fields,
        )


def _is_writable(parameter: CXType) -> bool:
    if parameter.kind in types.ARRAYS:
        return not types.is_const(parameter)
    is_indirect = parameter.kind in (types.POINTER, types.LVALUEREFERENCE)
    target = types.pointee(parameter)
    is_handle = target.kind == types.RECORD and types.size_of(target) is None
    return is_indirect and not is_handle and not types.is_const(target)


def _is_in_system_header(declaration: Cursor) -> bool:
    return syntax.is_in_system_header(cursors.location(declaration))


def _shown_path(path: str, main_path: str) -> str:
    """A header has one name, however each host file reaches it."""
    if path == main_path:
        return path
    whole = os.path.realpath(path) if os.pardir in path else os.path.abspath(path)
    return os.path.relpath(whole) if whole.startswith(os.getcwd() + os.sep) else whole
