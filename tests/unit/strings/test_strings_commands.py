"""Host files through each command, and through the API."""

import json
import subprocess

import pytest

import kargs

from support import run_kargs, tool
from support.opencl import environment, report_on

TWO = 'A = "kernel void k(int a) {}"\nB = "kernel void k(long a) {} kernel void j(int a) {}"\n'
TEMPLATE = 'def make(t):\n    return f"kernel void made({t} a) {{}}"\n'


@pytest.fixture
def run(tmp_path):
    def run(command, files=None):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return run_kargs(*command.split(), cwd=tmp_path)

    return run


def test_a_manifest_tells_strings_apart(run):
    done = run("inspect app.py -o app.json", {"app.py": TWO + TEMPLATE})
    assert done.returncode == 0
    assert "app.py:4:12: warning" in done.stderr and "kargs record" in done.stderr
    programs = json.loads(run("inspect app.json --format json").stdout)["programs"]
    assert [(p["path"], p["string"], len(p["kernels"])) for p in programs] == [
        ("app.py", "A", 1), ("app.py", "B", 2), ("app.py", "make", 0),
    ]  # fmt: skip
    assert run("diff app.json app.py").returncode == 0
    assert run("diff app.json app.py", {"app.py": TWO.replace("long", "int")}).returncode == 1


def test_emit_ir_and_bindgen_tell_strings_apart(run, tmp_path):
    assert run("emit-ir app.py -o out/", {"app.py": TWO + TEMPLATE}).returncode == 0
    assert sorted(each.name for each in (tmp_path / "out").iterdir()) == ["app.A.ll", "app.B.ll"]
    assert "both app.py:A and app.py:B" in run("emit-ir app.py").stderr
    assert "@k(" in run("emit-ir one.py", {"one.py": TWO.splitlines(True)[0] + TEMPLATE}).stdout
    header = run("bindgen app.py --lang c").stdout
    assert "app_A_k" in header and "app_B_k" in header


@pytest.mark.parametrize(
    ("new", "status", "said"),
    [
        ("\n".join(reversed(TWO.splitlines())), 0, "no errors or warnings"),
        (TWO.replace("A =", "RENAMED ="), 0, "no errors or warnings"),
        (TWO.replace("long", "int"), 1, "of string 'B'"),
        (TWO.replace("A =", "C =").replace("B =", "A =").replace("C =", "B ="), 1, "of string"),
        (TWO.replace('k(int a) {}"', 'k(%s a) {}" % t'), 1, "error: the kernel string 'A'"),
        (TWO + TEMPLATE, 0, "uncompared: new.py:make"),
    ],
)
def test_diff(run, new, status, said):
    done = run("diff old.py new.py", {"old.py": TWO, "new.py": new})
    assert done.returncode == status
    assert said in done.stdout + done.stderr


def test_diff_pairs_namesakes_by_content(run):
    calls = [f'build("kernel void k({each} a) {{}}")\n' for each in ("char", "int", "long")]
    files = {"old.py": "".join(calls[1:]), "new.py": "".join(calls)}
    assert run("diff old.py new.py", files).returncode == 0
    assert run("diff new.py old.py").returncode == 1


def test_diff_against_a_revision(run, tmp_path):
    run("--version", {"src/app.cpp": 'auto s = "kernel void k(int a) {}";'})
    for command in ("init", "add .", "-c user.name=a -c user.email=a@b commit -m a"):
        subprocess.run([tool("git"), *command.split()], cwd=tmp_path, check=True)
    assert run("diff --against HEAD --strings src").returncode == 0
    changed = {"src/app.cpp": 'auto s = "kernel void k(long a) {}";'}
    assert run("diff --against HEAD --strings src", changed).returncode == 1


def test_a_gate_is_not_silent_about_an_unread_string(run):
    done = run("check app.py", {"app.py": TWO + TEMPLATE, "only.py": TEMPLATE})
    assert done.returncode == 0
    assert "3 kernels in 1 file: 1 warning" in done.stdout + done.stderr
    assert "unchecked: app.py:make" in done.stdout + done.stderr
    for command in ("check", "check --select no-kernels", "inspect", "emit-ir", "diff only.py"):
        assert run(f"{command} only.py").returncode == 1
    assert run("check only.py --ignore unread-string").returncode == 1
    assert run("check app.py only.py --ignore unread-string").returncode == 0


def test_findings_quote_the_hosts_line(tmp_path):
    line = "S = 'kernel __attribute__((reqd_work_group_size(2, 1, 1))) void k(int a) {}'"
    (tmp_path / "app.py").write_text(f"\n\n{line}")
    (finding,) = kargs.check(tmp_path / "app.py", kernel="k", global_size=4, local_size=4)
    assert (finding.line, finding.column, finding.source_line) == (3, line.index("k(") + 1, line)


