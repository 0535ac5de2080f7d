"""The `kargs` command's entry point."""

from kargs.workers.process import start_early


def main() -> None:
    try:
        start_early()
        from kargs.cli import run

        run()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
