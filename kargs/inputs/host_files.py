"""From the paths of `--host` to the host files, each with the options that it is parsed with."""

import os
from collections.abc import Mapping
from functools import cache

from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.inputs import host_options
from kargs.inputs.files import files_below
from kargs.inputs.host_options import SUFFIXES, Database
from kargs.inputs.nearness import nearness
from kargs.inputs.path_globs import is_excluded
from kargs.inputs.programs import Inputs
from kargs.inputs.settings import Settings
from kargs.inputs.settings_search import settings_finder
from kargs.inputs.wrappers import Wrapper


class HostInputs(Frozen):
    """The options of `check` that are about host code."""

    paths: tuple[str, ...]
    options: tuple[str, ...] = ()
    """As `host_options.validate` returns them."""
    build_folder: str | None = None
    lists_unresolved: bool = False


class HostFile(Frozen):
    path: str
    options: tuple[str, ...]
    is_named: bool
    """Whether the user gave its path, and not its folder or a database."""
    builds: int = 0
    """With how many different sets of options the database builds it. `options` is the first."""


class HostSearch(Frozen):
    files: tuple[HostFile, ...]
    left_out: tuple[HostFile, ...]
    """The files of a folder that the compilation database does not build."""
    problems: tuple[tuple[str, str], ...]
    """Each path that gives no file, and why."""
    wrappers: Mapping[str, Wrapper]
    settings: Settings | None
    other_files: tuple[str, ...]
    """The settings that were read."""


def find_host_files(host: HostInputs, inputs: Inputs) -> HostSearch:
    """With a build folder and no paths, the files are all those of its database."""
    if "-" in host.paths:
        raise UsageError("host code cannot be read from stdin")
    settings_of, read_database = settings_finder(inputs.settings), cache(host_options.read_database)
    paths = host.paths or _built_files(read_database(host.build_folder or ""))
    files: dict[str, HostFile] = {}
    left_out, problems = [], []
    all_settings: dict[str, Settings] = {}
    for path in paths:
        is_folder = os.path.isdir(path)
        found = list(files_below(path, SUFFIXES)) if is_folder else [path]
        kept = 0
        for file in found:
            settings = settings_of(file)
            is_searched = is_folder or not host.paths
            if is_excluded(file, inputs.exclude, path if is_folder else "") or (
                is_searched and settings and settings.excludes(file)
            ):
                continue
            all_settings |= {settings.path: settings} if settings else {}
            folder = host.build_folder or (settings and settings.host.build_folder)
            database, real = read_database(folder) if folder else {}, os.path.realpath(file)
            builds = database.get(real, [])
            options = builds[0] if builds else _of_neighbour(real, database)
            options += (settings.host.options if settings else ()) + host.options
            each = HostFile(
                file, host_options.for_file(file, options), not is_searched, len(builds)
            )
            kept += 1
            if folder and not builds and is_folder:
                left_out.append(each)
            else:
                files.setdefault(real, each)
        if not kept and host.paths:
            why = "all are excluded" if found else f"it has no {', '.join(SUFFIXES)} files"
            problems.append((path, f"no host files to read in {path}: {why}"))
    if left_out and not files:
        why = "the compilation database builds none of them; was it made in another folder?"
        problems.append((paths[0], f"no host files to read in {paths[0]}: {why}"))
    every = list(all_settings.values())
    return HostSearch(
        tuple(files.values()),
        tuple(left_out),
        tuple(problems),
        {name: wrapper for each in every for name, wrapper in each.host.wrappers},
        every[0] if every else None,
        tuple(path for each in every for path in each.files_read),
    )


def _built_files(database: Database) -> tuple[str, ...]:
    """A file that the build has yet to generate is left out."""
    paths = [p for p in database if p.lower().endswith(SUFFIXES) and os.path.exists(p)]
    if not paths:
        raise UsageError("the compilation database names no C or C++ file that exists")
    inside = os.getcwd() + os.sep
    return tuple(path.removeprefix(inside) for path in paths)


def _of_neighbour(path: str, database: Database) -> tuple[str, ...]:
    """The options of the nearest file that is built, which serve for a header or a new file."""
    nearest = max(database, key=lambda each: nearness(each, path), default="")
    return tuple(each for each in database.get(nearest, [()])[0] if not each.startswith("-x"))
