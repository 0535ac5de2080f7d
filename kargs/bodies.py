"""What a program's function bodies call and use. Records refer to one another by index."""

from collections.abc import Container, Iterable, Mapping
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
Removal = Literal["never", "if-optimized", "always"]
"""When a compiler may leave code out."""


class Call(Frozen):
    callee: int
    location: Location | None
    removal: Removal = "never"
    """Of all the caller's calls of this callee. It is worked out only if a function is missing."""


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
    unused_local_bytes: int = 0
    """The part of a kernel's `local_memory` that is in variables which no code names."""


class Constant(Frozen):
    """A variable in the constant address space, or a string literal, which lives there too."""

    name: str | None
    """None for a string literal."""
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

    def reached_from(self, starts: Iterable[int], removed: Container[Removal] = ()) -> list[int]:
        """These functions, and then all that they call, however indirectly.

        A call whose `removal` is among the `removed` is not followed.
        """
        found = list(starts)
        seen = set(found)
        for caller in found:
            for call in self.functions[caller].calls:
                if call.callee not in seen and call.removal not in removed:
                    seen.add(call.callee)
                    found.append(call.callee)
        return found
