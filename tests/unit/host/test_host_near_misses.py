"""Hosts that look wrong to a careless reader."""

import pytest

import kargs

from support import run_kargs
from support.hosts import DATA, check_marked, found_in, marked, needs_headers


@pytest.mark.parametrize("name", ["near_misses.c", "near_misses.cpp", "omissions.c"])
def test_only_the_marked_lines_draw_errors_and_warnings(name):
    needs_headers("opencl.hpp" if name.endswith(".cpp") else "cl.h")
    findings = kargs.check(DATA / "near_misses.cl", host=DATA / name, ignore="host-unresolved")
    assert found_in(DATA / name, findings) == marked(DATA / name)


def test_a_generic_selection_of_calls_is_counted_and_not_judged(tmp_path):
    host = """
    #define AS(type, value) clSetKernelArg(k, 0, sizeof(type), &(type){value})
    #define SET(value) _Generic(value, int: AS(int, value), double: AS(double, value))
    void run(void) {
        cl_kernel k = clCreateKernel(0, "k", 0);
        SET(1); // note host-unresolved
        clEnqueueTask(0, k, 0, 0, 0);
    }"""
    check_marked(tmp_path, "kernel void k(int n) {}", host)


@pytest.mark.parametrize("output_format", ["github", "sarif"])
def test_a_ci_job_says_how_many_calls_were_not_checked(tmp_path, output_format):
    needs_headers()
    host = tmp_path / "host.c"
    host.write_text("#include <CL/cl.h>\nvoid f(cl_kernel k) { clSetKernelArg(k, 0, 4, 0); }")
    arguments = ["check", DATA / "near_misses.cl", "--host", host, "--format", output_format]
    done = run_kargs(*map(str, arguments))
    assert "resolved 0 of 1 call" in done.stderr
    assert "resolved 0" not in done.stdout
