"""The calls that launch kernels."""

from collections.abc import Iterator
from functools import partial

from kargs.calls import LaunchCall, Moment, Range, Setting
from kargs.checks import argument_rules as rules
from kargs.checks.arguments import Fault, named
from kargs.checks.host.catalog import Candidate
from kargs.checks.host.verdicts import Judge, Trial
from kargs.checks.rule import RULES, Launch, Subject, apply_all
from kargs.diagnostics import Diagnostic, Location
from kargs.frozen import replace
from kargs.model import Kernel, Program

_THE_LAUNCH = Location("", 0, 0)
_FEWEST_ARGUMENTS = 3  # Of two arguments, to set only one again is no sign of a slip.


class Launches:
    def __init__(self, judge: Judge, is_whole: bool) -> None:
        """`is_whole` is whether every host file was read."""
        self._judge = judge
        # Where a creation is None it may be any, and so may an index that is None. Each index
        # has the first moment at which it is set, or None if that may be at any time.
        self._set: dict[int | None, dict[int | None, Moment | None]] = {
            None: {} if is_whole else {None: None}
        }
        self._local_bytes: dict[int, dict[int, int]] = {}
        self._set_by_function: dict[int | None, dict[int, set[int]]] = {}
        self._launchers = {
            (creation, function)
            for launch in judge.host.launches
            for creations, _ in launch.alternatives
            for creation in creations or ()
            for function in launch.functions
        }
        for call in judge.host.argument_calls:
            for setting in (each for alternatives in call.rounds for each in alternatives):
                for creation in [None] if setting.reach is None else setting.reach:
                    self._note(creation, setting, call.function)
                    sizes = self._local_bytes.setdefault(-1 if creation is None else creation, {})
                    least = min((g.size or 0 if g.kind == "null" else 0) for g in setting.given)
                    for index in setting.indexes or ():
                        sizes[index] = min(sizes.get(index, least), least)
        for creation in judge.host.escaped:
            self._set.setdefault(creation, {})[None] = None

    def _note(self, creation: int | None, setting: Setting, function: int) -> None:
        by_function = self._set_by_function.setdefault(creation, {})
        by_function.setdefault(function, set()).update(setting.indexes or ())
        moments = self._set.setdefault(creation, {})
        for index in setting.indexes or [None]:
            known, moment = moments.get(index, setting.moment), setting.moment
            moments[index] = known and moment and min(known, moment)

    def findings(self, call: LaunchCall) -> Iterator[list[Diagnostic]]:
        cases: list[tuple[int, Candidate, Range]] = []
        for creations, sizes in call.alternatives:
            if creations is None or isinstance(self._judge.kernels(creations), str):
                return
            matches = self._judge.matches
            cases += [(n, each, sizes) for n in creations for each in matches[n].candidates]
        by_kernel: dict[tuple[int, str], list[Trial]] = {}
        for creation, each, _ in cases:
            trial = Trial(each, partial(self._unset, creation, call))
            by_kernel.setdefault((creation, each.kernel.name), []).append(trial)
        verdicts = [self._judge.verdict(trials, call.location) for trials in by_kernel.values()]
        unset = next(filter(None, verdicts), [])
        if unset and not all(each and each[0].severity == "error" for each in verdicts):
            # No launch of that kernel can succeed, but this one may never be given it.
            unset[0] = replace(unset[0], severity="warning")
        yield unset
        trials = [Trial(each, partial(self._refused, n, each, sizes)) for n, each, sizes in cases]
        yield self._judge.verdict(trials, call.location)

    def _unset(self, creation: int, call: LaunchCall, _: Program, kernel: Kernel) -> Fault | None:
        now, moments = call.moment, (self._set.get(creation, {}) | self._set[None]).items()
        given = {index for index, when in moments if not (now and when) or when < now}
        missing = [index for index in range(len(kernel.arguments)) if index not in given]
        if None in given:
            return None
        if not missing:
            return self._left_over(creation, call, kernel)
        message = f"nothing sets {named(kernel, missing[0])} before this launch"
        if len(missing) > 1:
            message += f", nor {', '.join(map(str, missing[1:]))}"
        return Fault(rules.UNSET, message, "CL_INVALID_KERNEL_ARGS", index=missing[0])

    def _left_over(self, creation: int, call: LaunchCall, kernel: Kernel) -> Fault | None:
        """One argument is missed, and only functions that make a whole launch of their own set it.

        A function that sets arguments ahead for others does not launch, or does not set them all.
        """
        by_function, every = (
            self._set_by_function.get(creation, {}),
            set(range(len(kernel.arguments))),
        )
        missing = every.difference(*(by_function.get(each, ()) for each in call.functions))
        if (
            len(missing) != 1
            or len(every) < _FEWEST_ARGUMENTS
            or not missing.isdisjoint(self._set[None])
        ):
            return None
        index = missing.pop()
        for function, indexes in by_function.items():
            if index in indexes and not (
                indexes >= every and (creation, function) in self._launchers
            ):
                return None
        message = (
            f"this function sets all but {named(kernel, index)}, which keeps the value that"
            " another function gave it for a launch of its own"
        )
        return Fault(rules.UNSET, message, severity="warning", index=index)

    def _refused(
        self, creation: int, candidate: Candidate, sizes: Range, program: Program, kernel: Kernel
    ) -> Fault | None:
        """By the rules that `--global` and piglit's tests are held to."""
        local_bytes = sum(
            size
            for index, size in self._local_bytes.get(creation, {}).items()
            if 0 <= index < len(kernel.arguments) and kernel.arguments[index].kind == "local"
        )
        launch = _launch(kernel, sizes, local_bytes)
        if launch is None:
            return None
        languages = self._judge.catalog.definitions(candidate.file.path).languages
        if any(not each.startswith("CL1") for each in languages):
            # The host may ask for a language in which work-groups need not be uniform.
            program = replace(program, build=replace(program.build, language=None))
        subject = Subject(replace(program, kernels=()), candidate.source.request.device, (launch,))
        found = [each for each in apply_all(subject) if each.line == 0]
        worst = min(found, key=lambda each: each.severity != "error", default=None)
        if worst is None:
            return None
        message = worst.message.removesuffix(f" ({worst.opencl_error})")
        return Fault(RULES[worst.rule], message, worst.opencl_error, worst.severity, worst.hint)


def _launch(kernel: Kernel, sizes: Range, local_bytes: int) -> Launch | None:
    """A size that is not known is given one that no rule can refuse."""
    if sizes.dimensions is None:
        return None
    ones = (1,) * min(sizes.dimensions, 4)
    required = kernel.attributes.reqd_work_group_size
    group = sizes.local_size
    if group is None:
        if sizes.global_size is None and 1 <= sizes.dimensions <= 3 and not local_bytes:
            return None
        group = required[: len(ones)] if required else ones
    whole = sizes.global_size
    if whole is None:
        whole = tuple(max(size, 1) for size in group) if len(group) == len(ones) else ones
    return Launch(
        kernel, whole, group or None, sizes.global_offset or None, _THE_LAUNCH, local_bytes
    )
