"""Which files a side of the comparison is made of."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import PurePath

from kargs.comparison.pairing import shared_folders
from kargs.inputs.request import SOURCE_SUFFIXES, excluding, find_files
from kargs.model import Diagnostic, Program
from kargs.read import COMPILED_SUFFIXES
from kargs.text import counted


def suffixes_for(path: str, exclude: Sequence[str]) -> tuple[tuple[str, ...], list[Diagnostic]]:
    """A folder's sources, or if it has none its compiled modules; and a note of any left out."""
    if not os.path.isdir(path):
        return SOURCE_SUFFIXES, []
    files = find_files([path], SOURCE_SUFFIXES + COMPILED_SUFFIXES, exclude)
    compiled = sum(file.lower().endswith(COMPILED_SUFFIXES) for file in files)
    if compiled == len(files):
        return COMPILED_SUFFIXES, []
    message = f"read its sources, and not its {counted(compiled, 'compiled module')}"
    return SOURCE_SUFFIXES, [Diagnostic("note", "not-compared", message, path)] if compiled else []


def without_excluded(programs: Sequence[Program], exclude: Sequence[str]) -> list[Program]:
    """What is left out of a folder must leave its manifest too, or it would seem removed."""
    paths = [PurePath(program.path) for program in programs]
    globs = excluding(exclude)
    root = shared_folders(path.parts for path in paths)

    def is_excluded(path: PurePath) -> bool:
        below_root = [each for each in (path, *path.parents) if len(each.parts) > root]
        return any(fnmatch(str(each), glob) for glob in globs for each in below_root)

    return [program for program, path in zip(programs, paths, strict=True) if not is_excluded(path)]
