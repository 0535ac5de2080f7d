"""Which of a full parse's diagnostics concern only a function's body, and so no signature."""

import re
from collections.abc import Iterable

from kargs.frontend.parsed import Parsed
from kargs.inputs.c_text import COMMENT, LITERAL
from kargs.libclang import diagnostics, locations
from kargs.libclang.diagnostics import CXDiagnostic

_BROKEN_BRACES = ("expected '}'", "function definition is not allowed here")


def outside_bodies(
    full: Parsed, skipped: Parsed, skipped_found: Iterable[CXDiagnostic], is_well_formed: bool
) -> list[CXDiagnostic]:
    """The diagnostics of a full parse that matter to its signatures.

    `skipped_found` are those of a parse that skipped bodies. They come from outside bodies, or
    from the preprocessor. `is_well_formed` says that no bracket is known to be missing.
    """
    certain = {_identity(skipped, found) for found in skipped_found}
    return [
        found
        for found in full.diagnostics
        if _identity(full, found) in certain
        or not concerns_a_body(full, found)
        or _may_hide_a_declaration(full, found, is_well_formed)
    ]


def concerns_a_body(parsed: Parsed, found: CXDiagnostic) -> bool:
    """A warning also does if a body is its cause, as when it uses a function that is undefined."""
    causes = [] if diagnostics.is_error(found) else diagnostics.notes(found)
    return any(parsed.is_in_a_body(diagnostics.location(each)) for each in (found, *causes))


def has_unmatched_brackets(text: bytes) -> bool:
    """Clang skips a body with a stray `(` or `[` in silence, though no signature suffers.

    This catches that slip in the source's own text, so that the user hears of it.
    """

    def is_uneven(code: bytes) -> bool:
        return code.count(b"(") != code.count(b")") or code.count(b"[") != code.count(b"]")

    return is_uneven(text) and is_uneven(re.sub(COMMENT + b"|" + LITERAL, b"", text))


def _may_hide_a_declaration(parsed: Parsed, found: CXDiagnostic, is_well_formed: bool) -> bool:
    severity = diagnostics.severity(found)
    if severity != diagnostics.ERROR:
        return severity == diagnostics.FATAL
    if not is_well_formed and diagnostics.category(found) == "Parse Issue":
        return True
    message = diagnostics.message(found)
    if message == "expected expression":  # Clang says no more than this of a kernel in a body.
        text = locations.spelled_text(parsed.unit, diagnostics.location(found), 9)
        return text is None or re.match(rb"(__)?kernel\b", text) is not None
    return message.startswith(_BROKEN_BRACES)


def _identity(parsed: Parsed, found: CXDiagnostic) -> tuple[object, ...]:
    file, line, column, _ = locations.position(diagnostics.location(found))
    return file and parsed.place(file, line, column), column, diagnostics.message(found)
