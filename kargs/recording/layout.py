"""The files of a recording: sources, headers, the device's profile, and settings that join them."""

import json
import posixpath
import re
from collections.abc import Iterable

from kargs.frozen import Frozen
from kargs.recording.builds import Builds
from kargs.recording.driver_macros import DriverMacros
from kargs.recording.marks import FAILED
from kargs.recording.names import device_names, program_names
from kargs.recording.profile import Profile
from kargs.recording.programs import RecordedProgram

SETTINGS = "kargs.toml"
_DEVICE = "device.json"
_HEADERS = "headers"


class Layout(Frozen):
    files: dict[str, bytes]
    paths: dict[RecordedProgram, str]


def lay_out(builds: Builds, macros: DriverMacros) -> Layout:
    """Settings name one device, so with several, each gets a folder."""
    devices = device_names({program.device for program in builds.kernel_names})
    files: dict[str, bytes] = {}
    paths: dict[RecordedProgram, str] = {}
    for device, name in devices.items():
        prefix = f"{name}/" if len(devices) > 1 else ""
        layout = _for_device(builds, device)
        files[prefix + _DEVICE] = macros.profile_json(device).encode()
        files |= {prefix + path: data for path, data in layout.files.items()}
        paths |= {program: prefix + path for program, path in layout.paths.items()}
    return Layout(files, paths)


def _for_device(builds: Builds, device: Profile) -> Layout:
    paths = _program_paths(builds, device)
    files: dict[str, bytes] = {}
    header_folders: dict[tuple[tuple[str, bytes], ...], str] = {}
    entries = []
    for program, path in paths.items():
        files[path] = program.text
        # Programs with the same headers share them.
        folder = header_folders.setdefault(program.headers.files, f"{_HEADERS}/{_name(path)}")
        files |= {f"{folder}/{name}": text for name, text in program.headers.files}
        entries += _entry(program, path, folder)
    excluded = [_HEADERS] if any(header_folders) else []
    # One program with errors would stop `diff` and `bindgen`, and hosts do try builds that fail.
    if builds.built and not builds.built.issuperset(paths):
        excluded.append(FAILED)
    linked = [f"    {_toml_list(files)}," for files in _linked_files(builds, paths)]
    lines = [
        "# `kargs record` wrote this file, and the next recording replaces it.",
        f'device = "{_DEVICE}"',
        *([f"exclude = {_toml_list(f'./{each}' for each in excluded)}"] if excluded else []),
        *(["linked = [", *linked, "]"] if linked else []),
        *(["", "[paths]", *entries] if entries else []),
    ]
    # A search of a folder finds a compiled module only if the settings name it.
    for path in (path for program, path in paths.items() if program.is_spirv):
        lines += ["", f'[programs."{_name(path)}"]', f"files = {_toml_list([path])}"]
    files[SETTINGS] = "\n".join([*lines, ""]).encode()
    return Layout(files, paths)


def _program_paths(builds: Builds, device: Profile) -> dict[RecordedProgram, str]:
    """Failed builds come last and are named apart, so that they never rename anything else."""
    built: dict[RecordedProgram, set[str]] = {}
    failed: dict[RecordedProgram, set[str]] = {}
    for program, kernels in builds.kernel_names.items():
        if program.device == device:
            (built if program in builds.built else failed)[program] = kernels
    paths = {
        program: f"{folder}{name}{'.spv' if program.is_spirv else '.cl'}"
        for folder, programs in (("", built), (f"{FAILED}/", failed))
        for program, name in program_names(programs).items()
    }
    return dict(sorted(paths.items(), key=lambda each: (each[0] in failed, each[1])))


def _name(path: str) -> str:
    return posixpath.splitext(path)[0].replace("/", ".")


def _linked_files(builds: Builds, paths: dict[RecordedProgram, str]) -> list[list[str]]:
    """The largest links that hold a program which needs others. The first for a file counts."""
    links = [sorted(paths[each] for each in link if each in paths) for link in builds.links]
    placed = {path for program, path in paths.items() if program in builds.self_contained}
    kept = []
    for files in sorted(links, key=lambda files: (-len(files), files)):
        if not placed.issuperset(files):
            kept.append(files)
            placed.update(files)
    return kept


def _entry(program: RecordedProgram, path: str, header_folder: str) -> list[str]:
    headers = program.headers
    options = [
        *program.options,
        *(f"-I{posixpath.normpath(f'{header_folder}/{each}')}" for each in headers.search_folders),
        *(f"-include={header_folder}/{each}" for each in headers.forced_includes),
    ]
    lines = [f'"./{path}" = {_toml_list(options)}'] if options else []
    if program.unknown_options:
        lines.insert(0, f"# {path} was also given {_toml_list(program.unknown_options)}")
    return lines


def _toml_list(words: Iterable[str]) -> str:
    """JSON's strings are TOML's too, but for the character DEL."""
    texts = list(map(_with_bytes_escaped, words))
    return json.dumps(texts, ensure_ascii=False).replace("\x7f", "\\u007f")


def _with_bytes_escaped(option: str) -> str:
    """TOML is UTF-8. Any other byte can only be meant for a C literal, where `\\351` is equal."""
    return re.sub("[\udc80-\udcff]", lambda found: f"\\{ord(found[0]) & 0xFF:o}", option)
