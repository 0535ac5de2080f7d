"""`inspect`, and the API's `load` calls."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Generic, TypeVar

from kargs import rules
from kargs.diagnostics import Diagnostic
from kargs.errors import BuildError, UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs.kernel_globs import only_matching, unmatched
from kargs.inputs.request import Failure, Request
from kargs.model import Program
from kargs.operations.batch import Batch, too_large
from kargs.operations.findings import Findings
from kargs.operations.reading import programs_of, read
from kargs.workers import pool

Rendering = TypeVar("Rendering")


class _Inspected(Frozen, Generic[Rendering]):
    """What the caller needs of a program. Sending it the whole program would take longer."""

    rendering: Rendering
    diagnostics: tuple[Diagnostic, ...]
    kernel_names: tuple[str, ...]
    """Of all its kernels, chosen or not."""
    files_read: tuple[str, ...]


def inspect(
    batch: Batch,
    paths: Iterable[str],
    render: Callable[[Program], Rendering],
    findings: Findings | None = None,
    globs: tuple[str, ...] = (),
    bodies: bool = False,
    usage: bool = False,
) -> Iterator[Rendering]:
    """Each program, with the kernels that match the globs, as `render` gives it in a worker."""
    job = partial(_read_and_render, render, globs)
    names: set[str] = set()
    for request, result in batch.run(job, paths, bodies=bodies, usage=usage):
        if isinstance(result, Failure):
            result = [_render(render, globs, each) for each in programs_of(request, result)]
        for each in result:
            batch.note_includes(request, each.files_read)
            names.update(each.kernel_names if globs else ())
            if findings:
                findings.add(each.diagnostics, request)
            yield each.rendering
    if findings and not findings.has_errors:
        findings.add(unmatched(globs, names))


def load_one(request: Request) -> Program:
    """Raises `BuildError` if the program has errors."""
    if not request.files:
        raise UsageError("no files to read")
    programs = programs_of(request, too_large(request) or pool.run(_read, request))
    if len(programs) != 1:
        raise UsageError(f"{request.path} holds {len(programs)} programs; read it with load_all")
    if programs[0].failed:
        raise BuildError(programs[0].diagnostics)
    return programs[0]


def unrendered(program: Program) -> Program:
    return program


def forgiving_bodies(program: Program) -> Program:
    """An error in a body is a warning here, since it costs only what is learnt from bodies."""
    if not (program.kernels and program.errors):
        return program
    first = program.errors[0]
    if program.kernels[0].local_memory is None:
        message = f"local memory and usage are unknown after this error in a body: {first.message}"
    else:
        message = "vendor assembly, not read: the usage of what its function is given is unknown"
    return replace(program, diagnostics=(replace(first, severity="warning", message=message),))


def _read(request: Request) -> tuple[Program, ...]:
    """Without the facts that only `check` needs. A usage that was asked for keeps its key."""
    programs = tuple(replace(each, bodies=None) if each.bodies else each for each in read(request))
    return tuple(map(_with_usage_keys, programs)) if request.usage else programs


def _with_usage_keys(program: Program) -> Program:
    kernels = (
        replace(each, arguments=tuple(replace(a, usage_was_asked=True) for a in each.arguments))
        for each in program
    )
    return replace(program, kernels=tuple(kernels))


def _read_and_render(
    render: Callable[[Program], Rendering], globs: tuple[str, ...], request: Request
) -> list[_Inspected[Rendering]]:
    return [_render(render, globs, program) for program in _read(request)]


def _render(
    render: Callable[[Program], Rendering], globs: tuple[str, ...], program: Program
) -> _Inspected[Rendering]:
    diagnostics = forgiving_bodies(program).diagnostics
    if not program.kernels and not program.failed:
        diagnostics += (rules.no_kernels(program.path, program.string),)
    names = tuple(kernel.name for kernel in program)
    rendering = render(only_matching(program, globs))
    return _Inspected(rendering, diagnostics, names, (program.path, *program.includes))
