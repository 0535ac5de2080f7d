"""An argument that one piece of code leaves out, though a like piece elsewhere sets it.

A kernel keeps its arguments between launches, so this is a warning. It is given only if every call
that sets the argument is in a branch that was not taken, or belongs to a launch of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import permutations

from kargs.checks import argument_rules as rules
from kargs.checks.arguments import Fault, named
from kargs.checks.host.catalog import Candidate
from kargs.checks.host.groups import Group, Groups, Handle, Surroundings
from kargs.checks.host.launches import Launches
from kargs.checks.host.verdicts import Judge, Trial
from kargs.diagnostics import Diagnostic, Location
from kargs.model import Kernel, Program

_FEWEST_CALLS = 3  # Of two arguments, to set only one again is no sign of a slip.
_MOST_SUSPECTS = 16  # So many blocks that leave out one argument do it on purpose.

_Suspect = tuple[int, Group, int, Group]
"""A creation, a group, the index that it lacks, and a like group that has it."""


class Omissions:
    def __init__(self, judge: Judge, launches: Launches) -> None:
        self._judge, self._launches = judge, launches
        self._blocks, self._groups = judge.host.blocks, Groups(judge.host)
        self._argument_count = cache(self._fewest_arguments)

    def findings(self) -> Iterator[list[Diagnostic]]:
        tried: Counter[tuple[int, int]] = Counter()
        reported: set[tuple[Location, int]] = set()
        suspects = (*self._with_gaps(), *self._in_unlike_sides(), *self._on_new_kernels())
        for creation, group, index, other in suspects:
            location = group.launch or group.location
            tried[creation, index] += 1
            if tried[creation, index] > _MOST_SUSPECTS or (location, index) in reported:
                continue
            if self._is_left_out(group, index) and not self._may_be_meant(
                creation, group, index, other
            ):
                reported.add((location, index))
                test = partial(_fault, index, other.indexes[index])
                trials = [Trial(each, test, index) for each in self._kernels(group.creations)]
                yield self._judge.verdict(trials, location)

    def _with_gaps(self) -> Iterator[_Suspect]:
        """Each group that sets what another does, but for one index."""
        for creation, groups in self._groups.by_block.items():
            fuller = cache(partial(self._fuller_group, creation))
            for group in groups.values() if len(groups) > 1 else ():
                if found := fuller(frozenset(group.indexes), self._argument_count(group.creations)):
                    yield creation, group, *found

    def _fuller_group(
        self, creation: int, indexes: frozenset[int], count: int
    ) -> tuple[int, Group] | None:
        for other in self._groups.setters(creation)[min(indexes)] if len(indexes) < count else ():
            extra = [each for each in other.indexes.keys() - indexes if each < count]
            if len(extra) == 1:
                is_hole = {extra[0] - 1, extra[0] + 1} <= indexes & other.indexes.keys()
                if is_hole or other.indexes.keys() >= indexes:
                    return extra[0], other
        return None

    def _in_unlike_sides(self) -> Iterator[_Suspect]:
        """The two sides of a branch make the same calls on several kernels, but for one call."""
        sides: defaultdict[int, list[int]] = defaultdict(list)
        for block in self._groups.by_handle:
            sides[self._blocks[block].branch].append(block)
        pairs = (pair for each in sides.values() if len(each) == 2 for pair in permutations(each))
        for block, other in pairs:
            calls = self._calls_in(other)
            extra = calls - self._calls_in(block)
            if len(extra) == 1 and len(calls) >= _FEWEST_CALLS:
                handle, index = extra.pop()
                groups = self._groups.by_block[handle[0]]
                empty = Group(block, next(iter(self._groups.by_handle[block].values())).location, 0)
                empty.creations = frozenset(handle)
                if not groups[other].launch:
                    yield handle[0], groups.get(block, empty), index, groups[other]

    def _calls_in(self, block: int) -> set[tuple[Handle, int]]:
        groups = self._groups.by_handle[block].items()
        return {(handle, index) for handle, group in groups for index in group.indexes}

    def _on_new_kernels(self) -> Iterator[_Suspect]:
        """A block makes a kernel, and leaves one argument to a branch that is not taken."""
        for number, creation in enumerate(self._judge.host.creations):
            groups = self._groups.by_block[number]
            if creation.block in groups and len(groups) > 1:
                group = groups[creation.block]
                others = set(range(self._argument_count(group.creations))).difference(group.indexes)
                missing = [index for index in others if self._is_left_out(group, index)]
                if len(missing) == 1:
                    yield number, group, missing[0], self._groups.setters(number)[missing[0]][0]

    def _is_left_out(self, group: Group, index: int) -> bool:
        """Where nothing at all sets it, the rule for launches has spoken."""
        setters = [self._groups.setters(creation)[index] for creation in group.creations]
        may_be_set = any(self._launches.may_be_set_unseen(n, index) for n in group.creations)
        if may_be_set or not all(setters):
            return False
        around = Surroundings(self._blocks, group.block)
        others = (each for of_one in setters for each in of_one if not around.excludes(each.block))
        return all(self._is_another_launch(other, group, around) for other in others)

    def _is_another_launch(self, other: Group, group: Group, around: Surroundings) -> bool:
        if not (other.launch and group.launch and other.indexes.keys() > group.indexes.keys()):
            return False
        if other.order < group.order and around.surely_runs(other.block):
            return False
        # Nothing shows which function runs first, so only launches that are whole are compared.
        whole = max(self._argument_count(group.creations), _FEWEST_CALLS)
        return self._in_one_function(group, other) or len(group.indexes) + 1 >= whole

    def _may_be_meant(self, creation: int, group: Group, index: int, other: Group) -> bool:
        """Whether it looks like one of the ways in which hosts set an argument only once."""
        if not self._in_one_function(group, other):
            return False
        around = Surroundings(self._blocks, group.block)
        if not group.indexes:  # The kernel may be launched only if the other side was taken.
            return any(
                each.launch
                and each.block not in around.blocks
                and self._in_one_function(group, each)
                for each in self._groups.by_block[creation].values()
            )
        if not around.excludes(other.block):  # It may be a second pass, unless it is the odd one.
            return other.order < group.order and len(self._groups.setters(creation)[index]) == 1
        # The other side may be for the first time that a kernel gets here.
        made_in = self._blocks[self._judge.host.creations[creation].block]
        is_used_once = group.is_on_new_kernel and made_in.loop == self._blocks[group.block].loop
        return len(group.creations) == 1 and not is_used_once

    def _in_one_function(self, one: Group, other: Group) -> bool:
        return self._blocks[one.block].function == self._blocks[other.block].function

    def _kernels(self, creations: frozenset[int]) -> list[Candidate]:
        found = self._judge.kernels(tuple(sorted(creations)))
        return [] if isinstance(found, str) else found

    def _fewest_arguments(self, creations: frozenset[int]) -> int:
        return min((len(each.kernel.arguments) for each in self._kernels(creations)), default=0)


def _fault(index: int, elsewhere: Location, _: Program, kernel: Kernel) -> Fault | None:
    if not 0 <= index < len(kernel.arguments):
        return None
    message = (
        f"{named(kernel, index)} is not set here, though the similar code at"
        f" {elsewhere.path}:{elsewhere.line} sets it"
    )
    hint = "the launch fails, or uses a value that is left from an earlier one"
    return Fault(rules.UNSET, message, severity="warning", hint=hint)
