"""`kargs.diff`"""

import os
from collections.abc import Iterable

from kargs.api import DeviceLike, Options, StrPath, load_all
from kargs.comparison.programs import compare
from kargs.comparison.sides import suffixes_for, without_excluded
from kargs.inputs.request import Limits, find_files
from kargs.model import Diagnostic, Program

Side = StrPath | Program | Iterable[Program]
_DEFAULT_LIMITS = Limits()


def diff(
    old: Side,
    new: Side,
    options: Options = (),
    *,
    device: DeviceLike = None,
    exclude: Iterable[str] = (),
    workers: int | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> list[Diagnostic]:
    """What `kargs diff` finds. Each side is a file, a folder, or programs already read.

    A finding whose severity is "error" is a break, or an error in an input.
    """
    options, exclude = options if isinstance(options, str) else tuple(options), tuple(exclude)
    notes: list[Diagnostic] = []

    def programs(side: Side) -> list[Program]:
        if isinstance(side, str | os.PathLike):
            suffixes, left_out = suffixes_for(os.fspath(side), exclude)
            notes.extend(left_out)
            files = find_files([os.fspath(side)], suffixes, exclude)
            side = load_all(files, options, device=device, workers=workers, limits=limits)
        return without_excluded([side] if isinstance(side, Program) else list(side), exclude)

    return [*compare(programs(old), programs(new)), *notes]
