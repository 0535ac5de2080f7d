"""What `kargs record` adds to a command's time.

python benchmarks/record.py ROUNDS COMMAND...
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import heading, race, row, run


def main(rounds: int, command: list[str]) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "recorded")
        recorded = [Path(sys.executable).with_name("kargs"), "record", "-o", folder, "--", *command]
        run([recorded], 1)  # This builds the layer, and fills the driver's cache for both sides.
        if not folder.exists():
            sys.exit("the command built no OpenCL program")
        contenders = {"alone": command, "recorded": recorded}
        times = race({name: partial(run, [each], 1) for name, each in contenders.items()}, rounds)
    heading()
    row(f"record {command[0]}", times["recorded"], "alone", times["alone"], at_most=1.05)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
