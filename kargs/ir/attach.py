"""Attaches metadata to the functions of a module's text, and leaves the rest as it is written."""

import re
from collections.abc import Mapping

from kargs.ir.metadata import Metadata
from kargs.ir.syntax import MetadataKinds, node_text
from kargs.llvm.text import ARGUMENT_LISTS, BODY_PREFIX, COMMENT, definitions

_NODE = r"(?m)^[ \t]*!(\d+)\s*=[ \t]*(.*?)\r?$"
_ATTACHMENT = rf'"[^"]*"|{COMMENT}|[ \t]*!(?P<kind>[-\w$.]+)\s*!(?:\d+|\{{(?:"[^"]*"|[^"}}])*\}})'


def attach(module: str, kernels: Mapping[str, Metadata]) -> str:
    """A kernel's `!kernel_arg_*` lists are replaced. Other attachments that it has are kept."""
    nodes, kinds = _Nodes(module), MetadataKinds()
    pieces, end = [], 0
    for function in definitions(module):
        metadata = kernels.get(function.name.removeprefix(BODY_PREFIX))
        if metadata is not None:
            metadata = {kind: metadata[kind] for kind in kinds.in_order(metadata)}
            pieces.append(module[end : function.body_start - len(function.suffix)])
            pieces.append(_suffix(function.suffix, metadata, nodes))
            end = function.body_start
    newline = "\r\n" if "\r\n" in module else "\n"
    pieces.append(module[end:] if module.endswith("\n") else module[end:] + newline)
    return "".join(pieces + [line + newline for line in nodes.added])


class _Nodes:
    """The module's nodes, of which an equal one is used again."""

    def __init__(self, module: str) -> None:
        self.added: list[str] = []
        self._numbers = {text: int(number) for number, text in re.findall(_NODE, module)}
        self._next = max(map(int, re.findall(r"!(\d+)\s*=", module)), default=-1) + 1

    def number(self, text: str) -> int:
        if text not in self._numbers:
            self._numbers[text] = self._next
            self.added.append(f"!{self._next} = {text}")
            self._next += 1
        return self._numbers[text]


def _suffix(written: str, metadata: Metadata, nodes: _Nodes) -> str:
    """What stands between a function's parameters and its body, with the metadata added."""
    replaced = {f"kernel_arg_{suffix}" for suffix in ARGUMENT_LISTS}
    rest = re.sub(_ATTACHMENT, lambda each: "" if each["kind"] in replaced else each[0], written)
    others = [each for each in re.finditer(_ATTACHMENT, rest) if each["kind"]]
    kept = {each["kind"] for each in others}
    added = "".join(
        f" !{kind} !{nodes.number(node_text(operands))}"
        for kind, operands in metadata.items()
        if kind not in kept
    )
    # Clang puts a kernel's metadata after `!dbg`, and before any other attachment.
    place = next((each.start() for each in others if each["kind"] != "dbg"), len(rest.rstrip(" ")))
    return rest[:place] + added + rest[place:]
