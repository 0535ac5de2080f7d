"""Both commands beside Clang 22: on random signatures, on the cases, and on real projects."""

import json
import os
import re
import subprocess

import pytest

import kargs
from kargs.emit import emit_ir

from support import CASES, case_options, clang, corpus, run_kargs, tool
from support.signatures import Generator

# KARGS_THOROUGH=1 compares every file of each project, and many more seeds.
THOROUGH = bool(os.environ.get("KARGS_THOROUGH"))
DEPARTURES = {"image-typedef-access.cl": "two_levels", "cxx-params.cl": "by_ref"}
CXX = """
#pragma OPENCL EXTENSION __cl_clang_non_portable_kernel_param_types : enable
namespace a { constexpr int lanes = 4; struct b { char c; float3 f; };
  __attribute__((reqd_work_group_size(lanes * 2, 1, 1))) kernel void inside(b by_value) {} }
template <int A, int B> struct sum { static constexpr int value = A + B; };
template <class T> struct box { T held; };
struct nothing {}; struct base { int x; }; struct derived : nothing, base { int y; };
enum class small : char { one = -1 };
extern "C" {
kernel void linked(box<uint4> b, derived d, small s, global box<half> *, nothing n) {} }
kernel __attribute__((work_group_size_hint(sum<1, 2>::value, 8 >> 1, 2 > 1 ? 3 : 4)))
void templated(global decltype(1u) *p) {}
inline kernel void never_emitted() {}
"""
UNUSUAL = """
enum { N = 4 };
__attribute__((reqd_work_group_size(N * 2, sizeof(int), ','))) kernel void inherits(int a);
void inherits(int b) {}
#define N 100
kernel void late(int a) {}
__attribute__((reqd_work_group_size(1, 1, 1))) kernel void late(int a);
inline kernel void never_emitted(int a) {}
extern inline kernel void emitted(int a) {}
__attribute__((overloadable)) kernel void mangled(int a) {}
#define TWO(name) kernel void name##_declared(int a); kernel void name(global uint *p)
TWO(by_macro) {}
struct hidden; struct node { global struct node *next; float tail[]; };
kernel void opaque(global struct hidden *h, global struct node *n, global int (*rows)[]) {}
kernel void größe(global __typeof__(1u) *ä, global unsigned *_Nonnull p) {}
kernel void redone(global float *p, global int a[restrict], uint e);
typedef enum later later; enum later { FIRST };
kernel void redone(global float *restrict p, global int a[], later e) {}
kernel void like_its_prototype(global float *p, global int a[restrict], uint e) {}
kernel void aliased(int a) __attribute__((alias("late")));
__attribute__((gnu_inline)) inline kernel void gnu() {}
__attribute__((work_group_size_hint(2, 1, 1))) kernel void hinted();
__attribute__((work_group_size_hint(4, 1, 1))) kernel void hinted() {}
typedef float __attribute__((aligned(16))) roomy;
typedef struct { char c; } __attribute__((packed)) tight;
typedef tight __attribute__((aligned(8))) loose;
kernel void aligned(global roomy *p, loose by_value, float2 v) {}
kernel void wide(global long long *p, __attribute__((opencl_global_host)) int *h) {}
"""


def assert_same(path, options=(), target="spir64", departure=None):
    expected = clang.compile_ir(path, options, target)
    assert expected, f"Clang cannot compile {path}"
    ours = emit_ir(kargs.load(path, [*options, f"--target={target}"]))
    theirs, mine = clang.kernels(expected), clang.kernels(ours)
    assert mine.keys() == theirs.keys()
    for name in theirs.keys() - {departure}:
        assert mine[name] == theirs[name], name
        assert list(mine[name]) == list(theirs[name]), "the attachments' order"
    assert clang.header(ours) == clang.header(expected)
    return ours


