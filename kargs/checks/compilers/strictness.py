"""Diagnostics that are errors to some releases of Clang, and so to some drivers, but not to all."""

from kargs.checks.rule import declare
from kargs.frozen import replace
from kargs.inputs.compilers import Construct
from kargs.inputs.device import Device
from kargs.model import Diagnostic, Program
from kargs.rules import is_from_clang

UNPORTABLE_CODE = declare(
    "unportable-code",
    "The device builds it, though its description does not promise so.",
    "warning",
)

_BY_FLAG: dict[str, Construct] = {
    "-Wparentheses": "chained-comparison",
    "-Wimplicit-int": "implicit-int",
    "-Wint-conversion": "integer-as-pointer",
    "-Wincompatible-pointer-types": "incompatible-pointer",
}
# These have no flag to themselves, so they go by the start of Clang's message.
_BY_MESSAGE: dict[str, Construct] = {
    "label followed by a declaration": "label-before-declaration",
    "label at end of compound statement": "label-at-end-of-block",
    "omitting the parameter name": "unnamed-parameter",
    "variadic macros are a Clang extension": "variadic-macro",
}


def construct_of(found: Diagnostic) -> Construct | None:
    if found.rule == "-Wparentheses" and not found.message.startswith("chained comparison"):
        return None
    for start, construct in _BY_MESSAGE.items() if is_from_clang(found) else ():
        if found.message.startswith(start):
            return construct
    return _BY_FLAG.get(found.rule)


def lenient_options(program: Program, device: Device | None) -> tuple[str, ...]:
    """Options that make warnings of those errors that the device is not known to share."""
    if "-Werror" in (program.build.options or ()):
        return ()
    flags = {
        error.rule.replace("-W", "-Wno-error=", 1)
        for error in program.errors
        if error.rule in _BY_FLAG and not _is_refused(error, device)
    }
    return tuple(sorted(flags))


def as_strict_as(device: Device | None, found: Diagnostic) -> Diagnostic:
    """Clang's warning as an error, if the device's compiler is known to make it one."""
    if device and found.severity == "warning" and _is_refused(found, device):
        return replace(
            found, severity="error", message=f"{device.name} refuses this: {found.message}"
        )
    return found


def _is_refused(found: Diagnostic, device: Device | None) -> bool:
    construct = construct_of(found)
    return bool(device and construct and device.accepts(construct) is False)
