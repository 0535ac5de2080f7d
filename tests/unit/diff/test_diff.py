"""What `diff` calls a break, how it pairs files, and the command around it."""

import json
import os
import re
import shutil
import subprocess
import sysconfig

import pytest

import kargs
from kargs import diff
from kargs.comparison.rules import RULES

from support import CASES, ROOT, corpus, run_kargs, tool
from support.modules import KEEP_TYPE_NAMES, compiled, translated

DRIFT = CASES / "drift-old.cl", CASES / "drift-new.cl"


def rules(findings):
    return " ".join(sorted(finding.rule for finding in findings))


def between(old, new, options="-cl-std=CL2.0"):
    return diff(kargs.loads(old, options, path="old.cl"), kargs.loads(new, options, path="new.cl"))


def kernel(parameters, name="k"):
    return f"kernel void {name}({parameters}) {{}}\n"


def test_drift_has_three_breaks():
    done = run_kargs("diff", *DRIFT, "--format", "json")
    assert done.returncode == 1
    found = json.loads(done.stdout)["findings"]
    assert [(f["severity"], f["rule"], f["line"], f["column"]) for f in found] == [
        ("error", "argument-added", 3, 65),
        ("error", "argument-moved", 3, 40),
        ("error", "record-layout", 2, 9),
    ]
    assert "'x' is argument 2 (was 1), 'y' is argument 1 (was 2)" in found[1]["message"]
    assert "'w' is at offset 4 (was offset 0)" in found[2]["message"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("unsigned a, global int b[]", "const uint a, __global signed *const b", ""),
        ("image2d_t i", "read_only image2d_t i", ""),
        ("global struct { int a; } *p", "\n\n  global struct { int a; } *p", ""),
        ("global struct { int a; } *p", "global struct { struct { int a; }; } *p", ""),
        ("int a, int b", "int a, int c", "argument-renamed"),
        ("int a, int b", "int c, int d", "argument-renamed argument-renamed"),
        ("global int *p", "global const int *restrict p", "argument-qualifiers"),
        ("global int *p", "global atomic_int *p", "type-renamed"),
        ("global size_t *p", "global ulong *p", "type-renamed"),
        ("int a, int b", "int b, int a", "argument-moved"),
        ("int a, int b, int c", "int c, int a, int b", "argument-moved"),
        ("int a, int b", "int b, int c", "argument-added argument-removed"),
        ("int a, int b", "int n, int a, int b", "argument-added"),
        ("int a, float b, int c", "int a, int c", "argument-removed"),
        ("int a", "float b", "argument-renamed argument-type"),
        ("int a", "uint a", "argument-type"),
        ("int a", "long a", "argument-type"),
        ("float3 a", "float4 a", "argument-type"),
        ("int2 a", "float2 a", "argument-type"),
        ("long a", "global long *a", "argument-type"),
        ("global int *p", "global void *p", "argument-type"),
        ("global half *p", "global float *p", "argument-type"),
        ("global int (*p)[2]", "global int (*p)[3]", "argument-type"),
        ("global int *global *p", "local int *global *p", "argument-type"),
        ("global long long *p", "global unsigned long long *p", "argument-type"),
        ("image2d_t i", "image3d_t i", "argument-type"),
        ("pipe int p", "pipe float p", "argument-type"),
        ("sampler_t s", "queue_t s", "argument-type"),
        ("global int *p", "local int *p", "argument-address-space"),
        ("global const int *p", "constant int *p", "argument-address-space"),
        ("image2d_t i", "write_only image2d_t i", "argument-access"),
        ("pipe int p", "write_only pipe int p", "argument-access"),
    ],
)
def test_arguments(old, new, expected):
    assert rules(between(kernel(old), kernel(new))) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("struct { int a; float b; }", "struct tag { signed a; const float b; }", ""),
        ("struct { int a, b; }", "struct { struct { int a, b; }; }", ""),
        ("union { int a; float b; }", "union { float b; int a; }", ""),
        ("struct { int a, b; }", "struct { int a, c; }", "member-renamed"),
        ("union { int a; }", "union { int a; struct { short lo, hi; }; }", "member-added"),
        ("union { int a; }", "union { int a; long b; }", "member-added record-layout"),
        ("union { int a; float b; }", "union { int a; }", "record-layout"),
        ("struct { int a, b; }", "union { int a, b; }", "record-layout"),
        ("struct { int a, b; }", "struct { int b, c; }", "record-layout"),
        ("struct { int a; }", "struct { float a; }", "record-layout"),
        ("struct { int a; }", "struct { uint b; }", "member-renamed record-layout"),
        ("struct { char a; int b; }", "struct { char a, hole; int b; }", "record-layout"),
        ("struct { char a[3]; int b; }", "struct { char a[4]; int b; }", "record-layout"),
        ("struct { char a; int b; }", "struct __attribute__((packed)) { char a; int b; }",
         "record-layout"),
        ("struct { int a, b; }", "struct __attribute__((aligned(8))) { int a, b; }",
         "record-layout"),
        ("struct { int a : 2, b : 3; }", "struct { int a : 3, b : 2; }", "record-layout"),
        ("struct n { global struct n *next; int a; }", "struct n { global struct n *next; int a; }",
         ""),
        ("struct { global struct { int a; } *p; }", "struct { global struct { uint a; } *p; }",
         "record-layout"),
        ("struct { struct { int a, b; } in[2]; }", "struct { struct { int b, a; } in[2]; }",
         "record-layout"),
        ("struct { enum { A, B } e; }", "struct { enum { B, A } e; }", "enum-values"),
        ("enum { A, B }", "enum { B = 1, A = 0 }", ""),
        ("enum { A, B }", "enum { A, B, C }", "member-added"),
        ("enum { A, B }", "enum { A, C }", "member-renamed"),
        ("enum { A, B }", "enum { A, C, B }", "enum-values member-added"),
        ("enum { A, B }", "enum { A }", "enum-values"),
        ("enum { A, B }", "uint", "argument-type"),
        ("struct { int a; }", "int", "argument-type"),
        ("struct hidden", "struct hidden", "not-compared"),
    ],
)  # fmt: skip
def test_records(old, new, expected):
    pragma = "#pragma OPENCL EXTENSION __cl_clang_bitfields : enable\n"
    found = between(*(f"{pragma}typedef {each} t;{kernel('global t *p')}" for each in (old, new)))
    assert rules(found) == expected


