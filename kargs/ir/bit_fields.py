"""The integers in which Clang keeps a run of bit-fields."""

from collections.abc import Iterator, Sequence

from kargs.ir.storage import Storage, integer, padding, round_up
from kargs.model import Field
from kargs.targets import Target


def access_units(
    run: Sequence[Field], limit: int, record_align: int, target: Target
) -> Iterator[tuple[int, Storage]]:
    """The offset and type of each integer. `limit` is where the next data in the record starts."""
    if target.has_microsoft_layout:
        yield from _units_of_declared_types(run, target)
        return
    groups = _groups(run)
    for index, spans in enumerate(groups):
        next_start = groups[index + 1][0][0] if groups[index + 1 :] else limit
        while spans:
            count, storage = _widest_unit(spans, next_start, record_align, target)
            yield spans[0][0], storage
            spans = spans[count:]


def _groups(run: Sequence[Field]) -> list[list[tuple[int, int]]]:
    """Fields that share a byte make one span of bytes. A field of no width ends a group."""
    groups: list[list[tuple[int, int]]] = [[]]
    for field in run:
        first_bit, width = field.bits or (0, 0)
        end = field.offset + round_up(first_bit + width, 8) // 8
        if width == 0:
            groups.append([])
        elif first_bit and groups[-1]:
            groups[-1][-1] = (groups[-1][-1][0], end)
        else:
            groups[-1].append((field.offset, end))
    return [group for group in groups if group]


def _widest_unit(
    spans: list[tuple[int, int]], limit: int, record_align: int, target: Target
) -> tuple[int, Storage]:
    """How many spans go into the next unit: as many as fit one register that is cheap to load."""
    start, end = spans[0]
    alone = integer(end - start, target)
    best = 1, alone if alone.size == end - start else padding(end - start)
    for count, (_, end) in enumerate(spans, 1):
        unit = integer(end - start, target)
        is_aligned = unit.align <= record_align and start % unit.align == 0
        if count > 1 and end - start > target.address_bits // 8:
            break
        if not (is_aligned or target.has_cheap_unaligned_access):
            break
        if start + unit.size <= (spans[count][0] if spans[count:] else limit):
            best = count, integer(unit.size, target)
    return best


def _units_of_declared_types(run: Sequence[Field], target: Target) -> Iterator[tuple[int, Storage]]:
    end = 0
    for field in run:
        if field.size and field.offset >= end:
            unit = integer(field.type.size or 1, target)
            yield field.offset, unit
            end = field.offset + unit.size
