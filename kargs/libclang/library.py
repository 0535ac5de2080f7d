"""libclang as `clang.cindex` loads it, with the calls that cindex lacks or cannot decode.

The frontend calls `lib` directly: cindex's classes triple the cost of a call, and raise on text
that is not UTF-8.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    byref,
    c_char_p,
    c_int,
    c_size_t,
    c_uint,
    c_void_p,
    cast,
    sizeof,
    string_at,
)
from typing import Any, NamedTuple, TypeAlias

from kargs.errors import UsageError

Cursor: TypeAlias = Any
CXType: TypeAlias = Any
CXLocation: TypeAlias = Any
Unit: TypeAlias = Any

_REINSTALL = (
    "kargs needs libclang 22, from the libclang-ng wheel. The wheels `libclang` and `clang` "
    "overwrite it: run `pip uninstall libclang clang libclang-ng`, then "
    "`pip install 'libclang-ng==22.*'`, and unset any LIBCLANG_* variable"
)

# A worker has a large stack and may die, so Clang's own threads and crash recovery only cost time.
os.environ.update(LIBCLANG_NOTHREADS="1", LIBCLANG_DISABLE_CRASH_RECOVERY="1")
for _variable in ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"):  # for the host's compiler
    os.environ.pop(_variable, None)

try:
    import clang.cindex

    cindex: Any = clang.cindex

    lib: Any = cindex.conf.lib
    HEADERS: str = os.path.join(cindex.Config.resource_dir, "include")
except Exception as error:  # each of those wheels fails in a way of its own
    raise UsageError(f"cannot load libclang ({error}). {_REINSTALL}") from None


class _String(Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class _Entity(Structure):
    _fields_ = (("kind", c_int), ("template_and_language", c_int * 2), ("name", c_char_p))


class _Declaration(Structure):
    _fields_ = (
        ("entity", POINTER(_Entity)),
        ("cursor", cindex.Cursor),
        ("location_and_containers", c_void_p * 5),
        ("is_redeclaration", c_int),
        ("is_definition", c_int),
        ("is_container", c_int),
        ("as_container", c_void_p),
        ("is_implicit", c_int),
        ("attributes", c_void_p),
        ("attribute_count", c_uint),
    )


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    function = lib[f"clang_{name}"]  # a copy, so cindex keeps its own prototype
    function.restype, function.argtypes = result, arguments
    return function


_c_string = _declare("getCString", c_char_p, _String)
_dispose_string = _declare("disposeString", None, _String)


def _returning_text(name: str, *arguments: Any) -> Callable[..., str]:
    function = _declare(name, _String, *arguments)

    def call(*values: Any) -> str:
        string = function(*values)
        data: bytes = _c_string(string) or b""
        _dispose_string(string)
        return data.decode(errors="surrogateescape")

    return call


if " version 22." not in (_version := _returning_text("getClangVersion")()):
    raise UsageError(f"{_version} was loaded. {_REINSTALL}")

_OUT = POINTER(c_uint)
spelling = _returning_text("getCursorSpelling", cindex.Cursor)
display_name = _returning_text("getCursorDisplayName", cindex.Cursor)
mangled_name = _returning_text("Cursor_getMangling", cindex.Cursor)
type_spelling = _returning_text("getTypeSpelling", cindex.Type)
file_name = _returning_text("getFileName", c_void_p)
diagnostic_text = _returning_text("getDiagnosticSpelling", cindex.Diagnostic)
diagnostic_option = _returning_text("getDiagnosticOption", cindex.Diagnostic, c_void_p)
unqualified = _declare("getUnqualifiedType", cindex.Type, cindex.Type)
modified = _declare("Type_getModifiedType", cindex.Type, cindex.Type)
is_invalid = _declare("isInvalidDeclaration", c_uint, cindex.Cursor)
is_inline = _declare("Cursor_isFunctionInlined", c_uint, cindex.Cursor)
atomic_value = _declare("Type_getValueType", cindex.Type, cindex.Type)
_pretty = _returning_text("getCursorPrettyPrinted", cindex.Cursor, cindex.PrintingPolicy)
_file_location, _spelling_location = (
    _declare(name, None, cindex.SourceLocation, POINTER(c_void_p), _OUT, _OUT, _OUT)
    for name in ("getFileLocation", "getSpellingLocation")
)
_presumed_location = _declare(
    "getPresumedLocation", None, cindex.SourceLocation, POINTER(_String), _OUT, _OUT
)
_location_at = _declare(
    "getLocation", cindex.SourceLocation, cindex.TranslationUnit, c_void_p, c_uint, c_uint
)
_file_contents = _declare(
    "getFileContents", c_void_p, cindex.TranslationUnit, c_void_p, POINTER(c_size_t)
)
_target_info = _declare("getTranslationUnitTargetInfo", c_void_p, cindex.TranslationUnit)
_pointer_width = _declare("TargetInfo_getPointerWidth", c_int, c_void_p)
_dispose_target_info = _declare("TargetInfo_dispose", None, c_void_p)
_index_unit = _declare(
    "indexTranslationUnit", c_int, *[c_void_p] * 3, c_uint, c_uint, cindex.TranslationUnit
)

_index = cindex.Index.create(excludeDecls=True)  # those of a precompiled header
_index_action = _declare("IndexAction_create", c_void_p, cindex.Index)(_index)

SKIP_BODIES, FOR_PRECOMPILING = 0x40, 0x12
_KEEP_ATTRIBUTED_TYPES = 0x1000


def parse(main: str, files: Mapping[str, bytes], arguments: Sequence[str], flags: int) -> Unit:
    """Parse `main`, reading `files` in place of the disk's. None if Clang refuses to start."""
    words = (c_char_p * len(arguments))(*map(os.fsencode, arguments))
    flags |= _KEEP_ATTRIBUTED_TYPES
    pointer = lib.clang_parseTranslationUnit(
        _index, os.fsencode(main), words, len(words), _unsaved(files), len(files), flags
    )
    return cindex.TranslationUnit(pointer, _index) if pointer else None


