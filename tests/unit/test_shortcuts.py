"""Skipped bodies and precompiled headers must give what a plain parse gives."""

import json
import os
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

import kargs
from kargs import parse
from kargs.inputs.request import File
from kargs.inputs.source import join
from kargs.libclang import units

from support import corpus
from support.batches import SEEDS_FOR_EVERY_RISK, write_batch
from support.signatures import Generator

TIGHT = "typedef struct { char a; int b; } t;\nkernel void use(t x) {}\n"


def read(path, options=(), text=None, **settings):
    source = join([File(str(path), path.read_bytes() if text is None else text)])
    return parse.parse(source, tuple(options), lists_types=True, **settings)


def both_ways(paths, options=(), bodies=False):
    """Each file in turn as one worker reads a batch, then each on its own with no shortcut."""
    batch = os.urandom(8)
    quick = [read(path, options, bodies=bodies, batch=batch) for path in paths]
    for path, program in zip(paths, quick, strict=True):
        assert program == read(path, options, bodies=bodies, shortcuts=False)
    return quick


@pytest.fixture
def way_of(monkeypatch):
    """Reads a source, and says which shortcuts the parse that gave its answer had taken."""
    calls, settings_of = [], {}
    real_parse, real_reparse = units.parse, units.reparse

    def spying_parse(path, files, arguments, flags=0):
        unit = real_parse(path, files, arguments, flags)
        is_probe = b"__kargs_probe" in files[path]
        settings_of[id(unit)] = bool(flags & units.SKIP_BODIES), "-include-pch" in arguments
        calls.extend([] if is_probe else [settings_of[id(unit)]])
        return unit

    def spying_reparse(unit, files):
        calls.append((not bodies_asked, True))
        return real_reparse(unit, files)

    def way(path, options=(), **settings):
        nonlocal bodies_asked
        bodies_asked = settings.get("bodies", False)
        calls.clear()
        program = read(path, options, **settings)
        skipped, precompiled = calls[-1]
        if (False, False) in calls:
            return program, "plain"
        return program, "+".join(["skipped"] * skipped + ["precompiled"] * precompiled)

    bodies_asked = False
    monkeypatch.setattr(units, "parse", spying_parse)
    monkeypatch.setattr(units, "reparse", spying_reparse)
    return way


