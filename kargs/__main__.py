"""The `kargs` command's entry point."""

import gc
import os
import sys

from kargs.workers.process import RARE_COLLECTION, start_early


def _stand_in_for_closed_streams() -> None:
    """Or the next pipe would take their numbers. Opened backwards, stdin and stdout still fail."""
    streams = (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    )
    for name, mode, access in streams:
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def main() -> None:
    gc.set_threshold(RARE_COLLECTION)
    try:
        _stand_in_for_closed_streams()
        start_early()
        from kargs.cli import run

        run()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
