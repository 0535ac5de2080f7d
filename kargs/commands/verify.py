"""`kargs verify`"""

import click

from kargs.commands import shared
from kargs.commands.driver_options import DriverCommand, note_unused_options
from kargs.commands.findings import Report, report_options
from kargs.operations.batch import Batch


@click.command("verify", cls=DriverCommand)
@shared.paths_argument("[PATH...]", required=False)
@click.option("--conformance", is_flag=True, help="Try generated kernels and the error returns.")
@report_options
def command(
    batch: Batch,
    paths: tuple[str, ...],
    context: str | None,
    conformance: bool,
    output_format: str,
    strict: bool,
    output: str | None,
) -> None:
    """Compare a real driver's clGetKernelArgInfo with our answers.

    Each file is built on the device, and read as that device sees it. A difference of meaning is
    an error, and one of spelling is a note. Needs kargs[driver] and an OpenCL driver.

    \b
    Examples:
      kargs verify kernels/ -DREAL=float
      kargs verify --conformance --context nvidia
    """
    from kargs.operations.verify import verify, verify_conformance

    if conformance == bool(paths):
        raise click.UsageError("give either a PATH or --conformance")
    note_unused_options(batch)
    report = Report(output_format, output, strict)
    if conformance:
        report.run(batch, lambda found: verify_conformance(batch, found, context), streams=False)
    report.run(batch, lambda found: verify(batch, paths, found, context))
