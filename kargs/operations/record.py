"""`record`: run a command, and keep the programs that it builds."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from tempfile import TemporaryDirectory, gettempdir

from kargs.diagnostics import Diagnostic
from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.inputs.files import File
from kargs.inputs.request import Failure, Request
from kargs.recording import folder as recording_folder
from kargs.recording import layer, running
from kargs.recording.builds import Builds
from kargs.recording.driver_macros import DriverMacros, Macros
from kargs.recording.layout import Layout, lay_out
from kargs.recording.listener import LONGEST_PATH_BYTES, Listener
from kargs.recording.programs import Copier
from kargs.rules import Rule
from kargs.text import counted, listed
from kargs.workers import pool

NOT_RUN = Rule("not-run", "The command could not be started.")
NOT_SAVED = Rule("not-saved", "The recording could not be written.")
NOTHING_RECORDED = Rule("nothing-recorded", "No program was seen.", "warning")
INCOMPLETE = Rule("incomplete", "A program, a header or an option is missing.", "warning")
FAILED_BUILD = Rule("failed-build", "The driver refused a program.", "note")
_STALE = "this earlier recording stays, but `kargs diff` will not take it as NEW"
_CACHE_HINT = "empty or turn off the command's cache of built kernels, and record again"


class Recorded(Frozen):
    status: int
    """The command's exit status, or the negated number of the signal that ended it."""
    programs: int
    findings: tuple[Diagnostic, ...]


def record(folder: str, command: Sequence[str]) -> Recorded:
    """Raises `UsageError` only before the command has started. It needs the main thread."""
    if sys.platform != "linux":
        raise UsageError("recording needs Linux; a recording can be read anywhere")
    recording_folder.check_usable(folder)
    with running.signals_held(), _scratch_folder() as scratch:
        socket_path = os.path.join(scratch, "socket")
        environment = layer.environment(running.inherited_environment(), socket_path, scratch)
        macros = DriverMacros(_ask_driver)
        builds = Builds(Copier(scratch, _list_includes, macros))
        try:
            with Listener(socket_path, builds.receive):
                status = running.run(command, environment)
        except running.CannotRunError as error:
            return Recorded(error.status, 0, (NOT_RUN.finding(str(error)),))
        layout = lay_out(builds, macros)
        findings = list(map(INCOMPLETE.finding, sorted([*builds.problems, *macros.problems()])))
        findings += _gaps(builds, layout, folder) if layout.paths else [_why_nothing(builds)]
        try:
            if layout.paths:
                recording_folder.save(folder, layout.files)
            elif recording_folder.mark_stale(folder):
                findings.append(NOTHING_RECORDED.finding(_STALE, folder))
        except UsageError as error:
            return Recorded(status or 2, 0, (NOT_SAVED.finding(str(error)),))
        return Recorded(status, len(layout.paths), tuple(findings))


def _scratch_folder() -> "TemporaryDirectory[str]":
    """Only its owner can enter it, and so only the owner's processes can reach the socket."""
    socket_path = os.path.join(gettempdir(), "kargs-12345678", "socket")
    # The layer may be built here, and a colon would split its path in OPENCL_LAYERS.
    is_usable = len(os.fsencode(socket_path)) <= LONGEST_PATH_BYTES and ":" not in socket_path
    return TemporaryDirectory(
        prefix="kargs-", dir=None if is_usable else "/tmp", ignore_cleanup_errors=True
    )


def _list_includes(source: File, options: tuple[str, ...], profile: str) -> tuple[str, ...]:
    from kargs.inputs.device import load_device
    from kargs.operations.reading import read

    result = pool.run(read, Request((source,), options, load_device(profile)))
    if isinstance(result, Failure):
        raise UsageError(result.message)
    return result[0].includes


def _ask_driver(platform: str, device: str) -> Macros:
    from kargs.driver.profiling import macro_departures
    from kargs.driver.session import describe_driver
    from kargs.operations.on_driver import run_one

    choice, run = f"{platform}:{device}", partial(run_one, request=Request((File(device, b""),)))
    driver = run(partial(describe_driver, choice))
    if isinstance(driver, Failure):
        raise UsageError(driver.message)
    if driver.device.name != device.strip():
        raise UsageError(f"kargs does not see {device}")
    if not (macros := tuple(macro_departures(run, choice, driver.device))):
        raise UsageError("it does not build and run a simple kernel")
    return macros


def _why_nothing(builds: Builds) -> Diagnostic:
    hint = None
    if binaries := builds.missed_binaries():
        reason, hint = f"the command built {_from_binaries(binaries)}", _CACHE_HINT
    elif builds.layer_was_loaded:
        reason = "the command used OpenCL, but built no program"
    else:
        reason = "the command did not use OpenCL, or not through a loader that takes layers"
        hint = (
            "it takes ocl-icd 2.3 or a recent Khronos loader, and OPENCL_LAYERS must reach the "
            "process: sudo, env -i and containers drop it"
        )
    return NOTHING_RECORDED.finding(f"nothing was recorded: {reason}", hint=hint)


def _gaps(builds: Builds, layout: Layout, folder: str) -> Iterator[Diagnostic]:
    if binaries := builds.missed_binaries():
        message = f"not recorded: the command also built {_from_binaries(binaries)}"
        yield INCOMPLETE.finding(message, hint=_CACHE_HINT)
    unknown = sorted({option for each in layout.paths for option in each.unknown_options})
    if unknown:
        message = f"the programs will be read without these unknown options: {listed(unknown)}"
        yield INCOMPLETE.finding(message, folder)
    for program, path in layout.paths.items():
        if program not in builds.built:
            message = "the driver did not build it; try `kargs check` on it"
            yield FAILED_BUILD.finding(message, os.path.join(folder, path))


def _from_binaries(programs: list[frozenset[str]]) -> str:
    kernels = sorted(frozenset().union(*programs))
    named = f" (with {listed(kernels)})" if kernels else ""
    return f"{counted(len(programs), 'program')}{named} from cached or shipped binaries, not source"
