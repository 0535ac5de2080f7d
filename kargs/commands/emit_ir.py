"""`kargs emit-ir`"""

import os

import click

from kargs.commands import console, shared
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings


@click.command("emit-ir", cls=shared.ReadingCommand)
@shared.paths_argument()
@click.option("--no-arg-names", is_flag=True, help="Leave out !kernel_arg_name.")
@shared.output_option
def command(batch: Batch, paths: tuple[str, ...], no_arg_names: bool, output: str | None) -> None:
    """Write the kernels' signatures and metadata as LLVM IR.

    Bodies are not compiled. All the files go into one module, which is bitcode if the output's
    name ends in .bc. If the output is a folder, each file gets a .ll of its own there.

    \b
    Examples:
      kargs emit-ir ray.cl | FileCheck ray.cl
      kargs emit-ir ray.cl --target=spir -o ray.bc
      kargs emit-ir kernels/ -o ir/
    """
    from kargs.operations.emit_ir import emit_each, emit_module

    findings, arg_names = Findings(console.show), not no_arg_names
    if output and (output.endswith(("/", os.sep)) or os.path.isdir(output)):
        emit_each(batch, paths, findings, arg_names, output)
    elif module := emit_module(batch, paths, findings, arg_names, str(output).endswith(".bc")):
        shared.deliver(batch, module, output)
    shared.finish(batch, findings.has_errors)
