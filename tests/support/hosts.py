"""Checking small host programs, whose comments say what must be found."""

import re
from pathlib import Path

import kargs

from support import ROOT, absent

DATA = ROOT / "tests" / "data" / "host"
KERNELS = DATA / "kernels.cl"
_MARK = re.compile(r"// (error|warning|note) ([\w-]+)$")


def needs_headers(name="cl.h"):
    if not Path("/usr/include/CL", name).exists():
        absent(f"Khronos's {name}")


def marked(path):
    """Each finding that a comment names, as (line, severity, rule)."""
    marks = enumerate(map(_MARK.search, Path(path).read_text().splitlines()), 1)
    return {(number, *mark.groups()) for number, mark in marks if mark}


def found_in(path, findings):
    return {(each.line, each.severity, each.rule) for each in findings if each.path == str(path)}


def check_marked(folder, kernel, host, options="", name="host.c", **keywords):
    """Hold a host to a kernel, assert that it draws what its comments say, and give that."""
    needs_headers()
    (folder / "k.cl").write_text(kernel)
    (folder / name).write_text(f"#include <CL/cl.h>\n{host}")
    findings = kargs.check(folder / "k.cl", options, host=folder / name, **keywords)
    assert found_in(folder / name, findings) == marked(folder / name), list(map(str, findings))
    return [each for each in findings if each.path == str(folder / name)]
