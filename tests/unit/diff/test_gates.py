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
