"""Limits, portability, Clang's diagnostics, and choosing among rules."""

import re

import pytest

import kargs.api
from kargs.checks.program import RULES

from support import corpus, run_kargs
from support.checking import H200, POCL, check, device, verdicts


def repeated(declaration):
    return lambda n: f"kernel void k({', '.join(f'{declaration} a{i}' for i in range(n))}) {{}}"


def by_value(n):
    return f"typedef struct {{ char c[{n - 8}]; }} s; kernel void k(s v, global int *p) {{}}"


def local_bytes(n):
    return f"kernel void k() {{ local volatile char c[{n}]; c[0] = 1; }}"


@pytest.mark.parametrize(
    ("rule", "source", "guaranteed", "on_h200"),
    [
        ("parameter-size", by_value, 1024, 32764),
        ("constant-arguments", repeated("constant int *"), 8, 9),
        ("image-arguments", repeated("read_only image2d_t"), 128, 256),
        ("image-arguments", repeated("write_only image2d_t"), 8, 32),
        ("sampler-arguments", repeated("sampler_t"), 16, 32),
        ("local-memory", local_bytes, 32768, 49152),
    ],
)
def test_a_limit_is_held_to_the_byte(tmp_path, rule, source, guaranteed, on_h200):
    unprobed = device(VERSION="OpenCL 3.0")  # Nothing is known of this one's compiler.
    for on, most, severity in ((None, guaranteed, "warning"), (unprobed, on_h200, "error")):
        assert check(tmp_path, source(most), device=on, ignore=["argument-count"]) == []
        over = check(tmp_path, source(most + 1), device=on, select=[rule])
        assert verdicts(over) == [(severity, rule)]
        assert re.search(rf" {most + 1} .* {most} .*\(CL_OUT_OF_RESOURCES\)", over[0].message)


def test_pointers_take_the_devices_address_width(tmp_path):
    source = repeated("global int *")(129)
    for bits, expected in ((64, [("error", "parameter-size")]), (32, [])):
        on = device(POCL, VERSION="OpenCL 3.0", ADDRESS_BITS=bits)
        assert verdicts(check(tmp_path, source, device=on, select=["parameter-size"])) == expected


def test_guarantees_follow_the_language(tmp_path):
    assert check(tmp_path, repeated("write_only image2d_t")(64), "-cl-std=CL2.0") == []
    assert verdicts(check(tmp_path, local_bytes(20000), "-cl-std=CL1.0"))


def test_read_write_images_share_a_limit_with_written_ones(tmp_path):
    source = "kernel void k(read_write image2d_t a, write_only image2d_t b) {}"
    for most, expected in ((2, []), (1, [("error", "image-arguments")])):
        on = device(POCL, MAX_READ_WRITE_IMAGE_ARGS=most)
        assert verdicts(check(tmp_path, source, "-cl-std=CL3.0", device=on)) == expected


def test_a_device_without_images_takes_none(tmp_path):
    on = device(IMAGE_SUPPORT=False, MAX_READ_IMAGE_ARGS=None)
    found = check(tmp_path, "kernel void k(image2d_t a) {}", "-cl-std=CL1.2", device=on)
    assert verdicts(found) == [("error", "image-arguments")]


def test_a_limit_that_the_profile_lacks_is_the_guaranteed_one(tmp_path):
    found = check(tmp_path, local_bytes(40000), device=device(LOCAL_MEM_SIZE=None))
    assert verdicts(found) == [("warning", "local-memory")]


@pytest.mark.parametrize(
    ("source", "holder"),
    [
        ("typedef ptrdiff_t t; kernel void k(constant t *p) {}", "'p' .* a ptrdiff_t"),
        ("kernel void k(global bool p[]) {}", "'p' .* a bool"),
        ("struct s { bool b[2][2]; }; kernel void k(global struct s *p) {}", "'b' of 's' .* bool"),
        ("struct s { size_t n; }; kernel void k(constant struct s *p) {}", "'n' of 's' .* size_t"),
        ("struct s { global struct s *next; }; kernel void k(global struct s *p) {}", "pointer"),
        (
            "struct a { union { uintptr_t u; int i; }; }; struct b { struct a a[2]; };"
            "kernel void k(global struct b *p, global struct a *q) {}",
            "'u' .* uintptr_t",
        ),
    ],
)
def test_unportable_types_in_shared_memory(tmp_path, source, holder):
    (found,) = check(tmp_path, source)
    assert verdicts([found]) == [("warning", "unportable-type")]
    assert re.search(holder, found.message)


