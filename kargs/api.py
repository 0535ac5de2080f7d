"""kargs from Python. A call runs the same operation as its command, and is safe in any thread."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, TypeAlias

from kargs.diagnostics import Diagnostic
from kargs.errors import BuildError, UsageError
from kargs.inputs import api_arguments as given
from kargs.inputs.device import Device
from kargs.inputs.files import File, Limits, read_file
from kargs.inputs.programs import Inputs
from kargs.inputs.request import Request
from kargs.model import Program
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings
from kargs.operations.inspect import inspect, load_one, unrendered
from kargs.operations.macro_watch import MacroWatch

if TYPE_CHECKING:
    import pyopencl

    from kargs.bindings.kernels import Kernels

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
Words = str | Iterable[str] | None
DeviceLike: TypeAlias = "Device | pyopencl.Device | StrPath | None"
"""A device, or the path of its `clinfo --json`."""
Range = int | Iterable[int] | None
Programs = Program | Iterable[Program]
Side = StrPath | Programs
_DEFAULT_LIMITS = Limits()


def build(
    context: "pyopencl.Context",
    source: str | bytes | Iterable[str | bytes] | os.PathLike[str],
    options: Words = None,
    devices: "Sequence[pyopencl.Device] | None" = None,
    cache_dir: StrPath | None = None,
    *,
    limits: Limits = _DEFAULT_LIMITS,
) -> "Kernels":
    """Build as `pyopencl.Program.build` does, and return kernels that check their arguments.

        kernels = kargs.build(context, source, "-DREAL=float")
        kernels.scale(queue, data.shape, None, data, gain=3)

    Raises `BuildError`, with the place of each error.
    """
    devices = given.devices_of(given.context(context), devices)
    from kargs.operations.build import build

    file = given.source(source, given.limits(limits))
    # To pyopencl, False means no cache.
    folder = given.path("cache_dir", cache_dir) if cache_dir else cache_dir
    return build(context, file, given.option_words("options", options), devices, folder, limits)


def load(
    path: Paths,
    options: Words = (),
    *,
    device: DeviceLike = None,
    memory: bool = False,
    usage: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Program:
    """Read a file, or a list of files as one program. Raises `BuildError` if it has errors."""
    files = tuple(read_file(each, given.limits(limits)) for each in given.paths("path", path))
    return _load(files, options, device, memory, usage, limits)


def loads(
    text: str | bytes | Iterable[str | bytes],
    options: Words = (),
    *,
    path: StrPath = "<string>",
    device: DeviceLike = None,
    memory: bool = False,
    usage: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Program:
    """Read source text, or several strings joined as `clCreateProgramWithSource` joins them."""
    file = File(given.path("path", path), given.text("text", text))
    return _load((file,), options, device, memory, usage, limits)


def load_device(path: "StrPath | pyopencl.Device") -> Device:
    """Read the output of `clinfo --json`, or ask a live device.

    `FILE:NAME` or `FILE:NUMBER` picks one of a file's devices.
    """
    return given.of_type("path", given.device(path), Device, "a path or a pyopencl.Device")


def load_all(
    paths: Paths,
    options: Words = (),
    *,
    exclude: Words = (),
    strings: bool = False,
    settings: StrPath | bool = False,
    workers: int | None = None,
    device: DeviceLike = None,
    memory: bool = False,
    usage: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Iterator[Program]:
    """Read files and folders on all cores, in order. A bad path's program has `errors`."""
    batch = _batch(options, device, limits, exclude, settings, workers, strings)
    memory, usage = given.flag("memory", memory), given.flag("usage", usage)
    return inspect(batch, given.paths("paths", paths), unrendered, bodies=memory, usage=usage)


