"""What a kernel's LLVM parameter shows of its argument, without the metadata."""

import re

from kargs import targets
from kargs.codegen import ArgumentCodegen
from kargs.frozen import Frozen, replace
from kargs.llvm.text import NAME
from kargs.model import SCALARS, Access, AddressSpace, Argument, ArgumentKind, Type, built_in_type
from kargs.readers import HANDLE_KINDS, spirv_types
from kargs.readers.llvm_module import Module

LANES = {"i8": "char", "i16": "short", "i32": "int", "i64": "long"}
_ACCESS: dict[str, Access] = {"ro": "read_only", "wo": "write_only", "rw": "read_write"}
_HANDLES: dict[str, ArgumentKind] = {kind: kind for kind in HANDLE_KINDS}
# Clang gives a pointer some of these, and a handle never gets one.
_POINTER_ATTRIBUTES = r"\b(noundef|align|noalias|nonnull|dereferenceable)\b"
_TYPE = rf"ptr( addrspace\(\d+\))?|target\(.*\)|[<\[{{].*[>\]}}]|%(?:{NAME})|\S+"
_BY_VALUE = r' by(?:val|ref)\(((?:"[^"]*"|[^"()]|\([^()]*\))*)\)'
# Handles point into these in SPIR before LLVM 17, and anywhere under -ffake-address-space-map.
_SPIR_HANDLE_SPACES = (0, 1, 2)
_UNKNOWN = Argument(None, None, None, None, None, None, None, None)
_PRIVATE = replace(_UNKNOWN, address_space="private", access="none", type_qualifiers=())


class Parameter(Frozen):
    declaration: str
    """Its type and attributes."""
    shown: Argument
    """What the declaration alone shows of the argument."""
    pointer_space: int | None = None
    """The number of a pointer's address space. None for any other type, and for `byval`."""

    @property
    def type_text(self) -> str:
        """Its type, with any attribute that says more of what is passed."""
        attribute = re.search(rf"{_BY_VALUE}| signext| zeroext", self.declaration)
        return _type_of(self.declaration) + (attribute[0] if attribute else "")


def read_parameter(printed: str, written: str, module: Module) -> Parameter:
    """`printed` is as LLVM prints it. `written` is as old text has it, with a typed pointer."""
    declaration = re.sub(rf" %(?:{NAME})$", "", printed)
    pointer = re.match(r"ptr\b(?: addrspace\(([0-9]{1,8})\))?", declaration)
    space = None
    if declaration.startswith("target("):
        shown = _target_type(declaration)
    elif pointer and not re.search(_BY_VALUE, declaration):
        space = int(pointer[1] or 0)
        shown = _typed_handle(written) or _pointer(declaration, written, space, module)
    else:
        described = _value_type(declaration, module)
        shown = replace(_PRIVATE, kind="value", size=described.size, type=described)
    codegen = ArgumentCodegen(parameter=declaration, structs=module.structs_reached(declaration))
    return Parameter(declaration, replace(shown, codegen=codegen), space)


def _type_of(declaration: str) -> str:
    found = re.match(_TYPE, declaration)
    return found[0] if found else ""


def _target_type(declaration: str) -> Argument:
    found = re.match(r'target\("spirv\.(\w+)"(.*?)\)', declaration)
    operands = [int(number) for number in re.findall(r", ([0-9]{1,10})", found[2])] if found else []
    return _spirv_handle(found[1] if found else "", operands)


def _spirv_handle(name: str, operands: list[int]) -> Argument:
    if name == "Image" and len(operands) >= 6:
        image = spirv_types.image([0, *operands])
        return _handle("image", image.type.name, image.access)
    access = spirv_types.ACCESS.get(operands[0]) if operands else None
    return _handle(_HANDLES.get(name.lower()), None, access)


