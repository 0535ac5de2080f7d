"""Host compilers, as strict as the bindings promise to survive.

A compiler may be installed and still lack what a test needs: OpenCL's headers, 32-bit libraries, a
linker. So each is first tried on a program that owes nothing to kargs.
"""

import re
import runpy
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from kargs import bindgen

from support import ROOT, absent, tool

DATA = ROOT / "tests" / "data" / "bindings"
STRICT = ("-Wall", "-Wextra", "-Werror")
C_COMPILERS = {
    "gcc": ("gcc", "-xc", "-std=c11"),
    "g++": ("g++", "-xc++", "-std=c++17"),
    "clang": ("clang-22", "-xc", "-std=c11"),
    "clang++": ("clang-22", "-xc++", "-std=c++17"),
}
_NEED_SUPPORT = ("-m32", "-m64", "-lOpenCL", "-fsyntax-only")
_TRIAL_C = """
#define CL_TARGET_OPENCL_VERSION 300
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif
#include <stdio.h>
int main(void) { return 0; }
"""


def run(*command, **settings):
    """The command's output. It must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, (done.stdout + done.stderr)[:4000]
    return done.stdout


@cache
def _builds(command, name, source, runs):
    with TemporaryDirectory() as folder:
        Path(folder, name).write_text(source)
        steps = [[*command, name, "-o", "trial"], *[[Path(folder, "trial")]] * runs]
        try:
            for step in steps:
                subprocess.run(step, cwd=folder, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            return False
    return True


def c_compiler(compiler, *arguments):
    """The compiler's command, if it can do what these arguments ask of it."""
    name, *options = C_COMPILERS[compiler]
    command, needs = (tool(name), *options), [each for each in arguments if each in _NEED_SUPPORT]
    if not _builds((*command, *needs), "trial.c", _TRIAL_C, "-fsyntax-only" not in needs):
        absent(f"a {' '.join([compiler, *needs])} that works with OpenCL's headers")
    return command


def cc(compiler, *arguments):
    return run(*c_compiler(compiler, *arguments), *STRICT, *arguments)


@cache
def _version(program):
    said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    found = re.search(r"(\d+)\.(\d+)", said)
    return (int(found[1]), int(found[2])) if found else (0, 0)


def recent_tool(name, *oldest):
    if _version(tool(name)) < oldest:
        absent(f"{name} {'.'.join(map(str, oldest))}")
    return tool(name)


def rustc(source, *options, edition=2021):
    compiler = recent_tool("rustc", 1, 85 if edition == 2024 else 82)
    needs = [each for each in options if each in _NEED_SUPPORT]
    links = "--emit=metadata" not in options
    if links and not _builds((compiler, *needs), "trial.rs", "fn main() {}", True):
        absent(f"a linker for {' '.join(['rustc', *needs])}")
    options = ("--edition", edition, "-Dwarnings", "--out-dir", source.parent, *options)
    return run(compiler, *options, source)


def write(programs, folder, name="bindings", prefix=""):
    """The bindings in each language, as NAME.h, NAME.py and NAME.rs."""
    for language, suffix in (("c", "h"), ("python", "py"), ("rust", "rs")):
        text = bindgen(programs, language, prefix=prefix)
        (folder / f"{name}.{suffix}").write_text(text, encoding="utf-8")


def compile_all(programs, folder, compilers=("gcc", "g++")):
    """Compile the bindings in each language, and return the Python module."""
    write(programs, folder)
    for compiler in compilers:
        cc(compiler, "-fsyntax-only", folder / "bindings.h")
    rustc(folder / "bindings.rs", "--crate-type=lib", "--emit=metadata")
    return SimpleNamespace(**runpy.run_path(str(folder / "bindings.py")))
