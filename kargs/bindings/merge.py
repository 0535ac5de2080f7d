"""Several programs as one: equal records and kernels once, and unequal namesakes told apart."""

import os
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from kargs.bindings.names import Scope, told_apart
from kargs.errors import KargsError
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


def _merged_records(
    programs: Sequence[Program], stems: list[str]
) -> tuple[dict[str, Record], list[dict[str, str]]]:
    """The records under their new keys, and for each program, the new key of each of its own."""
    numbers: dict[object, int] = {}
    # Each distinct record has a number. Here are its key, and the first program that has it.
    origins: list[tuple[str, int]] = []
    aliases: list[dict[str, None]] = []
    numbering: list[dict[str, int]] = []
    for index, program in enumerate(programs):
        own: dict[str, int] = {}
        for key in _held_first(program):
            record = program.records[key]
            fields = tuple(
                (replace(field, location=None), own.get(_held(field.type)))
                for field in record.fields
            )
            meaning = (key, replace(record, fields=(), aliases=(), location=None), fields)
            own[key] = numbers.setdefault(meaning, len(numbers))
            if own[key] == len(origins):
                origins.append((key, index))
                aliases.append({})
            aliases[own[key]] |= dict.fromkeys(record.aliases)
        numbering.append(own)

    claims = [(key, stems[index]) for key, index in origins]
    claims += [
        (name, claim[1]) for claim, names in zip(claims, aliases, strict=True) for name in names
    ]
    labels = iter(Scope(None).all(told_apart(claims)))
    keys = [next(labels) for _ in origins]
    renamings = [{key: keys[number] for key, number in own.items()} for own in numbering]

    records = {}
    for label, (key, index), names in zip(keys, origins, aliases, strict=True):
        record = programs[index].records[key]
        records[label] = replace(
            record,
            fields=tuple(
                replace(f, type=_renamed(f.type, renamings[index])) for f in record.fields
            ),
            aliases=tuple(next(labels) for _ in names),
        )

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
    complete = {key: each for key, each in program.records.items() if each.size is not None}
    graph = {key: [_held(field.type) for field in each.fields] for key, each in complete.items()}
    try:
        yield from filter(complete.__contains__, TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise KargsError(f"{program.path}: '{error.args[1][0]}' contains itself") from None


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
