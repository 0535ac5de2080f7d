"""The value of a string expression, with the values that it was made from."""

import re
from collections.abc import Iterable, Iterator, Sequence

from kargs.frozen import Frozen, replace
from kargs.strings.parts import Hole, Part, text_of

_MENTION = re.compile(rb"kernel|KERNEL|#\s*include")


class Call(Frozen):
    """A call that gave kernel strings to a function of another file."""

    function: str
    kernels: "Value"
    takes_kernel_first: bool


class Value:
    """A string as a tree, so that a long chain of `+=` is not copied at each step.

    A choice is any one of its children, or something else. It is no string of its own.
    """

    def __init__(
        self,
        parts: Sequence[Part] = (),
        children: Sequence["Value"] = (),
        is_choice: bool = False,
    ) -> None:
        self.parts, self.children, self.is_choice = parts, children, is_choice
        text = text_of(parts)
        self.size: int = len(text) + 1 + sum(child.size for child in children)
        self.mentions_kernel: bool = _MENTION.search(text) is not None or any(
            child.mentions_kernel for child in children
        )
        self.has_holes: bool = (
            is_choice
            or any(isinstance(part, Hole) for part in parts)
            or any(child.has_holes for child in children)
        )
        self.items: Sequence[Value] | None = None
        """Those of an array."""
        self.any_program: Value | None = None
        """For a vector that holds only whole programs, the choice among them."""
        self.changed_by: tuple[str, ...] = ()
        """The first two functions that may have changed it in place."""
        self.call: Call | None = None if is_choice else combined_call(children)
        """One whose result it is, or is made from."""
        self.variable: str | None = None
        self.sources = children
        """What it was made from."""
        self.is_part = False
        """Whether a longer string was made from it."""
        self.is_built = False
        """Whether the file gives it to OpenCL."""
        self.may_be_built = False
        """Whether it is among the choices of what the file gives to OpenCL."""
        self.is_outside_headers = False

    def flattened(self) -> list[Part]:
        parts: list[Part] = []
        waiting: list[Value | Hole] = [self]
        seen: set[Value] = set()
        while waiting:
            value = waiting.pop()
            if isinstance(value, Hole):
                parts.append(value)
            elif value.is_choice:
                gap = value.as_hole()
                parts.append(gap)
                if value not in seen:
                    kernels = [child for child in value.children if child.mentions_kernel]
                    waiting += [each for child in reversed(kernels) for each in (gap, child)]
                seen.add(value)
            elif not (self.has_holes and value.children and value in seen):
                seen.add(value)
                parts += value.parts
                waiting += reversed(value.children)
        return parts

    def as_hole(self) -> Hole:
        if self.variable and not self.mentions_kernel:
            return Hole(f"'{self.variable}' is known only at run time")
        return Hole("it is put together at run time", is_vague=True)

    def possibilities(self) -> Iterator["Value"]:
        """Itself, or the strings that it chooses among."""
        waiting, seen = [self], set()
        while waiting:
            value = waiting.pop()
            if not value.is_choice:
                yield value
            elif value.mentions_kernel and value not in seen:
                seen.add(value)
                waiting += value.children


def kernels_among(values: Sequence[Value]) -> Value:
    """A choice that keeps nothing else of them."""
    return Value((), [each for each in values if each.mentions_kernel], is_choice=True)


def choice(values: Sequence[Value], variable: str | None = None) -> Value:
    chosen = kernels_among(values)
    chosen.variable, chosen.call = variable, combined_call(values)
    chosen.changed_by = two_of(name for each in chosen.children for name in each.changed_by)
    return chosen


def two_of(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))[:2]


def combined_call(values: Sequence[Value]) -> Call | None:
    calls = [each.call for each in values if each.call]
    if len(calls) < 2:
        return calls[0] if calls else None
    return replace(calls[0], kernels=kernels_among([each.kernels for each in calls]))
