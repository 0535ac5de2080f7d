"""The two sides of a comparison, and which of their files stand in the same place."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product, takewhile

from kargs.frozen import Frozen
from kargs.inputs import formats
from kargs.model import Program

FileKey = tuple[str, ...]
"""A program's path from its side's root, without suffixes: `a.cl` and `a.spv` have one key."""
_SUFFIXES = re.compile(f"({'|'.join(map(re.escape, formats.SOURCES + formats.COMPILED))})+$", re.I)
_MOST_ROOTS_TRIED = 12


class Side(Frozen):
    programs: tuple[Program, ...]
    root: str | None = None
    """The folder that was searched for them."""
    is_manifest: bool = False


def file_keys(old: Side, new: Side) -> tuple[list[FileKey], list[FileKey]]:
    """Equal keys are the same file.

    A manifest does not record its root, so that is taken to be the folder from which most paths
    agree with the other side's.
    """
    both_are_trees = all(side.root or side.is_manifest for side in (old, new))
    if _is_one_file(old) and _is_one_file(new) and not (both_are_trees and new.root):
        # The user has named the two files, whatever they are called.
        return [()] * len(old.programs), [()] * len(new.programs)
    candidates = product(_keys_from_each_root(old, new), _keys_from_each_root(new, old))
    return max(candidates, key=lambda keys: len(set(keys[0]) & set(keys[1])))


def _is_one_file(side: Side) -> bool:
    """The strings of a host file count as one."""
    return len({each.path if each.string else at for at, each in enumerate(side.programs)}) == 1


def shared_folder(paths: Iterable[str]) -> str:
    """The innermost folder that holds them all."""
    folders = [os.path.dirname(os.path.abspath(path)) for path in paths]
    return os.path.commonpath(folders) if folders else "."


def key_of(path: str) -> FileKey:
    """A manifest may have been saved on a system with other separators."""
    return tuple(part for part in re.split(r"[/\\]", _SUFFIXES.sub("", path)) if part != ".")


def _keys_from_each_root(side: Side, other: Side) -> list[list[FileKey]]:
    """The side's keys for each folder that may be its root, from the outermost inward."""
    paths = [program.path for program in side.programs]
    if side.root:
        return [_keys_below(side.root, paths)]
    keys = [key_of(path) for path in paths]
    if other.root:
        below = _keys_below(other.root, paths)
        is_inside = all(key[0] != os.pardir for key in below)
        if is_inside and key_of(os.path.relpath(other.root)):  # The manifest is of that folder.
            return [below]
    elif not set(keys).isdisjoint(key_of(program.path) for program in other.programs):
        return [keys]  # Both sides were saved from the same working folder.
    shared = _shared_depth(keys)
    depths = range(max(shared - _MOST_ROOTS_TRIED, 0), shared + 1)
    return [[key[depth:] for key in keys] for depth in depths]


def _keys_below(root: str, paths: Sequence[str]) -> list[FileKey]:
    """The root and a path may reach one folder through different links."""
    real = cache(os.path.realpath)
    whole = (os.path.join(real(folder), name) for folder, name in map(os.path.split, paths))
    return [key_of(os.path.relpath(path, real(root))) or (".",) for path in whole]


def _shared_depth(keys: Sequence[FileKey]) -> int:
    levels = zip(*(key[:-1] for key in keys), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
