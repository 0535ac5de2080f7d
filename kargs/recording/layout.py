"""The files of a recording: sources, headers, the device's profile, and settings that join them."""

import json
import posixpath
from collections.abc import Iterable

from kargs.frozen import Frozen
from kargs.recording.names import device_names, program_names
from kargs.recording.profile import Profile
from kargs.recording.programs import RecordedProgram, Recording

_FAILED = "failed"
_HEADERS = "headers"


class Layout(Frozen):
    files: dict[str, bytes]
    paths: dict[RecordedProgram, str]


def lay_out(recording: Recording) -> Layout:
    """Settings name one device, so with several, each gets a folder."""
    devices = device_names({program.device for program in recording.kernel_names})
    files: dict[str, bytes] = {}
    paths: dict[RecordedProgram, str] = {}
    for device, name in devices.items():
        prefix = f"{name}/" if len(devices) > 1 else ""
        layout = _for_device(recording, device)
        files |= {prefix + path: data for path, data in layout.files.items()}
        paths |= {program: prefix + path for program, path in layout.paths.items()}
    return Layout(files, paths)


def _for_device(recording: Recording, device: Profile) -> Layout:
    paths = _program_paths(recording, device)
    files = {"device.json": device.json.encode()}
    header_folders: dict[tuple[tuple[str, bytes], ...], str] = {}
    entries = []
    for program, path in paths.items():
        files[path] = program.text
        # Programs with the same headers share them.
        folder = f"{_HEADERS}/{posixpath.splitext(path)[0].replace('/', '.')}"
        folder = header_folders.setdefault(program.headers.files, folder)
        files |= {f"{folder}/{name}": text for name, text in program.headers.files}
        entries += _entry(program, path, folder)
    excluded = [_HEADERS] if any(header_folders) else []
    # One program with errors would stop `diff` and `bindgen`, and hosts do try builds that fail.
    if recording.built and not recording.built.issuperset(paths):
        excluded.append(_FAILED)
    linked = [f"    {_toml_list(files)}," for files in _linked_files(recording, paths)]
    lines = [
        "# `kargs record` wrote this file, and the next recording replaces it.",
        'device = "device.json"',
        *([f"exclude = {_toml_list(f'./{each}' for each in excluded)}"] if excluded else []),
        *(["linked = [", *linked, "]"] if linked else []),
        *(["", "[paths]", *entries] if entries else []),
    ]
    files["kargs.toml"] = "\n".join([*lines, ""]).encode(errors="replace")
    return Layout(files, paths)


def _program_paths(recording: Recording, device: Profile) -> dict[RecordedProgram, str]:
    """Sorted by path. Failed builds are named apart, so that they never rename the others."""
    built: dict[RecordedProgram, set[str]] = {}
    failed: dict[RecordedProgram, set[str]] = {}
    for program, kernels in recording.kernel_names.items():
        if program.device == device:
            (built if program in recording.built else failed)[program] = kernels
    paths = {
        program: f"{folder}{name}{'.spv' if program.is_il else '.cl'}"
        for folder, programs in (("", built), (f"{_FAILED}/", failed))
        for program, name in program_names(programs).items()
    }
    return dict(sorted(paths.items(), key=lambda each: each[1]))


def _linked_files(recording: Recording, paths: dict[RecordedProgram, str]) -> list[list[str]]:
    """The largest links that hold a program which needs others. The first for a file counts."""
    links = [sorted(paths[each] for each in link if each in paths) for link in recording.links]
    placed = {path for program, path in paths.items() if program in recording.self_contained}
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
    return json.dumps(list(words), ensure_ascii=False).replace("\x7f", "\\u007f")
