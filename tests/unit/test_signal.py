"""What is said, and what is left unsaid: warnings, causes, hints, and notes on options."""

import json

import pytest

import kargs

from support import run_kargs

KERNEL = "kernel void k(global int *p) {}\n"
NOISE = (
    "#pragma OPENCL EXTENSION cl_qcom_reqd_sub_group_size : enable\n"
    '__attribute__((qcom_reqd_sub_group_size("half"))) kernel void n(global int *p) {}\n'
)


@pytest.fixture
def run(tmp_path):
    def run(files, *arguments, stdin=None):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return run_kargs(*arguments, cwd=tmp_path, stdin=stdin)

    return run


@pytest.fixture
def errors(tmp_path):
    def errors(source, **options):
        (tmp_path / "k.cl").write_text(source)
        found = kargs.check(tmp_path / "k.cl", **options)
        return [each for each in found if each.severity == "error"]

    return errors


@pytest.mark.parametrize("command", [["inspect"], ["emit-ir"], ["bindgen", "--lang", "c"]])
def test_signatures_come_without_warnings_that_cannot_change_them(run, command):
    done = run({"k.cl": NOISE}, *command, "k.cl")
    assert (done.returncode, done.stderr) == (0, "")


def test_diff_shows_only_the_errors_of_a_file_that_fails(run):
    done = run({"a.cl": KERNEL, "b.cl": NOISE + "REAL x;"}, "diff", "a.cl", "b.cl")
    assert "'REAL'" in done.stdout
    assert "qcom" not in done.stdout


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("// a \\\nint b;\n", "multi-line // comment"),
        ("#warning look here\n", "look here"),
        ("#define T int\n#define T long\n", "'T' macro redefined"),
        ("#ifdef A && B\n#endif\n", "extra tokens"),
        ("#pragma pack(3)\n", "#pragma pack"),
        ("__attribute__((reqd_workgroup_size(1, 1, 1)))\n", "reqd_workgroup_size"),
        ("struct __attribute__((pakced)) s { char c; int i; };\n", "pakced"),
    ],
)
def test_a_warning_that_could_change_a_signature_stays(run, source, said):
    done = run({"k.cl": source + KERNEL}, "inspect", "k.cl")
    assert done.returncode == 0
    assert said in done.stderr.splitlines()[0]


def test_warning_options_still_work(run):
    assert run({"k.cl": NOISE}, "inspect", "k.cl", "-Wall").stderr.count("warning:") == 2
    strict = run({}, "inspect", "k.cl", "-Werror")
    assert (strict.returncode, strict.stderr.count("error:")) == (1, 2)
    assert run({}, "check", "k.cl").stdout.count("warning:") == 2


MANY = {
    "a.cl": NOISE + "kernel void a(global int *p) { *p = ONCE; }",
    **{f"f{n}.cl": "kernel void k(global int *p) {\n*p = N;\n*p += N;\n}" for n in range(8)},
}


def test_check_gives_each_cause_once_and_the_widest_first(run):
    done = run(MANY, "check", ".")
    heads = [line for line in done.stdout.splitlines() if ": error: " in line or "warning:" in line]
    assert ["'N'" in heads[0], "'ONCE'" in heads[1], len(heads)] == [True, True, 4]
    assert "15 more errors with this cause, in 8 files" in done.stdout
    assert all(name in done.stdout for name in MANY)
    assert (done.returncode, done.stderr.split(": ")[1]) == (1, "17 errors, 2 warnings\n")
    assert run({}, "check", ".", "--show-all").stdout.count(": error: ") == 17


def test_machines_get_every_finding(run):
    found = json.loads(run(MANY, "check", ".", "--format", "json").stdout)["findings"]
    assert sum(each["cause"] == "N" for each in found) == 16
    sarif = json.loads(run({}, "check", ".", "--format", "sarif").stdout)
    assert len(sarif["runs"][0]["results"]) == len(found)


