"""What Clang is given for a request: one text, and the options that hold for it."""

from typing import TYPE_CHECKING, NamedTuple

from kargs import options, source
from kargs.model import Diagnostic
from kargs.request import Request

if TYPE_CHECKING:
    from kargs.device import Device


class Prepared(NamedTuple):
    source: source.Source
    options: tuple[str, ...]
    notes: tuple[Diagnostic, ...]


def prepare(request: Request) -> Prepared:
    """Raises `BuildError` for a file that cannot be source."""
    vendor = [option for option in request.options if options.is_vendor_flag(option)]
    notes = tuple(
        Diagnostic("note", "vendor-option", f"passing over the vendor option '{option}'")
        for option in vendor
    )
    known = tuple(option for option in request.options if option not in vendor)
    if request.device:
        known = _on_device(request.device, request.path, known)
    return Prepared(source.join(request.files), known, notes)


def _on_device(device: "Device", path: str, given: tuple[str, ...]) -> tuple[str, ...]:
    from kargs.device import language_name

    language = options.last_value(given, "-cl-std=")
    if language is None and not path.endswith(".clcpp"):
        # Without -cl-std, a driver compiles the highest 1.x that it has.
        language = language_name(min(device.c_version, 120))
        given = (f"-cl-std={language}", *given)
    return device.options(language or "", given) + given
