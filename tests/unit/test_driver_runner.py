import os
from xml.etree import ElementTree

import pytest

from kargs.driver import session
from kargs.inputs.piglit.tests import read_header
from kargs.inputs.request import File, Request
from kargs.workers import pool

from support import corpus, run_kargs
from support.opencl import DRIVERS, environment, report_on

KERNELS = """
kernel void copy(global uint *to, global uint *of) { to[get_global_id(0)] = of[get_global_id(0)]; }
kernel void spread(global int3 *out, int3 v, char c) { out[get_global_id(0)] = v + c; }
kernel void nothing(global int *out) {}
kernel void nulls(global int *out, global int *none, local int *some, local int *more) {
    some[255] = none == 0; more[3] = 2; *out = some[255] + more[3];
}
kernel void sample(global float4 *out, read_only image2d_t image, sampler_t sampler) {
    *out = read_imagef(image, sampler, (float2)(7.5f, 0.5f));
}
kernel void paint(write_only image2d_t image) {
    int x = get_global_id(0); write_imageui(image, (int2)(x, 0), (uint4)(x, 1, 2, 3));
}
"""
IMAGE = (
    "image_type 2d image_width 2 image_height 1 image_channel_order RGBA image_channel_data_type"
)
COPY = "kernel_name: copy\narg_out: 0 buffer int[1] 1\narg_in: 1 buffer int[1]"
TESTS = {
    "vectors of three": """kernel_name: spread
        global_size: 2 0 0
        arg_out: 0 buffer int3[2] repeat 0 1 2
        arg_in: 1 int3 1 2 3
        arg_in: 2 char 0xff""",
    "offset, in and out": """kernel_name: copy
        global_offset: 1 0 0
        local_size: NULL
        arg_in: 0 buffer int[2] 5 5
        arg_out: 0 buffer int[2] 5 9
        arg_in: 1 buffer int[2] 8 9""",
    "null and local": """kernel_name: nulls
        arg_out: 0 buffer int[1] 3
        arg_in: 1 buffer int[100] NULL
        arg_in: 2 buffer int[256] NULL
        arg_in: 3 int4 NULL""",
    "image in": f"""kernel_name: sample
        arg_out: 0 buffer float4[1] 5 6 7 8
        arg_in: 1 image float4 1 2 3 4 5 6 7 8 {IMAGE} FLOAT
        arg_in: 2 sampler normalized_coords 0 addressing_mode clamp_to_edge filter_mode nearest""",
    "image out": f"""kernel_name: paint
        global_size: 2 0 0
        arg_out: 0 image uchar4 0 1 2 3 1 1 2 3 {IMAGE} UNSIGNED_INT8""",
    "expected failure": f"expect_test_fail: true\n{COPY} random",
    "skip: large group": f"local_size: 1000000 0 0\n{COPY} 1",
    "fail: unexpected pass": f"expect_test_fail: true\n{COPY} 1",
    "fail: unwritten": "kernel_name: nothing\narg_out: 0 buffer int[1] 0",
    "fail: no such kernel": "kernel_name: cpoy",
    "fail: no kernel named": "",
    "fail: argument left out": "kernel_name: nothing",
    "fail: argument too many": f"{COPY} 1\narg_in: 4294967296 int 1",
    "fail: argument's size": "kernel_name: spread\narg_in: 2 int 1",
    "fail: dimensions": f"dimensions: 4\n{COPY} 1",
    "fail: huge": "kernel_name: nothing\narg_in: 0 buffer int[99999999999999] repeat 0",
    "after all that": f"{COPY} 1",
}


def source(config, *tests, kernels=KERNELS):
    return "\n".join(["/*!\n[config]", config, *(f"[test]\n{t}" for t in tests), "!*/", kernels])


def verdicts(report):
    return {file["path"]: file["verdict"] for file in report["files"]}


