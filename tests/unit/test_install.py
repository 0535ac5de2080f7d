"""The package as users get it: installed outside the checkout, with no extra and no compiler."""

import os
import re
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

import kargs

from support import ROOT, absent, hosts, opencl, tool


def run(*command, status=0, **settings):
    done = subprocess.run(command, capture_output=True, text=True, **settings)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout if status == 0 else done.stdout + done.stderr


class Installation:
    """A new virtual environment with kargs in it, and a copy of the examples to work in."""

    def __init__(self, folder, source, python, extra=""):
        if source == "git" and not (ROOT / ".git").exists():
            absent("a git checkout")
        self.venv = folder / "env"
        run(python, "-m", "venv", self.venv)
        package = f"git+{ROOT.as_uri()}"
        if source == "wheel":
            run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, ROOT)
            package = f"{next(folder.glob('kargs-*.whl'))}{extra}"
        run(self.venv / "bin" / "pip", "install", package)
        self.folder = shutil.copytree(ROOT / "examples", folder / "examples")

    def kargs(self, *arguments, status=0, with_tools=False, env=None):
        """Nothing of the checkout is in reach, and without `with_tools` no other program is."""
        path = [str(self.venv / "bin"), *([os.environ["PATH"]] if with_tools else [])]
        alone = {"PATH": os.pathsep.join(path), "XDG_CACHE_HOME": str(self.venv / "cache")}
        return run("kargs", *arguments, status=status, cwd=self.folder, env=alone | (env or {}))


@pytest.fixture(scope="module", params=product(["wheel", "git"], ["3.10", "3.13"]), ids="-".join)
def installed(request, tmp_path_factory):
    source, version = request.param
    python = tool(f"python{version}")
    if subprocess.run([python, "-V"], capture_output=True).returncode:
        absent(f"python{version}")
    return Installation(tmp_path_factory.mktemp("installed"), source, python)


def test_the_commands_that_need_no_other_tool(installed):
    command = installed.kargs
    assert command("--version") == f"kargs {kargs.__version__}\n"
    assert "/* hole */" in command("inspect", "ray.cl", "--layout")
    assert "read_write" in command("inspect", "usage/histogram.cl", "--usage")
    command("inspect", "ray.cl", "--format=json", "-o", "ray.json")
    command("diff", "ray.json", "ray.cl")
    command("emit-ir", "ray.cl", "-o", "ray.bc")
    assert "float3" in command("inspect", "ray.bc")
    into = command("emit-ir", "lit/scale.cl", "-DREAL=float", "--into", "into/scale.ll")
    assert '!{!"float*", !"float"}' in into
    for language in ("c", "python", "rust"):
        assert "direction" in command("bindgen", "ray.cl", "--lang", language)
    assert '"2.1.0"' in command("check", "settings/kernels", "--format=sarif")
    assert "[local-memory]" in command("check", "check/blur.cl", "--device=nvidia-h200", status=1)
    assert "app.cpp:13:41: error" in command("check", "strings/app.cpp", status=1)
    assert " in strings/app.py" in command("inspect", "strings/app.py")
    for name in ("verify", "test"):
        assert "driver" in command(name, "ray.cl", status=2)


def test_every_file_of_the_package_is_installed(installed):
    def names(folder):
        files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder) for path in files if path.suffix != ".py"}

    (folder,) = installed.venv.glob("lib/*/site-packages/kargs")
    assert names(folder) == names(ROOT / "kargs")


def test_host_code_is_checked(installed):
    hosts.needs_headers()
    assert "[argument-overread]" in installed.kargs("check", "host", "--host", "host", status=1)


def test_a_revision_is_compared(installed):
    gate = installed.folder / "gate"
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]):
        run(tool("git"), *identity, *step, cwd=gate)
    against = ("diff", "--against", "HEAD", "gate/kernels")
    installed.kargs(*against, with_tools=True)
    shutil.copy(gate / "proposed.cl", gate / "kernels" / "step.cl")
    assert "step.cl" in installed.kargs(*against, status=1, with_tools=True)


def test_a_run_is_recorded(installed):
    tool("cc")
    record = ("record", "-o", "recorded", "--", sys.executable, "record/smooth.py")
    assert installed.kargs(*record, with_tools=True, env=opencl.environment("pocl")) == "built\n"
    assert "double*" in installed.kargs("inspect", "recorded")


def test_python_bindings_launch_a_kernel(installed):
    env = os.environ | opencl.environment("pocl")
    installed.kargs("bindgen", "pyopencl/rays.cl", "--lang=python", "-o", "pyopencl/rays_cl.py")
    assert "hits:" in run(sys.executable, "main.py", cwd=installed.folder / "pyopencl", env=env)


def test_the_driver_extra_is_enough_to_verify_and_test(tmp_path):
    settings = {"with_tools": True, "env": opencl.environment("pocl")}
    command = Installation(tmp_path, "wheel", sys.executable, "[driver]").kargs
    command("verify", "drivers/saxpy.cl", **settings)
    # The example's second test is wrong on purpose.
    assert "1 passed, 1 failed" in command("test", "drivers/saxpy.cl", status=1, **settings)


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
