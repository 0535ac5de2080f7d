"""Host compilers, as strict as the bindings promise to survive."""

import runpy
import subprocess
from types import SimpleNamespace

from kargs.bindings import bindgen

from support import ROOT, tool

DATA = ROOT / "tests" / "data" / "bindings"
STRICT = ("-Wall", "-Wextra", "-Werror")
C_COMPILERS = {
    "gcc": ("gcc", "-xc", "-std=c11"),
    "g++": ("g++", "-xc++", "-std=c++17"),
    "clang": ("clang-22", "-xc", "-std=c11"),
    "clang++": ("clang-22", "-xc++", "-std=c++17"),
}


def run(*command, **settings):
    """The command's output. It must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, (done.stdout + done.stderr)[:4000]
    return done.stdout


def cc(compiler, *arguments):
    name, *options = C_COMPILERS[compiler]
    return run(tool(name), *options, *STRICT, *arguments)


def rustc(source, *options, edition=2021):
    options = ("--edition", edition, "-Dwarnings", "--out-dir", source.parent, *options)
    return run(tool("rustc"), *options, source)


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
