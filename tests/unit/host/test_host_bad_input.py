"""Host files as people save them, and broken databases and descriptions of wrappers."""

import json
import random
from contextlib import suppress

import pytest

import kargs
from kargs.errors import UsageError
from kargs.inputs.host_options import read_database, validate
from kargs.inputs.wrappers import ROLES, parse_wrapper

from support.hosts import needs_headers

HOST = """#include <CL/cl.h>
// café
void run(REAL x) {
    clSetKernelArg(clCreateKernel(0, "k", 0), 0, sizeof x, &x);
}
"""
FOUND = [("argument-type", 4)]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    needs_headers()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.cl").write_text("kernel void k(int n) {}")
    (tmp_path / "host.c").write_text(HOST, encoding="utf-8")
    return tmp_path


def errors(**keywords):
    found = kargs.check("k.cl", **keywords)
    return [(each.rule, each.line) for each in found if each.severity == "error"]


def entry(command, file="host.c"):
    return {"directory": ".", "file": file, "command": command}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_files_as_people_save_them(project, encoding, line_end):
    (project / "é [1].c").write_bytes(HOST.replace("\n", line_end).encode(encoding))
    assert errors(host="é [1].c", host_options="-DREAL=float") == FOUND


def test_a_named_file_that_is_no_c_does_not_pass(project):
    (project / "app.py").write_text("import pyopencl\n")
    assert ("host-compile", 1) in errors(host="app.py")


def test_a_missing_header_may_hold_the_calls(project):
    (project / "uses.c").write_text('#include "gone.h"\nvoid f(cl_mem m) { SET(0, m); }')
    (project / "unrelated.c").write_text('\n#include "config.h"\n')
    assert errors(host=".", host_options="-DREAL=float") == [("host-compile", 1), *FOUND]


@pytest.mark.parametrize(
    "entries",
    [
        [entry("cc -Wp,-DREAL=float host.c")],
        [entry("cc -DREAL=float -march=some-other-processor host.c")],
        [entry("gfortran @gone.rsp", "other.f90"), entry("ccache cc -DREAL=float host.c")],
    ],
)
def test_odd_databases(project, entries):
    (project / "compile_commands.json").write_text(json.dumps(entries))
    assert errors(build_folder=".") == FOUND


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"dir', "not a compilation database, which is JSON in UTF-8: Unterminated string"),
        ("[" * 100_000, "not a compilation database"),
        ("{}", "must be a list"),
        ('[{"file": "host.c"}]', "entry 1: it needs a 'directory'"),
        (json.dumps([entry("cc"), entry('cc "')]), "entry 2: cannot split"),
        (json.dumps([entry("cc -DA=\ud800")]), "entry 1: .* is not text"),
        (json.dumps([entry("cc @gone.rsp")]), "entry 1: cannot read .*gone.rsp"),
    ],
    ids=range(7),
)
def test_broken_databases(project, text, message):
    (project / "compile_commands.json").write_text(text)
    with pytest.raises(UsageError, match=message):
        kargs.check("k.cl", build_folder=".")


def test_a_database_from_another_folder_is_no_all_clear(project):
    (project / "compile_commands.json").write_text(json.dumps([entry("cc", "elsewhere/host.c")]))
    found = kargs.check("k.cl", host=".", build_folder=".")
    assert any("builds none of them" in each.message for each in found if each.severity == "error")


@pytest.mark.parametrize(
    ("name", "description", "message"),
    [
        ("put", "set(kernel, size, pointer)", "needs an 'index'"),
        ("put", "set(kernel, index, index, pointer)", "'index' twice"),
        ("put", "set(result, kernel, index, pointer)", "cannot have the role 'result'"),
        ("put", "set([kernel, pointer]...)", "cannot repeat the role 'kernel'"),
        ("make", "create(name, pointer)", "cannot have the role 'pointer'"),
        ("", "create(name)", "must be named as"),
    ],
)
def test_descriptions_that_would_give_wrong_answers(name, description, message):
    with pytest.raises(UsageError, match=message):
        parse_wrapper(name, description)


def test_a_call_with_fewer_arguments_than_its_description_is_counted(project):
    (project / "kargs.toml").write_text('host.wrappers.put = "set(kernel, index, size, pointer)"')
    (project / "host.c").write_text("void put(int, int, int *);\nvoid f(int n) { put(0, 0, &n); }")
    found = kargs.check("k.cl", host="host.c", settings=True)
    assert [(each.rule, each.line) for each in found] == [("host-unresolved", 2)]


def test_random_options_are_refused_or_leave_only_known_ones(project):
    chance = random.Random(1)
    words = [
        "cc", "cl", "ccache", "-I", "-D", "A=1", "-x", "c++", "-include", "@", "@.", "-Wp,-MD,out",
        "-Xclang", "-load", "-o", "out", "/I", "/std:c++17", "'", "\0", "\udc80", "", "-fplugin=p",
        None, 3, [],
    ]  # fmt: skip
    read = 0
    for _ in range(500):
        command = chance.choices(words, k=chance.randrange(6))
        fields = {"directory": ".", "file": "host.c", "arguments": command}
        fields[chance.choice([*fields, "command", "output", "other"])] = chance.choice(words)
        (project / "compile_commands.json").write_text(json.dumps([fields]))
        with suppress(UsageError):
            for (options,) in read_database(".").values():
                assert validate(options) == options
                read += 1
    assert read > 50


def test_random_descriptions_are_refused_or_followed(project):
    chance, accepted = random.Random(1), {}
    for number in range(3000):
        roles = ", ".join(chance.sample(ROLES, chance.randrange(1, 5)))
        more = chance.choice(["", f", [{chance.choice(ROLES)}]...", "[", ")"])
        description = f"{chance.choice(['create', 'set', 'launch'])}({roles}{more})"
        with suppress(UsageError):
            parse_wrapper("f", description)
            accepted[f"f{number}"] = description
    assert len(accepted) > 50
    lines = (f'{name} = "{description}"\n' for name, description in accepted.items())
    (project / "kargs.toml").write_text("[host.wrappers]\n" + "".join(lines))
    arguments = ["0", '"k"', "&n", "n", "n++", "1.5", "f"]
    calls = (f"{name}({', '.join(chance.choices(arguments, k=5))});\n" for name in accepted)
    (project / "host.c").write_text(f"void f(int n) {{\n{''.join(calls)}}}")
    rules = {each.rule for each in kargs.check("k.cl", host="host.c", settings=True)}
    assert "host-unresolved" in rules
    assert not rules & {"crash", "host-compile"}
