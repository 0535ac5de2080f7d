"""`emit-ir`: one module for all the programs, or one for each.

`kargs.emit` is imported where it is used, so that only the process that writes IR loads it.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from kargs import rules, targets
from kargs.diagnostics import Diagnostic
from kargs.errors import KargsError, UsageError
from kargs.frozen import Frozen
from kargs.inputs.options import last_value
from kargs.inputs.request import Failure, Request
from kargs.model import Program
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings
from kargs.operations.inspect import inspect
from kargs.workers import pool


class _Module(Frozen):
    """One program's module, with the facts of the program that name its file."""

    source: str
    program_name: str | None
    string: str | None
    text: str


def emit_module(
    batch: Batch, paths: Iterable[str], findings: Findings, arg_names: bool, as_bitcode: bool
) -> str | bytes | None:
    """One module for all the programs, or None if one has errors."""
    _check_target(batch)
    paths = tuple(paths)
    if len(paths) == 1 and os.path.isfile(paths[0]):
        text = _of_one_file(batch, paths[0], findings, arg_names)
    else:
        text = _of_several(batch, paths, findings, arg_names)
    if text is None or not as_bitcode:
        return text
    result = pool.run(partial(_bitcode, text), batch.template)
    if isinstance(result, Failure):
        raise KargsError(f"cannot write the module as bitcode: {result.message}")
    return result


def _of_one_file(batch: Batch, path: str, findings: Findings, arg_names: bool) -> str | None:
    """The worker writes the module, which is quicker than sending the program here."""
    modules = list(_modules(batch, [path], findings, arg_names))
    if findings.has_errors:
        return None
    # A manifest may hold any number of programs.
    return modules[0].text if len(modules) == 1 else _of_several(batch, [path], findings, arg_names)


def _of_several(
    batch: Batch, paths: Iterable[str], findings: Findings, arg_names: bool
) -> str | None:
    from kargs.emit import emit_ir

    programs = []
    for request, program in batch.programs(paths):
        findings.add(program.diagnostics, request)
        if not program.failed:
            programs.append(program)
    if findings.has_errors:
        return None
    findings.add(
        rules.no_kernels(program.path, program.string)
        for program in programs
        if not program.kernels
    )
    return emit_ir(programs, arg_names)


def emit_each(
    batch: Batch, paths: Iterable[str], findings: Findings, arg_names: bool, folder: str
) -> None:
    """Write a module for each program, laid out as the inputs are below the folder they share."""
    _check_target(batch)
    modules = list(_modules(batch, paths, findings, arg_names))
    top = os.path.commonpath([os.path.dirname(module.source) for module in modules] or ["."])
    inputs = set(map(os.path.realpath, batch.files_read))
    texts = {}
    for module in modules:
        stem = module.program_name or os.path.splitext(os.path.relpath(module.source, top))[0]
        output = os.path.join(
            folder, f"{stem}.{module.string}.ll" if module.string else f"{stem}.ll"
        )
        if output in texts or (os.path.exists(output) and os.path.realpath(output) in inputs):
            raise UsageError(f"{output} would overwrite an input, or another input's module")
        texts[output] = module.text
    for output, text in texts.items():
        with suppress(OSError):  # Writing the file gives the better message.
            os.makedirs(os.path.dirname(output), exist_ok=True)
        batch.outputs.write(output, text)


def _check_target(batch: Batch) -> None:
    """Before any file is read, since Clang may not know the target either."""
    if triple := last_value(batch.inputs.options, "--target="):
        targets.require(triple)


def _modules(
    batch: Batch, paths: Iterable[str], findings: Findings, arg_names: bool
) -> Iterator[_Module]:
    """One for each program that has no errors."""
    for module in inspect(batch, paths, partial(_emitted, arg_names), findings):
        if isinstance(module, Diagnostic):
            findings.add([module])
        elif module:
            yield module


def _emitted(arg_names: bool, program: Program) -> _Module | Diagnostic | None:
    """Runs in a worker, to use every core."""
    from kargs.emit import emit_ir

    if program.errors or program.failed:
        return None
    try:
        text = emit_ir(program, arg_names)
        return _Module(os.path.abspath(program.path), program.name, program.string, text)
    except KargsError as error:
        return Diagnostic("error", "emit-ir", str(error))


def _bitcode(text: str, _: Request) -> bytes:
    from kargs.emit import bitcode

    return bitcode(text)
