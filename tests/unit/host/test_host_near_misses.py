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


@pytest.mark.parametrize("standard", ["c++11", "c++14", "c++17"])
def test_a_copy_that_may_be_left_out_keeps_the_handle(tmp_path, standard):
    needs_headers("opencl.hpp")
    host = """
    #include <CL/opencl.hpp>
    static cl::Kernel make(cl::Program p, std::string name) { return cl::Kernel(p, name.c_str()); }
    void run(cl::Program p) {
        std::string name = "k";
        auto first = cl::Kernel(p, name.c_str()), second = make(p, "k");
        first.setArg(0, 1.0f); // error argument-type
        second.setArg(0, 1.0f); // error argument-type
    }"""
    options = f"-std={standard}"
    check_marked(tmp_path, "kernel void k(int n) {}", host, name="host.cpp", host_options=options)


@pytest.mark.parametrize(
    ("header", "verdict"),
    [
        ("kernel void tiled_2() {}", "note host-unresolved"),
        ("#define MAKE(n) kernel void tiled_##n() {}\nMAKE(2)", "note host-unresolved"),
        ("kernel void other() {}", "error kernel-name"),
    ],
)
def test_a_kernel_may_be_in_a_file_that_another_build_includes(tmp_path, header, verdict):
    (tmp_path / "outer.h").write_text('#include "inner.h"')
    (tmp_path / "inner.h").write_text(header)
    kernel = 'kernel void k() {}\n#ifdef TILED\n#include "outer.h"\n#endif'
    call = 'clCreateKernel(0, "tiled_2", 0)'
    call = f"clSetKernelArg({call}, 0, 4, 0)" if verdict.startswith("note") else call
    check_marked(tmp_path, kernel, f"void f(void) {{ {call}; }} // {verdict}")


def test_to_fit_one_of_many_kernels_is_no_all_clear(tmp_path):
    names = [f"k{n}" for n in range(12)]
    kernels = "".join(f"kernel void {name}(int n) {{}}" for name in names[1:])
    host = f"""
    const char *names[] = {{{", ".join(f'"{name}"' for name in names)}}};
    void run(int which, int n, float x) {{
        cl_kernel k = clCreateKernel(0, names[which], 0);
        clSetKernelArg(k, 0, sizeof n, &n);
        clSetKernelArg(k, 0, sizeof x, &x); // note host-unresolved
    }}"""
    check_marked(tmp_path, kernels + "kernel void k0(float x) {}", host)


def test_other_names_for_the_calls(tmp_path):
    wrapper = '"app::Library::put" = "set(kernel, index, size, pointer)"'
    (tmp_path / "kargs.toml").write_text(f"[host.wrappers]\n{wrapper}")
    host = """
    namespace app { struct Library { static int put(cl_kernel, int, size_t, const void *); }; }
    extern int (*pSetKernelArg)(cl_kernel, cl_uint, size_t, const void *);
    void run(float x) {
        cl_kernel k = clCreateKernel(0, "k", 0);
        app::Library::put(k, 0, sizeof x, &x); // error argument-type
        pSetKernelArg(k, 0, sizeof x, &x); // error argument-type
    }"""
    check_marked(tmp_path, "kernel void k(int n) {}", host, name="host.cpp", settings=True)
