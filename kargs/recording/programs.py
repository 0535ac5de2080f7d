"""Turning one call into its programs, each with all that it takes to read it again."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.inputs.directives import directives
from kargs.inputs.files import File
from kargs.recording.calls import Call
from kargs.recording.driver_macros import DriverMacros
from kargs.recording.includes import Includes
from kargs.recording.options import Options, split_options
from kargs.recording.profile import Profile
from kargs.recording.relocation import Headers, Relocation

ListIncludes = Callable[[File, tuple[str, ...], str], Iterable[str]]
"""Has Clang list the headers of a source, given its options and the path of a device's profile.
It raises `UsageError` if Clang cannot."""


class RecordedProgram(Frozen):
    """Two builds are of one program if these are equal."""

    device: Profile
    text: bytes
    is_spirv: bool = False
    options: tuple[str, ...] = ()
    unknown_options: tuple[str, ...] = ()
    headers: Headers = Headers()


class Copier:
    """Copies programs while they are being built, when their headers are still there."""

    def __init__(self, scratch: str, list_includes: ListIncludes, macros: DriverMacros) -> None:
        self.problems: set[str] = set()
        self._macros = macros
        self._scratch, self._list_includes = os.path.realpath(scratch), list_includes
        self._header_texts: dict[bytes, bytes] = {}
        """One copy of each, since many programs include the same large files."""

    def programs_of(self, call: Call) -> list[RecordedProgram]:
        """One program for each device. A binary, or a link, gives none."""
        if call.source:
            return [self._from_source(call, device) for device in call.devices]
        if call.il:
            return [RecordedProgram(device, call.il, is_spirv=True) for device in call.devices]
        return []

    def _from_source(self, call: Call, device: Profile) -> RecordedProgram:
        options = split_options(call.options)
        self._macros.learn_for(device, [call.source, os.fsencode(call.options)])
        if not (directives(call.source) or options.forced_includes):
            return RecordedProgram(
                device, call.source, options=options.others, unknown_options=options.unknown
            )
        with TemporaryDirectory(dir=self._scratch) as scratch:
            includes = Includes(call.source, options, _search_folders(call, options, scratch))
            self._macros.learn_for(device, includes.headers.values())
            if includes.has_computed_names:
                self._add_computed(includes, device, scratch)
                self._macros.learn_for(device, includes.headers.values())
        for path, text in includes.headers.items():
            includes.headers[path] = self._header_texts.setdefault(text, text)
        relocation = Relocation(includes)
        return RecordedProgram(
            device,
            relocation.source(),
            options=tuple(map(relocation.option, options.others)),
            unknown_options=options.unknown,
            headers=relocation.headers(),
        )

    def _add_computed(self, includes: Includes, device: Profile, scratch: str) -> None:
        profile = Path(scratch, "device.json")
        profile.write_text(self._macros.profile_json(device))
        source = File(os.path.join(scratch, "recorded-source.cl"), includes.source)
        try:
            paths = self._list_includes(source, includes.options_for_clang(), str(profile))
        except UsageError as error:
            self.problems.add(f"cannot tell which headers a program's macros name: {error}")
            return
        for path in includes.add_computed(paths):
            self.problems.add(f"{path} is not recorded, since macros put its whole path together")


def _search_folders(call: Call, options: Options, scratch: str) -> list[str]:
    """The specification puts embedded headers first, and drivers the working folder next."""
    folders = [_write_embedded_headers(call, scratch), ".", *options.search_folders]
    paths = [os.path.join(call.folder, folder) for folder in folders]
    # A path is still relative if the working folder has been deleted.
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.isabs(path)))


def _write_embedded_headers(call: Call, scratch: str) -> str:
    """Returns their folder, which is deep enough that no `..` in a name leads out of `scratch`."""
    depth = max((name.count("..") for name, _ in call.embedded_headers), default=0)
    folder = os.path.join(scratch, *["embedded"] * (depth + 1))
    # Of two headers with one name, the first counts.
    for name, text in reversed(call.embedded_headers):
        path = Path(folder, name.lstrip("/"))
        os.makedirs(path.parent, exist_ok=True)
        path.write_bytes(text)
    return folder
