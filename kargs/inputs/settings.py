"""A project's settings: kargs.toml, or `[tool.kargs]` in pyproject.toml."""

import os
import re
import sys
from typing import TYPE_CHECKING, Any

from kargs.errors import UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs import options as build_options
from kargs.inputs.files import Limits, read_file
from kargs.inputs.path_globs import PatternTable, matches
from kargs.inputs.request import LinkedFile, Request
from kargs.text import did_you_mean

if TYPE_CHECKING:
    from kargs.inputs.device import Device
    from kargs.inputs.wrappers import Wrapper

_KEYS = (
    "options",
    "paths",
    "programs",
    "linked",
    "device",
    "exclude",
    "select",
    "ignore",
    "strings",
    "skip-includes",
    "host",
)


class NamedProgram(Frozen):
    """A program that the settings put together."""

    name: str
    files: tuple[str, ...]
    options: tuple[str, ...]


class HostSettings(Frozen):
    options: tuple[str, ...] = ()
    build_folder: str | None = None
    wrappers: "tuple[tuple[str, Wrapper], ...]" = ()


class Settings(Frozen):
    path: str
    profile: str | None
    """The file that `device` came from."""
    options: tuple[str, ...]
    paths: PatternTable
    """Each pattern with its build options, in the file's order."""
    programs: tuple[NamedProgram, ...]
    linked: tuple[tuple[str, ...], ...]
    """Each list of files that are compiled apart and then linked."""
    device: "Device | None"
    exclude: tuple[str, ...]
    select: tuple[str, ...]
    ignore: tuple[str, ...]
    strings: bool
    skipped_includes: tuple[str, ...]
    host: HostSettings = HostSettings()

    @property
    def files_read(self) -> tuple[str, ...]:
        return (self.path, self.profile) if self.profile else (self.path,)

    def applied_to(self, request: Request) -> Request:
        paths = [os.path.join(request.folder or "", file.path) for file in request.files]
        options = self._options_for(paths, request)
        return replace(
            request,
            options=options,
            default_count=request.default_count + len(options) - len(request.options),
            device=request.device or self.device,
            skipped_includes=request.skipped_includes + self.skipped_includes,
            linked_with=self._linked_with(paths[0], request) if len(paths) == 1 else None,
        )

    def _options_for(self, paths: list[str], request: Request) -> tuple[str, ...]:
        """What the request already has wins, and then the later of two patterns."""
        for options in reversed(self.paths.values_for(paths)):
            request = request.with_defaults(options)
        return request.with_defaults(self.options).options

    def _linked_with(self, path: str, request: Request) -> tuple[LinkedFile, ...] | None:
        path = os.path.abspath(path)
        for files in self.linked:
            if path in files:
                others = (each for each in files if each != path)
                return tuple(LinkedFile(f, self._options_for([f], request)) for f in others)
        return None

    def programs_with(self, path: str) -> list[NamedProgram]:
        path = os.path.relpath(path) if self.programs else path
        return [each for each in self.programs if path in each.files]

    def excludes(self, path: str) -> bool:
        return any(matches(pattern, path, os.path.dirname(self.path)) for pattern in self.exclude)


def read_settings(path: str) -> Settings | None:
    """None for a pyproject.toml that has nothing for kargs."""
    data = read_file(path, Limits()).data
    is_pyproject = os.path.basename(path) == "pyproject.toml"
    # Most have no such table, and loading the TOML parser takes longer than reading a kernel.
    if is_pyproject and not re.search(rb"\btool\W+kargs|\[\s*tool\s*\]", data):
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
        tool = table.get("tool")
        if isinstance(tool, dict) and "kargs" in tool:
            return _settings(path, tool["kargs"])
        return None if is_pyproject else _settings(path, table)
    except (ValueError, UsageError) as error:
        raise UsageError(f"{os.path.relpath(path)}: {error}") from None


