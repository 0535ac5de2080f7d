"""Kernels and record layouts as tables."""

from collections.abc import Iterator
from functools import lru_cache

from kargs.display.grid import Row, Terminal, table, title
from kargs.frozen import fields_of, replace
from kargs.model import Argument, Field, Kernel, Program, Record
from kargs.text import counted
from kargs.type_names import with_short_vectors

_UNKNOWN = "unknown"
_HEADS = (
    "#",
    "name",
    "type",
    "base type",
    "kind",
    "space",
    "access",
    "qualifiers",
    "size",
    "usage",
)


def program_tables(program: Program, terminal: Terminal | None, layout: bool, memory: bool) -> str:
    """Without a terminal the text is plain, with one line for each row however long."""
    blocks = [_kernel(kernel, program.path, terminal, memory) for kernel in program.kernels]
    if layout:
        blocks += [_record(key, program, terminal) for key in _named_records(program)]
        unknown = ["the input does not record its layout"]
        blocks += [title(name, "", unknown, terminal) for name in _unrecorded(program)]
    return "\n".join(blocks)


def _kernel(kernel: Kernel, path: str, terminal: Terminal | None, memory: bool) -> str:
    place = f"{kernel.location.path}:{kernel.location.line}" if kernel.location else path
    notes = [
        f"{name}({', '.join(map(str, value)) if isinstance(value, tuple) else value})"
        for name, value in fields_of(kernel.attributes).items()
        if value is not None
    ]
    notes += [f"{name}({_UNKNOWN})" for name in kernel.unknown_attributes]
    if memory:
        size = _UNKNOWN if kernel.local_memory is None else counted(kernel.local_memory, "byte")
        notes.append(f"local variables: {size}")
    heading = title(f"kernel {kernel.name}", place, notes, terminal)
    if not kernel.arguments:
        return f"{heading}  no arguments\n"
    unplaced = tuple(replace(each, location=None) for each in kernel.arguments)
    return heading + _arguments(unplaced, terminal)


@lru_cache(maxsize=1024)  # Generated kernels repeat their signatures.
def _arguments(arguments: tuple[Argument, ...], terminal: Terminal | None) -> str:
    rows = [_argument(index, each, terminal is not None) for index, each in enumerate(arguments)]
    return table(_HEADS, rows, terminal)


def _argument(index: int, argument: Argument, narrow: bool) -> Row:
    written = argument.type_name or _UNKNOWN
    base = with_short_vectors(argument.base_type or "")
    base = base or (str(argument.type) if argument.type else "")  # A binary may have no name.
    resolved = (base,) if base and base != written else ()
    qualifiers = (_UNKNOWN,) if argument.type_qualifiers is None else argument.type_qualifiers
    size = _UNKNOWN if argument.size is None else str(argument.size)
    has_usage = argument.usage_was_asked and argument.kind in ("buffer", "local", "image")
    return (
        (str(index),),
        (_UNKNOWN if argument.name is None else argument.name,),
        (written, *(f"= {name}" for name in resolved if narrow)),
        () if narrow else resolved,
        (argument.kind or _UNKNOWN,),
        (argument.address_space or _UNKNOWN,),
        () if argument.access == "none" else (argument.access or _UNKNOWN,),
        qualifiers,
        (size,) if argument.kind == "value" else (),
        (argument.usage or _UNKNOWN,) if has_usage else (),
    )


def _named_records(program: Program) -> list[str]:
    """An anonymous member is drawn inside the record that holds it."""
    inside = {
        field.type.name
        for record in program.records.values()
        for field in record.fields
        if _is_drawn_inside(field)
    }
    return [key for key in program.records if key not in inside]


def _unrecorded(program: Program) -> list[str]:
    found: dict[str, None] = {}
    for argument in (each for kernel in program.kernels for each in kernel.arguments):
        inner = argument.type
        while inner and inner.element and not inner.record:
            inner = inner.element
        if inner and inner.record and inner.record not in program.records:
            found[f"{inner.kind} {inner.record}"] = None
    return list(found)


def _is_drawn_inside(field: Field) -> bool:
    return field.type.kind in ("struct", "union") and "." in (field.type.name or "")


def _record(key: str, program: Program, terminal: Terminal | None) -> str:
    record = program.records[key]
    name = f"{record.kind} {key}" + (f" ({', '.join(record.aliases)})" if record.aliases else "")
    place = f"{record.location.path}:{record.location.line}" if record.location else ""
    if record.size is None:
        return title(name, place, ["incomplete: its layout is unknown"], terminal)
    summary = f"size {record.size}, align {record.align or _UNKNOWN}"
    if record.kind == "enum":
        values = [((label,), (str(value),)) for label, value in record.enumerators]
        return title(name, place, [summary], terminal) + table(("name", "value"), values, terminal)
    if padding := sum(size for _, size, field in _spans(record) if field is None):
        summary += f", {counted(padding, 'byte')} of padding"
    rows = list(_layout(record, program, 0, ""))
    heads = ("offset", "size", "type", "field")
    return title(name, place, [summary], terminal) + table(heads, rows, terminal)


def _spans(record: Record) -> Iterator[tuple[int, int, Field | None]]:
    """The offset and size of each field, and of each gap, which has no field."""
    end = 0
    for field in record.fields:
        if field.offset > end:
            yield end, field.offset - end, None
        yield field.offset, field.size or 0, field
        end = max(end, field.offset + (field.size or 0))
    if (record.size or 0) > end:
        yield end, (record.size or 0) - end, None


def _layout(record: Record, program: Program, start: int, indent: str) -> Iterator[Row]:
    for offset, size, field in _spans(record):
        numbers = (str(start + offset),), (str(size),)
        if field is None:
            gap = "tail padding" if offset + size == record.size else "hole"
            yield *numbers, (f"{indent}/* {gap} */",), ()
            continue
        name = (field.name or "") + (
            f":{field.bits[1]} (bit {field.bits[0]})" if field.bits else ""
        )
        if _is_drawn_inside(field) and (inner := program.records.get(field.type.name or "")):
            yield *numbers, (f"{indent}{inner.kind}",), (name,)
            yield from _layout(inner, program, start + offset, indent + "  ")
        else:
            yield *numbers, (f"{indent}{field.type}",), (name,)
