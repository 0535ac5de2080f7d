"""`check`"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from kargs import rules
from kargs.checks import piglit
from kargs.checks.build import NOT_CHECKED
from kargs.checks.program import RULES, Checked, Scope, check_program
from kargs.checks.selection import Selection
from kargs.display.report import tally
from kargs.errors import BuildError, UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs import formats
from kargs.inputs.kernel_globs import matches, unmatched
from kargs.inputs.request import Failure, Request
from kargs.model import Program
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings, Summary, unread_line
from kargs.operations.reading import programs_of, read
from kargs.operations.recorded_runs import watch_for_recordings
from kargs.text import counted

if TYPE_CHECKING:
    from kargs.inputs.host_files import HostInputs
    from kargs.inputs.settings import Settings
    from kargs.operations.host import HostCheck


class _Result(Frozen):
    checked: list[Checked]
    programs: tuple[Program, ...] = ()
    """Only host code needs them."""


def check(
    batch: Batch,
    paths: Iterable[str],
    findings: Findings,
    scope: Scope,
    selection: Selection,
    host: "HostInputs | None" = None,
) -> Summary:
    """A program's errors are findings too, and so is a path that cannot be read."""
    watch_for_recordings(batch, findings, selection)
    if host is None:
        return _check(batch, paths, findings, scope, selection, None)
    from kargs.operations.host_reading import HostReading

    with closing(HostReading(batch, host)) as reading:
        from kargs.operations.host import HostCheck  # The reading need not wait for this.

        host_check = HostCheck(reading, host.lists_unresolved)
        return _check(batch, paths, findings, scope, selection, host_check)


def _check(
    batch: Batch,
    paths: Iterable[str],
    findings: Findings,
    scope: Scope,
    selection: Selection,
    host: "HostCheck | None",
) -> Summary:
    selection_for = cache(partial(_with_settings, selection))
    totals = _Totals(scope)
    job = partial(_read_and_check, scope, host is not None)
    results = _results(batch, job, paths)
    if host:
        results = chain(results, _results_of_strings(batch, job, host))
    for request, result in results:
        if host:
            host.add(request, result.programs)
        totals.add(request, result.checked)
        wanted = selection_for(batch.settings.get(request.path))
        for checked in result.checked:
            batch.note_includes(request, checked.files_read)
            findings.add(wanted.of_these(checked.findings), request)
    # A piglit test that is skipped, or fails as it should, is unread and has no errors.
    has_failed_unseen = totals.has_errors and not findings.has_errors
    if not totals.checked_files and (has_failed_unseen or not totals.unread_files):
        message = "there is nothing to check: no program was read"
        hint = "name the kernels too, as in `kargs check kernels/ --host src/`" if host else None
        findings.add([rules.NO_INPUT.finding(message, hint=hint)])
    unknown = unmatched(scope.globs, totals.kernel_names, "CL_INVALID_KERNEL_NAME")
    if not totals.unread_files:  # An unread file may hold the kernel.
        findings.add(selection.of_these(unknown))
    report = host and host.check()
    if host and report:
        findings.add(selection_for(host.settings).of_these(report.findings))

    text = f"checked {totals}: {tally(findings.all)}"
    if report:
        text += f"\n{report.summary}"
    left_out = [*totals.unread_files, *batch.left_out(), *(host.left_out if host else ())]
    text += unread_line(left_out, totals.unread_strings, "unchecked")
    may_fail = totals.has_errors or unknown or any(each.opencl_error for each in findings.all)
    if scope.global_size is not None and totals.kernels and not may_fail:
        text += f"\n{totals.launch_verdict()}"
    if report:
        return Summary(text, {**RULES, **report.rules}, {"host": report.counts})
    return Summary(text, RULES)


