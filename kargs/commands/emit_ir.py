"""`kargs emit-ir`"""

import click

from kargs.commands import console
from kargs.commands.inputs import Inputs, ReadingCommand
from kargs.model import Diagnostic


@click.command("emit-ir", cls=ReadingCommand)
@click.argument(
    "paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option("--no-arg-names", is_flag=True, help="Leave out !kernel_arg_name.")
@console.output_option
def command(inputs: Inputs, paths: tuple[str, ...], no_arg_names: bool, output: str | None) -> None:
    """Write the kernels' signatures and metadata as LLVM IR.

    All the files go into one module. Bodies are not compiled. An output name that ends in .bc
    gives bitcode.

    \b
    Examples:
      kargs emit-ir ray.cl | FileCheck ray.cl
      kargs emit-ir ray.cl --target=spir -o ray.bc
    """
    from kargs import emit

    programs = inputs.programs(paths)
    empty = (program.path for program in programs if not program.kernels)
    inputs.report([Diagnostic("note", "no-kernels", "defines no kernels", path) for path in empty])
    text = emit.emit_ir(programs, arg_names=not no_arg_names)
    console.deliver(emit.bitcode(text) if str(output).endswith(".bc") else text, output)
