"""llvmlite.ir, taught what it lacks and made to print as LLVM does.

Left alone it quotes every name, pads nodes with spaces and puts commas between attachments. LLVM
rejects the last, and FileCheck patterns written for Clang miss the others.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import TypeAlias

from llvmlite import ir

from kargs.frozen import Frozen
from kargs.llvm.text import identifier, quoted


class Poison(Frozen):
    """A metadata operand that is there only for its type."""

    type: str


Operand: TypeAlias = str | int | Poison


class Parameter(Frozen):
    declaration: str
    """Its type and attributes."""
    name: str | None


def node_text(operands: Sequence[Operand]) -> str:
    return f"!{{{', '.join(map(_operand_text, operands))}}}"


def _operand_text(value: Operand) -> str:
    if isinstance(value, str):
        return f"!{quoted(value)}"
    if isinstance(value, Poison):
        return f"{value.type} poison"
    return f"i32 {value - (value >> 31 << 32)}"  # LLVM prints every integer as signed.


class MetadataKinds:
    """LLVM prints a function's attachments in the order in which it first met their kinds."""

    def __init__(self) -> None:
        self._ranks: dict[str, int] = {}

    def in_order(self, kinds: Iterable[str]) -> list[str]:
        return sorted(kinds, key=lambda kind: self._ranks.setdefault(kind, len(self._ranks)))


class SpelledType(ir.Type):
    """A type for which llvmlite has no class, or which it prints otherwise than LLVM."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


class Node(ir.MDValue):
    def descr(self, buf: list[str]) -> None:
        buf.append(node_text(self.operands))


class Module(ir.Module):
    def __init__(self, name: str, comment: str) -> None:
        super().__init__(name, ir.Context())  # The default context is shared by the process.
        self.struct_bodies: dict[str, str] = {}
        self._comment = comment
        self._kernels: list[str] = []
        self._attribute_groups: dict[str, int] = {}
        self._kinds = MetadataKinds()
        self._nodes: dict[tuple[Operand, ...], Node] = {}
        self._struct_numbers = count()

    def new_struct(self, name: str) -> str:
        """A reference that no other struct has. The caller gives it its entry's body."""
        reference = f"%{identifier(name)}"
        while reference in self.struct_bodies:
            reference = f"%{identifier(f'{name}.{next(self._struct_numbers)}')}"
        self.struct_bodies[reference] = "opaque"
        return reference

    def node(self, operands: Sequence[Operand]) -> Node:
        """Equal nodes are one node, as in LLVM."""
        key = tuple(operands)
        if key not in self._nodes:
            self._nodes[key] = Node(self, key, str(len(self._nodes)))
        return self._nodes[key]

    def add_empty_kernel(
        self,
        prefix: str,
        name: str,
        parameters: Sequence[Parameter],
        attributes: str,
        metadata: Mapping[str, Sequence[Operand]],
    ) -> None:
        unnamed = count()
        listed = ", ".join(
            f"{each.declaration} %{identifier(each.name) if each.name else next(unnamed)}"
            for each in parameters
        )
        group = self._attribute_groups.setdefault(attributes, len(self._attribute_groups))
        head = f"define {prefix} void @{identifier(name)}({listed}) #{group}"
        for kind in self._kinds.in_order(metadata):
            head += f" !{kind} {self.node(metadata[kind]).get_reference()}"
        self._kernels.append(f"{head} {{\n  ret void\n}}")

    def __str__(self) -> str:
        head = [
            f"; {self._comment}",
            f"source_filename = {quoted(self.name)}",
            f"target datalayout = {quoted(self.data_layout)}",
            f"target triple = {quoted(self.triple)}",
        ]
        types = [f"{reference} = type {body}" for reference, body in self.struct_bodies.items()]
        groups = [f"attributes #{n} = {{ {text} }}" for text, n in self._attribute_groups.items()]
        named = [
            f"!{name} = !{{{', '.join(node.get_reference() for node in nodes.operands)}}}"
            for name, nodes in self.namedmetadata.items()
        ]
        nodes = [str(node) for node in self.metadata]
        parts = [head, types, *([kernel] for kernel in self._kernels), groups, named, nodes]
        return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"
