"""Holding a driver to `clGetKernelArgInfo` with no file: the matrix, and the error returns."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from kargs import arg_info
from kargs.arg_info import Query, Reply, Status
from kargs.driver import building, compare, matrix, rules, verify
from kargs.driver.description import Driver, DriverError, ReadSource
from kargs.driver.matrix import Case
from kargs.driver.session import connect
from kargs.errors import BuildError
from kargs.frozen import Frozen, replace
from kargs.inputs.request import Failure, File, Request
from kargs.model import Diagnostic, Program
from kargs.rules import COMPILE, Rule

if TYPE_CHECKING:
    from kargs.driver.opencl import Session

_PLAIN = (Case("int @"),)
_SIZES = tuple(zip(Query, (4, 4, len("int\0"), 8, len("arg0\0")), strict=True))


class Call(NamedTuple):
    """The arguments of the C call, after the kernel."""

    position: int
    param: int
    size: int | None


_NULL_KERNEL, _WITHOUT_OPTION = "a null kernel", "no -cl-kernel-arg-info"
_CALLS = {
    "a bad index": [Call(index, query, 64) for index in (1, 0xFFFFFFFF) for query in Query],
    "an unknown query": [Call(0, param, 64) for param in (0, 0x1190, 0x119B, 0xFFFFFFFF)],
    "a short buffer": [Call(0, query, n) for query, size in _SIZES for n in (0, size - 1)],
    _NULL_KERNEL: [Call(0, Query.NAME, 64)],
    _WITHOUT_OPTION: [Call(0, query, 64) for query in Query],
}


class Fault(Frozen):
    rule: Rule
    message: str
    case: Case | None = None
    kind: str = ""
    """Faults of a rule with the same kind are reported as one."""


class Trial(Frozen):
    """Declarations or calls that are tried in one job."""

    name: str
    tries: int = 0
    job: Callable[[Request], list[Fault]] | None = None
    options: tuple[str, ...] = ()
    lacks: str | None = None
    """What the device would need for it to have a job."""


class Row(Frozen):
    """What came of a trial."""

    name: str
    tries: int
    errors: int
    notes: int
    lacks: str | None


def trials(read_source: ReadSource, choice: str | None, driver: Driver) -> Iterator[Trial]:
    for section in matrix.sections(driver.device):
        if section.lacks:
            yield Trial(section.name, lacks=section.lacks)
        else:
            job = partial(_try_cases, read_source, choice, section.cases)
            options = (f"-cl-std={section.language}", verify.ARG_INFO)
            yield Trial(section.name, len(section.cases), job, options)
    for name, calls in _CALLS.items():
        flags = () if name == _WITHOUT_OPTION else (verify.ARG_INFO,)
        yield Trial(name, len(calls), partial(_try_calls, read_source, choice, name), flags)


def row_of(trial: Trial, result: list[Fault] | Failure) -> Row:
    faults = _faults(result)
    errors = sum(fault.rule.severity == "error" for fault in faults)
    return Row(trial.name, trial.tries, errors, len(faults) - errors, trial.lacks)


def _faults(result: list[Fault] | Failure) -> list[Fault]:
    return [Fault(result.rule, result.message)] if isinstance(result, Failure) else result


def table(rows: list[Row]) -> str:
    width = max(len(row.name) for row in rows)
    lines = [f"{'':{width}}  tried  errors  notes"]
    for row in rows:
        counts = f"{row.tries:5}  {row.errors:6}  {row.notes:5}"
        lines.append(f"{row.name:{width}}  {f'needs {row.lacks}' if row.lacks else counts}")
    return "".join(f"{line}\n" for line in lines)


def findings_of(
    trial: Trial, result: list[Fault] | Failure, options: tuple[str, ...]
) -> Iterator[Diagnostic]:
    alike: dict[tuple[Rule, str], list[Fault]] = {}
    for fault in _faults(result):
        alike.setdefault((fault.rule, fault.kind), []).append(fault)
    for first, *rest in alike.values():
        more = f", and {len(rest)} more like it" if rest else ""
        hint = first.rule.summary
        if first.case:
            source = matrix.program((first.case,))[0]
            hint += f" To see it, build `{source}` with {' '.join(options) or 'no options'}"
        yield first.rule.finding(f"{trial.name}: {first.message}{more}", hint=hint)


def _build_both(
    read_source: ReadSource, session: "Session", request: Request, text: str
) -> tuple[Program, dict[str, Any]]:
    request = replace(request, files=(File("conformance.cl", text.encode()),))
    if (program := read_source(request)).errors:
        raise BuildError(program.errors)
    return program, building.build(session, request).kernels()


def _try_cases(
    read_source: ReadSource, choice: str | None, cases: tuple[Case, ...], request: Request
) -> list[Fault]:
    session, (text, groups) = connect(choice), matrix.program(cases)
    try:
        program, built = _build_both(read_source, session, request, text)
    except (BuildError, DriverError) as error:
        if len(cases) > 1:  # Halving finds the declarations that are refused, and tries the rest.
            halves = (cases[: len(cases) // 2], cases[len(cases) // 2 :])
            return [
                fault for half in halves for fault in _try_cases(read_source, choice, half, request)
            ]
        if isinstance(error, BuildError):
            message = f"not tried, since Clang refuses it: {error.diagnostics[0].message}"
            return [Fault(replace(COMPILE, severity="note"), message, cases[0])]
        message = "; ".join(
            each.message for each in error.diagnostics(rules.DRIVER_BUILD, None)[:2]
        )
        return [Fault(rules.DRIVER_BUILD, message, cases[0])]
    faults = []
    for kernel, group in zip(program.kernels, groups, strict=True):
        if reason := verify.why_incomparable(kernel, built):
            faults.append(Fault(rules.KERNEL_LIST, reason, group[0]))
            continue
        for each in verify.differences(session, kernel, built):
            case = group[each.position]
            message = f"`{case.declaration.replace('@', 'arg0')}`: {each}"
            faults.append(Fault(each.rule, message, case, _kind(each)))
    return faults


def _kind(difference: compare.Difference) -> str:
    """Qualifiers are told apart by their values, and type names by whether they hold an array."""
    values = f"{difference.theirs} {difference.ours}"
    return str((difference.query, values if "qualifier" in difference.rule.name else "[" in values))


def _try_calls(
    read_source: ReadSource, choice: str | None, name: str, request: Request
) -> list[Fault]:
    session = connect(choice)
    try:
        program, built = _build_both(read_source, session, request, matrix.program(_PLAIN)[0])
    except (BuildError, DriverError) as error:
        return [Fault(rules.DRIVER_BUILD, str(error), _PLAIN[0])]
    kernels = (program.kernels[0], built.get(program.kernels[0].name))
    ours, theirs = (None, None) if name == _NULL_KERNEL else kernels
    faults = []
    for call in _CALLS[name]:
        expected, got = arg_info.get_kernel_arg_info(ours, *call), session.ask(theirs, *call)
        param = next((f"CL_KERNEL_ARG_{q.name}" for q in Query if q == call.param), hex(call.param))
        said = f"argument {call.position}, {param}, a buffer of {call.size} bytes"
        said += f": the driver returns {session.status_name(got.status)}"
        if verify.ARG_INFO not in request.options:
            if _same(got, expected):
                faults.append(Fault(rules.WITHOUT_OPTION, f"{said} anyway", _PLAIN[0]))
                continue
            expected = Reply(Status.KERNEL_ARG_INFO_NOT_AVAILABLE)
        if got.status != expected.status:
            said += f", but should return {session.status_name(expected.status)}"
            faults.append(Fault(rules.ERROR_RETURN, said, _PLAIN[0], str(got.status)))
        elif len(got.value) > (call.size or 0):
            said += f", but writes {len(got.value)} bytes"
            faults.append(Fault(rules.REPLY_SIZE, said, _PLAIN[0]))
    return faults


def _same(got: Reply, expected: Reply) -> bool:
    """A driver may fill the rest of a buffer."""
    return got._replace(value=got.value[: expected.size]) == expected
