"""Reading a source as the driver behind a pyopencl context will: for its devices and macros."""

import os
import re
from collections.abc import Iterable, Sequence

from kargs.driver.live import Builder
from kargs.frozen import Frozen, replace
from kargs.inputs import macros
from kargs.inputs.device import Device, language_name
from kargs.inputs.files import File, Limits
from kargs.inputs.header_snapshot import HeaderSnapshot
from kargs.inputs.options import LANGUAGES, last_value
from kargs.inputs.request import Request
from kargs.model import Program
from kargs.operations.reading import programs_of, read
from kargs.recording.options import split_options
from kargs.workers import pool

_LANGUAGE_MACRO = "__OPENCL_C_VERSION__"
# Clang 22 makes errors of these, where the older Clang in a driver only warns.
_LENIENCY = ("-Wno-implicit-int", "-Wno-int-conversion", "-Wno-incompatible-pointer-types")


class Reading(Frozen):
    requests: tuple[Request, ...]
    """One for each device, as `programs` has."""
    programs: tuple[Program, ...]
    snapshot: HeaderSnapshot


class Reader:
    def __init__(
        self, source: File, option_text: str, devices: Sequence[Device], limits: Limits
    ) -> None:
        self._source, self._limits = source, limits
        options = split_options(option_text)
        self.has_unknown_options = bool(options.unknown)
        # Drivers look for headers in the working folder too.
        self._folders = (".", os.path.dirname(source.path) or ".", *options.search_folders)
        words = (
            *(f"-I{folder}" for folder in self._folders),
            *(f"-include={path}" for path in options.forced_includes),
            *(each for each in options.others if not each.startswith("-W")),
            *_LENIENCY,
        )
        # To a driver, a piglit header is a comment like any other.
        plain = replace(source, data=source.data.replace(b"/*!", b"/* "))
        self.requests = tuple(
            Request((plain,), words, device, limits=limits, is_split=True) for device in devices
        )
        self._definitions = macros.directives_for(words)

    def read(self, requests: tuple[Request, ...]) -> Reading:
        by_request = {request: read_one(request) for request in dict.fromkeys(requests)}
        programs = tuple(by_request[request] for request in requests)
        paths = dict.fromkeys(path for program in programs for path in program.includes)
        snapshot = HeaderSnapshot.of(self._source, paths, self._folders, self._limits)
        return Reading(requests, programs, snapshot)

    def outside_macros(self, reading: Reading) -> set[str]:
        """The names that conditions test, and that neither the source nor an option defines."""
        texts = self._texts(reading)
        return macros.tested(texts) - macros.defined(texts)

    def read_with_macros_of(self, builder: Builder, reading: Reading) -> Reading:
        """Read again, with the driver's values of the macros that may matter.

        A branch that is then taken may include a header that tests more of them, so this repeats.
        Raises `RefusedError`.
        """
        asked: set[str] = set()
        while new := self._macros_to_ask(reading) - asked:
            asked |= new
            names = sorted(asked)
            answers = zip(self.requests, builder.macros(names), strict=True)
            reading = self.read(tuple(_with_macros(each, names, found) for each, found in answers))
        return reading

    def _macros_to_ask(self, reading: Reading) -> set[str]:
        texts = self._texts(reading)
        names = macros.tested(texts) | macros.of_compilers(texts) | {_LANGUAGE_MACRO}
        # An error may be about a name that only the driver defines, such as an array's length.
        for error in (error for program in reading.programs for error in program.errors):
            names.update(re.findall(r"\b[A-Z][A-Z\d]*_[A-Z\d_]+\b", error.source_line or ""))
        return names - macros.defined([self._definitions])

    def _texts(self, reading: Reading) -> list[bytes]:
        headers = (header.data for header in reading.snapshot.headers)
        return [self._definitions, self._source.data, *headers]


def read_one(request: Request) -> Program:
    return programs_of(request, pool.run(read, request))[0]


def _with_macros(request: Request, names: Iterable[str], defined: dict[str, str]) -> Request:
    """The request, with these names defined or not as they are for the driver."""
    options = list(request.options)
    for name in names:
        value = defined.get(name)
        if name == _LANGUAGE_MACRO:
            language = language_name(int(value)) if value and value.isdigit() else None
            if language in LANGUAGES and not last_value(options, "-cl-std="):
                options.append(f"-cl-std={language}")
        elif value is None:
            options.append(f"-U{name}")
        elif value != name:  # A macro with parameters expands to its own name.
            options += [f"-U{name}", f"-D{name}={value}"]
            is_listed = bool(request.device and name in request.device.extensions)
            if name.startswith("cl_") and not is_listed:
                options.append(f"-cl-ext=+{name}")
    return replace(request, options=tuple(options))
