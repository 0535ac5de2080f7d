"""Building a file on a driver, and comparing every answer with ours."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from kargs.driver import building, compare, macros
from kargs.driver.session import CRASH, DriverError, connect, in_fresh_worker
from kargs.errors import BuildError
from kargs.frozen import replace
from kargs.inputs.request import Failure, Request
from kargs.model import Diagnostic, Kernel, Location, Program, Severity
from kargs.piglit.config import read_config
from kargs.read import read_source
from kargs.text import counted

if TYPE_CHECKING:
    from kargs.driver.opencl import Session

RULES = {
    **compare.RULES,
    "kernel-list": "The driver builds the kernels, and the arguments, that the source declares.",
    "driver-build": "The driver builds the file.",
    "driver-kernel": "The driver creates each kernel that it has built.",
    "driver-macros": "The driver's compiler defines other macros than its device reports.",
    "driver-crash": "The driver does not crash.",
    "skipped": "The file's piglit header rules this device out, or expects no build.",
}
ARG_INFO = "-cl-kernel-arg-info"
_UNOPTIMISED = "-cl-opt-disable"


class Verified(NamedTuple):
    findings: tuple[Diagnostic, ...]
    kernels: int = 0
    arguments: int = 0


def verify(choice: str | None, request: Request) -> Verified:
    """Runs in a worker."""
    session = connect(choice)
    try:
        request = building.on_device(request, session.driver)
        for config in filter(None, map(read_config, request.files)):
            reason = session.driver.why_skipped(config)
            if reason or config.expect_build_fail:
                message = f"not verified: {reason or 'it is meant not to build'}"
                return Verified((Diagnostic("note", "skipped", message, request.path),))
        return _verified(session, request)
    except BuildError as error:
        return Verified(error.diagnostics)


def concluded(choice: str | None, request: Request, result: Verified | Failure) -> Verified:
    """For the caller. An optimiser's fault need not cost the answers, which do not depend on it."""
    if isinstance(result, Failure):
        result = Verified((result.diagnostic(request.path),))
    faults = [each for each in result.findings if each.rule in (CRASH.rule, "driver-kernel")]
    if faults and _UNOPTIMISED not in request.options:
        unoptimised = replace(request, options=(*request.options, _UNOPTIMISED))
        second = in_fresh_worker(partial(verify, choice), unoptimised)
        if isinstance(second, Verified) and second.kernels:
            message = f"{faults[0].message}, so it was built again with {_UNOPTIMISED}"
            warning = replace(faults[0], severity="warning", message=message)
            return second._replace(findings=(warning, *second.findings))
    return result


def _verified(session: "Session", request: Request) -> Verified:
    program, built = read_source(request), None
    try:
        built = building.build(session, request, ARG_INFO, *building.same_language(program))
        kernels = built.kernels()
    except DriverError as error:  # if Clang refuses it too, ours are the errors with positions
        rule = "driver-kernel" if built else "driver-build"
        return Verified(program.errors or error.diagnostics(rule, request.path))
    findings = program.errors or tuple(_findings(session, program, kernels))
    failed = any(finding.severity == "error" for finding in findings)
    if failed and (options := macros.corrections(session, request, program)):
        program = read_source(replace(request, options=(*request.options, *options)))
        message = f"read with {' '.join(options)}, since the driver's compiler sees it so"
        note = Diagnostic("note", "driver-macros", message, request.path)
        findings = (note, *(program.errors or _findings(session, program, kernels)))
    both = [kernel for kernel in program.kernels if kernel.name in kernels]
    return Verified(findings, len(both), sum(len(kernel.arguments) for kernel in both))


def _findings(session: "Session", program: Program, built: dict[str, Any]) -> Iterator[Diagnostic]:
    def finding(severity: Severity, rule: str, message: str, at: Location | None) -> Diagnostic:
        return Diagnostic(severity, rule, message).at(at or program.path)

    hint = "the value of one of the driver's own macros can cause this: give it with -D"
    ours = {kernel.name for kernel in program.kernels}
    for name in sorted(built.keys() - ours):
        message = f"the driver has a kernel '{name}', which the source does not define"
        yield replace(finding("error", "kernel-list", message, None), hint=hint)
    if not ours and not built:
        yield finding("note", "no-kernels", "defines no kernels", None)
    for kernel in program.kernels:
        if reason := misfit(kernel, built):
            yield replace(finding("error", "kernel-list", reason, kernel.location), hint=hint)
            continue
        for each in differences(session, kernel, built):
            argument = kernel.arguments[each.position]
            message = f"argument {each.position} '{argument.name}' of '{kernel.name}': {each}"
            yield finding(each.severity, each.rule, message, argument.location)


def misfit(kernel: Kernel, built: dict[str, Any]) -> str | None:
    """Why the driver's kernel cannot be compared with ours."""
    if kernel.name not in built:
        return f"the driver has no kernel '{kernel.name}'"
    if (theirs := built[kernel.name].num_args) != (ours := len(kernel.arguments)):
        return f"'{kernel.name}' has {counted(ours, 'argument')}, but the driver gives it {theirs}"
    return None


def differences(
    session: "Session", kernel: Kernel, built: dict[str, Any]
) -> Iterator[compare.Difference]:
    ask = partial(session.ask, built[kernel.name])
    return compare.differences(kernel, ask, session.status_name)
