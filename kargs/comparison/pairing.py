"""Pairing the items of two lists, such as old arguments and new ones."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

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
