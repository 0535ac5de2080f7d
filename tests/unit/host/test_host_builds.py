"""An error must hold for every build of the kernel that a call could meet."""

import kargs

from support.hosts import check_marked, needs_headers

PRECISION = """
#ifdef WIDE
typedef double real;
#else
typedef float real;
#endif
kernel void k(real x, int n) {}
"""
OPTIONAL = """
kernel void k(int a
#if BIAS
    , float bias
#endif
) {}
#ifdef EXTRA
kernel void extra(int a) {}
#endif
"""


def test_a_signature_that_the_hosts_options_change(tmp_path):
    host = """
    void run(cl_program p, int biased, float bias, int n) {
        clBuildProgram(p, 0, NULL, biased ? "-D BIAS=1" : "", NULL, NULL);
        cl_kernel k = clCreateKernel(p, "k", NULL);
        clSetKernelArg(k, 1, sizeof bias, &bias);
        clSetKernelArg(k, 1, sizeof n, &n); // error argument-index
        clSetKernelArg(k, 2, sizeof bias, &bias); // error argument-index
    }"""
    check_marked(tmp_path, OPTIONAL, host)


def test_a_build_that_nothing_suggests_makes_it_a_warning(tmp_path):
    host = """
    void run(cl_program p, double x) {
        cl_kernel k = clCreateKernel(p, "k", NULL);
        clSetKernelArg(k, 0, sizeof x, &x); // warning argument-size
        clSetKernelArg(k, 1, sizeof x, &x); // error argument-size
    }"""
    doubtful, _ = check_marked(tmp_path, PRECISION, host)
    assert "-DWIDE" in doubtful.hint


def test_a_host_that_shows_all_its_options_has_no_other_build(tmp_path):
    host = """
    void run(cl_program p, double x, const char *options) {
        clBuildProgram(p, 0, NULL, %s, NULL, NULL);
        clSetKernelArg(clCreateKernel(p, "k", NULL), 0, sizeof x, &x); // %s argument-size
    }"""
    check_marked(tmp_path, PRECISION, host % ('"-cl-mad-enable"', "error"))
    check_marked(tmp_path, PRECISION, host % ("options", "warning"))


def test_a_macro_that_the_user_fixes_stays_fixed(tmp_path):
    host = """
    void run(cl_program p, float x) {
        clSetKernelArg(clCreateKernel(p, "k", NULL), 0, sizeof x, &x); // error argument-size
    }"""
    check_marked(tmp_path, PRECISION, host, "-DWIDE")


def test_a_template_with_a_macro_to_match(tmp_path):
    host = """
    template <typename T> void run(cl_program p, T x) {
        cl_kernel k = clCreateKernel(p, "k", NULL);
        clSetKernelArg(k, 0, sizeof(T), &x);
        clSetKernelArg(k, 1, sizeof(T), &x); // error argument-size
    }
    void both() { run(0, 1.0f); run(0, 1.0); }"""
    kernel = "kernel void k(REAL x, float y) {}"
    check_marked(tmp_path, kernel, host, "-DREAL=float", name="host.cpp")


def test_kernels_in_a_branch_that_was_not_read_or_named_by_a_macro(tmp_path):
    kernel = f"""{OPTIONAL}
    #define PASTE(a, b) a##b
    #define NAMED(type) PASTE(fill_, type)
    kernel void NAMED(TYPE)(TYPE x) {{}}
    void helper(void) {{}}"""
    host = """
    void run(cl_program p, float x) {
        clSetKernelArg(clCreateKernel(p, "extra", NULL), 0, sizeof x, &x); // error argument-type
        clSetKernelArg(clCreateKernel(p, "fill_float", NULL), 0, 4, &x); // note host-unresolved
        clCreateKernel(p, "helper", NULL); // error kernel-name
    }"""
    check_marked(tmp_path, kernel, host, "-DTYPE=int")


def test_a_kernel_that_parses_only_with_the_hosts_macros(tmp_path):
    kernel = "typedef struct { int n; char text[LENGTH]; } Key; kernel void k(global Key *keys) {}"
    host = """#include <stdio.h>
    typedef struct { int n; char text[60]; } Key;
    void run(cl_program p, cl_mem keys) {
        char options[64];
        snprintf(options, sizeof options, "-DLENGTH=%%d", %d);
        cl_kernel k = clCreateKernel(p, "k", NULL);
        clSetKernelArg(k, 0, sizeof keys, &keys); %s
        clSetKernelArg(k, 1, sizeof keys, &keys); // error argument-index
    }"""
    check_marked(tmp_path, kernel, host % (60, ""))
    check_marked(tmp_path, kernel, host % (32, "// warning buffer-layout"))


def test_of_namesakes_the_file_that_the_host_names_counts(tmp_path):
    needs_headers()
    (tmp_path / "whole.cl").write_text("kernel void k(int x) {}")
    (tmp_path / "real.cl").write_text("kernel void k(float x) {}")
    host = """#include <CL/cl.h>
    cl_program load(const char *path);
    void run(float x) { clSetKernelArg(clCreateKernel(load(%s), "k", 0), 0, sizeof x, &x); }"""

    def rules(path):
        (tmp_path / "host.c").write_text(host % path)
        return {each.rule for each in kargs.check(tmp_path, host=tmp_path / "host.c")}

    assert rules('"cl/whole.cl"') == {"argument-type"}
    assert rules('"cl/real.cl"') == rules("0") == set()


def test_a_name_is_not_wrong_if_its_file_was_not_given(tmp_path):
    (tmp_path / "other.cl").write_text("kernel void other(int x) {}")
    host = """
    const char *files[] = {"k.cl", "other.cl"};
    void run(int x) {
        clSetKernelArg(clCreateKernel(0, "other", 0), 0, sizeof x, &x); // note host-unresolved
    }"""
    (note,) = check_marked(tmp_path, "kernel void k(int x) {}", host)
    assert "other.cl, which was not given" in note.message
