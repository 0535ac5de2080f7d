"""The manifest: its schema, reading it back, and the promise to go on reading format 1."""

import json
from importlib.resources import files
from typing import get_args

import jsonschema
import pytest

import kargs
from kargs import diff, model

from support import CASES, ROOT, corpus, run_kargs
from support.modules import compiled

DATA = ROOT / "tests/data/diff"
SCHEMA = json.loads((files("kargs.manifest") / "schema.json").read_text())
LEAST = {
    "format": 1,
    "programs": [
        {
            "path": "a.cl",
            "kernels": [
                {
                    "name": "k",
                    "attributes": {},
                    "local_memory": None,
                    "arguments": [
                        {
                            **{"name": "p", "kind": "buffer", "address_space": "global"},
                            **{"access": "none", "type_name": "s*", "base_type": "s*"},
                            **{"type_qualifiers": [], "size": None},
                        }
                    ],
                }
            ],
            "records": {
                "s": {"size": 4, "align": 4, "fields": [{"name": "a", "offset": 0, "size": 4}]}
            },
            "diagnostics": [],
        }
    ],
}


def manifest(*arguments, stdin=None):
    return run_kargs("inspect", "--format", "json", *arguments, stdin=stdin).stdout


def closed(schema):
    """The schema, made to refuse keys that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    strict = {"additionalProperties": False} if "properties" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | strict


def assert_valid_and_stable(text):
    document = json.loads(text)
    assert document["programs"]
    jsonschema.validate(document, closed(SCHEMA))
    assert manifest("-", stdin=text) == text


def test_the_schema_lists_the_models_choices():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    parts = SCHEMA["$defs"]
    assert parts["address_space"]["enum"] == list(get_args(model.AddressSpace))
    for part, choices in (
        ("type", model.TypeKind),
        ("argument", model.ArgumentKind),
        ("record", model.RecordKind),
    ):
        assert [*filter(None, parts[part]["properties"]["kind"]["enum"])] == list(get_args(choices))


def test_the_cases_with_their_errors():
    assert_valid_and_stable(manifest(CASES, DATA / "everything.cl", "-cl-std=CL2.0", "--memory"))


@pytest.mark.parametrize("form", ["bc", "spv"])
def test_modules_with_their_unknowns(tmp_path, form):
    module = compiled(DATA / "everything.cl", tmp_path / f"k.{form}", ["-cl-std=CL2.0"])
    assert_valid_and_stable(manifest(module))


@pytest.mark.parametrize(("name", "every"), [("piglit", 25), ("darktable", 6), ("hashcat", 600)])
def test_real_kernels(name, every):
    project = corpus.project(name, every)
    assert_valid_and_stable(manifest(*project.files, *project.options))


def test_reading_gives_the_very_program():
    options = ["-cl-std=CL2.0", "-DN=4"]
    text = manifest(DATA / "everything.cl", *options)
    assert kargs.loads(text) == kargs.load(DATA / "everything.cl", options)


@pytest.mark.parametrize("language", ["c", "python", "rust"])
def test_it_gives_the_bindings_of_its_source(tmp_path, language):
    source, saved = CASES / "float3-in-struct.cl", tmp_path / "saved.json"
    saved.write_text(manifest(source))
    direct = run_kargs("bindgen", source, "--lang", language)
    assert direct.returncode == 0
    assert run_kargs("bindgen", saved, "--lang", language).stdout == direct.stdout


def assert_holds(now, saved, place="manifest"):
    if isinstance(saved, dict):
        for key, value in saved.items():
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(saved, list):
        for index, pair in enumerate(zip(now, saved, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    else:
        assert now == saved, place


def test_format_1_opens_whole():
    """Never write format-1.json again: it stands for the manifests that users have committed."""
    saved = json.loads((DATA / "format-1.json").read_text())
    assert saved["format"] == 1
    assert_holds(json.loads(manifest(DATA / "format-1.json"))["programs"], saved["programs"])
    first = next(kargs.load_all(DATA / "format-1.json"))
    findings = diff(first, DATA / "everything.cl", "-cl-std=CL2.0")
    assert [each.rule for each in findings] == ["not-compared"]  # struct hidden is incomplete


def test_the_required_keys_are_enough_and_others_are_passed_over():
    jsonschema.validate(LEAST, SCHEMA)
    program = kargs.loads(json.dumps(LEAST | {"later": 1}))
    assert program["k"].arguments[0].type is None
    text = "typedef struct { int %s; } s; kernel void k(global s *p) {}"
    assert {each.severity for each in diff(program, kargs.loads(text % "a"))} == {"note"}
    assert diff(program, kargs.loads(text % "b, a"))[-1].rule == "record-layout"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_powershell_saves_it(tmp_path, encoding):
    (tmp_path / "a.json").write_text(json.dumps(LEAST, indent=1), encoding, newline="\r\n")
    assert "k" in kargs.load(tmp_path / "a.json")


def edited(old, new):
    assert old in json.dumps(LEAST)
    return json.dumps(LEAST).replace(old, new, 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"format": 2, "modules": []}', "of format 2, and this kargs reads formats up to 1"),
        ('{"name": "package"}', "not a manifest"),
        ("[]", "not a manifest"),
        ("", "empty"),
        (json.dumps(LEAST)[:-9], "its JSON is broken"),
        ("[" * 100_000, "nested too deeply"),
        (edited('"format": 1', '"format": 0'), "format must be"),
        (edited('"global"', '"shared"'), "programs[0].kernels[0].arguments[0].address_space must"),
        (edited('"offset": 0', '"offset": true'), "programs[0].records.s.fields[0].offset must"),
        (edited('"kernels"', '"kernel"'), "programs[0].kernels must be a list"),
        (edited('"kernels": [', '"kernels": [{"name": "k", "arguments": []}, '), "two kernels"),
        (edited('"offset": 0', '"offset": 0, "type": {"kind": "struct", "name": "s"}'), "itself"),
        (edited('"offset": 0', '"offset": 0, "type": {"kind": "vector"}'), "is a vector"),
        (edited('"offset": 0', '"offset": 0, "type": {"kind": "float", "size": 0}'), "above 0"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_manifest_is_a_clear_error(tmp_path, text, words):
    (tmp_path / "a.json").write_text(text)
    [program] = kargs.load_all(tmp_path / "a.json")
    assert words in program.errors[0].message
