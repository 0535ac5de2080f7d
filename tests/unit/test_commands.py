"""What holds alike for all the commands, and for the API beside them."""

import subprocess
import sys

import pytest

import kargs

from support import run_kargs
from support.checking import H200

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
    edited = kernel._replace(arguments=(kernel.arguments[0]._replace(type=inner),))
    assert inner.name.replace(".", "_") in kargs.bindgen(
        program._replace(kernels=(edited,)), language
    )
