"""`kargs emit-ir`"""

import os
from contextlib import suppress

import click

from kargs.commands import console, shared
from kargs.commands.inputs import Inputs
from kargs.errors import KargsError, UsageError
from kargs.inputs.request import Request
from kargs.model import Diagnostic, Program


@click.command("emit-ir", cls=shared.ReadingCommand)
@shared.paths_argument()
@click.option("--no-arg-names", is_flag=True, help="Leave out !kernel_arg_name.")
@shared.output_option
def command(inputs: Inputs, paths: tuple[str, ...], no_arg_names: bool, output: str | None) -> None:
    """Write the kernels' signatures and metadata as LLVM IR.

    Bodies are not compiled. All the files go into one module, which is bitcode if the output's
    name ends in .bc. If the output is a folder, each file gets a .ll of its own there.

    \b
    Examples:
      kargs emit-ir ray.cl | FileCheck ray.cl
      kargs emit-ir ray.cl --target=spir -o ray.bc
      kargs emit-ir kernels/ -o ir/
    """
    from kargs import emit

    if output and (output.endswith(("/", os.sep)) or os.path.isdir(output)):
        _write_each(inputs, paths, not no_arg_names, output)
        raise click.exceptions.Exit(inputs.status)
    programs = inputs.programs(paths)
    inputs.report([console.no_kernels(each.path) for each in programs if not each.kernels])
    text = emit.emit_ir(programs, arg_names=not no_arg_names)
    console.deliver(emit.bitcode(text) if str(output).endswith(".bc") else text, output)


def _write_each(inputs: Inputs, paths: tuple[str, ...], arg_names: bool, folder: str) -> None:
    """The modules are laid out in the folder as the inputs are below the folder that they share."""
    modules = [
        (os.path.abspath(program.path), program.name, text)
        for request, program in inputs.read(paths)
        if (text := _module(inputs, request, program, arg_names))
    ]
    top = os.path.commonpath([os.path.dirname(path) for path, _, _ in modules] or ["."])
    taken = set(map(os.path.realpath, inputs.files_read))
    targets = {}
    for path, name, text in modules:
        stem = name or os.path.splitext(os.path.relpath(path, top))[0]
        target = os.path.join(folder, stem + ".ll")
        if target in targets or (os.path.exists(target) and os.path.realpath(target) in taken):
            raise UsageError(f"{target} would overwrite an input, or another input's module")
        targets[target] = text
    for target, text in targets.items():
        with suppress(OSError):  # writing the file gives the better message
            os.makedirs(os.path.dirname(target), exist_ok=True)
        console.deliver(text, target)


def _module(inputs: Inputs, request: Request, program: Program, arg_names: bool) -> str | None:
    from kargs.emit import emit_ir

    inputs.report(program.diagnostics, request)
    try:
        return None if program.errors else emit_ir(program, arg_names)
    except KargsError as error:
        inputs.report([Diagnostic("error", "emit-ir", str(error))])
        return None
