"""Types that the host and a device may not agree on."""

from collections.abc import Iterator

from kargs.checks.rule import Finding, Subject, applies, rule
from kargs.model import ADDRESS_SIZED, Location, Program, Type
from kargs.rules import UNSUPPORTED_TYPE


def _types_shared_with_host(program: Program) -> Iterator[tuple[Type, str, Location | None, bool]]:
    """The innermost types of what the host fills or reads, each record's fields once.

    With each come words to name its holder, its place, and whether it is a field.
    """
    seen: set[str] = set()
    for kernel in program.kernels:
        for argument in kernel.arguments:
            held = argument.type
            if held and argument.kind != "value":
                held = held.element
            if held is None or argument.kind == "local":
                continue
            name = f"argument '{argument.name}' of kernel '{kernel.name}'"
            waiting = [(held, name, argument.location, False)]
            while waiting:
                held, holder, location, is_field = waiting.pop()
                while held.kind in ("array", "atomic") and held.element:
                    held = held.element
                if not held.record:
                    yield held, holder, location, is_field
                elif held.record not in seen and held.record in program.records:
                    seen.add(held.record)
                    waiting += [
                        (each.type, f"field '{each.name}' of '{held}'", each.location, True)
                        for each in reversed(program.records[held.record].fields)
                    ]


@rule(
    "unportable-type", "Memory that the host shares holds a size_t, a bool or a pointer.", "warning"
)
def _unportable_type(subject: Subject) -> Iterator[Finding]:
    for held, holder, location, _ in _types_shared_with_host(subject.program):
        if held.kind in ("pointer", "reference"):
            fault = "a pointer, which the host can use only with shared virtual memory"
            cure = "store an offset into a buffer"
        elif held.kind == "bool":
            fault, cure = "a bool, whose size each device chooses", "use uchar or int"
        elif held.kind == "integer" and held.name in ADDRESS_SIZED:
            fault = f"a {held.name}, whose size follows the device's address width"
            cure = "use int or long" if held.signed else "use uint or ulong"
        else:
            continue
        yield Finding("warning", f"{holder} shares with the host {fault}", location, hint=cure)


# Without cl_khr_fp16, half may only be what a pointer points to. Clang lets a field pass.
@applies(UNSUPPORTED_TYPE)
def _half_field(subject: Subject) -> Iterator[Finding]:
    if (device := subject.device) and "cl_khr_fp16" not in device.extensions:
        for held, holder, location, is_field in _types_shared_with_host(subject.program):
            if is_field and held.name == "half":
                message = (
                    f"{holder} is a half, which is not portable: {device.name} lacks cl_khr_fp16"
                )
                hint = "store a ushort, for vload_half"
                yield Finding("warning", message, location, hint=hint)
