"""`emit-ir`"""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from kargs import rules
from kargs.diagnostics import Diagnostic
from kargs.emit import bitcode, emit_ir
from kargs.errors import KargsError, UsageError
from kargs.frozen import Frozen
from kargs.inputs.request import Failure, Request
from kargs.model import Program
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings
from kargs.operations.inspect import inspect
from kargs.workers import pool


class _Module(Frozen):
    source: str
    program_name: str | None
    text: str


def emit_module(
    batch: Batch, paths: Iterable[str], findings: Findings, arg_names: bool, as_bitcode: bool
) -> str | bytes | None:
    """One module for all the programs, or None if one has errors."""
    programs = []
    for request, program in batch.programs(paths):
        findings.add(program.diagnostics, request)
        programs.append(program)
    if findings.has_errors:
        return None
    findings.add(rules.no_kernels(program.path) for program in programs if not program.kernels)
    text = emit_ir(programs, arg_names)
    if not as_bitcode:
        return text
    result = pool.run(partial(_bitcode, text), batch.template)
    if isinstance(result, Failure):
        raise KargsError(f"cannot write the module as bitcode: {result.message}")
    return result


def emit_each(
    batch: Batch, paths: Iterable[str], findings: Findings, arg_names: bool, folder: str
) -> None:
    """Write a module for each program, laid out as the inputs are below the folder they share."""
    modules = []
    for module in inspect(batch, paths, partial(_emitted, arg_names), findings):
        if isinstance(module, Diagnostic):
            findings.add([module])
        elif module:
            modules.append(module)
    top = os.path.commonpath([os.path.dirname(module.source) for module in modules] or ["."])
    inputs = set(map(os.path.realpath, batch.files_read))
    targets = {}
    for module in modules:
        stem = module.program_name or os.path.splitext(os.path.relpath(module.source, top))[0]
        target = os.path.join(folder, stem + ".ll")
        if target in targets or (os.path.exists(target) and os.path.realpath(target) in inputs):
            raise UsageError(f"{target} would overwrite an input, or another input's module")
        targets[target] = module.text
    for target, text in targets.items():
        with suppress(OSError):  # Writing the file gives the better message.
            os.makedirs(os.path.dirname(target), exist_ok=True)
        batch.outputs.write(target, text)


def _emitted(arg_names: bool, program: Program) -> _Module | Diagnostic | None:
    """Runs in a worker, to use every core."""
    if program.errors:
        return None
    try:
        return _Module(os.path.abspath(program.path), program.name, emit_ir(program, arg_names))
    except KargsError as error:
        return Diagnostic("error", "emit-ir", str(error))


def _bitcode(text: str, _: Request) -> bytes:
    return bitcode(text)