def assert_llvm_verifies(ir):
    done = subprocess.run(
        [tool("llvm-as-22"), "-o", os.devnull], input=ir.encode(), capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("seed", range(600 if THOROUGH else 40))
def test_random_signatures(seed, tmp_path):
    language = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"][seed % 5]
    path = tmp_path / "random.cl"
    path.write_text(Generator(seed, modern=language >= "CL2").source())
    ours = assert_same(path, [f"-cl-std={language}"], ["spir", "spir64"][seed % 2])
    assert_llvm_verifies(ours)


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(CASES.glob("*.cl")) if "Expected to fail" not in path.read_text()],
    ids=lambda path: path.stem,
)
def test_cases(path):
    assert_llvm_verifies(assert_same(path, case_options(path), departure=DEPARTURES.get(path.name)))


@pytest.mark.parametrize(
    "options",
    [
        "-cl-std=CLC++2021",
        "-cl-std=CLC++1.0",
        "-cl-std=CL2.0",
        "-cl-std=CL3.0 -cl-fast-relaxed-math",
    ],
)
def test_unusual_declarations(options, tmp_path):
    path = tmp_path / "unusual.cl"
    path.write_text(CXX if "++" in options else UNUSUAL, encoding="utf-8")
    assert_llvm_verifies(assert_same(path, options.split()))


@pytest.mark.parametrize("seed", range(10))
def test_random_layouts_are_clangs(seed, tmp_path):
    """Clang must accept a static assertion of every size, alignment and offset that we give."""
    generator = Generator(seed)
    names = [generator.record() for _ in range(12)]
    parameters = ", ".join(f"global {name} *p{index}" for index, name in enumerate(names))
    source = generator.source(kernels=0) + f"kernel void k({parameters}) {{}}\n"
    target = ["spir", "spir64"][seed % 2]
    program = kargs.loads(source, f"--target={target}")

    def offsets(record, start=0, prefix=""):
        for field in record.fields:
            if field.name:
                yield prefix + field.name, start + field.offset, field.size
            if field.type.kind in ("struct", "union"):
                inner = f"{prefix}{field.name}." if field.name else prefix
                yield from offsets(program.records[field.type.name], start + field.offset, inner)

    claims = []
    for name, argument in zip(names, program["k"].arguments, strict=True):
        record = program.records[argument.type.element.name]
        claims.append(f"sizeof({name}) == {record.size} && _Alignof({name}) == {record.align}")
        for member, offset, size in offsets(record):
            claims.append(f"__builtin_offsetof({name}, {member}) == {offset}")
            claims.append(f"sizeof((({name} *)0)->{member}) == {size}")
    assert len(claims) > 2 * len(names)
    path = tmp_path / "layouts.cl"
    path.write_text(source + "".join(f'_Static_assert({claim}, "");\n' for claim in claims))
    assert clang.compile_ir(path, target=target)


@pytest.mark.parametrize(
    ("name", "every", "least"), [("piglit", 1, 500), ("darktable", 1, 36), ("hashcat", 80, 12)]
)
def test_real_projects(name, every, least):
    project = corpus.project(name, 1 if THOROUGH else every)
    manifest = run_kargs("inspect", *project.files, *project.options, "--format=json")
    programs = json.loads(manifest.stdout)["programs"]
    compared = 0
    for path, program in zip(project.files, programs, strict=True):
        if any(found["rule"] == "build-options" for found in program["diagnostics"]):
            assert path.parent.name == "fail"  # its header holds a wrong option on purpose
            continue
        options = program["build"]["options"] or project.options  # a piglit header adds some
        words = [word for option in options for word in re.split(r"(?<=^-include)=", option)]
        if expected := clang.compile_ir(path, words):
            theirs = clang.kernels(expected)
            listed = {kernel["name"]: clang.manifest_facts(kernel) for kernel in program["kernels"]}
            assert listed == {name: clang.facts(kernel) for name, kernel in theirs.items()}, path
            assert clang.kernels(emit_ir(kargs.load(path, project.options))) == theirs, path
            compared += 1
    assert compared >= least
