"""Calls of functions that Clang has no declaration for, and that a driver builds all the same.

The source is compiled again with a macro in place of each such function. If that leaves no error,
Clang's first errors become warnings.
"""

import re

from kargs.bodies import Bodies
from kargs.checks.compilers.built_ins import UNKNOWN_NAME
from kargs.checks.compilers.strictness import UNPORTABLE_CODE
from kargs.frozen import replace
from kargs.inputs.compilers import LATER_BUILT_INS
from kargs.inputs.device import Device
from kargs.inputs.prepare import UNOPTIMIZED, Parse, Prepared
from kargs.model import Diagnostic, Program

# This is what C89 makes of a call with no declaration. A macro does not expand within itself.
_IMPLICIT = "-D{0}(...)=({{ __VA_ARGS__; int {0}(void); {0}(); }})"


def with_tolerated_calls(
    program: Program, device: Device, prepared: Prepared, options: tuple[str, ...], parse: Parse
) -> Program:
    """The program as the device builds it, or unchanged if any of its errors stands."""
    first_errors: dict[str, Diagnostic] = {}
    for error in program.errors:
        if not (name := _function_called(error)):
            return program
        first_errors.setdefault(name, error)
    later = [name for name in first_errors if _has_built_in(device, program, name)]
    implicit = [name for name in first_errors if name not in later]
    if not first_errors or (implicit and not _allows_implicit_calls(device, options)):
        return program

    macros = [f"-D{LATER_BUILT_INS[name].stand_in}" for name in later]
    macros += map(_IMPLICIT.format, implicit)
    built = parse(prepared.source, (*options, *macros))
    if built.errors or not built.bodies or _reached_names(built.bodies).intersection(implicit):
        return program
    warnings = tuple(
        replace(
            error,
            severity="warning",
            rule=UNPORTABLE_CODE.name,
            message=_why_it_builds(name, device, is_built_in=name in later),
            hint="pass -cl-std=CL2.0 or CL3.0" if name in later else error.hint,
        )
        for name, error in first_errors.items()
    )
    # Any other warning may be about a macro's own text, and the first parse had the rest.
    others = tuple(each for each in program.diagnostics if each.severity == "warning")
    # The rule `undefined-function` is not to report these a second time.
    functions = tuple(
        replace(each, definition="in-driver") if each.name in implicit else each
        for each in built.bodies.functions
    )
    return replace(
        built,
        bodies=replace(built.bodies, functions=functions),
        diagnostics=others + warnings,
        build=program.build,
        includes=program.includes,
    )


def _function_called(error: Diagnostic) -> str | None:
    found = re.match(UNKNOWN_NAME, error.message)
    if not (found and found[0].startswith("use of undeclared")):
        return None
    is_variable = re.search(rf"\b{found[1]}\b(?!\s*\()", error.source_line or "")
    return None if is_variable else found[1]


def _has_built_in(device: Device, program: Program, name: str) -> bool:
    is_probed = name in LATER_BUILT_INS and program.build.language == "CL1.2"
    return is_probed and name in device.compiler.accepted


def _allows_implicit_calls(device: Device, options: tuple[str, ...]) -> bool:
    """The compiler warns of such a call, and only its optimizer removes the caller."""
    is_strict = "-Werror" in options or UNOPTIMIZED in options
    return bool(device.accepts("unreached-undeclared-function")) and not is_strict


def _reached_names(bodies: Bodies) -> set[str]:
    return {bodies.functions[each].name for each in bodies.reached_from(bodies.kernels.values())}


def _why_it_builds(name: str, device: Device, is_built_in: bool) -> str:
    if is_built_in:
        return f"{device.name} has '{name}' under CL1.2, but it came with OpenCL C 2.0"
    return f"'{name}' is not declared; {device.name} builds this only as no kernel reaches the call"
