"""The calls that set arguments."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from kargs.calls import ArgumentCall, Given, Setting
from kargs.checks import argument_rules as rules
from kargs.checks.arguments import Fault
from kargs.checks.host import faults
from kargs.checks.host.catalog import Candidate
from kargs.checks.host.verdicts import Judge, Trial, reported
from kargs.diagnostics import Diagnostic, Location
from kargs.frozen import replace
from kargs.model import SCALARS, Argument, Kernel, Program

FindingWithNotes = list[Diagnostic]
Case = tuple[Candidate, int, Given]
_MOST_KERNELS, _LEAST_SHARE = 8, 0.25
_AFFIXES = re.compile(r"^(d|h|m|g|cl|dev|device|mem|buf|buffer)_|_(d|buf|buffer|mem|cl|dev|gpu)$")


class Settings:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._handle_size = judge.host.pointer_size
        self._compared_structs: set[tuple[int, int, str | None]] = set()
        self._by_name: dict[object, dict[int, tuple[str, Location]]] = {}

    def findings(self, call: ArgumentCall) -> Iterator[FindingWithNotes]:
        for alternatives in call.rounds:
            # Each instance of a template passes its own types, and each is sure to be meant.
            by_instance: dict[tuple[str, ...], list[Setting]] = {}
            for setting in alternatives:
                by_instance.setdefault(setting.instances, []).append(setting)
            for settings in by_instance.values():
                yield from filter(None, self._of_one_instance(call, settings, len(by_instance) > 1))

    def _of_one_instance(
        self, call: ArgumentCall, settings: Sequence[Setting], is_generic: bool
    ) -> Iterator[FindingWithNotes]:
        cases, location = self._cases(settings), call.location
        trials = (self._trial(case, self._error) for case in cases)
        error = self._judge.verdict(trials, location, is_generic)
        shared = next(filter(None, (each.shared_handle for each in settings)), None)
        if error and shared and self._judge.host.may_lack_files:
            hint = f"give the file that defines '{shared}' too, which may put another kernel in it"
            error[0] = replace(error[0], severity="warning", hint=hint)
        if error and error[0].severity == "error":
            yield error
            return
        wanted = [each for c, n, _ in cases for each in c.kernel.arguments[n : n + 1]]
        is_scalar = bool(wanted) and all(map(faults.is_scalar, wanted))
        own = [
            faults.of_the_call(given, is_scalar) for setting in settings for given in setting.given
        ]
        if own and own[0] and all(own):
            kernel, index = (cases[0][0].kernel, cases[0][1]) if cases else (None, None)
            yield reported(own[0], location, kernel, index)
        elif error:
            yield error
        elif cases:
            yield self._judge.verdict((self._trial(each, self._doubt) for each in cases), location)
            yield from self._structs_in_buffer(cases, location)
            if all(faults.is_read_only(given) for _, _, given in cases):
                yield self._judge.verdict(map(self._access_trial, cases), location)
            if len(settings) == 1:
                yield self._swap(call, settings[0], cases)

    def why_unresolved(self, call: ArgumentCall) -> str | None:
        if not call.rounds:
            return "it is in code that cannot be reached"
        for setting in (each for alternatives in call.rounds for each in alternatives):
            kernels = self._judge.kernels(setting.creations)
            if isinstance(kernels, str):
                return kernels
            if setting.indexes is None:
                return "its index is known only at run time"
            if len(kernels) > _MOST_KERNELS and (why := self._why_too_many(setting)):
                return why
        return None

    def _why_too_many(self, setting: Setting) -> str | None:
        """To fit one of many kernels, as those from a shared cache, says little of a call."""
        fits: dict[str, bool] = {}
        for each, index, given in self._cases([setting]):
            name = each.kernel.name
            fits[name] = fits.get(name) or not self._error(index, given, each.program, each.kernel)
        count = sum(fits.values())
        if len(fits) > _MOST_KERNELS and 0 < count < len(fits) * _LEAST_SHARE:
            return f"its handle may be any of {len(fits)} kernels, and it fits only {count}"
        return None

    def _cases(self, settings: Sequence[Setting]) -> list[Case]:
        """All that the call may do. Empty unless all of it is known."""
        cases: list[Case] = []
        for setting in settings:
            kernels = self._judge.kernels(setting.creations)
            if isinstance(kernels, str) or setting.indexes is None:
                return []
            cases += [(k, n, g) for k in kernels for n in setting.indexes for g in setting.given]
        return cases

    def _trial(
        self, case: Case, test: Callable[[int, Given, Program, Kernel], Fault | None]
    ) -> Trial:
        candidate, index, given = case
        return Trial(candidate, partial(test, index, given), index, partial(_type_names, given))

    def _error(self, index: int, given: Given, program: Program, kernel: Kernel) -> Fault | None:
        return faults.against_kernel(program, kernel, index, given, self._handle_size)

    def _doubt(self, index: int, given: Given, program: Program, kernel: Kernel) -> Fault | None:
        if not 0 <= index < len(kernel.arguments):
            return None
        return next(faults.doubts(kernel, index, given), None)

    def _access_trial(self, case: Case) -> Trial:
        candidate, index, given = case

        def test(_: Program, kernel: Kernel) -> Fault | None:
            if not 0 <= index < len(kernel.arguments):
                return None
            wanted = kernel.arguments[index]
            if wanted.kind != "buffer" or wanted.address_space != "global":
                return None
            if "const" in (wanted.type_qualifiers or ()):
                return None
            walked = candidate.source.with_usage
            is_same = kernel.name in walked and candidate.program is candidate.source.program
            return faults.written_to(walked[kernel.name], index, given) if is_same else None

        return Trial(candidate, test, index)

    def _structs_in_buffer(
        self, cases: list[Case], location: Location
    ) -> Iterator[FindingWithNotes]:
        """Each struct is spoken of once, at the first call that passes a buffer of it."""
        first, index, _ = cases[0]
        arguments = first.kernel.arguments
        pointer = arguments[index].type if 0 <= index < len(arguments) else None
        if not pointer or not pointer.element or pointer.element.kind != "struct":
            return
        key = id(first.file), id(first.source), pointer.element.record
        if key not in self._compared_structs:
            self._compared_structs.add(key)
            trials = (
                Trial(each, partial(faults.against_namesake, n, each.file.structs), n)
                for each, n, _ in cases
            )
            yield self._judge.verdict(trials, location)

    def _swap(self, call: ArgumentCall, setting: Setting, cases: list[Case]) -> FindingWithNotes:
        """Whether this call and an earlier one of its function each pass the other's namesake."""
        first, index, given = cases[0]
        if len(setting.given) > 1 or len(setting.indexes or ()) > 1 or not given.name:
            return []
        earlier = self._by_name.setdefault((call.function, setting.creations), {})
        wanted = first.kernel.arguments
        if index in earlier and _stem(earlier[index][0]) in map(_name, wanted[index : index + 1]):
            return []  # It was set in order before, so buffers change places between launches.
        earlier[index] = given.name, call.location
        other = _swapped_with(first.kernel, index, earlier)
        if other is None or any(
            _swapped_with(c.kernel, index, earlier) != other for c, _, _ in cases
        ):
            return []
        name, location = earlier.pop(other)
        message = (
            f"arguments {other} and {index} of kernel '{first.kernel.name}' look swapped: '{name}'"
            f" is given for {wanted[other].name}, and '{given.name}' for {wanted[index].name}"
        )
        return reported(
            Fault(rules.ORDER, message, severity="warning"), location, first.kernel, other
        )


