"""kargs from Python. A call runs the same operation as its command, and is safe in any thread."""

import os
from collections.abc import Iterable, Iterator
from operator import index

from kargs.diagnostics import Diagnostic
from kargs.errors import BuildError
from kargs.inputs import options as build_options
from kargs.inputs.device import Device, load_device
from kargs.inputs.files import File, Limits, read_file
from kargs.inputs.programs import Inputs
from kargs.inputs.request import Request
from kargs.model import Program
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings
from kargs.operations.inspect import inspect, load_one, unrendered

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
Words = str | Iterable[str]
DeviceLike = Device | StrPath | None
"""A device, or the path of its `clinfo --json`."""
Range = int | Iterable[int] | None
Side = StrPath | Program | Iterable[Program]
_DEFAULT_LIMITS = Limits()


def load(
    path: Paths,
    options: Words = (),
    *,
    device: DeviceLike = None,
    memory: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Program:
    """Read a file, or a list of files as one program. Raises `BuildError` if it has errors."""
    files = tuple(read_file(each, limits) for each in _paths(path))
    return load_one(Request(files, build_options.split(options), _device(device), memory, limits))


def loads(
    text: str | bytes | Iterable[str | bytes],
    options: Words = (),
    *,
    path: StrPath = "<string>",
    device: DeviceLike = None,
    memory: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Program:
    """Read source text, or several strings joined as `clCreateProgramWithSource` joins them."""
    pieces = [text] if isinstance(text, str | bytes) else text
    data = b"".join(p.encode(errors="surrogateescape") if isinstance(p, str) else p for p in pieces)
    files = (File(os.fspath(path), data),)
    return load_one(Request(files, build_options.split(options), _device(device), memory, limits))


def load_all(
    paths: Paths,
    options: Words = (),
    *,
    exclude: Words = (),
    settings: StrPath | bool = False,
    workers: int | None = None,
    device: DeviceLike = None,
    memory: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Iterator[Program]:
    """Read files and folders on all cores, in order. A bad path's program has `errors`."""
    batch = _batch(options, device, limits, exclude, settings, workers)
    return inspect(batch, _paths(paths), unrendered, bodies=memory)


def check(
    paths: Paths,
    options: Words = (),
    *,
    device: DeviceLike = None,
    kernel: Words | None = None,
    global_size: Range = None,
    local_size: Range = None,
    global_offset: Range = None,
    select: Words = (),
    ignore: Words = (),
    exclude: Words = (),
    settings: StrPath | bool = False,
    workers: int | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> list[Diagnostic]:
    """What `kargs check` finds in files and folders. A program's errors are findings too."""
    from kargs.checks.program import Scope
    from kargs.checks.selection import Selection
    from kargs.operations.check import check

    scope = Scope(_words(kernel), _sizes(global_size), _sizes(local_size), _sizes(global_offset))
    selection = Selection.of(_words(select), _words(ignore))
    batch, findings = _batch(options, device, limits, exclude, settings, workers), Findings()
    check(batch, _paths(paths), findings, scope.validated(), selection)
    return findings.all


def diff(
    old: Side,
    new: Side,
    options: Words = (),
    *,
    device: DeviceLike = None,
    exclude: Words = (),
    settings: StrPath | bool = False,
    workers: int | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> list[Diagnostic]:
    """What `kargs diff` finds. Each side is a file, a folder, or programs already read.

    A finding whose severity is "error" is a break, or an error in an input.
    """
    from kargs.operations.diff import diff

    batch, findings = _batch(options, device, limits, exclude, settings, workers), Findings()
    diff(batch, _side(old), _side(new), findings)
    return findings.all


def diff_against(
    revision: str,
    paths: Paths,
    options: Words = (),
    *,
    device: DeviceLike = None,
    exclude: Words = (),
    settings: StrPath | bool = False,
    workers: int | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> list[Diagnostic]:
    """What `kargs diff --against` finds: the paths as they are, against a git revision of them."""
    from kargs.operations.diff import diff_against

    batch, findings = _batch(options, device, limits, exclude, settings, workers), Findings()
    diff_against(batch, revision, _paths(paths), findings)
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
    data = add_metadata(batch, _paths(paths), os.fspath(module), findings, arg_names, False)
    if data is None:
        raise BuildError(findings.all)
    return data.decode(errors="surrogateescape")


def _batch(
    options: Words,
    device: DeviceLike,
    limits: Limits,
    exclude: Words,
    settings: StrPath | bool,
    workers: int | None,
) -> Batch:
    inputs = Inputs(
        options=build_options.split(options),
        device=_device(device),
        limits=limits,
        exclude=_words(exclude),
        settings=settings if isinstance(settings, bool) else os.fspath(settings),
        workers=workers,
    )
    return Batch(inputs)


def _device(device: DeviceLike) -> Device | None:
    return load_device(device) if isinstance(device, str | os.PathLike) else device


def _paths(paths: Paths) -> tuple[str, ...]:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(path) for path in several)


def _words(words: Words | None) -> tuple[str, ...]:
    """One string is one word, not a list of letters."""
    return (words,) if isinstance(words, str) else tuple(words or ())


def _sizes(sizes: Range) -> tuple[int, ...] | None:
    if sizes is None:
        return None
    return tuple(map(index, sizes if isinstance(sizes, Iterable) else [sizes]))


def _side(side: Side) -> tuple[str, ...] | list[Program]:
    if isinstance(side, str | os.PathLike):
        return _paths(side)
    return [side] if isinstance(side, Program) else list(side)
