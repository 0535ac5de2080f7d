"""What would make `clBuildProgram` fail."""

from collections.abc import Iterator

from kargs.checks.portability import for_missing_extension
from kargs.checks.rule import Finding, Subject, declare, rule
from kargs.device import language_name
from kargs.model import Diagnostic

COMPILE = declare("compile", "Clang's errors and warnings.")
BUILD_OPTIONS = declare("build-options", "A piglit header has a build option that is not allowed.")
declare("vendor-option", "A vendor's build option was passed over.")


def is_clangs(diagnostic: Diagnostic) -> bool:
    return diagnostic.rule == COMPILE or diagnostic.rule.startswith("-W")


def explained(subject: Subject) -> Iterator[Diagnostic]:
    """The program's own diagnostics, with what each error means for a driver."""
    is_first = True
    for found in subject.program.diagnostics:
        if found.severity == "error" and is_clangs(found):
            blamed = for_missing_extension(found, subject.device) if subject.device else None
            if blamed or is_first:
                found = blamed or found
                found = found._replace(message=f"{found.message} (CL_BUILD_PROGRAM_FAILURE)")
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
            yield Finding("error", f"{message} (CL_BUILD_PROGRAM_FAILURE)", None)
        else:  # PoCL, for one, takes CL2.0 without listing it
            message += "; its driver may refuse it (CL_BUILD_PROGRAM_FAILURE)"
            yield Finding("warning", message, None)