def reparse(unit: Unit, files: Mapping[str, bytes]) -> bool:
    return not lib.clang_reparseTranslationUnit(unit, len(files), _unsaved(files), 0)


def save(unit: Unit, path: str) -> None:
    if lib.clang_saveTranslationUnit(unit, os.fsencode(path), 0):
        raise OSError(f"cannot write {path}")


def _unsaved(files: Mapping[str, bytes]) -> Any:
    named = [(os.fsencode(path), data) for path, data in files.items()]
    return cindex.TranslationUnit.process_unsaved_files(named)


def address_bits(unit: Unit) -> int:
    target = _target_info(unit)
    bits: int = _pointer_width(target)
    _dispose_target_info(target)
    return bits


def diagnostics(unit: Unit) -> list[Any]:
    # clang_getDiagnostic would copy the whole set again for each one that has notes.
    found = _diagnostic_set(unit)
    count = lib.clang_getNumDiagnosticsInSet(found)
    return [cindex.Diagnostic(lib.clang_getDiagnosticInSet(found, n)) for n in range(count)]


def notes(diagnostic: Any) -> list[Any]:
    """Less the chain of includes, which can be 200 long and adds nothing to the file's name."""
    return [n for n in diagnostic.children if not diagnostic_text(n).startswith("in file included")]


_diagnostic_set = _declare("getDiagnosticSetFromTU", cindex.c_object_p, cindex.TranslationUnit)
_file, _line, _column, _offset = c_void_p(), c_uint(), c_uint(), c_uint()
_POSITION = tuple(map(byref, (_file, _line, _column, _offset)))


def position(location: CXLocation) -> tuple[int | None, int, int, int]:
    """The file's handle, the line, the column and the offset where a location was written."""
    _file_location(location, *_POSITION)
    return _file.value, _line.value, _column.value, _offset.value


def spelled_at(unit: Unit, location: CXLocation, size: int) -> bytes | None:
    """The text that a token came from, in a macro's definition if need be. None for an option's."""
    _spelling_location(location, *_POSITION)
    start = _offset.value
    return file_contents(unit, _file.value, start, start + size) if _file.value else None


def presumed_position(unit: Unit, file: int, line: int, column: int) -> tuple[str, int]:
    """The name and line that `#line` directives give to a position."""
    name = _String()
    _presumed_location(_location_at(unit, file, line, column), name, _line, None)
    path = os.fsdecode(_c_string(name) or b"")
    _dispose_string(name)
    return path, _line.value


def file_contents(unit: Unit, file: int, start: int = 0, end: int | None = None) -> bytes:
    size = c_size_t()
    address = _file_contents(unit, file, size)
    end = size.value if end is None else min(end, size.value)
    return string_at(address + start, max(end - start, 0)) if address else b""


