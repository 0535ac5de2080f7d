"""Running a job over a command's paths."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import click

from kargs.commands import console
from kargs.display.repeats import Repeats
from kargs.errors import UsageError
from kargs.frozen import replace
from kargs.inputs.request import SOURCE_SUFFIXES, Failure, Request, find_files, read_file
from kargs.model import Diagnostic, Program
from kargs.read import kind_of, programs_of, read
from kargs.workers import pool, process

if TYPE_CHECKING:
    from kargs.inputs.settings import Named, Settings

Result = TypeVar("Result")


class _Group(NamedTuple):
    """The files of one program."""

    files: tuple[str, ...]
    settings: "Settings | None"
    named: "Named | None" = None


class Inputs:
    """What a command's shared options ask for. It remembers the worst status that it has met."""

    def __init__(
        self,
        template: Request,
        concat: bool,
        exclude: Sequence[str],
        workers: int,
        outputs: Mapping[str, str | None],
        settings_of: Callable[[str], "Settings | None"],
        profile: str | None,
    ) -> None:
        self.template, self.settings_of, self.status = template, settings_of, 0
        self.concat, self.exclude, self._workers = concat, exclude, workers
        self.overwritten = {o: path for o, path in outputs.items() if path and os.path.isfile(path)}
        """The files that the command would replace, by the option that names each."""
        self._repeats = Repeats()
        self.files_read: dict[str, None] = {}
        """Each input, profile and settings file, and the includes that have been noted."""
        self.met_source: bool | None = None
        """Whether any program was source; None before the first."""
        self._note_read([profile])

    def run(
        self,
        function: Callable[[Request], Result],
        paths: Iterable[str],
        suffixes: tuple[str, ...] = SOURCE_SUFFIXES,
        bodies: bool = False,
    ) -> Iterator[tuple[Request, Result | Failure]]:
        """Run `function` in workers on each program. An unreadable path is reported here."""
        groups = [group for path in paths for group in self._find(path, suffixes)]
        if not groups and not self.status:
            raise UsageError("--exclude, or the settings' exclude, leaves no files to read")
        if self.concat:
            if self.status:
                return
            groups = [groups[0]._replace(files=tuple(each.files[0] for each in groups))]
        else:  # each of a named program's files leads to it
            groups = list({each.named or at: each for at, each in enumerate(groups)}.values())
        workers = max(min(self._workers, len(groups)), 1)
        process.start_early(workers)
        results = pool.run_all(function, self._requests(groups, bodies), workers)
        with closing(results):
            yield from console.with_progress(results, len(groups))

    def read(
        self, paths: Iterable[str], suffixes: tuple[str, ...] = SOURCE_SUFFIXES
    ) -> Iterator[tuple[Request, Program]]:
        for request, result in self.run(read, paths, suffixes):
            for program in programs_of(request, result):
                self.note_includes(request, (program.path, *program.includes))
                yield request, program

    def programs(
        self, paths: Iterable[str], suffixes: tuple[str, ...] = SOURCE_SUFFIXES
    ) -> list[Program]:
        """Every program, for a command that needs them all: it exits here if any is bad."""
        programs: list[Program] = []
        for request, program in self.read(paths, suffixes):
            self.report(program.diagnostics, request)
            programs.append(program)
        if self.status:
            raise click.exceptions.Exit(self.status)
        return programs

    def report(self, diagnostics: Sequence[Diagnostic], request: Request | None = None) -> None:
        """Print to stderr what has not been said yet, and raise the status for an error."""
        console.show(self._repeats.unsaid(diagnostics, request))
        if any(each.severity == "error" for each in diagnostics):
            self.status = max(self.status, 1)

    def note_includes(self, request: Request, paths: Iterable[str]) -> None:
        """What source has read in turn. A manifest names such files too, but needs none."""
        if kind_of(request.files[0]) == "source":
            self._note_read(path for path in paths if path != request.path)

    def _find(self, path: str, suffixes: tuple[str, ...]) -> list[_Group]:
        try:
            files = find_files([path], suffixes, self.exclude)
        except UsageError as error:
            self._unreadable(error)
            return []
        # Reading every file's settings here shows a fault in them before any result.
        settings = {file: self.settings_of(file) for file in files}
        if files != [path]:
            files = [f for f in files if not ((found := settings[f]) and found.excludes(f))]
        groups = []
        for file in files:
            found = settings[file]
            named = found.programs_with(file) if found and file != path and not self.concat else []
            groups += [_Group(each.files, found, each) for each in named] or [
                _Group((file,), found)
            ]
        self._note_read(file for group in groups for file in group.files)
        for each in dict.fromkeys(filter(None, settings.values())):
            self._note_read([each.path, each.profile])
        return groups

    def _note_read(self, paths: Iterable[str | None]) -> None:
        for path in paths:
            if path and path != "-" and path not in self.files_read:
                self.files_read[path] = None
                for option, output in self.overwritten.items():
                    if os.path.exists(path) and os.path.samefile(path, output):
                        raise UsageError(f"{option} would overwrite the input {path}")

    def _requests(self, groups: list[_Group], bodies: bool) -> Iterator[Request]:
        for paths, settings, named in groups:
            try:
                files = tuple(read_file(path, self.template.limits) for path in paths)
            except UsageError as error:
                self._unreadable(error)
            else:
                self.met_source = self.met_source or kind_of(files[0]) == "source"
                request = replace(self.template, files=files, bodies=bodies)
                if named:
                    request = replace(request.with_defaults(named.options), name=named.name)
                yield settings.applied_to(request) if settings else request

    def _unreadable(self, error: UsageError) -> None:
        console.show([Diagnostic("error", "usage", str(error))])
        self.status = 2
