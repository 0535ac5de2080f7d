"""Code in system headers: installed wrappers, and what only C++'s library calls."""

import pytest

from support.hosts import check_marked

KERNEL = "kernel void k(int n) {}"


def installed(folder, **headers):
    (folder / "system").mkdir()
    for name, text in headers.items():
        (folder / "system" / f"{name}.h").write_text(text)
    return f"-isystem {folder / 'system'}"


def test_a_wrapper_is_followed_through_a_header_without_calls(tmp_path):
    options = installed(
        tmp_path,
        kernel="""
        struct Kernel {
            cl_kernel handle;
            void set(int index, size_t size, const void *value) {
                clSetKernelArg(handle, index, size, value);
            }
        };""",
        values="""
        template <class T> void give(Kernel &kernel, int index, const T &value) {
            kernel.set(index, sizeof value, &value);
        }""",
    )
    host = """
    #include <kernel.h>
    #include <values.h>
    void run(int n, float x) {
        Kernel k{clCreateKernel(0, "k", 0)};
        give(k, 0, n);
        clEnqueueTask(0, k.handle, 0, 0, 0);
        give(k, 0, x); // error argument-type
    }"""
    check_marked(tmp_path, KERNEL, host, name="host.cpp", host_options=options)


@pytest.mark.parametrize("name", ["host.c", "host.cpp"])
def test_an_installed_function_that_gets_a_kernel_may_set_it(tmp_path, name):
    options = installed(tmp_path, helper="void give_all(cl_kernel, int); void pause_for(int);")
    host = """
    #include <helper.h>
    void run(int n) {
        cl_kernel given = clCreateKernel(0, "k", 0), kept = clCreateKernel(0, "k", 0);
        give_all(given, n);
        pause_for(n);
        clEnqueueTask(0, given, 0, 0, 0);
        clEnqueueTask(0, kept, 0, 0, 0); // error argument-unset
    }"""
    check_marked(tmp_path, KERNEL, host, name=name, host_options=options)


HOSTS = {
    "an implicit constructor": """
    struct Owner { cl_kernel k = clCreateKernel(0, "k", 0); };
    void run(float x) {
        auto owner = std::make_unique<Owner>();
        clSetKernelArg(owner->k, 0, sizeof x, &x); // error argument-type
    }""",
    "a generic lambda": """
    void run(std::vector<float> all) {
        std::for_each(all.begin(), all.end(), [](auto x) {
            cl_kernel k = clCreateKernel(0, "k", 0);
            clSetKernelArg(k, 0, sizeof x, &x); // error argument-type
        });
    }""",
    "a template in a header": """
    #include "holder.h"
    void run(float x) {
        auto holder = std::make_unique<Holder<cl_kernel>>(clCreateKernel(0, "k", 0));
        clSetKernelArg(holder->held, 0, sizeof x, &x); // error argument-type
    }""",
    "a template from a macro": """
    #define GENERIC template
    GENERIC <class T> struct Setter {
        void operator()(T x) {
            cl_kernel k = clCreateKernel(0, "k", 0);
            clSetKernelArg(k, 0, sizeof x, &x); // error argument-type
        }
    };
    void run(std::vector<float> all) { std::for_each(all.begin(), all.end(), Setter<float>()); }""",
}


@pytest.mark.parametrize("case", HOSTS)
def test_what_only_the_library_calls_is_read(tmp_path, case):
    holder = "template <class T> struct Holder { T held; Holder(T given) : held(given) {} };"
    (tmp_path / "holder.h").write_text(holder)
    includes = "#include <algorithm>\n#include <memory>\n#include <vector>\n"
    check_marked(tmp_path, KERNEL, includes + HOSTS[case], name="host.cpp")
