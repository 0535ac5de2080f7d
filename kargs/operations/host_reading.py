"""Reading the host files of `check --host`, while the kernels are read."""

import gc
import pickle
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial

from kargs import rules
from kargs.calls import Host
from kargs.diagnostics import Diagnostic
from kargs.errors import BuildError, UsageError
from kargs.frozen import Frozen, replace
from kargs.host.mentions import Mentions
from kargs.inputs.files import Limits, read_file
from kargs.inputs.host_files import HostFile, HostInputs, find_host_files
from kargs.inputs.request import Failure, Request
from kargs.inputs.wrappers import Wrapper
from kargs.operations.batch import Batch, too_large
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


class HostReading:
    """It starts at once, on a thread of its own, so that the kernels are read meanwhile."""

    def __init__(self, batch: Batch, inputs: HostInputs) -> None:
        self._batch, limits = batch, batch.inputs.limits
        self.limits = replace(limits, seconds=_DEFAULT_SECONDS) if limits == Limits() else limits
        self.search = find_host_files(inputs, batch.inputs)
        self.errors: list[Diagnostic] = []
        self.parsed: list[Request] = []
        batch.note_read(self.search.other_files)
        for path, problem in self.search.problems:
            self._refuse_path(path, problem)
        self.all_requests = self._waiting = list(self._requests(self.search.files))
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

    def host(self) -> Host:
        """It waits until all is read."""
        # If some files were passed over, what is missing is likely to be in those.
        return replace(self._host.result(), may_lack_files=not self._waiting)

    def included_kernels(self) -> dict[str, str]:
        return self._mentions.included_kernels(self.all_requests)

    def _refuse_path(self, path: str, problem: str) -> None:
        error = rules.UNREADABLE.finding(problem, path)
        self._batch.path_errors.append(error)
        self.errors.append(error)

    def _requests(self, files: Iterable[HostFile]) -> Iterator[Request]:
        for each in files:
            self._batch.note_read([each.path])
            try:
                file = read_file(each.path, self.limits)
            except UsageError as error:
                self._refuse_path(each.path, str(error))
                continue
            request = Request((file,), each.options, limits=self.limits)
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
            self.parsed += requests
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
        limits = replace(self.limits, seconds=self.limits.seconds * len(modules))
        host = pool.run(partial(_link, modules), Request((), limits=limits))
        if isinstance(host, Failure):
            self.errors.append(host.diagnostic(self.parsed[0].path))
            return Host()
        return host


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
