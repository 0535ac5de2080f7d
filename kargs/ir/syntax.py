"""llvmlite.ir, taught what it lacks and made to print as LLVM does.

Left alone it quotes every name, pads nodes with spaces and puts commas between attachments. LLVM
rejects the last, and FileCheck patterns written for Clang miss the others.
"""

import re
from collections.abc import Sequence
from typing import TypeAlias

from llvmlite import ir

Operand: TypeAlias = str | int | ir.Constant


def quoted(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return '"' + re.sub(rb"[^ !#-\[\]-~]", lambda byte: b"\\%02X" % byte[0][0], data).decode() + '"'


def identifier(name: str) -> str:
    return name if re.fullmatch(r"[-a-zA-Z._][-a-zA-Z._0-9]*", name) else quoted(name)


class TargetType(ir.Type):
    def __init__(self, name: str, *parameters: object) -> None:
        self._text = f"target({', '.join([quoted(name), *map(str, parameters)])})"

    def _to_string(self) -> str:
        return self._text


class Struct(ir.IdentifiedStructType):
    def __init__(self, module: ir.Module, name: str) -> None:
        super().__init__(module.context, module.context.scope.register(name, deduplicate=True))
        module.context.identified_types[self.name] = self

    def _to_string(self) -> str:
        return f"%{identifier(self.name)}"

    def structure_repr(self) -> str:
        body = f"{{ {', '.join(map(str, self.elements))} }}" if self.elements else "{}"
        return f"<{body}>" if self.packed else body


class Poison(ir.Constant):
    def _get_reference(self) -> str:
        return "poison"


class _Node(ir.MDValue):
    def descr(self, buf: list[str]) -> None:
        buf.append(f"!{{{', '.join(map(_operand, self.operands))}}}")


def _operand(value: Operand) -> str:
    if isinstance(value, str):
        return f"!{quoted(value)}"
    return f"i32 {value - (value >> 31 << 32)}" if isinstance(value, int) else str(value)


class Module(ir.Module):
    def __init__(self, name: str, comment: str) -> None:
        super().__init__(name, ir.Context())  # the default context is shared by the process
        self.attribute_groups: dict[str, int] = {}
        self._comment = comment
        self._nodes: dict[tuple[Operand, ...], _Node] = {}

    def node(self, operands: Sequence[Operand]) -> ir.MDValue:
        """Equal nodes are one node, as in LLVM."""
        key = tuple(operands)
        if key not in self._nodes:
            self._nodes[key] = _Node(self, key, str(len(self._nodes)))
        return self._nodes[key]

    def __str__(self) -> str:
        head = [
            f"; {self._comment}",
            f"source_filename = {quoted(self.name)}",
            f"target datalayout = {quoted(self.data_layout)}",
            f"target triple = {quoted(self.triple)}",
        ]
        types = [struct.get_declaration() for struct in self.get_identified_types().values()]
        groups = [f"attributes #{n} = {{ {text} }}" for text, n in self.attribute_groups.items()]
        named = [
            f"!{name} = !{{{', '.join(node.get_reference() for node in nodes.operands)}}}"
            for name, nodes in self.namedmetadata.items()
        ]
        functions = ([str(function)] for function in self.functions)
        parts = [head, types, *functions, groups, named, [str(node) for node in self.metadata]]
        return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


class EmptyKernel(ir.Function):
    """A `spir_kernel` that only returns. Each parameter is a type, its attributes and a name."""

    def __init__(
        self,
        module: Module,
        name: str,
        parameters: Sequence[tuple[ir.Type, str, str]],
        attributes: str,
    ) -> None:
        super().__init__(module, ir.FunctionType(ir.VoidType(), [p[0] for p in parameters]), name)
        self._parameters = parameters
        self._group = module.attribute_groups.setdefault(attributes, len(module.attribute_groups))

    def attach(self, kind: str, operands: Sequence[Operand]) -> None:
        self.set_metadata(kind, self.module.node(operands))

    def __str__(self) -> str:
        unnamed = iter(range(len(self._parameters)))
        parameters = ", ".join(
            f"{kind}{attributes} %{identifier(name) if name else next(unnamed)}"
            for kind, attributes, name in self._parameters
        )
        attached = "".join(f" !{kind} {n.get_reference()}" for kind, n in self.metadata.items())
        name = identifier(self.name)
        head = f"define dso_local spir_kernel void @{name}({parameters}) #{self._group}{attached}"
        return f"{head} {{\n  ret void\n}}"
