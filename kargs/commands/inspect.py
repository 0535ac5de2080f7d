"""`kargs inspect`"""

import os
import sys
from typing import TYPE_CHECKING

import click

from kargs.commands import console, shared
from kargs.manifest import document
from kargs.operations.batch import Batch
from kargs.operations.findings import SignatureFindings
from kargs.operations.inspect import inspect
from kargs.operations.listing import ManifestEntry, Tables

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
@click.option(
    "--interface", is_flag=True, help="A manifest that changes only when the interface does."
)
@shared.kernel_option
@click.option("--layout", is_flag=True, help="Draw the structs, unions and enums too.")
@click.option("--memory", is_flag=True, help="Compile bodies, to count __local variables.")
@click.option(
    "--usage", is_flag=True, help="Compile bodies, to see which buffers are read or written."
)
@shared.output_option
def command(
    batch: Batch,
    paths: tuple[str, ...],
    output_format: str,
    interface: bool,
    kernel: tuple[str, ...],
    layout: bool,
    memory: bool,
    usage: bool,
    output: str | None,
) -> None:
    """Show each kernel's arguments.

    A PATH is a source file, a folder of them, - for stdin, a compiled module (.ll, .bc, .spv) or
    a manifest.

    \b
    Examples:
      kargs inspect ray.cl --layout
      kargs inspect blur.cl --usage
      kargs inspect kernels/ -DREAL=float --interface -o kernels.json
    """
    findings, to_file = SignatureFindings(console.show), shared.is_file(output)
    if output_format == "json" or interface:
        entry = ManifestEntry(interface, usage)
        pieces = document(inspect(batch, paths, entry, findings, kernel, memory, usage))
    else:
        tables = Tables(None if to_file else _terminal(), layout, memory)
        texts = filter(None, inspect(batch, paths, tables, findings, kernel, memory, usage))
        pieces = (f"\n{text}" if index else text for index, text in enumerate(texts))
    if to_file:
        whole = "".join(pieces)
        if not findings.has_errors:
            shared.deliver(batch, whole, output)
    else:
        for piece in pieces:
            console.write(piece)
    shared.finish(batch, findings.has_errors)


def _terminal() -> "Terminal | None":
    if not console.is_terminal(sys.stdout):
        return None
    from shutil import get_terminal_size

    from kargs.display.grid import Terminal

    unicode = sys.stdout.encoding.lower().startswith("utf")
    return Terminal(get_terminal_size().columns, not os.environ.get("NO_COLOR"), unicode)
