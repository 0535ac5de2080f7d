"""What a host file does with strings, in the same terms for every language."""

from collections.abc import Callable, Hashable
from itertools import count

from kargs.frozen import Frozen
from kargs.strings.parts import Hole, Part


class Literal(Frozen):
    parts: tuple[Part, ...]


class Variable(Frozen):
    """A variable, a function's result, or what the callers of a function pass for a parameter."""

    name: str
    scope: Hashable


class Joined(Frozen):
    operands: "tuple[Expression, ...]"


class OneOf(Frozen):
    """Any of these, or something else: a branch of `?:`, or an item of a table."""

    operands: "tuple[Expression, ...]"


class Listed(Frozen):
    """A list or an array."""

    operands: "tuple[Expression, ...]"
    may_be_lines: bool = False
    """Whether it may be given to OpenCL as it is, which joins the strings of a C array."""
    holds_only_strings: bool = False
    """Whether its type says so. An item that is unknown is then text, and no number or name."""


class Appended(Frozen):
    """A vector of strings with one more item."""

    vector: "Expression"
    item: "Expression"
    is_one_program: bool = False
    """Whether its type says so, as `cl::Program::Sources` does."""


class ItemOf(Frozen):
    """Any one item of a vector or an array."""

    items: "Expression"


class Interleaved(Frozen):
    """Python's `separator.join(items)`. With no separator, the strings that OpenCL is given."""

    separator: "Expression | None"
    items: "Expression"
    count: int | None = None
    """How many of the items are taken, if a number says so."""


class Edited(Frozen):
    operand: "Expression"
    edit: Callable[[list[Part]], list[Part]]


class Earlier(Frozen):
    """The value of an earlier statement."""

    index: int


class Changed(Frozen):
    """A variable after a call that may have changed it."""

    function: str
    variable: Variable


class Returned(Frozen):
    """The result of a call. If the function is another file's, it may be an argument, reworked."""

    function: str
    result: "Expression"
    """What it is if the file defines the function."""
    arguments: "tuple[Expression, ...]"


Expression = (
    Literal | Variable | Joined | OneOf | Listed | Appended | ItemOf | Interleaved | Edited
    | Earlier | Changed | Returned
)  # fmt: skip
UNKNOWN = OneOf(())


class Place(Frozen):
    """Where a statement stands."""

    function: int = 0
    blocks: frozenset[int] = frozenset()
    """The branches and bodies around it, by number."""
    loops: frozenset[int] = frozenset()
    """Those of them that may run again."""
    in_header: bool = False

    def inside(self, block: int, is_loop: bool = False) -> "Place":
        loops = self.loops | {block} if is_loop else self.loops
        return Place(self.function, self.blocks | {block}, loops, self.in_header)


class Statement(Frozen):
    value: Expression
    place: Place
    target: Variable | None = None
    builds: bool = False
    """Whether the value is given to OpenCL as a program's source."""
    callee: str | None = None
    """The function to which the value is passed."""
    is_text: bool | None = None
    """Whether the target's type is that of strings, if it has a type."""


class StatementReader:
    """What the readers of all languages keep: the statements so far, and the current place."""

    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self._place, self._numbers = Place(), count(1)
        self._is_text: dict[Variable | None, bool] = {}
        """For the variables that are declared with a type, whether it is that of strings."""

    def _add(self, value: Expression, target: Variable | None = None) -> None:
        if target or value is not UNKNOWN:
            is_text = self._is_text.get(target)
            self.statements.append(Statement(value, self._place, target, is_text=is_text))

    def _pass(self, value: Expression, function: str, key: int | str, builds: bool) -> Expression:
        """Returns what stands for the argument, without making its strings a second time."""
        if value is UNKNOWN:
            return value
        target = argument_of(function, key)
        self.statements.append(Statement(value, self._place, target, builds, function))
        return Earlier(len(self.statements) - 1)

    def _may_change(self, variable: Variable | None) -> None:
        if variable:
            self._add(OneOf((variable,)), variable)


def hole(reason: str) -> Literal:
    return Literal((Hole(reason),))


def filled(reason: str, *operands: Expression) -> Joined:
    """A string that is made from these in a way that only a run would show."""
    gap = hole(reason)
    return Joined((gap, *(each for operand in operands for each in (operand, gap))))


def argument_of(function: str, key: int | str) -> Variable:
    """What is passed to a function of the file, at a position or by a keyword."""
    return Variable("", (function, key))


def result_of(function: str) -> Variable:
    return Variable(function, "result")
