"""The command line and the API give the same answer to the same question."""

import json
from pathlib import Path

import pytest

import kargs
from kargs.frozen import fields_of, replace

from support import run_kargs

FILES = {
    "good.cl": "kernel void good(int x) {}",
    "old/broken.cl": "kernel void broken(missing x) {}",
    "src/a.cl": "kernel void a(global size_t *p) {}",
    "src/old/b.cl": "kernel void b(int x) {}",
    "helpers/none.cl": "int helper(void) { return 1; }",
    "empty/readme.txt": "",
}
# The paths, what is excluded, and the rules of what `check` finds.
CASES = [
    (["good.cl"], [], []),
    (["old"], ["*.h"], ["compile"]),
    (["."], ["old", "helpers"], ["unportable-type"]),
    (["."], ["./old", "./helpers/"], ["unportable-type"]),
    (["old/broken.cl", "good.cl"], ["old"], []),
    (["helpers"], [], ["no-kernels"]),
    (["good.cl"], ["*.cl"], ["no-input"]),
    (["src"], ["*.cl"], ["no-input"]),
    (["missing.cl", "good.cl"], [], ["unreadable"]),
    (["good.cl", "empty", "old"], [], ["unreadable", "compile"]),
]
every_case = pytest.mark.parametrize(("paths", "exclude", "rules"), CASES, ids=str)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def command(name, paths, exclude):
    done = run_kargs(name, *paths, "--format=json", *(f"--exclude={each}" for each in exclude))
    return done.returncode, done.stdout


def status_for(diagnostics):
    if any(each.rule in ("unreadable", "no-input") for each in diagnostics):
        return 2
    return int(any(each.severity == "error" for each in diagnostics))


def assert_same_findings(printed, found):
    status, text = printed
    assert json.loads(text)["findings"] == list(map(fields_of, found))
    assert status == status_for(found)


@every_case
def test_check(paths, exclude, rules):
    found = kargs.check(paths, exclude=exclude)
    assert [each.rule for each in found] == rules
    assert_same_findings(command("check", paths, exclude), found)


@every_case
def test_inspect(paths, exclude, rules):
    programs = list(kargs.load_all(paths, exclude=exclude))
    errors = [error for program in programs for error in program.errors]
    assert [each.rule for each in errors] == [
        rule for rule in rules if rule not in ("unportable-type", "no-kernels")
    ]
    assert command("inspect", paths, exclude) == (status_for(errors), kargs.to_manifest(programs))


@every_case
def test_diff(paths, exclude, rules):
    found = kargs.diff("src", paths[0], exclude=exclude)
    assert found or paths == ["src"]
    assert_same_findings(command("diff", ["src", paths[0]], exclude), found)


def test_one_string_is_one_pattern():
    assert [each.rule for each in kargs.check("old", exclude="*.h")] == ["compile"]


def test_no_paths_is_no_pass():
    assert [(each.severity, each.rule) for each in kargs.check([])] == [("error", "no-input")]


@pytest.mark.parametrize(
    ("pattern", "left_out"),
    [
        ("old", ["old/broken.cl", "src/old/b.cl"]),
        ("./old", ["old/broken.cl"]),
        ("src/old/", ["src/old/b.cl"]),
        ("src/**/*.cl", ["src/a.cl", "src/old/b.cl"]),
        ("?.cl", ["src/a.cl", "src/old/b.cl"]),
        ("{here}/src/old", ["src/old/b.cl"]),
    ],
)
def test_a_pattern_means_the_same_in_the_settings(pattern, left_out):
    pattern = pattern.format(here=Path.cwd())
    kept = sorted(name for name in FILES if name.endswith(".cl") and name not in left_out)
    assert [each.path for each in kargs.load_all(".", exclude=pattern)] == kept
    Path("kargs.toml").write_text(f"exclude = ['{pattern}']")
    assert [each.path for each in kargs.load_all(".", settings=True)] == kept


def test_a_folder_that_is_named_is_not_excluded_by_its_own_name():
    assert [each.path for each in kargs.load_all("old", exclude="old")] == ["old/broken.cl"]


def test_the_summary_says_what_was_left():
    done = run_kargs("check", ".", "--exclude=src")
    assert "checked 1 kernel in 2 files: 1 error" in done.stderr
    assert "left 3 files unchecked: old/broken.cl, src/a.cl, src/old/b.cl" in done.stderr


@pytest.mark.parametrize("arguments", [["check", "src"], ["diff", "good.cl", "sub-group.cl"]])
def test_strict_fails_for_a_warning(arguments):
    attribute = "__attribute__((intel_reqd_sub_group_size(8))) "
    Path("sub-group.cl").write_text(attribute + FILES["good.cl"])
    assert [run_kargs(*arguments, *more).returncode for more in ([], ["--strict"])] == [0, 1]


def test_records_are_frozen_and_no_tuples():
    program = kargs.loads("kernel void a(int x) {} kernel void b() {}")
    assert ([kernel.name for kernel in program], len(program)) == (["a", "b"], 2)
    argument = program["a"].arguments[0]
    assert not isinstance(argument, tuple)
    assert {argument, replace(argument), replace(argument, size=8)} - {argument} != set()
    with pytest.raises(AttributeError):
        argument.size = 8
    with pytest.raises(TypeError):
        replace(argument, sise=8)
