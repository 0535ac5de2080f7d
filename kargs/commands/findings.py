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
    ) -> NoReturn:
        """Run an operation, write what it finds, and exit. Text for stdout goes out as it comes."""
        to_file = shared.is_file(self.output)
        is_text = self.output_format == "text"
        streams = streams and is_text and not to_file

        def show(finding: Diagnostic) -> None:
            if finding in batch.path_errors:
                console.show(finding)
            elif streams:
                console.show(report.labelled(finding), sys.stdout)

        findings = Findings(show)
        summary = operation(findings)
        # A report that lacks a file must not replace the last one.
        if not streams and not (to_file and batch.path_errors):
            subject = next(iter(batch.files_read), ".")
            text = report.render(
                findings.all, self.output_format, summary.rules, summary.details, subject
            )
            parts = [summary.table if is_text else "", text]
            shared.deliver(batch, "\n".join(filter(None, parts)), self.output)
        if is_text:
            lines = "".join(f"{printable(line)}\n" for line in summary.text.split("\n"))
            console.write(lines, sys.stdout if summary_is_result and not to_file else sys.stderr)
        has_warnings = any(finding.severity == "warning" for finding in findings.all)
        shared.finish(batch, findings.has_errors or (self.strict and has_warnings))
