"""Clang's diagnostics as `model.Diagnostic`."""

import re
from collections.abc import Iterable, Iterator

from kargs import rules
from kargs.frontend.parsed import Parsed
from kargs.frozen import replace
from kargs.libclang import diagnostics, locations
from kargs.libclang.diagnostics import CXDiagnostic
from kargs.model import Diagnostic, Severity
from kargs.text import LONGEST_QUOTED_LINE, quoted_line

MOST_OF_A_SEVERITY = 50


def report(parsed: Parsed, found: Iterable[CXDiagnostic], language: str) -> tuple[Diagnostic, ...]:
    """Each with its notes and a hint. One error stands for all those about inline assembly."""
    reported: list[Diagnostic] = []
    counts: dict[Severity, int] = {"error": 0, "warning": 0}
    explainer = None
    has_assembly = False
    for each in found:
        severity: Severity = "error" if diagnostics.is_error(each) else "warning"
        if is_about_assembly(parsed, each):
            if not has_assembly:
                first = _converted(parsed, each, severity)
                reported.append(replace(first, rule=rules.VENDOR_ASSEMBLY.name))
            has_assembly = True
            continue
        counts[severity] += 1
        if counts[severity] > MOST_OF_A_SEVERITY:
            continue
        first = _converted(parsed, each, severity)
        if severity == "error" or first.rule in ("-Wcomment", "-Wimplicit-int"):
            from kargs.frontend.hints import Explainer

            explainer = explainer or Explainer(parsed, language)
            first = explainer.explained(first, diagnostics.location(each))
        reported += [first, *_notes(parsed, each)]
    for severity, count in counts.items():
        if count > MOST_OF_A_SEVERITY:
            message = f"only the first {MOST_OF_A_SEVERITY} of {count} {severity}s are shown"
            note = rules.COMPILE.finding(message, parsed.source.paths[0], severity="note")
            cause = rules.MORE_ERRORS if severity == "error" else rules.MORE_WARNINGS
            reported.append(replace(note, cause=cause))
    return tuple(reported)


def is_about_assembly(parsed: Parsed, found: CXDiagnostic) -> bool:
    """Whether it is an error that a vendor's compiler, with its own assembly, need not share."""
    if not diagnostics.is_error(found):
        return False
    return diagnostics.category(found) == "Inline Assembly Issue" or is_at_asm(parsed, found)


def is_at_asm(parsed: Parsed, found: CXDiagnostic) -> bool:
    """Whether Clang stumbled on the word `asm`. In OpenCL it knows only `__asm__`."""
    if diagnostics.category(found) not in ("Parse Issue", "Semantic Issue"):
        return False
    text = locations.spelled_text(parsed.unit, diagnostics.location(found), 80)
    if text is None:  # The word is in an option's macro.
        return diagnostics.message(found) == "use of undeclared identifier 'asm'"
    return re.match(rb"\s*asm\b", text) is not None


def _notes(parsed: Parsed, found: CXDiagnostic) -> Iterator[Diagnostic]:
    """A built-in has dozens of overloads and no place of its own, so one candidate is enough."""
    own, candidates = locations.position(diagnostics.location(found)), set()
    is_repeated = False
    for note in diagnostics.notes(found):
        message = diagnostics.message(note)
        if message.startswith(("candidate function", "possible target")):
            place = locations.position(diagnostics.location(note))
            is_repeated = place in candidates or (":" not in message and place == own)
            candidates.add(place)
        if not is_repeated:
            yield _converted(parsed, note, "note")


def _converted(parsed: Parsed, found: CXDiagnostic, severity: Severity) -> Diagnostic:
    rule = diagnostics.option(found) or rules.COMPILE.name
    message = diagnostics.message(found)
    file, line, column, offset = locations.position(diagnostics.location(found))
    if not file:
        return Diagnostic(severity, rule, message, parsed.source.paths[0])
    path, line = parsed.place(file, line, column)
    start = offset - column + 1
    text = locations.file_contents(parsed.unit, file, start, start + LONGEST_QUOTED_LINE + 1)
    text = re.split(rb"[\r\n]", text, maxsplit=1)[0]
    return Diagnostic(severity, rule, message, path, line, column, quoted_line(text))
