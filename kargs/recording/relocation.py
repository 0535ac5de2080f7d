"""Placing a build's headers in one folder, so that each include finds the same file there.

Each folder that gave a header becomes `dir1`, `dir2` and so on. Its real path is dropped, since
that belongs to one machine, and often to one run.
"""

import os
import re
from collections.abc import Iterator

from kargs.frozen import Frozen
from kargs.inputs.directives import LINE_WITH_PATH
from kargs.recording.includes import Includes, as_whole_path


class Headers(Frozen):
    """Every path starts at the folder that holds the program's headers."""

    files: tuple[tuple[str, bytes], ...] = ()
    search_folders: tuple[str, ...] = ()
    forced_includes: tuple[str, ...] = ()


class _Tree(Frozen):
    """Bases that share a header stay in one tree, or `#pragma once` would see two files."""

    bases: frozenset[str]
    files: frozenset[str]
    folders: frozenset[str]
    """Those that must exist for every path to work."""


class Relocation:
    def __init__(self, includes: Includes) -> None:
        self._includes = includes
        self._places: dict[str, str] = {}
        """Where each header and folder goes."""
        self._empty_folders: list[str] = []
        for number, tree in enumerate(_trees(includes), 1):
            root = os.path.commonpath(list(tree.folders))
            for path in tree.folders | tree.files:
                place = os.path.normpath(os.path.join(f"dir{number}", os.path.relpath(path, root)))
                # A base must be found in its own tree, although another may pass through it.
                if path in tree.bases or path not in self._places:
                    self._places[path] = place
                inside = os.path.join(path, "")
                if path in tree.folders and not any(f.startswith(inside) for f in tree.files):
                    self._empty_folders.append(place)
        fixed = includes.fixed_paths.items()
        self._moved = {text: self._places[path] for text, path in fixed if path in self._places}

    def headers(self) -> Headers:
        # In a header, a relative path starts at that header, and works as it is.
        moved = {text: place for text, place in self._moved.items() if os.path.isabs(text)}
        files = [
            (self._places[path], _with_paths_moved(text, moved))
            for path, text in self._includes.headers.items()
        ]
        # Git would drop an empty folder.
        files += [(f"{folder}/empty", b"") for folder in self._empty_folders]
        used = [each for each in self._includes.folders if each in self._includes.paths_by_base]
        return Headers(
            tuple(sorted(files)),
            (*(self._places[folder] for folder in used), *(["."] if self._moved else [])),
            tuple(self._places[path] for path in self._includes.forced if path in self._places),
        )

    def source(self) -> bytes:
        return _with_paths_moved(self._includes.source, self._moved)

    def option(self, option: str) -> str:
        if not (self._moved and option.startswith("-D")):
            return option
        return os.fsdecode(_replace_paths(os.fsencode(option), self._moved))


def _with_paths_moved(text: bytes, moved: dict[str, str]) -> bytes:
    if not any(os.fsencode(path) in text for path in moved):
        return text
    return re.sub(LINE_WITH_PATH, lambda line: _replace_paths(line[0], moved), text)


def _replace_paths(text: bytes, moved: dict[str, str]) -> bytes:
    return re.sub(as_whole_path(moved), lambda old: os.fsencode(moved[os.fsdecode(old[0])]), text)


def _trees(includes: Includes) -> list[_Tree]:
    """In the order of the search, then in that of the includes."""
    trees: list[_Tree] = []
    for base in dict.fromkeys([*includes.folders, *includes.paths_by_base]):
        if not (paths := includes.paths_by_base.get(base)):
            continue
        files = frozenset(map(os.path.normpath, paths))
        folders = frozenset(folder for path in paths for folder in _folders_on_the_way(path))
        tree = _Tree(frozenset([base]), files, folders | {base})
        for other in [each for each in trees if each.files & files]:
            trees.remove(other)
            tree = _Tree(
                tree.bases | other.bases, tree.files | other.files, tree.folders | other.folders
            )
        trees.append(tree)
    return trees


def _folders_on_the_way(path: str) -> Iterator[str]:
    """The file's own folder, and those on each side of a `..`."""
    yield os.path.dirname(os.path.normpath(path))
    for found in re.finditer(r"/\.\.(?=/)", path):
        yield os.path.normpath(path[: found.start()] or "/")
        yield os.path.normpath(path[: found.end()])
