"""The output of the commands whose result is findings: `check`, `diff`, `verify` and `test`."""

from collections.abc import Iterable, Mapping

import click

from kargs.commands import console
from kargs.display import report
from kargs.model import Diagnostic

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(report.FORMATS),
    default="text",
    help="Text, JSON, SARIF 2.1.0 or GitHub annotations.",
)


def emit(
    findings: Iterable[Diagnostic],
    output_format: str,
    output: str | None = None,
    rules: Mapping[str, str] | None = None,
    extra: Mapping[str, object] | None = None,
) -> list[Diagnostic]:
    """Write the findings and return them. Text goes to stdout as it comes.

    `rules` and `extra` are those of `report.render`, and are read after the last finding.
    """
    streamed = output_format == "text" and output in (None, "-")
    found = []
    for finding in findings:
        found.append(finding)
        if streamed:
            console.show([report.labelled(finding)], err=False)
    if not streamed:
        console.deliver(report.render(found, output_format, rules, extra), output)
    return found


def status(findings: Iterable[Diagnostic]) -> int:
    """Errors fail a run, and warnings do not."""
    return int(any(finding.severity == "error" for finding in findings))
