"""Clang's diagnostics as `model.Diagnostic`, and which of them put the signatures in doubt."""

import re
from collections.abc import Iterable, Iterator

from kargs.frontend.hints import hint
from kargs.frontend.parsed import Parsed
from kargs.frozen import replace
from kargs.libclang import diagnostics, locations
from kargs.libclang.diagnostics import CXDiagnostic
from kargs.model import Diagnostic, Severity
from kargs.text import LONGEST_QUOTED_LINE, quoted_line

MOST_OF_A_SEVERITY = 50
_ABOUT_ASSEMBLY = r"identifier 'asm'|\b(in|inline) asm\b|inline assembly|\basm(-specifier| operand)"
_BROKEN_BRACES = ("expected '}'", "function definition is not allowed here")


def outside_bodies(full: Parsed, skipped: Parsed, balanced: bool) -> Iterator[CXDiagnostic]:
    """The diagnostics of a full parse, less those that concern only a function's body.

    Whatever the parse that skipped bodies found too is outside them, or the preprocessor's.
    `balanced` is whether the text's brackets match, comments aside but `#if` and macros unheeded.
    """
    certain = {_identity(skipped, found) for found in skipped.diagnostics}
    for found in full.diagnostics:
        if (
            _identity(full, found) in certain
            or not _in_body(full, found)
            or _hides_the_end_of_a_body(full, found, balanced)
        ):
            yield found


def _hides_the_end_of_a_body(parsed: Parsed, found: CXDiagnostic, balanced: bool) -> bool:
    if diagnostics.severity(found) != diagnostics.ERROR:
        return diagnostics.severity(found) == diagnostics.FATAL
    message = diagnostics.message(found)
    if message == "expected expression":  # which is all that Clang says of a kernel in a body
        file, _, _, offset = locations.spelling_position(diagnostics.location(found))
        if not file or re.match(
            rb"(__)?kernel\b", locations.file_contents(parsed.unit, file, offset, offset + 9)
        ):
            return True
    is_syntax = not balanced and diagnostics.category(found) == "Parse Issue"
    return is_syntax or message.startswith(_BROKEN_BRACES)


def report(parsed: Parsed, found: Iterable[CXDiagnostic], language: str) -> tuple[Diagnostic, ...]:
    reported: list[Diagnostic] = []
    counts: dict[Severity, int] = {"error": 0, "warning": 0}
    hints: set[str | None] = set()
    has_assembly = False
    for each in found:
        severity: Severity = (
            "error" if diagnostics.severity(each) >= diagnostics.ERROR else "warning"
        )
        if severity == "error" and re.search(_ABOUT_ASSEMBLY, diagnostics.message(each)):
            if not has_assembly:  # one stands for all, or they would crowd out real errors
                reported.append(replace(_converted(parsed, each, severity), rule="vendor-assembly"))
            has_assembly = True
            continue
        counts[severity] += 1
        if counts[severity] <= MOST_OF_A_SEVERITY:
            first = _converted(parsed, each, severity)
            cure = hint(first.message, first.source_line, language) if severity == "error" else None
            if cure not in hints:
                hints.add(cure)
                first = replace(first, hint=cure)
            reported += [first, *(_converted(parsed, n, "note") for n in diagnostics.notes(each))]
    for severity, count in counts.items():
        if count > MOST_OF_A_SEVERITY:
            message = f"only the first {MOST_OF_A_SEVERITY} of {count} {severity}s are shown"
            reported.append(Diagnostic("note", "compile", message, parsed.source.paths[0]))
    return tuple(reported)


def _converted(parsed: Parsed, found: CXDiagnostic, severity: Severity) -> Diagnostic:
    rule = diagnostics.option(found) or "compile"
    diagnostic = Diagnostic(severity, rule, diagnostics.message(found), parsed.source.paths[0])
    file, line, column, offset = locations.position(diagnostics.location(found))
    if not file:
        return diagnostic
    path, line = parsed.place(file, line, column)
    start = offset - column + 1
    text = locations.file_contents(parsed.unit, file, start, start + LONGEST_QUOTED_LINE + 1)
    text = re.split(rb"[\r\n]", text, maxsplit=1)[0]
    shown = quoted_line(text)
    return replace(diagnostic, path=path, line=line, column=column, source_line=shown)


def _identity(parsed: Parsed, found: CXDiagnostic) -> tuple[object, ...]:
    file, line, column, _ = locations.position(diagnostics.location(found))
    return file and parsed.place(file, line, column), column, diagnostics.message(found)


def _in_body(parsed: Parsed, found: CXDiagnostic) -> bool:
    location = diagnostics.location(found)
    before, bodies = locations.is_before, parsed.bodies
    if not locations.position(location)[0]:
        return False
    low, high = 0, len(bodies)
    while low < high:  # the last body to start at or before it
        middle = (low + high) // 2
        low, high = (low, middle) if before(location, bodies[middle][0]) else (middle + 1, high)
    return low > 0 and not before(bodies[low - 1][1], location)
