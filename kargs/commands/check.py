"""`kargs check`"""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import click

from kargs.checks.job import CHECKED_SUFFIXES, Job
from kargs.checks.outcome import Outcome, Selection
from kargs.checks.rule import RULES, Sizes
from kargs.commands import console, findings, shared
from kargs.commands.inputs import Inputs
from kargs.display import report
from kargs.errors import UsageError
from kargs.inputs.request import Failure
from kargs.model import Diagnostic
from kargs.text import counted, printable

if TYPE_CHECKING:
    from kargs.inputs.settings import Settings


def _sizes(_: click.Context, __: click.Parameter, text: str | None) -> Sizes | None:
    if text is None:
        return None
    words = [word.strip() for word in text.replace("x", ",").split(",")]
    if text.startswith("0x") or not all(word.isdecimal() and len(word) < 40 for word in words):
        raise click.BadParameter(f"'{printable(text)}' is not a list of sizes, as in 64,64")
    return tuple(map(int, words))


def _list_rules(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        width = max(map(len, RULES))
        lines = [f"{name:{width}}  {RULES[name].summary}" for name in sorted(RULES)]
        if console.is_terminal(sys.stdout):
            columns, indent = shutil.get_terminal_size().columns, " " * (width + 2)
            columns = max(columns, 2 * len(indent))
            lines = [textwrap.fill(line, columns, subsequent_indent=indent) for line in lines]
        console.write("\n".join(lines) + "\n")
        ctx.exit()


@click.command("check", cls=shared.ReadingCommand, uses_device_limits=True)
@shared.paths_argument()
@findings.format_option
@shared.kernel_option
@click.option(
    "--global", "global_size", metavar="SIZES", callback=_sizes, help="A launch's global size."
)
@click.option("--local", "local_size", metavar="SIZES", callback=_sizes, help="Its local size.")
@click.option("--offset", "global_offset", metavar="SIZES", callback=_sizes, help="Its offset.")
@click.option("--select", metavar="RULES", multiple=True, help="Apply only these rules.")
@click.option("--ignore", metavar="RULES", multiple=True, help="Leave out these rules.")
@click.option(
    "--list-rules",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_rules,
    help="Show the rules and exit.",
)
@shared.output_option
def command(
    inputs: Inputs,
    paths: tuple[str, ...],
    output_format: str,
    kernel: tuple[str, ...],
    global_size: Sizes | None,
    local_size: Sizes | None,
    global_offset: Sizes | None,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    output: str | None,
) -> None:
    """Find build and launch failures before there is a device.

    Compiles whole files, and holds their kernels to a device's limits, or else to what the
    specification guarantees. Piglit's program tests are held to their kernels.

    \b
    Examples:
      kargs check kernels/ --device h200.json --format sarif -o kargs.sarif
      kargs check blur.cl --kernel blur --global 640,480 --local 16,16
    """
    job = Job.of(kernel, global_size, local_size, global_offset)
    outcome, given = Outcome(job), Selection.of(select, ignore)

    @cache
    def selection(settings: "Settings | None") -> Selection:
        if settings is None:
            return given
        try:
            saved = Selection.of(settings.select, settings.ignore)
        except UsageError as error:
            raise UsageError(f"{settings.path}: {error}") from None
        return given.over(saved)

    def every_finding() -> Iterator[Diagnostic]:
        for request, result in inputs.run(job.run, paths, CHECKED_SUFFIXES, bodies=True):
            for checked in () if isinstance(result, Failure) else result:
                inputs.note_includes(request, checked.includes)
            yield from outcome.add(request, result, selection(inputs.settings_of(request.path)))
        if not inputs.status:
            yield from outcome.end(given)
        elif output not in (None, "-"):  # a report that lacks a file must not replace the last one
            raise click.exceptions.Exit(inputs.status)

    summaries = {name: rule.summary for name, rule in RULES.items()}
    found = findings.emit(every_finding(), output_format, output, summaries)
    if output_format == "text" and outcome.files:
        console.write(_summary(job, outcome, found) + "\n", sys.stderr)
    raise click.exceptions.Exit(max(inputs.status, findings.status(found)))


def _summary(job: Job, outcome: Outcome, found: list[Diagnostic]) -> str:
    counts = f"{counted(outcome.kernels, 'kernel')} in {counted(outcome.files, 'file')}"
    summary = f"checked {counts}: {report.tally(found)}"
    may_fail = not outcome.all_clear or any("(CL_" in each.message for each in found)
    if job.global_size is not None and not may_fail:
        scope = "that could be checked" if outcome.has_gaps else "here"
        summary += f"\nnothing {scope} makes clEnqueueNDRangeKernel refuse the launch"
        if outcome.has_gaps:
            summary += ", but what was not checked still may"
        if outcome.lacks_device:
            summary += "; only --device gives the limits on work-groups"
    return summary
