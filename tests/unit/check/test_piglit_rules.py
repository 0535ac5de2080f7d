"""Piglit headers in every command, and tests held to their kernels."""

import os
import random
import re
import subprocess

import pytest

import kargs.api

from support import corpus, run_kargs
from support.checking import H200, POCL, check, device, pocl_here, verdicts

IMAGE = (
    "image float4 0 0 0 0 image_type 2d image_width 1 image_height 1"
    " image_channel_order RGBA image_channel_data_type FLOAT"
)
GOOD = f"""/*!
[config]
build_options: -D T=int
dimensions: 1
global_size: 4 0 0
local_size: 2 0 0

[test]
kernel_name: fill
arg_out: 0 buffer int[4] 7 7 7 7
arg_in: 1 int 7
arg_in: 2 buffer int[2] NULL

[test]
kernel_name: copy
global_size: 1 0 0
local_size: 1 0 0
arg_in: 0 {IMAGE}
arg_out: 1 {IMAGE}
arg_in: 2 sampler normalized_coords 0 addressing_mode NONE filter_mode NEAREST
!*/
__attribute__((reqd_work_group_size(2, 1, 1)))
kernel void fill(global T *out, T value, local T *scratch) {{ out[get_global_id(0)] = value; }}
kernel void copy(read_only image2d_t from, write_only image2d_t to, sampler_t how) {{
    write_imagef(to, (int2)0, read_imagef(from, how, (int2)0));
}}
"""
VERSION = """
#define JOIN(a, b) a##b
#define NAME(a, b) JOIN(a, b)
kernel void NAME(c, __OPENCL_C_VERSION__)() {}
"""


def piglit_verdict(path):
    folder = corpus.project("piglit").folder
    done = subprocess.run(
        [folder / "bin" / "cl-program-tester", path, "-platform", "Portable"],
        env=os.environ | {"LD_LIBRARY_PATH": str(folder / "lib")},
        capture_output=True,
        text=True,
    )
    return re.findall(r'"result": "(\w+)"', done.stdout)[-1]


def test_a_test_that_piglit_passes_draws_nothing(tmp_path):
    assert check(tmp_path, GOOD) == check(tmp_path, GOOD, device=POCL) == []
    assert check(tmp_path, "\ufeff" + GOOD.replace("\n", "\r\n")) == []
    pocl_here(tmp_path)
    (tmp_path / "k.cl").write_text(GOOD)
    assert piglit_verdict(tmp_path / "k.cl") == "pass"


