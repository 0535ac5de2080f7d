"""`kargs emit-ir`"""

import os

import click

from kargs.commands import console, shared
from kargs.errors import UsageError
from kargs.operations.batch import Batch
from kargs.operations.findings import SignatureFindings


@click.command("emit-ir", cls=shared.ReadingCommand)
@shared.paths_argument()
@click.option(
    "--into",
    metavar="MODULE",
    type=click.Path(readable=False),
    help="Add the metadata to the kernels of this .ll or .bc, and keep all else.",
)
@click.option("--no-arg-names", is_flag=True, help="Leave out !kernel_arg_name.")
@shared.output_option
def command(
    batch: Batch, paths: tuple[str, ...], into: str | None, no_arg_names: bool, output: str | None
) -> None:
    """Write the kernels' signatures and metadata as LLVM IR.

    Bodies are not compiled. All the files go into one module, which is bitcode if the output's
    name ends in .bc. If the output is a folder, each file gets a .ll of its own there.

    The targets are spir, spir64, spirv32, spirv64, amdgcn, nvptx64, x86_64 and aarch64.

    \b
    Examples:
      kargs emit-ir ray.cl | FileCheck ray.cl
      kargs emit-ir ray.cl --target=amdgcn-amd-amdhsa -o ray.bc
      kargs emit-ir kernels/ -o ir/
      kargs emit-ir ray.cl --into bare.ll -o ray.ll
    """
    findings, arg_names = SignatureFindings(console.show), not no_arg_names
    to_folder = output and (output.endswith(("/", os.sep)) or os.path.isdir(output))
    suffix = os.path.splitext(output or "")[1].lower()
    if suffix == ".spv" and not to_folder:
        raise UsageError("emit-ir writes LLVM IR, not SPIR-V; name the output .ll or .bc")
    as_bitcode = suffix == ".bc"
    module: str | bytes | None = None
    if into is not None:
        from kargs.operations.add_metadata import add_metadata

        if to_folder:
            raise UsageError("--into writes one module, so -o must name a file")
        if into == "-" and "-" in paths:
            raise UsageError("the source and the module cannot both come from stdin")
        keeps_form = shared.is_file(output) and suffix not in (".ll", ".bc")
        form = None if keeps_form else as_bitcode
        module = add_metadata(batch, paths, into, findings, arg_names, as_bitcode=form)
    else:
        from kargs.operations.emit_ir import emit_each, emit_module

        if output and to_folder:
            emit_each(batch, paths, findings, arg_names, output)
        else:
            module = emit_module(batch, paths, findings, arg_names, as_bitcode)
    if module:
        shared.deliver(batch, module, output)
    shared.finish(batch, findings.has_errors)
