"""`kargs diff`"""

import signal
import sys

import click

from kargs.commands import shared
from kargs.commands.findings import Report, report_options
from kargs.errors import UsageError
from kargs.operations.batch import Batch


@click.command("diff", cls=shared.ReadingCommand)
@shared.paths_argument("OLD NEW...")
@click.option(
    "--against",
    metavar="REVISION",
    help="Take every path as NEW, and its version in this git revision as OLD.",
)
@click.option("--usage", is_flag=True, help="Compile bodies, to note buffers that are now written.")
@report_options
def command(
    batch: Batch,
    paths: tuple[str, ...],
    against: str | None,
    usage: bool,
    output_format: str,
    strict: bool,
    output: str | None,
) -> None:
    """Find changes that would break host code written for OLD.

    OLD and NEW are each a source file, a compiled module (.ll, .bc, .spv), a manifest, - for
    stdin, or a folder: its sources, or if it has none its compiled modules. Build options hold
    for both. Exits 1 for a break, or for an input with errors.

    \b
    Examples:
      kargs diff --against origin/main kernels/
      kargs diff kernels.json kernels/
      kargs diff blur.cl shipped/blur.spv -DRADIUS=4
      kargs diff axpy.json --concat types.cl axpy.cl
    """
    from kargs.operations.diff import diff, diff_against

    report = Report(output_format, output, strict)
    if against is not None:
        # Exiting, rather than being killed, removes the revision's temporary copy.
        for each in signal.Signals:
            is_ending = each.name in ("SIGTERM", "SIGHUP", "SIGQUIT")
            if is_ending and signal.getsignal(each) == signal.SIG_DFL:
                signal.signal(each, lambda number, _: sys.exit(128 + number))
        report.run(batch, lambda findings: diff_against(batch, against, paths, findings, usage))
    old, new = paths[:1], paths[1:]
    if not new:
        raise click.UsageError("give OLD and NEW, or --against REVISION")
    if len(new) > 1 and not batch.inputs.concat:
        raise UsageError("NEW can be several paths only with --concat")
    if old == ("-",) and "-" in new:
        raise UsageError("only one of OLD and NEW can be stdin")
    report.run(batch, lambda findings: diff(batch, old, new, findings, usage))
