"""Reading programs from Python. Safe from any thread: the work is done in other processes."""

import os
from collections.abc import Iterable, Iterator

from kargs import options as build_options
from kargs.errors import BuildError, UsageError
from kargs.model import Program
from kargs.read import programs_of, read
from kargs.request import File, Limits, Request, find_files, read_file
from kargs.workers import pool

StrPath = str | os.PathLike[str]
Options = str | Iterable[str]
_DEFAULT_LIMITS = Limits()


def load(
    path: StrPath | Iterable[StrPath],
    options: Options = (),
    *,
    memory: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Program:
    """Read a file, or a list of files as one program. Raises `BuildError` if it has errors."""
    files = tuple(read_file(each, limits) for each in _paths(path))
    return _only(_request(options, memory, limits)._replace(files=files))


def loads(
    text: str | bytes | Iterable[str | bytes],
    options: Options = (),
    *,
    path: StrPath = "<string>",
    memory: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Program:
    """Read source text, or several strings joined as `clCreateProgramWithSource` joins them."""
    pieces = [text] if isinstance(text, str | bytes) else text
    data = b"".join(p.encode(errors="surrogateescape") if isinstance(p, str) else p for p in pieces)
    return _only(_request(options, memory, limits)._replace(files=(File(os.fspath(path), data),)))


def load_all(
    paths: StrPath | Iterable[StrPath],
    options: Options = (),
    *,
    exclude: Iterable[str] = (),
    workers: int | None = None,
    memory: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> Iterator[Program]:
    """Read files and folders on all cores, in order. A bad file's program has `errors`."""
    template = _request(options, memory, limits)
    found = find_files(_paths(paths), exclude=exclude)
    requests = (template._replace(files=(read_file(each, limits),)) for each in found)
    for request, result in pool.run_all(read, requests, workers or pool.cores()):
        yield from programs_of(request, result)


def _paths(paths: StrPath | Iterable[StrPath]) -> list[str]:
    return [
        os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def _request(options: Options, memory: bool, limits: Limits) -> Request:
    return Request((), build_options.split(options), None, memory, limits)


def _only(request: Request) -> Program:
    if not request.files:
        raise UsageError("no files to read")
    programs = programs_of(request, pool.run(read, request))
    if len(programs) != 1:
        raise UsageError(f"{request.path} holds {len(programs)} programs; read it with load_all")
    if programs[0].errors and not programs[0].kernels:
        raise BuildError(programs[0].diagnostics)
    return programs[0]