def _swapped_with(kernel: Kernel, index: int, given: dict[int, tuple[str, Location]]) -> int | None:
    if not 0 <= index < len(kernel.arguments):
        return None
    own_name, own_parameter = _stem(given[index][0]), _name(kernel.arguments[index])
    for other, argument in enumerate(kernel.arguments) if own_name != own_parameter else ():
        if other in given and _name(argument) == own_name:
            return other if _stem(given[other][0]) == own_parameter else None
    return None


def _name(parameter: Argument) -> str:
    return _stem(parameter.name or "")


@cache
def _stem(name: str) -> str:
    """A name without what hosts add to it, as in `d_input` and `inputBuffer`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", name).strip("_")
    stem = _AFFIXES.sub("", words.lower()).replace("_", "")
    return stem if len(stem) > 1 else name  # `m` and `M` may well be two things.


def _type_names(given: Given) -> tuple[str, ...]:
    """OpenCL's names for the type that a call passes."""
    held = given.type
    if held is None or not held.size:
        return ("float", "double")
    lane = held.element or held
    lanes = str(held.size // (lane.size or 1)) if held.kind == "vector" else ""
    alike = [
        name for name, each in SCALARS.items() if (each.kind, each.size) == (lane.kind, lane.size)
    ]
    halves = ["half" + lanes] if lane.size == 2 else []
    return (*(name + lanes for name in alike[:1]), *halves) or ("float", "double", "2")
