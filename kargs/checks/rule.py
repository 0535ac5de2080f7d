"""What a rule of `check` is given, what it gives back, and the list of them all."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from kargs.diagnostics import Diagnostic, Location, Severity
from kargs.frozen import Frozen
from kargs.inputs.options import LANGUAGES
from kargs.model import Kernel, Program
from kargs.rules import CONTRADICTORY_METADATA, SOURCE_RULES, Rule, RuleBook

if TYPE_CHECKING:
    from kargs.inputs.device import Device
    from kargs.inputs.piglit.tests import Header

Sizes = tuple[int, ...]


class Launch(Frozen):
    """One call of `clEnqueueNDRangeKernel`. None stands for NULL."""

    kernel: Kernel
    global_size: Sizes
    local_size: Sizes | None
    global_offset: Sizes | None
    location: Location | None
    local_argument_bytes: int = 0
    has_results: bool = False
    """Whether a test reads back what the kernel wrote."""


class Subject(Frozen):
    program: Program
    device: "Device | None"
    launches: tuple[Launch, ...] = ()
    header: "Header | None" = None
    is_linked_later: bool = False

    @property
    def c_version(self) -> int | None:
        """The version of OpenCL C that the program is in, or that its C++ builds on."""
        return LANGUAGES.get(self.program.build.language or "")


class Finding(Frozen):
    severity: Severity
    message: str
    location: Location | None
    """None stands for the whole program."""
    opencl_error: str | None = None
    hint: str | None = None


Apply = Callable[[Subject], Iterable[Finding]]

RULES = RuleBook({each.name: each for each in (*SOURCE_RULES, CONTRADICTORY_METADATA)})
declare = RULES.declare
"""Add a rule that users can choose and ignore."""
_FUNCTIONS: list[tuple[Rule, Apply]] = []


def rule(name: str, summary: str, severity: Severity = "error") -> Callable[[Apply], Apply]:
    """Declare a rule, on the function that applies it to a program."""
    return applies(declare(name, summary, severity))


def applies(declared: Rule) -> Callable[[Apply], Apply]:
    def register(apply: Apply) -> Apply:
        _FUNCTIONS.append((declared, apply))
        return apply

    return register


def apply_all(subject: Subject) -> list[Diagnostic]:
    """Every rule's findings, in the order of the source."""
    found = dict.fromkeys((each, f) for each, apply in _FUNCTIONS for f in apply(subject))
    in_order = sorted(found, key=lambda pair: pair[1].location or Location("", 0, 0))
    return [
        each.finding(
            finding.message,
            finding.location or subject.program.path,
            severity=finding.severity,
            opencl_error=finding.opencl_error,
            hint=finding.hint,
        )
        for each, finding in in_order
    ]
