"""What would make `clBuildProgram` fail."""

import re
from collections.abc import Iterator

from kargs.checks.compilers.strictness import as_strict_as
from kargs.checks.compilers.vendors import VENDOR_EXTENSION
from kargs.checks.rule import Finding, Subject, applies, declare, rule
from kargs.diagnostics import Severity
from kargs.frozen import replace
from kargs.inputs.compilers import Construct
from kargs.inputs.device import Device, language_name
from kargs.inputs.prepare import UNOPTIMIZED
from kargs.model import Diagnostic, Program, Type
from kargs.rules import (
    BUILD_OPTIONS,
    COMPILE,
    CONTRADICTORY_METADATA,
    UNSUPPORTED_TYPE,
    VENDOR_ASSEMBLY,
    is_from_clang,
)

BUILD_FAILURE = "CL_BUILD_PROGRAM_FAILURE"
TOLERATED = "; this driver takes it, but another may not"
_CORRECTLY_ROUNDED = "-cl-fp32-correctly-rounded-divide-sqrt"
NOT_CHECKED = declare(
    "not-checked", "A rule needs something that the input leaves unknown.", "note"
)


def verdict(subject: Subject, construct: Construct, if_unknown: Severity) -> tuple[Severity, str]:
    """The severity of something that the specification forbids, and words that say why."""
    accepted = subject.device.accepts(construct) if subject.device else None
    if subject.device is None or accepted is None:
        return if_unknown, "" if if_unknown == "error" else "; a driver may refuse it"
    if accepted:
        return "warning", TOLERATED
    return "error", ""


def is_unoptimized(subject: Subject) -> bool:
    return UNOPTIMIZED in (subject.program.build.options or ())


def with_severities_judged(program: Program, device: Device | None) -> Program:
    """An error is what the device will refuse. What only its compiler can judge is a warning."""
    diagnostics = tuple(_judged(found, device) for found in program.diagnostics)
    return replace(program, diagnostics=diagnostics) if diagnostics else program


def _judged(found: Diagnostic, device: Device | None) -> Diagnostic:
    if found.rule == CONTRADICTORY_METADATA.name:  # Other commands can do without that metadata.
        return replace(found, severity="error")
    if found.rule == VENDOR_EXTENSION.name:
        return replace(found, severity="warning", message=f"{found.message}; not checked")
    if found.rule != VENDOR_ASSEMBLY.name:
        return as_strict_as(device, found)
    is_plain_asm = re.search(r"\basm\b", found.source_line or "")
    if device and is_plain_asm and device.accepts("asm-keyword") is False:
        message = f"the compiler of {device.name} does not know the word 'asm'"
        return replace(found, rule=COMPILE.name, message=message, hint="write __asm__")
    # Clang holds assembly to SPIR, which has none.
    return replace(found, severity="warning", message="vendor assembly, not checked")


@applies(NOT_CHECKED)
def _not_checked(subject: Subject) -> Iterator[Finding]:
    program = subject.program
    if program.errors:
        return
    passed = [each.type for kernel in program.kernels for each in kernel.arguments]
    held = [each.element or each for each in passed if each]
    unknown = {
        "local memory": any(kernel.local_memory is None for kernel in program.kernels),
        "required work-group sizes": any(
            "reqd_work_group_size" in kernel.unknown_attributes for kernel in program.kernels
        ),
        "the fields of structs": any(
            each.kind in ("struct", "union") and each.name not in program.records for each in held
        ),
    }
    if what := " and ".join(name for name, is_unknown in unknown.items() if is_unknown):
        yield Finding("note", f"unknown in this input, and so not checked: {what}", None)


def explained(subject: Subject) -> Iterator[Diagnostic]:
    """The program's own diagnostics, with what each error means for a driver."""
    is_first = True
    for found in subject.program.diagnostics:
        lacking = found.rule == UNSUPPORTED_TYPE.name
        if found.severity == "error" and (lacking or is_from_clang(found)):
            if lacking or is_first:
                found = found.failing_with(BUILD_FAILURE)
            is_first = False
        yield found


# A build fails if -cl-std names a version that the device does not list. C++ for OpenCL is
# mostly compiled ahead of time, so a device need not know it; nor need it know a module's source.
@rule("language-version", "The device does not compile this version of OpenCL C.")
def _language_version(subject: Subject) -> Iterator[Finding]:
    device, version, build = subject.device, subject.c_version, subject.program.build
    if not (device and version) or build.options is None or "++" in str(build.language):
        return
    option = f"-cl-std={build.language}"
    listed = f"{device.name} lists {', '.join(map(language_name, device.c_versions))}"
    # A device of OpenCL 1.0 compiles that version without being given the option.
    if (error := device.error_for(option)) and build.language != device.default_language:
        yield Finding("error", f"the driver of {device.name} refuses {option}", None, error)
    elif version in device.c_versions:
        return
    elif version > max(device.c_versions):
        yield Finding("error", f"{listed}, but not {build.language}", None, BUILD_FAILURE)
    elif option in device.compiler.accepted:
        message = f"{listed}, but not {build.language}{TOLERATED}"
        yield Finding("warning", message, None)
    else:
        message = f"{listed}, but not {build.language}; its driver may refuse it"
        yield Finding("warning", message, None, BUILD_FAILURE)


# The build fails under -cl-fp32-correctly-rounded-divide-sqrt, unless the device reports that.
@applies(BUILD_OPTIONS)
def _refused_options(subject: Subject) -> Iterator[Finding]:
    if not (device := subject.device):
        return
    for option in subject.program.build.options or ():
        if option == _CORRECTLY_ROUNDED and device.correctly_rounded_divide_sqrt is False:
            message = (
                f"{option} needs CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, which {device.name} lacks"
            )
            yield Finding("error", message, None, BUILD_FAILURE)
        elif (error := device.error_for(option)) and not option.startswith("-cl-std="):
            yield Finding("error", f"the driver of {device.name} refuses {option}", None, error)


# OpenCL C 2.0 allows pointers in what a kernel is given, for shared virtual memory. Compilers built
# on older releases of Clang still refuse them.
@applies(COMPILE)
def _pointers_in_arguments(subject: Subject) -> Iterator[Finding]:
    device, program = subject.device, subject.program
    if device is None or program.build.options is None:
        return
    refuses_nested = device.accepts("pointer-to-pointer-argument") is False
    refuses_fields = device.accepts("pointer-in-struct-argument") is False
    for kernel in program if refuses_nested or refuses_fields else ():
        earlier: set[Type] = set()
        for argument in kernel.arguments:
            if not (held := argument.type):
                continue
            what = None
            if held.kind == "pointer" and held.element and held.element.kind == "pointer":
                what = "a pointer to a pointer" if refuses_nested else None
            # Clang lets a field pass whose type it has already accepted for an argument.
            elif refuses_fields and held.record and _pointers_in(held, program) - earlier:
                what = "a struct with a pointer"
            if what:
                message = f"the compiler of {device.name} refuses {what} as a kernel's argument"
                yield Finding("error", message, argument.location, BUILD_FAILURE)
            earlier.add(held)


def _pointers_in(outer: Type, program: Program) -> set[Type]:
    waiting, seen = [outer], {outer}
    for held in waiting:
        inner = {held.element} if held.element and held.kind != "pointer" else set()
        if held.record and held.record in program.records:
            inner |= {field.type for field in program.records[held.record].fields}
        waiting += inner - seen
        seen |= inner
    return {each for each in seen if each.kind == "pointer"}
