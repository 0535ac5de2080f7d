"""kargs.toml and [tool.kargs]."""

import json
import shutil

import pytest

from support import run_kargs
from support.checking import H200

KERNEL = "kernel void k(T value) {}\n"


def project(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def types(folder, *words):
    done = run_kargs("inspect", "--format=json", *words, cwd=folder, stdin=KERNEL)
    assert (done.returncode, done.stderr) == (0, "")
    programs = json.loads(done.stdout)["programs"]
    return {each["path"]: each["kernels"][0]["arguments"][0]["type_name"] for each in programs}


def test_options_for_each_pattern(tmp_path):
    settings = """\ufeff
    [tool.kargs]
    options = "-D T=int"
    exclude = ["vendor"]
    [tool.kargs.paths]
    "wide/" = ["-DT=long"]
    "wide/**/real*.cl" = "-DT=double"
    "tiny.cl" = "-DT=char"
    """
    names = ["a.cl", "wide/a.cl", "wide/real.cl", "wide/x/real.cl", "x/tiny.cl", "x/vendor/a.cl"]
    project(tmp_path, {"pyproject.toml": settings, **dict.fromkeys(names, KERNEL)})
    assert types(tmp_path, ".") == dict(
        zip(names, ["int", "long", "double", "double", "char"], strict=False)
    )
    assert types(tmp_path / "wide", "real.cl") == {"real.cl": "double"}
    assert types(tmp_path, "x/vendor/a.cl", "-") == {"x/vendor/a.cl": "int", "<stdin>": "int"}
    assert types(tmp_path, "wide/a.cl", "-DT=short") == {"wide/a.cl": "short"}


@pytest.mark.parametrize(
    "pattern", [".", "./", "./.", "{root}", "../{name}/a", "./../{name}/a/k.cl"]
)
def test_a_pattern_may_spell_its_path_in_any_way(tmp_path, pattern):
    pattern = pattern.format(root=tmp_path.as_posix(), name=tmp_path.name)
    project(tmp_path, {"kargs.toml": f"paths.'{pattern}' = '-DT=int'", "a/k.cl": KERNEL})
    assert types(tmp_path, "a") == {"a/k.cl": "int"}


def test_a_file_name_that_cannot_exist_is_an_unreadable_path(tmp_path):
    project(tmp_path, {"kargs.toml": 'programs.p.files = ["k.cl", "\\u0000"]', "k.cl": KERNEL})
    done = run_kargs("inspect", ".", cwd=tmp_path)
    assert done.returncode == 2
    assert "cannot read \\x00" in done.stderr


def test_the_nearest_file_with_settings_wins(tmp_path):
    project(
        tmp_path,
        {
            "p/kargs.toml": 'options = "-DT=int"',
            "p/pyproject.toml": '[tool.kargs]\noptions = "-DT=char"',
            "p/other/pyproject.toml": '[project]\ndependencies = ["kargs"]',
            "p/own/pyproject.toml": '[tool]\nkargs.options = "-DT=long"',
            **dict.fromkeys(["p/other/k.cl", "p/own/k.cl", "outside.cl"], KERNEL),
        },
    )
    assert types(tmp_path, "p") == {"p/other/k.cl": "int", "p/own/k.cl": "long"}
    assert types(tmp_path / "p", "../outside.cl") == {"../outside.cl": "int"}
    assert {*types(tmp_path, "p", "--settings=p/pyproject.toml").values()} == {"char"}
    assert run_kargs("inspect", "p", "--no-settings", cwd=tmp_path).returncode == 1


def test_paths_start_from_the_settings_folder(tmp_path):
    project(
        tmp_path,
        {
            "p/kargs.toml": 'options = "-I inc -include first.h"\ndevice = "h200.json"',
            "p/first.h": "#include <t.h>",
            "p/inc/t.h": "#ifdef cl_nv_pragma_unroll\n#define T float\n#endif",
            "p/src/k.cl": KERNEL,
        },
    )
    shutil.copy(H200, tmp_path / "p" / "h200.json")
    assert types(tmp_path, "p") == {"p/src/k.cl": "float"}
    assert types(tmp_path / "p" / "src", "k.cl") == {"k.cl": "float"}


@pytest.mark.parametrize("words", ["emit-ir", "check", "bindgen --lang=c", "diff k.cl"])
def test_every_command_reads_them(tmp_path, words):
    project(tmp_path, {"kargs.toml": 'options = "-DT=int"', "k.cl": KERNEL})
    assert run_kargs(*words.split(), "k.cl", cwd=tmp_path).returncode == 0
    assert run_kargs(*words.split(), "k.cl", "--no-settings", cwd=tmp_path).returncode == 1


def test_rules_are_chosen_there_too(tmp_path):
    source = "kernel void k(global bool *b) { local char c[40000]; }"
    project(tmp_path, {"kargs.toml": 'ignore = ["local-memory"]', "k.cl": source})

    def rules(*words):
        done = run_kargs("check", "k.cl", "--format=json", *words, cwd=tmp_path)
        return [each["rule"] for each in json.loads(done.stdout)["findings"]]

    assert rules() == ["unportable-type"]
    assert rules("--ignore=unportable-type") == []
    assert rules("--select=local-memory") == ["local-memory"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("options = ", "Invalid value"),
        ('option = "-w"', "unknown setting 'option'; did you mean 'options'?"),
        ("options = 3", "'options' must be a string or a list of strings"),
        ('paths = ["a"]', "'paths' must be a table"),
        ('paths."*" = "-Xclang -load"', "unknown build option '-load'"),
        ('options = "-DT=int\\u0000"', "build option '-DT=int\\x00' holds a NUL character"),
        ('device = "gone.json"', "cannot read gone.json"),
        ('ignore = ["nonsense"]', "unknown rule 'nonsense'"),
    ],
)
def test_a_fault_names_the_file(tmp_path, text, message):
    project(tmp_path, {"kargs.toml": text, "k.cl": KERNEL})
    done = run_kargs("check", "k.cl", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"kargs.toml: {message}" in done.stderr


def test_a_run_without_settings_loads_no_toml_parser(tmp_path):
    project(tmp_path, {"pyproject.toml": '[project.scripts]\nkargs = "a:b"', "k.cl": KERNEL})
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    imported = run_kargs("inspect", "k.cl", "-DT=int", cwd=tmp_path, env=env).stderr
    assert "kargs.inputs.settings_search" in imported
    assert "toml" not in imported


@pytest.mark.parametrize("name", ["kargs.toml", "h200.json"])
def test_an_output_may_not_replace_them(tmp_path, name):
    project(tmp_path, {"kargs.toml": 'device = "h200.json:0"', "k.cl": KERNEL})
    shutil.copy(H200, tmp_path / "h200.json")
    done = run_kargs("check", "k.cl", "-o", name, cwd=tmp_path)
    assert done.returncode == 2
    assert "would overwrite" in done.stderr
