"""Host bindings: one plan of fields, padding and safe names, and a printer for each language."""

import warnings
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from kargs.bindings.plan import make_plan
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


def bindgen(program: Program | Iterable[Program], language: str, *, prefix: str = "") -> str:
    """What `kargs bindgen` writes for one program or several, in `c`, `python` or `rust`."""
    text, unknowns = generate(
        [program] if isinstance(program, Program) else program, language, prefix
    )
    for unknown in unknowns:
        warnings.warn(str(unknown), stacklevel=2)
    return text


def bind(program: Program | Iterable[Program]) -> ModuleType:
    """The module that `kargs bindgen --lang python` would write, ready to use.

    module = kargs.bind(kargs.loads(source, options))
    kernels = module.Kernels(pyopencl.Program(context, source).build(options))
    """
    module = ModuleType("kargs_bindings")
    code = compile(bindgen(program, "python"), "<kargs bindings>", "exec")
    try:
        exec(code, vars(module))
    except ModuleNotFoundError as error:
        raise UsageError(f"bind needs {error.name}: pip install 'kargs[driver]'") from None
    return module
