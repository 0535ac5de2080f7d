"""`check`"""

from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING

from kargs import rules
from kargs.checks import piglit
from kargs.checks.build import NOT_CHECKED
from kargs.checks.program import RULES, Checked, Scope, check_program
from kargs.checks.selection import Selection
from kargs.display.report import tally
from kargs.errors import BuildError, UsageError
from kargs.inputs import formats
from kargs.inputs.kernel_globs import matches, unmatched
from kargs.inputs.request import Failure, Request
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings, Summary
from kargs.operations.reading import read
from kargs.text import counted, listed

if TYPE_CHECKING:
    from kargs.inputs.settings import Settings


def check(
    batch: Batch, paths: Iterable[str], findings: Findings, scope: Scope, selection: Selection
) -> Summary:
    """A program's errors are findings too, and so is a path that cannot be read."""
    selection_for = cache(partial(_with_settings, selection))
    totals = _Totals(scope)
    job = partial(_read_and_check, scope)
    for request, result in batch.run(job, paths, formats.SOURCES_AND_TESTS, bodies=True):
        if isinstance(result, Failure):
            result = [Checked((result.diagnostic(request.path),))]
        totals.add(request, result)
        wanted = selection_for(batch.settings.get(request.path))
        for checked in result:
            batch.note_includes(request, checked.files_read)
            findings.add(wanted.of_these(checked.findings), request)
    if not (totals.checked_files or totals.unread_files):
        findings.add([rules.NO_INPUT.finding("there is nothing to check: no program was read")])
    unknown = unmatched(scope.globs, totals.kernel_names, "CL_INVALID_KERNEL_NAME")
    if not totals.unread_files:  # An unread file may hold the kernel.
        findings.add(selection.of_these(unknown))

    text = f"checked {totals}: {tally(findings.all)}"
    if unread := [*totals.unread_files, *batch.left_out()]:
        text += f"\nleft {counted(len(unread), 'file')} unchecked: {listed(unread)}"
    may_fail = totals.has_errors or unknown or any(each.opencl_error for each in findings.all)
    if scope.global_size is not None and totals.kernels and not may_fail:
        text += f"\n{totals.launch_verdict()}"
    return Summary(text, RULES)


def _with_settings(given: Selection, settings: "Settings | None") -> Selection:
    if settings is None:
        return given
    try:
        return given.over(Selection.of(settings.select, settings.ignore))
    except UsageError as error:
        raise UsageError(f"{settings.path}: {error}") from None


def _read_and_check(scope: Scope, request: Request) -> list[Checked]:
    """Runs in a worker, so that the rules too use every core."""
    try:
        header = piglit.header_of(request)
        if header and (note := piglit.skipped(header.config, request)):
            return [Checked((note,))]
    except BuildError as error:
        return [Checked(error.diagnostics)]
    return [check_program(request, program, header, scope) for program in read(request)]


class _Totals:
    """What a run has met, whichever rules were chosen."""

    def __init__(self, scope: Scope) -> None:
        self._globs = scope.globs
        self.kernels = self.checked_files = 0
        self.kernel_names: set[str] = set()
        self._host_files: set[str] = set()
        self.unread_files: list[str] = []
        """Those whose kernels are unknown: they have errors, or are for another device."""
        self.has_errors = self._has_gaps = self._lacks_device = False

    def add(self, request: Request, results: list[Checked]) -> None:
        self._lacks_device |= request.device is None
        if any(checked.kernel_names is None for checked in results):
            self.unread_files.append(request.title)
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
