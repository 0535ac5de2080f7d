"""`kargs bindgen`"""

import os
import re
from collections.abc import Iterable

import click

from kargs.bindings import LANGUAGES, generate
from kargs.commands import console, shared
from kargs.commands.inputs import Inputs
from kargs.errors import BuildError, UsageError
from kargs.inputs.kernel_globs import chosen, unmatched
from kargs.model import Diagnostic


@click.command("bindgen", cls=shared.ReadingCommand)
@shared.paths_argument()
@click.option(
    "--lang",
    "language",
    type=click.Choice(LANGUAGES),
    required=True,
    help="The host's language; c serves C++ too.",
)
@click.option("--prefix", default="", metavar="TEXT", help="Put TEXT before each generated name.")
@shared.kernel_option
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the -o file is stale.")
@click.option(
    "--depfile",
    metavar="FILE",
    type=click.Path(),
    help="List what -o depends on, for a build tool.",
)
@shared.output_option
def command(
    inputs: Inputs,
    paths: tuple[str, ...],
    language: str,
    prefix: str,
    kernel: tuple[str, ...],
    check: bool,
    depfile: str | None,
    output: str | None,
) -> None:
    """Write host code with the kernels' structs and typed arguments.

    Give the build options that the host gives the driver. The output needs no kargs to run.

    \b
    Examples:
      kargs bindgen ray.cl --lang c -o ray.h --depfile ray.d
      kargs bindgen kernels/ -DREAL=double --lang python -o kernels.py --check
    """
    if (check or depfile) and output in (None, "-"):
        raise UsageError(f"{'--check' if check else '--depfile'} needs -o FILE")
    programs = inputs.programs(paths)
    if unknown := unmatched(kernel, {each.name for p in programs for each in p.kernels}):
        raise BuildError(unknown)
    programs = [chosen(program, kernel) for program in programs]
    text, unknowns = generate(programs, language, prefix)
    inputs.report(unknowns)
    if not any(program.kernels for program in programs):
        inputs.report([Diagnostic("warning", "no-kernels", "the input defines no kernels")])
    if output is None or output == "-":
        console.deliver(text.encode(), None)  # source code is UTF-8 in any locale
    elif check:
        inputs.report(_staleness(output, text))
    else:
        if depfile:
            if os.path.realpath(depfile) == os.path.realpath(output):
                raise UsageError(f"writing {depfile} would overwrite the other output")
            console.deliver(_rules(output, inputs.files_read), depfile)
        console.deliver(text, output)
    raise click.exceptions.Exit(inputs.status)


def _staleness(path: str, text: str) -> list[Diagnostic]:
    try:
        # A checkout may have changed the line ends.
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            if file.read(len(text) + 1) == text:
                return []
        message = "is stale: it differs from what the source gives now"
    except FileNotFoundError:
        message = "is stale: it does not exist"
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return [Diagnostic("error", "stale", message, path, hint="run this command without --check")]


def _rules(target: str, files: Iterable[str]) -> bytes:
    """As `cc -MD -MP` writes them: the empty rules let make go on when an include is deleted."""
    names = [_escaped(name) for name in files]
    rule = " \\\n  ".join([f"{_escaped(target)}:", *names])
    return os.fsencode("\n\n".join([rule, *(f"{name}:" for name in names)]) + "\n")


def _escaped(path: str) -> str:
    if "\n" in path:
        raise UsageError(f"a depfile cannot name {path!r}")
    return re.sub(r"(\\*)([ \t#]|:(?![\\/]))", r"\1\1\\\2", path).replace("$", "$$")
