"""A fault is reported only if it holds for every kernel and every build that a call could meet."""

from collections.abc import Callable, Iterable

from kargs.calls import Host
from kargs.checks import argument_rules as rules
from kargs.checks.arguments import Fault
from kargs.checks.host.catalog import Candidate, Catalog, Match
from kargs.diagnostics import Diagnostic, Location
from kargs.frozen import Frozen, replace
from kargs.model import Kernel, Program

Test = Callable[[Program, Kernel], Fault | None]
# The place of a struct's first difference follows its macros, so a guess at one proves nothing.
_MUST_BE_ALIKE = (rules.LAYOUT, rules.BUFFER_LAYOUT)
# These say that the call does something doubtful with the program as it was given.
_IN_ANY_BUILD = (rules.PART, rules.PLATFORM, rules.BUFFER_ACCESS)


class Trial(Frozen):
    """One of the things that a call may do."""

    candidate: Candidate
    test: Test
    index: int | None = None
    guesses: Callable[[], tuple[str, ...]] = lambda: ("2",)
    """Gives the values to try for a macro whose value the host works out at run time."""


class Judge:
    def __init__(self, host: Host, catalog: Catalog) -> None:
        self.host, self.catalog = host, catalog
        self.matches: list[Match] = [self.catalog.match(each) for each in host.creations]
        self._kernels: dict[tuple[int, ...], list[Candidate] | str] = {}

    def kernels(self, creations: tuple[int, ...] | None) -> list[Candidate] | str:
        """The kernels of a handle, or why they are not known."""
        if creations is None:
            return "the kernel's handle could not be followed to its clCreateKernel"
        if creations not in self._kernels:
            matches = [self.matches[each] for each in creations]
            found = {id(c.kernel): c for match in matches for c in match.candidates}
            doubt = next((each.doubt for each in matches if each.doubt), None)
            self._kernels[creations] = doubt or list(found.values()) or "its kernel does not exist"
        return self._kernels[creations]

    def verdict(
        self, trials: Iterable[Trial], location: Location, is_generic: bool = False
    ) -> list[Diagnostic]:
        """The fault of the first trial with a note at its parameter, if every trial has a fault."""
        failed: list[tuple[Trial, Fault]] = []
        for trial in trials:
            fault = trial.test(trial.candidate.program, trial.candidate.kernel)
            if fault is None:
                return []
            failed.append((trial, fault))
        if not failed:
            return []
        first, fault = min(failed, key=lambda pair: pair[1].rule == rules.INDEX)
        for trial, its_fault in failed if fault.rule not in _IN_ANY_BUILD else ():
            options = self._build_that_fits(trial, its_fault, is_generic)
            if options == () or (options and fault.severity != "error"):
                return []
            if options:
                hint = f"it fits in another build of the kernel, such as one with {options[-1]}"
                fault = replace(fault, severity="warning", hint=hint)
        names = {trial.candidate.kernel.name for trial, _ in failed}
        if len(names) > 1 and fault.severity == "error" and not fault.hint:
            fault = replace(
                fault, hint=f"it is wrong for each of the {len(names)} kernels it may meet"
            )
        return reported(
            fault,
            location,
            first.candidate.kernel,
            fault.index if first.index is None else first.index,
        )

    def _build_that_fits(
        self, trial: Trial, fault: Fault, is_generic: bool
    ) -> tuple[str, ...] | None:
        """Empty if the host may well make such a build. Else the options of one, or None."""
        source, kernel = trial.candidate.source, trial.candidate.kernel
        definitions = self.catalog.definitions(trial.candidate.file.path)
        words = source.dependencies(kernel.name, kernel)
        for variant in source.variants(words, definitions, trial.guesses(), is_generic):
            program = source.build(variant.options)
            if kernel.name in program:
                there = trial.test(program, program[kernel.name])
                if there is None or (
                    variant.is_mentioned and fault.rule in _MUST_BE_ALIKE and there != fault
                ):
                    return () if variant.is_mentioned else variant.options
        return None


def reported(
    fault: Fault, location: Location, kernel: Kernel | None = None, index: int | None = None
) -> list[Diagnostic]:
    rule = fault.rule
    found = rule.finding(
        fault.message,
        location,
        severity=fault.severity,
        opencl_error=fault.opencl_error,
        hint=fault.hint,
    )
    if kernel is None:
        return [found]
    place, message = kernel.location, f"kernel '{kernel.name}' is declared here"
    if index is not None and 0 <= index < len(kernel.arguments):
        place = kernel.arguments[index].location or place
        message = f"argument {index} of {message}"
    return [found, rule.finding(message, place, severity="note")] if place else [found]
