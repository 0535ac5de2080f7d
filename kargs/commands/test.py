"""`kargs test`"""

import click

from kargs.commands import shared
from kargs.commands.driver_options import DriverCommand, note_unused_options
from kargs.commands.findings import Report, report_options
from kargs.operations.batch import Batch


@click.command("test", cls=DriverCommand)
@shared.paths_argument()
@click.option(
    "--junit", "--junit-xml", metavar="FILE", type=click.Path(), help="Write JUnit XML too."
)
@report_options
def command(
    batch: Batch,
    paths: tuple[str, ...],
    context: str | None,
    output_format: str,
    strict: bool,
    junit: str | None,
    output: str | None,
) -> None:
    """Run piglit's program tests on a real driver.

    The tests are the [test] sections of a /*! ... !*/ header or of a .program_test file. A file
    with none passes if it builds. Needs kargs[driver] and an OpenCL driver.

    \b
    Examples:
      kargs test saxpy.cl
      kargs test tests/ --context nvidia --junit results.xml
    """
    from kargs.operations.test import test

    note_unused_options(batch)
    report = Report(output_format, output, strict)
    report.run(
        batch, lambda found: test(batch, paths, found, context, junit), summary_is_result=True
    )
