"""`diff` as a gate: it passes nothing that it has not compared, and no folder's name fools it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import kargs

from support import ROOT, run_kargs, tool

GATES = ROOT / "tests" / "data" / "gates"
KERNEL = '#include "t.h"\nkernel void blur(global settings *s) {}\n'
NARROW, WIDE = (f"typedef struct {{ {name} radius; }} settings;\n" for name in ("int", "long"))


def write(texts):
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def git(*arguments):
    identity = ("-c", "user.name=t", "-c", "user.email=t@example.com")
    command = [tool("git"), *identity, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def commit(texts):
    write(texts)
    git("init")
    git("add", ".")
    git("commit", "-m", "a version")


def verdicts(findings):
    return [(each.severity, each.rule) for each in findings]


def printed(*arguments, **keywords):
    done = run_kargs("diff", *arguments, "--format=json", **keywords)
    assert done.stdout, done.stderr
    found = json.loads(done.stdout)["findings"]
    return done.returncode, [(each["severity"], each["rule"]) for each in found]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    (tmp_path / "temporary").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))


BREAK = (1, [("error", "record-layout")])


@pytest.mark.parametrize(
    ("header", "settings", "options"),
    [
        ("k/t.h", "", []),
        ("inc/t.h", "", ["-Iinc"]),
        ("inc/t.h", "", ["-I{here}/inc"]),
        ("inc/t.h", "options = '-Iinc'", []),
        ("inc/t.h", "paths.'k/*.cl' = '-Iinc'", ["--settings=kargs.toml"]),
    ],
)
def test_each_side_has_its_own_headers(header, settings, options, tmp_path):
    options = [each.format(here=Path.cwd()) for each in options]
    commit({"k/blur.cl": KERNEL, header: NARROW, "kargs.toml": settings})
    assert printed("--against=HEAD", "k", *options) == (0, [])
    write({header: WIDE})
    for path in ("k", "k/blur.cl", Path("k").resolve(), "."):
        assert printed("--against=HEAD", path, *options) == BREAK
    assert git("status", "--porcelain") == f" M {header}\n"
    assert not os.listdir(tmp_path / "temporary")


def test_each_side_has_its_own_settings():
    commit({"k/a.cl": "kernel void a(REAL x) {}", "kargs.toml": "options = '-DREAL=float'"})
    write({"kargs.toml": "options = '-DREAL=double'"})
    assert ("error", "argument-type") in printed("--against=HEAD", ".", cwd="k")[1]
    assert ("error", "argument-type") in verdicts(kargs.diff_against("HEAD", "k", settings=True))


def test_from_outside_the_repository():
    commit({"blur.cl": KERNEL, "t.h": NARROW})
    write({"t.h": WIDE})
    assert printed("--against=HEAD", "project", cwd="..") == BREAK


def test_a_header_in_a_submodule():
    os.mkdir("../library")
    os.chdir("../library")
    commit({"t.h": NARROW})
    os.chdir("../project")
    commit({"blur.cl": KERNEL})
    git("submodule", "add", os.path.abspath("../library"))
    git("commit", "-m", "the library")
    write({"library/t.h": WIDE})
    assert printed("--against=HEAD", "blur.cl", "-Ilibrary") == BREAK


def test_a_header_that_git_lacks_is_named():
    commit({"blur.cl": KERNEL})
    write({"generated/t.h": NARROW})
    assert printed("--against=HEAD", ".", "-Igenerated") == (0, [("warning", "shared-header")])


def test_files_that_come_and_go():
    commit({"a.cl": "kernel void a() {}", "b.cl": "kernel void b() {}"})
    write({"c.cl": "kernel void c() {}"})
    os.remove("b.cl")
    found = [("error", "kernel-removed"), ("note", "kernel-added")]
    assert printed("--against=HEAD", "a.cl", "b.cl", "c.cl") == (1, found)
    assert printed("--against=HEAD", "b.cl") == (1, found[:1])
    assert printed("--against=HEAD", "c.cl") == (1, [found[1], ("error", "no-kernels")])
    assert printed("--against=HEAD", "a.cl", "typo.cl") == (2, [("error", "unreadable")])


def test_an_error_in_the_revision_says_where_it_is():
    commit({"a.cl": "kernel void a(wrong x) {}"})
    write({"a.cl": "kernel void a(int x) {}"})
    done = run_kargs("diff", "--against=HEAD", "a.cl")
    assert (done.returncode, "error: in HEAD: unknown type" in done.stdout) == (1, True)


@pytest.mark.parametrize("revision", ["nowhere", "--output=x", ""])
def test_an_unknown_revision(revision):
    commit({"a.cl": "kernel void a() {}"})
    done = run_kargs("diff", f"--against={revision}", "a.cl")
    assert (done.returncode, "knows no revision" in done.stderr) == (2, True)


@pytest.mark.parametrize(("revision", "path"), [("HEAD\0", "a.cl"), ("HEAD", "")])
def test_a_revision_or_path_that_is_no_name(revision, path):
    commit({"a.cl": "kernel void a() {}"})
    with pytest.raises(kargs.UsageError):
        kargs.diff_against(revision, path)


def test_a_piped_old_version_does_not_pass_in_silence():
    write({"blur.cl": KERNEL, "t.h": WIDE})
    assert printed("-", "blur.cl", stdin=KERNEL) == (0, [("warning", "shared-header")])


def test_an_old_side_with_no_kernels_fails():
    write({"a.cl": "kernel void a() {}"})
    done = run_kargs("diff", "-", "a.cl", stdin="")
    assert (done.returncode, "OLD (<stdin>) has no kernels" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("other-enum/{}.cl", (1, [("error", "argument-type")])),
        ("moved-kernel/{}", (1, [("error", "kernel-removed")])),
        ("renamed-file/{}", (0, [("warning", "file-renamed")])),
    ],
)
@pytest.mark.parametrize("saved", [False, True])
def test_what_a_host_finds_by_name(case, expected, saved):
    old, new = (GATES / case.format(side) for side in ("old", "new"))
    if saved:
        run_kargs("inspect", old, "-o", old := "old.json")
    assert printed(old, new) == expected


def test_a_renamed_type_is_no_break():
    write({"old.cl": "typedef enum { A, B } one; kernel void k(one x) {}"})
    write({"new.cl": "typedef enum { A, B } two; typedef two one; kernel void k(two x) {}"})
    assert printed("old.cl", "new.cl") == (0, [("note", "type-renamed")])


def kernel(argument):
    return f"kernel void k({argument} x) {{}}"


@pytest.mark.parametrize("saved", [False, True])
def test_a_new_namesake_does_not_stand_in_for_a_broken_kernel(saved):
    write({"old/f32/a.cl": kernel("float"), "old/f32/b.cl": "kernel void b() {}"})
    old = "old"
    if saved:
        run_kargs("inspect", "old", "-o", old := "old.json")
    # From `old/f32`, more paths would agree with the new top folder than with the new `f32`.
    write({"old/f32/a.cl": kernel("float"), "new/f32/a.cl": kernel("int")})
    write({"new/a.cl": kernel("float"), "new/b.cl": "kernel void b() {}"})
    if saved:
        os.rename("old", "gone")
        os.rename("new", "old")
    assert ("error", "argument-type") in printed(old, "old" if saved else "new")[1]


def test_a_folder_named_as_the_other_side():
    write({"old/a.cl": kernel("float"), "old/new/a.cl": kernel("int")})
    write({"new/a.cl": kernel("int"), "new/old/a.cl": kernel("float")})
    assert ("error", "argument-type") in printed("old", "new")[1]


def test_an_interface_manifest_changes_only_with_the_interface():
    first, second = "kernel void a(global struct { int x; } *p) {}\n", KERNEL

    def manifest(texts):
        write(texts)
        done = run_kargs("inspect", "k", "--interface", "-o", "saved.json")
        assert done.returncode == 0, done.stderr
        return Path("saved.json").read_text()

    before = manifest({"k/a.cl": first + second, "k/t.h": NARROW})
    assert before == kargs.to_manifest(kargs.load("k/a.cl"), interface=True)
    edited = f'// Why.\n#include "u.h"\n#warning later\n{second}\n  {first}'
    assert manifest({"k/a.cl": edited, "k/u.h": "", "k/helper.cl": "void f(void) {}"}) == before
    assert printed("saved.json", "k") == (0, [])
    write({"k/t.h": WIDE})
    assert printed("saved.json", "k")[0] == 1
    assert manifest({}) != before


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        ("k/t.h", {}),
        ("build/gen/t.h", {"kargs.toml": "options = '-Ibuild/gen'"}),
        ("inc/t.h", {"kargs.toml": "options = '-Iinc'", "inc/other.h": ""}),
    ],
)
@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_generated_header_is_found_wherever_it_is(header, settings, is_ignored):
    commit({"k/blur.cl": KERNEL, ".gitignore": "t.h\nbuild" * is_ignored, **settings})
    write({header: NARROW})
    assert printed("--against=HEAD", "k") == (0, [("warning", "shared-header")])
    assert Path(header).read_text() == NARROW


def test_from_an_ignored_folder():
    commit({"k/blur.cl": KERNEL, "k/t.h": NARROW, ".gitignore": "build"})
    write({"k/t.h": WIDE, "build/made.cl": kernel("int")})
    assert printed("--against=HEAD", "../k", cwd="build") == BREAK
    assert printed("--against=HEAD", ".", cwd="build")[1][-1] == ("error", "no-kernels")


def test_settings_and_headers_above_the_repository():
    write({"../kargs.toml": "options = '-Isdk -DLONG'", "../sdk/t.h": NARROW})
    commit({"a.cl": '#include "t.h"\n#ifdef LONG\nkernel void a(long x) {}\n#endif'})
    assert printed("--against=HEAD", ".", "--strict") == (0, [("note", "shared-header")])


def test_the_commit_that_brings_the_settings():
    commit({"k/blur.cl": KERNEL, "inc/t.h": NARROW})
    write({"kargs.toml": "options = '-Iinc'"})
    git("add", ".")
    assert printed("--against=HEAD", "k") == (0, [("note", "build-differs")])
    write({"inc/t.h": WIDE})
    assert printed("--against=HEAD", "k")[1][0] == ("error", "record-layout")


def test_new_settings_that_change_a_signature_are_a_break():
    commit({"a.cl": "#ifndef T\n#define T int\n#endif\n" + kernel("T")})
    write({"kargs.toml": "options = '-DT=long'"})
    assert printed("--against=HEAD", ".")[1][0] == ("error", "argument-type")


def test_links_to_the_repository_and_inside_it():
    write({"v1/a.cl": kernel("int"), "v2/a.cl": kernel("long")})
    os.symlink("v1", "latest")
    os.symlink(os.path.abspath("v1/a.cl"), "b.cl")
    os.symlink("project", "../link")
    commit({})
    assert printed("--against=HEAD", os.path.abspath("../link/v1")) == (0, [])
    os.remove("latest")
    os.symlink("v2", "latest")
    assert ("error", "argument-type") in printed("--against=HEAD", "latest/a.cl")[1]
    write({"v1/a.cl": kernel("long")})
    assert ("error", "argument-type") in printed("--against=HEAD", "b.cl")[1]


def test_a_submodule_is_compared_as_the_revision_records_it():
    os.mkdir("../library")
    os.chdir("../library")
    commit({"a.cl": kernel("int")})
    os.chdir("../project")
    commit({"own.cl": kernel("int")})
    git("submodule", "add", os.path.abspath("../library"))
    git("commit", "-m", "the library")
    write({"library/a.cl": kernel("long")})
    git("-C", "library", "commit", "-am", "a break")
    assert ("error", "argument-type") in printed("--against=HEAD", "library")[1]

    git("update-index", "--cacheinfo", f"160000,{'1' * 40},library")
    git("commit", "-m", "a commit that was never fetched")
    assert printed("--against=HEAD", "own.cl") == (0, [])
    done = run_kargs("diff", "--against=HEAD", ".")
    assert (done.returncode, "fetch it first" in done.stderr) == (2, True)


def test_a_shells_glob_does_not_hide_files_that_are_gone():
    commit({f"k/{name}.cl": f"kernel void {name}(int x) {{}}" for name in "abcd"})
    os.remove("k/a.cl")
    assert printed("--against=HEAD", "k/b.cl") == (0, [])
    left = ("k/b.cl", "k/c.cl", "k/d.cl")
    assert printed("--against=HEAD", *left) == (0, [("warning", "not-compared")])
    write({"k/z.cl": "kernel void a(float x) {}"})
    found = [("warning", "file-renamed"), ("error", "argument-type")]
    assert printed("--against=HEAD", *left, "k/z.cl") == (1, found)


def test_a_new_suffix_or_program_name_is_a_rename():
    commit({"a.cl": kernel("int"), "p.cl": "kernel void p() {}"})
    os.rename("a.cl", "a.ocl")
    assert printed("--against=HEAD", ".") == (0, [("warning", "file-renamed")])
    commit({"kargs.toml": "programs.one.files = ['p.cl']"})
    write({"kargs.toml": "programs.two.files = ['p.cl']"})
    assert printed("--against=HEAD", ".") == (0, [("warning", "file-renamed")])


POINT, SIZE = (f"typedef struct {{ int x, y; }} {name};" for name in ("point", "size"))
TAGGED = "typedef struct {0}_s {{ int x, y; }} {0};"
CONSTANTS = "typedef const struct { int x; } one; typedef const struct { int y; } two;"
ENUMS = "typedef enum { RED, GREEN } colour; typedef enum { ADD, MUL } op;"


@pytest.mark.parametrize(
    ("old", "new", "is_a_break"),
    [
        (POINT + SIZE + kernel("point"), POINT + SIZE + kernel("size"), True),
        (POINT + kernel("global point*"), POINT + SIZE + kernel("global size*"), True),
        (POINT + kernel("point"), TAGGED.format("point") + SIZE + kernel("size"), True),
        (
            ENUMS + "typedef colour mode;" + kernel("mode"),
            ENUMS + "typedef op mode;" + kernel("mode"),
            True,
        ),
        (CONSTANTS + kernel("one"), CONSTANTS + kernel("two"), True),
        (CONSTANTS + kernel("one"), CONSTANTS + "typedef one again;" + kernel("again"), False),
        (POINT + kernel("point"), SIZE + kernel("size"), False),
        (POINT + kernel("point"), SIZE + "typedef size point;" + kernel("size"), False),
        (POINT + kernel("point"), SIZE + "typedef size point;" + kernel("point"), False),
        (POINT + kernel("point"), TAGGED.format("point") + kernel("struct point_s"), False),
        (
            POINT + kernel("point"),
            "typedef struct { int w, h; } size; typedef size point;" + kernel("size"),
            False,
        ),
    ],
)
def test_another_record_is_a_break_and_a_new_name_is_not(old, new, is_a_break):
    write({"old.cl": old, "new.cl": new})
    found = verdicts(kargs.diff("old.cl", "new.cl"))
    errors = [rule for severity, rule in found if severity == "error"]
    assert errors == ["argument-type"] * is_a_break


def test_one_note_stands_for_each_unread_directive():
    guarded = "#ifdef GPU\nWIDE\n#endif\nkernel void {}() {{}}\n"
    write({f"k/{name}.cl": guarded.format(name) + guarded.format(name * 2) for name in "abc"})
    (note,) = kargs.diff("k", "k")
    assert (note.rule, note.path) == ("unread-branch", os.path.join("k", "a.cl"))
    assert "'#ifdef GPU'" in note.message
    assert note.message.endswith("and 1 more")


@pytest.mark.parametrize(
    ("source", "directive"),
    [
        ("#ifdef D\n@(int a) {}\n#else\n@(long a) {}\n#endif", "#ifdef D"),
        ("#ifndef D\n@(int a) {}\n#else\n@(long a) {}\n#endif", "#else"),
        ("#ifdef D\n@(int a) {\n#else\n@(long a) {\n#endif\n}", "#ifdef D"),
        ("#ifndef D\n@(int a) {\n#else\n@(long a) {\n#endif\n}", "#else"),
        ("@(int a);\n#ifdef D\nkernel void other() {}\n#endif\n@(int a) {}", None),
    ],
)
def test_a_kernel_that_has_another_form_in_a_branch(source, directive):
    assert kargs.loads(source.replace("@", "kernel void k"))["k"].unread_branch == directive


def test_an_interface_has_no_position_of_an_error_and_no_spelling_of_a_path():
    def manifest(folder, start):
        write({"k/a.cl": start + kernel("int"), "k/b.cl": start + kernel("wrong")})
        return kargs.to_manifest(kargs.load_all(folder), interface=True)

    assert "unknown type name" in manifest("k", "")
    assert manifest("k", "") == manifest("./k/", "// Why.\n ")
