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


def test_a_handler_does_not_redirect_a_reference(tmp_path):
    host = """
    void build(), complain();
    static void make(const char *name, cl_kernel &kernel) {
        try { build(); } catch (...) { complain(); }
        kernel = clCreateKernel(0, name, 0);
    }
    void run(float x) {
        cl_kernel k;
        make("k", k);
        clSetKernelArg(k, 0, sizeof x, &x); // error argument-type
    }"""
    check_marked(tmp_path, "kernel void k(int n) {}", host, name="host.cpp")


def test_a_call_that_a_macro_repeats_counts_once(tmp_path):
    host = """
    void complain(int);
    #define CHECK(call) if ((call) != CL_SUCCESS) complain(call)
    void run(int n) {
        cl_kernel k = clCreateKernel(0, "k", 0);
        CHECK(clSetKernelArg(k, 0, sizeof n, &n));
    }"""
    check_marked(tmp_path, "kernel void k(int n) {}", host)


def test_a_kernel_may_be_in_a_file_that_the_host_includes(tmp_path):
    needs_headers()
    (tmp_path / "k.cl").write_text("kernel void k() {}")
    (tmp_path / "fill.inc").write_text('R"(__kernel void fill(int n) {})"')
    (tmp_path / "sources.cpp").write_text('const char *source =\n#include "fill.inc"\n;')
    creations = 'clCreateKernel(0, "fill", 0);\nclCreateKernel(0, "spill", 0);'
    (tmp_path / "host.c").write_text(f"#include <CL/cl.h>\nvoid f(void) {{\n{creations} }}")
    findings = kargs.check(tmp_path / "k.cl", host=tmp_path)
    assert found_in(tmp_path / "host.c", findings) == {(4, "error", "kernel-name")}


def test_a_namesake_in_an_unread_string_may_be_meant(tmp_path):
    host = """
    #include <stdio.h>
    void run(char *text, int n) {
        sprintf(text, "%s"
    #ifdef SINGLE
            "#define SINGLE\\n"
    #endif
            "kernel void k(int n, int m) { n = %d; }", "", n);
        clSetKernelArg(clCreateKernel(0, "k", 0), 1, sizeof n, &n); // note host-unresolved
    }"""
    check_marked(tmp_path, "kernel void k(int n) {}", host)


def test_a_name_with_a_gap_may_be_in_a_file_with_errors(tmp_path):
    host = """
    #include <stdio.h>
    void run(int n) {
        char name[16];
        sprintf(name, "k%d", n);
        clSetKernelArg(clCreateKernel(0, name, 0), 1, sizeof n, &n); // error argument-index
    }"""
    check_marked(tmp_path, "kernel void k(int n) {}", host)
    (tmp_path / "other.cl").write_text("kernel void k1(Unknown a, int n) {}")
    findings = kargs.check(tmp_path, host=tmp_path / "host.c")
    assert found_in(tmp_path / "host.c", findings) == {(7, "note", "host-unresolved")}
