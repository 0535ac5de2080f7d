"""Programs as a manifest, with a line for each argument and field so that it diffs well."""

from collections.abc import Iterable
from functools import lru_cache
from json import dumps
from typing import Any

from kargs.manifest import document
from kargs.model import Argument, Field, Kernel, Location, Program, Record, Type

_quoted = lru_cache(maxsize=4096)(dumps)


def to_manifest(programs: Program | Iterable[Program]) -> str:
    """The text that `inspect --format json` prints."""
    return "".join(
        document(map(program_json, [programs] if isinstance(programs, Program) else programs))
    )


def program_json(program: Program) -> str:
    records = (f"{dumps(key)}: {_record(record)}" for key, record in program.records.items())
    diagnostics = (dumps(diagnostic._asdict()) for diagnostic in program.diagnostics)
    known = {"path": program.path, "name": program.name, "files": program.files}
    head = {key: value for key, value in known.items() if value or key == "path"}
    return (
        f"{{{_members(head)},\n"
        f'   "build": {_build(program.build)},\n'
        f'   "includes": [{_lines(map(dumps, program.includes), 4)}],\n'
        f'   "kernels": [{_lines(map(_kernel, program.kernels), 4)}],\n'
        f'   "records": {{{_lines(records, 4)}}},\n'
        f'   "diagnostics": [{_lines(diagnostics, 4)}]}}'
    )


def _lines(items: Iterable[str], indent: int) -> str:
    start = "\n" + " " * indent
    return ",".join([start + item for item in items])


def _members(values: dict[str, Any]) -> str:
    return dumps(values)[1:-1]


@lru_cache(maxsize=256)
def _build(build: Any) -> str:
    return dumps(build._asdict())


@lru_cache(maxsize=256)
def _attributes(attributes: Any) -> str:
    return dumps({name: value for name, value in attributes._asdict().items() if value is not None})


def _kernel(kernel: Kernel) -> str:
    memory = "null" if kernel.local_memory is None else kernel.local_memory
    return (
        f'{{"name": {_quoted(kernel.name)}, "attributes": {_attributes(kernel.attributes)}, '
        f'"local_memory": {memory}, "location": {_location(kernel.location)}, '
        f'"arguments": [{_lines(map(_argument, kernel.arguments), 6)}]}}'
    )


def _argument(argument: Argument) -> str:
    name, location = _quoted(argument.name), _location(argument.location)
    return f'{{"name": {name}, {_typing(argument[1:-1])}, "location": {location}}}'


@lru_cache(maxsize=4096)
def _typing(values: tuple[Any, ...]) -> str:
    """An argument's fields between its name and its location, which many arguments share."""
    fields = dict(zip(Argument._fields[1:-1], values, strict=True))
    return _members(fields | {"type": _type(fields["type"])})


def _type(described: Type | None) -> dict[str, Any] | None:
    """Size and alignment are always there; the other keys only where they apply and are known."""
    if described is None:
        return None
    fields = described._asdict() | {"element": _type(described.element)}
    return {k: v for k, v in fields.items() if v is not None or k in ("size", "align")}


@lru_cache(maxsize=1024)
def _record(record: Record) -> str:
    head = {"kind": record.kind, "size": record.size, "align": record.align}
    values = (f"{dumps(name)}: {value}" for name, value in record.enumerators)
    return (
        f'{{{_members(head)}, "aliases": {dumps(record.aliases)}, '
        f'"location": {_location(record.location)}, '
        f'"fields": [{_lines(map(_field, record.fields), 6)}]'
        + (f', "enumerators": {{{_lines(values, 6)}}}}}' if record.kind == "enum" else "}")
    )


def _field(field: Field) -> str:
    head: dict[str, Any] = {"name": field.name, "offset": field.offset, "size": field.size}
    head |= {"bits": field.bits} if field.bits else {}
    rest = {"type": _type(field.type)}
    return f'{{{_members(head | rest)}, "location": {_location(field.location)}}}'


def _location(location: Location | None) -> str:
    if location is None:
        return "null"
    path, line, column = location
    return f'{{"path": {_quoted(path)}, "line": {line}, "column": {column}}}'
