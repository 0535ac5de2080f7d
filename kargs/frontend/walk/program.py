"""A program, with what its bodies show added."""

from collections.abc import Sequence

from kargs.frontend.parsed import Parsed
from kargs.frontend.walk.graph import Graph
from kargs.frozen import replace
from kargs.libclang.handles import Cursor
from kargs.model import Program


def with_bodies(
    program: Program, parsed: Parsed, definitions: Sequence[Cursor], cxx: bool, usage: bool
) -> Program:
    """The parse must be a full one. `definitions` are those of the program's kernels."""
    graph = Graph(parsed, definitions, cxx)
    sizes = zip(program.kernels, graph.local_memory(), strict=True)
    kernels = [replace(kernel, local_memory=size) for kernel, size in sizes]
    bodies = graph.bodies([kernel.name for kernel in kernels])
    if any(function.definition == "missing" for function in bodies.functions):
        from kargs.frontend.walk.dead_calls import with_removals

        bodies = with_removals(bodies, graph, cxx)
    if usage:
        from kargs.frontend.walk.usage import with_usage

        kernels = with_usage(parsed, graph, kernels, program.records, cxx)
    return replace(program, kernels=tuple(kernels), bodies=bodies)
