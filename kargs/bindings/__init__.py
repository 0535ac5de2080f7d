"""Host bindings: one plan of fields, padding and safe names, and a printer for each language."""

from collections.abc import Iterable
from importlib import import_module

from kargs.bindings.planner import make_plan
from kargs.errors import BuildError, UsageError
from kargs.model import Diagnostic, Program

LANGUAGES = ("c", "python", "rust")


def generate(
    programs: Iterable[Program], language: str, prefix: str = ""
) -> tuple[str, tuple[Diagnostic, ...]]:
    """The bindings' text, and a warning for each thing that the input leaves unknown."""
    if language not in LANGUAGES:
        raise UsageError(f"no bindings for '{language}': choose from {', '.join(LANGUAGES)}")
    if prefix and not (prefix.isascii() and prefix.isidentifier() and prefix[0] != "_"):
        raise UsageError(f"the prefix '{prefix}' is not a letter and then letters, digits or _")
    programs = list(programs)
    if errors := [error for program in programs for error in program.errors]:
        raise BuildError(errors)
    printer = import_module(f"kargs.bindings.{language}")
    plan = make_plan(programs, printer.LANGUAGE, prefix)
    return printer.render(plan), plan.warnings
