"""The options that every command reads source with, and running a job over its paths."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import click

from kargs import options as build_options
from kargs.commands import console
from kargs.errors import UsageError
from kargs.model import Diagnostic, Program
from kargs.read import programs_of, read
from kargs.request import SOURCE_SUFFIXES, Failure, Limits, Request, find_files, read_file
from kargs.workers import pool

if TYPE_CHECKING:
    from kargs.settings import Settings

Result = TypeVar("Result")
_LIMITS = Limits()
_BUILD_HELP = [
    ("-D NAME[=VALUE], -U NAME", "Define or undefine a macro."),
    ("-I FOLDER, -include FILE", "Search a folder for includes; read a file first."),
    ("-cl-std=VERSION", "CL1.0 to CL3.0, CLC++1.0 or CLC++2021.  [default: CL1.2]"),
    ("-cl-ext=LIST", "Turn extensions on or off: -all,+cl_khr_fp64."),
    ("--target=TRIPLE", "spir is 32-bit.  [default: spir64]"),
    ("-cl-*, -w, -W*", "As for clBuildProgram and Clang."),
]


class Inputs:
    """What a command's shared options ask for. It remembers the worst status that it has met."""

    def __init__(
        self,
        template: Request,
        concat: bool,
        exclude: Sequence[str],
        workers: int,
        output: str | None,
        settings_of: Callable[[str], "Settings | None"],
        profile: str | None,
    ) -> None:
        self.template, self.settings_of, self.status = template, settings_of, 0
        self._concat, self.exclude, self._workers, self._output = concat, exclude, workers, output
        self._said: set[Diagnostic] = set()
        self.files_read: list[str] = []
        """Each input, profile and settings file, but not what source includes."""
        self._note_read([profile])

    def run(
        self,
        function: Callable[[Request], Result],
        paths: Iterable[str],
        suffixes: tuple[str, ...] = SOURCE_SUFFIXES,
        bodies: bool = False,
    ) -> Iterator[tuple[Request, Result | Failure]]:
        """Run `function` in workers on each program. An unreadable path is reported here."""
        files = [file for path in paths for file in self._find(path, suffixes)]
        if not files and not self.status:
            raise UsageError("--exclude, or the settings' exclude, leaves no files to read")
        groups = [files] if self._concat else [[file] for file in files]
        if self._concat and self.status:
            return
        workers = max(min(self._workers, len(groups)), 1)
        results = pool.run_all(function, self._requests(groups, bodies), workers)
        with closing(results):
            yield from console.with_progress(results, len(groups))

    def programs(
        self, paths: Iterable[str], suffixes: tuple[str, ...] = SOURCE_SUFFIXES
    ) -> list[Program]:
        """Every program, for a command that needs them all: it exits here if any is bad."""
        programs: list[Program] = []
        for request, result in self.run(read, paths, suffixes):
            for program in programs_of(request, result):
                self.report(program.diagnostics)
                programs.append(program)
        if self.status:
            raise click.exceptions.Exit(self.status)
        return programs

    def report(self, diagnostics: Sequence[Diagnostic]) -> None:
        """Print to stderr, and raise the status for an error. What names no file is said once."""
        console.show(each for each in diagnostics if each not in self._said)
        self._said.update(each for each in diagnostics if each.path is None)
        if any(each.severity == "error" for each in diagnostics):
            self.status = max(self.status, 1)

    def _find(self, path: str, suffixes: tuple[str, ...]) -> list[str]:
        try:
            files = find_files([path], suffixes, self.exclude)
        except UsageError as error:
            self._unreadable(error)
            return []
        # Reading every file's settings here shows a fault in them before any result.
        settings = {file: self.settings_of(file) for file in files}
        if files != [path]:
            files = [f for f in files if not ((found := settings[f]) and found.excludes(f))]
        self._note_read(files)
        for each in dict.fromkeys(filter(None, settings.values())):
            self._note_read([each.path, each.profile])
        return files

    def _note_read(self, paths: Iterable[str | None]) -> None:
        files = [path for path in paths if path and path != "-"]
        self.files_read += files
        if self._output and os.path.isfile(self._output):
            for file in filter(os.path.exists, files):
                if os.path.samefile(file, self._output):
                    raise UsageError(f"-o would overwrite the input {file}")

    def _requests(self, groups: list[list[str]], bodies: bool) -> Iterator[Request]:
        for group in groups:
            try:
                files = tuple(read_file(path, self.template.limits) for path in group)
            except UsageError as error:
                self._unreadable(error)
            else:
                request = self.template._replace(files=files, bodies=bodies)
                settings = self.settings_of(group[0])
                yield settings.applied_to(request) if settings else request

    def _unreadable(self, error: UsageError) -> None:
        console.show([Diagnostic("error", "usage", str(error))])
        self.status = 2


