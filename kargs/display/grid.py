"""Rows of text, placed in columns: plain, or boxed and coloured to fit a terminal.

rich supplies the box, the styles and the widths of characters. Its `Table` takes milliseconds to
lay out, many times what reading a kernel does, so the columns are placed here.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from kargs.text import counted, printable

Row = tuple[tuple[str, ...], ...]
"""For each column, the lines of its cell."""

_NUMBERS = ("#", "size", "offset", "value")
_STYLES = {
    "#": "dim", "name": "bold", "field": "bold", "type": "cyan", "space": "green",
    "access": "magenta", "qualifiers": "yellow", "offset": "dim",
}  # fmt: skip


class Terminal(NamedTuple):
    width: int
    colour: bool
    unicode: bool


def title(name: str, place: str, notes: list[str], terminal: Terminal | None) -> str:
    name, place = printable(name), printable(place)
    lines = [f"  {printable(note)}" for note in notes]
    if terminal and place and _width(name) + 2 + _width(place) > terminal.width:
        lines, place = [_paint(f"  {place}", "dim", terminal), *lines], ""
    first = _paint(name, "bold", terminal) + (
        _paint(f"  {place}", "dim", terminal) if place else ""
    )
    return "\n".join([first, *lines, ""])


def table(heads: Sequence[str], rows: Sequence[Row], terminal: Terminal | None) -> str:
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
    """The ways to lay the rows out, from the widest to the narrowest."""
    yield _Layout(heads, [_qualifiers_on_one_line(heads, row) for row in rows])
    yield (layout := _Layout(heads, rows))
    yield (layout := _merged(layout, "access", "qualifiers", "qualifiers", ""))
    yield _merged(layout, "name", "type", "name and type", "  ")


def _merged(layout: _Layout, upper: str, lower: str, head: str, indent: str) -> _Layout:
    """Two neighbouring columns as one."""
    heads, rows = layout
    if upper not in heads or lower not in heads:
        return layout
    at = heads.index(upper)
    cells = ((*row[at], *(indent + line for line in row[at + 1])) for row in rows)
    merged = [(*row[:at], cell, *row[at + 2 :]) for row, cell in zip(rows, cells, strict=True)]
    return _Layout([*heads[:at], head, *heads[at + 2 :]], merged)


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