def test_a_piglit_header_in_a_string(tmp_path):
    code = '\n\nS = """/*!\n[config]\n[tset]\n!*/\nkernel void k() {}"""'
    (tmp_path / "app.py").write_text(code)
    for findings in (
        kargs.check(tmp_path / "app.py"),
        next(kargs.load_all(tmp_path, strings=True)).errors,
    ):
        assert [(each.rule, each.line) for each in findings] == [("piglit-header", 5)]


def test_verify_and_test(tmp_path):
    (tmp_path / "app.py").write_text(TWO + TEMPLATE)
    status, report = report_on("pocl", "verify", tmp_path / "app.py")
    assert (status, report["compared"]["kernel"]) == (0, 3)
    assert [each["rule"] for each in report["findings"]] == ["unread-string"]
    status, report = report_on("pocl", "test", tmp_path / "app.py")
    assert [each["verdict"] for each in report["files"]] == ["pass", "pass", "skip"]
    done = run_kargs("test", tmp_path / "app.py", env=environment("pocl"))
    assert "2 passed, 0 failed, 1 skipped in 1 file" in done.stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", "import pyopencl as cl\n"),
        ("tool", "#!/usr/bin/env python3\nimport sys\n"),
        ("app.c", "#include <CL/cl.h>\nint main(void) { cl_kernel kernel; }\n"),
        ("app.cpp", "class Kernel {};\n"),
    ],
)
def test_a_host_file_without_kernels(run, name, text):
    done = run(f"inspect {name}", {name: text})
    assert (done.returncode, done.stderr) == (0, f"{name}: note: defines no kernels\n")


@pytest.mark.parametrize(
    "start", ["import pyopencl as cl\ns =", "#include <CL/opencl.hpp>\nauto s ="]
)
def test_a_host_file_on_stdin(start):
    done = run_kargs("inspect", "-", stdin=f'{start} "kernel void k(int a) {{}}";')
    assert "kernel k  <stdin>:2" in done.stdout


def test_python_that_cannot_be_parsed(run):
    done = run("inspect app.py", {"app.py": TWO + "print 'old'\n"})
    assert done.returncode == 1
    assert "cannot parse it" in done.stderr and "line 3" in done.stderr


def test_the_file_is_never_run(run, tmp_path):
    assert run("inspect app.py", {"app.py": TWO + "open('ran', 'w')"}).returncode == 0
    assert not (tmp_path / "ran").exists()


def test_folders_are_searched_only_when_asked(run, tmp_path):
    files = {
        "src/app.py": TWO,
        "src/broken.py": "print 'old'",
        "src/prose.c": '#include <a.h>\nchar *s = "Write kernel void f() {} here";',
        "src/device.h": "kernel void included(wrong a) {}",
    }
    done = run("inspect src", files)
    assert done.returncode == 2 and "--strings" in done.stderr
    asked = run("inspect src --strings")
    assert (asked.returncode, asked.stderr, asked.stdout.count("kernel ")) == (0, "", 3)
    assert [each.string for each in kargs.load_all(tmp_path / "src", strings=True)] == ["A", "B"]
    assert run("check src --strings --exclude app.py").returncode == 2
    assert run("inspect src", {"src/kargs.toml": "strings = true"}).stdout == asked.stdout


def test_a_headers_string_is_read_once_in_a_folder(run):
    files = {
        "k.h": 'const char *s = "kernel void k(int a) {}";',
        "main.c": '#include "k.h"\nvoid f() { clCreateProgramWithSource(c, 1, &s, 0, 0); }\n'
        'const char *own = "kernel void j() {}";',
    }
    assert run("inspect main.c", files).stdout.count("kernel k  k.h:1") == 1
    assert run("inspect . --strings").stdout.count("kernel k  k.h:1") == 1


def test_an_output_never_replaces_a_host_file(run, tmp_path):
    files = {
        "app.py": TWO,
        "plain.py": "x = 1\n",
        "app.c": '#include "macro.h"\nchar *s = Q(kernel void k(int a) {});',
        "macro.h": "#define Q(x) #x\n",
    }
    for command in (
        "app.py --lang python -o app.py",
        ". --strings --lang python -o plain.py",
        "app.c --lang c -o macro.h",
    ):
        assert run(f"bindgen {command}", files).returncode == 2
        assert {name: (tmp_path / name).read_text() for name in files} == files
    for output in ("--lang python -o made.py", "--lang c -o made.h") * 2:
        assert run(f"bindgen . --strings {output}").returncode == 0


def test_concat_joins_a_files_strings(run):
    files = {
        "t.cl": "typedef long T;",
        "a.py": 'A = "kernel void k(T a) {}"\nB = "kernel void j(T a) {}"',
    }
    done = run("inspect --concat t.cl a.py", files)
    assert done.returncode == 0
    assert "kernel k  a.py:1" in done.stdout and "kernel j  a.py:2" in done.stdout


def test_load_wants_one_program():
    with pytest.raises(kargs.UsageError, match="load_all"):
        kargs.loads(TWO, path="app.py")
    with pytest.raises(kargs.BuildError, match="kargs record"):
        kargs.loads(TEMPLATE, path="app.py")