def test_cxx_references_bases_and_unnamed_arguments():
    old = "struct b { int x; }; struct d : b {};" + kernel("global d *p, int, float")
    new = "struct d { int x; };" + kernel("global d &p, int, float")
    assert rules(between(old, new, "-cl-std=CLC++")) == "type-renamed"
    swapped = new.replace("int, float", "float, int")
    assert rules(between(new, swapped, "-cl-std=CLC++")) == "argument-type argument-type"


@pytest.mark.parametrize(
    ("first", "parameters", "expected"),
    [
        ("a", "B x, A y", "argument-type argument-type"),
        ("a", "A y, B x", "argument-moved argument-type argument-type"),
        ("a", "B x, B y, A z", "argument-added argument-type"),
        ("c", "A x, B y", "member-renamed"),
    ],
)
@pytest.mark.parametrize("saved", [False, True])
def test_unnamed_structs_are_known_by_their_members(first, parameters, expected, saved):
    types = "typedef global struct { int %s; } *A;\ntypedef global struct { int b; } *B;\n"
    old = kargs.loads(types % "a" + kernel("A x, B y"))
    new = kargs.loads(types % first + kernel(parameters))
    found = diff(old, kargs.loads(kargs.to_manifest(new)) if saved else new)
    assert rules(found) == expected
    assert not any("'k.x*' (was 'k.x*')" in each.message for each in found)


def test_a_member_is_renamed_in_one_of_two_unnamed_structs_that_were_alike():
    parameters = "global struct { int a; } *x, global struct { int %s; } *y"
    assert rules(between(kernel(parameters % "a"), kernel(parameters % "b"))) == "member-renamed"


def test_a_record_is_reported_once_with_its_users():
    users = (
        "struct out { struct in i; };" + kernel("struct out o", "a") + kernel("struct in i", "b")
    )
    [found] = between("struct in { int x; };" + users, "struct in { float x; };" + users)
    assert found.message == "struct 'in' changed: 'x' is 'float' (was 'int'); used by a, b"


def test_a_chain_of_any_length():
    chain = "".join(f"struct s{n} {{ global struct s{n - 1} *p; }};" for n in range(1, 2000))
    old, new = (
        f"struct s0 {{ {t} a; }};{chain}{kernel('struct s1999 s')}" for t in ("int", "uint")
    )
    assert rules(between(old, new)) == "record-layout"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("reqd_work_group_size(16, 1, 1)", "reqd_work_group_size(8 * 2, 1, 1)", ""),
        ("work_group_size_hint(16, 1, 1)", "vec_type_hint(float)", ""),
        ("reqd_work_group_size(16, 1, 1)", "reqd_work_group_size(1, 16, 1)", "work"),
        ("reqd_work_group_size(16, 1, 1)", "", "work"),
        ("", "reqd_work_group_size(16, 1, 1)", "work"),
        ("intel_reqd_sub_group_size(8)", "intel_reqd_sub_group_size(16)", "sub"),
    ],
)
def test_attributes(old, new, expected):
    found = between(*(f"__attribute__(({each})) {kernel('')}" for each in (old, new)))
    assert rules(found) == (expected and f"required-{expected}-group-size")


def tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


INT, FLOAT, OTHER = kernel("int a"), kernel("float a"), kernel("", "other")
BROKEN = kernel("real a")


@pytest.mark.parametrize("saved", [False, True], ids=["folder", "manifest"])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"a.cl": INT, "b.cl": FLOAT}, {"a.cl": INT, "b.cl": FLOAT}, ""),
        ({"a.cl": INT, "b.cl": FLOAT}, {"z.cl": INT, "y.cl": FLOAT}, "file-renamed file-renamed"),
        ({"a.cl": INT, "b.cl": FLOAT}, {"a.cl": FLOAT, "b.cl": INT}, "argument-type argument-type"),
        ({"a.cl": INT, "b.cl": INT}, {"a.cl": INT}, "kernel-removed"),
        ({"a.cl": INT, "b.cl": FLOAT}, {"b.cl": FLOAT}, "kernel-removed"),
        ({"a.cl": INT}, {"a.cl": FLOAT, "b.cl": INT}, "argument-type kernel-added"),
        ({"x/a.cl": INT}, {"x/a.cl": INT, "a.cl": FLOAT}, "kernel-added"),
        ({"x/a.cl": INT, "y/a.cl": FLOAT}, {"x/a.cl": INT, "y/a.cl": INT}, "argument-type"),
        ({"a.cl": INT + OTHER}, {"a.cl": OTHER, "b.cl": INT}, "kernel-moved"),
        ({"a.cl": INT + OTHER}, {"a.cl": OTHER, "b.cl": FLOAT}, "argument-type kernel-moved"),
        ({"a.cl": INT, "b.cl": OTHER}, {"a.cl": BROKEN, "b.cl": OTHER}, "compile not-compared"),
        ({"a.cl": BROKEN, "b.cl": OTHER}, {"a.cl": INT, "b.cl": OTHER}, "compile not-compared"),
        ({"a.cl": INT}, {"a.cl": BROKEN}, "compile not-compared"),
        ({"a.cl": INT}, {"a.cl": ""}, "kernel-removed"),
        ({"a.cl": ""}, {"a.cl": INT}, "kernel-added no-kernels"),
    ],
)
def test_folders(tmp_path, old, new, expected, saved):
    before, after = tree(tmp_path / "v1/kernels", old), tree(tmp_path / "copy", new)
    if saved:
        text = run_kargs("inspect", "--format", "json", "kernels", cwd=before.parent).stdout
        before = tree(tmp_path, {"saved.json": text}) / "saved.json"
    assert rules(diff(before, after)) == expected


def test_renamed_namesakes_pair_by_their_records(tmp_path):
    one, two = (f"struct s {{ {t} a; }};{kernel('struct s v')}" for t in ("int", "float"))
    old = tree(tmp_path / "old", {"a.cl": one, "b.cl": two})
    found = diff(old, tree(tmp_path / "new", {"z.cl": one, "y.cl": two}))
    assert rules(found) == "file-renamed file-renamed"


def test_exclude_holds_for_a_manifest_too(tmp_path):
    tree(tmp_path, {"old/a.cl": INT, "old/old/b.cl": OTHER, "new/a.cl": FLOAT})
    run_kargs("inspect", "--format", "json", "old", "-o", "saved.json", cwd=tmp_path)
    done = run_kargs("diff", "saved.json", "new", "--exclude", "old", cwd=tmp_path)
    assert "argument-type" in done.stdout
    assert "other" not in done.stdout


def test_a_folder_without_source_is_read_for_its_modules(tmp_path):
    sources, shipped = tree(tmp_path / "src", {"a.cl": INT, "b.cl": FLOAT}), tmp_path / "bin"
    shipped.mkdir()
    for name, output in (("a.cl", "a.bc"), ("b.cl", "b.cl.bc"), ("b.cl", "b.spv")):
        compiled(sources / name, shipped / output)
    assert rules(diff(shipped, sources)) == rules(diff(sources, shipped)) == "not-compared"
    compiled(sources / "a.cl", shipped / "b.spv")
    assert [f.path for f in diff(sources, shipped) if f.severity == "error"] == [f"{shipped}/b.spv"]
    shutil.copy(shipped / "a.bc", sources)
    [note] = diff(sources, list(kargs.load_all(sources)))
    assert note.message == "read its sources, and not its 1 compiled module"


