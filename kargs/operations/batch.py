"""Running a job over a command's paths, with one policy for what cannot be read."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from kargs import rules
from kargs.diagnostics import Diagnostic
from kargs.errors import UsageError
from kargs.frozen import replace
from kargs.inputs import formats
from kargs.inputs.files import MIB, File
from kargs.inputs.programs import Group, Inputs, Search, find_programs
from kargs.inputs.request import Failure, Request
from kargs.model import Program
from kargs.operations.outputs import Outputs
from kargs.operations.reading import programs_of, read, split
from kargs.text import listed
from kargs.workers import pool

if TYPE_CHECKING:
    from kargs.inputs.settings import Settings

Result = TypeVar("Result")
Progress = Callable[[Iterator[Any], int], Iterator[Any]]
"""Passes on the results of a run, and is told how many there will be."""


class Batch:
    """The reading that one command or call does.

    A path that cannot be read, a crash and a passed limit are each a `Failure` in that program's
    place among the results. A run that is left with no file to read is one too.
    """

    def __init__(
        self,
        inputs: Inputs,
        outputs: Outputs | None = None,
        progress: Progress | None = None,
        folder: str | None = None,
    ) -> None:
        self.inputs, self.outputs, self._progress = inputs, outputs or Outputs({}), progress
        self.template = Request(
            (),
            inputs.options,
            inputs.device,
            limits=inputs.limits,
            folder=folder,
            skipped_includes=inputs.skipped_includes,
        )
        self.path_errors: list[Diagnostic] = []
        """The failures that are mistakes in the paths, for which the command exits 2."""
        self.excluded: list[str] = []
        self.files_read: dict[str, None] = {}
        """Each input, settings file and device profile, and the includes that have been noted."""
        self.settings: dict[str, Settings] = {}
        """By the path of each request that has some."""
        self.on_search: Callable[[Search], None] | None = None
        """It is called with what a run's paths stand for, before any of it is read."""
        self.on_request: Callable[[Request], None] | None = None
        """It is called with each program that is about to be read."""
        self.group_count = 0
        """How many programs and host files the paths have stood for so far."""
        self.has_source: bool | None = None
        """Whether any program was source; None before the first."""

    def run(
        self,
        job: Callable[[Request], Result],
        paths: Iterable[str],
        suffixes: tuple[str, ...] = formats.SOURCES,
        **reading: Any,
    ) -> Iterator[tuple[Request, Result | Failure]]:
        """Each program's request and result, in order. `reading` sets fields of the requests."""
        search = self._search(tuple(paths), suffixes)
        if self.on_search:
            self.on_search(search)
        self.excluded += search.excluded
        self.group_count += len(search.groups)
        template = replace(self.template, batch=os.urandom(8), **reading)
        if search.excluded and not search.groups:
            message = f"no files to read, since all are excluded: {listed(search.excluded)}"
            yield self._bad_path(template, search.excluded[0], Failure(rules.NO_INPUT, message))
            return
        for group in search.groups:
            self.note_read(group.paths)
            if group.settings:
                self.note_read(group.settings.files_read)
        for path in search.without_kernels:
            self.outputs.refuse_to_replace(path)
        results = self._results(job, search.groups, template)
        yield from self._progress(results, len(search.groups)) if self._progress else results

    def programs(
        self, paths: Iterable[str], suffixes: tuple[str, ...] = formats.SOURCES, **reading: Any
    ) -> Iterator[tuple[Request, Program]]:
        """A failure is a program with that error."""
        for request, result in self.run(read, paths, suffixes, **reading):
            for program in programs_of(request, result):
                self.note_includes(request, (program.path, *program.includes))
                yield request, program

    def left_out(self) -> list[str]:
        """The excluded files, except those that were read after all, as headers."""
        read = set(map(os.path.abspath, self.files_read)) if self.excluded else set()
        return [path for path in self.excluded if os.path.abspath(path) not in read]

    def note_includes(self, request: Request, paths: Iterable[str]) -> None:
        """A manifest names included files too, but they are not read for it."""
        if request.files[0].is_source:
            self.note_read(path for path in paths if path != request.path)

    def note_read(self, paths: Iterable[str]) -> None:
        """Raises `UsageError` if an output would replace one of them."""
        for path in paths:
            if path not in self.files_read:
                self.outputs.refuse_to_replace(path)
                if path != "-":
                    self.files_read[path] = None

    def _search(self, paths: tuple[str, ...], suffixes: tuple[str, ...]) -> Search:
        if self.template.folder is None:
            return find_programs(self.inputs, paths, suffixes)
        # Only a worker may change its working folder, since the caller's threads share theirs.
        found = pool.run(partial(_search_in_worker, self.inputs, paths, suffixes), self.template)
        if isinstance(found, Failure):
            raise UsageError(f"cannot search {self.template.folder}: {found.message}")
        return found

    def _results(
        self, job: Callable[[Request], Result], groups: tuple[Group, ...], template: Request
    ) -> Iterator[tuple[Request, Result | Failure]]:
        # A None holds the place of a request that has gone to the workers.
        in_order: deque[tuple[Request, Failure] | None] = deque()

        def for_the_workers() -> Iterator[Request]:
            for request, failure in self._requests(groups, template):
                in_order.append((request, failure) if failure else None)
                if not failure:
                    yield request

        workers = min(self.inputs.workers or pool.cores(), len(groups))
        with closing(pool.run_all(job, for_the_workers(), workers)) as results:
            for result in results:
                yield from iter(in_order.popleft, None)
                yield result
        yield from filter(None, in_order)

    def _requests(
        self, groups: tuple[Group, ...], template: Request
    ) -> Iterator[tuple[Request, Failure | None]]:
        """One for each group, or for each kernel string of a host file."""
        count, seen = 0, set[object]()
        for group in groups:
            request, failure = self._read(group, template)
            is_whole = failure or not request.needs_splitting
            requests = ((request, failure),) if is_whole else self._strings_of(request)
            for each, failure in requests:
                # A header's string is also found through each file that builds it.
                if each.only_strings and (origin := each.files[0].origin):
                    identity = origin.runs[-1], each.files[0].data, each.options
                    if identity in seen:
                        continue
                    seen.add(identity)
                count += 1
                if self.on_request:
                    self.on_request(each)
                yield each, failure
        if groups and not count:
            failure = Failure(rules.NO_INPUT, "no files to read, and no kernel strings")
            yield self._bad_path(template, os.path.dirname(groups[0].paths[0]) or ".", failure)

    def _strings_of(self, request: Request) -> tuple[tuple[Request, Failure | None], ...]:
        found = pool.run(split, request)
        if isinstance(found, Failure):
            return ((request, found),)
        self.note_read(found.files_read[1:])
        return found.requests

    def _read(self, group: Group, template: Request) -> tuple[Request, Failure | None]:
        try:
            if group.problem:
                raise UsageError(group.problem)
            request = group.request(template)
        except UsageError as error:
            return self._bad_path(template, group.paths[0], Failure(rules.UNREADABLE, str(error)))
        self.has_source = self.has_source or request.files[0].is_source
        if group.settings:
            self.settings[request.path] = group.settings
        return request, too_large(request)

    def _bad_path(self, template: Request, path: str, failure: Failure) -> tuple[Request, Failure]:
        self.path_errors.append(failure.diagnostic(path))
        return replace(template, files=(File(path, b""),)), failure


def too_large(request: Request) -> Failure | None:
    most = request.limits.size_mib
    if request.size_bytes <= most * MIB:
        return None
    hint = "raise the limit with --size-limit"
    return Failure(rules.SIZE_LIMIT, f"it is larger than {most} MiB", hint)


def _search_in_worker(
    inputs: Inputs, paths: tuple[str, ...], suffixes: tuple[str, ...], _: Request
) -> Search:
    return find_programs(inputs, paths, suffixes)