class ReadingCommand(click.Command):
    """A command that takes the shared options. Its callback gets them as `inputs`."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.params += _shared_options()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Take out the build options, which click cannot spell."""
        with_value = {
            name
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        build, rest, words = [], [], iter(args)
        for word in words:
            if word == "--":
                rest += [word, *words]
            elif word in build_options.WITH_VALUE:
                build += [word, next(words, "")]
            elif word in with_value:
                rest += [word, *(value for value in [next(words, None)] if value is not None)]
            elif word.startswith("--target=") or _is_build_option(word):
                build.append(word)
            else:
                rest.append(word)
        ctx.meta["build"] = build
        return super().parse_args(ctx, rest)

    def invoke(self, ctx: click.Context) -> Any:
        take = ctx.params.pop
        options = [option for text in take("options") for option in build_options.split(text)]
        options += build_options.validate(ctx.meta["build"])
        limits = Limits(take("time_limit"), take("memory_limit"), take("size_limit"))
        device = None
        if profile := take("device"):
            from kargs.device import load_device, split_choice

            device, profile = load_device(profile), split_choice(profile)[0]
        ctx.params["inputs"] = Inputs(
            Request((), tuple(options), device, limits=limits),
            take("concat"),
            take("exclude"),
            take("jobs") or pool.cores(),
            ctx.params.get("output"),
            _settings_finder(take("settings"), take("no_settings")),
            profile,
        )
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_options(ctx, formatter)
        with formatter.section("Build options"):
            formatter.write_dl(_BUILD_HELP)


def _settings_finder(named: str | None, unwanted: bool) -> Callable[[str], "Settings | None"]:
    """A file's settings are the nearest above it, or else above the current folder."""

    @cache
    def read(path: str) -> "Settings | None":
        from kargs.settings import read_settings

        return read_settings(path)

    @cache
    def nearest(folder: str) -> "Settings | None":
        for name in ("kargs.toml", "pyproject.toml"):
            path = os.path.join(folder, name)
            if os.path.isfile(path) and (found := read(path)):
                return found
        above = os.path.dirname(folder)
        return nearest(above) if above != folder else None

    @cache
    def of_folder(folder: str) -> "Settings | None":
        return nearest(os.path.abspath(folder)) or nearest(os.getcwd())

    if named and unwanted:
        raise UsageError("--settings and --no-settings cannot be given together")
    if named and not read(named):
        raise UsageError(f"{named} has no [tool.kargs]")
    if named or unwanted:
        return lambda _: read(named) if named else None
    return lambda path: of_folder(os.path.dirname(path))


def _is_build_option(word: str) -> bool:
    """Any word with one dash but -h, -j and -o, so that a wrong one is refused by its name."""
    return len(word) > 1 and word[0] == "-" and word[1] not in "-hjo"


def _shared_options() -> list[click.Parameter]:
    def option(*names: str, **settings: Any) -> click.Option:
        return click.Option(names, **settings)

    def limit(name: str, unit: str, default: float, kind: Any, what: str) -> click.Option:
        settings = {"default": default, "show_default": True, "help": f"Most {what} for a program."}
        return option(f"--{name}-limit", metavar=unit, type=kind, **settings)

    return [
        option(
            "--options", metavar="STRING", multiple=True, help="A host program's build options."
        ),
        option("--device", metavar="PROFILE", help="Build as for this output of clinfo --json."),
        option("--settings", metavar="FILE", help="Use FILE, not the nearest kargs.toml."),
        option("--no-settings", is_flag=True, help="Read no kargs.toml or pyproject.toml."),
        option("--concat", is_flag=True, help="Read the files as one program, in order."),
        option("--exclude", metavar="GLOB", multiple=True, help="Leave out matching paths."),
        option(
            "-j",
            "--jobs",
            metavar="N",
            type=click.IntRange(1),
            help="Workers; all cores if not given.",
        ),
        limit("time", "SECONDS", _LIMITS.seconds, click.FloatRange(0, min_open=True), "time"),
        limit("memory", "MIB", _LIMITS.memory_mib, click.IntRange(1), "memory"),
        limit("size", "MIB", _LIMITS.size_mib, click.IntRange(1), "input"),
    ]