def test_random_batches(way_of, tmp_path, monkeypatch):
    ways = Counter()
    for seed in range(600 if os.environ.get("KARGS_THOROUGH") else SEEDS_FOR_EVERY_RISK):
        (tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(tmp_path / str(seed))
        paths, options = write_batch(seed, Path())
        batch = os.urandom(8)
        for bodies, path in product([False, True][: 1 + (seed % 3 == 0)], paths):
            program, way = way_of(path, options, bodies=bodies, batch=batch)
            ways[way] += 1
            with_lf = path.read_bytes().replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            assert program == read(path, options, with_lf, bodies=bodies, shortcuts=False), seed
    assert min(ways[way] for way in ("skipped", "skipped+precompiled", "precompiled")) >= 10, ways


@pytest.mark.parametrize("name", ["piglit", "darktable", "hashcat"])
def test_real_kernels_take_the_shortcuts(name, way_of):
    project = corpus.project(name, 40 if name == "hashcat" else 1)
    batch = os.urandom(8)
    ways = Counter(way_of(path, project.options, batch=batch)[1] for path in project.files)
    assert ways["skipped+precompiled"] >= 0.8 * len(project.files), ways


def test_a_file_with_pragmas_and_macros_for_braces_is_skipped(way_of):
    project = corpus.project("hashcat")
    assert "skipped" in way_of(project.folder / "m21800-pure.cl", project.options)[1]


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
        "#pragma options align=packed",
        "# /**/ pragma /**/ pa\\\nck(1)",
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
        "#define IF if (1) {\n#define END }\nkernel void a() { IF }\nkernel void b() { END }",
        "kernel void a() {\n#if 1\n{\n#else\n}\n#endif\n}\nkernel void b() { } }",
        "#define TWO(q) q void a() { { } q void b() { } }\nTWO(kernel)",
        "kernel void b(void);\nkernel void a() { { }\nvoid b(void) { } }",
        "kernel void a() { { }\n__attribute__((device_kernel)) void b() { } }",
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


def test_a_kernel_from_another_headers_macro_is_not_lost_between_brace_mistakes(tmp_path):
    (tmp_path / "make.h").write_text("#define MAKE(n) kernel void n(int x) {}\n")
    (tmp_path / "broken.h").write_text("int f() { if (1) { }\nMAKE(lost)\nint g() { } }\n")
    source = '#include "make.h"\n#include "broken.h"\nMAKE(found)\n'
    assert all(program.failed for program in both_ways(thrice(tmp_path, source)))


@pytest.mark.parametrize(
    ("length", "size"),
    [
        ("sizeof(STRING(kernel))", 7),
        ("sizeof(STRING(JOIN(__kernel, s)))", 10),
        ("\n#ifdef kernel\n9 +\n#endif\n1", 1),
        ("\n#define HAS defined\n#if HAS(kernel)\n9 +\n#endif\n1", 1),
        ("\n#if defined ( __kernel )\n9 +\n#endif\n1", 1),
    ],
)
def test_the_keyword_is_no_macro(length, size, tmp_path):
    macros = ["-DQ(x)=#x", "-DSTRING(x)=Q(x)", "-DP(a,b)=a##b", "-DJOIN(a,b)=P(a,b)", "-w"]
    paths = thrice(tmp_path, f"struct s {{ char a[{length}]; }};\nkernel void k(struct s x) {{}}")
    assert both_ways(paths, macros)[-1].records["s"].size == size


def test_an_option_may_test_the_keyword(tmp_path):
    paths = thrice(tmp_path, "#if !HAS\nkernel void k() {}\n#endif\n")
    assert "k" in both_ways(paths, ["-DHAS=defined(kernel)"])[-1]


def test_an_attribute_is_evaluated_under_a_bodys_pragma(tmp_path):
    kernel = "__attribute__((reqd_work_group_size(sizeof(t), 1, 1))) kernel void k() {}"
    paths = thrice(tmp_path, f"void f(void) {{\n#pragma pack(1)\n}}\n{TIGHT}{kernel}")
    assert both_ways(paths)[-1]["k"].attributes.reqd_work_group_size == (5, 1, 1)


def test_a_body_may_instantiate_what_an_argument_points_to(tmp_path):
    source = "template <class T> struct s { T a; };\nstruct holder { global s<int> *p; };\n"
    source += "kernel void k(global holder *h) { h->p->a = 0; }"
    assert (
        both_ways(thrice(tmp_path, source), ["-cl-std=CLC++2021"])[-1].records["s<int>"].size == 4
    )


def test_a_built_in_name_means_what_each_file_says(tmp_path):
    first, second, third = thrice(tmp_path, "kernel void k(uint a) {}")
    first.write_text("typedef uint uint __attribute__((aligned(16))); kernel void k(uint a) {}")
    programs = both_ways([first, second, third, first])
    assert [program["k"].arguments[0].type.align for program in programs] == [16, 4, 4, 16]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_link_in_the_working_folders_path_changes_no_path(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    monkeypatch.chdir(tmp_path / "link")
    monkeypatch.setenv("PWD", str(tmp_path / "link"))
    Path("t.h").write_text("struct s { int a; };\n")
    paths = thrice(Path(), '#include "t.h"\nkernel void k(struct s x) {}')
    assert both_ways(paths)[-1].records["s"].location.path == "t.h"


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("limit", ["unlimited", "8"])
def test_a_batch_needs_no_room_on_disk(limit, tmp_path):
    (tmp_path / "t.h").write_text("typedef long t;\n")
    thrice(tmp_path, '#include "t.h"\nkernel void k(t x) {}')
    (temporary := tmp_path / "temporary").mkdir()
    untouched = temporary.stat().st_mtime_ns
    command = f'ulimit -f {limit}; exec "$0" -B -m kargs inspect -j1 --format=json .'
    done = subprocess.run(
        ["sh", "-c", command, sys.executable],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(temporary)},
        capture_output=True,
    )
    programs = json.loads(done.stdout)["programs"]
    assert [program["kernels"][0]["arguments"][0]["size"] for program in programs] == [8, 8, 8]
    if hasattr(os, "memfd_create"):  # No file is ever made, so no signal can leave one.
        assert temporary.stat().st_mtime_ns == untouched


def test_brackets_that_differ_between_branches_are_fine(tmp_path):
    source = "#if 1\nkernel void k(int a) {\n#else\nkernel void k(long a) {\n#endif\n}"
    assert both_ways(thrice(tmp_path, source))[-1]["k"].arguments[0].size == 4


def test_shared_preambles_keep_positions_and_conditions(tmp_path):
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
        ("#pragma redefine_extname k other", "kernel void k() {}"),
        ("#pragma clang deprecated(NULL)", "#ifdef NULL\n#endif"),
        ("void f(void);", "void f(int); kernel void k() {}"),
    ],
    ids=["path", "unnamed", "counter", "pushed macro", "extname", "deprecated", "note"],
)
def test_nothing_of_a_preamble_is_lost(header, rest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("sub/t.h").write_text(header + "\n")
    assert both_ways(thrice(Path("sub"), f'#include "t.h"\n{rest}'))[-1].includes == ("sub/t.h",)


@pytest.mark.parametrize("line", ["__LINE__", "HERE"])
def test_a_preamble_knows_its_lines(line, tmp_path):
    (tmp_path / "here.h").write_text("#define HERE __LINE__\n")
    top = f'\n#include "here.h"\n#if {line} == 3\n#define k third\n#endif\n#include "here.h"\n'
    assert "third" in both_ways(thrice(tmp_path, top + "kernel void k() {}"))[-1]


def test_a_warning_does_not_pass_to_the_next_file(tmp_path):
    (tmp_path / "push.h").write_text("#pragma pack(push, 1)\n")
    (tmp_path / "pop.h").write_text("#pragma pack(pop)\n")
    paths = thrice(tmp_path, "// include\nkernel void k() {}")
    paths[1].write_text(
        'typedef int z;\n#include "push.h"\nstruct s { int a; };\n#include "pop.h"\n'
    )
    assert [bool(program.diagnostics) for program in both_ways(paths)] == [False, True, False]


def test_a_preamble_may_undo_a_macro_of_the_options(tmp_path):
    (tmp_path / "t.h").write_text("#undef T\n#define T char\n#pragma pack(1)\n")
    paths = thrice(
        tmp_path, '#include "t.h"\nstruct s { T a; int b; };\nkernel void k(struct s x) {}'
    )
    assert both_ways(paths, ["-DT=long"])[-1].records["s"].size == 5


def test_a_prototype_in_a_preamble_lends_its_attributes(tmp_path):
    (tmp_path / "k.h").write_text("__attribute__((vec_type_hint(int2))) kernel void k(void);\n")
    paths = thrice(tmp_path, '#include "k.h"\nvoid k(void) {}')
    assert both_ways(paths)[-1]["k"].attributes.vec_type_hint == "int2"


def test_a_note_may_point_into_a_preamble(tmp_path):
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
