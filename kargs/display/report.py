"""Findings as text, JSON, SARIF 2.1.0 or GitHub annotations."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from kargs.diagnostics import Diagnostic
from kargs.frozen import fields_of, replace
from kargs.rules import COMPILE, Rule
from kargs.text import counted, printable

FORMATS = ("text", "json", "sarif", "github")
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_GITHUB_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(
    findings: Sequence[Diagnostic],
    output_format: str,
    rules: Mapping[str, Rule] | None = None,
    details: Mapping[str, object] | None = None,
    subject: str = ".",
) -> str:
    """`details` are more keys for JSON. `rules`, and the path of the `subject`, are for SARIF."""
    if output_format == "text":
        return "".join(f"{labelled(finding)}\n" for finding in findings)
    if output_format == "github":
        return "".join(map(_annotation, findings))
    if output_format == "json":
        document = {"findings": list(map(fields_of, findings)), **(details or {})}
    else:
        from kargs.display.sarif import sarif

        document = sarif(findings, rules or {}, subject)
    return json.dumps(document, indent=2) + "\n"


def labelled(finding: Diagnostic) -> Diagnostic:
    """The finding with its rule at the end of the message, where Clang puts a warning's flag."""
    if finding.rule == COMPILE.name:
        return finding
    return replace(finding, message=f"{finding.message} [{finding.rule}]")


def tally(findings: Iterable[Diagnostic]) -> str:
    """As in "2 errors, 1 warning"."""
    counts = Counter(finding.severity for finding in findings)
    parts = [counted(counts[each], each) for each in ("error", "warning") if counts[each]]
    return ", ".join(parts) or "no errors or warnings"


def _annotation(finding: Diagnostic) -> str:
    from kargs.display.repository_paths import repository_path

    properties = {
        "file": finding.path and (repository_path(finding.path) or os.path.normpath(finding.path)),
        "line": finding.line,
        "col": finding.character_column,
        "title": finding.rule,
    }
    listed = ",".join(
        f"{name}={printable(str(value)).translate(_GITHUB_PROPERTY)}"
        for name, value in properties.items()
        if value
    )
    message = finding.message_and_hint.translate(_GITHUB_MESSAGE)
    return f"::{_GITHUB_LEVELS[finding.severity]} {listed}::{message}\n"
