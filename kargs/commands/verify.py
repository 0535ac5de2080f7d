"""`kargs verify`"""

import sys
from collections.abc import Iterator
from functools import partial

import click

from kargs.commands import console, findings, on_driver, shared
from kargs.commands.inputs import Inputs
from kargs.display import report
from kargs.model import Diagnostic
from kargs.text import counted, printable


@click.command("verify", cls=on_driver.DriverCommand)
@shared.paths_argument("[PATH...]", required=False)
@click.option("--conformance", is_flag=True, help="Try generated kernels and the error returns.")
@findings.format_option
@shared.output_option
def command(
    inputs: Inputs,
    paths: tuple[str, ...],
    context: str | None,
    conformance: bool,
    output_format: str,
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
    if conformance == bool(paths):
        raise click.UsageError("give either a PATH or --conformance")
    if conformance:
        found, summary = _conformance(inputs, context, output_format, output)
    else:
        found, summary = _files(inputs, paths, context, output_format, output)
    if output_format == "text":
        console.write(f"{printable(summary)}: {report.tally(found)}\n", sys.stderr)
    raise click.exceptions.Exit(max(inputs.status, findings.status(found)))


def _files(
    inputs: Inputs, paths: tuple[str, ...], context: str | None, form: str, output: str | None
) -> tuple[list[Diagnostic], str]:
    from kargs.driver.verify import RULES, concluded, verify

    driver, totals = on_driver.start(inputs, context), {"file": 0, "kernel": 0, "argument": 0}

    def every_finding() -> Iterator[Diagnostic]:
        for request, result in on_driver.results(inputs, partial(verify, context), paths, output):
            verified = concluded(context, request, result)
            totals["file"] += 1
            totals["kernel"] += verified.kernels
            totals["argument"] += verified.arguments
            yield from verified.findings

    extra = {"driver": driver.summary(), "compared": totals}
    found = findings.emit(every_finding(), form, output, RULES, extra)
    files, kernels, arguments = (counted(number, noun) for noun, number in totals.items())
    return found, f"compared {arguments} of {kernels} in {files} on {driver}"


def _conformance(
    inputs: Inputs, context: str | None, form: str, output: str | None
) -> tuple[list[Diagnostic], str]:
    from kargs.driver.conformance import RULES, conformance, table

    driver = on_driver.start(inputs, context)
    rows = list(conformance(context, driver, inputs.template))
    found = [finding for row in rows for finding in row.findings]
    if form == "text":
        parts = [f"{printable(str(driver))}\n", table(rows), report.render(found)]
        console.deliver("\n".join(filter(None, parts)), output)
    else:
        sections = [{k: v for k, v in row._asdict().items() if k != "findings"} for row in rows]
        findings.emit(
            found, form, output, RULES, {"driver": driver.summary(), "sections": sections}
        )
    return found, f"tried {sum(row.tries for row in rows)} declarations and calls"
