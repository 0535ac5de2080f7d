"""What a pattern of paths means, in the settings and for `--exclude`."""

import os
from collections.abc import Iterable
from fnmatch import fnmatch


def matches(pattern: str, path: str, root: str) -> bool:
    """Whether the pattern names this file, or a folder below `root` that holds it.

    A pattern with a slash inside starts at `root`. Any other names something at any depth.
    """
    relative = os.path.relpath(os.path.join(".", path), root or ".")
    pattern = pattern.rstrip("/")
    if os.path.isabs(pattern):
        pattern = os.path.join(".", os.path.relpath(pattern, root or "."))
    forms = {pattern, pattern.replace("**/", "")} if "/" in pattern else {pattern, f"*/{pattern}"}
    return any(
        fnmatch(relative, os.path.normpath(form) + inside)
        for form in forms
        for inside in ("", "/*")
    )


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
