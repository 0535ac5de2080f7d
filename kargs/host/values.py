"""What is known of a value before run time, and the places where values are kept."""

import operator
from collections.abc import Callable, Iterable
from typing import Literal, Union

from kargs.frozen import Frozen
from kargs.host.code import Pointee


class Root:
    """A whole object: a variable in one call of its function, or an allocation.

    There is one `Root` for each object, so that places compare quickly.
    """

    __slots__ = ("is_local", "key", "module")

    def __init__(self, is_local: bool, key: str | None = None, module: int = 0) -> None:
        self.is_local = is_local
        self.key, self.module = key, module
        """A static variable has a root in each module that names it, and they share a key."""


class Allocation(Root):
    __slots__ = ()


ANY_OBJECT = Root(is_local=False)
"""An object that is reached through a pointer of unknown origin."""
ANY_INDEX, THROUGH_POINTER = "[]", "->"

Place = tuple[Union[Root, str, int], ...]  # noqa: UP007
"""A root, then steps: a field's key, which starts with a dot, an index, or one of the above."""


class Pointer(Frozen):
    place: Place
    pointee: Pointee | None = None
    is_array: bool = False
    """Whether `place` is a whole array, and this points to its first element."""

    def __hash__(self) -> int:
        return hash(self.place)  # To hash the pointee would walk its whole type.


class Stored(Frozen):
    """Whatever the program ever stores in a place. `Heap` says what, once all has run."""

    place: Place


class Joined(Frozen):
    """Strings put end to end, where some are `Stored`."""

    parts: "tuple[Value, ...]"


class KernelHandle(Frozen):
    creation: int


class MemoryHandle(Frozen):
    kind: Literal["buffer", "image"]
    flags: int | None


class BinaryProgram(Frozen):
    pass


class NeverStored(Frozen):
    """The content of a field that none of the code that was run assigns."""


class Listed(Frozen):
    """A cl::NDRange's sizes, or the arguments that are left in a `va_list`."""

    items: "tuple[Value, ...]"


Atom = (
    int | str | Pointer | Stored | Joined | KernelHandle | MemoryHandle | BinaryProgram | Listed
    | NeverStored | None
)  # fmt: skip
"""None is a value that is not known."""
Value = tuple[Atom, ...]
"""The alternatives. A variable that was never given a value has none."""

UNKNOWN: Value = (None,)
_MOST_NUMBERS = 32
_MOST_ALTERNATIVES = 1024

_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv,
    "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift, "&": operator.and_,
    "|": operator.or_, "^": operator.xor, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
_LARGEST = 1 << 31  # Past it, the result would depend on the operands' types.


def is_field(step: object) -> bool:
    return type(step) is str and step[0] == "."


def union(values: Iterable[Value]) -> Value:
    found = [atom for value in values for atom in value]
    if len(found) < 2:
        return tuple(found)
    atoms = tuple(dict.fromkeys(found))
    if len(atoms) > _MOST_NUMBERS and (len(atoms) > _MOST_ALTERNATIVES or numbers(atoms)):
        return UNKNOWN
    return atoms


def numbers(value: Value) -> tuple[int, ...] | None:
    found = tuple([atom for atom in value if type(atom) is int])
    return found if value and len(found) == len(value) else None


def number(value: Value) -> int | None:
    return value[0] if len(value) == 1 and type(value[0]) is int else None


def truth(value: Value) -> bool | None:
    answers = set()
    for atom in value:
        if type(atom) is not int and type(atom) is not Pointer:
            return None
        answers.add(atom != 0)
    return answers.pop() if len(answers) == 1 else None


def unary(name: str, value: Value) -> Value:
    if name in ("!", "!!"):
        answer = truth(value)
        return UNKNOWN if answer is None else (int(answer == (name == "!!")),)
    return binary(name, (0,), value) if name in "+-" else UNKNOWN


def binary(name: str, left: Value, right: Value) -> Value:
    if name in ("==", "!=") and right == (0,):
        return unary("!" if name == "==" else "!!", left)
    lefts, rights = numbers(left), numbers(right)
    if lefts is None or rights is None or name not in _BINARY:
        return UNKNOWN
    # C rounds toward zero, and compares a negative number with an unsigned one as a large one.
    if name not in "+-*" and min(*lefts, *rights) < 0:
        return UNKNOWN
    if (name in "/%" and 0 in rights) or (name == "<<" and max(rights) > 31):
        return UNKNOWN
    results = [int(_BINARY[name](a, b)) for a in lefts for b in rights]
    return union([tuple(results)]) if max(map(abs, results)) < _LARGEST else UNKNOWN