@pytest.mark.parametrize("driver", DRIVERS)
def test_get_local_size_passes_until_a_value_is_changed(driver, tmp_path):
    original = corpus.project("piglit").folder / "tests/cl/program/execute/get-local-size.cl"
    done = run_kargs("test", original, env=environment(driver))
    assert (done.returncode, done.stdout.partition(" in ")[0]) == (
        0,
        "3 passed, 0 failed, 0 skipped",
    )
    (tmp_path / "k.cl").write_text(original.read_text().replace("repeat 0x21", "repeat 0x21 0x22"))
    done = run_kargs("test", "k.cl", env=environment(driver), cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout.startswith(
        "k.cl:18:10: error: '2D 4 x 4 (2 x 1)': argument 0, index 1: expected 34, got 33 "
        "(8 of 16 wrong) [wrong-value]\n2 passed, 1 failed"
    )


@pytest.mark.parametrize("driver", DRIVERS)
def test_every_kind_of_argument_and_of_failure(driver):
    text = source("", *(f"name: {name}\n{body}" for name, body in TESTS.items()))
    status, report = report_on(driver, "test", "-", stdin=text)
    assert status == 1
    assert {test["name"]: test["verdict"] for test in report["files"][0]["tests"]} == {
        name: name.partition(":")[0] if ":" in name else "pass" for name in TESTS
    }
    assert all(finding["line"] for finding in report["findings"])


def test_skips_and_expected_build_failures(tmp_path):
    configs = {
        "skip-version": "clc_version_min: 30",
        "skip-extension": "require_device_extensions: cl_khr_icd cl_none",
        "skip-platform-extension": "require_platform_extensions: cl_none",
        "skip-device": "device_regex: ^gfx[[:digit:]]+",
        "skip-platform": "platform_regex: Gallium",
        "pass-device": "device_regex: ^[[:upper:]]clgrind\nplatform_regex: Mesa|grind",
        "pass-lowered": "clc_version_max: 11\nbuild_options: -D MOST=110",
        "pass-refused": "expect_build_fail: true\nbuild_options: -D MOST=100",
        "pass-bad-option": "expect_build_fail: true\nbuild_options: -cl-std=x",
        "fail-built": "expect_build_fail: true",
        "fail-refused": "build_options: -D MOST=110",
        "fail-option": "build_options: -Xclang -load",
        "fail-pattern": "device_regex: (",
    }
    kernels = "#if defined(MOST) && __OPENCL_C_VERSION__ > MOST\n#error\n#endif\nkernel void k() {}"
    for name, config in configs.items():
        (tmp_path / f"{name}.cl").write_text(source(config, kernels=kernels))
    (tmp_path / "pass-no-header.cl").write_text(kernels)
    (tmp_path / "k.inc").write_text(KERNELS)
    (tmp_path / "pass.program_test").write_text(
        f"[config]\nprogram_source_file: k.inc\n[test]\n{COPY} 1"
    )
    found = verdicts(report_on("oclgrind", "test", ".", cwd=tmp_path)[1])
    assert found == {path: path[:4] for path in found}
    assert len(found) == len(configs) + 2


def test_a_crash_or_a_hang_costs_one_file(tmp_path):
    bodies = {"a": "", "b": "*none = 1;", "c": "", "d": "while (*out);", "e": ""}
    test = "kernel_name: k\narg_in: 0 buffer int[1] 1\narg_in: 1 buffer int[1] NULL"
    for name, body in bodies.items():
        kernel = f"kernel void k(global volatile int *out, global int *none) {{ {body} }}"
        (tmp_path / f"{name}.cl").write_text(source("", test, kernels=kernel))
    # With PoCL's cache filled, only the hang comes near the limit.
    report_on("pocl", "test", ".", "--exclude", "d.cl", cwd=tmp_path)
    status, report = report_on("pocl", "test", ".", "--time-limit=6", "-j1", cwd=tmp_path)
    assert (status, list(verdicts(report).values())) == (
        1,
        ["pass", "fail", "pass", "fail", "pass"],
    )
    assert [finding["rule"] for finding in report["findings"]] == ["driver-crash", "time-limit"]


def _build_with(request):
    session.connect(None).note_options(request.options)
    return os.getpid()


def test_a_worker_is_replaced_before_warning_options_can_linger(monkeypatch):
    for name, value in environment("pocl").items():
        monkeypatch.setenv(name, value)
    pool.stop_all()
    builds = ([], ["-DX"], ["-Werror"], ["-DX", "-Werror"], ["-DY"])
    processes = [pool.run(_build_with, Request((), options)) for options in builds]
    pool.stop_all()
    assert [each == processes[0] for each in processes] == [True, True, True, True, False]
    assert isinstance(processes[-1], int)


def test_junit(tmp_path):
    tests = [f"name: <a & \x1b>\n{COPY} 1", f"{COPY} 2", TESTS["skip: large group"]]
    (tmp_path / "k.cl").write_text(text := source("", *tests))
    on_oclgrind = {"cwd": tmp_path, "env": environment("oclgrind")}
    assert run_kargs("test", "k.cl", "--junit", "out.xml", **on_oclgrind).returncode == 1
    (suite,) = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert [suite.get(key) for key in ("name", "tests", "failures", "skipped")] == ["k.cl", *"311"]
    passed, failed, skipped = suite.iter("testcase")
    assert (passed.get("name"), len(passed), skipped[0].tag) == ("<a & \\x1b>", 0, "skipped")
    assert "argument 0, index 0: expected 1, got 2" in failed.find("failure").get("message")
    assert run_kargs("test", "k.cl", "--junit", "k.cl", **on_oclgrind).returncode == 2
    assert (tmp_path / "k.cl").read_text() == text


@pytest.mark.parametrize(
    ("name", "expected", "passes", "fails"),
    [
        ("int", "5 tolerance 2", ["3", "7"], ["2", "8"]),
        ("char", "127 tolerance 1", ["126"], ["-128"]),
        ("long", "0x7fffffffffffffff tolerance 1", ["0x7ffffffffffffffe"], ["-0x8000000000000000"]),
        ("ulong", "0xffffffffffffffff", ["0xffffffffffffffff"], ["0xfffffffffffffffe", "0"]),
        ("float", "1 tolerance 1 ulp", ["0x1.000002p0", "0x1.fffffcp-1"], ["0x1.000004p0", "nan"]),
        ("float", "1 tolerance 0.25", ["1.25", "0.75"], ["1.3", "inf", "nan"]),
        ("float", "0", ["-0"], ["0x1p-149"]),
        ("float", "nan tolerance 4 ulp", ["nan", "-nan"], ["1", "inf"]),
        ("float", "inf tolerance 4 ulp", ["inf"], ["-inf", "0x1.fffffep127", "nan"]),
        ("float", "0x1.fffffep127 tolerance 1 ulp", ["0x1.fffffcp127"], ["0", "inf"]),
        ("float", "1 tolerance 16777216 ulp", ["nan", "-1e30"], []),
        ("double", "1 tolerance 1 ulp", ["0x1.0000000000001p0"], ["0x1.0000000000002p0"]),
        ("half", "1 tolerance 1 ulp", ["0x1.004p0"], ["0x1.008p0"]),
    ],
)
@pytest.mark.parametrize("little_endian", [True, False])
def test_tolerances(name, expected, passes, fails, little_endian):
    environment()
    from kargs.driver.values import Values

    for actual in passes + fails:
        text = source("", f"arg_in: 0 {name} {actual}\narg_out: 1 buffer {name}[1] {expected}")
        (test,) = read_header(File("k.cl", text.encode())).tests
        given, wanted = (Values(each, little_endian) for each in test.args_in + test.args_out)
        assert (wanted.mismatch(wanted.to_mismatching_bytes(), given.to_bytes()) is None) == (
            actual in passes
        )


@pytest.mark.parametrize("little_endian", [True, False])
@pytest.mark.parametrize(
    ("expected", "count"),
    [
        ("int[3] 0 -1 7 tolerance 1", 3),
        ("uchar[2] 127 128 tolerance 100", 2),
        ("long3[2] repeat 0 -2 tolerance 3", 6),
        ("ulong[1] 9223372036854775807 tolerance 1", 1),
        ("float[3] 2 -2 nan tolerance 4", 3),
        ("half[1] 2 tolerance 4", 1),
    ],
)
def test_no_tolerance_lets_an_unwritten_result_pass(expected, count, little_endian):
    environment()
    from kargs.driver.values import Values

    (test,) = read_header(File("k.cl", source("", f"arg_out: 0 buffer {expected}").encode())).tests
    wanted = Values(test.args_out[0], little_endian)
    start = wanted.to_mismatching_bytes()
    assert wanted.mismatch(start, start).endswith(f"before the launch ({count} of {count} wrong)")
