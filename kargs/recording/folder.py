"""Putting a recording in its folder. Only the files of an earlier recording are ever replaced."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path, PurePath
from tempfile import mkdtemp

from kargs.errors import UsageError
from kargs.recording.layout import SETTINGS
from kargs.recording.marks import INDEX, STALE, STALE_TEXT


def check_usable(folder: str) -> None:
    """Raises `UsageError` now, rather than after a long run."""
    nearest = os.path.abspath(folder)
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    if not folder or not os.path.isdir(nearest):
        raise UsageError(f"cannot record to '{folder}': {nearest if folder else 'it'} is no folder")
    if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        raise UsageError(f"cannot record to {folder}: Permission denied")
    if os.path.isdir(folder) and os.listdir(folder) and not _recorded_files(folder):
        raise UsageError(f"{folder} is not a recording, so it is left alone; name a new folder")


def mark_stale(folder: str) -> bool:
    """Returns whether there is a recording to mark. Raises `UsageError` if it cannot be written."""
    old = _recorded_files(folder)
    # With several devices, each has a folder that can be named alone.
    places = [os.path.dirname(path) for path in old if os.path.basename(path) == SETTINGS]
    if old:
        marks = {os.path.join(place, STALE): STALE_TEXT for place in places}
        save(folder, marks, keep=old - {INDEX})
    return bool(old)


def save(folder: str, files: Mapping[str, bytes], keep: Set[str] = frozenset()) -> None:
    """Replaces the earlier recording, except for the files in `keep`.

    Files that a user has added to the folder stay. Raises `UsageError` if one is in the way.
    """
    index = json.dumps(sorted({*files, *keep}), indent=0) + "\n"
    files = {**files, INDEX: index.encode()}
    try:
        os.makedirs(folder, exist_ok=True)
        old = _recorded_files(folder)
        for path in files:
            _refuse_to_replace(folder, path, old)
        # All is written before anything is replaced, so a full disk loses nothing.
        drafts = mkdtemp(prefix=".kargs-", dir=folder)
        try:
            for number, data in enumerate(files.values()):
                Path(drafts, str(number)).write_bytes(data)
            for path in old - files.keys() - keep:
                _remove(folder, path)
            for number, path in enumerate(files):
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(drafts, str(number)).replace(Path(folder, path))
        finally:
            shutil.rmtree(drafts)
    except OSError as error:
        raise UsageError(f"cannot write the recording to {folder}: {error.strerror}") from None


def _recorded_files(folder: str) -> set[str]:
    """Those of the index that really are inside the folder, whatever the index says."""
    try:
        listed = {INDEX, *json.loads(Path(folder, INDEX).read_bytes())}
    except (OSError, ValueError, TypeError):
        return set()
    return listed.intersection(_files_inside(folder))


def _files_inside(folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        yield from (os.path.relpath(os.path.join(parent, name), folder) for name in names)


def _refuse_to_replace(folder: str, path: str, old: set[str]) -> None:
    for part in (PurePath(path), *PurePath(path).parents[:-1]):
        there = Path(folder, part)
        is_usable_folder = str(part) != path and there.is_dir() and not there.is_symlink()
        if os.path.lexists(there) and str(part) not in old and not is_usable_folder:
            raise UsageError(f"the recording would replace {there}, which is not a part of it")


def _remove(folder: str, path: str) -> None:
    Path(folder, path).unlink()
    with suppress(OSError):  # The first folder that is not empty ends this.
        for parent in PurePath(path).parents[:-1]:
            Path(folder, parent).rmdir()
