"""A manifest back to its programs. Keys that this release does not know are passed over."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, get_args

from kargs import model
from kargs.errors import KargsError
from kargs.manifest import FORMAT
from kargs.model import Argument, Program, Record, Type

Read = Callable[[Any], Any]


class _WrongError(Exception):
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
        programs: tuple[Program, ...] = _document(document)
        return programs
    except ValueError as error:
        raise KargsError(f"not a whole manifest: its JSON is broken: {error}") from None
    except RecursionError:
        raise KargsError("not a manifest: it is nested too deeply") from None
    except _WrongError as error:
        place = error.place.lstrip(".")
        raise KargsError(f"not a valid manifest: {place} {error.problem}") from None


def _inside(place: str | int, read: Read, value: Any) -> Any:
    try:
        return read(value)
    except _WrongError as error:
        error.place = (f"[{place}]" if isinstance(place, int) else f".{place}") + error.place
        raise


def _text(value: Any) -> Any:
    if type(value) is not str:
        raise _WrongError("must be a string")
    return value


def _flag(value: Any) -> Any:
    if type(value) is not bool:
        raise _WrongError("must be true or false")
    return value


def _integer(least: int) -> Read:
    def read(value: Any) -> Any:
        if type(value) is not int or not least <= value < 1 << 64:
            raise _WrongError(f"must be a 64-bit integer, {least} or more")
        return value

    return read


def _one_of(literal: Any) -> Read:
    choices = get_args(literal)

    def read(value: Any) -> Any:
        if value not in choices:
            raise _WrongError(f"must be one of {', '.join(choices)}")
        return value

    return read


def _list(item: Read, length: int | None = None) -> Read:
    def read(value: Any) -> Any:
        if type(value) is not list or length not in (None, len(value)):
            raise _WrongError(f"must be a list of {length}" if length else "must be a list")
        return tuple([_inside(index, item, each) for index, each in enumerate(value)])

    return read


def _mapping(item: Read) -> Read:
    def read(value: Any) -> Any:
        if type(value) is not dict:
            raise _WrongError("must be an object")
        return {key: _inside(key, item, each) for key, each in value.items()}

    return read


def _object(make: Callable[..., Any], **members: Read | tuple[Read, Any]) -> Read:
    """A member given with a default may be missing or null. They reach `make` in order."""
    rows = [
        (key, *how, False) if isinstance(how, tuple) else (key, how, None, True)
        for key, how in members.items()
    ]

    def read(value: Any) -> Any:
        if type(value) is not dict:
            raise _WrongError("must be an object")
        fields = []
        for key, member, default, required in rows:
            found = value.get(key)
            fields.append(
                default if found is None and not required else _inside(key, member, found)
            )
        return make(*fields)

    return read


@lru_cache(maxsize=4096)  # as one object, equal types leave the worker only once
def _described(*fields: Any) -> Type:
    described = Type(*fields)
    if described.kind == "vector" and not (described.element and described.length):
        raise _WrongError("is a vector, and must have an element and a length")
    if described.kind in ("integer", "float", "vector") and described.size == 0:
        raise _WrongError("is a number, and must have a size above 0")
    return described


def _field(name: str | None, offset: int, size: int | None, described: Any, *rest: Any) -> Any:
    return model.Field(name, offset, size, described or Type("other", size=size), *rest)


def _program(*fields: Any) -> Program:
    program = Program(*fields)
    if len({kernel.name for kernel in program.kernels} - {""}) < len(program.kernels):
        raise _WrongError("has two kernels of one name, or one of none")
    held = {
        key: [name for field in record.fields for name in _held(field.type)]
        for key, record in program.records.items()
    }
    try:
        TopologicalSorter(held).prepare()
    except CycleError as error:
        raise _WrongError(f"has a record that holds itself: '{error.args[1][0]}'") from None
    return program


def _held(described: Type | None) -> Iterator[str]:
    """The records that a field holds by value."""
    while described and described.kind not in ("pointer", "reference"):
        if described.record:
            yield described.record
        described = described.element


_count, _positive = _integer(0), _integer(1)
_name, _size, _align = (_text, None), (_count, None), (_positive, None)
_space = _one_of(model.AddressSpace)
_location = (_object(model.Location, path=_text, line=_count, column=_count), None)
_type: Read = _object(
    _described,
    kind=_one_of(model.TypeKind),
    name=_name,
    size=_size,
    align=_align,
    signed=(_flag, None),
    element=(lambda value: _type(value), None),
    length=_size,
    address_space=(_space, None),
)
_argument = _object(
    Argument,
    name=_name,
    kind=_one_of(model.ArgumentKind),
    address_space=_space,
    access=(_one_of(model.Access), None),
    type_name=_name,
    base_type=_name,
    type_qualifiers=(_list(_one_of(model.TypeQualifier)), None),
    size=_size,
    type=(_type, None),
    location=_location,
)
_attributes = _object(
    model.Attributes,
    reqd_work_group_size=(_list(_count, 3), None),
    work_group_size_hint=(_list(_count, 3), None),
    vec_type_hint=_name,
    intel_reqd_sub_group_size=_size,
)
_kernel = _object(
    model.Kernel,
    name=_text,
    arguments=_list(_argument),
    attributes=(_attributes, model.Attributes()),
    local_memory=_size,
    location=_location,
)
_fields = _object(
    _field,
    name=_name,
    offset=_count,
    size=_size,
    type=(_type, None),
    bits=(_list(_count, 2), None),
    location=_location,
)
_enumerators = _mapping(_integer(-(1 << 63)))
_record = _object(
    Record,
    kind=(_one_of(model.RecordKind), "struct"),
    size=_size,
    align=_align,
    fields=(_list(_fields), ()),
    enumerators=(lambda value: tuple(_enumerators(value).items()), ()),
    aliases=(_list(_text), ()),
    location=_location,
)
_diagnostic = _object(
    model.Diagnostic,
    severity=_one_of(model.Severity),
    rule=_text,
    message=_text,
    path=_name,
    line=_size,
    column=_size,
    source_line=_name,
    hint=_name,
)
_build = _object(
    model.Build, target=_name, address_bits=_align, language=_name, options=(_list(_text), None)
)
_programs = _object(
    _program,
    path=_text,
    kernels=_list(_kernel),
    records=_mapping(_record),
    diagnostics=(_list(_diagnostic), ()),
    build=(_build, model.Build()),
    includes=(_list(_text), ()),
    files=(_list(_text), ()),
    name=_name,
)
_document = _object(lambda _, programs: programs, format=_positive, programs=_list(_programs))
