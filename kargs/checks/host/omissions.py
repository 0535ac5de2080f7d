"""An argument that one piece of code leaves out, though a like piece elsewhere sets it.

A kernel keeps its arguments between launches, so this is a warning. It is given only if every call
that sets the argument is in a branch that was not taken, or belongs to a launch of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import permutations

from kargs.calls import Block, Setting
from kargs.checks import argument_rules as rules
from kargs.checks.arguments import Fault, named
from kargs.checks.host.catalog import Candidate
from kargs.checks.host.launches import Launches
from kargs.checks.host.verdicts import Judge, Trial
from kargs.diagnostics import Diagnostic, Location
from kargs.model import Kernel, Program

_FEWEST_ACROSS_FUNCTIONS = 3  # Of two arguments, to set only one again is no sign of a slip.
_FEWEST_SHARED = 2
_MOST_SUSPECTS = 16  # So many blocks that leave out one argument do it on purpose.


class _Group:
    """The calls of one block that set the arguments of one kernel."""

    def __init__(self, block: int, location: Location, order: int) -> None:
        self.block, self.location, self.order = block, location, order
        self.indexes: dict[int, Location] = {}
        self.creations: set[int] = set()
        """All the kernels that these calls may meet."""
        self.launch: Location | None = None


_Suspect = tuple[int, _Group, int, _Group]
"""A creation, a group, the index that it lacks, and a like group that has it."""


class Omissions:
    def __init__(self, judge: Judge, launches: Launches) -> None:
        self._judge, self._blocks, self._launches = judge, judge.host.blocks, launches
        self._groups: defaultdict[int, dict[int, _Group]] = defaultdict(dict)
        self._setters: defaultdict[tuple[int, int], list[_Group]] = defaultdict(list)
        self._waiting: defaultdict[tuple[int, int], list[_Group]] = defaultdict(list)
        """The groups of each creation and function that no later launch has taken."""
        self._calls: defaultdict[int, dict[tuple[tuple[int, ...], int], Location]]
        self._calls = defaultdict(dict)
        for call in judge.host.argument_calls:
            for setting in (each for alternatives in call.rounds for each in alternatives):
                self._add(setting, call.location)
        for launch in judge.host.launches:
            for creation, block, order in launch.blocks:
                for group in self._launched_by(creation, block, order):
                    group.launch = group.launch or launch.location

    def _launched_by(self, creation: int, block: int, order: int) -> list[_Group]:
        """The nearest group around a launch, or else those in the branches that come before it."""
        groups, function = self._groups[creation], self._blocks[block].function
        if owner := next((groups[n] for n in self._outward(block) if n in groups), None):
            return [owner]
        waiting = self._waiting[creation, function]
        self._waiting[creation, function] = [each for each in waiting if each.order >= order]
        return [each for each in waiting if each.order < order]

    def _add(self, setting: Setting, location: Location) -> None:
        creations, block = setting.reach or (), setting.block
        for index in setting.indexes or ():
            self._calls[block].setdefault((creations, index), location)
            for creation in creations:
                groups = self._groups[creation]
                if block not in groups:
                    groups[block] = _Group(block, location, setting.order)
                    self._waiting[creation, self._blocks[block].function].append(groups[block])
                group = groups[block]
                group.creations.update(creations)
                if index not in group.indexes:
                    group.indexes[index] = location
                    self._setters[creation, index].append(group)

    def findings(self) -> Iterator[list[Diagnostic]]:
        tried: Counter[tuple[int, int]] = Counter()
        reported: set[tuple[Location, int]] = set()
        suspects = (*self._with_gaps(), *self._in_unlike_sides(), *self._on_new_kernels())
        for creation, group, index, other in suspects:
            location = group.launch or group.location
            tried[creation, index] += 1
            if tried[creation, index] > _MOST_SUSPECTS or (location, index) in reported:
                continue
            if self._is_left_out(group, index) and not self._may_be_staged(creation, group, other):
                reported.add((location, index))
                test = partial(_fault, index, other.indexes[index])
                trials = [Trial(each, test, index) for each in self._kernels(group)]
                yield self._judge.verdict(trials, location)

    def _with_gaps(self) -> Iterator[_Suspect]:
        """Each group that sets what another does, but for one index."""
        for creation, groups in self._groups.items():
            fuller = cache(partial(self._fuller_group, creation))
            for group in groups.values() if len(groups) > 1 else ():
                if found := fuller(frozenset(group.indexes), self._argument_count(group)):
                    yield creation, group, *found

    def _fuller_group(
        self, creation: int, indexes: frozenset[int], count: int
    ) -> tuple[int, _Group] | None:
        for other in self._setters[creation, min(indexes)]:
            extra = [each for each in other.indexes if each < count and each not in indexes]
            if len(extra) == 1:
                is_hole = {extra[0] - 1, extra[0] + 1} <= indexes & other.indexes.keys()
                if is_hole or other.indexes.keys() >= indexes:
                    return extra[0], other
        return None

    def _in_unlike_sides(self) -> Iterator[_Suspect]:
        """The two sides of a branch make the same calls on several kernels, but for one call."""
        sides: defaultdict[int, list[int]] = defaultdict(list)
        for block in self._calls:
            sides[self._blocks[block].branch].append(block)
        pairs = (pair for each in sides.values() if len(each) == 2 for pair in permutations(each))
        for block, other in pairs:
            calls = self._calls[block]
            extra = self._calls[other].keys() - calls.keys()
            if len(extra) == 1 and len(self._calls[other]) > _FEWEST_SHARED:
                creations, index = extra.pop()
                groups = self._groups[creations[0]] if creations else {}
                if groups and not groups[other].launch:
                    group = groups.get(block) or _Group(block, next(iter(calls.values())), 0)
                    group.creations.update(creations)
                    yield creations[0], group, index, groups[other]

    def _on_new_kernels(self) -> Iterator[_Suspect]:
        """A block makes a kernel, and leaves one argument to a branch that is not taken."""
        for number, creation in enumerate(self._judge.host.creations):
            group = self._groups[number].get(creation.block)
            if group and len(self._groups[number]) > 1:
                others = set(range(self._argument_count(group))).difference(group.indexes)
                missing = [index for index in others if self._is_left_out(group, index)]
                if len(missing) == 1:
                    yield number, group, missing[0], self._setters[number, missing[0]][0]

    def _is_left_out(self, group: _Group, index: int) -> bool:
        """Where nothing at all sets it, the rule for launches has spoken."""
        setters = [self._setters[creation, index] for creation in group.creations]
        may_be_set = any(self._launches.may_be_set_unseen(n, index) for n in group.creations)
        if may_be_set or not all(setters):
            return False
        around = _Surroundings(self._blocks, list(self._outward(group.block)))
        return all(
            around.excludes(other.block) or self._is_another_launch(other, group, around)
            for others in setters
            for other in others
        )

    def _is_another_launch(self, other: _Group, group: _Group, around: "_Surroundings") -> bool:
        if not (other.launch and group.launch and other.indexes.keys() > group.indexes.keys()):
            return False
        if self._blocks[other.block].function != self._blocks[group.block].function:
            # Nothing shows which runs first, so only two launches that are whole are compared.
            return len(group.indexes) + 1 >= max(
                self._argument_count(group), _FEWEST_ACROSS_FUNCTIONS
            )
        return other.block not in around.blocks or other.order > group.order

    def _may_be_staged(self, creation: int, group: _Group, other: _Group) -> bool:
        """Whether the other is likely to run first: it makes the kernel, or a loop leads back."""
        made_in = [self._judge.host.creations[each].block for each in group.creations]
        loop = self._blocks[group.block].loop
        if loop is not None and all(self._blocks[each].loop != loop for each in made_in):
            return True
        return self._judge.host.creations[creation].block == other.block != group.block

    def _kernels(self, group: _Group) -> list[Candidate]:
        found = self._judge.kernels(tuple(sorted(group.creations)))
        return [] if isinstance(found, str) else found

    def _argument_count(self, group: _Group) -> int:
        """The least among the kernels that it may meet."""
        return min((len(each.kernel.arguments) for each in self._kernels(group)), default=0)

    def _outward(self, block: int | None) -> Iterator[int]:
        while block is not None:
            yield block
            block = self._blocks[block].outer


class _Surroundings:
    """A block and those around it."""

    def __init__(self, every_block: Sequence[Block], blocks: list[int]) -> None:
        self.blocks = set(blocks)
        self._every_block = every_block
        self._branches = {every_block[each].branch for each in blocks}
        self._excludes: dict[int | None, bool] = dict.fromkeys([None, *blocks], False)

    def excludes(self, block: int) -> bool:
        """Whether it is on another side of one of their branches."""
        passed: list[int] = []
        outer: int | None = block
        while outer is not None and outer not in self._excludes:
            if self._every_block[outer].branch in self._branches:
                self._excludes[outer] = True
            else:
                passed.append(outer)
                outer = self._every_block[outer].outer
        self._excludes |= dict.fromkeys(passed, self._excludes[outer])
        return self._excludes[block]


def _fault(index: int, elsewhere: Location, _: Program, kernel: Kernel) -> Fault | None:
    if not 0 <= index < len(kernel.arguments):
        return None
    message = (
        f"{named(kernel, index)} is left out here, though the like code at"
        f" {elsewhere.path}:{elsewhere.line} sets it"
    )
    hint = "the launch fails, or uses a value that is left from an earlier one"
    return Fault(rules.UNSET, message, severity="warning", hint=hint)
