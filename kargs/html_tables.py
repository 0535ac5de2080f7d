"""Tables for notebooks. All text is escaped here, so a name from a kernel cannot become markup."""

from collections.abc import Iterable, Sequence
from html import escape

from kargs.text import printable

# A notebook centres captions and aligns cells to the right.
_LEFT = 'style="text-align: left"'
# Jupyter's MathJax would take the text between two dollar signs for a formula.
_NO_FORMULAS = 'class="tex2jax_ignore mathjax_ignore"'
Cell = str | int | None


def table(title: str, remark: str, heads: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    caption = f"<b>{_text(title)}</b> {_text(remark)}"
    style = 'style="caption-side: top; text-align: left; white-space: nowrap"'
    head = "".join(f"<th {_LEFT}>{_text(name)}</th>" for name in heads)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return (
        f"<table {_NO_FORMULAS}><caption {style}>{caption}</caption>"
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def section(title: str, tables: Iterable[str]) -> str:
    return f"<div {_NO_FORMULAS}><p>{_text(title)}</p>{''.join(tables)}</div>"


def _cell(value: Cell) -> str:
    return f"<td {_LEFT}>{_text('' if value is None else str(value))}</td>"


def _text(text: str) -> str:
    return escape(printable(text))
