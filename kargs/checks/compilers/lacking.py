"""Which errors come from a device's lack of half or double, though they do not say so."""

from kargs.frozen import replace
from kargs.inputs.device import Device
from kargs.inputs.prepare import Parse, Prepared
from kargs.model import Diagnostic
from kargs.rules import is_from_clang

_TYPES = {"cl_khr_fp16": b"half", "cl_khr_fp64": b"double"}


def with_lacking_types_blamed(
    found: tuple[Diagnostic, ...], device: Device, prepared: Prepared, parse: Parse
) -> tuple[Diagnostic, ...]:
    """An error such as "call to 'fabs' is ambiguous" has that cause if the extension cures it."""
    for extension, type_name in _TYPES.items():
        if extension in device.extensions or type_name not in prepared.source.text:
            continue
        suspects = [each for each in found if _is_suspect(each)]
        if not suspects:
            break
        with_it = replace(prepared, given=(*prepared.given, f"-cl-ext=+{extension}"))
        errors = parse(prepared.source, with_it.options(), only_diagnostics=True).errors
        left = set(map(_place, errors))
        cured = [each for each in suspects if _place(each) not in left]
        blamed = {each: replace(each, cause=extension, hint=None) for each in cured}
        if cured:
            hint = f"this needs {extension}, which {device.name} lacks"
            blamed[cured[0]] = replace(blamed[cured[0]], hint=hint)
        found = tuple(blamed.get(each, each) for each in found)
    return found


def _place(found: Diagnostic) -> tuple[object, ...]:
    return found.path, found.line, found.column


def _is_suspect(found: Diagnostic) -> bool:
    is_about_a_call = "call to '" in found.message or "_imageh'" in found.message
    return found.severity == "error" and is_from_clang(found) and is_about_a_call
