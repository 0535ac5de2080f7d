"""What would make `clBuildProgram` fail."""

from collections.abc import Iterator

from kargs.checks.rule import Finding, Subject, applies, declare, rule
from kargs.frozen import replace
from kargs.inputs.device import language_name
from kargs.model import Diagnostic, Program
from kargs.rules import UNSUPPORTED_TYPE, VENDOR_ASSEMBLY, is_from_clang

BUILD_FAILURE = "CL_BUILD_PROGRAM_FAILURE"
NOT_CHECKED = declare(
    "not-checked", "A rule needs something that the input leaves unknown.", "note"
)


def without_assembly_errors(program: Program) -> Program:
    """A warning in their place: Clang holds assembly to SPIR, which has none."""
    diagnostics = (
        replace(found, severity="warning", message="vendor assembly, not checked")
        if found.rule == VENDOR_ASSEMBLY.name
        else found
        for found in program.diagnostics
    )
    return replace(program, diagnostics=tuple(diagnostics))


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
# mostly compiled ahead of time, so a device need not know it.
@rule("language-version", "The device does not compile this version of OpenCL C.")
def _language_version(subject: Subject) -> Iterator[Finding]:
    device, version = subject.device, subject.c_version
    language = str(subject.program.build.language)
    if device and version and version not in device.c_versions and "++" not in language:
        listed = ", ".join(map(language_name, device.c_versions))
        message = f"{device.name} compiles {listed}, but not {language}"
        if version > max(device.c_versions):
            yield Finding("error", message, None, BUILD_FAILURE)
        else:  # PoCL, for one, takes CL2.0 without listing it.
            yield Finding("warning", f"{message}; its driver may refuse it", None, BUILD_FAILURE)