def inclusions(unit: Unit) -> list[tuple[int, list[CXLocation]]]:
    """Each included file, as often as it is read, with the includes that led to it."""
    found: list[tuple[int, list[CXLocation]]] = []
    _inclusions(unit, _collect_inclusion, found)
    return found


@CFUNCTYPE(None, c_void_p, POINTER(cindex.SourceLocation), c_uint, cindex.py_object)
def _collect_inclusion(file: int, chain: Any, depth: int, found: list[object]) -> None:
    if depth:
        found.append((file, list(map(cindex.SourceLocation.from_buffer_copy, chain[:depth]))))


_inclusions = _declare("getInclusions", None, cindex.TranslationUnit, c_void_p, cindex.py_object)


def pretty_printed(cursor: Cursor) -> str:
    """A declaration as Clang prints it, macros expanded, without its body."""
    policy = cindex.PrintingPolicy.create(cursor)
    policy.set_property(cindex.PrintingPolicyProperty.TerseOutput, True)
    return _pretty(cursor, policy)


@cindex.cursor_visit_callback
def _collect_child(child: Cursor, _parent: Cursor, found: list[Cursor]) -> int:
    found.append(child)
    return 1  # go on to the next sibling


@cindex.fields_visit_callback
def _collect_member(member: Cursor, found: list[Cursor]) -> int:
    found.append(member)
    return 1


def children(cursor: Cursor) -> list[Cursor]:
    found: list[Cursor] = []
    lib.clang_visitChildren(cursor, _collect_child, found)
    return found


def members(record: CXType) -> tuple[list[Cursor], list[Cursor]]:
    """A record's base classes and fields, which `children` misses in a template's instance."""
    bases: list[Cursor] = []
    fields: list[Cursor] = []
    lib.clang_visitCXXBaseClasses(record, _collect_member, bases)
    lib.clang_Type_visitFields(record, _collect_member, fields)
    return bases, fields


class Function(NamedTuple):
    name: bytes
    cursor: Cursor
    is_definition: bool
    attribute_count: int


_FUNCTION_ENTITY = 2
_functions: list[Function] = []


@CFUNCTYPE(None, c_void_p, POINTER(_Declaration))
def _collect_function(_data: int, pointer: Any) -> None:
    found = pointer[0]
    if found.attribute_count and (entity := found.entity[0]).kind == _FUNCTION_ENTITY:
        cursor = cindex.Cursor.from_buffer_copy(found.cursor)
        _functions.append(Function(entity.name, cursor, found.is_definition, found.attribute_count))


_CALLBACKS = (c_void_p * 8)(*[None] * 6, cast(_collect_function, c_void_p))


def functions_with_attributes(unit: Unit) -> list[Function]:
    """In source order. Only the indexer knows a definition whose body was skipped for one."""
    _functions.clear()
    _index_unit(_index_action, None, _CALLBACKS, sizeof(_CALLBACKS), 0, unit)
    return _functions.copy()


def kernel_type(function: Function) -> str | None:
    """The spelling of a kernel's canonical type, which alone shows that it is one."""
    spelled = type_spelling(lib.clang_getCanonicalType(lib.clang_getCursorType(function.cursor)))
    return spelled if "__attribute__((device_kernel))" in spelled else None


def definition_of(record: CXType) -> Cursor:
    """A type may name an earlier declaration, on which some calls crash."""
    declaration = lib.clang_getTypeDeclaration(record)
    definition = lib.clang_getCursorDefinition(declaration)
    return definition if definition._kind_id == declaration._kind_id else declaration


@cindex.cursor_visit_callback
def _collect_reference(child: Cursor, _parent: Cursor, found: list[Cursor]) -> int:
    if child._kind_id in _REFERENCES:
        found.append(lib.clang_getCursorReferenced(child))
    return 2  # go on to its children


_REFERENCES = (cindex.CursorKind.DECL_REF_EXPR.value, cindex.CursorKind.CALL_EXPR.value)


def referenced(cursor: Cursor) -> list[Cursor]:
    """What the code under `cursor` names or calls."""
    found: list[Cursor] = []
    lib.clang_visitChildren(cursor, _collect_reference, found)
    return found


def bodies_under(declaration: Cursor) -> Iterator[Cursor]:
    for child in children(declaration):
        if child._kind_id == _BODY:
            yield child
        elif child._kind_id < _FIRST_REFERENCE:
            yield from bodies_under(child)


_BODY = cindex.CursorKind.COMPOUND_STMT.value
_FIRST_REFERENCE = cindex.CursorKind.OBJC_SUPER_CLASS_REF.value  # declarations' kinds come first
