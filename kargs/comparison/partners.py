"""Which new program or kernel each old one has become."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from kargs.comparison.pairing import Paired, pair
from kargs.comparison.sides import FileKey, Side, file_keys, key_of
from kargs.frozen import replace
from kargs.model import Kernel, Program


class PlacedKernel(NamedTuple):
    """A kernel and where it is."""

    kernel: Kernel
    program: Program
    file: FileKey
    owner: str = ""
    """As in " of program 'x'", where the path does not say which program it is in."""

    @property
    def title(self) -> str:
        return f"kernel '{self.kernel.name}'{self.owner}"


def pair_kernels(old: Sequence[PlacedKernel], new: Sequence[PlacedKernel]) -> Paired:
    """Kernels pair by name. Among those of one name, first by file, then by content."""
    hashes: dict[int, int] = {}

    def same_program(placed: PlacedKernel) -> Hashable:
        if id(placed.program) not in hashes:
            hashes[id(placed.program)] = _content_hash(placed.program)
        return placed.kernel.name, hashes[id(placed.program)]

    by_file = pair(old, new, _name_and_file)
    # A folder may hold one program in several forms, and each must be compared.
    old_at, new_at = (
        {_name_and_file(placed): index for index, placed in enumerate(side)} for side in (old, new)
    )
    pairs = [
        *by_file.pairs,
        *((i, new_at[key]) for i in by_file.removed if (key := _name_and_file(old[i])) in new_at),
        *((old_at[key], i) for i in by_file.added if (key := _name_and_file(new[i])) in old_at),
    ]
    removed = [index for index in by_file.removed if _name_and_file(old[index]) not in new_at]
    added = [index for index in by_file.added if _name_and_file(new[index]) not in old_at]
    rest = pair(
        [old[index] for index in removed],
        [new[index] for index in added],
        lambda placed: placed.program.name and (placed.kernel.name, placed.program.name),
        same_program,
        lambda placed: (placed.kernel.name, placed.file[-1:], _options(placed.program)),
        lambda placed: (placed.kernel.name, placed.file[-1:]),
        lambda placed: _signature(placed.kernel),
        lambda placed: placed.kernel.name,
    )
    return Paired(
        sorted(pairs + [(removed[i], added[j]) for i, j in rest.pairs]),
        [removed[index] for index in rest.removed],
        [added[index] for index in rest.added],
    )


class _PlacedProgram(NamedTuple):
    program: Program
    file: FileKey
    position: int
    """Among the programs of its side."""


def program_keys(old: Side, new: Side) -> tuple[list[FileKey], list[FileKey]]:
    """A key for each program, which is equal only for the same program on the other side.

    It is the key of its file. Where several programs start with one file, each gets a mark in
    front of that, which only its partner shares.
    """
    old_keys, new_keys = file_keys(old, new)
    shared = _shared_files(old, old_keys) | _shared_files(new, new_keys)
    before, after = (
        [_PlacedProgram(side.programs[at], key, at) for at, key in enumerate(keys) if key in shared]
        for side, keys in ((old, old_keys), (new, new_keys))
    )
    for each in before:
        old_keys[each.position] = (f"old {each.position}", *each.file)
    for each in after:
        new_keys[each.position] = (f"new {each.position}", *each.file)
    for i, j in _pair_programs(before, after).pairs:
        new_keys[after[j].position] = old_keys[before[i].position]
    return old_keys, new_keys


def _shared_files(side: Side, keys: Sequence[FileKey]) -> set[FileKey]:
    counts = Counter(program.path for program in side.programs)
    return {key for each, key in zip(side.programs, keys, strict=True) if counts[each.path] > 1}


def _pair_programs(old: Sequence[_PlacedProgram], new: Sequence[_PlacedProgram]) -> Paired:
    def by(*keys: Callable[[Program], Hashable]) -> Callable[[_PlacedProgram], Hashable]:
        return lambda each: (each.file, *(key(each.program) for key in keys))

    def string_stem(each: _PlacedProgram) -> Hashable:
        return each.program.string and (each.file, each.program.string.partition("-")[0])

    # Namesakes among a file's strings are numbered in order, as in `source-2`. Any edit may
    # change that order, so their names pair nothing.
    numbered = {string_stem(each) for each in (*old, *new) if "-" in (each.program.string or "")}
    return pair(
        old,
        new,
        lambda each: each.program.name,
        lambda each: None if string_stem(each) in numbered else string_stem(each),
        by(_options, _file_names, _content_hash),
        by(_options, _file_names, _kernel_names),
        by(_options, _kernel_names),
        by(_content_hash),
        by(_options, _file_names),
    )


def _options(program: Program) -> Hashable:
    return frozenset(program.build.options or ())


def _file_names(program: Program) -> Hashable:
    return tuple(key_of(path)[-1:] for path in program.files)


def _kernel_names(program: Program) -> Hashable:
    return frozenset(kernel.name for kernel in program.kernels)


def _name_and_file(placed: PlacedKernel) -> Hashable:
    return placed.kernel.name, placed.file


def _signature(kernel: Kernel) -> Hashable:
    return kernel.name, kernel.attributes, tuple(
        (argument.name, argument.address_space, argument.access, argument.type)
        for argument in kernel.arguments
    )  # fmt: skip


def _content_hash(program: Program) -> int:
    """Equal for a file and its renamed copy."""
    records = tuple(
        (key, record.enumerators, tuple(replace(field, location=None) for field in record.fields))
        for key, record in program.records.items()
    )
    return hash((tuple(map(_signature, program.kernels)), records))
