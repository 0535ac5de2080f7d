"""What the tests share: running the command, outside tools, and real projects' kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"


def run_kargs(*arguments, stdin=None, cwd=None, env=None, timeout=300):
    """Run the command as a user would. Returns the finished process, with text output."""
    return subprocess.run(
        [sys.executable, "-m", "kargs", *map(str, arguments)],
        input=stdin or "",
        capture_output=True,
        text=True,
        errors="surrogateescape",
        cwd=cwd,
        env=os.environ | (env or {}),
        timeout=timeout,
    )


def absent(what):
    """Skip the test for want of something outside the project. CI must have it."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing")


def tool(name):
    return shutil.which(name) or absent(name)


def case_options(path):
    """The build options on a case's first line."""
    first = Path(path).read_text().partition("\n")[0]
    return first.removeprefix("// options:").split() if first.startswith("// options:") else []
