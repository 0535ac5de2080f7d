"""Which arguments each pointer variable of a function may point into, at each point of its body."""

from collections.abc import Iterator
from contextlib import contextmanager

Targets = int
"""A set of a function's arguments, with a bit for each."""
State = dict[int, Targets]
"""By the identity of a variable's declaration."""


class Variables:
    """The state is exact along straight code and through `if`.

    Jumps are not followed. A loop, a `switch` or a function with labels is a region instead: where
    a jump can land, a variable may hold whatever it holds anywhere in the region. That may be
    learnt after it was needed, and then `is_stale` asks for another pass over the function.
    """

    def __init__(self) -> None:
        self.now: State = {}
        self.ever: State = {}
        self.is_stale = False
        self._regions: dict[int, State] = {}
        self._open: list[State] = []

    def assign(self, variable: int, targets: Targets) -> None:
        self.now[variable] = targets
        self.ever[variable] = self.ever.get(variable, 0) | targets
        for held in self._open:
            if targets & ~held.setdefault(variable, targets):
                held[variable] |= targets
                self.is_stale = True

    def merge(self, other: State) -> None:
        """Join a path on which the state is `other`."""
        for variable, targets in other.items():
            self.now[variable] = self.now.get(variable, 0) | targets

    @contextmanager
    def region(self, statement: int) -> Iterator[State]:
        """Gives what the variables hold anywhere in it, for `land`."""
        held = self._regions.setdefault(statement, {})
        for variable, targets in self.now.items():
            held[variable] = held.get(variable, 0) | targets
        self._open.append(held)
        yield held
        self._open.pop()
        self.merge(held)

    def land(self, held: State) -> None:
        """Join the jumps from anywhere in a region, which may enter regions inside it."""
        for variable, targets in list(held.items()):
            if targets & ~self.now.get(variable, 0):
                self.assign(variable, self.now.get(variable, 0) | targets)
