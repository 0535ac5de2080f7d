"""Skipped bodies, precompiled headers and remembered types must give what a plain parse gives."""

import os
from pathlib import Path

import pytest

import kargs
from kargs import parse
from kargs.frontend import arguments
from kargs.inputs.request import File
from kargs.inputs.source import join

from support import corpus
from support.signatures import Generator

TIGHT = "typedef struct { char a; int b; } t;\nkernel void use(t x) {}\n"


def both_ways(paths, options=(), bodies=False):
    """Each file in turn as one worker reads a batch, then each on its own with no shortcut."""
    batch = os.urandom(8)
    sources = [join([File(str(path), path.read_bytes())]) for path in paths]
    quick = [parse.parse(source, tuple(options), bodies, batch=batch) for source in sources]
    for source, program in zip(sources, quick, strict=True):
        arguments._remembered.clear()
        assert program == parse.parse(source, tuple(options), bodies, shortcuts=False)
    return quick


@pytest.mark.parametrize(("name", "every"), [("piglit", 1), ("darktable", 1), ("hashcat", 40)])
def test_real_kernels(name, every):
    project = corpus.project(name, 1 if os.environ.get("KARGS_THOROUGH") else every)
    assert sum(len(program.kernels) for program in both_ways(project.files, project.options)) > 100


def test_real_kernels_with_bodies():
    project = corpus.project("darktable")
    programs = both_ways(project.files, project.options, bodies=True)
    assert all(k.local_memory is not None for program in programs for k in program.kernels)


def test_random_signatures(tmp_path):
    for seed in range(20):
        (tmp_path / f"{seed}.cl").write_text(Generator(seed).source())
    assert all(p.kernels for p in both_ways(sorted(tmp_path.iterdir()), ["-cl-std=CL2.0"]))


def thrice(folder, source):
    """Enough copies that the last is parsed behind a precompiled header."""
    for name in "abc":
        (folder / f"{name}.cl").write_text(source)
    return [folder / f"{name}.cl" for name in "abc"]


@pytest.mark.parametrize(
    "body",
    [
        "#pragma pack(1)",
        "  #  pragma \\\n pack(1)",
        '_Pragma("pack(1)")',
        "%:pragma pack(1)",
        "PACK",
        '#include "pack.h"',
        '#include "indirect.h"',
        "/* } */ char c = '}';\n#pragma pack(1)\n// {",
    ],
)
def test_a_pragma_outlives_its_body(body, tmp_path):
    (tmp_path / "pack.h").write_text("#pragma pack(1)\n")
    (tmp_path / "indirect.h").write_text('#include "pack.h"\n')
    paths = thrice(tmp_path, f"void f(void) {{\n{body}\n}}\n{TIGHT}")
    programs = both_ways(paths, ['-DPACK=_Pragma("pack(1)")'] if body == "PACK" else [])
    assert [program.records["t"].size for program in programs] == [5, 5, 5]


@pytest.mark.parametrize(
    ("before", "inside", "kernels"), [("disable", "enable", 1), ("enable", "disable", 0)]
)
def test_an_extension_set_in_a_body(before, inside, kernels, tmp_path):
    pragma = "#pragma OPENCL EXTENSION cl_khr_fp16 : "
    source = f"{pragma}{before}\nvoid f(void) {{\n{pragma}{inside}\n}}\nkernel void k(half h) {{}}"
    assert len(both_ways(thrice(tmp_path, source))[-1].kernels) == kernels


@pytest.mark.parametrize(
    "source",
    [
        "kernel void a(int x) { if (x) { }\nkernel void b() {}",
        "kernel void a(int x) { if (x) { }\nkernel void b() { } }",
        "kernel void a(int x) { abs(x; }\nkernel void b() {}",
        "kernel void a(int x) { x = 1 + 2); }\nkernel void b() {}",
        "kernel void a(global int *x) { x[0 = 1; }\nkernel void b() {}",
        "#define OPEN {\n#define CLOSE }\nkernel void a() OPEN OPEN CLOSE\nkernel void b() {}",
        "#define K(n) kernel void n##_k()\nK(a) { if (1) { }\nK(b) { } }",
        "#define HEAD kernel void\n#define K(n) HEAD n() {}\nHEAD a() { {}\nK(b) }",
        "kernel void a() {}\nkernel",
        "kernel void a() {}\n/* never closed",
        "kernel void a() {\n#error stop\n}",
        'kernel void a() {\n#include "missing.h"\n}',
    ],
)
def test_a_broken_file_gives_no_kernels(source, tmp_path):
    for program in both_ways(thrice(tmp_path, source)):
        assert program.errors
        assert not program.kernels


def test_brackets_that_differ_between_branches_are_fine(tmp_path):
    source = "#if 1\nkernel void k(int a) {\n#else\nkernel void k(long a) {\n#endif\n}"
    assert both_ways(thrice(tmp_path, source))[-1]["k"].arguments[0].size == 4


