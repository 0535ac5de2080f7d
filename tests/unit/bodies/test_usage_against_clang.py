"""Usage beside what Clang infers, and beside what kernels are seen to do."""

import json
import os
import subprocess

import pytest

import kargs

from support import corpus, tool, usage
from support.pointer_programs import BUFFERS, Writer

SEEDS = range(100 if os.environ.get("KARGS_THOROUGH") else 2)
KERNELS = 40

# Each kernel runs on the CPU, with its buffers on pages that fault. The error code of an
# x86 page fault says whether the access was a write.
BUILT_INS = """
#define BUILT_IN __attribute__((overloadable))
BUILT_IN int2 vload2(size_t i, const global int *p) { return (int2)(p[0], p[1]); }
BUILT_IN void vstore2(int2 v, size_t i, global int *p) { p[0] = v.x; p[1] = v.y; }
BUILT_IN int atomic_inc(volatile global int *p) { return (*p)++; }
"""
HOST = r"""
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
typedef void kernel(int *, int *, int *, int *, int);
extern kernel NAMES;
static kernel *kernels[] = {NAMES};
static char *pages;
static volatile int seen[3];
static void on_fault(int number, siginfo_t *info, void *context) {
    long buffer = ((char *)info->si_addr - pages) / 4096;
    int is_write = ((ucontext_t *)context)->uc_mcontext.gregs[REG_ERR] & 2;
    seen[buffer] |= is_write ? 2 : 1;
    mprotect(pages + 4096 * buffer, 4096, is_write ? PROT_READ | PROT_WRITE : PROT_READ);
}
int main(void) {
    pages = mmap(0, 3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, 0);
    for (int k = 0; k < sizeof kernels / sizeof *kernels; k++) {
        seen[0] = seen[1] = seen[2] = 0;
        for (int n = 0, out; n < 16; n++) {
            mprotect(pages, 3 * 4096, PROT_NONE);
            kernels[k]((int *)pages, (int *)(pages + 4096), (int *)(pages + 8192), &out, n);
        }
        printf("%d %d %d\n", seen[0], seen[1], seen[2]);
    }
}
"""


def observed(folder, source, language):
    """For each kernel, the accesses that each buffer was seen to have."""
    (folder / "k.cl").write_text(BUILT_INS + source)
    (folder / "host.c").write_text(
        HOST.replace("NAMES", ", ".join(f"k{n}" for n in range(KERNELS)))
    )
    compiler = tool("clang-22")
    for words in (["-c", language, "-O0", "-fPIC", "k.cl"], ["host.c", "k.o", "-o", "host"]):
        subprocess.run([compiler, "-w", *words], cwd=folder, check=True)
    lines = subprocess.check_output([folder / "host"], text=True, timeout=60).splitlines()
    names = "unused", "read", "write", "read_write"
    return [[names[int(word)] for word in line.split()] for line in lines]


@pytest.mark.skipif(
    not hasattr(os, "uname") or (os.uname().sysname, os.uname().machine) != ("Linux", "x86_64"),
    reason="reads the error code of x86's page faults",
)
@pytest.mark.parametrize("language", ["-cl-std=CL1.2", "-cl-std=CLC++2021"])
@pytest.mark.parametrize("seed", SEEDS)
def test_no_access_that_happens_is_denied(tmp_path, seed, language):
    source = Writer(seed, cxx="++" in language).program(KERNELS)
    program = kargs.loads(source, language, usage=True)
    assert program.errors == ()
    exact = 0
    for kernel, seen in zip(program, observed(tmp_path, source, language), strict=True):
        for argument, happened in zip(kernel.arguments[: len(BUFFERS)], seen, strict=True):
            assert usage.covers(argument.usage, happened), f"{kernel.name}({argument.name})"
            exact += argument.usage == happened
    assert exact > KERNELS  # Null would never deny an access either.


def optimized(path, options):
    command = [tool("clang-22"), "--target=spir64", "-D__OPENCL_VERSION__=300", "-w"]
    return subprocess.check_output([*command, *usage.OPTIMIZED_IR, *options, path], text=True)


def compared(path, options):
    manifest = json.loads(kargs.to_manifest(kargs.load(path, options, usage=True)))
    return list(usage.pairs(optimized(path, options), manifest["programs"][0]["kernels"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_kernels_have_every_access_that_clang_keeps(tmp_path, seed):
    (tmp_path / "k.cl").write_text(Writer(seed).program(KERNELS))
    found = compared(tmp_path / "k.cl", [])
    assert len(found) > KERNELS
    assert [each for each in found if not usage.covers(each[2], each[1])] == []


def test_darktable_is_as_clang_infers():
    project = corpus.project("darktable", 1 if os.environ.get("KARGS_THOROUGH") else 4)
    found = [each for file in project.files for each in compared(file, project.options)]
    assert len(found) > 20
    assert [each for each in found if each[1] != each[2]] == []
