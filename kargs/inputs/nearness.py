"""How near two files are, for choosing among files that would otherwise do equally well."""

import os


def nearness(one: str, other: str) -> int:
    """How many parts their paths share, from the root down."""
    count = 0
    parts = (os.path.abspath(path).split(os.sep) for path in (one, other))
    for ours, theirs in zip(*parts, strict=False):
        if ours != theirs:
            break
        count += 1
    return count
