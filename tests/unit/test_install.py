"""The package as users get it: installed outside the checkout, with no extra and no compiler."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kargs

from support import ROOT, absent, tool


def run(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("version", ["3.10", "3.13"])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_every_command_runs_once_installed(source, version, tmp_path):
    python = tool(f"python{version}")
    if subprocess.run([python, "-V"], capture_output=True).returncode:
        absent(f"python{version}")
    if source == "git" and not (ROOT / ".git").exists():
        absent("a git checkout")
    run(python, "-m", "venv", tmp_path / "env")
    scripts = tmp_path / "env" / "bin"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
        (package,) = tmp_path.glob("kargs-*.whl")
    run(scripts / "pip", "install", package)
    shutil.copy(ROOT / "examples" / "ray.cl", tmp_path)
    alone = {"cwd": tmp_path, "env": {"PATH": str(scripts)}}

    assert run("kargs", "--version", **alone) == f"kargs {kargs.__version__}\n"
    assert "/* hole */" in run("kargs", "inspect", "ray.cl", "--layout", **alone)
    run("kargs", "inspect", "ray.cl", "--format=json", "-o", "ray.json", **alone)
    run("kargs", "emit-ir", "ray.cl", "-o", "ray.bc", **alone)
    assert "float3" in run("kargs", "inspect", "ray.bc", **alone)
    for language in ("c", "python", "rust"):
        assert "direction" in run("kargs", "bindgen", "ray.cl", "--lang", language, **alone)
    (tmp_path / "kargs.toml").write_text('options = "-cl-std=CL3.0"\n')
    assert '"2.1.0"' in run("kargs", "check", "ray.cl", "--format=sarif", **alone)
    run("kargs", "diff", "ray.json", "ray.cl", **alone)
    for command in ("verify", "test"):
        done = subprocess.run(["kargs", command, "ray.cl"], capture_output=True, text=True, **alone)
        assert (done.returncode, "driver" in done.stderr) == (2, True)
    (folder,) = (tmp_path / "env").glob("lib/*/site-packages/kargs")
    assert (folder / "py.typed").exists() and (folder / "manifest" / "schema.json").exists()


def test_type_checkers_see_every_name():
    stub = (ROOT / "kargs" / "__init__.pyi").read_text()
    assert sorted(re.findall(r" as (\w+)", stub)) == sorted(kargs.__all__)
    assert all(callable(getattr(kargs, name)) for name in kargs.__all__)


@pytest.mark.parametrize(
    ("typed", "offered"), [("ins", "inspect"), ("check a.cl -DX --form", "--format")]
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"kargs {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = os.environ | words | {"_KARGS_COMPLETE": "bash_complete"}
    assert run(Path(sys.executable).with_name("kargs"), env=env) == f"plain,{offered}\n"


def test_the_pre_commit_hooks(tmp_path):
    if not (ROOT / ".git").exists():
        absent("a git checkout")
    project = shutil.copytree(ROOT / "examples" / "gate", tmp_path / "project")
    (project / "proposed.cl").rename(tmp_path / "proposed.cl")
    revision = run(tool("git"), "rev-parse", "HEAD", cwd=ROOT).strip()
    (project / ".pre-commit-config.yaml").write_text(
        f"repos: [{{repo: '{ROOT}', rev: '{revision}', hooks: "
        "[{id: kargs-check}, {id: kargs-diff, args: [kernels.json, kernels]}]}]"
    )
    run("git", "init", cwd=project)
    run("git", "add", ".", cwd=project)
    command = sys.executable, "-m", "pre_commit", "run", "--all-files"
    settings = {"cwd": project, "env": os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")}}
    assert run(*command, **settings).count("Passed") == 2
    (project / "kernels" / "step.cl").write_text("kernel void step_all(missing_t x) {}\n")
    broken = subprocess.run(command, capture_output=True, text=True, **settings)
    assert broken.stdout.count("Failed") == 2