def test_shared_heads_keep_positions_and_conditions(tmp_path):
    (tmp_path / "wide.h").write_text("#warning wide\ntypedef long t;\nkernel void shared(t x) {}\n")
    (tmp_path / "narrow.h").write_text("typedef char t;\n")
    head = '#ifdef WIDE // why\n#include "wide.h"\n#else\n#include "narrow.h"\n'
    for index in range(12):
        top = "// a comment\n" * index + "#define WIDE\n" * (index % 2)
        (tmp_path / f"{index:02}.cl").write_text(f"{top}{head}#endif\nkernel void k(t x) {{}}\n")
    programs = both_ways(sorted(tmp_path.glob("*.cl")))
    assert [program["k"].arguments[0].size for program in programs] == [1, 8] * 6


@pytest.mark.parametrize(
    ("header", "rest"),
    [
        ("struct s { int a; };", "kernel void k(struct s x) {}"),
        ("typedef global struct { int a; } *p;", "kernel void k(p x) {}"),
        (
            "enum { A = __COUNTER__ };",
            "struct s { char a[__COUNTER__]; }; kernel void k(struct s x) {}",
        ),
        (
            '#define T int\n#pragma push_macro("T")\n#undef T\n#define T long',
            '#pragma pop_macro("T")\nkernel void k(T x) {}',
        ),
        ("void f(void);", "void f(int); kernel void k() {}"),
    ],
    ids=["path", "unnamed", "counter", "pushed macro", "note"],
)
def test_nothing_of_a_head_is_lost(header, rest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("sub/t.h").write_text(header + "\n")
    assert both_ways(thrice(Path("sub"), f'#include "t.h"\n{rest}'))[-1].includes == ("sub/t.h",)


def test_a_head_knows_its_lines(tmp_path):
    (tmp_path / "none.h").write_text("")
    head = '\n\n#if __LINE__ == 3\n#define k third\n#endif\n#include "none.h"\n'
    assert "third" in both_ways(thrice(tmp_path, head + "kernel void k() {}"))[-1]


def test_a_warning_does_not_pass_to_the_next_file(tmp_path):
    (tmp_path / "push.h").write_text("#pragma pack(push, 1)\n")
    (tmp_path / "pop.h").write_text("#pragma pack(pop)\n")
    paths = thrice(tmp_path, "// include\nkernel void k() {}")
    paths[1].write_text(
        'typedef int z;\n#include "push.h"\nstruct s { int a; };\n#include "pop.h"\n'
    )
    assert [bool(program.diagnostics) for program in both_ways(paths)] == [False, True, False]


def test_a_head_may_undo_a_macro_of_the_options(tmp_path):
    (tmp_path / "t.h").write_text("#undef T\n#define T char\n#pragma pack(1)\n")
    paths = thrice(
        tmp_path, '#include "t.h"\nstruct s { T a; int b; };\nkernel void k(struct s x) {}'
    )
    assert both_ways(paths, ["-DT=long"])[-1].records["s"].size == 5


def test_a_prototype_in_a_head_lends_its_attributes(tmp_path):
    (tmp_path / "k.h").write_text("__attribute__((vec_type_hint(int2))) kernel void k(void);\n")
    paths = thrice(tmp_path, '#include "k.h"\nvoid k(void) {}')
    assert both_ways(paths)[-1]["k"].attributes.vec_type_hint == "int2"


def test_a_note_may_point_into_a_head(tmp_path):
    (tmp_path / "none.h").write_text("")
    paths = thrice(tmp_path, '\n\n#define N 1\n#include "none.h"\n#define N 2\n')
    assert [found.line for found in both_ways(paths)[-1].diagnostics] == [5, 3]


def test_a_source_may_include_another_of_the_batch(tmp_path):
    (tmp_path / "none.h").write_text("")
    first, second, third = thrice(tmp_path, '#include "none.h"\nkernel void shared(int x) {}\n')
    third.write_text('#include "none.h"\n#ifndef ONCE\n#define ONCE\n#include "b.cl"\n#endif\n')
    assert "shared" in both_ways([first, second, third])[-1]


def test_an_edited_header_is_read_again(tmp_path):
    paths = thrice(tmp_path, '#include "t.h"\nkernel void k(t x) {}\n')
    for definition, size in (("char", 1), ("long", 8), ("uint", 4)):
        (tmp_path / "t.h").write_text(f"typedef {definition} t;\n")
        assert {p["k"].arguments[0].size for p in kargs.load_all(paths, workers=1)} == {size}
        assert {kargs.load(path)["k"].arguments[0].size for path in paths} == {size}
        forced = kargs.loads("kernel void k(t x) {}", ["-include", str(tmp_path / "t.h")])
        assert forced["k"].arguments[0].size == size
