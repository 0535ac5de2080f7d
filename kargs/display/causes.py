"""Findings for people: each cause once, with a count, and the gravest and widest first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from kargs import rules
from kargs.diagnostics import GRAVEST_FIRST, Diagnostic
from kargs.frozen import replace
from kargs.text import MOST_LISTED, counted, listed

_MOST_NOTES = 4
_MOST_ALIKE_WARNINGS = 5


class Cause:
    """Findings that one change would cure. Only the first is shown in full."""

    def __init__(self, first: Diagnostic, notes: Sequence[Diagnostic]) -> None:
        self.first, self.notes = first, notes[:_MOST_NOTES]
        self.findings: list[Diagnostic] = []
        self.programs: dict[str, None] = {}
        """The titles of the programs that have it, in order."""

    @property
    def others(self) -> str | None:
        """The note that counts its other findings, which are not shown."""
        first, more = self.first, len(self.findings) - 1
        said = f"{counted(more, f'more {first.severity}')} with this cause"
        if len(self.programs) > 1:
            files = f"{len(self.programs)} files: {listed(self.programs)}"
            is_counted = more and first.severity != "note"
            return f"{said}, in {files}" if is_counted else f"this holds for {files}"
        if self.programs and first.path not in self.programs:
            program = listed(self.programs)
            return f"{said}, in {program}" if more else f"this holds for {program}"
        if not more:
            return None
        if all(each.path == first.path and each.line for each in self.findings):
            lines = dict.fromkeys(str(each.line) for each in self.findings[1:])
            return f"{said}, on line{'s' if len(lines) > 1 else ''} {listed(lines)}"
        return f"{said}, at {listed(dict.fromkeys(map(_place, self.findings[1:])))}"


def by_cause(
    findings: Iterable[Diagnostic], programs: Mapping[Diagnostic, Iterable[str]]
) -> list[Cause]:
    """In the order of the findings. `programs` has the titles of those that have each."""
    groups = rules.with_notes(findings)
    alike = Counter((first.rule, first.hint) for first, *_ in groups if first.severity == "warning")
    causes: dict[object, Cause] = {}
    for first, *notes in groups:
        key = first.severity, _cause_key(first, alike[first.rule, first.hint])
        if key not in causes:
            causes[key] = Cause(first, notes)
        cause = causes[key]
        cause.findings.append(first)
        cause.programs |= dict.fromkeys(programs.get(first, ()))
    return list(causes.values())


def ranked(causes: Iterable[Cause]) -> list[Cause]:
    """Errors come first. A driver prints Clang's warnings too, so those follow the rules' own."""

    def rank(cause: Cause) -> tuple[int, bool, int]:
        first = cause.first
        is_clangs_warning = first.severity == "warning" and rules.is_from_clang(first)
        return GRAVEST_FIRST.index(first.severity), is_clangs_warning, -max(len(cause.programs), 1)

    return sorted(causes, key=rank)


def for_text(causes: Iterable[Cause]) -> Iterator[Diagnostic]:
    for cause in causes:
        yield from (cause.first, *cause.notes)
        if others := cause.others:
            yield _note(others)


def for_annotations(causes: Sequence[Cause]) -> Iterator[Diagnostic]:
    """GitHub shows only a step's first ten errors, so each cause comes before any is repeated.

    What Clang repeats is then marked once in each file, and what a rule finds at every place.
    """
    for cause in causes:
        others = f" ({cause.others})" if cause.others else ""
        yield replace(cause.first, message=cause.first.message + others)
        yield from cause.notes
    for cause in causes:
        marked = {cause.first.path}
        for each in cause.findings[1:]:
            if each.path not in marked or not (each.cause or rules.is_from_clang(each)):
                marked.add(each.path)
                yield each


def unnamed_failures(causes: Sequence[Cause]) -> list[Diagnostic]:
    """A note for the programs with errors that the lists of the causes have no room for."""
    # The findings about host code belong to no program.
    failing = [
        list(cause.programs) or [each.path for each in cause.findings if each.path]
        for cause in causes
        if cause.first.severity == "error"
    ]
    named = {title for titles in failing for title in titles[:MOST_LISTED]}
    rest = sorted({title for titles in failing for title in titles} - named)
    return [_note(f"these fail too, for the causes above: {', '.join(rest)}")] if rest else []


def _cause_key(finding: Diagnostic, count_with_its_hint: int) -> object:
    """The same words, such as "expected ';'", do not make two errors one: the line must match."""
    if finding.cause:
        return finding.cause
    if finding.severity == "warning" and rules.is_from_clang(finding):
        return finding.rule, finding.message
    is_common = finding.hint and count_with_its_hint > _MOST_ALIKE_WARNINGS
    if finding.severity == "warning" and is_common:
        return finding.rule, finding.hint
    if finding.line and (finding.severity == "note" or not finding.source_line):
        return finding
    return finding.rule, finding.message, finding.hint, finding.source_line


def _place(finding: Diagnostic) -> str:
    return ":".join(str(part) for part in (finding.path, finding.line) if part)


def _note(message: str) -> Diagnostic:
    return rules.COMPILE.finding(message, severity="note")
