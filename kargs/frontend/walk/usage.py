"""What each kernel does with each of its buffers and images."""

from collections.abc import Mapping, Sequence
from functools import cmp_to_key

from kargs.frontend.parsed import Parsed
from kargs.frontend.walk.effects import UNTRACED, Effects, parameter, unknown
from kargs.frontend.walk.graph import Graph
from kargs.frontend.walk.statements import effects_of_body
from kargs.frozen import replace
from kargs.libclang import cursors, diagnostics, locations
from kargs.libclang.handles import Cursor, CXLocation
from kargs.model import Argument, Kernel, Record, Type, Usage

_USAGES: tuple[Usage, ...] = ("unused", "read", "write", "read_write")


def with_usage(
    parsed: Parsed,
    graph: Graph,
    kernels: Sequence[Kernel],
    records: Mapping[str, Record],
    cxx: bool,
) -> list[Kernel]:
    effects = _effects(parsed, graph, len(kernels), cxx)
    found, bits = [], parsed.address_bits
    for index, kernel in enumerate(kernels):
        arguments = (
            replace(each, usage=_usage(each, parameter(position), effects[index], records, bits))
            for position, each in enumerate(kernel.arguments)
        )
        found.append(replace(kernel, arguments=tuple(arguments)))
    return found


def _usage(
    argument: Argument, own: int, effects: Effects, records: Mapping[str, Record], address_bits: int
) -> Usage | None:
    if argument.kind not in ("buffer", "local", "image") or effects.escaped & own:
        return None
    usage = _USAGES[bool(effects.read & own) + 2 * bool(effects.written & own)]
    # An address that was read from a buffer may lead back into it, as in a linked list.
    held = argument.type and argument.type.element
    may_write_anywhere = (effects.written | effects.escaped) & UNTRACED
    if held and may_write_anywhere and usage == "read" and argument.address_space != "constant":
        may_lead_back = effects.gave_pointer & own or _has_address(held, records, address_bits)
        return None if may_lead_back else usage
    return usage


def _has_address(held: Type, records: Mapping[str, Record], address_bits: int) -> bool:
    """Whether a value of this type has room for one."""
    if held.record and held.record in records and held.kind != "enum":
        return any(_has_address(f.type, records, address_bits) for f in records[held.record].fields)
    if held.kind in ("array", "vector", "atomic") and held.element:
        return _has_address(held.element, records, address_bits)
    if held.kind == "integer":
        return (held.size or 0) * 8 >= address_bits
    return held.kind not in ("float", "bool", "enum")


def _effects(parsed: Parsed, graph: Graph, kernel_count: int, cxx: bool) -> dict[int, Effects]:
    """Of each function that the kernels reach. Recursive ones are read until nothing changes."""
    order = _callees_first(graph, kernel_count)
    found = {index: Effects() for index in order}
    callers, waiting, errors = graph.callers(), set(order), _error_places(parsed)

    def effects_of(function: Cursor) -> Effects | None:
        index = graph.index_of(function)
        return None if index is None else found.get(index) or unknown()

    while waiting:
        for index in filter(waiting.__contains__, order):
            waiting.remove(index)
            function = graph.cursors[index]
            is_whole = not (errors and _has_error(function, errors))
            effects = effects_of_body(function, effects_of, cxx) if is_whole else unknown()
            if found[index].absorb(effects):
                waiting |= callers[index] & found.keys()
    return found


def _callees_first(graph: Graph, kernel_count: int) -> list[int]:
    order, seen = [], set[int]()
    stack = [(index, False) for index in range(kernel_count)]
    while stack:
        index, is_done = stack.pop()
        if is_done:
            order.append(index)
        elif index not in seen:
            seen.add(index)
            stack += [
                (index, True),
                *((call.callee, False) for call in graph.functions[index].calls),
            ]
    return order


def _error_places(parsed: Parsed) -> list[CXLocation]:
    places = map(diagnostics.location, filter(diagnostics.is_error, parsed.diagnostics))
    in_files = (place for place in places if locations.position(place)[0])
    return sorted(in_files, key=cmp_to_key(_compare))


def _compare(one: CXLocation, other: CXLocation) -> int:
    return -1 if locations.is_before(one, other) else 1


def _has_error(function: Cursor, errors: Sequence[CXLocation]) -> bool:
    """Clang may drop a statement that it cannot compile, such as a vendor's assembly."""
    extent = cursors.extent(function)
    first, last = locations.start_of(extent), locations.end_of(extent)
    before, within = (
        locations.count_before(errors, at, lambda error: error) for at in (first, last)
    )
    return within > before
