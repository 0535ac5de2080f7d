"""Building a file on a driver, and comparing every answer with ours."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from kargs.driver import building, compare, macros, rules
from kargs.driver.description import DriverError, ReadSource
from kargs.driver.session import connect
from kargs.errors import BuildError
from kargs.frozen import Frozen, replace
from kargs.inputs.piglit.config import read_config
from kargs.inputs.request import Request
from kargs.model import Diagnostic, Kernel, Program
from kargs.rules import no_kernels
from kargs.text import counted

if TYPE_CHECKING:
    from kargs.driver.opencl import Session

ARG_INFO = "-cl-kernel-arg-info"


class Verified(Frozen):
    findings: tuple[Diagnostic, ...]
    kernels: int = 0
    arguments: int = 0


def verify_program(read_source: ReadSource, choice: str | None, request: Request) -> Verified:
    """Runs in a worker."""
    session = connect(choice)
    try:
        request = building.on_device(request, session.driver)
        for config in filter(None, map(read_config, request.files)):
            reason = session.driver.why_skipped(config)
            if reason or config.expect_build_fail:
                message = f"not verified: {reason or 'it is meant not to build'}"
                return Verified((rules.SKIPPED.finding(message, request.path),))
        return _compare(read_source, session, request)
    except BuildError as error:
        return Verified(error.diagnostics)


def _compare(read_source: ReadSource, session: "Session", request: Request) -> Verified:
    program, built = read_source(request), None
    try:
        built = building.build(session, request, ARG_INFO, *building.same_language(program))
        kernels = built.kernels()
    except DriverError as error:  # If Clang refuses it too, its errors have the positions.
        rule = rules.DRIVER_KERNEL if built else rules.DRIVER_BUILD
        return Verified(program.errors or error.diagnostics(rule, request.path))
    # Each file that it is linked with answers for its own kernels.
    for other in map(read_source, building.linked_requests(request)):
        for kernel in other.kernels:
            kernels.pop(kernel.name, None)
    findings = program.errors or tuple(_findings(session, program, kernels))
    failed = any(finding.severity == "error" for finding in findings)
    if failed and (options := macros.corrections(read_source, session, request, program)):
        program = read_source(replace(request, options=(*request.options, *options)))
        message = f"read with {' '.join(options)}, since the driver's compiler sees it so"
        note = rules.DRIVER_MACROS.finding(message, request.path)
        findings = (note, *(program.errors or _findings(session, program, kernels)))
    both = [kernel for kernel in program.kernels if kernel.name in kernels]
    return Verified(findings, len(both), sum(len(kernel.arguments) for kernel in both))


def _findings(session: "Session", program: Program, built: dict[str, Any]) -> Iterator[Diagnostic]:
    hint = "the value of one of the driver's own macros can cause this: give it with -D"
    ours = {kernel.name for kernel in program.kernels}
    for name in sorted(built.keys() - ours):
        message = f"the driver has a kernel '{name}', which the source does not define"
        yield rules.KERNEL_LIST.finding(message, program.path, hint=hint)
    if not ours and not built:
        yield no_kernels(program.path, program.string)
    for kernel in program.kernels:
        if reason := why_incomparable(kernel, built):
            yield rules.KERNEL_LIST.finding(reason, kernel.location or program.path, hint=hint)
            continue
        for each in differences(session, kernel, built):
            argument = kernel.arguments[each.position]
            message = f"argument {each.position} '{argument.name}' of '{kernel.name}': {each}"
            yield each.rule.finding(message, argument.location or program.path)


def why_incomparable(kernel: Kernel, built: dict[str, Any]) -> str | None:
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
