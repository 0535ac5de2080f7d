"""Whether a struct of the host's has the layout of a kernel's, and where it first does not."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping

from kargs.calls import HostType
from kargs.frozen import Frozen
from kargs.model import Record, Type
from kargs.text import counted

_PADDING = re.compile(r"(^|\.)_*(pad|reserved|unused|dummy|align|filler|spare)[^.]*$", re.I)
_KINDS = {"integer": "integer", "float": "float", "enum": "integer", "bool": "integer"}


class _Run(Frozen):
    """A field that is a scalar, or scalars of one type side by side."""

    name: str
    offset: int
    size: int
    lane_size: int | None
    """None for bytes that may hold anything."""
    kind: str | None
    spelling: str


def difference(wanted: Type, records: Mapping[str, Record], given: HostType) -> str | None:
    """Fields are paired by their names, or else by where they lie, so a padding field is free."""
    ours = list(_kernel_runs(wanted, records, "", 0))
    theirs = list(_host_runs(given, "", 0))
    by_name = {run.name: run for run in theirs}
    starts = [run.offset for run in theirs]
    for run in ours:
        if _PADDING.search(run.name):
            continue
        namesake = by_name.get(run.name) if run.name else None
        if namesake and namesake.offset != run.offset:
            return (
                f"field '{run.name}' is at offset {run.offset} in the kernel and"
                f" {namesake.offset} on the host"
            )
        first = max(bisect_right(starts, run.offset) - 1, 0)
        there = [
            each
            for each in theirs[first : bisect_right(starts, run.offset + run.size - 1)]
            if each.offset + each.size > run.offset
        ]
        if run.lane_size and not there:
            return (
                f"the host has no field at offset {run.offset}, where the kernel has '{run.name}'"
            )
        for each in there:
            if _conflict(run, each) or (each is namesake and _is_cut_short(run, each, there)):
                host = each.spelling if each is namesake else f"{each.spelling} '{each.name}'"
                return f"field '{run.name}' is {run.spelling} in the kernel and {host} on the host"
    if None in (wanted.size, given.size) or wanted.size == given.size:
        return None
    sizes = f"it has {counted(wanted.size or 0, 'byte')} in the kernel and {given.size} on the host"
    end = max((run.offset + run.size for run in ours), default=0)
    extra = next((run.name for run in theirs if run.offset >= end), None)
    return f"{sizes}, which adds field '{extra}'" if extra else sizes


def _conflict(ours: _Run, theirs: _Run) -> bool:
    if ours.lane_size is None or theirs.lane_size is None:
        return False
    if _PADDING.search(theirs.name) and theirs.offset > ours.offset:
        return False  # It fills the fourth lane of a vector of three.
    if ours.kind == theirs.kind == "integer" and (ours.size > ours.lane_size or not ours.name):
        # Arrays of bytes and of words are commonly used for one another.
        return theirs.size == theirs.lane_size != ours.lane_size and theirs.name == ours.name
    is_alike = ours.kind == theirs.kind or ours.lane_size == 2
    return ours.lane_size != theirs.lane_size or not is_alike


def _is_cut_short(ours: _Run, theirs: _Run, there: list[_Run]) -> bool:
    """A shorter array, after which the host has another field."""
    return theirs.size < ours.size and any(not _PADDING.search(each.name) for each in there[1:])


def _within(outer: str, name: str | None) -> str:
    return ".".join(filter(None, (outer, name)))


def _kernel_runs(
    held: Type, records: Mapping[str, Record], name: str, offset: int
) -> Iterator[_Run]:
    record, lane = records.get(held.record or ""), held
    while lane.kind in ("array", "vector", "atomic") and lane.element:
        lane = lane.element
    if record and held.kind == "struct":
        for field in record.fields:
            inner = Type("other", size=field.size) if field.bits else field.type
            yield from _kernel_runs(
                inner, records, _within(name, field.name), offset + field.offset
            )
    elif held.kind == "array" and lane.kind == "struct" and held.size and lane.size:
        # If the first element is right and the size is, then so are the others.
        yield from _kernel_runs(lane, records, f"{name}[0]", offset)
    elif held.size:
        size = 3 * (lane.size or 0) if held.kind == "vector" and held.length == 3 else held.size
        kind = _KINDS.get(lane.kind)
        yield _Run(name, offset, size, lane.size if kind else None, kind, str(held))


def _host_runs(held: HostType, name: str, offset: int) -> Iterator[_Run]:
    lane = held
    while lane.element:
        lane = lane.element
    if held.kind == "struct":
        for field in held.fields:
            yield from _host_runs(field.type, _within(name, field.name), offset + field.offset)
    elif lane.kind == "struct" and held.size and lane.size:
        yield from _host_runs(lane, f"{name}[0]", offset)
        if held.size > lane.size:
            yield _Run(name, offset + lane.size, held.size - lane.size, None, None, held.spelling)
    else:
        is_bytes = held.kind == "array" and lane.size == 1
        kind = None if is_bytes else _KINDS.get(lane.kind)
        yield _Run(name, offset, held.size or 1, lane.size if kind else None, kind, held.spelling)
