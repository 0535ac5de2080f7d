"""What Clang is given for a request: one text, and the options that hold for it."""

from typing import TYPE_CHECKING, Protocol

from kargs.errors import BuildError, UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs import options, source
from kargs.inputs.formats import is_cxx, is_program_test
from kargs.inputs.request import File, Request
from kargs.model import Program
from kargs.rules import BUILD_OPTIONS

if TYPE_CHECKING:
    from kargs.inputs.device import Device
    from kargs.inputs.piglit.config import Config

ARM_NON_UNIFORM = "-cl-arm-non-uniform-work-group-size"
UNOPTIMIZED = "-cl-opt-disable"


class Parse(Protocol):
    """Compiles a source under some options."""

    def __call__(
        self, source: source.Source, options: tuple[str, ...], *, only_diagnostics: bool = False
    ) -> Program: ...


class Prepared(Frozen):
    source: source.Source
    given: tuple[str, ...]
    """The user's options and a piglit header's, without the vendors'."""
    vendor_flags: tuple[str, ...]
    device: "Device | None"

    def options(self, *, as_listed: bool = False, full_header: bool = False) -> tuple[str, ...]:
        """With `as_listed`, what a device's description promises, not what its compiler does."""
        device, given = self.device, self.given
        if not (device or full_header):
            return given
        from kargs.inputs.device_options import FULL_HEADER, device_options

        if device is None:
            return FULL_HEADER + given
        language = options.last_value(given, "-cl-std=")
        if language is None and is_cxx(self.source.paths[0]):
            language = "CLC++1.0"
        elif language is None:
            language = device.specified_language if as_listed else device.default_language
            given = (f"-cl-std={language}", *given)
        own = device_options(device, language, given, as_listed=as_listed, full_header=full_header)
        return own + given


def prepare(request: Request) -> Prepared:
    """Raises `BuildError` for a file that cannot be source, or a faulty piglit header."""
    request = under_headers(request)
    vendor = tuple(filter(options.is_vendor_flag, request.options))
    given = tuple(option for option in request.options if option not in vendor)
    return Prepared(
        source.join(request.files, request.skipped_includes), given, vendor, request.device
    )


def may_have_header(file: File) -> bool:
    """A cheap test, which spares most files the loading of piglit's reader."""
    return is_program_test(file.path) or (
        b"/*!" in file.data and (b"config" in file.data or b"[test]" in file.data)
    )


def under_headers(request: Request) -> Request:
    """The files and options that a host would give a driver, once piglit headers have their say."""
    if not any(map(may_have_header, request.files)):
        return request
    from kargs.inputs.piglit.config import program_file, read_config

    files = []
    for file in request.files:
        if config := read_config(file):
            request = request.with_defaults(_header_options(config, request.device))
            file = program_file(file, config, request.limits)
        files.append(file)
    return replace(request, files=tuple(files))


def _header_options(config: "Config", device: "Device | None") -> tuple[str, ...]:
    try:
        written = options.split(config.build_options) if config.build_options else ()
    except UsageError as error:
        fault = config.lines["build_options"].finding(BUILD_OPTIONS, str(error))
        raise BuildError([fault.failing_with("CL_INVALID_BUILD_OPTIONS")]) from None
    if options.last_value(written, "-cl-std="):
        return written
    # Where piglit would skip the file, the lowest version that it allows is the nearest.
    version = config.clc_version(device.c_version // 10 if device else 12) or config.clc_version_min
    if version == 10 or (version == 12 and not device):  # piglit has no option for 1.0
        return written
    language = f"CL{version // 10}.{version % 10}"
    if language not in options.LANGUAGES:
        key = "clc_version_min" if version == config.clc_version_min else "clc_version_max"
        line = config.lines.get(key, config.lines["[config]"])
        raise line.error(f"{version} is no version of OpenCL C; use 10, 11, 12, 20 or 30")
    return (*written, f"-cl-std={language}")
