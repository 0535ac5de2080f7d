"""Calls that do not link, recursion, and constant memory. The verdicts are real drivers'."""

import pytest

import kargs

from support.checking import H200, check, device, verdicts

UNDEFINED = [("error", "undefined-function")]
INLINE = [("warning", "inline-definition")]
TOO_LARGE = [("error", "constant-memory")]


def kernel(body):
    return f"kernel void k(global int *p) {{ {body} }}\n"


def table(length, name="t", storage=""):
    return f"{storage} constant int {name}[{length}] = {{1, 2, 3}};\n"


CALL, LOOK_UP, NOTHING = kernel("*p = f(*p);"), kernel("*p = t[p[1]];"), kernel("*p = 1;")
TRIPLE = "int f(int a) { return 3 * a; }\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("int f(int);" + CALL, UNDEFINED),
        (kernel("int f(int); *p = f(*p);"), UNDEFINED),
        ("int g(int); static int f(int a) { return g(a); }" + CALL, UNDEFINED),
        ("kernel void j(global int *);" + kernel("j(p);"), UNDEFINED),
        (
            "int f(int); int g(int a) { return f(a); }" + NOTHING,
            [("warning", "undefined-function")],
        ),
        ("int f(int); static int g(int a) { return f(a); }" + NOTHING, []),
        ("int f(int);" + CALL + TRIPLE, []),
        ("int f(int);" + NOTHING, []),
        ("int f(int);" + kernel("if (0) f(1); if (0 && f(1)) *p = 1 ? sizeof f(1) : f(2);"), []),
        ("int f(int);" + kernel("if (f(1) || 1) *p = 1;"), UNDEFINED),
        ("int f(int);" + kernel("if (!(f(1) && 0)) *p = 1;"), UNDEFINED),
        ("int f(int);" + kernel("if (*p && 0 && f(1)) *p = 1;"), []),
        ("float __nv_sinf(float);" + kernel("*p = __nv_sinf(*p);"), []),
        ("__attribute__((overloadable)) float sin(float);" + kernel("*p = sin(1.0f * *p);"), []),
        ('int f(void) __asm("llvm.nvvm.read.ptx.sreg.laneid");' + kernel("*p = f();"), []),
        (kernel('printf("%d", __builtin_clz(min(*p, 1)));'), []),
        ("int f(int); int g(int a) { return f(a); }", [("note", "no-kernels")]),
        ("inline " + TRIPLE + CALL, INLINE),
        ("inline int f(int); inline " + TRIPLE + CALL, INLINE),
        ("static inline " + TRIPLE + CALL, []),
        ("extern inline " + TRIPLE + CALL, []),
        ("int f(int); inline " + TRIPLE + CALL, []),
        ("inline " + TRIPLE + CALL + "int f(int);", []),
        ("__attribute__((always_inline)) inline " + TRIPLE + CALL, []),
        ("inline " + TRIPLE + NOTHING, []),
        (
            "int f(int a) { return a < 2 ? 1 : f(a - 1) + f(a - 2); }" + CALL,
            [("warning", "recursion")],
        ),
        ("int g(int a) { return a; } int f(int a) { return g(a) + g(g(a)); }" + CALL, []),
        (table(16383) + LOOK_UP, []),
        (table(16384) + LOOK_UP, TOO_LARGE),
        (table(32768) + NOTHING, TOO_LARGE),
        (table(32768, storage="static") + NOTHING, []),
        (table(32768, storage="static") + LOOK_UP, TOO_LARGE),
        (table(32768, storage="static") + kernel("*p = t[2];"), []),
        (table(32768, storage="static") + kernel("*p = (&t[2])[*p];"), TOO_LARGE),
        (table(32768, storage="static") + "int g(int a) { return t[a]; }" + NOTHING, []),
        (table(32768, "u", "static") + "static constant int *constant t = u;" + LOOK_UP, TOO_LARGE),
        (table(10000) + table(10000, "u") + LOOK_UP, TOO_LARGE),
        (kernel(table(32768) + "*p = t[*p];"), TOO_LARGE),
        (kernel(table(32768) + "*p = 1;"), []),
        ("extern constant int t[32768];" + LOOK_UP, []),
    ],
)
def test_on_nvidia(tmp_path, source, expected):
    assert verdicts(check(tmp_path, source, device=H200, ignore="-W*")) == expected


