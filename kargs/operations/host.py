"""`check --host`: the host files are read beside the kernels, and then held to them."""

import gc
import os
import pickle
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial

from kargs import rules
from kargs.calls import HOST_COMPILE, Host
from kargs.checks.host.builds import Definitions, Source
from kargs.checks.host.macros import ProgramText
from kargs.checks.host.whole import CheckedHost, check_host
from kargs.checks.program import with_source_lines
from kargs.diagnostics import Diagnostic
from kargs.errors import BuildError, UsageError
from kargs.frozen import Frozen, replace
from kargs.host.mentions import Mentions
from kargs.inputs.files import File, Limits, read_file
from kargs.inputs.formats import may_hold_kernels
from kargs.inputs.host_files import HostFile, HostInputs, find_host_files
from kargs.inputs.request import Failure, Request
from kargs.inputs.wrappers import Wrapper
from kargs.model import Program
from kargs.operations.batch import Batch, too_large
from kargs.operations.reading import programs_of, read
from kargs.rules import Rule
from kargs.text import counted
from kargs.workers import pool, process

_DEFAULT_SECONDS = 60  # A C++ file with its headers is far larger than a kernel.
_LARGE_BYTES = 1 << 18
_RECURSION_LIMIT = 30_000  # A chain of `else if` is as deep as it is long.


class _Read(Frozen):
    """What a worker made of one host file."""

    errors: tuple[Diagnostic, ...] = ()
    module: bytes = b""
    """Pickled, since only a worker has the stack for one that is deeply nested."""
    wrappers: tuple[str, ...] = ()
    """The names of its functions that set arguments or create kernels for their callers."""
    host: Host | None = None
    """In place of the module, if it is the only one."""


class HostReport(Frozen):
    findings: tuple[Diagnostic, ...]
    summary: str
    counts: Mapping[str, int]
    rules: Mapping[str, Rule] = {HOST_COMPILE.name: HOST_COMPILE}
    """Those that its findings may have, besides the ones that can be chosen."""


