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
from kargs.recording.layout import Layout, lay_out
from kargs.recording.listener import LONGEST_PATH_BYTES, Listener
from kargs.recording.programs import Recording
from kargs.rules import Rule
from kargs.text import counted, listed
from kargs.workers import pool

NOT_RUN = Rule("not-run", "The command could not be started.")
NOT_SAVED = Rule("not-saved", "The recording could not be written.")
NOTHING_RECORDED = Rule("nothing-recorded", "No program was seen.", "warning")
INCOMPLETE = Rule("incomplete", "A program, a header or an option is missing.", "warning")
FAILED_BUILD = Rule("failed-build", "The driver refused a program.", "note")
MODULE = Rule("module", "A program came as SPIR-V.", "note")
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
        problems: set[str] = set()
        recording = Recording(scratch, partial(_list_includes, problems))
        try:
            with Listener(socket_path, recording.receive):
                status = running.run(command, environment)
        except running.CannotRunError as error:
            return Recorded(error.status, 0, (NOT_RUN.finding(str(error)),))
        findings = [INCOMPLETE.finding(each) for each in sorted(problems | recording.problems)]
        if not recording.kernel_names:
            return Recorded(status, 0, (*findings, *_why_nothing(recording, folder)))
        layout = lay_out(recording)
        try:
            recording_folder.save(folder, layout.files)
        except UsageError as error:
            return Recorded(status or 2, 0, (NOT_SAVED.finding(str(error)),))
        return Recorded(status, len(layout.paths), (*findings, *_gaps(recording, layout, folder)))


def _scratch_folder() -> "TemporaryDirectory[str]":
    """Only its owner can enter it, and so only the owner's processes can reach the socket."""
    longest = os.path.join(gettempdir(), "kargs-12345678", "socket")
    fits = len(os.fsencode(longest)) <= LONGEST_PATH_BYTES
    return TemporaryDirectory(
        prefix="kargs-", dir=None if fits else "/tmp", ignore_cleanup_errors=True
    )


def _list_includes(
    problems: set[str], source: File, options: tuple[str, ...], profile: str
) -> tuple[str, ...]:
    from kargs.inputs.device import load_device
    from kargs.operations.reading import read

    try:
        result = pool.run(read, Request((source,), options, load_device(profile)))
    except UsageError as error:
        reason = str(error)
    else:
        if not isinstance(result, Failure):
            return result[0].includes
        reason = result.message
    problems.add(f"cannot tell which headers a program's macros name: {reason}")
    return ()


def _why_nothing(recording: Recording, folder: str) -> Iterator[Diagnostic]:
    hint = None
    if binaries := recording.missed_binaries():
        reason, hint = f"the command built {_from_binaries(binaries)}", _CACHE_HINT
    elif recording.layer_was_loaded:
        reason = "the command used OpenCL, but built no program"
    else:
        reason = "the command did not use OpenCL, or not through a loader that takes layers"
        hint = (
            "it takes ocl-icd 2.3 or a recent Khronos loader, and OPENCL_LAYERS must reach the "
            "process: sudo, env -i and containers drop it"
        )
    yield NOTHING_RECORDED.finding(f"nothing was recorded: {reason}", hint=hint)
    if recording_folder.holds_recording(folder):
        yield NOTHING_RECORDED.finding("this earlier recording is left as it was", folder)


def _gaps(recording: Recording, layout: Layout, folder: str) -> Iterator[Diagnostic]:
    if binaries := recording.missed_binaries():
        message = f"not recorded: the command also built {_from_binaries(binaries)}"
        yield INCOMPLETE.finding(message, hint=_CACHE_HINT)
    unknown = sorted({option for each in layout.paths for option in each.unknown_options})
    if unknown:
        message = f"the programs will be read without these unknown options: {listed(unknown)}"
        yield INCOMPLETE.finding(message, folder)
    for program, path in layout.paths.items():
        path = os.path.join(folder, path)
        if program not in recording.built:
            yield FAILED_BUILD.finding("the driver did not build it; try `kargs check` on it", path)
        elif program.is_il:
            yield MODULE.finding("name this file to read it: a folder gives only its sources", path)


def _from_binaries(programs: list[frozenset[str]]) -> str:
    kernels = sorted(frozenset().union(*programs))
    named = f" (with {listed(kernels)})" if kernels else ""
    return f"{counted(len(programs), 'program')}{named} from cached or shipped binaries, not source"
