"""`kargs record`"""

import os
import signal
import sys
from contextlib import suppress

import click

from kargs.commands import console
from kargs.errors import UsageError
from kargs.text import counted, printable
from kargs.workers import pool


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="FOLDER",
    type=click.Path(),
    required=True,
    help="A new or empty folder, or an earlier recording.",
)
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(folder: str, words: tuple[str, ...]) -> None:
    """Run a program, and keep each OpenCL program that it builds.

    FOLDER gets the sources, their options and headers, and the device's profile. Every other
    command takes it as it is, on any machine. The output and the exit status are COMMAND's own.
    Needs Linux, and a C compiler the first time.

    \b
    Example:
      kargs record -o recorded -- python simulate.py --steps 1
      kargs inspect recorded
    """
    from kargs.operations.record import record

    recorded = record(folder, words)
    with suppress(OSError, UsageError):  # A closed stderr must not change the exit status.
        for finding in recorded.findings:
            console.show(finding)
        if recorded.programs and sys.stderr.isatty():
            programs = counted(recorded.programs, "program")
            console.write(f"kargs: recorded {programs} in {printable(folder)}\n", sys.stderr)
    if recorded.status >= 0:
        raise click.exceptions.Exit(recorded.status)
    _end_by_signal(-recorded.status)
    # No signal ends the first process of a container. This is a shell's status for one.
    raise click.exceptions.Exit(128 - recorded.status)


def _end_by_signal(number: int) -> None:
    """A shell stops its script after Ctrl-C only if the signal really ended the process."""
    import resource

    pool.stop_all()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Our core file would replace the command's.
    with suppress(OSError):  # SIGKILL has no handler to reset.
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
