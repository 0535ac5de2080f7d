"""What `check` says of a recording itself, whatever kargs makes of the programs in it."""

import os
from collections.abc import Iterator

from kargs.checks.program import REFUSED_BUILD, STALE_RECORDING
from kargs.checks.selection import Selection
from kargs.diagnostics import Diagnostic
from kargs.inputs.programs import Search
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings
from kargs.recording import marks


def watch_for_recordings(batch: Batch, findings: Findings, selection: Selection) -> None:
    """Call it before the batch runs."""
    batch.on_search = lambda search: findings.add(selection.of_these(_findings_in(search)))


def _findings_in(search: Search) -> Iterator[Diagnostic]:
    read = [path for group in search.groups for path in group.paths]
    for mark in marks.stale_marks(read):
        message = "this recording is from an earlier run: the last `kargs record` saw no program"
        hint = f"record again, or delete {mark}"
        yield STALE_RECORDING.finding(message, os.path.dirname(mark) or ".", hint=hint)
    # These are only warnings, since many hosts try a build to learn what a driver supports.
    message = "the driver refused this program in the recorded run"
    for path in filter(marks.was_refused, read):
        yield REFUSED_BUILD.finding(message, path)
    for path in filter(marks.was_refused, search.excluded):
        yield REFUSED_BUILD.finding(message, path, hint="name this file to see its errors")
