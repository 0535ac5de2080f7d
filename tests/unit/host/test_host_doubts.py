"""Calls that may well be right are no errors, and their wrong twins still are."""

import json

import pytest

import kargs

from support import run_kargs
from support.hosts import check_marked, needs_headers

KERNELS = "kernel void one(int n) {} kernel void two(float x, float y) {}"


@pytest.mark.parametrize("captures", ["=", "k, n, i, x", "&, k, n"])
def test_a_lambda_keeps_what_it_captured_by_value(tmp_path, captures):
    host = f"""
    void run(int i, float x) {{
        cl_kernel k = clCreateKernel(0, "one", 0);
        int n = 0;
        auto right = [{captures}] {{ clSetKernelArg(k, n, sizeof i, &i); }};
        auto nested = [{captures}] {{ [&] {{ clSetKernelArg(k, n, sizeof i, &i); }}(); }};
        auto generic = [{captures}](auto v) {{ clSetKernelArg(k, n, sizeof v, &v); }};
        auto wrong = [{captures}] {{ clSetKernelArg(k, n, sizeof x, &x); }}; // error argument-type
        auto shared = [&] {{ clSetKernelArg(k, n, sizeof x, &x); }};
        k = clCreateKernel(0, "two", 0);
        n = 1;
        right(); nested(); generic(i); wrong(); shared();
    }}"""
    check_marked(tmp_path, KERNELS, host, name="host.cpp")


def test_a_mutable_lambda_counts_in_its_own_copy(tmp_path):
    host = """
    void run(float x) {
        cl_kernel k = clCreateKernel(0, "two", 0);
        int n = 0;
        auto next = [=]() mutable { clSetKernelArg(k, n++, sizeof x, &x); };
        next(); next();
        clSetKernelArg(k, n, sizeof x, &x);
        clEnqueueTask(0, k, 0, 0, 0);
    }"""
    check_marked(tmp_path, KERNELS, host, name="host.cpp")


@pytest.mark.parametrize("name", ["host.c", "host.cpp"])
def test_a_conversion_to_bool_gives_one(tmp_path, name):
    host = """
    #include <stdbool.h>
    void run(int i) {
        cl_kernel k = clCreateKernel(0, "one", 0);
        int count = 5;
        bool any = count, either = false;
        either |= count;
        clSetKernelArg(k, 0, (bool)count * sizeof i, &i);
        clSetKernelArg(k, 0, any * sizeof i, &i);
        clSetKernelArg(k, 0, either * sizeof i, &i);
        clSetKernelArg(k, 0, (bool)count * 2, &i); // error argument-size
    }"""
    check_marked(tmp_path, KERNELS, host, name=name)


@pytest.mark.parametrize(
    ("storage", "rest"),
    [
        ("", "void other(void); int main(void) { make(); other(); run(1); }"),
        ("extern", ""),
        ("static", "void other(void); int main(void) { make(); other(); run(1); }"),
        ("", "int main(void) { make(); run(1); }"),
    ],
)
def test_a_misfit_through_a_global_handle_is_an_error(tmp_path, storage, rest):
    host = f"""
    {storage} cl_kernel k;
    void make(void) {{ k = clCreateKernel(0, "one", 0); }}
    void run(float x) {{
        clSetKernelArg(k, 0, sizeof x, &x); // error argument-type
    }}
    {rest}"""
    check_marked(tmp_path, KERNELS, host)


def test_a_global_from_a_missing_file_may_hold_another_kernel(tmp_path):
    host = """
    extern cl_kernel k;
    void other(void);
    void run(float x) {
        k = clCreateKernel(0, "one", 0);
        clSetKernelArg(k, 0, sizeof x, &x); // error argument-type
        other();
        clSetKernelArg(k, 0, sizeof x, &x); // warning argument-type
    }"""
    findings = check_marked(tmp_path, KERNELS, host)
    assert "the file that defines 'k'" in findings[1].hint
    (tmp_path / "other.c").write_text("#include <CL/cl.h>\ncl_kernel k;\nvoid other(void) {}")
    whole = kargs.check(tmp_path / "k.cl", host=tmp_path)
    assert [each.line for each in whole if each.severity == "error"] == [7, 9]


def test_a_handle_that_may_be_null_still_needs_its_address(tmp_path):
    host = """
    void run(int wanted) {
        cl_kernel k = clCreateKernel(0, "k", 0);
        cl_mem none = 0, some = wanted ? clCreateBuffer(0, 0, 4, 0, 0) : 0;
        clSetKernelArg(k, 0, sizeof(cl_mem), none);
        clSetKernelArg(k, 0, sizeof(cl_mem), some); // error argument-kind
    }"""
    check_marked(tmp_path, "kernel void k(global int *p) {}", host)


def test_an_extra_argument_under_a_guard_is_an_error(tmp_path):
    host = """
    void run(int i, int has_extra) {
        cl_kernel k = clCreateKernel(0, "one", 0);
        clSetKernelArg(k, 0, sizeof i, &i);
        if (has_extra) clSetKernelArg(k, 1, sizeof i, &i); // error argument-index
        clSetKernelArg(k, 2, sizeof i, &i); // error argument-index
    }"""
    check_marked(tmp_path, KERNELS, host)


@pytest.mark.parametrize(("second", "is_told"), [("-DWIDE", True), ("-fPIC", False)])
def test_a_second_build_is_not_passed_over_in_silence(tmp_path, second, is_told):
    needs_headers()
    (tmp_path / "k.cl").write_text(KERNELS)
    (tmp_path / "a.c").write_text('#include <CL/cl.h>\nvoid f() { clCreateKernel(0, "one", 0); }')
    entries = [{"directory": ".", "file": "a.c", "command": f"cc {n} -c a.c"} for n in ("", second)]
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    done = run_kargs("check", "k.cl", "-p", ".", cwd=tmp_path)
    assert done.returncode == 0
    assert ("only the first of 2 builds of a.c" in done.stderr) == is_told
