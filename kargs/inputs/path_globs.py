"""What a pattern of paths means, in the settings and for `--exclude`."""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch


def matches(pattern: str, path: str, root: str) -> bool:
    """Whether the pattern names this file, or a folder below `root` that holds it.

    A pattern with a slash inside starts at `root`. Any other names something at any depth.
    """
    relative, pattern = _from_root(path, root), pattern.rstrip("/")
    if "/" not in pattern:
        forms = {pattern, f"*/{pattern}"}
    elif (anchored := _anchored(pattern, root)) == os.curdir:
        return not relative.startswith(os.pardir + os.sep)
    else:
        forms = {anchored, anchored.replace("**" + os.sep, "")}
    return any(
        fnmatch(relative, os.path.normpath(form) + inside)
        for form in forms
        for inside in ("", "/*")
    )


class PatternTable:
    """Patterns, each with a value.

    A recording has one for each of its files, so a plain path is looked up, and not tried on all.
    """

    def __init__(self, values: Mapping[str, tuple[str, ...]], root: str) -> None:
        self._values, self._root = list(values.values()), root
        self._plain: dict[str, list[int]] = {}
        self._others: dict[int, str] = {}
        for index, pattern in enumerate(values):
            is_plain = pattern.startswith("./") and not {*"*?["}.intersection(pattern)
            if is_plain and (path := _anchored(pattern, root)) != os.curdir:
                self._plain.setdefault(path, []).append(index)
            else:
                self._others[index] = pattern

    def values_for(self, paths: Iterable[str]) -> list[tuple[str, ...]]:
        """Those of the patterns that match any of the paths, in the table's order."""
        found: set[int] = set()
        for path in paths:
            found.update(i for i, each in self._others.items() if matches(each, path, self._root))
            relative = _from_root(path, self._root) if self._plain else ""
            while relative:
                found.update(self._plain.get(relative, ()))
                relative = os.path.dirname(relative)
        return [self._values[index] for index in sorted(found)]


def _from_root(path: str, root: str) -> str:
    return os.path.relpath(os.path.join(".", path), root or ".")


def _anchored(pattern: str, root: str) -> str:
    """However a pattern is spelled, as the shortest way from `root`."""
    return _from_root(os.path.join(root, pattern), root)


def is_excluded(path: str, patterns: Iterable[str], searched: str | None = None) -> bool:
    """`--exclude`, for a file that was named, or was found in the `searched` folder.

    A pattern starts at that folder. One with a slash may start at the working folder as well.
    """
    if searched is None:
        is_outside = os.path.relpath(os.path.join(".", path)).startswith(os.pardir + os.sep)
        searched = os.path.dirname(path) if is_outside else "."
    return any(
        matches(pattern, path, searched)
        or ("/" in pattern.rstrip("/") and matches(pattern, path, "."))
        for pattern in patterns
    )
