"""`kargs check`"""

import shutil
import sys
import textwrap

import click

from kargs.checks.program import RULES, Scope
from kargs.checks.rule import Sizes
from kargs.checks.selection import Selection
from kargs.commands import console, shared
from kargs.commands.findings import Report, report_options
from kargs.operations.batch import Batch
from kargs.operations.check import check
from kargs.text import printable


def _sizes(_: click.Context, __: click.Parameter, text: str | None) -> Sizes | None:
    if text is None:
        return None
    words = [word.strip() for word in text.replace("x", ",").split(",")]
    if text.startswith("0x") or not all(word.isdecimal() and len(word) < 40 for word in words):
        raise click.BadParameter(f"'{printable(text)}' is not a list of sizes, as in 64,64")
    return tuple(map(int, words))


def _list_rules(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        width = max(map(len, RULES))
        lines = [f"{name:{width}}  {RULES[name].summary}" for name in sorted(RULES)]
        if console.is_terminal(sys.stdout):
            columns, indent = shutil.get_terminal_size().columns, " " * (width + 2)
            columns = max(columns, 2 * len(indent))
            lines = [textwrap.fill(line, columns, subsequent_indent=indent) for line in lines]
        console.write("\n".join(lines) + "\n")
        ctx.exit()


@click.command("check", cls=shared.ReadingCommand, uses_device_limits=True)
@shared.paths_argument(required=False)
@click.option(
    "--host",
    "host_paths",
    metavar="PATH",
    multiple=True,
    help="C or C++ code to hold to the kernels.",
)
@click.option("--host-options", metavar="STRING", multiple=True, help="Its compiler's options.")
@click.option(
    "-p", "--build-folder", metavar="FOLDER", help="Take them from its compile_commands.json."
)
@click.option("--unresolved", is_flag=True, help="List the host calls that could not be checked.")
@shared.kernel_option
@click.option(
    "--global", "global_size", metavar="SIZES", callback=_sizes, help="A launch's global size."
)
@click.option("--local", "local_size", metavar="SIZES", callback=_sizes, help="Its local size.")
@click.option("--offset", "global_offset", metavar="SIZES", callback=_sizes, help="Its offset.")
@click.option("--select", metavar="RULES", multiple=True, help="Apply only these rules.")
@click.option("--ignore", metavar="RULES", multiple=True, help="Leave out these rules.")
@click.option(
    "--list-rules",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_rules,
    help="Show the rules and exit.",
)
@click.option("--show-all", is_flag=True, help="List every finding, not each cause once.")
@report_options
def command(
    batch: Batch,
    paths: tuple[str, ...],
    host_paths: tuple[str, ...],
    host_options: tuple[str, ...],
    build_folder: str | None,
    unresolved: bool,
    output_format: str,
    strict: bool,
    show_all: bool,
    kernel: tuple[str, ...],
    global_size: Sizes | None,
    local_size: Sizes | None,
    global_offset: Sizes | None,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    output: str | None,
) -> None:
    """Find build and launch failures before there is a device.

    Compiles whole files, and holds their kernels to a device's limits, or else to what the
    specification guarantees. Piglit's program tests are held to their kernels, and with --host
    so are the calls of C and C++ programs.

    \b
    Examples:
      kargs check kernels/ --device h200.json --format sarif -o kargs.sarif
      kargs check kernels/ --host src/ -p build
      kargs check blur.cl --kernel blur --global 640,480 --local 16,16
    """
    scope = Scope(kernel, global_size, local_size, global_offset).validated()
    selection = Selection.of(select, ignore)
    host = None
    if host_paths or build_folder:
        from kargs.inputs.host_files import HostInputs
        from kargs.inputs.host_options import validate

        options = tuple(option for text in host_options for option in validate(text))
        host = HostInputs(host_paths, options, build_folder, unresolved)
    elif host_options or unresolved:
        raise click.UsageError("--host-options and --unresolved need --host.")
    elif not paths:
        raise click.MissingParameter(param_type="argument", param_hint="'PATH...'")
    Report(output_format, output, strict).run(
        batch,
        lambda findings: check(batch, paths, findings, scope, selection, host),
        by_cause=not show_all,
    )
