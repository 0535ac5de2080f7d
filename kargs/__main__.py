"""The `kargs` command's entry point."""

import gc

from kargs.workers.process import RARE_COLLECTION, start_early


def main() -> None:
    gc.set_threshold(RARE_COLLECTION)
    try:
        start_early()
        from kargs.cli import run

        run()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
