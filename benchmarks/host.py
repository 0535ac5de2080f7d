"""Times `check --host` beside Clang's own parse, and on hosts of growing size.

    python benchmarks/host.py [KERNELS "KERNEL OPTIONS" HOST_FILE "HOST OPTIONS"]

Without arguments it measures only the growth. It needs clang-22 and Khronos's headers.
"""

import json
import shlex
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import heading, race, row, shown
from run import KARGS, once

START = """#include <CL/cl.h>
extern int n;
void run(int mode) {
cl_kernel k = clCreateKernel(0, "k", 0);
"""
SET = "clSetKernelArg(k, 0, sizeof n, &n);"


def in_a_row(count: int) -> str:
    return f"if ({SET[:-1]} != 0) return;\n" * count


def else_if(count: int) -> str:
    return "".join(f"if (mode == {n}) {{ {SET} }} else\n" for n in range(count)) + ";"


def launches(count: int) -> str:
    launch = "clEnqueueTask(0, k, 0, 0, 0);"
    return "".join(f"if (mode == {n}) {{ {SET} {launch} }} else\n" for n in range(count)) + ";"


def nested(count: int) -> str:
    level = f"if (mode > n) {{ cl_kernel inner = k; int i = 0; if (n) k = inner; {SET}\n"
    return (level * 100 + "}" * 100) * (count // 100)


def growth(folder: Path, name: str, body: Callable[[int], str]) -> None:
    runs = {}
    for count in (1000, 4000):
        host = folder / f"{count}.c"
        host.write_text(f"{START}{body(count)}}}")
        runs[count] = once(KARGS, "check", folder / "k.cl", "--host", host, "--format=json")
    small, large = race({str(count): run for count, run in runs.items()}, 3).values()
    assert '"resolved": 4000' in large.outputs[0], large.outputs[0]
    print(f"| {name} | {shown(small)} | {shown(large)} | {large.seconds / small.seconds:.1f} |")


def main() -> None:
    if sys.argv[1:]:
        kernels, options, host, host_options = sys.argv[1:]
        ours = "check", kernels, f"--options={options}", "--format=json", "--host", host
        found = race(
            {
                "kargs": once(KARGS, *ours, "--host-options", host_options),
                "clang": once("clang-22", "-fsyntax-only", *shlex.split(host_options), host),
            },
            11,
        )
        assert json.loads(found["kargs"].outputs[0])["host"]["resolved"], "no call was checked"
        heading()
        row(Path(host).name, found["kargs"], "`clang -fsyntax-only`", found["clang"], at_most=2)
        print()
    print("| calls | 1000 | 4000 | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cl").write_text("kernel void k(int n) {}")
        growth(Path(folder), "in a row", in_a_row)
        growth(Path(folder), "in one chain of `else if`", else_if)
        growth(Path(folder), "in such a chain, each with a launch", launches)
        growth(Path(folder), "in branches 100 deep", nested)


if __name__ == "__main__":
    main()
