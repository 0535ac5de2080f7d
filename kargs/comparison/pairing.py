"""Pairing old kernels, programs, arguments and members with the new ones that they became."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

from kargs.comparison.sides import FileKey, Side, file_keys, key_of
from kargs.frozen import replace
from kargs.model import Kernel, Program

Item = TypeVar("Item")


class Paired(NamedTuple):
    pairs: list[tuple[int, int]]
    """Positions in the old items and in the new, in the old order."""
    removed: list[int]
    added: list[int]


def pair(
    old: Sequence[Item], new: Sequence[Item], *keys: Callable[[Item], Hashable | None]
) -> Paired:
    """Pair items by the first key, what is left by the second, and so on. None matches nothing."""
    pairs: dict[int, int] = {}
    removed, added = list(range(len(old))), list(range(len(new)))
    for key in keys:
        if not (removed and added):
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index in added:
            waiting[key(new[index])].append(index)
        waiting.pop(None, None)
        for index in removed:
            if candidates := waiting.get(key(old[index])):
                pairs[index] = candidates.popleft()
        taken = set(pairs.values())
        removed = [index for index in removed if index not in pairs]
        added = [index for index in added if index not in taken]
    return Paired(sorted(pairs.items()), removed, added)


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


def distinct_file_keys(old: Side, new: Side) -> tuple[list[FileKey], list[FileKey]]:
    """A key for each program, which is equal only for the same program on the other side."""
    return _with_program_marks((old.programs, new.programs), file_keys(old, new))


def _with_program_marks(
    sides: tuple[Sequence[Program], Sequence[Program]], files: tuple[list[FileKey], list[FileKey]]
) -> tuple[list[FileKey], list[FileKey]]:
    """Several programs may start with one file. Each then gets a mark at the start of its key,
    which only its partner on the other side shares."""
    shared_files = set()
    for programs, parts in zip(sides, files, strict=True):
        counts = Counter(each.path for each in programs)
        shared_files |= {
            file for each, file in zip(programs, parts, strict=True) if counts[each.path] > 1
        }
    old, new = (
        [(at, file, programs[at]) for at, file in enumerate(parts) if file in shared_files]
        for programs, parts in zip(sides, files, strict=True)
    )

    def by(
        *keys: Callable[[Program], Hashable],
    ) -> Callable[[tuple[int, FileKey, Program]], Hashable]:
        return lambda each: (each[1], *(key(each[2]) for key in keys))

    # Namesakes among a file's strings are numbered in order, which any edit may change.
    names = [(file, (each.string or "").partition("-")) for _, file, each in (*old, *new)]
    numbered = {(file, stem) for file, (stem, _, number) in names if number}

    def by_string(each: tuple[int, FileKey, Program]) -> Hashable:
        key = each[1], (each[2].string or "").partition("-")[0]
        return key if each[2].string and key not in numbered else None

    paired = pair(
        old,
        new,
        lambda each: each[2].name,
        by_string,
        by(_options, _file_names, _content_hash),
        by(_options, _file_names, _kernel_names),
        by(_options, _kernel_names),
        by(_content_hash),
        by(_options, _file_names),
    )
    partner = {j: i for i, j in paired.pairs}
    for i, (at, file, _) in enumerate(old):
        files[0][at] = (f"old {i}", *file)
    for j, (at, file, _) in enumerate(new):
        files[1][at] = files[0][old[partner[j]][0]] if j in partner else (f"new {j}", *file)
    return files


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
