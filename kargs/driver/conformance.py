"""Holding a driver to `clGetKernelArgInfo` with no file: the matrix, and the error returns."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from kargs import arg_info
from kargs.arg_info import Query, Reply, Status
from kargs.driver import building, compare, matrix, verify
from kargs.driver.matrix import Case
from kargs.driver.session import Driver, DriverError, connect, settled
from kargs.errors import BuildError
from kargs.frozen import replace
from kargs.inputs.request import Failure, File, Request
from kargs.model import Diagnostic, Program, Severity
from kargs.read import read_source
from kargs.workers import pool

if TYPE_CHECKING:
    from kargs.driver.opencl import Session

RULES = {
    **verify.RULES,
    "error-return": "A bad index is CL_INVALID_ARG_INDEX, an unknown query or a short buffer is "
    "CL_INVALID_VALUE, and a null kernel is CL_INVALID_KERNEL.",
    "without-option": "Argument information is only promised after a build with "
    "-cl-kernel-arg-info.",
}
_PLAIN = (Case("int @"),)
_SIZES = tuple(zip(Query, (4, 4, len("int\0"), 8, len("arg0\0")), strict=True))


class Call(NamedTuple):
    """The arguments of the C call, after the kernel."""

    position: int
    param: int
    size: int | None


_CALLS = {
    "a bad index": [Call(index, query, 64) for index in (1, 0xFFFFFFFF) for query in Query],
    "an unknown query": [Call(0, param, 64) for param in (0, 0x1190, 0x119B, 0xFFFFFFFF)],
    "a short buffer": [Call(0, query, n) for query, size in _SIZES for n in (0, size - 1)],
    "a null kernel": [Call(0, Query.NAME, 64)],
    "no -cl-kernel-arg-info": [Call(0, query, 64) for query in Query],
}


class Fault(NamedTuple):
    severity: Severity
    rule: str
    message: str
    case: Case | None = None
    kind: str = ""
    """Faults of a rule with the same kind are reported as one."""


class Tried(NamedTuple):
    """A row of the report."""

    name: str
    tries: int
    findings: tuple[Diagnostic, ...] = ()
    errors: int = 0
    notes: int = 0
    lacks: str | None = None


def conformance(choice: str | None, driver: Driver, template: Request) -> Iterator[Tried]:
    """For the caller. Each row is a job of its own, so a crash costs one."""
    template = building.on_device(template, driver)

    def tried(name: str, tries: int, job: Callable[[Request], list[Fault]], *options: str) -> Tried:
        request = replace(template, options=(*template.options, *options))
        faults = settled(job, request, pool.run(job, request))
        if isinstance(faults, Failure):
            faults = [Fault("error", faults.rule, faults.message)]
        errors = sum(fault.severity == "error" for fault in faults)
        findings = tuple(_findings(name, faults, request.options))
        return Tried(name, tries, findings, errors, len(faults) - errors)

    for name, cases, language, lacks in matrix.sections(driver.device):
        if lacks:
            yield Tried(name, 0, lacks=lacks)
        else:
            job = partial(_try_cases, choice, cases)
            yield tried(name, len(cases), job, f"-cl-std={language}", verify.ARG_INFO)
    for name, calls in _CALLS.items():
        options = () if name == "no -cl-kernel-arg-info" else (verify.ARG_INFO,)
        yield tried(name, len(calls), partial(_try_calls, choice, name), *options)


def table(rows: list[Tried]) -> str:
    width = max(len(row.name) for row in rows)
    lines = [f"{'':{width}}  tried  errors  notes"]
    for row in rows:
        counts = f"{row.tries:5}  {row.errors:6}  {row.notes:5}"
        lines.append(f"{row.name:{width}}  {f'needs {row.lacks}' if row.lacks else counts}")
    return "".join(f"{line}\n" for line in lines)


def _findings(name: str, faults: list[Fault], options: tuple[str, ...]) -> Iterator[Diagnostic]:
    alike: dict[tuple[str, str], list[Fault]] = {}
    for fault in faults:
        alike.setdefault((fault.rule, fault.kind), []).append(fault)
    for first, *rest in alike.values():
        more = f", and {len(rest)} more like it" if rest else ""
        hint = RULES.get(first.rule, "")
        if first.case:
            source = matrix.program((first.case,))[0]
            hint += f" To see it, build `{source}` with {' '.join(options) or 'no options'}"
        yield Diagnostic(first.severity, first.rule, f"{name}: {first.message}{more}", hint=hint)


def _build_both(session: "Session", request: Request, text: str) -> tuple[Program, dict[str, Any]]:
    request = replace(request, files=(File("conformance.cl", text.encode()),))
    if (program := read_source(request)).errors:
        raise BuildError(program.errors)
    return program, building.build(session, request).kernels()


def _try_cases(choice: str | None, cases: tuple[Case, ...], request: Request) -> list[Fault]:
    session, (text, groups) = connect(choice), matrix.program(cases)
    try:
        program, built = _build_both(session, request, text)
    except (BuildError, DriverError) as error:
        if len(cases) > 1:  # halving finds the declarations that are refused, and tries the rest
            halves = (cases[: len(cases) // 2], cases[len(cases) // 2 :])
            return [fault for half in halves for fault in _try_cases(choice, half, request)]
        if isinstance(error, BuildError):
            message = f"not tried, since Clang refuses it: {error.diagnostics[0].message}"
            return [Fault("note", "compile", message, cases[0])]
        message = "; ".join(each.message for each in error.diagnostics("", None)[:2])
        return [Fault("error", "driver-build", message, cases[0])]
    faults = []
    for kernel, group in zip(program.kernels, groups, strict=True):
        if misfit := verify.misfit(kernel, built):
            faults.append(Fault("error", "kernel-list", misfit, group[0]))
            continue
        for each in verify.differences(session, kernel, built):
            case = group[each.position]
            message = f"`{case.declaration.replace('@', 'arg0')}`: {each}"
            faults.append(Fault(each.severity, each.rule, message, case, _kind(each)))
    return faults


def _kind(difference: compare.Difference) -> str:
    """Qualifiers are told apart by their values, and type names by whether they hold an array."""
    values = f"{difference.theirs} {difference.ours}"
    return str((difference.query, values if "qualifier" in difference.rule else "[" in values))


def _try_calls(choice: str | None, name: str, request: Request) -> list[Fault]:
    session = connect(choice)
    try:
        program, built = _build_both(session, request, matrix.program(_PLAIN)[0])
    except (BuildError, DriverError) as error:
        return [Fault("error", "driver-build", str(error), _PLAIN[0])]
    kernels = (program.kernels[0], built.get(program.kernels[0].name))
    ours, theirs = (None, None) if name == "a null kernel" else kernels
    faults = []
    for call in _CALLS[name]:
        expected, got = arg_info.get_kernel_arg_info(ours, *call), session.ask(theirs, *call)
        param = next((f"CL_KERNEL_ARG_{q.name}" for q in Query if q == call.param), hex(call.param))
        said = f"argument {call.position}, {param}, a buffer of {call.size} bytes"
        said += f": the driver returns {session.status_name(got.status)}"
        if verify.ARG_INFO not in request.options:
            if _same(got, expected):
                faults.append(Fault("note", "without-option", f"{said} anyway", _PLAIN[0]))
                continue
            expected = Reply(Status.KERNEL_ARG_INFO_NOT_AVAILABLE)
        if got.status != expected.status:
            said += f", but should return {session.status_name(expected.status)}"
            faults.append(Fault("error", "error-return", said, _PLAIN[0], str(got.status)))
        elif len(got.value) > (call.size or 0):
            said += f", but writes {len(got.value)} bytes"
            faults.append(Fault("error", "reply-size", said, _PLAIN[0]))
    return faults


def _same(got: Reply, expected: Reply) -> bool:
    """A driver may fill the rest of a buffer."""
    return got._replace(value=got.value[: expected.size]) == expected