def _typed_handle(written: str) -> Argument | None:
    """Before LLVM 17, a handle was a pointer to a struct that is named after it."""
    if found := re.match(r'%"?spirv\.([A-Za-z]+)([.\w]*)[^*]*\*(?![^%]*\*)', written):
        return _spirv_handle(
            found[1], [int(number) for number in re.findall(r"_([0-9]{1,10})", found[2])]
        )
    if found := re.match(r'%"?opencl\.(\w+?)(?:_(ro|wo|rw))?_t\b[^*]*\*(?![^%]*\*)', written):
        kind = "image" if found[1].startswith("image") else _HANDLES.get(found[1])
        return _handle(kind, f"{found[1]}_t", _ACCESS.get(found[2]))
    return None


def _handle(kind: ArgumentKind | None, image_name: str | None, access: Access | None) -> Argument:
    if kind == "sampler" or kind == "queue":
        return replace(_PRIVATE, kind=kind, base_type=f"{kind}_t", type=Type(kind, f"{kind}_t"))
    in_memory = replace(_UNKNOWN, kind=kind, address_space="global", access=access)
    if kind == "image":
        described = Type("image", image_name)
        return replace(in_memory, base_type=image_name, type_qualifiers=(), type=described)
    if kind == "pipe":
        return replace(in_memory, type_qualifiers=("pipe",), type=Type("pipe"))
    return _UNKNOWN


def _pointer(declaration: str, written: str, number: int, module: Module) -> Argument:
    target = module.target
    is_surely_pointer = "*" in written or re.search(_POINTER_ATTRIBUTES, declaration)
    own_spaces = target.handles.values() if target and target.handles else ()
    # On AMDGPU, a struct that holds only a pointer is passed as a bare pointer too.
    may_be_other = not target or target.is_amdgpu or number in (*own_spaces, *_SPIR_HANDLE_SPACES)
    if may_be_other and not is_surely_pointer and module.may_hide_handles:
        return _UNKNOWN
    space = address_space(number, target)
    described = module.pointer_type(number, space)
    kind = pointer_kind(space)
    return replace(_UNKNOWN, kind=kind, address_space=space, access="none", type=described)


def pointer_kind(space: AddressSpace | None) -> ArgumentKind | None:
    if space in (None, "private"):  # No host can give a pointer to private memory.
        return None
    return "local" if space == "local" else "buffer"


def address_space(number: int, target: targets.Target | None) -> AddressSpace | None:
    """None where the target gives one number to several, as a CPU does."""
    numbers = target.address_spaces if target else {}
    spaces = [space for space in numbers if numbers[space] == number]
    # global_device and global_host are parts of global.
    return spaces[0] if len({space.partition("_")[0] for space in spaces}) == 1 else None


def _value_type(declaration: str, module: Module) -> Type:
    by_value = re.search(_BY_VALUE, declaration)
    held = by_value[1] if by_value else _type_of(declaration)
    if held.startswith(("%", "{", "<{")):
        align = re.search(r" align ([0-9]{1,10})\b", declaration)
        struct = Type("struct", None, module.size_of(held), int(align[1]) if align else None)
        return replace(struct, kind="union") if re.match(r'%"?union\.', held) else struct
    described = number_type(held if by_value else declaration)
    if described is None:
        return Type("other", size=module.size_of(held))
    if module.is_amdgpu and module.producer and " noundef" not in declaration:
        return Type("other", size=described.size)  # It stands for a struct of one member.
    return described


def number_type(declaration: str) -> Type | None:
    """A scalar or vector. An integer's sign shows only in how a small one is extended."""
    found = re.match(r"(?:<(\d+) x )?(i8|i16|i32|i64|half|float|double)\b", declaration)
    described = found and built_in_type(LANES.get(found[2], found[2]) + (found[1] or ""))
    if not (found and described) or found[2] not in LANES:
        return described or None
    if described.element:
        return replace(described, name=None, element=_without_sign(described.element))
    if " zeroext" in declaration:
        return SCALARS[f"u{described.name}"]
    return described if " signext" in declaration else _without_sign(described)


def _without_sign(described: Type) -> Type:
    return replace(described, name=None, signed=None)
