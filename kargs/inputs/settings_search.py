"""Which settings hold for a file. Their reader is loaded only if there is something to read."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from kargs.errors import UsageError

if TYPE_CHECKING:
    from kargs.inputs.settings import Settings


def settings_finder(named: str | None, unwanted: bool) -> Callable[[str], "Settings | None"]:
    """A file's settings are the nearest above it, or else above the current folder."""

    @cache
    def read(path: str) -> "Settings | None":
        from kargs.inputs.settings import read_settings

        return read_settings(path)

    @cache
    def nearest(folder: str) -> "Settings | None":
        for name in ("kargs.toml", "pyproject.toml"):
            path = os.path.join(folder, name)
            if os.path.isfile(path) and (found := read(path)):
                return found
        above = os.path.dirname(folder)
        return nearest(above) if above != folder else None

    @cache
    def of_folder(folder: str) -> "Settings | None":
        return nearest(os.path.abspath(folder)) or nearest(os.getcwd())

    if named and unwanted:
        raise UsageError("--settings and --no-settings cannot be given together")
    if named and not read(named):
        raise UsageError(f"{named} has no [tool.kargs]")
    if named or unwanted:
        return lambda _: read(named) if named else None
    return lambda path: of_folder(os.path.dirname(path))