@pytest.mark.parametrize(
    ("source", "optimized", "unoptimized"),
    [
        (kernel("int z = 0; if (z) f(1);"), "warning", "error"),
        (kernel("for (int i = 0; i < 0; i++) f(i);"), "warning", "error"),
        (kernel("for (int i = 0; i < 0;) f(i++);"), "warning", "error"),
        (kernel("for (; *p; p++) f(1);"), "error", "error"),
        (kernel("while (0) f(1);"), "warning", "error"),
        ("int on(void) { return 0; }" + kernel("if (on()) f(1);"), "warning", "error"),
        ("void g(int on) { if (!on) return; f(1); }" + kernel("g(0);"), "warning", "error"),
        (kernel("*p = 0 && f(1);"), "warning", "warning"),
        (kernel("return; f(1);"), "warning", "warning"),
        (kernel("switch (2) { case 1: f(1); }"), "warning", "warning"),
        (kernel("if (*p) f(1);"), "error", "error"),
        (kernel("if (1) f(1);"), "error", "error"),
        (kernel("int z = 0; if (z) f(1); f(2);"), "error", "error"),
        (kernel("int z = 0; z += get_global_id(0); if (z) f(1);"), "error", "error"),
        (kernel("for (int i = 0; i < 4; i++) f(i);"), "error", "error"),
        (kernel("if (*p) return; f(1);"), "error", "error"),
        (kernel("goto on; on: f(1);"), "error", "error"),
        ("void g(int on) { if (on) f(1); }" + kernel("g(0); g(*p);"), "error", "error"),
    ],
)
def test_a_call_that_the_compiler_may_remove_is_a_warning(tmp_path, source, optimized, unoptimized):
    for options, severity in (("-w", optimized), ("-w -cl-opt-disable", unoptimized)):
        found = check(tmp_path, "int f(int);" + source, options, device=H200)
        assert verdicts(found) == [(severity, "undefined-function")]


def string(letter, length):
    return f'"{letter * length}"'


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (kernel(f"constant char *s = {string('a', 70000)}; *p = s[*p];"), TOO_LARGE),
        (f"constant char *constant t = {string('a', 70000)};" + LOOK_UP, TOO_LARGE),
        (table(10000) + kernel(f"*p = {string('a', 30000)}[*p];"), TOO_LARGE),
        (kernel(f"*p = {string('a', 40000)}[*p] + {string('b', 40000)}[*p];"), TOO_LARGE),
        (kernel(f"*p = {string('a', 40000)}[*p] + {string('a', 40000)}[p[1]];"), []),
        (kernel(f"constant char t[] = {string('a', 40000)}; *p = t[*p];"), []),
        (kernel(f"*p = {string('a', 70000)}[3] + sizeof {string('b', 70000)};"), []),
        (kernel(f"printf({string('a', 70000)});"), []),
        (kernel("".join(f'*p += "{n}"[*p];' for n in range(20))), []),
    ],
    ids=range(9),
)
def test_string_literals_take_constant_memory(tmp_path, source, expected):
    assert verdicts(check(tmp_path, source, device=H200, ignore="-W*")) == expected


@pytest.mark.parametrize(
    ("rest", "severity"),
    [
        ("*p = 1;", "warning"),
        ("*p = sizeof big; if (0) *p = big[*p];", "warning"),
        ("big[*p] = 1; *p = big[1];", "error"),
        ("local int used[100000]; used[*p] = 1; *p = used[1];", "error"),
    ],
)
def test_a_local_variable_that_is_never_used_fails_no_build(tmp_path, rest, severity):
    found = check(tmp_path, kernel(f"local int big[100000]; {rest}"), "-w", device="nvidia-h200")
    assert verdicts(found) == [(severity, "local-memory")]


UNREACHED = "int g(int a) { return missing(a, 1); }\n"


@pytest.mark.parametrize(
    ("source", "options", "builds"),
    [
        (UNREACHED + NOTHING, "", True),
        (UNREACHED + NOTHING, "-cl-std=CL1.2", True),
        (UNREACHED + NOTHING, "-cl-opt-disable", False),
        (UNREACHED + NOTHING, "-Werror", False),
        (UNREACHED + kernel("*p = g(*p);"), "", False),
        ("int g(int a) { return missing(b); }" + NOTHING, "", False),
        (kernel("work_group_barrier(CLK_LOCAL_MEM_FENCE);"), "-cl-std=CL1.2", True),
        (kernel("*p = get_global_linear_id();"), "-cl-std=CL1.2", True),
        (kernel("*p = get_global_linear_id() + ctz(*p);"), "-cl-std=CL1.2", False),
    ],
)
def test_undeclared_calls_that_nvidia_builds(tmp_path, source, options, builds):
    found = verdicts(check(tmp_path, source, options, device=H200))
    assert (found == [("warning", "unportable-code")]) if builds else ("error", "compile") in found
    assert ("error", "compile") in verdicts(check(tmp_path, source, options, device="pocl-3-cpu"))


