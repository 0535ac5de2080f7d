"""Holds `inspect --usage` to what `clang -O2` infers, and times the two.

    python benchmarks/usage.py [FOLDER [OPTION...]]

Without a folder it reads darktable's kernels, after `scripts/fetch-corpus`. It needs clang-22.
"""

import json
import sys
from pathlib import Path

from harness import heading, race, row
from run import KARGS, a_process_a_file, once

from support import corpus, usage


def main() -> None:
    if sys.argv[1:]:
        folder, options = Path(sys.argv[1]), sys.argv[2:]
        files = sorted(folder.glob("*.cl"))
    else:
        folder, files, options = corpus.project("darktable")
    modules = a_process_a_file(files, *usage.OPTIMIZED_IR, *options)().outputs
    files = [file for file, module in zip(files, modules, strict=True) if module]
    found = race(
        {
            "kargs": once(KARGS, "inspect", "--usage", "--format=json", *options, *files),
            "clang": a_process_a_file(files, *usage.OPTIMIZED_IR, *options),
        },
        3,
    )
    programs = json.loads(found["kargs"].outputs[0])["programs"]
    both = zip(found["clang"].outputs, programs, strict=True)
    pairs = [each for module, program in both for each in usage.pairs(module, program["kernels"])]
    others = [(label, theirs, ours) for label, theirs, ours in pairs if ours != theirs]
    for label, theirs, ours in others:
        print(f"{label}: Clang infers {theirs}, and kargs says {ours or 'null'}")
    unknown = sum(ours is None for _, _, ours in others)
    print(
        f"Of {len(pairs)} that Clang infers, {len(pairs) - len(others)} are equal, {unknown} are"
        f" null, and {len(others) - unknown} differ.\n"
    )
    heading()
    work = f"{folder.name}, {len(files)} files, `--usage`"
    row(work, found["kargs"], "`clang -O2`, a process a file", found["clang"], 1)


if __name__ == "__main__":
    main()
