"""What `kargs record` adds to a command: python benchmarks/record.py ROUNDS COMMAND...

On a busy machine wall times say little, so kargs's own CPU time is shown too.
"""

import re
import resource
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import run


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(start: list[object], command: list[str]) -> tuple[float, float, float]:
    """The wall time, the command's CPU time, and the CPU time of all around it."""
    before = children_cpu()
    timed = run([[*start, "bash", "-c", '"$@" >/dev/null; times', "bash", *command]], 1)
    times = re.findall(r"(\d+)m([\d.]+)s", timed.outputs[0])
    inner = sum(int(minutes) * 60 + float(seconds) for minutes, seconds in times)
    return timed.seconds, inner, max(children_cpu() - before - inner, 0)


def main(rounds: int, command: list[str]) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "recorded")
        kargs = [Path(sys.executable).with_name("kargs"), "record", "-o", folder, "--"]
        measure(kargs, command)  # This builds the layer, and fills the driver's cache.
        if not folder.exists():
            sys.exit("the command built no OpenCL program")
        turns = [(measure([], command), measure(kargs, command)) for _ in range(rounds)]
    print("| run | wall | the command's CPU | kargs's CPU |\n|---|--:|--:|--:|")
    for name, results in zip(("alone", "recorded"), zip(*turns, strict=True), strict=True):
        medians = map(statistics.median, zip(*results, strict=True))
        print(f"| {name} | {' | '.join(f'{seconds:.2f} s' for seconds in medians)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