def test_annotations_give_every_cause_first_and_then_mark_each_file(run):
    lines = run(MANY, "check", ".", "--format", "github").stdout.splitlines()
    marked = [line for line in lines if line.startswith("::error")]
    assert ["15 more errors" in marked[0], "'ONCE'" in marked[1], len(marked)] == [True, True, 9]
    assert all(any(f"{name}," in line for line in marked) for name in MANY)


def test_every_file_that_fails_for_a_header_is_named(run):
    files = {f"f{n}.cl": '#include "h.h"\n' + KERNEL for n in range(7)}
    done = run({**files, "h.h": "REAL x;"}, "check", ".")
    assert done.stdout.count(": error: ") == 1
    assert all(name in done.stdout for name in files)


def test_the_variables_that_one_macro_misses_are_one_cause(errors):
    found = errors("#define SUM (a0 + a1 + a2)\nint f() { return SUM + other; }")
    assert (len(found), len({each.cause for each in found})) == (4, 2)


def test_like_words_do_not_make_one_cause(run):
    files = {f"{name}.cl": f"kernel void k() {{ int {name} = i }}" for name in "ab"}
    assert run(files, "check", ".").stdout.count("undeclared identifier 'i'") == 2


@pytest.mark.parametrize(
    "body",
    [
        "sub_group_reduce_add_x(1);",
        "qcom_sub_group_sync(1);",
        "float32 wide;",
        "int index; *p = idx;",
        "*p = LATER;\n#define LATER 1\n",
    ],
)
def test_no_hint_where_none_is_likely(errors, body):
    found = errors(f"kernel void k(global int *p) {{ {body} }}")
    assert {each.hint for each in found} == {None}


def test_a_name_that_an_error_lost_shares_its_cause(errors):
    body = "WORD A = f(1, 2),\n B[2], length;\n*p = A;\n*p = B[0];\n*p = length;\n*p = (X * Y);"
    found = errors(f"int f(int a, int b);\nkernel void k(global int *p) {{\n{body}\n}}")
    assert {each.cause for each in found} == {"WORD", "X", "Y"}
    assert [each.cause for each in found if each.hint] == ["WORD", "X", "Y"]


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("#ifdef INTEL\n#define N 1\n#endif\nconstant int n = N;", "not taken: #ifdef INTEL"),
        ('#ifdef STATIC\n#include "a.h"\n#include "b.h"\n#endif\nu32 f();', "pass -DSTATIC"),
        ("#ifndef LENGTH\n#error no\n#endif", "pass -DLENGTH="),
        ("uint32_t f();", "use uint,"),
        ("real f();", "pass -Dreal="),
        ("void f() { dw_add(1); }", "if another file defines dw_add"),
    ],
)
def test_a_hint_names_the_likely_cure(errors, source, hint):
    assert hint in errors(source)[0].hint


def test_errors_that_an_extension_would_cure_have_it_as_their_cause(errors):
    body = "*p = fabs(*p);\n*p = fabs(1, 2);"
    source = (
        f"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global half *p) {{{body}}}"
    )
    assert [each.cause for each in errors(source, device="nvidia-h200")] == ["cl_khr_fp16", None]


def test_a_macro_that_no_file_uses_is_noted_once(run):
    text = "// USE_DUOBLE\n#define CAT(a, b) a##b\n#ifdef USE_DOUBLE\n#endif\n" + KERNEL
    done = run({"a.cl": text, "b.cl": KERNEL}, "inspect", ".", "-DUSE_DUOBLE", "-DUSE_DOUBLE")
    said = "no file that was read uses -DUSE_DUOBLE; did you mean 'USE_DOUBLE'?"
    assert (done.returncode, done.stderr) == (0, f"kargs: note: {said}\n")


