"""What a rule is given, what it gives back, and the list of them all."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from kargs.inputs.options import LANGUAGES
from kargs.model import Kernel, Location, Program, Severity

if TYPE_CHECKING:
    from kargs.inputs.device import Device
    from kargs.piglit.tests import Header

Sizes = tuple[int, ...]


class Launch(NamedTuple):
    """One call of `clEnqueueNDRangeKernel`. None stands for NULL."""

    kernel: Kernel
    global_size: Sizes
    local_size: Sizes | None
    global_offset: Sizes | None
    location: Location | None
    local_argument_bytes: int = 0
    has_results: bool = False
    """Whether a test reads back what the kernel wrote."""


class Subject(NamedTuple):
    program: Program
    device: "Device | None"
    launches: tuple[Launch, ...] = ()
    header: "Header | None" = None

    @property
    def c_version(self) -> int | None:
        """The version of OpenCL C that the program is in, or that its C++ builds on."""
        return LANGUAGES.get(self.program.build.language or "")


class Finding(NamedTuple):
    severity: Severity
    message: str
    location: Location | None
    hint: str | None = None


Apply = Callable[[Subject], Iterable[Finding]]


class Rule(NamedTuple):
    name: str
    summary: str
    apply: Apply | None = None
    """None for a rule whose findings come from reading the file."""


RULES: dict[str, Rule] = {}


def declare(name: str, summary: str, apply: Apply | None = None) -> str:
    RULES[name] = Rule(name, summary, apply)
    return name


def rule(name: str, summary: str) -> Callable[[Apply], Apply]:
    def register(apply: Apply) -> Apply:
        declare(name, summary, apply)
        return apply

    return register


def apply_all(subject: Subject) -> Iterator[tuple[str, Finding]]:
    for name, _, apply in RULES.values():
        for finding in apply(subject) if apply else ():
            yield name, finding