class HostReading:
    """It starts at once, on a thread of its own, so that the kernels are read meanwhile."""

    def __init__(self, batch: Batch, inputs: HostInputs) -> None:
        self._batch, limits = batch, batch.inputs.limits
        self._limits = replace(limits, seconds=_DEFAULT_SECONDS) if limits == Limits() else limits
        self.search = find_host_files(inputs, batch.inputs)
        self._lists_unresolved = inputs.lists_unresolved
        self.errors: list[Diagnostic] = []
        self.requests: list[Request] = []
        """Those of the files that were parsed."""
        batch.note_read(self.search.other_files)
        for path, problem in self.search.problems:
            self._refuse_path(path, problem)
        self._sources: list[Source] = []
        self._all_requests = self._waiting = list(self._requests(self.search.files))
        self._mentions = Mentions(self.search.wrappers)
        left_out = filter(self._mentions.may_call_opencl, self._requests(self.search.left_out))
        self.left_out = [request.path for request in left_out]
        """The files that may call OpenCL, but that the compilation database does not build."""
        self._workers = batch.inputs.workers or pool.cores()
        sizes = [request.size_bytes for request in self._waiting]
        if self._workers > 1 and len(sizes) < self._workers and sum(sizes) > _LARGE_BYTES:
            # It will take longer than the kernels, so it should not wait for a core.
            batch.inputs = replace(batch.inputs, workers=self._workers - len(sizes))
        process.fork_ahead((batch.inputs.workers or self._workers) + 1)
        self._host: Future[Host] = Future()
        self._is_wanted = True
        # Unlike an executor's thread, a daemon does not hold up the exit after an error or Ctrl-C.
        threading.Thread(target=self._read_meanwhile, daemon=True).start()
        if self._workers == 1:
            self._host.result()

    def files_with_strings(self) -> list[str]:
        """Those that may hold kernels, and have not been read for them already."""
        read = {os.path.realpath(f.path) for each in self._sources for f in each.request.files}
        files = [request.files[0] for request in self._all_requests]
        paths = [file.path for file in files if may_hold_kernels(file.data)]
        return [path for path in paths if os.path.realpath(path) not in read]

    def is_built_with_macros(self, request: Request) -> bool:
        """Whether a kernel string uses macros that host code defines when it builds it."""
        strings = (text for file in self._host.result().files for text in file.strings)
        words = ProgramText([request.files[0].data.decode(errors="replace")]).words
        return not words.isdisjoint(Definitions(strings).values)

    def add(self, request: Request, programs: Iterable[Program]) -> None:
        self._sources += [Source(request, program, _rebuilt) for program in programs]

    def check(self) -> HostReport:
        host = self._host.result()
        if not self._waiting:
            # Had some files been passed over, the bodies that are missing would likely be there.
            host = replace(host, escaped=host.escaped | host.exported)
        checked = check_host(host, self._sources, not self.errors and not self.left_out)
        listed = checked.unresolved if self._lists_unresolved else ()
        files = (File("", b""), *(request.files[0] for request in self.requests))
        findings = [*self.errors, *listed, *checked.findings]
        return HostReport(
            tuple(with_source_lines(Request(files, limits=self._limits), findings)),
            self._summary(checked) + self._other_builds(),
            {"calls": checked.calls, "resolved": checked.calls - len(checked.unresolved)},
        )

    def _summary(self, checked: CheckedHost) -> str:
        files = counted(len(self.search.files), "host file")
        if not checked.calls:
            return f"found no call that sets an argument in {files}"
        left = len(checked.unresolved)
        text = f"resolved {checked.calls - left} of {counted(checked.calls, 'call')} in {files}"
        if left:
            text += f"; {left} could not be checked"
            text += "" if self._lists_unresolved else ", which --unresolved lists"
        return text

    def _other_builds(self) -> str:
        parsed = {request.path for request in self.requests}
        return "".join(
            f"\nchecked only the first of {each.builds} builds of {each.path} in the database"
            for each in self.search.files
            if each.builds > 1 and each.path in parsed
        )

    def _refuse_path(self, path: str, problem: str) -> None:
        error = rules.UNREADABLE.finding(problem, path)
        self._batch.path_errors.append(error)
        self.errors.append(error)

    def _requests(self, files: Iterable[HostFile]) -> Iterator[Request]:
        for each in files:
            self._batch.note_read([each.path])
            try:
                file = read_file(each.path, self._limits)
            except UsageError as error:
                self._refuse_path(each.path, str(error))
                continue
            request = Request((file,), each.options, limits=self._limits)
            if failure := too_large(request):
                self.errors.append(failure.diagnostic(file.path))
            else:
                yield request

    def close(self) -> None:
        """Read no more files."""
        self._is_wanted = False

    def _read_meanwhile(self) -> None:
        try:
            self._host.set_result(self._read_all())
        except BaseException as error:
            self._host.set_exception(error)

    def _read_all(self) -> Host:
        """First the files that mention OpenCL, then those that mention the wrappers in these."""
        described = self.search.wrappers
        mentions, modules = self._mentions, []
        named = {each.path for each in self.search.files if each.is_named}
        is_wanted = [mentions.may_call_opencl(each, each.path in named) for each in self._waiting]
        if not any(is_wanted):  # A file that is no C at all must not pass as one without calls.
            is_wanted = [each.path in named for each in self._waiting]
        is_alone = len(self._waiting) == 1
        while any(is_wanted):
            pairs = list(zip(self._waiting, is_wanted, strict=True))
            requests = [request for request, wanted in pairs if wanted]
            self._waiting = [request for request, wanted in pairs if not wanted]
            self.requests += requests
            job = partial(_read_file, described, is_alone)
            names: set[str] = set()
            for request, result in pool.run_all(job, requests, min(self._workers, len(requests))):
                if not self._is_wanted:
                    return Host()
                if isinstance(result, Failure):
                    self.errors.append(result.diagnostic(request.path))
                elif result.host:
                    return result.host
                else:
                    self.errors += result.errors
                    modules += [result.module] if result.module else []
                    names.update(result.wrappers)
            is_wanted = [mentions.may_call(names, each) for each in self._waiting]
        return self._linked(modules) if modules else Host()

    def _linked(self, modules: list[bytes]) -> Host:
        limits = replace(self._limits, seconds=self._limits.seconds * len(modules))
        host = pool.run(partial(_link, modules), Request((), limits=limits))
        if isinstance(host, Failure):
            self.errors.append(host.diagnostic(self.requests[0].path))
            return Host()
        return host


def _rebuilt(request: Request) -> Program:
    return programs_of(request, pool.run(read, request))[0]


def _read_file(described: Mapping[str, Wrapper], is_alone: bool, request: Request) -> _Read:
    from kargs.host.linking import link, wrapper_names
    from kargs.host.reading import read_module

    with _room_for_large_trees():
        try:
            module = read_module(request.files[0], request.options, described)
        except BuildError as error:
            return _Read(error.diagnostics)
        if is_alone:
            return _Read(host=link([module]))
        return _Read(module=pickle.dumps(module), wrappers=wrapper_names(module))


def _link(modules: list[bytes], _: Request) -> Host:
    from kargs.host.linking import link

    with _room_for_large_trees():
        return link([pickle.loads(each) for each in modules])


@contextmanager
def _room_for_large_trees() -> Iterator[None]:
    """Collecting garbage would walk the trees again and again, and find none.

    What a job leaves is collected when the next one starts, so that the last does not wait for it.
    """
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # These two move all that is new to the oldest generation, without a walk.
        gc.unfreeze()
        gc.enable()
        sys.setrecursionlimit(limit)
