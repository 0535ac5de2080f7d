"""What the variables hold at one point of a function, with cheap branching and joining.

A branch is a layer that remembers what it overwrote, so its cost follows what it changes and not
how much is known. A place that is not in the state holds something that only the heap can tell.
"""

from collections.abc import Mapping, Sequence

from kargs.host.values import (
    ANY_INDEX,
    ANY_OBJECT,
    THROUGH_POINTER,
    UNKNOWN,
    Place,
    Stored,
    Value,
    union,
)

Cell = Mapping[Place, Value]
"""What is known of one local variable, or of all other memory. It is never changed in place."""
Changes = dict[object, Cell] | None
"""What a path did to the state. None if the path does not get there."""

_NOTHING: Cell = {}
_MOST_PLACES = 24


def _owner(place: Place) -> object:
    root = place[0]
    is_local = root.is_local and THROUGH_POINTER not in place  # type: ignore[union-attr]
    return root if is_local else ANY_OBJECT


def _may_overlap(known: Place, written: Place) -> bool:
    """Two paths through pointers that end alike may lead to the same object."""
    if known[-1] == written[-1] and (THROUGH_POINTER in known or THROUGH_POINTER in written):
        return True
    for ours, theirs in zip(known, written, strict=False):
        if ours != theirs and theirs != ANY_INDEX:
            return False
    return True


class State:
    def __init__(self) -> None:
        self.is_reachable = True
        self._cells: dict[object, Cell] = {}
        self._dropped: set[object] = set()
        self._layers: list[dict[object, Cell]] = [{}]

    def read(self, place: Place) -> Value | None:
        owner = _owner(place)
        return None if owner in self._dropped else self._cells.get(owner, _NOTHING).get(place)

    def write(self, place: Place, value: Value) -> None:
        owner = _owner(place)
        memory = self._cells.get(ANY_OBJECT)
        if memory and owner is not ANY_OBJECT and any(each[0] is owner for each in memory):
            self._set(ANY_OBJECT, self._without(ANY_OBJECT, place))  # A pointer was redirected.
        if owner in self._dropped:
            return
        cell = self._without(owner, place)
        if value != UNKNOWN and ANY_INDEX not in place and place[0] is not ANY_OBJECT:
            if len(cell) >= _MOST_PLACES:
                del cell[next(iter(cell))]
            cell[place] = value
        self._set(owner, cell)

    def declare(self, place: Place, value: Value) -> None:
        """A quicker `write`, for a new local variable."""
        if value != UNKNOWN:
            self._set(place[0], {place: value})

    def forget(self, place: Place) -> None:
        self.write(place, UNKNOWN)

    def forget_memory(self) -> None:
        """Forget all but the local variables."""
        if self._cells.get(ANY_OBJECT):
            self._set(ANY_OBJECT, _NOTHING)

    def share(self, place: Place) -> None:
        """Code that is not followed can reach it. Other memory is forgotten at each such call."""
        if (owner := _owner(place)) is not ANY_OBJECT:
            self.drop(owner)

    def drop(self, root: object) -> None:
        """Nothing more will be known of a variable, on any path."""
        self._dropped.add(root)
        self._cells.pop(root, None)
        self._layers[-1].pop(root, None)

    def begin(self) -> int:
        """Start a branch, and give its depth."""
        self._layers.append({})
        return len(self._layers) - 1

    def changes(self, depth: int) -> Changes:
        """Those since the branch of that depth began."""
        if not self.is_reachable:
            return None
        cells = self._cells
        return {key: cells.get(key, _NOTHING) for layer in self._layers[depth:] for key in layer}

    def end(self) -> Changes:
        """Undo the innermost branch, and give what it did."""
        changes: Changes = {} if self.is_reachable else None
        if self._layers[-1]:
            changes = self.changes(len(self._layers) - 1)
        self._cells.update(self._layers.pop())
        self.is_reachable = True
        return changes

    def join(self, paths: Sequence[Changes]) -> None:
        """Become what holds after any of these paths."""
        taken = [path for path in paths if path is not None]
        self.is_reachable = bool(taken)
        if not any(taken):
            return
        cells_of: dict[object, list[Cell]] = {}
        for path in taken:
            for key, cell in path.items():
                if key not in self._dropped:
                    cells_of.setdefault(key, []).append(cell)
        for key, cells in cells_of.items():
            if len(cells) < len(taken):
                cells.append(self._cells.get(key, _NOTHING))
            self._set(key, cells[0] if len(cells) == 1 else _joined(cells))

    def _without(self, owner: object, written: Place) -> dict[Place, Value]:
        cell = self._cells.get(owner, _NOTHING)
        return {place: value for place, value in cell.items() if not _may_overlap(place, written)}

    def _set(self, key: object, cell: Cell) -> None:
        self._layers[-1].setdefault(key, self._cells.get(key, _NOTHING))
        self._cells[key] = cell


def _joined(cells: Sequence[Cell]) -> Cell:
    joined: dict[Place, Value] = {}
    for place in cells[0]:
        values = [cell[place] for cell in cells if place in cell]
        if len(values) == len(cells):
            value = union(values)
            if value != UNKNOWN and value != (Stored(place),):
                joined[place] = value
    return joined
