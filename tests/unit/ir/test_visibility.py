"""`#pragma GCC visibility` reaches the IR as it does in Clang, by every shortcut."""

import pytest

import kargs

from support import ir

SOURCES = [
    """
    #pragma GCC visibility push(hidden)
    kernel void hidden(global int *p) {}
    __attribute__((visibility("default"))) kernel void overridden() {}
    #pragma GCC visibility push(default)
    kernel void visible() {}
    #pragma GCC visibility pop
    #pragma GCC visibility pop
    __attribute__((reqd_work_group_size(1, 1, 1))) kernel void after() {}
    """,
    """
    void helper(void) {
    #pragma GCC visibility push(hidden)
    }
    kernel void after_a_body() {}
    """,
    # From the third on, these would share a precompiled header.
    *['#include "hide.h"\nkernel void after_a_header() {}\n'] * 4,
]


@pytest.mark.parametrize("target", ["spir64", "x86_64", "amdgcn-amd-amdhsa"])
def test_the_pragma_is_as_in_clang(target, tmp_path):
    (tmp_path / "hide.h").write_text("#pragma GCC visibility push(hidden)\n")
    paths = [tmp_path / f"{index}.cl" for index in range(len(SOURCES))]
    for path, source in zip(paths, SOURCES, strict=True):
        path.write_text(source)
    programs = kargs.load_all(paths, f"--target={target}", workers=1)
    for program, expected in zip(programs, ir.compile_all(paths, target), strict=True):
        assert ir.kernels(kargs.emit_ir(program)) == ir.kernels(expected)


@pytest.mark.parametrize("target", ["spir64", "amdgcn-amd-amdhsa"])
def test_a_namespace_is_as_in_clang(target, tmp_path):
    path, options = tmp_path / "spaces.clcpp", ["-cl-std=CLC++2021"]
    path.write_text("""
    namespace a __attribute__((visibility("hidden"))) { namespace b { kernel void hidden() {} } }
    namespace c __attribute__((visibility("default"))) { kernel void visible() {} }
    namespace [[deprecated]] d { kernel void other() {} }
    extern "C" { kernel void plain() {} }
    """)
    ours = kargs.emit_ir(kargs.load(path, [*options, f"--target={target}"]))
    assert ir.kernels(ours) == ir.kernels(ir.compile_all([path], target, options)[0])
