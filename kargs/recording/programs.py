"""The programs that a command has built so far, each with all that it takes to read it again."""

import os
import shutil
import threading
from collections.abc import Callable, Iterable
from tempfile import mkdtemp
from typing import BinaryIO

from kargs.frozen import Frozen
from kargs.inputs.files import File
from kargs.recording.calls import Call, Ending, read_call, read_ending
from kargs.recording.includes import Includes
from kargs.recording.options import Options, split_options
from kargs.recording.profile import Profile
from kargs.recording.relocation import Headers, Relocation

ListIncludes = Callable[[File, tuple[str, ...], str], Iterable[str]]
"""Has Clang list the headers of a source, given its options and the path of a device's profile."""


class RecordedProgram(Frozen):
    """Two builds are of one program if these are equal."""

    device: Profile
    text: bytes
    is_il: bool = False
    options: tuple[str, ...] = ()
    unknown_options: tuple[str, ...] = ()
    headers: Headers = Headers()


class Recording:
    """`receive` may be called from many threads at once."""

    def __init__(self, scratch: str, list_includes: ListIncludes) -> None:
        self.layer_was_loaded = False
        self.kernel_names: dict[RecordedProgram, set[str]] = {}
        """Every program, with the kernels that its driver has named."""
        self.built: set[RecordedProgram] = set()
        """Those that did not fail every time."""
        self.links: set[frozenset[RecordedProgram]] = set()
        """The programs of each link, and each compiled program alone."""
        self.self_contained: set[RecordedProgram] = set()
        """Those that have become an executable with nothing else."""
        self.problems: set[str] = set()
        self._from_binaries: set[frozenset[str]] = set()
        self._from_source: set[str] = set()
        self._units: dict[tuple[bytes, bytes], frozenset[RecordedProgram]] = {}
        """What a link would take from each handle of each process."""
        self._texts: dict[bytes, bytes] = {}
        self._scratch, self._list_includes = scratch, list_includes
        self._lock = threading.Lock()

    def receive(self, stream: BinaryIO) -> None:
        self.layer_was_loaded = True
        try:
            if call := read_call(stream):
                programs = self._capture(call)
                ending = read_ending(stream)
                with self._lock:
                    self._add(call, programs, ending)
        except OSError as error:
            self.problems.add(f"a build was not recorded: {error.strerror}")

    def missed_binaries(self) -> list[frozenset[str]]:
        """The kernels of each program that came as a binary, unless its source was seen too."""
        return [
            kernels for kernels in self._from_binaries if not kernels or kernels - self._from_source
        ]

    def _add(self, call: Call, programs: list[RecordedProgram], ending: Ending) -> None:
        for program in programs:
            self.kernel_names.setdefault(program, set()).update(ending.kernels)
        if ending.failed:
            return
        self.built.update(programs)
        units = frozenset(programs if call.name == "compile" else ())
        if call.name == "build":
            self.self_contained.update(programs)
        elif call.name == "link":
            units = units.union(*(self._units.get((call.process, h), ()) for h in call.inputs))
            if len(call.inputs) == 1 and ending.kernels and len(units) == 1:
                self.self_contained.update(units)
        self.links.add(units)
        self._units[call.process, call.program or ending.linked_program] = units
        if programs or units:
            self._from_source |= ending.kernels
        else:
            self._from_binaries.add(ending.kernels)

    def _capture(self, call: Call) -> list[RecordedProgram]:
        """One program for each device. A binary, or a link, gives none."""
        if call.il and not call.source:
            return [RecordedProgram(device, call.il, is_il=True) for device in call.devices]
        if not call.source:
            return []
        return [self._capture_source(call, device) for device in call.devices]

    def _capture_source(self, call: Call, device: Profile) -> RecordedProgram:
        options = split_options(call.options)
        if b"include" not in call.source and not options.forced_includes:
            return RecordedProgram(
                device, call.source, options=options.others, unknown_options=options.unknown
            )
        scratch = os.path.realpath(mkdtemp(dir=self._scratch))
        try:
            # The specification puts embedded headers first, and drivers the working folder next.
            folders = [_write_embedded_headers(call, scratch), ".", *options.search_folders]
            paths = [os.path.join(call.folder, folder) for folder in folders]
            real = dict.fromkeys(os.path.realpath(path) for path in paths if os.path.isabs(path))
            macros = [each for each in options.others if each.startswith("-D")]
            includes = Includes(call.source, macros, list(real))
            forced = [*filter(None, map(includes.add_forced, options.forced_includes))]
            if includes.has_computed_names:
                self._add_computed(includes, call.source, options, forced, device, scratch)
        finally:
            shutil.rmtree(scratch)
        for path, text in includes.headers.items():  # Many programs include the same large files.
            includes.headers[path] = self._texts.setdefault(text, text)
        relocation = Relocation(includes)
        return RecordedProgram(
            device,
            relocation.source(call.source),
            options=tuple(map(relocation.option, options.others)),
            unknown_options=options.unknown,
            headers=relocation.headers(forced),
        )

    def _add_computed(
        self,
        includes: Includes,
        source: bytes,
        options: Options,
        forced: list[str],
        device: Profile,
        scratch: str,
    ) -> None:
        profile = os.path.join(scratch, "device.json")
        with open(profile, "w") as file:
            file.write(device.json)
        words = (
            *options.others,
            *(f"-I{folder}" for folder in includes.marked_folders()),
            *(f"-include={path}" for path in forced),
        )
        main = File(os.path.join(scratch, "recorded-source.cl"), source)
        for path in includes.add_computed(self._list_includes(main, words, profile)):
            self.problems.add(f"{path} is not recorded, since macros put its whole path together")


def _write_embedded_headers(call: Call, scratch: str) -> str:
    """Returns their folder, which is deep enough that no `..` in a name leads out of `scratch`."""
    depth = max((name.count("..") for name, _ in call.embedded_headers), default=0)
    folder = os.path.join(scratch, *["embedded"] * (depth + 1))
    # Of two headers with one name, the first counts.
    for name, text in reversed(call.embedded_headers):
        path = os.path.join(folder, name.lstrip("/"))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(text)
    return folder
