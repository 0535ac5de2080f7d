"""Findings as text, JSON, SARIF 2.1.0 or GitHub annotations."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kargs import __version__
from kargs.errors import UsageError
from kargs.frozen import fields_of, replace
from kargs.model import Diagnostic
from kargs.text import counted, printable

FORMATS = ("text", "json", "sarif", "github")
_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_GITHUB_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(
    findings: Iterable[Diagnostic],
    output_format: str = "text",
    rules: Mapping[str, str] | None = None,
    extra: Mapping[str, object] | None = None,
) -> str:
    """`rules` says in a sentence what each rule finds, for SARIF. `extra` joins the JSON."""
    findings = list(findings)
    if output_format == "text":
        return "".join(f"{labelled(finding)}\n" for finding in findings)
    if output_format == "github":
        return "".join(map(_annotation, findings))
    if output_format == "json":
        return _json({"findings": [fields_of(finding) for finding in findings], **(extra or {})})
    if output_format == "sarif":
        return _json(_sarif(findings, rules or {}))
    raise UsageError(f"unknown format '{output_format}'; use {', '.join(FORMATS)}")


def labelled(finding: Diagnostic) -> Diagnostic:
    """The finding with its rule at the end of the message, where Clang puts a warning's flag."""
    if finding.rule == "compile":
        return finding
    return replace(finding, message=f"{finding.message} [{finding.rule}]")


def tally(findings: Iterable[Diagnostic]) -> str:
    """As in "2 errors, 1 warning"."""
    counts = Counter(finding.severity for finding in findings)
    parts = [counted(counts[each], each) for each in ("error", "warning") if counts[each]]
    return ", ".join(parts) or "no errors or warnings"


def _json(document: Mapping[str, object]) -> str:
    return json.dumps(document, indent=2) + "\n"


def _text(finding: Diagnostic) -> str:
    hint = f"\nhint: {printable(finding.hint)}" if finding.hint else ""
    return printable(finding.message) + hint


def _character_column(finding: Diagnostic) -> int | None:
    """Clang counts columns in bytes, and editors in characters."""
    if not (finding.column and finding.source_line):
        return finding.column
    before = finding.source_line.encode(errors="surrogateescape")[: finding.column - 1]
    return finding.column - len(before) + len(before.decode(errors="surrogateescape"))


def _annotation(finding: Diagnostic) -> str:
    properties = {
        "file": finding.path,
        "line": finding.line,
        "col": _character_column(finding),
        "title": finding.rule,
    }
    listed = ",".join(
        f"{name}={printable(str(value)).translate(_GITHUB_PROPERTY)}"
        for name, value in properties.items()
        if value
    )
    message = _text(finding).translate(_GITHUB_MESSAGE)
    return f"::{_GITHUB_LEVELS[finding.severity]} {listed}::{message}\n"


def _sarif(findings: Sequence[Diagnostic], rules: Mapping[str, str]) -> dict[str, Any]:
    described = [
        {"id": name} | ({"shortDescription": {"text": rules[name]}} if name in rules else {})
        for name in sorted({finding.rule for finding in findings})
    ]
    run = {
        "tool": {"driver": {"name": "kargs", "version": __version__, "rules": described}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding) for finding in findings],
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Diagnostic) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": _text(finding)},
    }
    if finding.path:
        place: dict[str, Any] = {"artifactLocation": {"uri": _uri(finding.path)}}
        if finding.line:
            column = _character_column(finding)
            place["region"] = {"startLine": finding.line, "startColumn": column or 1}
        result["locations"] = [{"physicalLocation": place}]
    return result


def _uri(path: str) -> str:
    from pathlib import Path
    from urllib.parse import quote

    if os.path.isabs(path):
        return Path(path).as_uri()
    return quote(os.fsencode(Path(path).as_posix()))