def test_the_api_notes_an_unused_macro_too(tmp_path):
    path = tmp_path / "a.cl"
    path.write_text("#ifdef WIDE\n#endif\n" + KERNEL)
    said = "no file that was read uses -DWIED; did you mean 'WIDE'?"
    assert [each.message for each in kargs.check(path, "-DWIED")] == [said]
    assert [each.message for each in kargs.diff(path, path, "-DWIED")] == [said]
    assert kargs.check(path, "-DWIDE") == []


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("#define ON(x) HAS_##x\n#if ON(FOG)\n#endif", []),
        ("#define CAT(a, b, c) a ## b ## c\n#if CAT(HAS, _, FOG)\n#endif", []),
        ("int f() { return HAS_FOG; }", []),
        ("#if 0\nHAS_FOG\n#endif", []),
        ("#if HAS_\\\nFOG\n#endif", []),
        ('constant char s[] = "/*";\n#if HAS_FOG\n#endif // */', []),
        ('#include "inc/fog.h"', []),
        ('#if 0\n#include "inc/outer.h"\n#endif', []),
        ("#if 0\n#include <fog.h>\n#endif", ["-Iinc"]),
        ("#if 0\n#include CHOSEN\n#endif", []),
        ('#include "absent.h"', []),
        ("", ["-include", "inc/fog.h"]),
        ("#if WEATHER\n#endif", ["-DWEATHER=HAS_FOG"]),
        ("#if HAS_FOG\n#endif", ["-Dcl_khr_subgroup_ballot", "--device", "nvidia-h200"]),
    ],
)
def test_a_macro_that_may_be_used_is_not_noted(run, text, options):
    headers = {"inc/fog.h": "#if HAS_FOG\n#endif\n", "inc/outer.h": '#include "fog.h"\n'}
    done = run({"k.cl": f"{text}\n{KERNEL}", **headers}, "inspect", "k.cl", "-DHAS_FOG", *options)
    assert "no file that" not in done.stderr
    assert done.stdout or "absent.h" in done.stderr


def test_a_macro_that_only_a_hosts_string_uses_is_not_noted(run):
    host = 'const char *source = "kernel void s(\\nREAL x) {}";\n'
    done = run({"k.cl": KERNEL, "h.c": host}, "check", "k.cl", "--host", "h.c", "-DREAL=float")
    assert "checked 2 kernels" in done.stderr
    assert "no file that" not in done.stderr


def test_stdin_counts_as_a_file(run):
    done = run({}, "inspect", "-", "-DT=int", "-DUNUSED", stdin="kernel void k(T t) {}")
    assert [line.split()[-1] for line in done.stderr.splitlines()] == ["-DUNUSED"]


def test_a_macro_of_the_settings_is_held_to_the_whole_project(run):
    settings = 'options = "-DELSEWHERE -DNOWHERE"'
    files = {"kargs.toml": settings, "a/k.cl": KERNEL, "b/k.cl": "#ifdef ELSEWHERE\n#endif"}
    noted = run(files, "inspect", "a").stderr
    assert [line.split()[-1] for line in noted.splitlines()] == ["-DNOWHERE"]
    assert run({}, "inspect", "a/k.cl").stderr == ""
    assert run({".kargs-recording": "[]"}, "inspect", "a").stderr == ""


STRIPPED = '#include "for_eclipse.h"\n#include "own.h"\nkernel void k(T t) {}\n'


@pytest.mark.parametrize("present", [{}, {"for_eclipse.h": "#define kernel\n"}])
def test_a_header_that_the_host_strips_can_be_passed_over(run, present):
    files = {"k.cl": STRIPPED, "own.h": "#include <ide/for_eclipse.h>\n#define T int\n", **present}
    assert "k.cl:3" not in run(files, "inspect", "k.cl").stdout
    done = run({}, "inspect", "k.cl", "--skip-include", "for_eclipse.h")
    assert (done.stdout.splitlines()[0], done.stderr) == ("kernel k  k.cl:3", "")
    assert run({"kargs.toml": 'skip-includes = ["for_eclipse.h"]'}, "check", ".").returncode == 0


def test_a_run_in_which_no_file_could_be_read_fails(run):
    done = run({"bad.cl": "REAL x;", "good.cl": KERNEL}, "check", "bad.cl", "--ignore", "compile")
    assert (done.returncode, "[no-input]" in done.stdout) == (1, True)
    assert run({}, "check", ".", "--ignore", "compile").returncode == 0