@pytest.mark.parametrize(
    ("right", "wrong", "rule", "says"),
    [
        (
            "name: fill",
            "name: fil",
            "piglit-kernel",
            "did you mean 'fill'? (CL_INVALID_KERNEL_NAME)",
        ),
        ("kernel_name: fill", "", "piglit-kernel", "no kernel_name"),
        ("dimensions: 1", "kernel_name: gone", "piglit-kernel", "CL_INVALID_KERNEL_NAME"),
        ("arg_in: 1 int 7", "", "piglit-argument", "CL_INVALID_KERNEL_ARGS"),
        ("1 int 7", "1 int 7\narg_in: 3 int 7", "piglit-argument", "CL_INVALID_ARG_INDEX"),
        ("1 int 7", "1 long 7", "piglit-argument", "CL_INVALID_ARG_SIZE"),
        ("1 int 7", "1 int NULL", "piglit-argument", "CL_INVALID_ARG_VALUE"),
        ("1 int 7", "1 buffer int[1] 7", "piglit-argument", "a value, but the test gives a buffer"),
        ("out: 0 buffer int[4] 7 7 7 7", "in: 0 long 7", "piglit-argument", "INVALID_MEM_OBJECT"),
        ("int[2] NULL", "int[2] 1 2", "piglit-argument", "is local memory"),
        ("read_only image2d_t", "read_only image1d_array_t", "piglit-argument", "a 2d image"),
        ("arg_out: 1 image", "arg_in: 1 image", "piglit-argument", "is write_only"),
        ("2 sampler normalized", "2 long 0 #", "piglit-argument", "CL_INVALID_SAMPLER"),
        ("global_size: 4", "global_size: 5", "uniform-work-groups", "CL_INVALID_WORK_GROUP_SIZE"),
        ("global_size: 4", "global_size: 0", "global-size", "is empty"),
        ("local_size: 2", "local_size: 4", "required-work-group-size", "is 2x1x1"),
        ("name: fill", "name: fill\ndimensions: 9", "work-dimensions", "INVALID_WORK_DIMENSION"),
        ("int[4] 7 7 7 7", "int[4] 7 7 7", "piglit-header", "4 values needed"),
        ("-D T=int", "-Xclang -load", "build-options", "CL_INVALID_BUILD_OPTIONS"),
    ],
)
def test_a_seeded_mistake_is_caught_in_the_header(tmp_path, right, wrong, rule, says):
    assert GOOD.count(right) == 1
    for on in (None, H200):
        (found,) = check(tmp_path, GOOD.replace(right, wrong), device=on)
        assert verdicts([found]) == [("error", rule)]
        assert says in found.message
        assert found.source_line == GOOD.replace(right, wrong).splitlines()[found.line - 1]
        assert found.line < 22


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("1 int 7", "1 float 7"), ("0 buffer int[4]", "0 buffer short[4]"), ("T *out", "int16 *out")],
)
def test_what_a_driver_takes_but_misreads_is_a_warning(tmp_path, right, wrong):
    assert verdicts(check(tmp_path, GOOD.replace(right, wrong))) == [("warning", "piglit-argument")]


def test_local_arguments_count_towards_local_memory(tmp_path):
    source = GOOD.replace("buffer int[2] NULL", "long16 NULL")
    assert check(tmp_path, source, device=device(LOCAL_MEM_SIZE=128)) == []
    found = check(tmp_path, source, device=device(LOCAL_MEM_SIZE=127))
    assert verdicts(found) == [("error", "local-memory")]


def test_a_value_stays_set_on_the_kernel_that_tests_share(tmp_path):
    source = """/*!
[config]
kernel_name: k
[test]
arg_out: 0 buffer int[1] 7
arg_in: 1 int 7
[test]
arg_out: 0 buffer int[1] 7
[test]
kernel_name: k
arg_out: 0 buffer int[1] 7
!*/
kernel void k(global int *out, int n) { *out = n; }"""
    found = check(tmp_path, source)
    assert [(each.severity, each.line) for each in found] == [("warning", 7), ("error", 9)]


def test_expect_build_fail(tmp_path):
    header = "/*!\n[config]\nexpect_build_fail: true\n{}\n!*/\n"
    assert check(tmp_path, header.format("") + "kernel void k() { x; }") == []
    assert check(tmp_path, header.format("build_options: -cl-std=x")) == []
    found = check(tmp_path, header.format("") + "kernel void k() {}")
    assert (verdicts(found), found[0].line) == ([("error", "piglit-build")], 3)


@pytest.mark.parametrize(
    "key",
    ["clc_version_min: 20", "require_device_extensions: cl_khr_fp16", "device_regex: gfx.*"],
)
def test_a_file_that_piglit_would_skip_is_not_checked(tmp_path, key):
    found = check(tmp_path, f"/*!\n[config]\n{key}\n!*/\n#error", device=H200)
    assert verdicts(found) == [("note", "piglit-skipped")]


@pytest.mark.parametrize(
    ("keys", "options", "newest", "expected"),
    [
        ("clc_version_min: 10", "", None, 120),
        ("clc_version_max: 11", "", None, 110),
        ("clc_version_min: 20", "", None, 200),
        ("clc_version_min: 10", "", "2.0", 200),
        ("clc_version_max: 12", "", "2.0", 120),
        ("clc_version_min: 10", "", "1.1", 110),
        ("clc_version_min: 12\nbuild_options: -cl-std=CL1.1", "", "2.0", 110),
        ("clc_version_max: 11", "-cl-std=CL3.0", None, 300),
    ],
)
def test_the_language_is_the_one_that_piglit_picks(keys, options, newest, expected):
    on = newest and device(OPENCL_C_VERSION=f"OpenCL C {newest}")
    program = kargs.loads(f"/*!\n[config]\n{keys}\n!*/{VERSION}", options, device=on)
    assert program.kernels[0].name == f"c{expected}"


