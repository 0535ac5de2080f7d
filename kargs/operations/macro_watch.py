"""Watching a batch for a `-D` that no file uses. The scan is loaded only if there is a `-D`."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from kargs.diagnostics import Diagnostic
from kargs.inputs.request import Request
from kargs.operations.batch import Batch

if TYPE_CHECKING:
    from kargs.operations.unused_macros import UnusedMacros


class MacroWatch:
    """Make it before the batch runs, and ask for its notes afterwards."""

    def __init__(self, batch: Batch, paths: Iterable[str]) -> None:
        self._batch, self._has_folder = batch, any(map(os.path.isdir, paths))
        self._unused: UnusedMacros | None = None
        batch.on_request = self._see

    def notes(self, has_failed: bool) -> list[Diagnostic]:
        if self._unused is None or self._batch.path_errors:
            return []
        return self._unused.notes(has_failed, self._has_folder)

    def _see(self, request: Request) -> None:
        if self._unused is None and any(option.startswith("-D") for option in request.options):
            from kargs.operations.unused_macros import UnusedMacros

            self._unused = UnusedMacros(self._batch)
        if self._unused:
            self._unused.see(request)
