"""`kargs inspect`"""

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from kargs.commands import console, shared
from kargs.commands.inputs import Inputs
from kargs.display.view import View
from kargs.inputs.kernel_globs import unmatched
from kargs.inputs.request import Failure
from kargs.manifest import document
from kargs.read import programs_of

if TYPE_CHECKING:
    from kargs.display.grid import Terminal


@click.command("inspect", cls=shared.ReadingCommand)
@shared.paths_argument()
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "text", "json"]),
    default="table",
    help="Tables (also called text), or the manifest.",
)
@shared.kernel_option
@click.option("--layout", is_flag=True, help="Draw the structs, unions and enums too.")
@click.option("--memory", is_flag=True, help="Compile bodies, to count __local variables.")
@shared.output_option
def command(
    inputs: Inputs,
    paths: tuple[str, ...],
    output_format: str,
    kernel: tuple[str, ...],
    layout: bool,
    memory: bool,
    output: str | None,
) -> None:
    """Show each kernel's arguments.

    A PATH is a source file, a folder of them, - for stdin, a compiled module (.ll, .bc, .spv) or
    a manifest.

    \b
    Examples:
      kargs inspect ray.cl --layout
      kargs inspect kernels/ -DREAL=float --format json -o kernels.json
    """
    to_file, as_json = output not in (None, "-"), output_format == "json"
    terminal = None if to_file or as_json else _terminal()
    texts = _texts(inputs, paths, View(as_json, kernel, layout, memory, terminal))
    if as_json:
        pieces = document(texts)
    else:
        pieces = ("\n" * bool(index) + text for index, text in enumerate(filter(None, texts)))
    if to_file:
        whole = "".join(pieces)
        if not inputs.status:
            console.deliver(whole, output)
    else:
        for piece in pieces:
            console.write(piece)
    raise click.exceptions.Exit(inputs.status)


def _texts(inputs: Inputs, paths: tuple[str, ...], view: View) -> Iterator[str]:
    names = set[str]()
    for request, result in inputs.run(view.read, paths, bodies=view.memory):
        if isinstance(result, Failure):
            result = list(map(view.show, programs_of(request, result)))
        for shown in result:
            inputs.note_includes(request, shown.includes)
            inputs.report(shown.diagnostics, request)
            if not shown.kernel_names and all(d.severity != "error" for d in shown.diagnostics):
                inputs.report([console.no_kernels(request.path)])
            names.update(shown.kernel_names if view.patterns else ())
            yield shown.text
    if not inputs.status:
        inputs.report(unmatched(view.patterns, names))


def _terminal() -> "Terminal | None":
    if not console.is_terminal(sys.stdout):
        return None
    from shutil import get_terminal_size

    from kargs.display.grid import Terminal

    unicode = sys.stdout.encoding.lower().startswith("utf")
    return Terminal(get_terminal_size().columns, not os.environ.get("NO_COLOR"), unicode)
