"""`__local` variables, which take local memory though no argument shows them."""

import json
import re
import subprocess

import kargs

from support import pocl_probe, run_kargs, tool
from support.checking import H200, check, pocl_here, verdicts

# Each variable is used, or a driver's optimizer would drop it, and none needs padding.
SOURCE = """
#define USE(x) x[get_local_id(0)] = *out; barrier(CLK_LOCAL_MEM_FENCE); *out = x[get_group_id(0)]
typedef struct { char tag; float3 at; } point;
typedef int row[8];

kernel void none(global int *out, local int *given) { local int *alias = given; USE(alias); }
kernel void leaf(global int *out) { local int a[64]; USE(a); }
kernel void several(global int *out) {
    local row a, b[3];
    local point c[2];
    local int *const view = (local int *)c;
    USE(a); USE(b[*out]); USE(view);
}
kernel void direct(global int *out) { local short own[16]; USE(own); leaf(out); }
void inner(global int *out) { leaf(out); }
void outer(global int *out) { if (*out) inner(out); }
kernel void through_helpers(global int *out) { outer(out); }
kernel void by_two_paths(global int *out) { leaf(out); direct(out); outer(out); several(out); }
kernel void later(global int *out);
kernel void by_prototype(global int *out) { later(out); }
kernel void later(global int *out) { local char a[7]; USE(a); }
"""
EXPECTED = {
    "none": 0,
    "leaf": 256,
    "several": 32 + 96 + 64,
    "direct": 32 + 256,
    "through_helpers": 256,
    "by_two_paths": 256 + 32 + 192,
    "by_prototype": 7,
    "later": 7,
}


def inspected(source, *words):
    done = run_kargs("inspect", "-", "--format=json", *words, stdin=source)
    assert done.returncode == 0
    return {k["name"]: k["local_memory"] for k in json.loads(done.stdout)["programs"][0]["kernels"]}


def test_each_variable_that_a_kernel_reaches_counts_once():
    assert inspected(SOURCE, "--memory") == EXPECTED


def test_a_gpu_back_end_allocates_the_same():
    command = [
        "-xcl",
        "--target=amdgcn-amd-amdhsa",
        "-mcpu=gfx900",
        "-nogpulib",
        "-w",
        "-O2",
        "-S",
        "-o",
        "-",
        "-",
    ]
    assembly = subprocess.run(
        [tool("clang-22"), *command], input=SOURCE, capture_output=True, text=True, check=True
    ).stdout
    sizes = re.findall(r"\.amdhsa_kernel (\w+)\s+\.amdhsa_group_segment_fixed_size (\d+)", assembly)
    assert {name: int(size) for name, size in sizes} == EXPECTED


def test_pocl_counts_the_same_but_leaves_out_called_kernels(tmp_path):
    pocl_here(tmp_path)
    theirs = pocl_probe.ask(SOURCE)["local_memory"]
    own = {"direct": 32, "through_helpers": 0, "by_two_paths": 0, "by_prototype": 0}
    assert theirs in (EXPECTED, EXPECTED | own)


def test_unknown_unless_asked_for():
    assert inspected(SOURCE) == dict.fromkeys(EXPECTED)


def test_unknown_after_an_error_in_a_body():
    broken = SOURCE + "void unused(void) { missing = 1; }"
    assert inspected(broken, "--memory") == dict.fromkeys(EXPECTED)
    assert "local variables: unknown" in run_kargs("inspect", "-", "--memory", stdin=broken).stdout


def test_the_table_shows_it():
    done = run_kargs("inspect", "-", "--memory", "--kernel=direct", stdin=SOURCE)
    assert "local variables: 288 bytes" in done.stdout


def test_through_a_method_and_a_template():
    source = """
    kernel void leaf() { local int a[4]; }
    struct caller { void run() { leaf(); } };
    template <typename T> void with() { T().run(); }
    kernel void top() { with<caller>(); }
    """
    assert kargs.loads(source, "-cl-std=CLC++2021", memory=True)["top"].local_memory == 16


def test_a_kernel_may_pass_the_limit_only_with_what_it_calls(tmp_path):
    source = """
    kernel void leaf() { local volatile char a[30000]; a[0] = 1; }
    void helper() { leaf(); }
    kernel void top() { local volatile char b[30000]; b[0] = 1; helper(); }
    """
    found = check(tmp_path, source, device=H200)
    assert verdicts(found) == [("error", "local-memory")]
    assert "'top' takes 60000 bytes" in found[0].message
