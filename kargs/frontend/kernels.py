"""The kernels that a parse defines, and the records that they reach."""

from collections.abc import Sequence

from kargs.frontend.arguments import ArgumentReader
from kargs.frontend.attributes import Operands, with_attributes
from kargs.frontend.codegen import with_codegen
from kargs.frontend.entry_points import EntryPoint, entry_points
from kargs.frontend.hidden_names import with_probed_type_names
from kargs.frontend.layouts import TypeReader
from kargs.frontend.parsed import Parsed
from kargs.frontend.probes import Prober
from kargs.libclang.handles import Cursor
from kargs.model import Kernel, Record


def read_kernels(
    parsed: Parsed, prober: Prober, cxx: bool
) -> tuple[tuple[Kernel, ...], dict[str, Record], list[Cursor]]:
    """The kernels, their records, and the definition of each kernel."""
    type_reader = TypeReader(parsed)
    argument_reader = ArgumentReader(parsed, type_reader)
    entries = list(entry_points(parsed, cxx))
    kernels = [
        Kernel(
            entry.name,
            argument_reader.of(entry),
            location=parsed.location(entry.cursor),
            unread_branch=type_reader.branches.in_signature(entry.cursor),
        )
        for entry in entries
    ]
    kernels = with_probed_type_names(kernels, entries, prober)
    annotated = _annotated(kernels, entries, prober)
    return annotated, type_reader.records(), [entry.cursor for entry in entries]


def _annotated(
    kernels: Sequence[Kernel], entries: Sequence[EntryPoint], prober: Prober
) -> tuple[Kernel, ...]:
    """A first pass collects the operands that are expressions, so that one parse evaluates all."""
    operands = Operands()

    def annotate_all() -> tuple[Kernel, ...]:
        return tuple(
            with_codegen(with_attributes(kernel, entry, operands), entry, operands)
            for kernel, entry in zip(kernels, entries, strict=True)
        )

    first_pass = annotate_all()
    return annotate_all() if operands.ask_clang(prober) else first_pass
