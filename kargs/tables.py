"""Kernels and record layouts as tables.

rich supplies the box, the styles and the widths of characters. Its `Table` takes milliseconds to
lay out, many times what reading a kernel does, so the columns are placed here.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from kargs.model import Argument, Field, Kernel, Program, Record
from kargs.text import counted, printable

Row = tuple[tuple[str, ...], ...]
"""For each column, the lines of its cell."""

_UNKNOWN = "unknown"
# Clang's `float[3] __attribute__((ext_vector_type(4)))` reads better as `float4[3]`.
_SPELLED_OUT_VECTOR = re.compile(
    r"(char|short|int|long|half|float|double)\b([^,<>]*?)"
    r" __attribute__\(\(ext_vector_type\((\d+)\)\)\)"
)
_NUMBERS = ("#", "size", "offset", "value")
_STYLES = {
    "#": "dim", "name": "bold", "field": "bold", "type": "cyan", "space": "green",
    "access": "magenta", "qualifiers": "yellow", "offset": "dim",
}  # fmt: skip


class Terminal(NamedTuple):
    width: int
    colour: bool
    unicode: bool


def program_tables(program: Program, terminal: Terminal | None, layout: bool, memory: bool) -> str:
    """Without a terminal the text is plain, with one line for each row however long."""
    blocks = [_kernel(kernel, program.path, terminal, memory) for kernel in program.kernels]
    if layout:
        blocks += [_record(key, program, terminal) for key in _named_records(program)]
        unknown = ["the input does not record its layout"]
        blocks += [_title(name, "", unknown, terminal) for name in _unrecorded(program)]
    return "\n".join(blocks)


def _kernel(kernel: Kernel, path: str, terminal: Terminal | None, memory: bool) -> str:
    place = f"{kernel.location.path}:{kernel.location.line}" if kernel.location else path
    notes = [
        f"{name}({', '.join(map(str, value)) if isinstance(value, tuple) else value})"
        for name, value in zip(kernel.attributes._fields, kernel.attributes, strict=True)
        if value is not None
    ]
    if memory:
        size = _UNKNOWN if kernel.local_memory is None else counted(kernel.local_memory, "byte")
        notes.append(f"local variables: {size}")
    title = _title(f"kernel {kernel.name}", place, notes, terminal)
    if not kernel.arguments:
        return f"{title}  no arguments\n"
    return title + _arguments(tuple(each[:-1] for each in kernel.arguments), terminal)


@lru_cache(maxsize=1024)  # generated kernels repeat their signatures
def _arguments(arguments: tuple[tuple[object, ...], ...], terminal: Terminal | None) -> str:
    heads = ("#", "name", "type", "base type", "kind", "space", "access", "qualifiers", "size")
    rows = [
        _argument(index, Argument(*fields), terminal is not None)  # type: ignore[arg-type]
        for index, fields in enumerate(arguments)
    ]
    return _table(heads, rows, terminal)


def _argument(index: int, argument: Argument, narrow: bool) -> Row:
    written = argument.type_name or _UNKNOWN
    base = _SPELLED_OUT_VECTOR.sub(r"\1\3\2", argument.base_type or "")
    base = base or (str(argument.type) if argument.type else "")  # a binary may know only this
    resolved = (base,) if base and base != written else ()
    qualifiers = (_UNKNOWN,) if argument.type_qualifiers is None else argument.type_qualifiers
    size = _UNKNOWN if argument.size is None else str(argument.size)
    return (
        (str(index),),
        (_UNKNOWN if argument.name is None else argument.name,),
        (written, *(f"= {name}" for name in resolved if narrow)),
        () if narrow else resolved,
        (argument.kind,),
        (argument.address_space,),
        () if argument.access == "none" else (argument.access or _UNKNOWN,),
        qualifiers,
        (size,) if argument.kind == "value" else (),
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
        return _title(name, place, ["incomplete: its layout is unknown"], terminal)
    summary = f"size {record.size}, align {record.align or _UNKNOWN}"
    if record.kind == "enum":
        values = [((label,), (str(value),)) for label, value in record.enumerators]
        return _title(name, place, [summary], terminal) + _table(
            ("name", "value"), values, terminal
        )
    if padding := sum(size for _, size, field in _spans(record) if field is None):
        summary += f", {counted(padding, 'byte')} of padding"
    rows = list(_layout(record, program, 0, ""))
    heads = ("offset", "size", "type", "field")
    return _title(name, place, [summary], terminal) + _table(heads, rows, terminal)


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


def _title(name: str, place: str, notes: list[str], terminal: Terminal | None) -> str:
    name, place = printable(name), printable(place)
    lines = [f"  {printable(note)}" for note in notes]
    if terminal and place and _width(name) + 2 + _width(place) > terminal.width:
        lines, place = [_paint(f"  {place}", "dim", terminal), *lines], ""
    first = _paint(name, "bold", terminal) + (
        _paint(f"  {place}", "dim", terminal) if place else ""
    )
    return "\n".join([first, *lines, ""])


def _table(heads: Sequence[str], rows: Sequence[Row], terminal: Terminal | None) -> str:
    """Columns with nothing in them are left out. No cell is ever cut or broken inside a word."""
    used = [index for index in range(len(heads)) if any(any(row[index]) for row in rows)]
    heads = [heads[index] for index in used]
    rows = [tuple(tuple(map(printable, row[index])) for index in used) for row in rows]
    if not rows:
        return ""
    if terminal is None:
        flat = [heads, *([" ".join(cell) or "-" for cell in row] for row in rows)]
        widths = [max(map(_width, column)) for column in zip(*flat, strict=True)]
        return "".join(f"  {_line(heads, cells, widths, None).rstrip()}\n" for cells in flat)
    for layout in _layouts(heads, rows):
        lines = [line for row in layout.rows for line in zip_longest(*row, fillvalue="")]
        widths = [max(map(_width, column)) for column in zip(layout.heads, *lines, strict=True)]
        if sum(widths) + 2 * len(widths) + 2 <= terminal.width:
            return _boxed(layout.heads, lines, widths, terminal)
    return "".join(_stacked(heads, row, terminal) for row in rows)


class _Layout(NamedTuple):
    heads: Sequence[str]
    rows: Sequence[Row]


def _layouts(heads: Sequence[str], rows: Sequence[Row]) -> Iterator[_Layout]:
    """Ever narrower: qualifiers side by side; one above another; each type below its name."""
    yield _Layout(heads, [_qualifiers_on_one_line(heads, row) for row in rows])
    yield _Layout(heads, rows)
    if heads[1:3] == ["name", "type"]:
        folded = [(row[0], (*row[1], *(f"  {t}" for t in row[2])), *row[3:]) for row in rows]
        yield _Layout([heads[0], "name and type", *heads[3:]], folded)


def _qualifiers_on_one_line(heads: Sequence[str], row: Row) -> Row:
    cells = zip(heads, row, strict=True)
    return tuple((" ".join(cell),) if head == "qualifiers" else cell for head, cell in cells)


def _boxed(
    heads: Sequence[str], lines: Sequence[Sequence[str]], widths: list[int], terminal: Terminal
) -> str:
    from rich import box

    frame = box.ROUNDED if terminal.unicode else box.ASCII2
    inner = [sum(widths) + 2 * len(widths)]
    side = _paint(frame.mid_left, "dim", terminal)
    rules = frame.get_top(inner), frame.get_row(inner, "head"), frame.get_bottom(inner)
    top, middle, bottom = (_paint(rule, "dim", terminal) for rule in rules)
    header = f"{side} {_paint(_line(heads, heads, widths, None), 'italic', terminal)} {side}"
    body = (f"{side} {_line(heads, cells, widths, terminal)} {side}" for cells in lines)
    return "\n".join([top, header, middle, *body, bottom, ""])


def _stacked(heads: Sequence[str], row: Row, terminal: Terminal) -> str:
    """A row that is too wide for columns, as words that wrap."""
    lines, used = ["  "], 2
    for head, cell in zip(heads, row, strict=True):
        for text in filter(None, cell):
            text = counted(int(text), "byte") if head == "size" and text.isdigit() else text
            if used > 6 and used + _width(text) > terminal.width:
                lines, used = [*lines, "      "], 6
            lines[-1] += _paint(text, _STYLES.get(head, ""), terminal) + "  "
            used += _width(text) + 2
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _line(
    heads: Sequence[str], cells: Sequence[str], widths: list[int], terminal: Terminal | None
) -> str:
    placed = []
    for head, text, width in zip(heads, cells, widths, strict=True):
        gap, style = " " * (width - _width(text)), _STYLES.get(head, "")
        if terminal:
            style = "red" if "/*" in text else "dim" if text.startswith("= ") else style
            if head == "name and type":
                style = _STYLES["type" if text.startswith(" ") else "name"]
            text = _paint(text, style, terminal)
        placed.append(gap + text if head in _NUMBERS else text + gap)
    return "  ".join(placed)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


@lru_cache(maxsize=4096)
def _paint(text: str, style: str, terminal: Terminal | None) -> str:
    if not (terminal and terminal.colour and style):
        return text
    from rich.style import Style

    return Style.parse(style).render(text)
