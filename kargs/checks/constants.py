"""Constant memory: a program's variables, and the buffers that its kernels are given."""

from collections.abc import Iterable, Iterator

from kargs.bodies import Bodies, Constant
from kargs.checks.build import BUILD_FAILURE, is_unoptimized, verdict
from kargs.checks.limits import limit_of
from kargs.checks.rule import Finding, Subject, rule
from kargs.diagnostics import Severity
from kargs.text import counted

_SIZE, _COUNT = "MAX_CONSTANT_BUFFER_SIZE", "MAX_CONSTANT_ARGS"


def _used_by(bodies: Bodies, functions: Iterable[int]) -> set[int]:
    return {index for each in functions for index in bodies.functions[each].constants}


def _kept(subject: Subject, bodies: Bodies) -> list[Constant]:
    """Those that a compiler cannot drop: the external ones, and those that are used."""
    everything = range(len(bodies.functions))
    reached = (
        everything if is_unoptimized(subject) else bodies.reached_from(bodies.kernels.values())
    )
    used = _used_by(bodies, reached)
    return [
        each for index, each in enumerate(bodies.constants) if each.is_external or index in used
    ]


@rule(
    "constant-memory",
    "A program's __constant variables, or what an argument points to, are too large.",
)
def _constant_memory(subject: Subject) -> Iterator[Finding]:
    yield from _variables(subject)
    yield from _pointees(subject)


def _variables(subject: Subject) -> Iterator[Finding]:
    bodies = subject.program.bodies
    if not (bodies and bodies.constants):
        return
    most, is_known, limit = limit_of(subject, _SIZE)
    kept = _kept(subject, bodies)
    total = sum(each.size for each in kept)
    severity: Severity = "warning"
    why = ""
    if is_known:
        # The specification limits each variable. Only some drivers limit their sum.
        is_one = any(each.size > most for each in kept)
        severity, why = verdict(subject, "too-much-constant-data", "error" if is_one else "warning")
    # A driver that limits the sum, as NVIDIA's does, puts a few bytes of its own there too.
    if total > most or (total == most and severity == "error"):
        largest = max(kept, key=lambda each: each.size)
        strings = " and strings" if any(each.name is None for each in kept) else ""
        message = f"the program's __constant variables{strings} take {total} bytes"
        if len(kept) > 1:
            place = f"'{largest.name}'" if largest.name else "one string"
            message += f", {largest.size} of them in {place}"
        message += f", but {limit}" if total > most else f", which leaves the driver none: {limit}"
        hint = "pass a large table in a __global buffer"
        yield Finding(severity, message + why, largest.location, BUILD_FAILURE, hint)


# The build cannot know how large a buffer will be, so only a launch fails.
def _pointees(subject: Subject) -> Iterator[Finding]:
    launched = {launch.kernel.name for launch in subject.launches}
    for kernel in subject.program:
        for argument in kernel.arguments:
            held = argument.type.element if argument.type else None
            if argument.address_space != "constant" or not (held and held.size):
                continue
            most, is_known, limit = limit_of(subject, _SIZE)
            if held.size > most:
                message = (
                    f"argument '{argument.name}' of kernel '{kernel.name}' points to {held.size}"
                    f" bytes of constant memory, but {limit}"
                )
                severity: Severity = "error" if is_known and kernel.name in launched else "warning"
                hint = "make it `__global const`"
                yield Finding(severity, message, argument.location, "CL_OUT_OF_RESOURCES", hint)


# Each variable in the constant address space may count as one more constant argument.
@rule("constant-objects", "A kernel has too many __constant arguments and variables.", "warning")
def _constant_objects(subject: Subject) -> Iterator[Finding]:
    bodies = subject.program.bodies
    if not bodies or not any(function.constants for function in bodies.functions):
        return
    most, is_known, limit = limit_of(subject, _COUNT)
    for kernel in subject.program:
        arguments = sum(each.address_space == "constant" for each in kernel.arguments)
        if arguments > most or arguments + len(bodies.constants) <= most:
            continue  # The rule `constant-arguments` reports the first case.
        used = _used_by(bodies, bodies.reached_from([bodies.kernels[kernel.name]]))
        variables = sum(bodies.constants[index].name is not None for index in used)
        if arguments + variables > most:
            severity, why = verdict(subject, "too-many-constant-objects", "warning")
            why = why if is_known else ""
            message = (
                f"kernel '{kernel.name}' has {counted(arguments, '__constant argument')} and uses"
                f" {counted(variables, '__constant variable')}, but {limit}{why}"
            )
            code = "CL_OUT_OF_RESOURCES" if severity == "error" else None
            yield Finding(severity, message, kernel.location, code)
