"""The `kargs` command's entry point."""

import gc
import os
import sys

from kargs.workers import GC_THRESHOLD
from kargs.workers.process import allow_forking

# A worker imports these, in order, until its first job arrives.
_PRELOADED = (
    "kargs.parse",
    "kargs.operations.compiling",
    "kargs.operations.listing",
    "kargs.manifest.write",
)


def _stand_in_for_closed_streams() -> None:
    """If stdin is closed, a worker's pipe would get descriptor 0 and be read as input.

    The stand-ins for stdin and stdout are opened the wrong way round, so using them still fails.
    """
    streams = (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    )
    for name, mode, access in streams:
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    try:
        _stand_in_for_closed_streams()
        if sys.argv[1:2] != ["record"]:  # It seldom parses, and its command needs the cores.
            allow_forking(_PRELOADED)
        from kargs.cli import run

        run()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
