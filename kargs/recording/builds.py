"""What a command has built so far: its programs, which of them failed, and which were linked."""

import threading
from typing import BinaryIO

from kargs.recording.calls import Call, Ending, read_call, read_ending
from kargs.recording.programs import Copier, RecordedProgram


class Builds:
    """`receive` may be called from many threads at once."""

    def __init__(self, copier: Copier) -> None:
        self.layer_was_loaded = False
        self.kernel_names: dict[RecordedProgram, set[str]] = {}
        """Every program, with the kernels that its driver has named."""
        self.built: set[RecordedProgram] = set()
        """Those that did not fail every time."""
        self.links: set[frozenset[RecordedProgram]] = set()
        """The programs of each link, and each compiled program alone."""
        self.self_contained: set[RecordedProgram] = set()
        """Those that have become an executable with nothing else."""
        self.problems = copier.problems
        self._kernels_of_binaries: set[frozenset[str]] = set()
        self._kernels_of_sources: set[str] = set()
        self._units: dict[tuple[bytes, bytes], frozenset[RecordedProgram]] = {}
        """What a link would take from each handle of each process."""
        self._copier = copier
        self._lock = threading.Lock()

    def receive(self, stream: BinaryIO) -> None:
        self.layer_was_loaded = True
        try:
            if call := read_call(stream):
                programs = self._copier.programs_of(call)
                ending = read_ending(stream)
                with self._lock:
                    self._add(call, programs, ending)
        except OSError as error:
            self.problems.add(f"a build was not recorded: {error.strerror}")

    def missed_binaries(self) -> list[frozenset[str]]:
        """The kernels of each program that came as a binary, unless its source was seen too."""
        seen = self._kernels_of_sources
        return [kernels for kernels in self._kernels_of_binaries if not kernels or kernels - seen]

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
            for handle in call.inputs:
                units |= self._units.get((call.process, handle), frozenset())
            if len(call.inputs) == 1 and ending.kernels and len(units) == 1:
                self.self_contained.update(units)
        self.links.add(units)
        self._units[call.process, call.program or ending.linked_program] = units
        if programs or units:
            self._kernels_of_sources |= ending.kernels
        else:
            self._kernels_of_binaries.add(ending.kernels)
