"""Programs as a manifest, with a line for each argument and field so that it diffs well.

The keys are the fields of the model's records.
"""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from json import dumps
from typing import Any

from kargs.diagnostics import SPARSE, UNSAVED
from kargs.frozen import Frozen
from kargs.manifest import document
from kargs.model import Argument, Attributes, Build, Location, Program, Record, Type

# These come last in their object, in this order. Each item gets a line, indented by so much.
_LISTS = {
    "includes": 4, "kernels": 4, "records": 4, "diagnostics": 4,
    "arguments": 6, "fields": 6, "enumerators": 6,
}  # fmt: skip
_ALWAYS_WRITTEN = object()


def to_manifest(
    programs: Program | Iterable[Program], *, interface: bool = False, usage: bool = False
) -> str:
    """The text that `inspect --format json` prints, or with `interface`, `inspect --interface`.

    An interface keeps the usage of arguments only with `usage`.
    """
    programs = [programs] if isinstance(programs, Program) else programs
    return "".join(document(program_json(each, interface, usage) for each in programs))


def program_json(program: Program, interface_only: bool, usage: bool) -> str:
    """Empty for a program that has no place in the manifest."""
    if not interface_only:
        return _object(program)
    from kargs.manifest.interface import interface_of

    return _object(interface_of(program, usage)) if program.kernels or program.errors else ""


@cache
def _keys(record_type: Any) -> list[tuple[str, str, object]]:
    """Each field's name, the text before its value, and the value at which it is left out."""
    annotations = record_type.__annotations__
    names = [name for name in annotations if name not in _LISTS]
    names += [name for name in _LISTS if name in annotations]
    keys = []
    for name in names:
        marks = getattr(annotations[name], "__metadata__", ())
        if UNSAVED in marks:
            continue
        is_sparse = SPARSE in marks
        starts_line = record_type is Program and name != "path" and not is_sparse
        separator = ",\n   " if starts_line else ", "
        left_out = getattr(record_type, name) if is_sparse else _ALWAYS_WRITTEN
        keys.append((name, f'{separator}"{name}": ', left_out))
    return keys


def _object(record: Any) -> str:
    values, text = vars(record), ""
    for name, opening, left_out in _keys(record.__class__):
        value = values[name]
        if left_out is _ALWAYS_WRITTEN or value != left_out:
            text += opening + (_lines(name, value) if name in _LISTS else _value(value))
        elif name == "usage" and record.usage_was_asked:
            text += opening + "null"
    return f"{{{text[2:]}}}"


def _argument(argument: Argument) -> str:
    """Most arguments differ from an earlier one only in their name and location."""
    rest = vars(argument) | {"name": None, "location": None}
    before, after = _around_location(*rest.values())
    return f'{{"name": {_value(argument.name)}{before}{_value(argument.location)}{after}'


@lru_cache(maxsize=4096)
def _around_location(*fields: Any) -> tuple[str, str]:
    text = _object(Argument(*fields)).removeprefix('{"name": null')
    before, key, after = text.partition(', "location": ')
    return before + key, after.removeprefix("null")


def _location(at: Location) -> str:
    return f'{{"path": {_quoted(at.path)}, "line": {at.line}, "column": {at.column}}}'


def _lines(name: str, items: Any) -> str:
    start = "\n" + " " * _LISTS[name]
    if name in ("records", "enumerators"):
        members = [f"{start}{dumps(key)}: {_value(each)}" for key, each in dict(items).items()]
        return f"{{{','.join(members)}}}"
    return f"[{','.join([start + _value(each) for each in items])}]"


def _value(value: object) -> str:
    return _WRITERS.get(type(value), _other)(value)


def _other(value: object) -> str:
    return _object(value) if isinstance(value, Frozen) else dumps(value)


# Most values come up again and again, and `dumps` is slow to start.
_quoted = lru_cache(maxsize=4096)(dumps)
_WRITERS: dict[type, Callable[[Any], str]] = {
    int: str,
    Argument: _argument,
    Location: _location,
    **dict.fromkeys((str, tuple, type(None)), _quoted),
    **dict.fromkeys((Type, Record, Build, Attributes), lru_cache(maxsize=4096)(_object)),
}
