"""What it costs to find kernels in host files, beside reading the same text as a .cl file.

Usage: python benchmarks/strings.py [ROUNDS]. Times are CPU times, workers included.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from emit_ir import cpu_seconds

KERNEL = "kernel void k{}(global float *a, int n)\n{{\n    a[get_global_id(0)] *= n;\n}}\n"
HOSTS = {
    "Python": ("app.py", 'import pyopencl as cl\nSOURCE = """{}"""\n'),
    "C++, raw": ("raw.cpp", '#include <CL/cl.h>\nauto source = R"({})";\n'),
    "C++, stringified": ("macro.cpp", "#define S(...) #__VA_ARGS__\nauto source = S({});\n"),
}


def compare(title: str, ours: list[object], plain: list[object], rounds: int) -> None:
    pairs = [(cpu_seconds("inspect", *ours), cpu_seconds("inspect", *plain)) for _ in range(rounds)]
    first, second = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"| {title} | {first:.0f} ms | {second:.0f} ms |")


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 9
    print("| input | from strings | as a `.cl` file |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder, plain = Path(name), Path(name, "plain.cl")
        for count, kernels in ((1, "one kernel"), (1000, "1,000 kernels")):
            text = "".join(map(KERNEL.format, range(count)))
            plain.write_text(text)
            for language, (file, frame) in HOSTS.items():
                (folder / file).write_text(frame.format(text))
                compare(f"{language}, {kernels}", [folder / file], [plain], rounds)
                (folder / file).unlink()
        plain.write_text(KERNEL.format(0))
        for number in range(1000):
            line = "void run(cl_kernel kernel, void *data) { launch(kernel, data); }\n"
            (folder / f"host{number}.c").write_text(line * 150)
        title = "one `.cl` file among 1,000 C files of 10 KB, with and without `--strings`"
        compare(title, [folder, "--strings"], [folder], rounds)


if __name__ == "__main__":
    main()
