"""The LLVM type and attributes that Clang gives a kernel's parameter on spir and spir64."""

import re
from typing import NamedTuple

from llvmlite import ir

from kargs.errors import KargsError
from kargs.ir.syntax import Module, Struct, TargetType
from kargs.model import ADDRESS_SPACES, Argument, Field, Program, Record, Type

_FLOATS = {2: ir.HalfType(), 4: ir.FloatType(), 8: ir.DoubleType()}
_ACCESS = {"read_only": 0, "write_only": 1, "read_write": 2}
_FINITE_MATH = {"-cl-finite-math-only", "-cl-fast-relaxed-math"}
_BYTE = ir.IntType(8)


class Lowered(NamedTuple):
    type: ir.Type
    size: int
    align: int
    """LLVM's own, which knows nothing of `aligned` attributes."""


class Lowering:
    """Lowers one program's types. Raises `KargsError` where the program does not say enough."""

    def __init__(self, module: Module, program: Program) -> None:
        self._module, self._records = module, program.records
        self._finite_math = not _FINITE_MATH.isdisjoint(program.build.options or ())
        self._structs: dict[str, Lowered] = {}

    def parameter(self, argument: Argument) -> tuple[ir.Type, str]:
        described = argument.type
        if described is None:
            raise KargsError("its type is not recorded")
        if argument.kind in ("buffer", "local"):
            space = ADDRESS_SPACES.index(argument.address_space)
            return ir.PointerType(addrspace=space), self._pointer_attributes(argument, described)
        if argument.kind != "value":
            return _handle(argument, described), ""
        lowered = self.lower(described).type
        if described.kind in ("struct", "union"):
            return (
                ir.PointerType(),
                f" noundef byval({lowered}) align {self._natural_align(described)}",
            )
        integer = described.element if described.kind == "enum" else described
        if integer and integer.kind == "integer" and (integer.size or 4) < 4:
            return lowered, " noundef signext" if integer.signed else " noundef zeroext"
        is_float = (described.element or described).kind == "float"
        return lowered, " noundef" + " nofpclass(nan inf)" * (is_float and self._finite_math)

    def _pointer_attributes(self, argument: Argument, pointer: Type) -> str:
        text = " noalias noundef" if "restrict" in (argument.type_qualifiers or ()) else " noundef"
        if (pointee := pointer.element) and pointee.size is not None and pointee.align:
            text += f" align {self._natural_align(pointee)}"
            if pointer.kind == "reference":
                text += f" dereferenceable({pointee.size})"
        return text

    def _natural_align(self, described: Type) -> int | None:
        """A parameter has its canonical type's alignment, whatever a typedef asks."""
        if described.kind == "array" and described.element:
            return self._natural_align(described.element)
        if record := self._records.get(described.record or ""):
            return record.align
        is_plain = described.kind in ("integer", "float", "vector", "pointer")
        return described.size if is_plain else described.align

    def lower(self, described: Type) -> Lowered:
        kind, element, size = described.kind, described.element, described.size or 0
        if kind == "array" and element:
            inner, length = self.lower(element), described.length or 0
            return Lowered(ir.ArrayType(inner.type, length), inner.size * length, inner.align)
        if kind in ("struct", "union") and described.name in self._records:
            return self._struct(str(described.name))
        if kind in ("enum", "atomic") and element:
            return self.lower(element)
        if kind == "vector" and element:
            return Lowered(ir.VectorType(self.lower(element).type, described.length), size, size)
        if kind in ("integer", "bool") and size:
            return Lowered(ir.IntType(8 * size), size, size)
        if kind == "float" and size in _FLOATS:
            return Lowered(_FLOATS[size], size, size)
        if kind in ("pointer", "reference") and described.address_space:
            space = ADDRESS_SPACES.index(described.address_space)
            return Lowered(ir.PointerType(addrspace=space), size, size)
        raise KargsError(f"the LLVM type of '{described}' is not known")

    def _struct(self, key: str) -> Lowered:
        if key not in self._structs:
            record = self._records[key]
            if record.size is None:
                raise KargsError(f"the layout of '{key}' is not recorded")
            name = "anon" if "." in key else re.sub(r"<.*>$", "", key)
            struct = Struct(self._module, f"{record.kind}.{name}")
            members = self._members(record)
            if record.kind == "union" and members:  # stored as its most aligned, largest member
                members = [max(members, key=lambda member: (member[1].align, member[1].size))]
            self._structs[key] = _filled(struct, members, record.size)
        return self._structs[key]

    def _members(self, record: Record) -> list[tuple[int, Lowered]]:
        """Bit-fields, empty records and a base whose tail is reused are left to the padding."""
        fields = [f for f in record.fields if not f.bits and not self._is_empty(f)]
        ends = [field.offset for field in fields[1:] if record.kind != "union"]
        ends += [record.size or 0] * (len(fields) - len(ends))
        return [
            (field.offset, self.lower(field.type))
            for field, end in zip(fields, ends, strict=True)
            if field.offset + (field.size or 0) <= end
        ]

    def _is_empty(self, field: Field) -> bool:
        record = self._records.get(field.type.record or "")
        return (
            record is not None and record.kind != "enum" and all(map(self._is_empty, record.fields))
        )


def _filled(struct: Struct, members: list[tuple[int, Lowered]], size: int) -> Lowered:
    """Clang packs a struct that LLVM would lay out otherwise, and pads only where it must."""
    align = max((member.align for _, member in members), default=1)
    struct.packed = bool(size % align) or any(offset % member.align for offset, member in members)
    elements, end = [], 0
    # Clang measures the tail with an integer of the struct's alignment, which stops at 8 here.
    for offset, member in [*members, (size, Lowered(None, 0, min(align, 8)))]:
        step = 1 if struct.packed else member.align
        if offset != -(-end // step) * step:
            elements.append(_BYTE if offset - end == 1 else ir.ArrayType(_BYTE, offset - end))
        elements.append(member.type)
        end = offset + member.size
    struct.set_body(*elements[:-1])
    return Lowered(struct, size, 1 if struct.packed else align)


def _handle(argument: Argument, described: Type) -> ir.Type:
    if argument.kind in ("sampler", "queue"):
        return TargetType(f"spirv.{argument.kind.title()}")
    if argument.access not in _ACCESS:
        raise KargsError("its access is not recorded")
    if argument.kind == "pipe":
        return TargetType("spirv.Pipe", _ACCESS[argument.access])
    # The operands of SPIR-V's OpTypeImage; OpenCL leaves Sampled and Format at 0.
    name = str(described.name)
    dimension = 5 if "buffer" in name else 0 if "1d" in name else 1 if "2d" in name else 2
    depth, arrayed, multisampled = (int(word in name) for word in ("depth", "array", "msaa"))
    operands = dimension, depth, arrayed, multisampled, 0, 0, _ACCESS[argument.access]
    return TargetType("spirv.Image", ir.VoidType(), *operands)
