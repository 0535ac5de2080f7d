"""Reading programs from Python. Safe from any thread: the work is done in other processes."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from kargs.errors import BuildError, UsageError
from kargs.frozen import replace
from kargs.inputs import options as build_options
from kargs.inputs.device import Device, load_device
from kargs.inputs.request import (
    SOURCE_SUFFIXES,
    Failure,
    File,
    Limits,
    Request,
    find_files,
    read_file,
)
from kargs.model import Diagnostic, Program
from kargs.read import programs_of, read
from kargs.workers import pool

StrPath = str | os.PathLike[str]
Options = str | Iterable[str]
DeviceLike = Device | StrPath | None
"""A device, or the path of its `clinfo --json`."""
Range = int | Iterable[int] | None
Result = TypeVar("Result")
_DEFAULT_LIMITS = Limits()


def load(
    path: StrPath | Iterable[StrPath],
    options: Options = (),
    *,
    device: DeviceLike = None,
    memory: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Program:
    """Read a file, or a list of files as one program. Raises `BuildError` if it has errors."""
    files = tuple(read_file(each, limits) for each in _paths(path))
    return _only(replace(_request(options, device, memory, limits), files=files))


def loads(
    text: str | bytes | Iterable[str | bytes],
    options: Options = (),
    *,
    path: StrPath = "<string>",
    device: DeviceLike = None,
    memory: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Program:
    """Read source text, or several strings joined as `clCreateProgramWithSource` joins them."""
    pieces = [text] if isinstance(text, str | bytes) else text
    data = b"".join(p.encode(errors="surrogateescape") if isinstance(p, str) else p for p in pieces)
    return _only(
        replace(_request(options, device, memory, limits), files=(File(os.fspath(path), data),))
    )


def load_all(
    paths: StrPath | Iterable[StrPath],
    options: Options = (),
    *,
    exclude: Iterable[str] = (),
    workers: int | None = None,
    device: DeviceLike = None,
    memory: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Iterator[Program]:
    """Read files and folders on all cores, in order. A bad path's program has `errors`."""
    template = _request(options, device, memory, limits)
    for request, result in _run_all(read, template, paths, SOURCE_SUFFIXES, exclude, workers):
        yield from programs_of(request, result)


def check(
    paths: StrPath | Iterable[StrPath],
    options: Options = (),
    *,
    device: DeviceLike = None,
    kernel: str | Iterable[str] | None = None,
    global_size: Range = None,
    local_size: Range = None,
    global_offset: Range = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    exclude: Iterable[str] = (),
    workers: int | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> list[Diagnostic]:
    """What `kargs check` finds in files and folders. A program's errors are findings too."""
    from kargs.checks.job import CHECKED_SUFFIXES, Job
    from kargs.checks.outcome import Outcome, Selection

    job, selection = (
        Job.of(kernel, global_size, local_size, global_offset),
        Selection.of(select, ignore),
    )
    template, outcome = _request(options, device, True, limits), Outcome(job)
    results = _run_all(job.run, template, paths, CHECKED_SUFFIXES, exclude, workers)
    findings = [each for result in results for each in outcome.add(*result, selection)]
    return [*findings, *outcome.end(selection)]


def _paths(paths: StrPath | Iterable[StrPath]) -> list[str]:
    return [
        os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def _request(options: Options, device: DeviceLike, bodies: bool, limits: Limits) -> Request:
    if isinstance(device, str | os.PathLike):
        device = load_device(device)
    return Request((), build_options.split(options), device, bodies, limits)


def _run_all(
    function: Callable[[Request], Result],
    template: Request,
    paths: StrPath | Iterable[StrPath],
    suffixes: tuple[str, ...],
    exclude: Iterable[str],
    workers: int | None,
) -> Iterator[tuple[Request, Result | Failure]]:
    """A path that cannot be read is a failure, in its place among the results."""
    turns: deque[tuple[Request, Failure] | None] = deque()  # None is the turn of a worker's result
    globs = tuple(exclude)

    @contextmanager
    def failing_alone(path: str) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            request = replace(template, files=(File(path, b""),))
            turns.append((request, Failure("unreadable", str(error))))

    def requests() -> Iterator[Request]:
        for path in _paths(paths):
            with failing_alone(path):
                for found in find_files([path], suffixes, globs):
                    with failing_alone(found):
                        file = read_file(found, template.limits)
                        turns.append(None)
                        yield replace(template, files=(file,))

    with closing(pool.run_all(function, requests(), workers or pool.cores())) as results:
        for result in results:
            yield from iter(turns.popleft, None)
            yield result
    yield from filter(None, turns)


def _only(request: Request) -> Program:
    if not request.files:
        raise UsageError("no files to read")
    programs = programs_of(request, pool.run(read, request))
    if len(programs) != 1:
        raise UsageError(f"{request.path} holds {len(programs)} programs; read it with load_all")
    if programs[0].failed:
        raise BuildError(programs[0].diagnostics)
    return programs[0]
