"""The calls that launch kernels."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from kargs.calls import LaunchCall, Range, Setting
from kargs.checks import argument_rules as rules
from kargs.checks.arguments import Fault, named
from kargs.checks.host.catalog import Candidate
from kargs.checks.host.verdicts import Judge, Trial
from kargs.checks.rule import RULES, Launch, Subject, apply_all
from kargs.diagnostics import Diagnostic, Location
from kargs.frozen import replace
from kargs.model import Kernel, Program

_THE_LAUNCH = Location("", 0, 0)


class Launches:
    def __init__(self, judge: Judge, is_whole: bool) -> None:
        """`is_whole` is whether every host file was read."""
        self._judge = judge
        # Where a creation is None it may be any, and so may an index that is None. Each index
        # has the order of its first setting, or None if that may come at any time.
        self._set: defaultdict[int | None, dict[int | None, int | None]] = defaultdict(dict)
        self._set[None] = {} if is_whole else {None: None}
        self._local_bytes: defaultdict[int | None, dict[int, int]] = defaultdict(dict)
        for call in judge.host.argument_calls:
            for setting in (each for alternatives in call.rounds for each in alternatives):
                self._note(setting)
        exported = judge.host.exported if judge.host.may_lack_files else ()
        for creation in (*judge.host.escaped, *exported):
            self._set[creation][None] = None

    def _note(self, setting: Setting) -> None:
        order = setting.order if setting.is_on_new_kernel else None
        least = min((g.size or 0 if g.kind == "null" else 0) for g in setting.given)
        for creation in [None] if setting.reach is None else setting.reach:
            orders, sizes = self._set[creation], self._local_bytes[creation]
            for index in setting.indexes or [None]:
                known = orders.get(index, order)
                orders[index] = known and order and min(known, order)
                if index is not None and least < sizes.get(index, least + 1):
                    sizes[index] = least

    def may_be_set_unseen(self, creation: int, index: int) -> bool:
        """Whether a call whose kernel or index is not known may set that argument."""
        return None in self._set[creation] or None in self._set[None] or index in self._set[None]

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
        now = call.runs[0].order if call.is_on_new_kernel else None
        orders = (self._set[creation] | self._set[None]).items()
        given = {index for index, when in orders if not (now and when) or when < now}
        missing = [index for index in range(len(kernel.arguments)) if index not in given]
        if None in given or not missing:
            return None
        message = f"nothing sets {named(kernel, missing[0])} before this launch"
        if len(missing) > 1:
            message += f", nor {', '.join(map(str, missing[1:]))}"
        return Fault(rules.UNSET, message, "CL_INVALID_KERNEL_ARGS", index=missing[0])

    def _refused(
        self, creation: int, candidate: Candidate, sizes: Range, program: Program, kernel: Kernel
    ) -> Fault | None:
        """By the rules that `--global` and piglit's tests are held to."""
        local_bytes = sum(
            size
            for index, size in self._local_bytes[creation].items()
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
