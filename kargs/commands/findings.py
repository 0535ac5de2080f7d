"""The commands whose result is findings: `check`, `diff`, `verify` and `test`."""

import sys
from collections.abc import Callable
from typing import NoReturn

import click

from kargs.commands import console, shared
from kargs.commands.shared import Callback
from kargs.diagnostics import Diagnostic
from kargs.display import report
from kargs.frozen import Frozen
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings, Summary
from kargs.rules import COMPILE
from kargs.text import printable


def report_options(callback: Callback) -> Callback:
    """The options that make up a `Report`."""
    callback = shared.output_option(callback)
    callback = click.option("--strict", is_flag=True, help="Fail for warnings too.")(callback)
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(report.FORMATS),
        default="text",
        help="Text, JSON, SARIF 2.1.0 or GitHub annotations.",
    )(callback)


class Report(Frozen):
    """How and where the findings are wanted."""

    output_format: str
    output: str | None
    strict: bool

    def run(
        self,
        batch: Batch,
        operation: Callable[[Findings], Summary],
        streams: bool = True,
        summary_is_result: bool = False,
        by_cause: bool = False,
    ) -> NoReturn:
        """Run an operation, write what it finds, and exit. Text for stdout goes out as it comes.

        With `by_cause`, text and annotations wait for the end, and give each cause once.
        """
        to_file = shared.is_file(self.output)
        is_text = self.output_format == "text"
        streams = streams and is_text and not to_file
        by_cause = by_cause and self.output_format in ("text", "github")

        def show(finding: Diagnostic) -> None:
            if finding in batch.path_errors:
                console.show(finding)
            elif streams and not by_cause:
                console.show(report.labelled(finding), sys.stdout)

        findings = Findings(show)
        summary = operation(findings)
        shown = findings.all
        if by_cause:
            shown = _by_cause(findings, batch.path_errors if streams else [], is_text)
            for each in shown if streams else ():
                console.show(report.labelled(each), sys.stdout)
        # A report that lacks a file must not replace the last one.
        if not streams and not (to_file and batch.path_errors):
            subject = next(iter(batch.files_read), ".")
            text = report.render(shown, self.output_format, summary.rules, summary.details, subject)
            parts = [summary.table if is_text else "", text]
            shared.deliver(batch, "\n".join(filter(None, parts)), self.output)
        # Annotations and SARIF have no place for the count of host calls that were not checked.
        if is_text or ("host" in summary.details and self.output_format != "json"):
            lines = "".join(f"{printable(line)}\n" for line in summary.text.split("\n"))
            is_result = summary_is_result and is_text and not to_file
            console.write(lines, sys.stdout if is_result else sys.stderr)
        has_warnings = any(finding.severity == "warning" for finding in findings.all)
        shared.finish(batch, findings.has_errors or (self.strict and has_warnings))


def _by_cause(
    findings: Findings, already_shown: list[Diagnostic], is_text: bool
) -> list[Diagnostic]:
    """The findings with each cause once, as text or as annotations."""
    if not findings.all:
        return []
    from kargs.display import causes

    rest = (each for each in findings.unattributed if each not in already_shown)
    found = causes.ranked(causes.by_cause(rest, findings.programs))
    shown = [*(causes.for_text if is_text else causes.for_annotations)(found)]
    shown += causes.unnamed_failures(found)
    if is_text and any(len(each.findings) > 1 for each in found):
        message = "each cause is shown once; --show-all lists every finding"
        shown.append(COMPILE.finding(message, severity="note"))
    return shown
