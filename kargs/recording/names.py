"""Readable file names, which depend on what was built and never on the order of the builds."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

from kargs.inputs.c_text import without_comments
from kargs.recording.profile import Profile
from kargs.recording.programs import RecordedProgram

Item = TypeVar("Item")
# This also matches a macro that stands for the keyword, such as KERNEL_FQ.
_KERNEL = (
    rb"(?i)kernel\w{0,40}\s+(?!\s)(?:[^;{}#]{0,200}?\s)??void\s+"
    rb"(?:__attr\w+\s*\(\(.{0,200}?\)\)\s*){0,3}(\w+)\s*\("
)
_RESERVED_BY_WINDOWS = ("aux", "con", "nul", "prn", *(f"com{n}" for n in range(10)))
_LONGEST_NAME = 60


def program_names(
    kernel_names: Mapping[RecordedProgram, Collection[str]],
) -> dict[RecordedProgram, str]:
    """A program is named after its first kernel.

    Namesakes get a digest of their options, which lasts while their source is edited. Numbers
    would shift when a program is added, and `diff` would then compare the wrong ones.
    """
    names = {each: _first_kernel(each, known) for each, known in kernel_names.items()}
    # An include is looked for beside the source first, so no program may have a header's name.
    headers = {os.path.basename(path).lower() for each in names for path, _ in each.headers.files}
    taken = {each.removesuffix(".cl") for each in headers if each.endswith(".cl")}
    taken.update(_RESERVED_BY_WINDOWS)
    by_options = _told_apart(names, lambda each: [repr(each.options).encode()], taken)
    by_content = _told_apart(names, _content, taken)
    uses = Counter(name.lower() for name in by_options.values())
    return {
        each: name if uses[name.lower()] == 1 else by_content[each]
        for each, name in by_options.items()
    }


def device_names(devices: Iterable[Profile]) -> dict[Profile, str]:
    names = {each: _file_name(each.name.lower()) or "device" for each in devices}
    return _told_apart(names, lambda each: [each.json.encode()], ())


def _told_apart(
    names: dict[Item, str], identity: Callable[[Item], list[bytes]], taken: Collection[str]
) -> dict[Item, str]:
    """Names that differ only in case count as equal, as they do on some file systems."""
    uses = Counter(name.lower() for name in names.values())
    digests = {
        item: hashlib.sha256(b"\0".join(identity(item))).hexdigest()
        for item, name in names.items()
        if uses[name.lower()] > 1 or name.lower() in taken
    }
    length = 6
    while len({each[:length] for each in digests.values()}) < len(set(digests.values())):
        length += 1
    return names | {item: f"{names[item]}-{digest[:length]}" for item, digest in digests.items()}


def _content(program: RecordedProgram) -> list[bytes]:
    headers = program.headers
    settings = (program.options, program.unknown_options)
    paths = (headers.search_folders, headers.forced_includes, [path for path, _ in headers.files])
    return [repr((settings, paths)).encode(), program.text, *(text for _, text in headers.files)]


def _first_kernel(program: RecordedProgram, known: Collection[str]) -> str:
    """Of the kernels that the driver has named; failing those, of what looks like one."""
    for text in (program.text, *(text for _, text in program.headers.files)):
        for found in re.finditer(_KERNEL, without_comments(text)):
            if not known or found[1].decode() in known:
                return _file_name(found[1].decode()) or "program"
    return _file_name(min(known, default="")) or "program"


def _file_name(text: str) -> str:
    return "-".join(re.findall(r"\w+", text, re.ASCII))[:_LONGEST_NAME]
