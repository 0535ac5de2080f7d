"""What Clang is given for a request: one text, and the options that hold for it."""

from typing import NamedTuple

from kargs import options, source
from kargs.model import Diagnostic
from kargs.request import Request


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
    return Prepared(source.join(request.files), known, notes)
