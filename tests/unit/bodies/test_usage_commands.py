"""`--usage` in `inspect`, `diff` and the manifest."""

import json

import kargs

from support import run_kargs

SOURCE = """
kernel void k(global int *in, global int *out, local int *tile, constant int *c,
              read_only image2d_t picture, write_only image2d_t canvas, sampler_t s, int n) {
    *tile = *in;
    out[n] = *tile + read_imagei(picture, s, (int2)(0)).x + get_image_width(canvas);
}
"""
EXPECTED = ["read", "write", "read_write", "unused", "read", "unused", None, None]


def printed(*words, stdin=SOURCE):
    done = run_kargs("inspect", "-", "--format=json", *words, stdin=stdin)
    assert done.returncode == 0, done.stderr
    return done.stdout


def usages(text):
    arguments = json.loads(text)["programs"][0]["kernels"][0]["arguments"]
    return [each.get("usage", "no key") for each in arguments]


def test_every_argument_has_the_key_if_asked_and_none_otherwise():
    assert usages(printed("--usage")) == EXPECTED
    assert usages(printed("--memory")) == ["no key"] * 8


def test_a_manifest_is_written_back_unchanged():
    for saved in (printed("--usage"), printed()):
        assert printed(stdin=saved) == saved
    assert usages(printed("--usage", stdin=printed())) == [None] * 8


def test_an_interface_has_usage_only_if_asked():
    assert printed("--interface", stdin=printed("--usage")) == printed("--interface")
    assert usages(printed("--interface", "--usage")) == EXPECTED


def test_the_api_gives_what_a_manifest_holds(tmp_path):
    (tmp_path / "k.cl").write_text(SOURCE)
    program = kargs.load(tmp_path / "k.cl", usage=True)
    assert [each.usage for each in program["k"].arguments] == EXPECTED
    assert list(kargs.load_all(tmp_path, usage=True)) == [program]
    assert kargs.loads(kargs.to_manifest(program)) == program
    assert {each.usage for each in kargs.loads(SOURCE)["k"].arguments} == {None}


def test_an_error_in_a_body_leaves_it_unknown():
    done = run_kargs("inspect", "-", "--usage", stdin=SOURCE + "void f(void) { missing = 1; }")
    assert done.returncode == 0
    assert done.stdout.count("unknown") == 6
    assert "warning" in done.stderr


def test_long_expressions_and_chains_of_calls():
    source = "void f0(global int *p) { *p = 1; }"
    source += "".join(f"void f{n + 1}(global int *p) {{ f{n}(p); }}" for n in range(2000))
    terms = " + ".join(["*b"] * 2000)
    source += f"kernel void k(global int *a, global int *b) {{ f2000(a); int sum = {terms}; }}"
    assert [a.usage for a in kargs.loads(source, usage=True)["k"].arguments] == ["write", "read"]


def test_diff_notes_a_buffer_that_is_now_written_where_both_sides_know(tmp_path):
    old, new, saved = tmp_path / "old.cl", tmp_path / "new.cl", tmp_path / "old.json"
    old.write_text(SOURCE)
    new.write_text(SOURCE.replace("*tile = *in;", "*tile = (*in)++;"))
    saved.write_text(printed("--usage"))
    (found,) = kargs.diff(old, new, usage=True)
    assert (found.severity, found.rule) == ("note", "argument-written")
    assert "argument 0 'in' is now written (was read)" in found.message
    assert "argument-written" in run_kargs("diff", saved, new, "--usage").stdout
    assert kargs.diff(new, old, usage=True) == kargs.diff(old, new) == kargs.diff(saved, new) == []