@pytest.mark.parametrize("form", ["bc", "spv", "typed"])
@pytest.mark.parametrize(
    ("new", "rule", "shown_by"),
    [
        ("global float *p, int a, int b, s v, int c", "argument-added", "bc spv typed"),
        ("local float *p, int a, int b, s v", "argument-address-space", "bc spv typed"),
        ("global float *p, float a, int b, s v", "argument-type", "bc spv typed"),
        ("global float *p, short a, int b, s v", "argument-type", "bc spv typed"),
        ("global float *p, int a, int b, big v", "argument-size", "bc spv typed"),
        ("global float *p, int b, int a, s v", "argument-moved", "bc typed"),
        ("global float *p, uint a, int b, s v", "argument-type", "bc typed"),
        ("global s *p, int a, int b, s v", "argument-type", "bc typed"),
        ("global float *p, int a, int b, like v", "record-layout", ""),
    ],
)
def test_a_stale_module_shows_a_break_or_says_what_it_lacks(tmp_path, form, new, rule, shown_by):
    types = "typedef struct { int n; } s; typedef struct { long n; } big;"
    types += "typedef struct { float n; } like;"
    path = tree(tmp_path, {"k.cl": types + kernel("global float *p, int a, int b, s v")}) / "k.cl"
    if form == "typed":
        module = translated(path, tmp_path / "k.spv", flags=[KEEP_TYPE_NAMES])
    else:
        module = compiled(path, tmp_path / f"k.{form}")
    found = diff(module, kargs.loads(types + kernel(new)))
    breaks = [each.rule for each in found if each.severity == "error"]
    assert breaks == ([rule] if form in shown_by else [])
    assert breaks or "not-compared" in rules(found)


def test_other_options_are_named_beside_a_break():
    old, new = (kargs.loads(kernel("T a"), f"-DT={each}") for each in ("int", "float"))
    assert diff(old, new)[-1].message == "OLD was built with -DT=int, NEW with -DT=float"
    assert diff(old, kargs.loads(INT)) == []


def test_real_kernels_against_a_manifest_of_another_copy(tmp_path):
    project = corpus.project("darktable")
    saved = tmp_path / "saved.json"
    run_kargs("inspect", project.folder, "--format", "json", "-o", saved)
    copy = shutil.copytree(project.folder, tmp_path / "moved")
    assert diff(saved, copy) == []
    (copy / "bloom.cl").unlink()
    assert {finding.rule for finding in diff(saved, copy)} == {"kernel-removed"}


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([DRIFT[0], DRIFT[0]], 0, "1 kernel in OLD, 1 in NEW: no errors"),
        ([*DRIFT, "--format", "github"], 1, "title=argument-moved::kernel 'crop'"),
        ([*DRIFT, "--format", "sarif"], 1, RULES["record-layout"].summary),
        ([CASES / "undefined-type.cl"] * 2, 1, "nothing was compared"),
        ([DRIFT[0], "missing.cl"], 2, "cannot read missing.cl"),
        (["-", "-"], 2, "only one"),
        ([ROOT / "docs", DRIFT[0]], 2, "files to read in"),
    ],
)
def test_the_command(arguments, status, words):
    done = run_kargs("diff", *arguments)
    assert done.returncode == status
    assert words in done.stdout + done.stderr


def test_every_rule_is_documented():
    page = (ROOT / "docs/diff.md").read_text()
    _, errors, warnings, notes = re.split("These are errors|These are warnings|Harmless", page)
    listed = {"error": errors, "warning": warnings, "note": notes}
    assert [name for name, rule in RULES.items() if f"`{name}`" not in listed[rule.severity]] == []


def test_the_gate_example(tmp_path):
    gate = shutil.copytree(ROOT / "examples/gate", tmp_path / "gate")
    env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}

    def run(*arguments):
        command = [tool("sh"), gate / "gate.sh", *arguments]
        return subprocess.run(command, capture_output=True, env=env)

    assert run().returncode == 0
    header = gate / "kernels/particle.h"
    header.write_text(header.read_text().replace("float mass;", "float charge, mass;"))
    done = run()
    assert done.returncode == 1
    assert b"'mass' is at offset 36 (was offset 32)" in done.stdout
    assert run("accept").returncode == run().returncode == 0
