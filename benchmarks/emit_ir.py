"""Times `emit-ir` beside `inspect` on the same input: `python benchmarks/emit_ir.py [ROUNDS]`.

It needs `scripts/fetch-corpus`. Times are medians of CPU time, the workers' included.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CORPUS = Path(__file__).resolve().parents[1] / ".corpus"


def cpu_seconds(*words: object) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run([sys.executable, "-m", "kargs", *map(str, words)], capture_output=True)
    return used() - before


def compare(title: str, inputs: list[object], output: str, rounds: int) -> None:
    """The commands take turns, so that a busy moment falls on both."""
    pairs = [
        (cpu_seconds("inspect", *inputs), cpu_seconds("emit-ir", *inputs, "-o", output))
        for _ in range(rounds)
    ]
    inspect, emit = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"| {title} | {1000 * inspect:.0f} ms | {1000 * emit:.0f} ms | {emit / inspect:.2f} |")


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 9
    print("| input | inspect | emit-ir | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        tiny, many = Path(folder, "tiny.cl"), Path(folder, "many.cl")
        kernel = "kernel void k{}(global float4 *out, global const pair *in, pair p, int n) {{}}\n"
        head = "typedef struct { int a; float b; } pair;\n"
        tiny.write_text(head + kernel.format(0))
        many.write_text(head + "".join(map(kernel.format, range(5000))))
        module, modules = f"{folder}/out.ll", f"{folder}/out/"
        darktable = CORPUS / "darktable"
        compare("one kernel", [tiny], module, rounds)
        compare("5,000 kernels", [many], module, rounds)
        compare("5,000 kernels, amdgcn", [many, "--target=amdgcn-amd-amdhsa"], module, rounds)
        compare("darktable", [darktable, f"-I{darktable}"], modules, rounds)
        compare("piglit", [CORPUS / "piglit"], modules, rounds)


if __name__ == "__main__":
    main()
