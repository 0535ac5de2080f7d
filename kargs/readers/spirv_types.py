"""SPIR-V's types, as far as they can be believed.

Its integers have no sign, and Clang's back end makes up what pointers point to.
"""

from typing import NamedTuple

from kargs.model import Access, AddressSpace, Type, TypeKind, built_in_type
from kargs.readers.spirv_module import Decoration, Module, Op, Words, string

_STORAGE_CLASSES: dict[int, AddressSpace] = {
    0: "constant", 4: "local", 5: "global", 7: "private", 8: "generic",
    5936: "global_device", 5937: "global_host",
}  # fmt: skip
ACCESS: dict[int, Access] = {0: "read_only", 1: "write_only", 2: "read_write"}
_DIMENSIONS = {0: "1d", 1: "2d", 2: "3d", 5: "1d_buffer"}
_FLOATS = {16: "half", 32: "float", 64: "double"}
_POINTERS = (Op.TypePointer, Op.TypeForwardPointer, Op.TypeUntypedPointerKHR)


class Described(NamedTuple):
    type: Type
    access: Access | None = "none"
    pointee_id: int | None = None


UNKNOWN = Described(Type("other"))


def describe_types(module: Module, address_bits: int) -> dict[int, Described]:
    known: dict[int, Described] = {}

    def type_of(type_id: int) -> Type:
        return known.get(type_id, UNKNOWN).type

    for op, (result, *operands) in module.types:
        if op in _POINTERS:
            width, space = address_bits // 8, _STORAGE_CLASSES.get(operands[0])
            pointer = Type("pointer", None, width, width, address_space=space)
            known[result] = Described(pointer, pointee_id=operands[1] if operands[1:] else None)
        elif op == Op.TypeImage:
            known[result] = image(operands)
        elif op == Op.TypePipe:
            known[result] = Described(Type("pipe"), ACCESS.get(operands[0]))
        elif op == Op.TypeSampler:
            known[result] = Described(Type("sampler", "sampler_t"))
        elif op == Op.TypeQueue:
            known[result] = Described(Type("queue", "queue_t"))
        elif op == Op.TypeInt and operands[0] in (8, 16, 32, 64):
            known[result] = Described(Type("integer", None, operands[0] // 8, operands[0] // 8))
        elif op == Op.TypeFloat and len(operands) == 1:  # A second operand is another encoding.
            known[result] = Described(built_in_type(_FLOATS.get(operands[0], "")) or UNKNOWN.type)
        elif op == Op.TypeVector:
            known[result] = Described(_vector(type_of(operands[0]), operands[1]))
        elif op == Op.TypeArray:
            length = module.constants.get(operands[1])
            known[result] = Described(_array(type_of(operands[0]), length))
        elif op == Op.TypeStruct:
            packed = bool(module.decorations(result, Decoration.CPacked))
            name = string(module.names.get(result, ()))
            known[result] = Described(_struct(name, list(map(type_of, operands)), packed))
    return known


def image(operands: Words) -> Described:
    _, dimension, depth, arrayed, multisampled, _, _, *access = operands
    parts = {"_array": arrayed, "_msaa": multisampled, "_depth": depth}
    suffix = "".join(part for part, flag in parts.items() if flag == 1)
    name = f"image{_DIMENSIONS[dimension]}{suffix}_t" if dimension in _DIMENSIONS else None
    return Described(Type("image", name), ACCESS.get(access[0]) if access else None)


def _vector(lane: Type, lanes: int) -> Type:
    if lane.kind not in ("integer", "float") or not lane.size or lanes not in (2, 3, 4, 8, 16):
        return UNKNOWN.type
    size = lane.size * (4 if lanes == 3 else lanes)
    name = lane.name and f"{lane.name}{lanes}"
    return Type("vector", name, size, size, element=lane, length=lanes)


def _array(element: Type, length: int | None) -> Type:
    """Only a struct holds one, so only its room matters."""
    if element.size is None or length is None or element.size * length >> 64:
        return UNKNOWN.type
    return Type("other", None, element.size * length, element.align)


def _struct(name: str, members: list[Type], packed: bool) -> Type:
    """Laid out as OpenCL C does it. Clang has made members of any other padding."""
    kind: TypeKind = "union" if name.startswith("union.") else "struct"
    end, align = 0, 1
    for member in members:
        if member.size is None or member.align is None or end >> 64:
            return Type(kind)
        step = 1 if packed else member.align
        end, align = end + -end % step + member.size, max(align, step)
    return Type(kind, None, end + -end % align, align)
