"""Metadata in an LLVM module that cannot be right."""

from kargs.checks.rule import RULES
from kargs.frozen import replace
from kargs.model import Program
from kargs.rules import CONTRADICTORY_METADATA

RULES[CONTRADICTORY_METADATA.name] = CONTRADICTORY_METADATA


def with_contradictions_as_errors(program: Program) -> Program:
    """The reader only warns, since other commands can do without that metadata."""
    diagnostics = tuple(
        replace(each, severity="error") if each.rule == CONTRADICTORY_METADATA.name else each
        for each in program.diagnostics
    )
    return replace(program, diagnostics=diagnostics)
