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

from support import ROOT, absent, run_kargs, tool
from support.hosts import needs_headers

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_A_DRIVER = re.compile(r"kargs (verify|test|record)|import pyopencl|examples/pyopencl/main")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run_in(folder, script):
    """As in a clone, with both streams in the order that a terminal would show them."""
    if NEEDS_A_DRIVER.search(script) and not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        absent("PoCL")
    if re.search(r"--host|host=", script):
        needs_headers()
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


def run_workflow(folder, word):
    """Run the steps of the guide's workflow that has this word, but for those that install."""
    (workflow,) = [b for b in blocks(ROOT / "docs/ci.md", "yaml") if "jobs:" in b and word in b]
    assert len(workflow.splitlines()) <= 10
    steps = [step for step in re.findall(r"- run: (.*)", workflow) if " install " not in step]
    return run_in(folder, " && ".join(steps))


def test_the_workflow_for_host_code(tmp_path):
    tool("cmake")
    needs_headers()
    shutil.copytree(ROOT / "examples/host", tmp_path / "kernels")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_library(p kernels/main.c)\n"
    )
    done = run_workflow(tmp_path, "cmake")
    assert done.returncode == 1
    assert "::error file=kernels/main.c,line=9," in done.stdout


def test_the_workflow_for_a_recorded_run(tmp_path):
    (tmp_path / "test_smooth.py").write_text(
        "import runpy\ndef test_it(): runpy.run_path('examples/record/smooth.py')\n"
    )
    done = run_workflow(tmp_path, "record")
    assert done.returncode == 0, done.stdout
    assert len(list(tmp_path.glob("recorded/*.cl"))) == 2


def test_the_settings_are_accepted(tmp_path):
    for page in PAGES:
        for block in blocks(page, "toml"):
            (tmp_path / "kargs.toml").write_text(block)
            (tmp_path / "include").mkdir(exist_ok=True)
            shutil.copy(ROOT / "examples/devices/pocl-cpu.json", tmp_path / "gpu.json")
            done = run_in(tmp_path, "kargs inspect examples/ray.cl")
            assert done.returncode == 0, f"{page.name}: {done.stdout}"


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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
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
