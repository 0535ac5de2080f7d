"""What a program's function bodies call and use. Records refer to one another by index."""

from collections.abc import Iterable, Mapping
from typing import Literal

from kargs.diagnostics import Location
from kargs.frozen import Frozen

Definition = Literal[
    "present",
    # C's inline definition, which a compiler may use in place of a call, and never emits.
    "inline-only",
    "missing",
    # Missing, but declared as a driver's own library would have it.
    "in-driver",
]


class Call(Frozen):
    callee: int
    location: Location | None


class Function(Frozen):
    """Built-ins are left out, and so is all that stands in a branch that can never be taken."""

    name: str
    location: Location | None
    """Only of one that is `inline-only`."""
    definition: Definition
    calls: tuple[Call, ...] = ()
    """The first call of each function."""
    constants: tuple[int, ...] = ()
    """Those that it needs in memory. A compiler folds a scalar, or an element at a fixed index."""


class Constant(Frozen):
    """A variable in the constant address space."""

    name: str
    location: Location | None
    size: int
    is_external: bool
    """Whether other programs could link to it, so that it is kept even if nothing uses it."""


class FileScope(Frozen):
    """What the declarations outside bodies make visible to a linker."""

    constants: tuple[Constant, ...] = ()
    functions: frozenset[str] = frozenset()
    """The names of those with a declaration that is `extern`, or not `inline`."""


class Bodies(Frozen):
    functions: tuple[Function, ...]
    """The kernels, the source's own functions that are not static, and all that these reach."""
    constants: tuple[Constant, ...]
    kernels: Mapping[str, int]

    def reached_from(self, starts: Iterable[int]) -> list[int]:
        """These functions, and then all that they call, however indirectly."""
        found = list(starts)
        seen = set(found)
        for caller in found:
            for call in self.functions[caller].calls:
                if call.callee not in seen:
                    seen.add(call.callee)
                    found.append(call.callee)
        return found
