"""The parts of a module as LLVM prints it. llvmlite gives no other way to reach metadata."""

import re
from collections.abc import Iterator
from functools import cached_property

from kargs import targets
from kargs.frozen import Frozen
from kargs.llvm import native
from kargs.llvm.text import NAME, Definition, definitions, unquoted
from kargs.model import AddressSpace, Build, Type
from kargs.readers import is_block_kernel
from kargs.type_names import split_list

_KERNEL_CONVENTION = r"\b(spir|amdgpu|ptx)_kernel\b"


class Function(Frozen):
    """A kernel as the module defines it."""

    name: str
    parameters: tuple[str, ...]
    written_parameters: tuple[str, ...] | None
    """As the text has them. Before LLVM 17, a pointer's type showed what it points to."""
    metadata: dict[str, list[str]]
    """The operands of each kind."""
    is_weak: bool
    attributes: dict[str, str]
    """Those whose names are in quotes, such as `"uniform-work-group-size"`."""


class Module:
    def __init__(self, parsed: native.Module) -> None:
        self._parsed, text = parsed, parsed.printed
        self._nodes = dict(re.findall(r"(?m)^!([-\w$.]+) = (?:distinct )?!\{(.*)\}$", text))
        self._split_nodes: dict[str, list[str]] = {}
        self._groups = {
            number: dict(re.findall(r'"([^"]*)"(?:="([^"]*)")?', attributes))
            for number, attributes in re.findall(r"(?m)^attributes #(\d+) = (.*)", text)
        }
        structs = re.findall(rf"(?m)^%({NAME}) = type (.*)", text)
        self._structs = {unquoted(name): body for name, body in structs}
        stated = dict(re.findall(r'(?m)^target (\w+) = "(.+)"$', text))
        self.target = targets.find(stated.get("triple"))
        self._layout = stated.get("datalayout") or (self.target and self.target.data_layout)
        self.build = Build(stated.get("triple"), self.pointer_bits(0), self._language())
        if "triple" not in stated and (convention := re.search(_KERNEL_CONVENTION, text)):
            # This gives the numbers of the address spaces, but not the width of a pointer.
            self.target = targets.of_calling_convention(convention[0])
        self.is_amdgpu = self.target is not None and self.target.is_amdgpu
        self.producer = " ".join(map(str, self._lists("llvm.ident")))

    def kernels(self) -> Iterator[Function]:
        listed = self._listed_kernels()
        written = self._typed_parameters()
        for function in definitions(self._parsed.printed, with_moved_bodies=False):
            name = function.name
            attached = re.findall(r'"[^"]*"| !([\w.]+) (!\d+)', function.suffix)
            metadata = {kind: self._operands(node) for kind, node in attached if kind}
            is_kernel = (
                re.search(_KERNEL_CONVENTION, function.prefix)
                or name in listed
                or "kernel_arg_addr_space" in metadata
            )
            if is_kernel and not is_block_kernel(name):
                yield Function(
                    name,
                    function.parameters,
                    written.get(name),
                    listed.get(name, {}) | metadata,
                    "weak" in function.prefix.split(),
                    self._attributes(function),
                )

    def pointer_bits(self, address_space: int) -> int | None:
        if not self._layout:
            return None
        stated = dict(re.findall(r"(?:^|-)p(\d*):(\d{1,3}):", self._layout))
        return int(stated.get(str(address_space)) or stated.get("") or stated.get("0") or 64)

    def pointer_type(self, number: int, space: AddressSpace | None = None) -> Type:
        """A pointer to an unknown type, in the address space that has this number."""
        bits = self.pointer_bits(number)
        size = bits and bits // 8
        return Type("pointer", None, size, size, address_space=space)

    def size_of(self, type_text: str) -> int | None:
        if not self._layout:
            return None
        return native.size_of(type_text, self.structs_reached(type_text), self._layout)

    def structs_reached(self, text: str) -> tuple[tuple[str, str], ...]:
        found: dict[str, str] = {}
        waiting = [text]
        while waiting:
            for name in map(unquoted, re.findall(rf"%({NAME})", waiting.pop())):
                if name in self._structs and name not in found:
                    found[name] = self._structs[name]
                    waiting.append(found[name])
        return tuple(found.items())

    @cached_property
    def may_hide_handles(self) -> bool:
        """Whether a pointer without attributes may stand for an image, sampler, pipe or queue."""
        text = self._parsed.printed
        if 'target("spirv.' in text:
            return False
        if clang := re.search(r"clang version ([0-9]{1,4})", self.producer):
            return int(clang[1]) < 17 or not self.target or self.target.handles is not None
        uses = r"ocl_(image|sampler|pipe|queue)|_pipe_|spirv_(Image|Sampler|Pipe)|enqueue_kernel"
        return "kargs" in self.producer or re.search(uses, text) is not None

    def _typed_parameters(self) -> dict[str, tuple[str, ...]]:
        text = self._parsed.written or ""
        if not re.search(r'\*[^"*]', text):  # Any star only ends a type's name in the metadata.
            return {}
        return {each.name: each.parameters for each in definitions(text, with_moved_bodies=False)}

    def _listed_kernels(self) -> dict[str, dict[str, list[str]]]:
        """SPIR 1.2 lists each kernel with its nodes, whose first operand is their kind."""
        kernels = {}
        for function, *nodes in filter(None, self._lists("opencl.kernels")):
            if name := re.search(rf"@({NAME})$", function):
                parts = filter(None, map(self._operands, nodes))
                kernels[unquoted(name[1])] = {str(string(kind)): rest for kind, *rest in parts}
        return kernels

    def _attributes(self, function: Definition) -> dict[str, str]:
        group = re.search(r" #(\d+)", function.suffix)
        return self._groups.get(group[1], {}) if group else {}

    def _language(self) -> str | None:
        for kind, prefix in (("opencl.cxx.version", "CLC++"), ("opencl.ocl.version", "CL")):
            # A linked module may list several versions, and its language is then unknown.
            versions = {tuple(map(integer, operands)) for operands in self._lists(kind)}
            match list(versions):
                case [(int(major), int(minor))] if major:
                    return f"{prefix}{major}" if major > 2000 else f"{prefix}{major}.{minor}"
        return None

    def _lists(self, named_node: str) -> list[list[str]]:
        return [self._operands(node) for node in self._operands(f"!{named_node}")]

    def _operands(self, reference: str) -> list[str]:
        if reference not in self._split_nodes:
            self._split_nodes[reference] = split_list(self._nodes.get(reference[1:], ""))
        return self._split_nodes[reference]


def integer(operand: str) -> int | None:
    """LLVM prints every integer as signed."""
    found = re.fullmatch(r"i(8|16|32|64) (-?[0-9]{1,20})", operand)
    return int(found[2]) % (1 << int(found[1])) if found else None


def string(operand: str) -> str | None:
    return unquoted(operand[1:]) if re.fullmatch(r'!"[^"]*"', operand) else None
