"""`kargs diff`"""

import sys

import click

from kargs.commands import console, findings, shared
from kargs.commands.inputs import Inputs
from kargs.display import report
from kargs.errors import UsageError
from kargs.model import Diagnostic, Program
from kargs.text import counted


@click.command("diff", cls=shared.ReadingCommand)
@click.argument("old", type=click.Path(readable=False))
@shared.paths_argument("NEW...")
@findings.format_option
@shared.output_option
def command(
    inputs: Inputs, old: str, paths: tuple[str, ...], output_format: str, output: str | None
) -> None:
    """Find changes that would break host code written for OLD.

    OLD and NEW are each a source file, a compiled module (.ll, .bc, .spv), a manifest, - for
    stdin, or a folder: its sources, or if it has none its compiled modules. Build options hold
    for both. Exits 1 for a break, or for an input with errors.

    \b
    Examples:
      kargs diff kernels.json kernels/
      kargs diff blur.cl shipped/blur.spv -DRADIUS=4
      kargs diff axpy.json --concat types.cl axpy.cl
    """
    from kargs.comparison.changes import RULES
    from kargs.comparison.programs import compare

    if len(paths) > 1 and not inputs.concat:
        raise UsageError("NEW can be several paths only with --concat")
    if old == "-" and "-" in paths:
        raise UsageError("only one of OLD and NEW can be stdin")
    notes: list[Diagnostic] = []
    before, after = (_side(inputs, side, notes) for side in ((old,), paths))
    if inputs.status:  # the kernels of a file that could not be opened would seem removed
        raise click.exceptions.Exit(inputs.status)
    rules = {name: rule.summary for name, rule in RULES.items()}
    found = findings.emit([*compare(before, after), *notes], output_format, output, rules)
    if output_format == "text":
        was, now = (sum(len(each.kernels) for each in side) for side in (before, after))
        counts = f"{counted(was, 'kernel')} in OLD, {now} in NEW"
        console.write(f"{counts}: {report.tally(found)}\n", sys.stderr)
    raise click.exceptions.Exit(findings.status(found))


def _side(inputs: Inputs, paths: tuple[str, ...], notes: list[Diagnostic]) -> list[Program]:
    from kargs.comparison.sides import suffixes_for, without_excluded

    suffixes, left_out = suffixes_for(paths[0], inputs.exclude)
    notes += left_out
    return without_excluded([each for _, each in inputs.read(paths, suffixes)], inputs.exclude)
