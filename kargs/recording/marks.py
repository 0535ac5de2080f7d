"""How other commands tell a recording, its refused programs, and whether it is out of date."""

import os
from collections.abc import Iterable

from kargs.errors import UsageError

INDEX = ".kargs-recording"
"""The list of a recording's files, which also marks the folder as one."""
FAILED = "failed"
"""The folder of the programs that the driver refused."""
STALE = "stale-recording.txt"
STALE_TEXT = b"""\
The last `kargs record` into this folder saw no program, so these files are from an earlier run.
`kargs diff` refuses them as NEW. Record again, or delete this file to use them as they are.
"""


def is_recording(folder: str) -> bool:
    """With several devices, each has a folder below the one that holds the index."""
    return any(os.path.exists(os.path.join(folder, up, INDEX)) for up in (".", ".."))


def was_refused(program_path: str) -> bool:
    above, name = os.path.split(os.path.dirname(os.path.abspath(program_path)))
    return name == FAILED and is_recording(above)


def stale_marks(program_paths: Iterable[str]) -> list[str]:
    folders = dict.fromkeys(map(os.path.dirname, program_paths))
    return list(filter(os.path.exists, (os.path.join(folder, STALE) for folder in folders)))


def refuse_stale(program_paths: Iterable[str]) -> None:
    """Raises `UsageError`, since a gate would otherwise pass on programs that it has not seen."""
    for mark in stale_marks(program_paths):
        raise UsageError(
            f"{os.path.dirname(mark) or '.'} is from an earlier run: the last `kargs record` saw "
            f"no program; record again, or delete {mark}"
        )
