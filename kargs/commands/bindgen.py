"""`kargs bindgen`"""

import os

import click

from kargs.bindings import LANGUAGES
from kargs.commands import console, shared
from kargs.errors import UsageError
from kargs.operations.batch import Batch
from kargs.operations.bindgen import bindgen, make_rules, staleness
from kargs.operations.findings import SignatureFindings


@click.command("bindgen", cls=shared.ReadingCommand)
@shared.paths_argument()
@click.option(
    "--lang",
    "language",
    type=click.Choice(LANGUAGES),
    required=True,
    help="The host's language; c serves C++ too.",
)
@click.option("--prefix", default="", metavar="TEXT", help="Put TEXT before each generated name.")
@shared.kernel_option
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the -o file is stale.")
@click.option(
    "--depfile",
    metavar="FILE",
    type=click.Path(),
    help="List what -o depends on, for a build tool.",
)
@shared.output_option
def command(
    batch: Batch,
    paths: tuple[str, ...],
    language: str,
    prefix: str,
    kernel: tuple[str, ...],
    check: bool,
    depfile: str | None,
    output: str | None,
) -> None:
    """Write host code with the kernels' structs and typed arguments.

    Give the build options that the host gives the driver. The output needs no kargs to run.

    \b
    Examples:
      kargs bindgen ray.cl --lang c -o ray.h --depfile ray.d
      kargs bindgen kernels/ -DREAL=double --lang python -o kernels.py --check
    """
    if (check or depfile) and not shared.is_file(output):
        raise UsageError(f"{'--check' if check else '--depfile'} needs -o FILE")
    if output and depfile and os.path.realpath(depfile) == os.path.realpath(output):
        raise UsageError(f"writing {depfile} would overwrite the other output")
    findings = SignatureFindings(console.show)
    text = bindgen(batch, paths, findings, language, prefix, kernel)
    if text and output and check:
        findings.add(staleness(output, text))
    elif text:
        if output and depfile:
            batch.outputs.write(depfile, make_rules(output, batch.files_read))
        # Source code is UTF-8 in any locale.
        shared.deliver(batch, text.encode(errors="backslashreplace"), output)
    shared.finish(batch, findings.has_errors)
