"""Applying every rule to one program."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from kargs import rules

# Importing a module of rules is what declares them.
from kargs.checks import (  # noqa: F401
    build,
    constants,
    launches,
    limits,
    linking,
    modules,
    piglit,
    portability,
)
from kargs.checks.rule import RULES as RULES
from kargs.checks.rule import Launch, Sizes, Subject, apply_all, declare
from kargs.diagnostics import Diagnostic
from kargs.errors import UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs.files import read_file
from kargs.inputs.formats import BYTE_ORDER_MARK
from kargs.inputs.kernel_globs import only_matching
from kargs.inputs.request import Request
from kargs.model import Program
from kargs.text import quoted_line

if TYPE_CHECKING:
    from kargs.inputs.piglit.tests import Header

REFUSED_BUILD = declare("refused-build", "In a recorded run, the driver refused it.", "warning")
STALE_RECORDING = declare("stale-recording", "The last run of `record` saw nothing.", "warning")


class Scope(Frozen):
    """With globs, other kernels are left alone. With a global size too, these are launched."""

    globs: tuple[str, ...] = ()
    global_size: Sizes | None = None
    local_size: Sizes | None = None
    global_offset: Sizes | None = None

    def validated(self) -> "Scope":
        ranges = [
            r for r in (self.global_size, self.local_size, self.global_offset) if r is not None
        ]
        if ranges and (not self.globs or self.global_size is None):
            raise UsageError(
                "a launch needs a kernel's name and a global size (--kernel, --global)"
            )
        if any(size < 0 for sizes in ranges for size in sizes):
            raise UsageError("a launch's sizes cannot be negative")
        return self


class Checked(Frozen):
    findings: tuple[Diagnostic, ...]
    kernel_names: tuple[str, ...] | None = None
    """None if they could not be read."""
    files_read: tuple[str, ...] = ()


def check_program(
    request: Request, program: Program, header: "Header | None", scope: Scope
) -> Checked:
    files_read = (program.path, *program.includes)
    if header and (excused := piglit.excused(header.config, program, request.device)):
        return Checked(excused.diagnostics, None, files_read)
    names = None if program.failed else tuple(kernel.name for kernel in program)
    program = build.with_severities_judged(program, request.device)
    if scope.globs:
        program = only_matching(program, scope.globs)
        header = header and piglit.only(header, scope.globs)
    planned = piglit.launches(header, program) if header else ()
    if scope.global_size is not None:
        sizes = scope.global_size, scope.local_size, scope.global_offset
        planned += tuple(Launch(kernel, *sizes, kernel.location) for kernel in program)
    subject = Subject(program, request.device, planned, header, request.linked_with is not None)
    findings = [*build.explained(subject), *with_source_lines(request, apply_all(subject))]
    is_meant_to_fail = header and header.config.expect_build_fail and not program.errors
    if is_meant_to_fail and any(map(_fails_the_build, findings)):
        return Checked((), None, files_read)  # It compiles, and fails later, as in linking.
    if names == () and not header:  # A piglit test may be only of the build.
        may_be_host = not program.string and program.path.endswith((".c", ".cc", ".cpp", ".cxx"))
        hint = "to check its calls, name it with --host" if may_be_host else None
        findings.append(replace(rules.no_kernels(program.path, program.string), hint=hint))
    return Checked(tuple(findings), names, files_read)


def _fails_the_build(finding: Diagnostic) -> bool:
    return finding.severity == "error" and finding.opencl_error == build.BUILD_FAILURE


def with_source_lines(request: Request, findings: list[Diagnostic]) -> Iterator[Diagnostic]:
    given = {file.path: file.data for file in request.files if not file.origin}

    @cache
    def lines(path: str) -> list[bytes]:
        if not request.files[0].is_source:  # What a manifest names may have changed since.
            return []
        try:
            data = given[path] if path in given else read_file(path, request.limits).data
        except UsageError:
            return []
        return data.removeprefix(BYTE_ORDER_MARK).splitlines()

    for finding in findings:
        if finding.path and finding.line:
            text = b"".join(lines(finding.path)[finding.line - 1 : finding.line])
            finding = replace(finding, source_line=quoted_line(text) or None)
        yield finding
