"""Checking one request. Runs in a worker, so that the rules too use every core."""

from collections.abc import Iterable, Iterator
from functools import cache
from operator import index
from typing import TYPE_CHECKING, NamedTuple

from kargs.checks import build, launches, limits, piglit, portability  # noqa: F401
from kargs.checks.rule import Launch, Sizes, Subject, apply_all
from kargs.errors import BuildError, UsageError
from kargs.inputs.kernel_globs import chosen
from kargs.inputs.request import PIGLIT_SUFFIX, SOURCE_SUFFIXES, Request, read_file
from kargs.model import Diagnostic, Location, Program
from kargs.read import kind_of, read
from kargs.text import quoted_line

if TYPE_CHECKING:
    from kargs.piglit.tests import Header

CHECKED_SUFFIXES = (*SOURCE_SUFFIXES, PIGLIT_SUFFIX)


class Checked(NamedTuple):
    findings: tuple[Diagnostic, ...]
    kernel_names: tuple[str, ...] | None = None
    """None if they could not be read."""
    includes: tuple[str, ...] = ()


class Job(NamedTuple):
    """With globs, other kernels are left alone. With a global size too, these are launched."""

    globs: tuple[str, ...] = ()
    global_size: Sizes | None = None
    local_size: Sizes | None = None
    global_offset: Sizes | None = None

    @classmethod
    def of(cls, kernel: str | Iterable[str] | None, *ranges: int | Iterable[int] | None) -> "Job":
        """From the global size, the local size and the offset, as a user gives them."""
        globs = (kernel,) if isinstance(kernel, str) else tuple(kernel or ())
        sizes = [
            None
            if each is None
            else tuple(map(index, each if isinstance(each, Iterable) else [each]))
            for each in ranges
        ]
        if any(each is not None for each in sizes) and (not globs or sizes[0] is None):
            raise UsageError(
                "a launch needs a kernel's name and a global size (--kernel, --global)"
            )
        if any(size < 0 for each in sizes for size in each or ()):
            raise UsageError("a launch's sizes cannot be negative")
        return cls(globs, *sizes)

    def run(self, request: Request) -> list[Checked]:
        device = request.device
        try:
            header = _header(request)
            if header and device and (note := piglit.skipped(header.config, device, request.path)):
                return [Checked((note,))]
        except BuildError as error:
            return [Checked(error.diagnostics)]
        return [
            self._check(request, each, header)._replace(includes=(each.path, *each.includes))
            for each in read(request)
        ]

    def _check(self, request: Request, program: Program, header: "Header | None") -> Checked:
        if header and (excused := piglit.excused(header.config, program, request.device)):
            return Checked(excused.diagnostics)
        program = build.without_assembly_errors(program)
        names = tuple(kernel.name for kernel in program.kernels)
        readable = None if program.failed else names
        if self.globs:
            program = chosen(program, self.globs)
            header = header and piglit.only(header, self.globs)
        planned = piglit.launches(header, program) if header else ()
        if self.global_size is not None:
            sizes = self.global_size, self.local_size, self.global_offset
            planned += tuple(Launch(each, *sizes, each.location) for each in program.kernels)
        subject = Subject(program, request.device, planned, header)
        return Checked((*build.explained(subject), *_findings(request, subject)), readable)


def _header(request: Request) -> "Header | None":
    from kargs.inputs.prepare import may_have_header

    for file in filter(may_have_header, request.files):
        from kargs.piglit.tests import read_header

        if kind_of(file) == "source" and (header := read_header(file)):
            return header
    return None


def _findings(request: Request, subject: Subject) -> Iterator[Diagnostic]:
    """The rules' findings in the order of the source, each with its line."""
    program, given = subject.program, {file.path: file.data for file in request.files}

    @cache
    def lines(path: str) -> list[bytes]:
        if kind_of(request.files[0]) != "source":  # what a manifest names may have changed since
            return []
        try:
            data = given[path] if path in given else read_file(path, request.limits).data
        except UsageError:
            return []
        return data.removeprefix(b"\xef\xbb\xbf").splitlines()

    found = dict.fromkeys(apply_all(subject))
    for name, finding in sorted(found, key=lambda each: each[1].location or Location("", 0, 0)):
        severity, message, location, hint = finding
        if location is None:
            yield Diagnostic(severity, name, message, program.path, hint=hint)
            continue
        text = b"".join(lines(location.path)[location.line - 1 : location.line])
        shown = quoted_line(text) or None
        yield Diagnostic(severity, name, message, source_line=shown, hint=hint).at(location)
