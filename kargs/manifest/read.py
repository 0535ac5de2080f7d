"""A manifest back to its programs. Keys that this release does not know are passed over.

What each key may hold is worked out from the annotations of the model's records.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from graphlib import CycleError, TopologicalSorter
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from kargs.diagnostics import UNSAVED
from kargs.errors import KargsError
from kargs.frozen import Frozen, replace
from kargs.manifest import FORMAT
from kargs.model import Argument, Field, Program, Record, Type
from kargs.text import lone_surrogate

Reader = Callable[[Any], Any]
_REQUIRED = object()
_ABOVE_ZERO = ("align", "address_bits")
# The schema lets these be missing, though the model has no default for them.
_IF_MISSING = {(Record, "kind"): "struct", (Field, "type"): None}


class _InvalidValue(Exception):
    """A value that the schema forbids. Its place grows as the error leaves each container."""

    def __init__(self, problem: str) -> None:
        self.problem, self.place = problem, ""


def read_manifest(data: bytes) -> tuple[Program, ...]:
    """Raises `KargsError` for anything but a whole manifest of a known format."""
    try:
        document = json.loads(data)
        if not (isinstance(document, dict) and type(document.get("format")) is int):
            raise KargsError('not a manifest: it has no "format" number')
        if document["format"] > FORMAT:
            raise KargsError(
                f"the manifest is of format {document['format']}, and this kargs reads formats "
                f"up to {FORMAT}; upgrade kargs"
            )
        _read_at("format", _integer(1), document["format"])
        programs: tuple[Program, ...] = _read_at(
            "programs", _list(_record(Program)), document.get("programs")
        )
        return programs
    except ValueError as error:
        raise KargsError(f"not a whole manifest: its JSON is broken: {error}") from None
    except RecursionError:
        raise KargsError("not a manifest: it is nested too deeply") from None
    except _InvalidValue as error:
        place = error.place.lstrip(".")
        raise KargsError(f"not a valid manifest: {place} {error.problem}") from None


def _read_at(place: str | int, read: Reader, value: Any) -> Any:
    try:
        return read(value)
    except _InvalidValue as error:
        error.place = (f"[{place}]" if isinstance(place, int) else f".{place}") + error.place
        raise


def _reader(key: str, annotation: Any) -> Reader:
    """The function that checks a JSON value against an annotation, and converts it."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if key == "enumerators":
        read_values = _mapping(_integer(-(1 << 63)))
        return lambda value: tuple(read_values(value).items())
    if NoneType in inner:
        return _reader(key, inner[0])
    if origin is Literal:
        return _one_of(inner)
    if origin is tuple:
        return _list(_reader(key, inner[0]), None if inner[-1] is ... else len(inner))
    if origin is Mapping:
        return _mapping(_reader(key, inner[1]))
    if annotation is int:
        return _integer(1 if key in _ABOVE_ZERO else 0)
    if issubclass(annotation, Frozen):
        return _record(annotation)
    return _exactly(annotation, "a string" if annotation is str else "true or false")


def _exactly(wanted: type, words: str) -> Reader:
    def read(value: Any) -> Any:
        if type(value) is not wanted:
            raise _InvalidValue(f"must be {words}")
        if isinstance(value, str) and (surrogate := lone_surrogate(value)):
            raise _InvalidValue(f"holds the lone surrogate {surrogate}, which is no character")
        return value

    return read


def _integer(least: int) -> Reader:
    def read(value: Any) -> Any:
        if type(value) is not int or not least <= value < 1 << 64:
            raise _InvalidValue(f"must be a 64-bit integer, {least} or more")
        return value

    return read


def _one_of(choices: tuple[str, ...]) -> Reader:
    def read(value: Any) -> Any:
        if value not in choices:
            raise _InvalidValue(f"must be one of {', '.join(choices)}")
        return value

    return read


def _list(item: Reader, length: int | None = None) -> Reader:
    def read(value: Any) -> Any:
        if type(value) is not list or length not in (None, len(value)):
            raise _InvalidValue(f"must be a list of {length}" if length else "must be a list")
        return tuple([_read_at(index, item, each) for index, each in enumerate(value)])

    return read


def _mapping(item: Reader) -> Reader:
    def read(value: Any) -> Any:
        if type(value) is not dict:
            raise _InvalidValue("must be an object")
        return {key: _read_at(key, item, each) for key, each in value.items()}

    return read


def _record(record_type: Any) -> Reader:
    finish = _FINISHERS.get(record_type)

    def read(value: Any) -> Any:
        if type(value) is not dict:
            raise _InvalidValue("must be an object")
        fields = {}
        for key, read_field, default in _fields(record_type):
            found = value.get(key)
            is_left_out = found is None and default is not _REQUIRED
            fields[key] = default if is_left_out else _read_at(key, read_field, found)
        if record_type is Argument:
            fields["usage_was_asked"] = "usage" in value
        record = record_type(**fields)
        return finish(record) if finish else record

    return read


@cache
def _fields(record_type: Any) -> list[tuple[str, Reader, object]]:
    """Each field's key, its reader, and what stands for it if it is missing or null."""
    fields = []
    for key, annotation in get_type_hints(record_type, localns={"Bodies": object}).items():
        if UNSAVED in getattr(record_type.__annotations__[key], "__metadata__", ()):
            continue
        default = None if NoneType in get_args(annotation) else getattr(record_type, key, _REQUIRED)
        fields.append((key, _reader(key, annotation), _IF_MISSING.get((record_type, key), default)))
    return fields


@lru_cache(maxsize=4096)  # As one object, equal types are sent from the worker only once.
def _possible_type(found: Type) -> Type:
    if found.kind == "vector" and not (found.element and found.length):
        raise _InvalidValue("is a vector, and must have an element and a length")
    if found.kind in ("integer", "float", "vector") and found.size == 0:
        raise _InvalidValue("is a number, and must have a size above 0")
    return found


def _typed_field(field: Field) -> Field:
    return field if field.type else replace(field, type=Type("other", size=field.size))


def _possible_program(program: Program) -> Program:
    if len({kernel.name for kernel in program} - {""}) < len(program):
        raise _InvalidValue("has two kernels of one name, or one of none")
    held = {
        key: [name for field in record.fields for name in _held_by_value(field.type)]
        for key, record in program.records.items()
    }
    try:
        TopologicalSorter(held).prepare()
    except CycleError as error:
        raise _InvalidValue(f"has a record that holds itself: '{error.args[1][0]}'") from None
    return program


def _held_by_value(found: Type | None) -> Iterator[str]:
    while found and found.kind not in ("pointer", "reference"):
        if found.record:
            yield found.record
        found = found.element


_FINISHERS: dict[type, Reader] = {
    Type: _possible_type,
    Field: _typed_field,
    Program: _possible_program,
}
