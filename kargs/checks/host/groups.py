"""The settings of a host, grouped by kernel and by the block of code that makes them."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from kargs.calls import Block, Host
from kargs.diagnostics import Location

Handle = tuple[int, ...]
"""The creations whose kernels a call may meet."""


class Group:
    """The calls of one block that set the arguments of one kernel."""

    def __init__(self, block: int, location: Location, order: int) -> None:
        self.block, self.location, self.order = block, location, order
        self.indexes: dict[int, Location] = {}
        self.creations: frozenset[int] = frozenset()
        """All the kernels that these calls may meet."""
        self.launch: Location | None = None
        self.is_on_new_kernel = False


class Groups:
    def __init__(self, host: Host) -> None:
        self._blocks = host.blocks
        self.by_handle: defaultdict[int, dict[Handle, Group]] = defaultdict(dict)
        """For each block, the calls on each handle."""
        self.by_block: defaultdict[int, dict[int, Group]] = defaultdict(dict)
        """For each creation, the calls in each block."""
        self.setters = cache(self._setters)
        for call in host.argument_calls:
            for setting in (each for alternatives in call.rounds for each in alternatives):
                if setting.reach and setting.indexes:
                    groups = self.by_handle[setting.block]
                    if setting.reach not in groups:
                        groups[setting.reach] = Group(setting.block, call.location, setting.order)
                        groups[setting.reach].is_on_new_kernel = setting.is_on_new_kernel
                    for index in setting.indexes:
                        groups[setting.reach].indexes.setdefault(index, call.location)
        for groups in self.by_handle.values():
            for handle, group in groups.items():
                self._add_to_each_kernel(frozenset(handle), group)
        launches = defaultdict(list)
        for launch in host.launches:
            for run in launch.runs:
                launches[run.creation].append((run.order, run.block, launch.location))
        for creation, its_launches in launches.items():
            its_launches.sort(key=lambda each: each[0])
            self._mark_launched(self.by_block[creation], its_launches)

    def _add_to_each_kernel(self, creations: frozenset[int], calls: Group) -> None:
        for creation in creations:
            empty = Group(calls.block, calls.location, calls.order)
            group = self.by_block[creation].setdefault(calls.block, empty)
            group.is_on_new_kernel |= calls.is_on_new_kernel
            group.indexes = calls.indexes | group.indexes
            group.creations = group.creations | creations if group.creations else creations

    def _mark_launched(
        self, groups: dict[int, Group], launches: Iterable[tuple[int, int, Location]]
    ) -> None:
        """A launch belongs to the nearest group around it, or else to the branches before it."""
        nearest = _Nearest(self._blocks, lambda each: each in groups)
        waiting = deque(sorted(groups.values(), key=lambda group: group.order))
        for order, block, location in launches:
            earlier = []
            while waiting and waiting[0].order < order:
                earlier.append(waiting.popleft())
            around, function = nearest.around(block), self._blocks[block].function
            before = [each for each in earlier if self._blocks[each.block].function == function]
            for group in before if around is None else [groups[around]]:
                group.launch = group.launch or location

    def _setters(self, creation: int) -> defaultdict[int, list[Group]]:
        """The groups that set each argument of a kernel."""
        found = defaultdict(list)
        for group in self.by_block[creation].values():
            for index in group.indexes:
                found[index].append(group)
        return found


class Surroundings:
    """A block and those around it."""

    def __init__(self, blocks: Sequence[Block], innermost: int) -> None:
        self.blocks = set(_outward(blocks, innermost))
        self._all = blocks
        branches = {blocks[each].branch for each in self.blocks}
        self._nearest_side = _Nearest(blocks, lambda each: blocks[each].branch in branches)

    def surely_runs(self, block: int) -> bool:
        """Whether it is one of them, or a function that one of them calls on every path."""
        for each in _outward(self._all, block):
            if each in self.blocks or self._all[each].branch != self._all[each].function:
                return each in self.blocks
        return False

    def excludes(self, block: int) -> bool:
        """Whether it is on another side of one of their branches."""
        nearest = self._nearest_side.around(block)
        return nearest is not None and nearest not in self.blocks


class _Nearest:
    """Finds the nearest block that passes a test. It keeps its answers, since nests can be deep."""

    def __init__(self, blocks: Sequence[Block], is_wanted: Callable[[int], bool]) -> None:
        self._blocks, self._is_wanted = blocks, is_wanted
        self._known: dict[int, int | None] = {}

    def around(self, block: int) -> int | None:
        """It may be the block itself."""
        passed, answer = [], None
        for each in _outward(self._blocks, block):
            if each in self._known or self._is_wanted(each):
                answer = self._known.get(each, each)
                break
            passed.append(each)
        self._known |= dict.fromkeys(passed, answer)
        return answer


def _outward(blocks: Sequence[Block], block: int | None) -> Iterator[int]:
    while block is not None:
        yield block
        block = blocks[block].outer