def check(
    paths: Paths,
    options: Words = (),
    *,
    device: DeviceLike = None,
    host: Paths = (),
    host_options: Words = (),
    build_folder: StrPath | None = None,
    kernel: Words | None = None,
    global_size: Range = None,
    local_size: Range = None,
    global_offset: Range = None,
    select: Words = (),
    ignore: Words = (),
    exclude: Words = (),
    strings: bool = False,
    settings: StrPath | bool = False,
    workers: int | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> list[Diagnostic]:
    """What `kargs check` finds in files and folders. A program's errors are findings too.

    With `host`, each call that could not be checked is a `host-unresolved` note.
    """
    from kargs.checks.program import Scope
    from kargs.checks.selection import Selection
    from kargs.operations.check import check

    scope = Scope(
        given.words("kernel", kernel),
        given.sizes("global_size", global_size),
        given.sizes("local_size", local_size),
        given.sizes("global_offset", global_offset),
    )
    selection = Selection.of(given.words("select", select), given.words("ignore", ignore))
    batch = _batch(options, device, limits, exclude, settings, workers, strings)
    findings = Findings()
    host_paths, hosts = given.paths("host", host), None
    words = given.option_words("host_options", host_options)
    if host_paths or build_folder:
        from kargs.inputs.host_files import HostInputs
        from kargs.inputs.host_options import validate

        folder = given.path("build_folder", build_folder) if build_folder else None
        hosts = HostInputs(host_paths, validate(words), folder, lists_unresolved=True)
    elif words:
        raise UsageError("host_options needs host or build_folder")
    sources = given.paths("paths", paths)
    macros = MacroWatch(batch, sources)
    check(batch, sources, findings, scope.validated(), selection, hosts)
    return findings.all + macros.notes(findings.has_errors)


def diff(
    old: Side,
    new: Side,
    options: Words = (),
    *,
    device: DeviceLike = None,
    usage: bool = False,
    exclude: Words = (),
    strings: bool = False,
    settings: StrPath | bool = False,
    workers: int | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> list[Diagnostic]:
    """What `kargs diff` finds. Each side is a file, a folder, or programs already read.

    A finding whose severity is "error" is a break, or an error in an input.
    """
    from kargs.operations.diff import diff

    batch = _batch(options, device, limits, exclude, settings, workers, strings)
    findings = Findings()
    before, after = given.side("old", old), given.side("new", new)
    macros = MacroWatch(batch, [each for each in (*before, *after) if isinstance(each, str)])
    diff(batch, before, after, findings, given.flag("usage", usage))
    return findings.all + macros.notes(findings.has_errors)


def diff_against(
    revision: str,
    paths: Paths,
    options: Words = (),
    *,
    device: DeviceLike = None,
    usage: bool = False,
    exclude: Words = (),
    strings: bool = False,
    settings: StrPath | bool = False,
    workers: int | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> list[Diagnostic]:
    """What `kargs diff --against` finds: the paths as they are, against a git revision of them."""
    from kargs.operations.diff import diff_against

    batch = _batch(options, device, limits, exclude, settings, workers, strings)
    findings = Findings()
    revision = given.of_type("revision", revision, str, "a git revision, as a string")
    diff_against(batch, revision, given.paths("paths", paths), findings, given.flag("usage", usage))
    return findings.all


def add_metadata(
    paths: Paths,
    module: StrPath,
    options: Words = (),
    *,
    arg_names: bool = True,
    limits: Limits = _DEFAULT_LIMITS,
) -> str:
    """The text of `kargs emit-ir --into`. Raises `BuildError` if the module does not fit."""
    from kargs.operations.add_metadata import add_metadata

    batch, findings = _batch(options, None, limits, (), False, None), Findings()
    sources, into = given.paths("paths", paths), given.path("module", module)
    data = add_metadata(batch, sources, into, findings, given.flag("arg_names", arg_names), False)
    if data is None:
        raise BuildError(findings.all)
    return data.decode(errors="surrogateescape")


def emit_ir(programs: Programs, arg_names: bool = True) -> str:
    """One LLVM module for all the programs. Raises `KargsError` if they cannot share one."""
    from kargs.emit import emit_ir

    return emit_ir(given.programs("programs", programs), given.flag("arg_names", arg_names))


def to_manifest(programs: Programs, *, interface: bool = False, usage: bool = False) -> str:
    """The text that `inspect --format json` prints, or with `interface`, `inspect --interface`."""
    from kargs.manifest.write import to_manifest

    interface, usage = given.flag("interface", interface), given.flag("usage", usage)
    return to_manifest(given.programs("programs", programs), interface=interface, usage=usage)


def bindgen(program: Programs, language: str, *, prefix: str = "") -> str:
    """What `kargs bindgen` writes for one program or several, in `c`, `python` or `rust`."""
    language = given.of_type("language", language, str, "'c', 'python' or 'rust'")
    return _bindings(program, language, given.of_type("prefix", prefix, str, "a string"))


def bind(program: Programs) -> ModuleType:
    """The module that `kargs bindgen --lang python` would write, ready to use.

    It is for a program that is built elsewhere. `build` does both steps from one source.
    """
    from kargs.bindings.python import load

    return load(_bindings(program, "python", ""))


def _bindings(programs: Programs, language: str, prefix: str) -> str:
    from kargs.bindings import generate

    text, unknowns = generate(given.programs("program", programs), language, prefix)
    for unknown in unknowns:
        warnings.warn(str(unknown), stacklevel=3)
    return text


def _load(
    files: tuple[File, ...],
    options: Words,
    device: DeviceLike,
    memory: bool,
    usage: bool,
    limits: Limits,
) -> Program:
    words = given.options(options, device)
    memory, usage = given.flag("memory", memory), given.flag("usage", usage)
    return load_one(
        Request(files, words, given.device(device), memory, given.limits(limits), usage=usage)
    )


def _batch(
    options: Words,
    device: DeviceLike,
    limits: Limits,
    exclude: Words,
    settings: StrPath | bool,
    workers: int | None,
    strings: bool = False,
) -> Batch:
    inputs = Inputs(
        options=given.options(options, device),
        device=given.device(device),
        limits=given.limits(limits),
        exclude=given.words("exclude", exclude),
        settings=given.settings(settings),
        workers=given.workers(workers),
        strings=given.flag("strings", strings),
    )
    return Batch(inputs)
