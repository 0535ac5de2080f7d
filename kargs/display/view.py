"""What `inspect` prints of a request. Made in the worker, so that it too uses every core."""

from typing import TYPE_CHECKING, NamedTuple

from kargs.frozen import replace
from kargs.inputs.kernel_globs import chosen
from kargs.inputs.request import Request
from kargs.model import Diagnostic, Program
from kargs.read import read
from kargs.text import printable

if TYPE_CHECKING:
    from kargs.display.grid import Terminal


class Shown(NamedTuple):
    text: str
    diagnostics: tuple[Diagnostic, ...]
    kernel_names: tuple[str, ...]
    """Of all its kernels, shown or not."""
    includes: tuple[str, ...]


class View(NamedTuple):
    as_json: bool
    patterns: tuple[str, ...] = ()
    layout: bool = False
    memory: bool = False
    terminal: "Terminal | None" = None

    def read(self, request: Request) -> list[Shown]:
        return [self.show(program) for program in read(request)]

    def show(self, program: Program) -> Shown:
        names = tuple(kernel.name for kernel in program.kernels)
        program = chosen(program, self.patterns)
        if names and program.errors:  # in bodies, which cost only the count of local memory
            first = program.errors[0]
            message = f"local memory is unknown after this error in a body: {first.message}"
            program = replace(
                program, diagnostics=(replace(first, severity="warning", message=message),)
            )
        if self.as_json:
            from kargs.manifest.write import program_json

            text = program_json(program)
        else:
            from kargs.display.tables import program_tables

            text = program_tables(program, self.terminal, self.layout, self.memory)
            if text and program.name:
                text = f"program {printable(program.name)}\n\n{text}"
        return Shown(text, program.diagnostics, names, (program.path, *program.includes))
