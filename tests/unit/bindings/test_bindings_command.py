"""`kargs bindgen` as a build system uses it, and the two examples."""

import os
import shutil
import subprocess
import sys

import pytest
from hosts import DATA, c_compiler, recent_tool, run

import kargs
from kargs import bindgen
from kargs.bindings import LANGUAGES

from support import CASES, ROOT, run_kargs, tool

AWKWARD = DATA / "awkward.cl"
KARGS = f"{sys.executable} -m kargs"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "odd $dir #1").mkdir()
    (tmp_path / "odd $dir #1" / "point.h").write_text("typedef struct { float x; } point;")
    (tmp_path / "k.cl").write_text('#include "odd $dir #1/point.h"\nkernel void k(point p) {}')
    return tmp_path


def edit(path, old, new):
    """Change a file, and make it newer than its neighbours however coarse the clock is."""
    path.write_text(path.read_text().replace(old, new))
    later = path.stat().st_mtime + 2
    os.utime(path, (later, later))


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_output_is_the_same_from_any_folder_a_manifest_or_the_api(language, tmp_path):
    run_kargs("inspect", AWKWARD, "--format=json", "-o", tmp_path / "saved.json")
    expected = bindgen(kargs.load(AWKWARD), language)
    for seed, path in enumerate(["awkward.cl", tmp_path / "saved.json"]):
        seeded = {"PYTHONHASHSEED": str(seed)}
        done = run_kargs("bindgen", path, "--lang", language, cwd=DATA, env=seeded)
        assert (done.returncode, done.stderr, done.stdout) == (0, "", expected)


def test_an_unnamed_struct_brings_no_path_along():
    assert str(CASES) not in bindgen(kargs.load(CASES / "tags-and-typedefs.cl"), "c")


def test_check(project):
    def check():
        done = run_kargs("bindgen", "k.cl", "--lang=c", "-o", "k.h", "--check", cwd=project)
        return done.returncode, done.stderr.partition("\n")[0]

    assert check() == (1, "k.h: error: is stale: it does not exist")
    run_kargs("bindgen", "k.cl", "--lang=c", "-o", "k.h", cwd=project)
    assert check() == (0, "")
    saved = (project / "k.h").read_bytes().replace(b"\n", b"\r\n")
    (project / "k.h").write_bytes(saved)
    edit(project / "k.cl", "{}", "{ /* only the body */ }")
    assert check() == (0, "")
    edit(project / "odd $dir #1" / "point.h", "float", "int")
    assert check()[0] == 1
    assert (project / "k.h").read_bytes() == saved


@pytest.mark.parametrize("builder", ["make", "ninja"])
def test_the_depfile_drives_a_build(builder, project):
    command = f"{KARGS} bindgen k.cl --lang c -o k.h --depfile k.d"
    (project / "Makefile").write_text(f"k.h: k.cl\n\t{command}\n-include k.d\n")
    (project / "build.ninja").write_text(
        f"rule bind\n  command = {command}\n  depfile = k.d\nbuild k.h: bind k.cl\n"
    )
    assert "bindgen" in run(tool(builder), cwd=project)
    assert "bindgen" not in run(builder, cwd=project)
    edit(project / "odd $dir #1" / "point.h", "float", "short")
    run(builder, cwd=project)
    assert "cl_short x;" in (project / "k.h").read_text()

    shutil.rmtree(project / "odd $dir #1")
    (project / "k.cl").write_text("kernel void alone(void) {}")
    run(builder, cwd=project)
    assert "alone_set_args" in (project / "k.h").read_text()


