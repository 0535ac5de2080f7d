"""Several programs as one: equal records and kernels once, and unequal namesakes told apart."""

import os
from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from kargs.bindings.names import Scope, told_apart
from kargs.frozen import replace
from kargs.model import Kernel, Location, Program, Record, Type


class Merged(NamedTuple):
    records: dict[str, Record]
    """The complete ones, each after those that it holds, under keys that are now unique."""
    kernels: list[tuple[str, Kernel]]
    """Each with the name that its bindings should have."""
    incomplete: set[str]


def merge(programs: Sequence[Program]) -> Merged:
    stems = Scope(None).all([_stem(each) for each in programs])
    records, renamings = _merged_records(programs, stems)
    incomplete = {key for p in programs for key, each in p.records.items() if each.size is None}
    return Merged(records, _merged_kernels(programs, stems, renamings), incomplete)


class _Distinct(NamedTuple):
    """A record that one or more programs have."""

    key: str
    program_index: int
    """Of the first program that has it."""
    aliases: dict[str, None]


def _distinct_records(programs: Sequence[Program]) -> tuple[list[_Distinct], list[dict[str, int]]]:
    """The distinct records, and for each program, the index among them of each of its own."""
    distinct: list[_Distinct] = []
    by_meaning: dict[object, int] = {}
    indexes = []
    for program_index, program in enumerate(programs):
        own: dict[str, int] = {}
        for key in _held_first(program):
            record = program.records[key]
            fields = tuple(
                (replace(field, location=None), own.get(_held(field.type)))
                for field in record.fields
            )
            meaning = (key, replace(record, fields=(), aliases=(), location=None), fields)
            if meaning not in by_meaning:
                by_meaning[meaning] = len(distinct)
                distinct.append(_Distinct(key, program_index, {}))
            own[key] = by_meaning[meaning]
            distinct[own[key]].aliases.update(dict.fromkeys(record.aliases))
        indexes.append(own)
    return distinct, indexes


def _merged_records(
    programs: Sequence[Program], stems: list[str]
) -> tuple[dict[str, Record], list[dict[str, str]]]:
    """The records under their new keys, and for each program, the new key of each of its own."""
    distinct, indexes = _distinct_records(programs)
    # Keys and aliases share one scope, in which the keys choose first.
    claims = [(each.key, stems[each.program_index]) for each in distinct]
    claims += [(alias, stems[each.program_index]) for each in distinct for alias in each.aliases]
    names = iter(Scope(None).all(told_apart(claims)))
    new_keys = [next(names) for _ in distinct]
    renamings = [{key: new_keys[index] for key, index in own.items()} for own in indexes]
    records = {}
    for new_key, each in zip(new_keys, distinct, strict=True):
        record = programs[each.program_index].records[each.key]
        renaming = renamings[each.program_index]
        fields = tuple(replace(f, type=_renamed(f.type, renaming)) for f in record.fields)
        aliases = tuple(next(names) for _ in each.aliases)
        records[new_key] = replace(record, fields=fields, aliases=aliases)
    return records, renamings


def _merged_kernels(
    programs: Sequence[Program], stems: list[str], renamings: list[dict[str, str]]
) -> list[tuple[str, Kernel]]:
    kernels: dict[object, tuple[Kernel, str]] = {}
    for program, renaming, stem in zip(programs, renamings, stems, strict=True):
        for kernel in program.kernels:
            arguments = tuple(
                replace(each, type=each.type and _renamed(each.type, renaming))
                for each in kernel.arguments
            )
            passed = tuple(
                replace(each, type_name=None, base_type=None, location=None) for each in arguments
            )
            call = (kernel.name, passed, kernel.attributes.reqd_work_group_size)
            place = kernel.location or Location(program.path, 0, 0)  # A binary has no lines.
            own_kernel = replace(kernel, arguments=arguments, location=place)
            kernels.setdefault(call, (own_kernel, stem))
    named = told_apart((kernel.name, stem) for kernel, stem in kernels.values())
    return list(zip(named, (kernel for kernel, _ in kernels.values()), strict=True))


def _stem(program: Program) -> str:
    stem = program.name or os.path.splitext(file_name(program))[0]
    return f"{stem}_{program.string}" if program.string else stem


def file_name(program: Program) -> str:
    """Without its folder: bindings are the same wherever they are generated."""
    return program.name or os.path.basename(program.path)


def _held(found: Type) -> str:
    """The key of the record that a field of this type holds by value, or nothing."""
    while found.kind in ("array", "atomic") and found.element:
        found = found.element
    return found.record or ""


def _held_first(program: Program) -> Iterator[str]:
    """The keys of the complete records. No reader lets a record hold itself."""
    complete = {key: each for key, each in program.records.items() if each.size is not None}
    graph = {key: [_held(field.type) for field in each.fields] for key, each in complete.items()}
    return (key for key in TopologicalSorter(graph).static_order() if key in complete)


def _renamed(found: Type, keys: Mapping[str, str]) -> Type:
    """A record with no layout here loses its size, whatever another program calls by its name."""
    if found.element:
        found = replace(found, element=_renamed(found.element, keys))
    if not found.record:
        return found
    if found.record in keys:
        return replace(found, name=keys[found.record])
    if found.kind == "enum" and found.element:
        return found.element  # Only the enumerators are missing.
    return replace(found, size=None)
