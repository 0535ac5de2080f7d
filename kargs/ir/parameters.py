"""The LLVM type and attributes that Clang gives a kernel's parameter."""

import re

from llvmlite import ir

from kargs.codegen import ArgumentCodegen, RecordCodegen
from kargs.errors import KargsError
from kargs.ir.syntax import Module, Parameter
from kargs.ir.types import OTHER_INTEGER, Types, is_complex, is_float
from kargs.llvm.text import NAME, unquoted
from kargs.model import Argument, Program, Record, Type
from kargs.targets import Target
from kargs.type_names import split_list

_ACCESS = {"read_only": 0, "write_only": 1, "read_write": 2}
_FINITE_MATH = {"-cl-finite-math-only", "-cl-fast-relaxed-math"}
_ORDINARY_POINTER, _ORDINARY_RECORD = ArgumentCodegen(), RecordCodegen()


class Parameters:
    """Lowers one program's arguments. Raises `KargsError` where it does not say enough."""

    def __init__(self, module: Module, program: Program, target: Target) -> None:
        self._module, self._records, self._target = module, program.records, target
        self._types = Types(module, program.records, target)
        self._finite_math = not _FINITE_MATH.isdisjoint(program.build.options or ())
        self._is_cxx = "++" in (program.build.language or "")
        self._copied_structs: dict[str, str] = {}

    def lower(self, argument: Argument) -> Parameter:
        described, name = argument.type, argument.name
        if argument.codegen and argument.codegen.parameter:
            copied = self._copied(argument.codegen)
            return Parameter(copied, None if " byref(" in copied else name)
        if described is None or argument.kind is None:
            raise KargsError("its type is not recorded")
        if argument.kind in ("buffer", "local"):
            return Parameter(self._pointer(argument, described), name)
        if argument.kind != "value":
            return Parameter(self._handle(argument, described), name)
        if not _is_aggregate(described):
            return Parameter(self._scalar(described), name)
        return self._aggregate(described, name)

    def _copied(self, codegen: ArgumentCodegen) -> str:
        """A compiled module's own parameter. Its structs may need new names in this module."""
        names = self._copied_structs
        added = [(name, body) for name, body in codegen.structs if name not in names]
        names |= {name: self._module.new_struct(name) for name, _ in added}

        def renamed(text: str) -> str:
            if not _is_one_declaration(text):
                raise KargsError(f"'{text}' is no LLVM type")
            return re.sub(rf"%({NAME})", lambda use: names.get(unquoted(use[1]), use[0]), text)

        for name, body in added:
            self._module.struct_bodies[names[name]] = renamed(body)
        return renamed(str(codegen.parameter))

    def _pointer(self, argument: Argument, pointer: Type) -> str:
        number = self._target.address_spaces[argument.address_space or "private"]
        declared, pointee = argument.codegen or _ORDINARY_POINTER, pointer.element
        align, bytes_known, nonnull = 0, None, declared.nonnull
        if pointee and pointee.size is not None:
            align = self._natural_align(pointee) or 0
            if pointer.kind == "reference":
                bytes_known = self._types.size_without_tail(pointee)
                nonnull = nonnull or number == 0
            elif declared.static_length is not None:
                align, bytes_known = pointee.align or 0, declared.static_length * pointee.size
                # On AMDGPU, 0 is an address like any other in local memory.
                null_is_zero = not (self._target.is_amdgpu and argument.kind == "local")
                nonnull = nonnull or (declared.static_length == 0 and null_is_zero)
        if (declared.align_value or 0) > max(align, 1):
            align = declared.align_value or 0
        attributes = {
            "noalias": "restrict" in (argument.type_qualifiers or ()) or declared.restrict,
            "noundef": True,
            "nonnull": nonnull,
            f"align {align}": align,
            "captures(none)": declared.noescape,
            f"dereferenceable({bytes_known})": bytes_known,
        }
        words = [word for word, holds in attributes.items() if holds]
        return " ".join([str(ir.PointerType(addrspace=number)), *words])

    def _handle(self, argument: Argument, described: Type) -> str:
        if self._target.handles and argument.kind:
            return str(ir.PointerType(addrspace=self._target.handles[argument.kind]))
        if argument.kind in ("sampler", "queue"):
            return f'target("spirv.{argument.kind.title()}")'
        if argument.access not in _ACCESS:
            raise KargsError("its access is not recorded")
        if argument.kind == "pipe":
            return f'target("spirv.Pipe", {_ACCESS[argument.access]})'
        # These are the operands of SPIR-V's OpTypeImage. OpenCL leaves Sampled and Format at 0.
        name = str(described.name)
        dimension = 5 if "buffer" in name else 0 if "1d" in name else 1 if "2d" in name else 2
        depth, arrayed, multisampled = (int(word in name) for word in ("depth", "array", "msaa"))
        operands = dimension, depth, arrayed, multisampled, 0, 0, _ACCESS[argument.access]
        return f'target("spirv.Image", void, {", ".join(map(str, operands))})'

    def _scalar(self, described: Type) -> str:
        spelled = self._in_register(described)
        if described.kind == "atomic":
            return spelled
        if extension := self._extension(described):
            return f"{spelled} noundef {extension}"
        lane = described.element if described.kind == "vector" else described
        is_finite = self._finite_math and lane and is_float(lane)
        return f"{spelled} noundef nofpclass(nan inf)" if is_finite else f"{spelled} noundef"

    def _in_register(self, described: Type) -> str:
        """In memory, a `bool` or a `_BitInt` is widened to whole bytes."""
        if described.kind == "enum" and described.element:
            described = described.element
        other = re.fullmatch(OTHER_INTEGER, str(described.name))
        bits = 1 if described.kind == "bool" else other and other["bits"]
        return f"i{bits}" if bits else str(self._types.lower(described).type)

    def _extension(self, described: Type) -> str | None:
        """An integer that C would promote to `int` is widened by the caller."""
        if described.kind == "enum" and described.element:
            described = described.element
        if self._target.is_amdgpu:
            return None
        if described.kind in ("integer", "bool") and (described.size or 4) < 4:
            return "signext" if described.signed else "zeroext"
        name = str(described.name)
        other = re.fullmatch(OTHER_INTEGER, name) if described.kind == "other" else None
        if other and ("char" in name or int(other["bits"] or 32) < 32):
            if name == "wchar_t":
                return "signext" if self._target.has_signed_wchar else "zeroext"
            return "zeroext" if name.startswith(("unsigned", "char")) else "signext"
        return None

    def _aggregate(self, described: Type, name: str | None) -> Parameter:
        """A record is passed by its address, unless the target passes one member in its place."""
        target, record = self._target, self._record(described)
        codegen = (record and record.codegen) or _ORDINARY_RECORD
        is_spir_abi = target.calling_convention == "spir_kernel"
        within = self._types.records_within(described)
        if is_spir_abi and any(each.is_copied_by_code for each in within):
            raise KargsError(f"'{described}' is copied by C++ code, so no host can pass it")
        has_transparent_unions = is_spir_abi or target.is_amdgpu
        if record and record.fields and codegen.is_transparent and has_transparent_unions:
            described = record.fields[0].type
        if target.is_amdgpu:
            described = self._only_member(described) or described
        if not _is_aggregate(described):
            spelled, extension = self._in_register(described), self._extension(described)
            declaration = f"{spelled} noundef {extension}" if extension else spelled
            return Parameter(declaration, name and f"{name}.coerce")
        struct, align = self._types.lower(described).type, self._natural_align(described)
        if target.is_amdgpu:
            pointer = ir.PointerType(addrspace=target.address_spaces["constant"])
            return Parameter(f"{pointer} noundef byref({struct}) align {align}", None)
        return Parameter(f"ptr noundef byval({struct}) align {align}", name)

    def _only_member(self, described: Type) -> Type | None:
        """The one scalar or vector that fills a record, through any records and arrays of one."""
        record = self._record(described)
        members = [
            field.type
            for field in (record.fields if record else ())
            if (field.name or not field.bits) and not self._takes_no_room(field.type)
        ]
        if len(members) != 1:
            return None
        member = members[0]
        while member.kind == "array" and member.length == 1 and member.element:
            member = member.element
        found = self._only_member(member) if _is_aggregate(member) else member
        return found if found and found.size == described.size else None

    def _takes_no_room(self, described: Type) -> bool:
        """In C++, even an empty record takes a byte."""
        if described.kind == "array" and described.element:
            length = described.length
            return length == 0 or (length is not None and self._takes_no_room(described.element))
        return not self._is_cxx and self._types.is_empty(described)

    def _record(self, described: Type) -> Record | None:
        return self._records.get(described.record or "")

    def _natural_align(self, described: Type) -> int | None:
        """A parameter has its canonical type's alignment, whatever a typedef asks."""
        if described.kind == "array" and described.element:
            return self._natural_align(described.element)
        if record := self._record(described):
            return record.align
        if described.kind == "vector" and described.size and self._target.max_vector_align:
            return min(described.size, self._target.max_vector_align)
        is_plain = described.kind in ("integer", "float", "vector", "pointer")
        return described.size if is_plain else described.align


def _is_aggregate(described: Type) -> bool:
    return described.kind in ("struct", "union", "array") or is_complex(described)


def _is_one_declaration(text: str) -> bool:
    """A manifest can hold any text, which must not become other parts of the module."""
    bare = re.sub(r'"[^"\n]*"', "_", text)
    is_closed = len(split_list(f"{bare},")) == 2 and not re.search(r"\)\s*[{#]", bare)
    return is_closed and re.fullmatch(r"[-\w .,:$%=()<>\[\]{}]+", bare) is not None
