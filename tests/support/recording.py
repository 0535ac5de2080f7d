"""Recording small host scripts on a real driver, and reading the result."""

import json
import os
import sys
from pathlib import Path
from textwrap import dedent

from support import ROOT, opencl, run_kargs, tool

DATA = ROOT / "tests" / "data" / "record"
_START = f"import os, sys\nsys.path.append({str(DATA)!r})\nfrom host import Host\nhost = Host()\n"


def record(folder, script, cwd=None, drivers=("pocl",), env=None, status=0):
    """Runs a script that has a `host`. Returns what was written to stderr."""
    tool("cc")
    command = (sys.executable, "-c", _START + dedent(script))
    env = opencl.environment(*drivers) | (env or {})
    done = run_kargs("record", "-o", folder, "--", *command, cwd=cwd or folder.parent, env=env)
    assert done.returncode == status, done.stderr
    return done.stderr


def signatures(path):
    """Each kernel as `name(type, ...)`, sorted."""
    done = run_kargs("inspect", path, "--format", "json")
    assert done.returncode == 0, done.stderr
    return sorted(
        f"{kernel['name']}({', '.join(each['type_name'] for each in kernel['arguments'])})"
        for program in json.loads(done.stdout)["programs"]
        for kernel in program["kernels"]
    )


def contents(folder):
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