def _results(
    batch: Batch, job: Callable[[Request], _Result], paths: Iterable[str]
) -> Iterator[tuple[Request, _Result]]:
    for request, result in batch.run(job, paths, formats.SOURCES_AND_TESTS, bodies=True):
        if isinstance(result, Failure):
            checked = Checked((result.diagnostic(request.path),))
            result = _Result([checked], programs_of(request, result))
        yield request, result


def _results_of_strings(
    batch: Batch, job: Callable[[Request], _Result], host: "HostCheck"
) -> Iterator[tuple[Request, _Result]]:
    """The kernels in the host files themselves.

    Nobody asked for these, so it is no error if one can be built only at run time.
    """
    alone = Batch(replace(batch.inputs, concat=False, exclude=()), batch.outputs)
    alone.on_request = batch.on_request
    for request, result in _results(alone, job, host.files_with_strings()):
        if request.string is None:
            continue
        batch.settings |= alone.settings
        errors = [f for each in result.checked for f in each.findings if f.severity == "error"]
        if errors and errors[0].rule == rules.UNREAD_STRING.name:
            note = replace(errors[0], severity="note")
            result = replace(result, checked=[Checked((note,))])
        elif errors and rules.is_from_clang(errors[0]) and host.is_built_with_macros(request):
            message = f"the string {request.string} needs macros that the host gives it"
            hint = "define them with -D to have its kernels' bodies checked too"
            note = rules.UNREAD_STRING.finding(message, request.path, severity="note", hint=hint)
            result = replace(result, checked=[Checked((note,))])
        yield request, result


def _with_settings(given: Selection, settings: "Settings | None") -> Selection:
    if settings is None:
        return given
    try:
        return given.over(Selection.of(settings.select, settings.ignore))
    except UsageError as error:
        raise UsageError(f"{settings.path}: {error}") from None


def _read_and_check(scope: Scope, keeps_programs: bool, request: Request) -> _Result:
    """Runs in a worker, so that the rules too use every core."""
    try:
        header = piglit.header_of(request)
        if header and (note := piglit.skipped(header.config, request)):
            return _Result([Checked((note,))])
    except BuildError as error:
        return _Result([Checked(error.diagnostics)])
    programs = read(request)
    checked = [check_program(request, program, header, scope) for program in programs]
    return _Result(checked, programs if keeps_programs else ())


class _Totals:
    """What a run has met, whichever rules were chosen."""

    def __init__(self, scope: Scope) -> None:
        self._globs = scope.globs
        self.kernels = self.checked_files = 0
        self.kernel_names: set[str] = set()
        self._host_files: set[str] = set()
        self.unread_files: list[str] = []
        """Those whose kernels are unknown: they have errors, or are for another device."""
        self.unread_strings: set[str] = set()
        self.has_errors = self._has_gaps = self._lacks_device = False

    def add(self, request: Request, results: list[Checked]) -> None:
        self._lacks_device |= request.device is None
        if any(checked.kernel_names is None for checked in results):
            self.unread_files.append(request.title)
            self.unread_strings.update([request.title] if request.string else ())
        elif results:
            is_counted = request.string is not None and request.path in self._host_files
            self.checked_files += 0 if is_counted else len(request.files)
            self._host_files.update([request.path] if request.string else ())
        for checked in results:
            names = checked.kernel_names or ()
            self.kernels += sum(matches(name, self._globs) for name in names)
            self.kernel_names.update(names if self._globs else ())
            self._has_gaps |= any(each.rule == NOT_CHECKED.name for each in checked.findings)
            self.has_errors |= any(each.severity == "error" for each in checked.findings)

    def launch_verdict(self) -> str:
        scope = "that could be checked" if self._has_gaps else "here"
        verdict = f"nothing {scope} makes clEnqueueNDRangeKernel refuse the launch"
        if self._has_gaps:
            verdict += ", but what was not checked still may"
        if self._lacks_device:
            verdict += "; only --device gives the limits on work-groups"
        return verdict

    def __str__(self) -> str:
        return f"{counted(self.kernels, 'kernel')} in {counted(self.checked_files, 'file')}"
