"""No output replaces source, and odd callers and tight limits get an answer or a clear error."""

import subprocess
import sys

import pytest

from support import run_kargs

GOOD = "kernel void good(int x) {}\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and signals")


def shell(line, folder):
    script = f'kargs() {{ "$0" -m kargs "$@"; }}; {line}'
    command = ["sh", "-c", script, sys.executable]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=120)


@posix
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.cl", "kargs check -o *.cl"),
        ("A.OCL", "kargs bindgen --lang=c b.cl -o A.OCL"),
        ("a.h", "kargs emit-ir b.cl -o a.h"),
        ("a.cl", "ln -s a.cl link; kargs inspect b.cl -o link"),
        ("a.cl", "kargs bindgen --lang=c b.cl -o out.h --depfile a.cl"),
        ("a.cl", "kargs inspect - -o a.cl < a.cl"),
        ("a.txt", "kargs inspect - -Dk=kernel -o a.txt < a.txt"),
    ],
)
def test_no_output_replaces_kernel_source(name, line, tmp_path):
    source = "k void a() {}" if name == "a.txt" else "// a\n__kernel\nvoid a() {}"
    (tmp_path / name).write_text(source)
    (tmp_path / "b.cl").write_text(GOOD)
    done = shell(line, tmp_path)
    assert (done.returncode, "would overwrite" in done.stderr) == (2, True)
    assert (tmp_path / name).read_text() == source


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.cl", GOOD, "inspect b.cl -o a.cl/"),
        ("a.cl", GOOD, "inspect b.cl -o missing/../a.cl"),
        ("a.py", f"SOURCE = '{GOOD.strip()}'", "bindgen --lang=python b.cl -o a.py"),
        ("a.txt", "typedef int t; kernel void a(t x) {}", "emit-ir b.cl -o a.txt"),
        ("a.txt", "void kernel a(int x) {}", "emit-ir b.cl -o a.txt"),
        ("a.ll", "; a module", "inspect -o *.ll b.cl"),
        ("a.h", "typedef int t;", "check -o *.h b.cl"),
    ],
)
def test_no_output_replaces_code_by_a_slip(name, text, line, tmp_path):
    (tmp_path / name).write_text(text)
    (tmp_path / "b.cl").write_text(GOOD)
    assert shell(f"kargs {line}", tmp_path).returncode == 2
    assert (tmp_path / name).read_text() == text


@pytest.mark.parametrize("output_format", ["text", "json", "sarif", "github"])
def test_a_report_that_quotes_a_kernel_is_not_taken_for_source(output_format, tmp_path):
    for _ in range(2):
        line = ("check", "-", "--format", output_format, "-o", tmp_path / "out")
        assert run_kargs(*line, stdin="kernel void k(wrong x) {}").returncode == 1


@pytest.mark.parametrize(
    "command",
    [
        "inspect",
        "check",
        "emit-ir",
        *(f"bindgen --lang={each}" for each in ("c", "python", "rust")),
    ],
)
def test_an_output_replaces_its_earlier_self(command, tmp_path):
    source = "kernel void k(global size_t *p) {}"
    for _ in range(2):
        done = run_kargs(*command.split(), "-", "-o", tmp_path / "out", stdin=source)
        assert (done.returncode, "nothing" in done.stderr) == (0, False)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["inspect", "-", "-Dint=?"], "nothing was written to out, which is as it was"),
        (["emit-ir", "-", "-Dint=?"], "nothing was written to out"),
        (["check", "-", "missing.cl"], "nothing was written to out"),
        (["check", "-"], "there was nothing to write, so out is empty"),
    ],
)
def test_an_output_that_gets_nothing_is_named(arguments, said, tmp_path):
    (tmp_path / "out").write_text("before")
    assert said in run_kargs(*arguments, "-o", "out", stdin=GOOD, cwd=tmp_path).stderr
    assert (tmp_path / "out").read_text() == ("" if "empty" in said else "before")


@posix
@pytest.mark.parametrize("limit", [64, 20])
def test_more_workers_than_descriptors(limit, tmp_path):
    for index in range(70):
        (tmp_path / f"{index}.cl").write_text(GOOD)
    done = shell(f"ulimit -n {limit}; kargs inspect . -j64", tmp_path)
    assert (done.returncode, done.stdout.count("kernel good"), done.stderr) == (0, 70, "")


def run_program(folder, text):
    """Run a script that is its own `sys.executable`, and return how often it started too."""
    program = folder / "program"
    start = "import sys; open('starts', 'a').write('.'); sys.executable = sys.argv[0]"
    guard = "assert len(open('starts').read()) < 5"
    program.write_text(f"#!{sys.executable}\n{start}\n{guard}\nimport kargs\n{text}")
    program.chmod(0o755)
    done = subprocess.run([program], cwd=folder, capture_output=True, text=True, timeout=120)
    return done, len((folder / "starts").read_text())


@posix
def test_a_frozen_program_does_not_start_itself(tmp_path):
    done, starts = run_program(tmp_path, f"sys.frozen = True; print(len(kargs.loads({GOOD!r})))")
    assert (done.stdout, starts) == ("1\n", 1), done.stderr


@posix
def test_an_executable_that_is_no_interpreter_is_named(tmp_path):
    done, starts = run_program(tmp_path, f"kargs.loads({GOOD!r})")
    assert ("UsageError: cannot start a worker" in done.stderr, starts) == (True, 2)


@posix
@pytest.mark.parametrize("exception", ["TimeoutError", "ValueError", "EOFError"])
def test_the_callers_own_exception_reaches_it(exception):
    spinning = "#define M0\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40)) + "M40"
    script = f"""
import signal, kargs
def ring(*_): raise {exception}
kargs.loads({GOOD!r})
signal.signal(signal.SIGALRM, ring)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try: kargs.loads({spinning!r})
except {exception}: print(len(kargs.loads({GOOD!r})))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "1\n", done.stderr


def test_windows_does_not_expand_a_kernel_glob(tmp_path):
    (tmp_path / "good.cl").write_text(GOOD)
    # Only click and the command see the other system, since much of Python would not survive it.
    script = """
import os, types, click.core, kargs.cli, kargs.commands.shared
windows = types.SimpleNamespace(**vars(os) | {"name": "nt"})
click.core.os = kargs.commands.shared.os = windows
kargs.cli.run()
"""
    command = [sys.executable, "-c", script, "inspect", "*.cl", "--kernel", "good*"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, "kernel good" in done.stdout) == (0, True), done.stderr
