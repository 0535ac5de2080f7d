"""`kargs check --host`: its files, options, summary and failures."""

import json

import pytest

from support import run_kargs
from support.hosts import needs_headers

SETTER = """#include <CL/cl.h>
#include "shared.h"
void create(void) { kernel = clCreateKernel(0, "k", 0); }
void put(int index, size_t size, const void *value) { clSetKernelArg(kernel, index, size, value); }
void other(cl_kernel k, int n) { clSetKernelArg(k, 0, sizeof n, &n); }
"""
CALLER = """#include "shared.h"
void run(VALUE x) { put(0, sizeof x, &x); }
"""
SHARED = """#include <CL/cl.h>
extern cl_kernel kernel;
void put(int index, size_t size, const void *value);
"""


@pytest.fixture
def project(tmp_path):
    needs_headers()
    files = {
        "k.cl": "kernel void k(int n) {}",
        "include/shared.h": SHARED,
        "src/setter.c": SETTER,
        "src/caller.c": CALLER,
        "src/unrelated.c": "#include <no/such/header.h>\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def check(project, *arguments):
    return run_kargs("check", "k.cl", *arguments, cwd=project)


def report(project, *arguments):
    done = check(project, *arguments, "--format", "json")
    document = json.loads(done.stdout)
    errors = [each for each in document["findings"] if each["severity"] == "error"]
    assert done.returncode == bool(errors), done.stderr
    return document["host"], [(each["path"], each["line"], each["rule"]) for each in errors]


def write_database(project, **commands):
    (project / "build").mkdir()
    entries = [
        {"directory": str(project / "build"), "file": f"../src/{name}.c", "command": command}
        for name, command in commands.items()
    ]
    (project / "build" / "compile_commands.json").write_text(json.dumps(entries))


def test_a_wrapper_in_another_file_is_followed_and_a_file_without_calls_is_not_parsed(project):
    counts, errors = report(project, "--host", "src", "--host-options", "-Iinclude -DVALUE=float")
    assert counts == {"calls": 2, "resolved": 1}
    assert errors == [("src/caller.c", 2, "argument-type")]


def test_what_is_unresolved_is_counted_and_listed_on_request(project):
    arguments = "--host", "src", "--host-options=-Iinclude -DVALUE=int"
    quiet, listed = check(project, *arguments), check(project, *arguments, "--unresolved")
    assert (quiet.returncode, quiet.stdout) == (0, "")
    assert "resolved 1 of 2 calls in 3 host files; 1 could not be checked" in quiet.stderr
    assert listed.stdout.startswith("src/setter.c:5:34: note: not checked: the kernel's handle")


def test_options_come_from_the_database_and_only_harmless_ones_count(project):
    harmful = "-Xclang -load -Xclang ./no.so -fplugin=./no.so -MD -MF made.d -o made.o -save-temps"
    flags = f"cc -I../include {harmful} -c"
    write_database(project, setter=f"{flags} x.c", caller=f"{flags} @more.rsp x.c")
    (project / "build" / "more.rsp").write_text("-DVALUE=double")
    before = set(project.rglob("*"))
    expected = [("src/caller.c", 2, "argument-size")]
    assert report(project, "--host", "src", "-p", "build")[1] == expected
    assert report(project, "-p", "build/compile_commands.json")[1] == expected
    assert set(project.rglob("*")) == before


def test_a_file_that_the_database_does_not_build_is_named(project):
    write_database(project, caller="cc -I../include -DVALUE=int -c x.c")
    done = check(project, "--host", "src", "-p", "build")
    assert "left 1 file unchecked: src/setter.c" in done.stderr


def test_options_come_from_the_settings(project):
    (project / "kargs.toml").write_text('[host]\noptions = "-Iinclude -DVALUE=float"\n')
    done = run_kargs("check", "../k.cl", "--host", ".", cwd=project / "src")
    assert done.stdout.startswith("caller.c:2:21: error: argument 0 (int n) of kernel 'k'")


def test_a_file_that_does_not_parse_fails_whatever_is_ignored(project):
    done = check(project, "--host", "src/setter.c", "--ignore", "*")
    assert done.returncode == 1
    assert "src/setter.c:2:10: error: 'shared.h' file not found" in done.stdout
    assert "--host-options" in done.stdout


def test_missing_system_headers_are_named(project):
    done = check(project, "--host", "src/setter.c", "--host-options=-nostdinc")
    assert "install Khronos's OpenCL headers" in done.stdout


@pytest.mark.parametrize(
    "text", ["\ufeff{}".encode(), b"/* caf\xe9 */{}", b"{}\r\n"], ids=["BOM", "Latin-1", "CRLF"]
)
def test_files_as_people_save_them(project, text):
    code = b"""#include <CL/cl.h>
    void f(float x) { clSetKernelArg(clCreateKernel(0, "k", 0), 0, 4, &x); }"""
    (project / "a b.c").write_bytes(text.replace(b"{}", code))
    assert report(project, "--host", "a b.c")[1] == [("a b.c", 2, "argument-type")]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--host", "missing.c"], "cannot read missing.c"),
        (["--host", "include"], "no host files to read in include"),
        (["--host", "src", "-p", "src"], "cannot read src/compile_commands.json"),
        (["--host", "src", "-p", "k.cl"], "k.cl is not a compilation database"),
        (["--host", "src", "--host-options=-fplugin=x.so"], "'-fplugin=x.so' is not an option"),
        (["--host", "src", "--host-options=-Xclang -load"], "'-Xclang' is not an option"),
        (["--host", "src", "--host-options=-o out"], "'-o' is not an option"),
        (["--host", "src/setter.c", "-o", "src/setter.c"], "src/setter.c"),
        (["--unresolved"], "need --host"),
    ],
)
def test_mistakes_on_the_command_line(project, arguments, said):
    done = check(project, *arguments)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
    assert (project / "src" / "setter.c").read_text() == SETTER


@pytest.mark.parametrize(
    ("description", "said"),
    [("put(kernel)", "needs a text such as"), ("set(kernel, valeu)", "unknown role 'valeu'")],
)
def test_a_wrong_description_of_a_wrapper(project, description, said):
    (project / "kargs.toml").write_text(f'[host.wrappers]\nput = "{description}"\n')
    done = check(project, "--host", "src")
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
