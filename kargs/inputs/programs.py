"""From the paths that a user names to the programs that they stand for."""

import os
from typing import TYPE_CHECKING

from kargs.errors import UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs.files import MIB, Limits, files_below, read_file
from kargs.inputs.formats import COMPILED, HOSTS, is_bindings, may_hold_kernels
from kargs.inputs.path_globs import is_excluded
from kargs.inputs.request import Request
from kargs.inputs.settings_search import settings_finder

if TYPE_CHECKING:
    from kargs.inputs.device import Device
    from kargs.inputs.settings import NamedProgram, Settings


class Inputs(Frozen):
    """How paths are read: the options that every command shares."""

    options: tuple[str, ...] = ()
    device: "Device | None" = None
    limits: Limits = Limits()
    exclude: tuple[str, ...] = ()
    concat: bool = False
    settings: str | bool = False
    """The path of a settings file, True for the nearest one, or False for none."""
    workers: int | None = None
    strings: bool = False
    """Whether a folder stands for its host files too, whatever the settings say."""
    skipped_includes: tuple[str, ...] = ()


class Group(Frozen):
    """The files of one program, not yet read."""

    paths: tuple[str, ...]
    settings: "Settings | None" = None
    named: "NamedProgram | None" = None
    problem: str | None = None
    """Why its path gives no program."""
    joins_strings: bool = False
    only_strings: tuple[str, ...] = ()

    def request(self, template: Request) -> Request:
        """Raises `UsageError` if a file cannot be read."""
        files = tuple(read_file(path, template.limits, template.folder) for path in self.paths)
        request = replace(
            template, files=files, joins_strings=self.joins_strings, only_strings=self.only_strings
        )
        if self.named:
            request = replace(request.with_defaults(self.named.options), name=self.named.name)
        return self.settings.applied_to(request) if self.settings else request


class Search(Frozen):
    groups: tuple[Group, ...]
    excluded: tuple[str, ...]
    without_kernels: tuple[str, ...] = ()
    """The host files of a folder that were opened only to be passed over."""


def find_programs(inputs: Inputs, paths: tuple[str, ...], suffixes: tuple[str, ...]) -> Search:
    """A folder stands for its files that have one of the suffixes.

    Every file's settings are read here, so that a fault in them shows before any result.
    """
    settings_of = settings_finder(inputs.settings)
    groups: list[Group] = []
    excluded: list[str] = []
    without_kernels: list[str] = []
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            if inputs.exclude and is_excluded(path, inputs.exclude):
                excluded.append(path)
            else:
                groups.append(Group((path,), settings_of(path)))
            continue
        count, unsearched = len(groups) + len(excluded), False
        for file in files_below(path, suffixes + COMPILED + HOSTS):
            is_host = file.lower().endswith(HOSTS)
            is_left_out = is_excluded(file, inputs.exclude, path)
            settings = None if is_left_out else settings_of(file)
            is_module = not is_host and not file.lower().endswith(suffixes)
            if is_module and not (settings and settings.programs_with(file)):
                continue  # Most modules in a folder are built from the sources beside them.
            if is_host and not (inputs.strings or (settings and settings.strings)):
                unsearched = True
            elif is_host and not _is_worth_searching(file, inputs.limits, without_kernels):
                continue
            elif is_left_out or (settings and settings.excludes(file)):
                excluded.append(file)
            elif settings and not inputs.concat and (named := settings.programs_with(file)):
                groups += [Group(each.files, settings, each) for each in named]
            else:
                groups.append(Group((file,), settings, only_strings=(file,) if is_host else ()))
        if len(groups) + len(excluded) == count:
            problem = f"no {', '.join(suffixes)} files to read in {path}"
            if unsearched:
                problem += "; --strings looks for kernels in its Python, C and C++ files"
            elif without_kernels:
                problem += ", and no kernel strings"
            groups.append(Group((path,), problem=problem))
    programs = _joined(groups) if inputs.concat else _named_once(groups)
    return Search(programs, tuple(excluded), tuple(without_kernels))


def _is_worth_searching(path: str, limits: Limits, without_kernels: list[str]) -> bool:
    """A file that is not goes into `without_kernels`, unless `bindgen` may replace it."""
    try:
        data = read_file(path, limits).data
    except UsageError:
        return True  # Reading it again gives the error, in its place among the results.
    if is_bindings(data):
        return False
    if len(data) > limits.size_mib * MIB or may_hold_kernels(data):
        return True
    without_kernels.append(path)
    return False


def _joined(groups: list[Group]) -> tuple[Group, ...]:
    if problems := [group for group in groups if group.problem]:
        return tuple(problems)
    paths = tuple(group.paths[0] for group in groups)
    hosts = tuple(path for group in groups for path in group.only_strings)
    if not groups:
        return ()
    return (Group(paths, groups[0].settings, joins_strings=True, only_strings=hosts),)


def _named_once(groups: list[Group]) -> tuple[Group, ...]:
    """Drop the repeats of a named program, which each of its files has added."""
    return tuple({group.named or index: group for index, group in enumerate(groups)}.values())
