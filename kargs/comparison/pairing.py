"""Which new thing each old one became."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product, takewhile
from typing import NamedTuple, TypeVar

from kargs.frozen import replace
from kargs.model import Kernel, Program

Item = TypeVar("Item")
Parts = tuple[str, ...]
_SUFFIXES = re.compile(r"(\.(cl|clcpp|ocl|opencl|ll|bc|spv))+$", re.IGNORECASE)
_MOST_ROOTS = 12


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


class Unit(NamedTuple):
    """A kernel and where it is."""

    kernel: Kernel
    program: Program
    file: Parts
    """The program's path from its side's root, less the suffix: `a.cl` and `a.spv` are one."""
    owner: str = ""
    """Words for its program, where the path does not say which it is."""

    @property
    def title(self) -> str:
        return f"kernel '{self.kernel.name}'{self.owner}"


def pair_kernels(old: Sequence[Unit], new: Sequence[Unit]) -> Paired:
    """Kernels pair by name. Among namesakes, first by file, then by likeness."""
    likeness: dict[int, int] = {}

    def same_program(unit: Unit) -> Hashable:
        if id(unit.program) not in likeness:
            likeness[id(unit.program)] = _likeness(unit.program)
        return unit.kernel.name, likeness[id(unit.program)]

    by_file = pair(old, new, _in_file)
    # A folder may hold one program in several forms, and each must be compared.
    old_at, new_at = ({_in_file(u): index for index, u in enumerate(side)} for side in (old, new))
    pairs = [
        *by_file.pairs,
        *((i, new_at[key]) for i in by_file.removed if (key := _in_file(old[i])) in new_at),
        *((old_at[key], i) for i in by_file.added if (key := _in_file(new[i])) in old_at),
    ]
    removed = [index for index in by_file.removed if _in_file(old[index]) not in new_at]
    added = [index for index in by_file.added if _in_file(new[index]) not in old_at]
    rest = pair(
        [old[index] for index in removed],
        [new[index] for index in added],
        lambda unit: unit.program.name and (unit.kernel.name, unit.program.name),
        same_program,
        lambda unit: (unit.kernel.name, unit.file[-1:], _options(unit.program)),
        lambda unit: (unit.kernel.name, unit.file[-1:]),
        lambda unit: _signature(unit.kernel),
        lambda unit: unit.kernel.name,
    )
    return Paired(
        sorted(pairs + [(removed[i], added[j]) for i, j in rest.pairs]),
        [removed[index] for index in rest.removed],
        [added[index] for index in rest.added],
    )


def files_of(old: Sequence[Program], new: Sequence[Program]) -> tuple[list[Parts], list[Parts]]:
    """Each program's path from its side's root.

    A manifest does not record its root. The roots are the two folders, each above all of its
    side, from which most paths agree.
    """
    if len(old) == len(new) == 1:
        return [()], [()]
    files = max(
        product(_from_each_root(old), _from_each_root(new)),
        key=lambda sides: len(set(sides[0]) & set(sides[1])),
    )
    return _told_apart((old, new), files)


def _told_apart(
    sides: tuple[Sequence[Program], Sequence[Program]], files: tuple[list[Parts], list[Parts]]
) -> tuple[list[Parts], list[Parts]]:
    """Programs that start with the same file each get a mark, which only their match shares."""
    crowded = set()
    for programs, parts in zip(sides, files, strict=True):
        counts = Counter(each.path for each in programs)
        crowded |= {
            file for each, file in zip(programs, parts, strict=True) if counts[each.path] > 1
        }
    old, new = (
        [(at, file, programs[at]) for at, file in enumerate(parts) if file in crowded]
        for programs, parts in zip(sides, files, strict=True)
    )

    def by(
        *keys: Callable[[Program], Hashable],
    ) -> Callable[[tuple[int, Parts, Program]], Hashable]:
        return lambda each: (each[1], *(key(each[2]) for key in keys))

    paired = pair(
        old,
        new,
        lambda each: each[2].name,
        by(_options, _joined, _likeness),
        by(_options, _joined, _kernel_names),
        by(_options, _kernel_names),
        by(_likeness),
        by(_options, _joined),
    )
    partner = {j: i for i, j in paired.pairs}
    for i, (at, file, _) in enumerate(old):
        files[0][at] = (f"old {i}", *file)
    for j, (at, file, _) in enumerate(new):
        files[1][at] = files[0][old[partner[j]][0]] if j in partner else (f"new {j}", *file)
    return files


def _options(program: Program) -> Hashable:
    return frozenset(program.build.options or ())


def _joined(program: Program) -> Hashable:
    return tuple(_parts(path)[-1:] for path in program.files)


def _kernel_names(program: Program) -> Hashable:
    return frozenset(kernel.name for kernel in program.kernels)


def _from_each_root(programs: Iterable[Program]) -> list[list[Parts]]:
    """The outermost root first, so that of two equal matches the longer wins."""
    paths = [_parts(program.path) for program in programs]
    shared = shared_folders(paths)
    depths = range(max(shared - _MOST_ROOTS, 0), shared + 1)
    return [[path[depth:] for path in paths] for depth in depths]


def shared_folders(paths: Iterable[Parts]) -> int:
    """How many folders deep the one is that holds them all."""
    levels = zip(*(path[:-1] for path in paths), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _parts(path: str) -> Parts:
    return tuple(part for part in re.split(r"[/\\]", _SUFFIXES.sub("", path)) if part != ".")


def _in_file(unit: Unit) -> Hashable:
    return unit.kernel.name, unit.file


def _signature(kernel: Kernel) -> Hashable:
    return kernel.name, kernel.attributes, tuple(
        (argument.name, argument.address_space, argument.access, argument.type)
        for argument in kernel.arguments
    )  # fmt: skip


def _likeness(program: Program) -> int:
    """Equal for a file and its renamed copy."""
    records = tuple(
        (key, record.enumerators, tuple(replace(field, location=None) for field in record.fields))
        for key, record in program.records.items()
    )
    return hash((tuple(map(_signature, program.kernels)), records))