def _settings(path: str, table: Any) -> Settings:
    folder = os.path.dirname(path)
    _table(table, "tool.kargs", _KEYS)
    device, profile = None, None
    if "device" in table:
        from kargs.inputs.device import load_device, profile_names, split_choice

        if not isinstance(table["device"], str):
            raise UsageError("'device' must be the path or the name of a profile")
        named = os.path.relpath(os.path.join(folder, table["device"]))
        if table["device"] in profile_names() and not os.path.isfile(named):
            named = table["device"]
        device, profile = load_device(named), split_choice(named)[0]
    if not isinstance(table.get("strings", False), bool):
        raise UsageError("'strings' must be true or false")
    patterns = _table(table.get("paths", {}), "paths")
    return Settings(
        path,
        profile,
        _options(table, "options", folder),
        PatternTable({each: _options(patterns, each, folder) for each in patterns}, folder),
        tuple(
            _named(*each, folder) for each in _table(table.get("programs", {}), "programs").items()
        ),
        _linked(table.get("linked", []), folder),
        device,
        exclude=_strings(table, "exclude"),
        select=_strings(table, "select"),
        ignore=_strings(table, "ignore"),
        strings=table.get("strings", False),
        skipped_includes=_strings(table, "skip-includes"),
        host=_host(table["host"], folder) if "host" in table else HostSettings(),
    )


def _host(value: object, folder: str) -> HostSettings:
    from kargs.inputs.host_options import validate
    from kargs.inputs.wrappers import parse_wrapper

    table = _table(value, "host", ("options", "build-folder", "wrappers"))
    words = (
        table["options"] if isinstance(table.get("options"), str) else _strings(table, "options")
    )
    build_folder = table.get("build-folder")
    if not isinstance(build_folder, str | None):
        raise UsageError("'build-folder' must be the path of a folder")
    described = _table(table.get("wrappers", {}), "host.wrappers")
    return HostSettings(
        validate(words, os.path.relpath(folder or ".")),
        build_folder and os.path.relpath(os.path.join(folder, build_folder)),
        tuple((name, parse_wrapper(name, text)) for name, text in described.items()),
    )


def _named(name: str, value: object, folder: str) -> NamedProgram:
    table = _table(value, f"programs.{name}", ("files", "options"))
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise UsageError(f"the program name '{name}' must be letters, digits and _ . + -")
    files = [os.path.relpath(os.path.join(folder, each)) for each in _strings(table, "files")]
    if not files:
        raise UsageError(f"'programs.{name}' needs 'files'")
    return NamedProgram(name, tuple(files), _options(table, "options", folder))


def _linked(lists: object, folder: str) -> tuple[tuple[str, ...], ...]:
    if not isinstance(lists, list) or not all(
        isinstance(files, list) and all(isinstance(each, str) for each in files) for files in lists
    ):
        raise UsageError("'linked' must be a list of lists of files")
    return tuple(tuple(os.path.abspath(os.path.join(folder, f)) for f in files) for files in lists)


def _table(value: object, name: str, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError(f"'{name}' must be a table")
    for key in value if keys else ():
        if key not in keys:
            cure = did_you_mean(key, keys) or f"; use {', '.join(keys)}"
            raise UsageError(f"unknown setting '{key}'{cure}")
    return value


def _strings(table: dict[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        raise UsageError(f"'{key}' must be a string or a list of strings")
    return tuple(values)


def _options(table: dict[str, Any], key: str, folder: str) -> tuple[str, ...]:
    """A string is split as a shell would; a list holds the words."""
    words = _strings(table, key)
    options = build_options.split(table[key] if isinstance(table.get(key), str) else words)
    return tuple(_rooted(option, folder) for option in options)


def _rooted(option: str, folder: str) -> str:
    """Paths start from the settings' folder. Kept relative, they read alike on every machine."""
    for prefix in build_options.PATH_PREFIXES:
        if option.startswith(prefix) and not os.path.isabs(path := option.removeprefix(prefix)):
            return prefix + os.path.relpath(os.path.join(folder, path))
    return option
