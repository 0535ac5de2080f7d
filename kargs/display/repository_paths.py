"""Paths as GitHub wants them: from the top of the repository."""

import os
from pathlib import Path


def repository_path(path: str) -> str | None:
    """With forward slashes. None for a path outside the repository.

    The top is taken to be the working folder, unless GitHub Actions names one above it.
    """
    top = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE", ".")))
    if not Path.cwd().is_relative_to(top):
        top = Path.cwd()
    for whole in (Path(os.path.abspath(path)), Path(os.path.realpath(path))):
        if whole.is_relative_to(top):
            return whole.relative_to(top).as_posix()
    return None
