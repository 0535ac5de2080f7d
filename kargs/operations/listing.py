"""A program as `inspect` prints it. This runs in workers, so that it too uses every core."""

from typing import TYPE_CHECKING

from kargs.frozen import Frozen
from kargs.model import Program
from kargs.operations.inspect import forgiving_bodies
from kargs.text import printable

if TYPE_CHECKING:
    from kargs.display.grid import Terminal


class Tables(Frozen):
    terminal: "Terminal | None"
    layout: bool
    memory: bool

    def __call__(self, program: Program) -> str:
        from kargs.display.tables import program_tables

        text = program_tables(program, self.terminal, self.layout, self.memory)
        heading = f"program {program.name}" if program.name else None
        if program.string:
            heading = f"string {program.string} in {program.path}"
        return f"{printable(heading)}\n\n{text}" if text and heading else text


class ManifestEntry(Frozen):
    interface_only: bool
    usage: bool

    def __call__(self, program: Program) -> str:
        from kargs.manifest.write import program_json

        return program_json(forgiving_bodies(program), self.interface_only, self.usage)
