"""Bringing the result of a first parse in line with a driver, by parsing again where needed."""

import re
from collections.abc import Iterator
from functools import partial

from kargs.checks.compilers import strictness, undeclared, vendors
from kargs.checks.compilers.built_ins import BuiltIns
from kargs.checks.compilers.lacking import with_lacking_types_blamed
from kargs.frozen import replace
from kargs.inputs.device import Device
from kargs.inputs.device_options import PRELUDE, is_internal
from kargs.inputs.files import read_or_empty
from kargs.inputs.options import LANGUAGES
from kargs.inputs.prepare import Parse, Prepared
from kargs.inputs.request import Request
from kargs.model import Diagnostic, Program
from kargs.rules import UNSUPPORTED_TYPE, is_from_clang

_VARIADIC_MACRO = rb"#[ \t]*define[ \t]+\w+\([^)]*\.\.\."
_INT64_USE = "macro '__kargs_int64' has been marked as deprecated"


def reconsidered(
    program: Program, request: Request, prepared: Prepared, parse: Parse, clang_headers: str
) -> Program:
    device, options = request.device, prepared.options()
    recorded = replace(program.build, options=tuple(o for o in options if not is_internal(o)))
    built_ins = BuiltIns(clang_headers, options)
    leniency = strictness.lenient_options(program, device) + vendors.lenient_options(program)
    full_header = built_ins.might_declare(program.errors) or _redefines(program, device, built_ins)
    as_built = leniency + prepared.options(full_header=full_header)
    diagnose = partial(parse, prepared.source, only_diagnostics=True)
    if leniency or full_header:
        # Reading kernels beside the full header is slow, and needless if it cures nothing.
        again = diagnose(as_built) if program.errors and not leniency else None
        if again is not None and again.errors == program.errors:
            program = replace(program, diagnostics=again.diagnostics)
        else:
            program = parse(prepared.source, as_built)
    includes = tuple(path for path in program.includes if path != PRELUDE)
    found = built_ins.with_hints(program.diagnostics, device)
    found = vendors.without_errors_about_their_names(found, options, built_ins)
    program = replace(program, diagnostics=found, build=recorded, includes=includes)
    if device is None:
        more = vendors.two_vendors(program, prepared, parse, _texts(request, program))
        return replace(program, diagnostics=found + more)

    if request.bodies:
        program = undeclared.with_tolerated_calls(program, device, prepared, as_built, parse)
    found = tuple(_in_terms_of(device, program.diagnostics))
    if request.bodies:
        found = with_lacking_types_blamed(found, device, prepared, parse)
    as_listed = leniency + prepared.options(as_listed=True, full_header=full_header)
    if failure := next(filter(_stops_the_build, found), None):
        specified = f"-cl-std={device.specified_language}"
        has_own_default = specified in as_listed and specified not in as_built
        if has_own_default and not failure.hint and not diagnose(as_listed).errors:
            hint = f"this driver's default is {program.build.language}; it builds under {specified}"
            found = tuple(replace(each, hint=hint) if each is failure else each for each in found)
    elif request.bodies:
        found += tuple(_variadic_macros(device, program, request, prepared, parse))
        if as_listed != as_built:
            found += tuple(_not_promised(device, program, diagnose(as_listed)))
    return replace(program, diagnostics=found)


def _redefines(program: Program, device: Device | None, built_ins: BuiltIns) -> bool:
    """Whether it defines a built-in's name, which only the full header would object to."""
    if not (program.bodies and device and device.accepts("redefined-built-in") is False):
        return False
    kernels = program.bodies.kernels
    defined = (each.name for each in program.bodies.functions if each.definition != "in-driver")
    return any(name not in kernels and built_ins.knows(name) for name in defined)


def _stops_the_build(found: Diagnostic) -> bool:
    return found.severity == "error" and (
        is_from_clang(found) or found.rule == UNSUPPORTED_TYPE.name
    )


def _texts(request: Request, program: Program) -> Iterator[bytes]:
    yield from (file.data for file in request.files)
    yield from (read_or_empty(path, request.limits).data for path in program.includes)


def _in_terms_of(device: Device, found: tuple[Diagnostic, ...]) -> Iterator[Diagnostic]:
    """Each error about a type that the device lacks says so. The prelude goes unmentioned."""
    has_int64_error = False
    for each in found:
        if each.message == _INT64_USE:
            if not has_int64_error:  # One stands for all.
                message = f"{device.name} lacks cles_khr_int64, and so has no 64-bit integers"
                hint = "put this code under `#ifdef __opencl_c_int64`"
                yield replace(
                    each, severity="error", rule=UNSUPPORTED_TYPE.name, message=message, hint=hint
                )
            has_int64_error = True
        elif each.severity == "error" or each.path != PRELUDE:
            yield device.explained(each)


def _variadic_macros(
    device: Device, program: Program, request: Request, prepared: Prepared, parse: Parse
) -> Iterator[Diagnostic]:
    """Clang 22 mentions them only among all its pedantic warnings."""
    if (
        device.accepts("variadic-macro") is not False
        or LANGUAGES[str(program.build.language)] > 200
    ):
        return
    if any(re.search(_VARIADIC_MACRO, text) for text in _texts(request, program)):
        pedantic = (*prepared.options(), "-Wpedantic")
        for found in parse(prepared.source, pedantic, only_diagnostics=True).diagnostics:
            if strictness.construct_of(found) == "variadic-macro":
                yield found


def _not_promised(device: Device, program: Program, as_listed: Program) -> Iterator[Diagnostic]:
    """One warning for each cause of the errors that only the device's description leads to."""
    known = {
        (each.path, each.line)
        for each in program.diagnostics
        if each.severity == "error" or each.rule == strictness.UNPORTABLE_CODE.name
    }
    errors = [each for each in as_listed.errors if (each.path, each.line) not in known]
    errors = list(filter(is_from_clang, errors))
    lacked = next(filter(device.lacked_by, errors), None)
    if lacked:
        extension = device.lacked_by(lacked)
        message = f"{device.name} builds this without listing {extension}, so it is not portable"
        hint = f"a device that lacks {extension} may refuse it"
        lacked = replace(lacked, cause=extension)
        yield replace(
            lacked, severity="warning", rule=UNSUPPORTED_TYPE.name, message=message, hint=hint
        )
    # After an unknown type, Clang's other errors may be no more than its consequences.
    if errors and errors[0] is not lacked:
        first, language = errors[0], as_listed.build.language
        message = f"{device.name} need not build this under {language}, so it is not portable"
        yield replace(
            first,
            severity="warning",
            rule=strictness.UNPORTABLE_CODE.name,
            message=f"{message}: {first.message}",
            hint=_portability_hint(program, as_listed),
        )


def _portability_hint(program: Program, as_listed: Program) -> str:
    if program.build.language != as_listed.build.language:
        return f"this driver's own default is -cl-std={program.build.language}: pass a version"
    if LANGUAGES[str(program.build.language)] < 300:
        return "it may need a later -cl-std, or an extension that the device does not list"
    return "it needs an optional feature that the device does not list"
