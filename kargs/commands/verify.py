"""`kargs verify`"""

import sys

import click

from kargs.commands import console, shared
from kargs.commands.driver_options import DriverCommand, note_unused_options
from kargs.commands.findings import Report, report_options
from kargs.operations.batch import Batch
from kargs.text import printable


@click.command("verify", cls=DriverCommand)
@shared.paths_argument("[PATH...]", required=False)
@click.option("--conformance", is_flag=True, help="Try generated kernels and the error returns.")
@click.option(
    "--save-device",
    metavar="FILE",
    type=click.Path(),
    help="Write a profile of the device and its compiler, for --device.",
)
@report_options
def command(
    batch: Batch,
    paths: tuple[str, ...],
    context: str | None,
    conformance: bool,
    save_device: str | None,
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
      kargs verify --save-device gpu.json
    """
    from kargs.operations.verify import probe_device, verify, verify_conformance

    if bool(paths) + conformance + (save_device is not None) != 1:
        raise click.UsageError("give either a PATH or --conformance or --save-device")
    note_unused_options(batch)
    if save_device is not None:
        if output or output_format != "text":
            raise click.UsageError("--save-device names its own output, which is JSON")
        driver, profile = probe_device(batch, context)
        shared.deliver(batch, profile, save_device)
        console.write(f"probed {printable(str(driver))}\n", sys.stderr)
        return
    report = Report(output_format, output, strict)
    if conformance:
        report.run(batch, lambda found: verify_conformance(batch, found, context), streams=False)
    report.run(batch, lambda found: verify(batch, paths, found, context))
