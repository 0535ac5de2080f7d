"""What holds alike for all the commands, and for the API beside them."""

import json
import subprocess
import sys

import pytest

import kargs
from kargs.frozen import replace

from support import run_kargs
from support.checking import H200, POCL

TWO = "kernel void big() { local int t[99999]; t[0] = 1; }\nkernel void small() {}\n"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Writes files, named with `_` for the dot, in a new working folder."""
    monkeypatch.chdir(tmp_path)

    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        return tmp_path

    return write


@pytest.mark.parametrize("command", ["inspect", "check", "bindgen --lang=c"])
def test_every_kernel_glob_must_match(command):
    assert run_kargs(*command.split(), "-", "--kernel=b*", stdin=TWO).returncode == 0
    done = run_kargs(*command.split(), "-", "--kernel=smal", "--kernel=b*", stdin=TWO)
    assert done.returncode == 1
    assert "no kernel matches 'smal'" in done.stdout + done.stderr


def test_a_launch_applies_to_every_chosen_kernel():
    launch = ["--kernel=big", "--kernel=s*", "--global=9", "--local=2", "--device", H200]
    done = run_kargs("check", "-", *launch, stdin=TWO)
    assert done.stdout.count("[uniform-work-groups]") == 2
    assert "[local-memory]" in done.stdout


@pytest.mark.parametrize(
    "command", ["inspect", "check", "emit-ir", "bindgen --lang=c", "diff a.cl"]
)
def test_output_never_replaces_an_include(here, command):
    folder = here(a_cl='#include "t.h"\nkernel void k(T x) {}', t_h="typedef int T;")
    done = run_kargs(*command.split(), "a.cl", "-o", "t.h")
    assert (done.returncode, (folder / "t.h").read_text()) == (2, "typedef int T;")
    assert "would overwrite the input" in done.stderr


def shell(line):
    script = f'kargs() {{ "$0" -m kargs "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)


@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/stderr 2>&1", "/dev/fd/7 7>&1"])
def test_output_to_a_stream_keeps_what_is_around_it(here, stream):
    folder = here(a_cl=TWO)
    shell(f"(echo before; kargs inspect a.cl -o {stream}; echo after) >log")
    assert (folder / "log").read_text() == f"before\n{run_kargs('inspect', 'a.cl').stdout}after\n"


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("kargs inspect a.cl -o o.txt >&- && cat o.txt >&2", 0, "kernel big"),
        ("kargs inspect a.cl >&-", 2, "cannot write"),
        ("kargs bindgen a.cl --lang=python >&-", 2, "cannot write"),
        ("kargs check a.cl 2>&-", 0, ""),
        ("kargs inspect - <&-", 2, "cannot read <stdin>"),
        ("kargs inspect a.cl -o /dev/fd/4", 2, "not open"),
        ("mkdir d; cd d; rmdir ../d; kargs inspect ../a.cl", 2, "working folder"),
    ],
)
def test_output_and_input_may_be_gone(here, line, status, said):
    here(a_cl=TWO)
    done = shell(line)
    assert (done.returncode, said in done.stderr) == (status, True), done.stderr


@pytest.mark.parametrize("command", ["emit-ir", "bindgen --lang=c", "inspect --layout", "check"])
def test_output_of_deep_records_is_no_traceback(command):
    source = "".join(f"struct S{n + 1} {{ struct S{n} a; }};" for n in range(600))
    source = f"struct S0 {{ int a; }}; {source} kernel void k(struct S600 s) {{}}"
    done = run_kargs(*command.split(), "-", stdin=source)
    assert done.returncode == 0 or "too deeply" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("language", ["c", "python", "rust"])
def test_output_names_an_anonymous_record_that_is_also_passed(language):
    program = kargs.loads("struct s { union { int a; }; }; kernel void k(struct s x) {}")
    kernel, inner = program["k"], program.records["s"].fields[0].type
    edited = replace(kernel, arguments=(replace(kernel.arguments[0], type=inner),))
    assert inner.name.replace(".", "_") in kargs.bindgen(
        replace(program, kernels=(edited,)), language
    )


def test_says_what_a_manifest_leaves_unchecked(here):
    here(a_cl=TWO)
    launch = ["check", "a.json", "--device", H200, "--kernel=big", "--global=8"]
    run_kargs("inspect", "a.cl", "-o", "a.json")
    done = run_kargs(*launch)
    assert "not checked: local memory [not-checked]" in done.stdout
    assert "nothing that could be checked" in done.stderr
    assert "no effect" not in done.stderr
    run_kargs("inspect", "a.cl", "--memory", "-o", "a.json")
    assert "[local-memory]" in run_kargs(*launch).stdout


def test_says_when_options_reach_no_source(here):
    here(a_cl=TWO, a_json=kargs.to_manifest(kargs.loads(TWO)))
    done = run_kargs("bindgen", "a.json", "--lang=c", "-DN=4", "--device", H200)
    assert (done.returncode, "no effect: -DN=4 --device" in done.stderr) == (0, True)
    for sides in (["a.json", "a.cl"], ["a.cl", "a.json"]):
        assert "no effect" not in run_kargs("diff", *sides, "-DN=4").stderr


@pytest.mark.parametrize("keyword", ["asm", "asm volatile", "__asm__ __volatile__"])
def test_says_that_assembly_is_not_checked(here, keyword):
    body = f'float r; {keyword}("mov.f32 %0, %1;" : "=f"(r) : "f"(p[1]));'
    body += f'{keyword}("mov.u32 %0, %laneid;" : "=r"(r) :: "vcc");'
    here(a_cl=f"kernel void k(global float *p) {{ {body} }}")
    here(b_cl=f"kernel void k(global float *p) {{ {body} p[0] = wrong; }}")
    found = kargs.check("a.cl", device=H200)
    assert [(each.severity, each.rule) for each in found] == [
        ("warning", "vendor-assembly"),
    ]
    (error,) = (each for each in kargs.check("b.cl") if each.severity == "error")
    assert "'wrong' (CL_BUILD_PROGRAM_FAILURE)" in error.message


def test_says_which_extension_the_device_lacks():
    done = run_kargs("inspect", "-", "--device", POCL, stdin="kernel void k(half2 x) {}")
    assert "lacks cl_khr_fp16" in done.stderr
    assert "-Dhalf2" not in done.stderr


@pytest.mark.parametrize("command", ["inspect", "check", "bindgen --lang=c", "emit-ir -o ir/"])
def test_says_a_headers_faults_once_and_who_fails(here, command):
    here(a_cl='#include "t.h"', b_cl='#include "t.h"', t_h="#warning old\nT x;")
    done = run_kargs(*command.split(), ".")
    said = done.stdout + done.stderr
    assert (said.count("warning: old"), said.count("error: unknown type")) == (1, 1)
    if command == "check":
        assert said.count("note: this holds for 2 files: a.cl, b.cl") == 2
    else:
        assert all(f"{name}.cl: note: it fails" in said for name in "ab")


def test_says_a_bad_path_in_its_place(here):
    (here(a_cl=TWO) / "empty").mkdir()
    paths = ["nope.cl", "a.cl", "empty", "nope.cl", "a.cl", "last.cl"]
    programs = [(each.path, not each.errors) for each in kargs.load_all(paths)]
    assert programs == [(path, path == "a.cl") for path in paths]
    assert [each.rule for each in kargs.check(["nope.cl", "a.cl"])] == [
        "unreadable",
        "local-memory",
    ]


def test_says_it_in_the_format_of_the_suffix(here):
    folder = here(a_cl=TWO)
    run_kargs("check", "a.cl", "-o", "a.sarif")
    assert json.loads((folder / "a.sarif").read_text())["version"] == "2.1.0"
    run_kargs("inspect", "a.cl", "-o", "a.json", "--format=text")
    assert (folder / "a.json").read_text().startswith("kernel big")


JOINED = {"common_cl": "typedef REAL real;", "axpy_cl": "kernel void axpy(real a) {}"}
PROGRAMS = """
programs.single = {files = ["common.cl", "axpy.cl"], options = "-DREAL=float"}
programs.wide = {files = ["common.cl", "axpy.cl"], options = "-DREAL=double"}
"""


def test_joined_files_can_be_new(here):
    here(**JOINED)
    files = ["--concat", "common.cl", "axpy.cl"]
    run_kargs("inspect", *files, "-DREAL=float", "-o", "old.json")
    assert run_kargs("diff", "old.json", *files, "-DREAL=float").returncode == 0
    assert "(was 'float')" in run_kargs("diff", "old.json", *files, "-DREAL=int").stdout
    assert run_kargs("diff", "old.json", *files[1:]).returncode == 2


def test_joined_namesakes_pair_by_their_options(here):
    here(**JOINED)
    one, two = (kargs.load(["common.cl", "axpy.cl"], f"-DREAL={t}") for t in ("float", "double"))
    assert kargs.diff([one, two], [two, one]) == []
    (found,) = kargs.diff([one, two], [two])
    assert found.message == "kernel 'axpy' built with -DREAL=float was removed"


def test_joined_programs_of_the_settings_stand_for_their_files(here):
    folder = here(**JOINED, kargs_toml=PROGRAMS, other_cl="kernel void other() {}")
    run_kargs("inspect", ".", "-o", "old.json")
    found = [(each.name, each.path, each.files) for each in kargs.load_all("old.json")]
    joined = ("common.cl", ("common.cl", "axpy.cl"))
    assert found == [("single", *joined), ("wide", *joined), (None, "other.cl", ())]
    assert "wide_axpy_set_args" in run_kargs("bindgen", ".", "--lang=c").stdout
    run_kargs("emit-ir", ".", "-o", "ir/")
    assert "double" in (folder / "ir" / "wide.ll").read_text()
    here(kargs_toml=PROGRAMS.replace("double", "long"))
    assert (
        "kernel 'axpy' of program 'wide': argument 0" in run_kargs("diff", "old.json", ".").stdout
    )
    here(kargs_toml=PROGRAMS.replace("double", "wrong"))
    assert "this holds for program 'wide'" in run_kargs("check", ".").stdout
