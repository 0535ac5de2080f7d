"""Which settings hold for a file. Their reader is loaded only if there is something to read."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from kargs.errors import UsageError

if TYPE_CHECKING:
    from kargs.inputs.settings import Settings


def settings_finder(choice: str | bool) -> Callable[[str], "Settings | None"]:
    """A function from a file to its settings. `choice` is as `Inputs.settings` has it."""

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
        """The nearest above the folder, or else above the working folder."""
        return nearest(os.path.abspath(folder)) or nearest(os.getcwd())

    if choice is True:
        return lambda path: of_folder(os.path.dirname(path))
    named = read(choice) if choice else None
    if choice and not named:
        raise UsageError(f"{choice} has no [tool.kargs]")
    return lambda _: named