def test_unportable_types_that_the_host_never_sees(tmp_path):
    source = """
    struct s { size_t n; bool b; global int *p; };
    void helper(global size_t *p) {}
    kernel void k(local struct s *a, local bool *b, global ulong *c, global void *d) { struct s e; }
    """
    assert check(tmp_path, source) == []


@pytest.mark.parametrize(
    "source",
    [
        "kernel void k(global double *p) {}",
        "kernel void k(double4 v) {}",
        "kernel void k(global float *p) { *p = convert_double(*p); }",
        "kernel void k(half v) {}",
        "kernel void k(global half8 *p) {}",
        "kernel void k(global half *p) { p[0] = p[1]; }",
        "kernel void k() { half h[2]; }",
    ],
)
def test_double_and_half_where_the_device_lacks_them(tmp_path, source):
    source = f"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{source}"
    assert check(tmp_path, source) == []
    bare = device(VERSION="OpenCL 3.0", EXTENSIONS="")
    errors = [f for f in check(tmp_path, source, device=bare) if f.line == 2]
    assert verdicts(errors[:1]) == [("error", "unsupported-type")]
    assert re.search(r"H200 lacks cl_khr_fp\d\d.*CL_BUILD_PROGRAM_FAILURE", errors[0].message)


def test_half_needs_no_extension_for_storage(tmp_path):
    stored = "kernel void k(global half *p, global float *q) { *q = vload_half(0, p) * 2.0f; }"
    assert check(tmp_path, stored, device=H200) == []
    field = "struct s { half h; }; kernel void k(global struct s *p) {}"
    assert verdicts(check(tmp_path, field, device=H200)) == [("warning", "unsupported-type")]


def test_zero_may_be_cast_to_an_event(tmp_path):
    source = """kernel void k(global int *g, local int *l) {
        event_t copied = async_work_group_copy(l, g, 4, (event_t)0);
        wait_group_events(1, &copied);
    }"""
    assert check(tmp_path, source) == []


@pytest.mark.parametrize("source", ["\nconstant int n;", "kernel void k() {\nconstant int n;\n}"])
def test_a_constant_variable_must_be_initialised(tmp_path, source):
    (found,) = check(tmp_path, source)
    assert (found.severity, found.line, found.column) == ("error", 2, 14)
    assert re.search("must be initialized.*CL_BUILD_PROGRAM_FAILURE", found.message)


@pytest.mark.parametrize(
    ("select", "ignore", "left"),
    [
        ([], [], {"-Wunused-comparison", "compile", "unportable-type", "local-memory"}),
        (["local-memory,unportable-type"], [], {"unportable-type", "local-memory"}),
        ("local-*", [], {"local-memory"}),
        (["compile"], [], {"-Wunused-comparison", "compile"}),
        ([], ["-Wunused-*", "local-memory"], {"unportable-type"}),
    ],
)
def test_rules_are_selected_and_ignored(tmp_path, select, ignore, left):
    source = "kernel void k(global bool *b, int n) { local char c[40000]; n == 2; }"
    assert {f.rule for f in check(tmp_path, source, select=select, ignore=ignore)} == left


def test_only_ignoring_compile_hides_a_failed_build(tmp_path):
    source = "kernel void k(int n) { n == 2; }"
    assert check(tmp_path, source, "-Werror", select=["local-memory"], ignore=["-W*"])
    assert check(tmp_path, source, "-Werror", ignore=["compile"]) == []
    assert check(tmp_path, source.encode("utf-16"), ignore=["*"])[0].rule == "encoding"


def test_an_unknown_rule_is_wrong_usage():
    done = run_kargs("check", "-", "--ignore", "local-memroy")
    assert done.returncode == 2
    assert "did you mean 'local-memory'?" in done.stderr


def test_a_shared_headers_finding_is_given_once_with_its_line(tmp_path):
    (tmp_path / "s.h").write_bytes(b"\xef\xbb\xbfstruct s { size_t n; };\r\n")
    for name in "ab":
        text = f'#include "s.h"\nkernel void {name}(global struct s *p) {{}}'
        (tmp_path / f"{name}.cl").write_text(text)
    (found,) = kargs.api.check(tmp_path)
    assert (found.path, found.source_line) == (str(tmp_path / "s.h"), "struct s { size_t n; };")


def test_every_rule_is_listed():
    listed = run_kargs("check", "--list-rules").stdout
    assert {line.split()[0] for line in listed.splitlines()} == set(RULES)


@pytest.mark.parametrize("profile", [None, H200, POCL])
def test_darktable_draws_no_alarm(profile):
    project = corpus.project("darktable", every=3)
    found = kargs.api.check(project.files, project.options, device=profile)
    # diffuse.cl does have inline functions with no definition to link to.
    assert verdicts(found) == [("warning", "inline-definition")]