def test_other_commands_honour_the_headers_options():
    assert "int*" in run_kargs("inspect", "-", stdin=GOOD).stdout
    done = run_kargs("emit-ir", "-", "-DT=short", stdin=GOOD)
    assert ('"short*"' in done.stdout, done.stderr) == (True, "")
    done = run_kargs("inspect", "-", stdin=GOOD.replace("-D T=int", "-o written"))
    assert done.returncode == 1
    assert "<stdin>:3:16: error: unknown build option '-o'" in done.stderr


def test_a_doxygen_comment_is_no_header(tmp_path):
    source = "/*! Reads the config.\n [config] is not a section here. */\nkernel void k() {}"
    assert check(tmp_path, source) == []


def test_program_test_files(tmp_path):
    header, _, source = GOOD.removeprefix("/*!").partition("!*/")
    (tmp_path / "kernels.inc").write_text(source)
    named = header.replace("[config]", "[config]\nprogram_source_file: kernels.inc")
    for text in (named, f"{header}[program source]{source}"):
        assert check(tmp_path, text, name="t.program_test") == []
        assert "fill" in kargs.load(tmp_path / "t.program_test")
        (tmp_path / "t.program_test").write_text(text.replace("1 int 7", "1 char 7"))
        assert verdicts(kargs.api.check(tmp_path)) == [("error", "piglit-argument")]


# Every file of Debian's package that draws an error. None passes under piglit's own runner.
FAULTY = {
    "doc_program.cl",
    "doc_program.program_test",
    "template_program.cl",
    "template_program.program_test",
    "include-directories.cl",
}
TOO_LARGE = {"program-tester-check-local-size-test-should-skip.cl"}


@pytest.mark.parametrize("profile", [None, POCL])
def test_only_files_that_piglit_does_not_pass_draw_errors(profile):
    found = kargs.api.check(corpus.project("piglit").folder, device=profile)
    names = {os.path.basename(each.path) for each in found if each.severity == "error"}
    assert names == (FAULTY | TOO_LARGE if profile else FAULTY)


def test_piglit_passes_none_of_those(tmp_path):
    pocl_here(tmp_path)
    for name in FAULTY | TOO_LARGE:
        assert piglit_verdict(next(corpus.project("piglit").folder.rglob(name))) != "pass"


MISTAKES = {
    "name": (r"(?m)^(kernel_name: *\w+)", r"\1_x"),
    "index": (r"(?m)^(arg_out: *)\d+", r"\g<1>99"),
    "left out": (r"(?m)^arg_out:[^\\\n]*$", ""),
    "kind": (r"(?m)^arg_out: *(\d+) [^\\\n]*$", r"arg_in: \1 int 0"),
    "size": (r"(?m)^(arg_in: *\d+) (int|uint|float) \S+ *$", r"\1 char 0"),
    "range": (r"(?m)^(?=arg_out)", "global_size: 7 1 1\nlocal_size: 2 1 1\n"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes_seeded_into_piglits_own_tests(tmp_path, mistake):
    pattern, replacement = MISTAKES[mistake]
    texts = [path.read_text() for path in corpus.project("piglit").files if path.name not in FAULTY]
    # An argument that is also an arg_in would still be given without its arg_out.
    texts = [
        t for t in texts if re.search(pattern, t) and not re.search(r"in: *0|_regex|min: 20", t)
    ]
    for index, text in enumerate(random.Random(5).sample(texts, 12)):
        (tmp_path / f"{index}.cl").write_text(re.sub(pattern, replacement, text))
    found = kargs.api.check(tmp_path)
    assert len({each.path for each in found if each.severity == "error"}) == 12
