"""Whether clEnqueueNDRangeKernel would refuse, against PoCL and the specification."""

from itertools import product

import pytest

import kargs
from kargs.checks.program import Scope
from kargs.checks.rule import Launch, Subject, apply_all

from support import pocl_probe, run_kargs
from support.checking import H200, check, device, pocl_here, verdicts

REQUIRED = {"row": "8, 1, 1", "tile": "8, 2, 1", "huge": "128, 64, 1"}
SOURCE = "kernel void plain() {}\n" + "".join(
    f"__attribute__((reqd_work_group_size({sizes}))) kernel void {name}() {{}}\n"
    for name, sizes in REQUIRED.items()
)
# For each number of dimensions, the global and the local sizes to combine.
GRID = {
    1: ([0, 1, 7, 8, 64, 4096, 8192, 2**32, 2**40], [0, 1, 2, 7, 8, 4096, 4097, 8192]),
    2: ([0, 2, 7, 128, 8192], [0, 1, 2, 8, 64, 128, 8192]),
    3: ([1, 64, 8192], [1, 2, 8, 64, 8192]),
    4: ([8], [1]),
}


def codes(findings):
    errors = [each for each in findings if each.severity == "error"]
    assert all(each.message.endswith(f"({each.opencl_error})") for each in errors)
    return {each.opencl_error for each in errors}


@pytest.mark.parametrize("options", ["-cl-std=CL1.2", "-cl-std=CL3.0"])
def test_verdicts_agree_with_pocl(tmp_path, options):
    launches = [
        (name, whole, group)
        for name in ("plain", *REQUIRED)
        for count, (wholes, groups) in GRID.items()
        for whole in product(wholes, repeat=count)
        for group in (None, *product(groups, repeat=count))
    ]
    pocl = pocl_here(tmp_path)
    program = kargs.loads(SOURCE, options, device=pocl)
    alone = {each.name: program.only([each.name]) for each in program.kernels}
    theirs = pocl_probe.ask(SOURCE, options, launches)["errors"]
    assert len(set(theirs)) == 4  # success, and three ways to refuse
    for (name, whole, group), error in zip(launches, theirs, strict=True):
        launch = Launch(program[name], whole, group, None, None)
        ours = codes(apply_all(Subject(alone[name], pocl, (launch,))))
        if error:
            assert error in ours, launch
        elif 0 in whole and name == "huge":
            # PoCL does nothing, as the specification says; no other launch of it could succeed.
            assert ours == {"CL_INVALID_WORK_GROUP_SIZE"}
        elif 0 not in whole and group and 0 in group:
            # The specification refuses a work-group of no work-items; PoCL takes it for NULL.
            assert ours == {"CL_INVALID_WORK_GROUP_SIZE"}
        else:
            assert not ours, launch


def launch(folder, whole, group=None, options="", kernel="plain", **keywords):
    return check(
        folder, SOURCE, options, kernel=kernel, global_size=whole, local_size=group, **keywords
    )


@pytest.mark.parametrize(
    ("group", "rules"),
    [
        ((1024, 1, 1), []),
        ((16, 1, 64), []),
        ((1, 1, 128), ["work-item-size"]),
        ((32, 32, 2), ["work-group-size"]),
        ((1024, 1024, 64), ["work-group-size"]),
        ((2048, 1, 1), ["work-item-size", "work-group-size"]),
    ],
)
def test_each_dimension_and_the_total_are_separate_limits(tmp_path, group, rules):
    expected = [("error", rule) for rule in rules]
    assert verdicts(launch(tmp_path, group, group, device=H200)) == expected
    required = f"__attribute__((reqd_work_group_size{group})) kernel void k() {{}}"
    assert verdicts(check(tmp_path, required, device=H200)) == expected
    launched = check(
        tmp_path, required, device=H200, kernel="k", global_size=group, local_size=group
    )
    assert verdicts(launched) == expected  # and not twice
    assert launch(tmp_path, group, group) == check(tmp_path, required) == []