def test_inline_is_an_error_without_optimization(tmp_path):
    (found,) = check(tmp_path, "inline " + TRIPLE + CALL, "-cl-opt-disable", device=H200)
    assert (found.severity, found.rule, found.line) == ("error", "inline-definition", 1)
    assert found.opencl_error == "CL_BUILD_PROGRAM_FAILURE"


def test_cxx_has_its_own_inline_and_makes_up_members(tmp_path):
    source = """
    struct pair { int a = 1; int sum() const; };
    inline int twice(int a) { return 2 * a; }
    kernel void k(global int *p) { pair x, y(x); y = x; *p = twice(y.a) + y.sum(); }
    """
    (found,) = check(tmp_path, source, "-cl-std=CLC++2021")
    assert (found.rule, found.line) == ("undefined-function", 4)
    assert "'sum'" in found.message


def test_another_file_may_hold_the_definition(tmp_path):
    (tmp_path / "kargs.toml").write_text('[programs.both]\nfiles = ["a.cl", "b.cl"]\n')
    (tmp_path / "a.cl").write_text("int f(int);" + CALL)
    (tmp_path / "b.cl").write_text(TRIPLE)
    assert verdicts(kargs.check(tmp_path / "a.cl")) == UNDEFINED
    assert kargs.check(tmp_path, settings=tmp_path / "kargs.toml") == []


def test_only_the_chosen_kernels_are_held_to_their_calls(tmp_path):
    source = "int f(int a) { return f(a); }" + CALL + "kernel void other() {}"
    assert check(tmp_path, source, "-w", kernel="other") == []


def test_a_cycle_is_named(tmp_path):
    source = "int f(int); int g(int a) { return f(a); }\nint f(int a) { return a ? g(a - 1) : 0; }"
    (found,) = check(tmp_path, source + CALL)
    assert found.message.startswith("'f' calls itself through 'g'")
    assert found.line == 1


def test_a_piglit_test_may_expect_not_to_link(tmp_path):
    header = "/*!\n[config]\nexpect_build_fail: true\n!*/\n"
    assert check(tmp_path, header + "int f(int);" + CALL) == []


def test_without_a_device_constant_memory_is_held_to_the_guarantee(tmp_path):
    assert check(tmp_path, table(16384) + LOOK_UP) == []
    assert verdicts(check(tmp_path, table(16385) + LOOK_UP)) == [("warning", "constant-memory")]


def test_a_constant_argument_that_no_buffer_can_fill_stops_a_launch(tmp_path):
    source = "typedef struct { float a[20000]; } big; kernel void k(constant big *t) {}"
    assert verdicts(check(tmp_path, source, device=H200)) == [("warning", "constant-memory")]
    assert verdicts(check(tmp_path, source, device=H200, kernel="k", global_size=64)) == TOO_LARGE
    assert check(tmp_path, source, device=device(MAX_CONSTANT_BUFFER_SIZE=80000)) == []


def test_constant_variables_count_as_arguments_but_scalars_and_samplers_do_not(tmp_path):
    def source(tables):
        text = "constant int one = 1; constant sampler_t s = CLK_FILTER_NEAREST;"
        text += "".join(table(4, f"t{n}") for n in range(12))
        uses = " + ".join(f"t{n}[*p]" for n in range(tables))
        return text + f"kernel void k(global int *p, constant int *c) {{ *p = one + {uses}; }}"

    assert check(tmp_path, source(8), device=H200) == []
    assert verdicts(check(tmp_path, source(9), device=H200)) == [("warning", "constant-objects")]


def test_local_memory_is_counted_beside_assembly(tmp_path):
    source = kernel("local int big[100000]; big[*p] = 1;")
    source += 'void f(int a) { asm volatile("mov.u32 %0, %%laneid;" : "=r"(a)); }'
    assert ("error", "local-memory") in verdicts(check(tmp_path, source, device=H200))


def test_a_shared_header_gives_each_file_of_a_batch_the_same_findings(tmp_path):
    (tmp_path / "shared.h").write_text(
        table(32768)
        + "int lost(int); int f(int);\n"
        + f"inline {TRIPLE}inline int g(int a) {{ return lost(a); }}\n"
    )
    paths = [tmp_path / f"{n}.cl" for n in range(6)]
    for path in paths:
        path.write_text('#include "shared.h"\n' + kernel("*p = f(g(*p));"))
    alone = kargs.check(paths[0], device=H200)
    assert verdicts(alone) == TOO_LARGE + INLINE + UNDEFINED
    # What is found again is not said again, but each file that fails is named.
    together = kargs.check(paths, device=H200, workers=1)
    assert [each for each in together if each.severity != "note"] == alone
    assert [each.path for each in together[3:]] == list(map(str, paths[1:]))
