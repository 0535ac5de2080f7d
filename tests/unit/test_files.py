"""Files as people save them, and several files as one program."""

import json
from pathlib import Path

import pytest

import kargs

from support import run_kargs

SOURCE = """// {}
typedef struct {{ char c; float3 v; }} s;
#define T \\
  uint
kernel void k(s a, global T *b) {{}}
"""
CLEAN = SOURCE.format("plain").encode()
SAVED = {
    "bom": b"\xef\xbb\xbf" + CLEAN,
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "latin-1": SOURCE.format("déjà").encode("latin-1"),
    "shift-jis": SOURCE.format("構造体").encode("shift_jis"),
    "no final newline": CLEAN.rstrip(),
    "final NUL": CLEAN + b"\0",
}


@pytest.mark.parametrize("variant", SAVED)
def test_the_answer_is_that_of_a_clean_file(variant, tmp_path):
    path = tmp_path / "k.cl"
    path.write_bytes(CLEAN)
    expected = kargs.load(path)
    path.write_bytes(SAVED[variant])
    assert [kargs.load(path) for _ in range(3)] == [expected] * 3


@pytest.mark.parametrize("variant", SAVED)
def test_an_included_file_too(variant, tmp_path):
    (tmp_path / "k.h").write_bytes(SAVED[variant])
    (tmp_path / "k.cl").write_text('#include "k.h"\n')
    program = kargs.load(tmp_path / "k.cl")
    assert [a.type_name for a in program["k"].arguments] == ["s", "uint*"]
    assert program.includes == (str(tmp_path / "k.h"),)


@pytest.mark.parametrize("options", ["", "-Werror"])
def test_a_comment_that_ends_in_the_byte_of_a_backslash_swallows_a_line(options):
    source = "struct s { int a; // 機能\n int b;\n int c; };\nkernel void k(struct s x) {}"
    program = kargs.loads(source.encode("shift_jis"), options)
    assert program.records["s"].size == 8
    warnings = [(each.line, "next line" in each.hint) for each in program.diagnostics]
    assert warnings == [(1, True)]


@pytest.mark.parametrize(
    ("comment", "options"), [("/* /* */", "-Werror"), ("// a \\\nb", "-Werror -Wall")]
)
def test_a_warning_of_the_users_own_about_a_comment_is_still_an_error(comment, options):
    with pytest.raises(kargs.BuildError, match="comment"):
        kargs.loads(f"{comment}\nkernel void k() {{}}", options)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf_16_is_named(encoding):
    with pytest.raises(kargs.BuildError, match="UTF-16"):
        kargs.loads(CLEAN.decode().encode(encoding))


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("name", ["a b [1] (é)", 'q"uo\\te', "-dash", "caf\udce9", "[bold]{x}%s"])
def test_odd_paths_in_any_locale(name, locale, tmp_path):
    (tmp_path / name).mkdir()
    (tmp_path / name / "t.h").write_text("typedef short t;\n")
    for copy in "123":
        (tmp_path / name / f"{name}{copy}.cl").write_text(
            '#include "t.h"\nkernel void k(t ä) {}\n', "utf-8"
        )
    env = {"LC_ALL": locale, "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = run_kargs("inspect", "--format=json", "-j1", "--", name, cwd=tmp_path, env=env)
    programs = json.loads(done.stdout)["programs"]
    assert [p["kernels"][0]["arguments"][0]["size"] for p in programs] == [2, 2, 2]
    assert all(p["kernels"][0]["location"]["path"] == p["path"] for p in programs)
    table = run_kargs("inspect", "--", name, cwd=tmp_path, env=env)
    assert (table.returncode, table.stdout.count("short"), table.stderr) == (0, 3, "")


def test_concat_joins_files_and_keeps_their_positions(tmp_path):
    texts = {
        "a.cl": "typedef float real;\n#if 1 // closed in the next file, with no final newline",
        "b.cl": "\ufeff#endif\n\nkernel void k(real x) {}\n",
        "c.cl": "\nkernel void l(imaginary x) {}\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
    program = kargs.load([tmp_path / "a.cl", tmp_path / "b.cl"])
    assert program["k"].location == kargs.Location(str(tmp_path / "b.cl"), 3, 13)
    done = run_kargs("inspect", "--concat", *texts, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("c.cl:2:15: error: unknown type name 'imaginary'")


def test_concat_finds_includes_beside_each_file(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.cl").write_text("#define N 3\n")
    (tmp_path / "t.h").write_text("typedef char t;\n")
    (tmp_path / "sub" / "t.h").write_text("typedef struct { int v[N]; } t;\n")
    (tmp_path / "sub" / "b.cl").write_text('#include "t.h"\nkernel void k(t x) {}\n')
    assert kargs.load([tmp_path / "a.cl", tmp_path / "sub" / "b.cl"])["k"].arguments[0].size == 12


@pytest.mark.parametrize("name", ['"t.h"', "NAME"])
@pytest.mark.parametrize(("own", "expected"), [(True, "short"), (False, "long")])
@pytest.mark.parametrize("first", ["a", "."])
def test_concat_never_looks_beside_another_file(name, own, expected, first, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, definition in {first: "char", "b": "short", "inc": "long"}.items():
        Path(folder).mkdir(exist_ok=True)
        if own or folder != "b":
            Path(folder, "t.h").write_text(f"typedef {definition} t;\n")
    Path(first, "one.cl").write_text('#define NAME "t.h"\n')
    Path("b/two.cl").write_text(f"\n#include {name} // why\nkernel void k(t x) {{}}\n")
    paths = [str(Path(first, "one.cl")), "b/two.cl"]
    program = kargs.load(paths, "-Iinc")
    assert program["k"].arguments[0].base_type == expected
    assert [Path(path).resolve().parent.name for path in program.includes] == [
        "b" if own else "inc"
    ]
    assert program["k"].location == kargs.Location("b/two.cl", 3, 13)
    if not own:
        with pytest.raises(
            kargs.BuildError, match=r"^b/two\.cl:2:10: error: 't\.h' file not found"
        ):
            kargs.load(paths)


def test_a_suffix_in_capitals_means_the_same(tmp_path):
    (tmp_path / "UP.CLCPP").write_text("namespace n {}\nkernel void k() {}")
    assert kargs.load(tmp_path / "UP.CLCPP").build.language == "CLC++1.0"


def test_strings_are_joined_with_nothing_between():
    assert kargs.loads(["kernel void k(flo", "at x) {}"])["k"].arguments[0].type_name == "float"


def test_a_file_that_is_a_raw_string():
    text = r"""// Included by C++.
R"cl(
kernel void k(int x) { printf(")\""); }
)cl" // and
R"(kernel void l() {})"
"""
    assert [(k.name, k.location.line) for k in kargs.loads(text).kernels] == [("k", 3), ("l", 5)]


def test_included_raw_strings(tmp_path):
    (tmp_path / "inner.h").write_text('R"(\ntypedef short t;\n)"\n')
    (tmp_path / "outer.h").write_text('R"(\n#include "inner.h"\n)"\n')
    program = kargs.loads("kernel void k(t x) {}", ["-include", str(tmp_path / "outer.h")])
    assert program["k"].arguments[0].size == 2
