"""Findings as SARIF 2.1.0, in the form that GitHub's code scanning accepts."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kargs import __version__
from kargs.diagnostics import GRAVEST_FIRST, Diagnostic
from kargs.display.repository_paths import repository_path
from kargs.rules import COMPILE, SOURCE_RULES, UNREAD_RULES, Rule

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_MOST_RESULTS = 25_000  # GitHub refuses a run that has more.
_HELP = {
    "error": "It fails the run.",
    "warning": "It fails the run only under --strict.",
    "note": "It never fails the run.",
}


def sarif(
    findings: Sequence[Diagnostic], rules: Mapping[str, Rule], subject: str
) -> dict[str, Any]:
    """GitHub refuses a result with no location, so one about the whole run is put at `subject`."""
    if len(findings) > _MOST_RESULTS:
        findings = _most_severe(findings)
    known = {rule.name: rule for rule in (*SOURCE_RULES, *UNREAD_RULES)} | dict(rules)
    first_findings = {finding.rule: finding for finding in reversed(findings)}
    described = [
        _descriptor(known.get(name) or _rule_of(finding))
        for name, finding in sorted(first_findings.items())
    ]
    run = {
        "tool": {"driver": {"name": "kargs", "version": __version__, "rules": described}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, subject) for finding in findings],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _most_severe(findings: Sequence[Diagnostic]) -> list[Diagnostic]:
    ranked = sorted(findings, key=lambda each: GRAVEST_FIRST.index(each.severity))
    message = f"only the {_MOST_RESULTS - 1} most severe of {len(findings)} findings are here"
    return [*ranked[: _MOST_RESULTS - 1], COMPILE.finding(message, severity="note")]


def _rule_of(finding: Diagnostic) -> Rule:
    """For a finding that no declared rule has made, such as one of Clang's warnings."""
    is_warning_flag = finding.rule.startswith("-W")
    summary = f"Clang's warning {finding.rule}." if is_warning_flag else "A fault in the input."
    return Rule(finding.rule, summary, finding.severity)


def _descriptor(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(rule.summary),
        "help": _message(f"{rule.summary} {_HELP[rule.severity]}"),
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Diagnostic, subject: str) -> dict[str, Any]:
    region = {"startLine": finding.line or 1, "startColumn": finding.character_column or 1}
    place = {"artifactLocation": {"uri": _uri(finding.path or subject)}, "region": region}
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(finding.message_and_hint),
        "locations": [{"physicalLocation": place}],
    }


def _message(text: str) -> dict[str, str]:
    """Braces are doubled, since single ones mark placeholders (section 3.11.5)."""
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _uri(path: str) -> str:
    relative = repository_path(path)
    return quote(os.fsencode(relative)) if relative else Path(os.path.abspath(path)).as_uri()