def test_the_depfile_lists_what_was_read(project):
    def depends(*arguments, stdin=None):
        options = ("--lang=c", "-o", "k.h", "--depfile", "k.d")
        assert run_kargs("bindgen", *arguments, *options, cwd=project, stdin=stdin).returncode == 0
        rule = (project / "k.d").read_text().partition("\n\n")[0]
        return [os.path.basename(name.strip()) for name in rule.split(" \\\n")]

    for name in ("first.h", "more.cl"):
        (project / name).write_text("")
    everything = depends("k.cl", "more.cl", "--concat", "-include", "first.h")
    assert sorted(everything) == ["first.h", "k.cl", "k.h:", "more.cl", "point.h"]
    assert depends("-", stdin=(project / "k.cl").read_text()) == ["k.h:", "point.h"]
    run_kargs("inspect", "k.cl", "--format=json", "-o", "k.json", cwd=project)
    assert depends("k.json") == ["k.h:", "k.json"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["k.cl", "--check"], 2, "--check needs -o"),
        (["k.cl", "--depfile", "k.d"], 2, "--depfile needs -o"),
        (["k.cl", "-o", "k.h", "--prefix", "2x-"], 2, "the prefix '2x-'"),
        (["k.cl", "-o", "odd $dir #1/point.h"], 2, "would overwrite"),
        (["k.cl", "-o", "k.h", "--depfile", "k.cl"], 2, "would overwrite"),
        (["k.cl", "-o", "k.h", "--depfile", "k.h"], 2, "would overwrite"),
        (["k.cl", "-o", "k.h", "--kernel", "kk"], 1, "no kernel matches 'kk'; did you mean 'k'?"),
        (["k.cl", "-o", "k.h", "-Dfloat=long long"], 1, "'long long' has no faithful host form"),
        (["k.cl", CASES / "undefined-type.cl", "-o", "k.h"], 1, "unknown type name"),
        (["missing.cl", "-o", "k.h"], 2, "cannot read missing.cl"),
    ],
)
def test_a_failed_run_says_why_and_changes_nothing(arguments, status, message, project):
    (project / "k.h").write_text("as it was")
    before = {path: path.read_text() for path in project.rglob("*.*")}
    done = run_kargs("bindgen", "--lang=c", *arguments, cwd=project)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert {path: path.read_text() for path in project.rglob("*.*")} == before


def test_kernel_leaves_out_what_has_no_host_form():
    source = "kernel void good(int a) {} kernel void bad(global long long *a) {}"
    done = run_kargs("bindgen", "-", "--lang=c", "--kernel=g*", stdin=source)
    assert (done.returncode, "good_set_args" in done.stdout, "bad" in done.stdout) == (0, 1, 0)


def test_a_compiled_module_gives_what_it_knows_and_says_what_it_lacks(tmp_path):
    def from_ir(source):
        command = (tool("clang-22"), "-xcl", "--target=spir64", "-S", "-emit-llvm", "-")
        run(*command, "-o", tmp_path / "k.ll", input="struct ray { int n; };" + source)
        return run_kargs("bindgen", tmp_path / "k.ll", "--lang=rust")

    done = from_ir("kernel void k(global float *a, global struct ray *b, uint n) {}")
    assert "arg0: Buffer<f32>" in done.stdout and "arg1: Buffer<()>" in done.stdout
    assert "argument names of 'k'" in done.stderr and "layout of 'ray'" in done.stderr
    done = from_ir("kernel void k(struct ray r) {}")
    assert (done.returncode, done.stdout) == (1, "")
    assert "layout of 'ray'" in done.stderr


def test_the_cmake_example_follows_its_include(tmp_path, pocl_only):
    source, build = tmp_path / "source", tmp_path / "build"
    shutil.copytree(ROOT / "examples" / "cmake", source)
    found = shutil.which("kargs", path=os.path.dirname(sys.executable)) or tool("kargs")
    compiler, *_ = c_compiler("gcc", "-lOpenCL")
    settings = {"KARGS": found, "CMAKE_C_COMPILER": compiler, "CMAKE_MAKE_PROGRAM": tool("make")}
    options = ["-GUnix Makefiles", *(f"-D{name}={value}" for name, value in settings.items())]
    run(recent_tool("cmake", 3, 20), "-S", source, "-B", build, *options)

    def output():
        run("cmake", "--build", build)
        return run(build / "particles", cwd=source, env=pocl_only)

    assert output() == "a particle of 48 bytes is at 2, 2, 3\n"
    assert "Generating" not in run("cmake", "--build", build)
    edit(source / "particle.h", "char kind;", "char kind; float4 colour;")
    assert output() == "a particle of 64 bytes is at 2, 2, 3\n"


def test_the_pyopencl_example(tmp_path, pocl_only):
    shutil.copytree(ROOT / "examples" / "pyopencl", tmp_path, dirs_exist_ok=True)
    command = (tmp_path / "main.py").read_text().partition("\nkargs")[2].partition("\n")[0]
    subprocess.run(KARGS + command, shell=True, check=True, cwd=tmp_path)
    assert run(sys.executable, tmp_path / "main.py", env=pocl_only).splitlines() == [
        "y: [1.0, 0.5, 1.0, 2.0] hits: [1, 1, 0, 0]",
        "bounce: argument 'w': expected one wall, or a dict or tuple of its fields, got float",
    ]
