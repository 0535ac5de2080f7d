"""`check --host`: holding the host files to the kernels that were read."""

import os
from collections.abc import Iterable, Mapping

from kargs.calls import HOST_COMPILE
from kargs.checks.host.builds import Definitions, Source
from kargs.checks.host.macros import ProgramText
from kargs.checks.host.whole import CheckedHost, check_host
from kargs.checks.program import with_source_lines
from kargs.diagnostics import Diagnostic
from kargs.frozen import Frozen
from kargs.inputs.files import File
from kargs.inputs.formats import may_hold_kernels
from kargs.inputs.request import Request
from kargs.model import Program
from kargs.operations.host_reading import HostReading
from kargs.operations.reading import programs_of, read
from kargs.rules import Rule
from kargs.text import counted
from kargs.workers import pool


class HostReport(Frozen):
    findings: tuple[Diagnostic, ...]
    summary: str
    counts: Mapping[str, int]
    rules: Mapping[str, Rule] = {HOST_COMPILE.name: HOST_COMPILE}
    """Those that its findings may have, besides the ones that can be chosen."""


class HostCheck:
    def __init__(self, reading: HostReading, lists_unresolved: bool) -> None:
        self._reading, self._lists_unresolved = reading, lists_unresolved
        self._sources: list[Source] = []
        self.settings, self.left_out = reading.search.settings, reading.left_out

    def files_with_strings(self) -> list[str]:
        """Those that may hold kernels, and have not been read for them already."""
        read = {os.path.realpath(f.path) for each in self._sources for f in each.request.files}
        files = [request.files[0] for request in self._reading.all_requests]
        paths = [file.path for file in files if may_hold_kernels(file.data)]
        return [path for path in paths if os.path.realpath(path) not in read]

    def is_built_with_macros(self, request: Request) -> bool:
        """Whether a kernel string uses macros that host code defines when it builds it."""
        strings = (text for file in self._reading.host().files for text in file.strings)
        words = ProgramText([request.files[0].data.decode(errors="replace")]).words
        return not words.isdisjoint(Definitions(strings).values)

    def add(self, request: Request, programs: Iterable[Program]) -> None:
        self._sources += [Source(request, program, _rebuilt) for program in programs]

    def check(self) -> HostReport:
        reading = self._reading
        is_whole = not reading.errors and not reading.left_out
        checked = check_host(reading.host(), self._sources, is_whole, reading.included_kernels)
        listed = checked.unresolved if self._lists_unresolved else ()
        files = (File("", b""), *(request.files[0] for request in reading.parsed))
        findings = [*reading.errors, *listed, *checked.findings]
        return HostReport(
            tuple(with_source_lines(Request(files, limits=reading.limits), findings)),
            self._summary(checked) + self._other_builds(),
            {"calls": checked.calls, "resolved": checked.calls - len(checked.unresolved)},
        )

    def _summary(self, checked: CheckedHost) -> str:
        files = counted(len(self._reading.search.files), "host file")
        if not checked.calls:
            return f"found no call that sets an argument in {files}"
        left = len(checked.unresolved)
        text = f"resolved {checked.calls - left} of {counted(checked.calls, 'call')} in {files}"
        if left:
            text += f"; {left} could not be checked"
            text += "" if self._lists_unresolved else ", which --unresolved lists"
        return text

    def _other_builds(self) -> str:
        parsed = {request.path for request in self._reading.parsed}
        return "".join(
            f"\nchecked only the first of {each.builds} builds of {each.path} in the database"
            for each in self._reading.search.files
            if each.builds > 1 and each.path in parsed
        )


def _rebuilt(request: Request) -> Program:
    return programs_of(request, pool.run(read, request))[0]
