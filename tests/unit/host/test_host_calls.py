"""What is found in host code, line by line."""

import pytest

import kargs

from support.hosts import DATA, KERNELS, check_marked, found_in, marked, needs_headers


@pytest.mark.parametrize("name", ["arguments.c", "flow.c", "launches.c", "classes.cpp"])
def test_each_line_draws_what_its_comment_says(name):
    needs_headers("opencl.hpp" if name.endswith(".cpp") else "cl.h")
    findings = kargs.check(KERNELS, host=DATA / name)
    assert found_in(DATA / name, findings) == marked(DATA / name)


@pytest.mark.parametrize("name", ["arguments.c", "launches.c"])
def test_the_c_api_is_read_alike_in_cpp(name):
    needs_headers()
    findings = kargs.check(KERNELS, host=DATA / name, host_options="-x c++")
    assert found_in(DATA / name, findings) == marked(DATA / name)


def test_a_finding_has_a_note_at_the_parameter_and_names_the_first_field():
    needs_headers()
    findings = kargs.check(KERNELS, host=DATA / "arguments.c", select="argument-layout")
    tight, note, retyped, _ = findings
    assert "field 'origin' is at offset 16 in the kernel and 4 on the host" in tight.message
    assert tight.opencl_error == "CL_INVALID_ARG_SIZE"
    assert "field 'count' is int in the kernel and cl_float on the host" in retyped.message
    assert retyped.opencl_error is None
    assert (note.severity, note.path) == ("note", str(KERNELS))
    assert note.source_line[note.column - 1 :].startswith("params")


def test_opencl_that_is_loaded_at_run_time(tmp_path):
    host = """
    struct api { cl_int (*clSetKernelArg)(cl_kernel, cl_uint, size_t, const void *); };
    extern cl_kernel (*clCreateKernel_pfn)(cl_program, const char *, cl_int *);
    void run(struct api *api, float x) {
        cl_kernel k = (*clCreateKernel_pfn)(0, "k", 0);
        api->clSetKernelArg(k, 0, sizeof x, &x); // error argument-type
    }"""
    check_marked(tmp_path, "kernel void k(int n) {}", host)


def test_wrappers_that_the_settings_describe(tmp_path):
    (tmp_path / "kargs.toml").write_text("""
        [host.wrappers]
        make = "create(_, name)"
        make_into = "create(result, name)"
        put = "set(_, kernel, index, size, pointer)"
        put_all = "set(kernel, index, [size, pointer]...)"
        go = "launch(kernel, _, [object]...)"
    """)
    host = """
    int make(int, const char *);
    void make_into(int *, const char *), put(int, int, int, size_t, const void *);
    void put_all(int, int, ...), go(int, int, ...);
    struct kernels { int first, second; };
    void create(struct kernels *all) {
        all->first = make(0, "k");
        make_into(&all->second, "k");
        make(0, "kk"); // error kernel-name
    }
    void run(struct kernels *all, cl_mem data, int n, double wide) {
        put(0, all->first, 1, sizeof n, &n);
        put(0, all->first, 0, sizeof n, &n); // error argument-kind
        put_all(all->first, 0, sizeof data, &data, sizeof n, &n, 0);
        put_all(all->first, 1, sizeof wide, &wide, (size_t)-1, NULL); // error argument-size
        go(all->first, 64, data, n);
        go(all->second, 64, data); // error argument-unset
    }"""
    check_marked(tmp_path, "kernel void k(global int *data, int n) {}", host, settings=True)


def test_a_program_in_one_file_needs_no_other_input(tmp_path):
    needs_headers()
    (tmp_path / "one.c").write_text("""#include <CL/cl.h>
    const char *source = "kernel void k(int n) {}";
    const char *generic = "kernel void g(TYPE x) {}";
    void run(cl_program p, float x) {
        clBuildProgram(p, 0, NULL, "-DTYPE=float", NULL, NULL);
        clSetKernelArg(clCreateKernel(p, "k", 0), 0, sizeof x, &x);
        clSetKernelArg(clCreateKernel(p, "g", 0), 0, sizeof x, &x);
        clSetKernelArg(clCreateKernel(p, "g", 0), 1, sizeof x, &x);
    }""")
    findings = kargs.check([], host=tmp_path / "one.c")
    errors = [(each.line, each.rule) for each in findings if each.severity == "error"]
    assert errors == [(6, "argument-type"), (8, "argument-index")]
    assert "host-unresolved" not in {each.rule for each in findings}


def test_deep_and_repeated_code_is_read(tmp_path):
    chain = "".join(f"if (mode == {n}) index = {n % 2}; else " for n in range(1500))
    doubling = "".join(
        f"static void f{n + 1}(cl_kernel k) {{ f{n}(k); f{n}(k); }}\n" for n in range(60)
    )
    host = f"""
    extern float x;
    static void f0(cl_kernel k) {{
        clSetKernelArg(k, 0, sizeof x, &x); // error argument-type
    }}
    {doubling}
    void run(int mode) {{
        cl_kernel k = clCreateKernel(0, "k", 0);
        int index = 0;
        {chain} f60(k);
        {"for (int i = 0; i < 9; i++) if (mode) " * 100}
        clSetKernelArg(k, index, sizeof x, &x); // error argument-type
    }}"""
    check_marked(tmp_path, "kernel void k(int a, int b) {}", host)