@pytest.mark.parametrize(
    ("options", "supported", "severity"),
    [
        ("", None, "error"),
        ("-cl-std=CL1.2", True, "error"),
        ("-cl-std=CL2.0", None, None),
        ("-cl-std=CLC++1.0", None, None),
        ("-cl-std=CL2.0 -cl-uniform-work-group-size", None, "error"),
        ("-cl-std=CL3.0", None, "warning"),
        ("-cl-std=CL3.0", True, None),
        ("-cl-std=CL3.0", False, "error"),
        ("-cl-arm-non-uniform-work-group-size", None, None),
        ("-cl-arm-non-uniform-work-group-size", False, "error"),
    ],
)
def test_divisibility_only_where_work_groups_must_be_uniform(
    tmp_path, options, supported, severity
):
    on = None if supported is None else device(NON_UNIFORM_WORK_GROUP_SUPPORT=supported)
    expected = [(severity, "uniform-work-groups")] if severity else []
    assert verdicts(launch(tmp_path, (64, 10), (8, 4), options, device=on)) == expected


def test_arms_option_allows_uneven_work_groups_on_its_devices(tmp_path):
    mali = device(VERSION="OpenCL 1.2", EXTENSIONS="cl_arm_non_uniform_work_group_size")
    assert codes(launch(tmp_path, 10, 4, device=mali)) == {"CL_INVALID_WORK_GROUP_SIZE"}
    assert launch(tmp_path, 10, 4, "-cl-arm-non-uniform-work-group-size", device=mali) == []


def test_opencl_1_0_takes_no_offset(tmp_path):
    first = device(VERSION="OpenCL 1.0", OPENCL_C_VERSION=None)
    assert launch(tmp_path, 8, device=first) == []
    assert codes(launch(tmp_path, 8, device=first, global_offset=0)) == {"CL_INVALID_GLOBAL_OFFSET"}


def test_an_empty_range_is_refused_only_before_opencl_2_1(tmp_path):
    old = device(VERSION="OpenCL 1.2")
    assert codes(launch(tmp_path, 0, device=old)) == {"CL_INVALID_GLOBAL_WORK_SIZE"}
    assert verdicts(launch(tmp_path, 0, device=H200)) == [("warning", "global-size")]
    assert verdicts(launch(tmp_path, 0)) == [("warning", "global-size")]


def test_a_range_must_fit_the_devices_size_t(tmp_path):
    small = device(ADDRESS_BITS=32)
    assert launch(tmp_path, 2**32 - 1, device=small) == []
    assert codes(launch(tmp_path, 2**32, device=small)) == {"CL_INVALID_GLOBAL_WORK_SIZE"}
    offset = launch(tmp_path, 2**31, device=small, global_offset=2**31)
    assert codes(offset) == {"CL_INVALID_GLOBAL_OFFSET"}


def test_sizes_of_different_dimensions(tmp_path):
    assert codes(launch(tmp_path, (8, 8), 8)) == {"CL_INVALID_WORK_DIMENSION"}


def test_negative_sizes_are_wrong_usage():
    with pytest.raises(kargs.UsageError, match="negative"):
        Scope(("k",), (8, -1)).validated()


def test_the_command_gives_a_verdict():
    good = run_kargs(
        "check", "-", "--kernel=tile", "--global", "64x64", "--local=8,2", stdin=SOURCE
    )
    assert (good.returncode, good.stdout) == (0, "")
    assert "nothing here makes clEnqueueNDRangeKernel refuse" in good.stderr
    bad = run_kargs("check", "-", "--kernel=tile", "--global=64,64", "--local=8,8", stdin=SOURCE)
    assert bad.returncode == 1
    assert "reqd_work_group_size is 8x2x1, but the local size is 8x8" in bad.stdout
    assert "nothing here" not in bad.stderr


def test_an_unknown_kernel_is_sought_in_every_file(tmp_path):
    (tmp_path / "a.cl").write_text("kernel void first() {}")
    (tmp_path / "b.cl").write_text("kernel void second() {}")
    assert run_kargs("check", tmp_path, "--kernel=second", "--global=8").returncode == 0
    done = run_kargs("check", tmp_path, "--kernel=secnd", "--global=8")
    assert done.returncode == 1
    assert "did you mean 'second'? (CL_INVALID_KERNEL_NAME)" in done.stdout


@pytest.mark.parametrize(
    "words",
    ["--global 8", "--kernel plain --local 8", "--kernel plain --global 8,", "--global=-1"],
)
def test_half_a_launch_is_wrong_usage(words):
    done = run_kargs("check", "-", *words.split(), stdin=SOURCE)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
