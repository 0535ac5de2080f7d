"""The docs' commands, code and tables are run, and their links followed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kargs
from kargs.cli import COMMANDS

from support import ROOT, absent, run_kargs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_A_DRIVER = re.compile(r"kargs (verify|test|record)|import pyopencl|examples/pyopencl/main")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run_in(folder, script):
    """As in a clone, with both streams in the order that a terminal would show them."""
    if NEEDS_A_DRIVER.search(script) and not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        absent("PoCL")
    for name in ("examples", "tests/cases"):
        if not (folder / name).exists():
            shutil.copytree(ROOT / name, folder / name)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PYOPENCL_CTX": "portable"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["bash", "-c", script], cwd=folder, env=env, text=True, **streams)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_commands_print_what_is_shown(page, tmp_path):
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            lines = shown.splitlines(keepends=True)
            pattern = "".join(r"(.*\n)*" if line == "...\n" else re.escape(line) for line in lines)
            printed = run_in(tmp_path, command).stdout
            assert re.fullmatch(pattern, printed), f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_runs(page, tmp_path):
    code = "\n".join(blocks(page, "python"))
    done = run_in(tmp_path, f"python - <<'END'\n{code}\nEND")
    assert done.returncode == 0, done.stdout


def test_the_table_of_qualifier_rules():
    text = (ROOT / "docs" / "qualifiers.md").read_text().replace("`", "")
    rows = re.findall(
        r"^\| (.*?) \| (\w+) \| (none|\w+_only) \| (.*?) \| (.*?) \|(.*)\|$", text, re.M
    )
    assert len(rows) > 10
    for declared, *shown, qualifiers in rows:
        (found,) = kargs.loads(f"kernel void k({declared}) {{}}", "-cl-std=CL2.0")["k"].arguments
        assert [found.address_space, found.access, found.type_name, found.base_type] == shown
        assert list(found.type_qualifiers) == qualifiers.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    done = run_kargs(command, "--help")
    assert re.search(rf"Examples?:\n +.*kargs {command} ", done.stdout)
    assert ("Build options:" in done.stdout) == (command != "record")
