"""The `kargs` command: finds the subcommand, and turns errors into exit codes."""

import io
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from kargs import __version__
from kargs.errors import BuildError, KargsError, UsageError
from kargs.inputs.files import working_folder
from kargs.text import printable
from kargs.workers import pool

# Each is `command` in the module of that name in kargs.commands, imported only when it runs.
COMMANDS = ("inspect", "emit-ir", "bindgen", "check", "diff", "verify", "test", "record")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(
            f"kargs.commands.{cmd_name.replace('-', '_')}"
        ).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            working_folder()  # Without one, every later step would fail obscurely.
            return super().invoke(ctx)
        except RecursionError:
            click.echo("kargs: error: the input is nested too deeply", err=True)
            ctx.exit(1)
        except BuildError as error:
            click.echo(str(error), err=True)
            ctx.exit(1)
        except KargsError as error:
            first, *more = str(error).split("\n")
            click.echo("\n".join(map(printable, [f"kargs: error: {first}", *more])), err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            ctx.exit(141)  # That is how a shell reports SIGPIPE.


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="kargs", message="%(prog)s %(version)s")
def kargs() -> None:
    """Say what an OpenCL kernel's arguments are, with no device and no compiler.

    \b
    Example:
      kargs inspect kernels/ -DREAL=float

    Exit status: 0 if all is well, 1 for errors in the input or failing findings, 2 for wrong
    usage, an unreadable path or a missing driver.
    """


def run() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Any name prints in any locale.
    status = 0
    try:
        kargs.main(prog_name="kargs", windows_expand_args=False)
    except SystemExit as stop:
        status = int(stop.code or 0)
    pool.stop_all()
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        status = 141
    except OSError as error:
        click.echo(f"kargs: error: cannot write the output: {error.strerror}", err=True)
        status = 2
    os._exit(status)  # Tearing the interpreter down would add a tenth to a short run.
