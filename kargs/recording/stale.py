"""The mark of a recording that a later run has left in place, because it recorded nothing."""

import os
from collections.abc import Iterable

from kargs.errors import UsageError

FILE_NAME = "stale-recording.txt"
TEXT = b"""\
The last `kargs record` into this folder saw no program, so these files are from an earlier run.
`kargs diff` refuses them as NEW. Record again, or delete this file to use them as they are.
"""


def refuse_stale(program_paths: Iterable[str]) -> None:
    """Raises `UsageError`, since a gate would otherwise pass on programs that it has not seen."""
    for folder in dict.fromkeys(map(os.path.dirname, program_paths)):
        mark = os.path.join(folder, FILE_NAME)
        if os.path.exists(mark):
            raise UsageError(
                f"{folder or '.'} is from an earlier run: the last `kargs record` saw no program; "
                f"record again, or delete {mark}"
            )
