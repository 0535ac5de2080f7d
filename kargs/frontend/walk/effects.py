"""What a function does through its pointer arguments."""

from collections.abc import Sequence

from kargs.frontend.walk.variables import Targets

UNTRACED: Targets = 1
"""Stands for wherever a pointer leads that was loaded from memory, or made from an integer."""
THIS: Targets = 2


def parameter(index: int) -> Targets:
    return 4 << index


class Effects:
    """Each field is the set of the arguments of which it holds."""

    __slots__ = ("escaped", "gave_pointer", "read", "returned", "written")

    def __init__(self, escaped: Targets = 0) -> None:
        self.read = self.written = self.returned = 0
        self.escaped = escaped
        """It went where it cannot be followed, so anything may be done through it."""
        self.gave_pointer = 0
        """A pointer was loaded through it."""

    def absorb(self, other: "Effects") -> bool:
        """Add all that the other does, and say whether any of it is new."""
        new = [name for name in self.__slots__ if getattr(other, name) & ~getattr(self, name)]
        for name in new:
            setattr(self, name, getattr(self, name) | getattr(other, name))
        return bool(new)

    def add_call(self, callee: "Effects", this: Targets, given: Sequence[Targets]) -> Targets:
        """Take on what a callee does with what it is given, and return what it returns."""
        returned = 0
        for position, targets in enumerate((UNTRACED, this, *given)):
            if targets:
                self.read |= targets * (callee.read >> position & 1)
                self.written |= targets * (callee.written >> position & 1)
                self.escaped |= targets * (callee.escaped >> position & 1)
                self.gave_pointer |= targets * (callee.gave_pointer >> position & 1)
                returned |= targets * (callee.returned >> position & 1)
        return returned


def unknown() -> Effects:
    """Of a function whose body cannot be read."""
    effects = Effects(escaped=-1)
    effects.returned = UNTRACED
    return effects
