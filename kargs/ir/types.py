"""The LLVM type in which Clang keeps a value in memory."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from llvmlite import ir

from kargs.codegen import RecordCodegen
from kargs.errors import KargsError
from kargs.frozen import replace
from kargs.ir.bit_fields import access_units
from kargs.ir.storage import Storage, integer, padding, round_up
from kargs.ir.syntax import Module, SpelledType
from kargs.model import SCALARS, Field, Record, Type
from kargs.targets import Target

_FLOATS = {"half": ir.HalfType(), "float": ir.FloatType(), "double": ir.DoubleType()}
# Clang accepts these in OpenCL, which has no names for them.
_OTHER_FLOATS = {"long double": "fp128", "__float128": "fp128", "__bf16": "bfloat"}
OTHER_INTEGER = r"(unsigned )?(long long|__int128|_BitInt\((?P<bits>\d+)\))|wchar_t|char\d+_t"
_ORDINARY_RECORD = RecordCodegen()

Member = tuple[int, Storage]
"""An offset, and what is kept there."""


def is_float(described: Type) -> bool:
    return described.kind == "float" or (
        described.kind == "other" and described.name in _OTHER_FLOATS
    )


def is_complex(described: Type) -> bool:
    return described.kind == "other" and str(described.name).startswith("_Complex ")


def scalar_or_vector(described: Type, target: Target) -> Storage:
    """Raises `KargsError` for any other type."""
    kind, name, size = described.kind, str(described.name), described.size or 0
    if kind == "vector" and described.element:
        lane = scalar_or_vector(described.element, target).type
        return Storage(ir.VectorType(lane, described.length), size, size)
    if size and (kind in ("integer", "bool") or re.fullmatch(OTHER_INTEGER, name)):
        return integer(size, target)
    if size and is_float(described) and (name in _FLOATS or name in _OTHER_FLOATS):
        return Storage(_FLOATS.get(name) or SpelledType(_OTHER_FLOATS[name]), size, size)
    raise KargsError(f"the LLVM type of '{described}' is not known")


class Types:
    """Lowers one program's types. Raises `KargsError` where the program does not say enough."""

    def __init__(self, module: Module, records: Mapping[str, Record], target: Target) -> None:
        self._module, self._records, self._target = module, records, target
        self._structs: dict[tuple[str, bool], Storage] = {}

    def lower(self, described: Type) -> Storage:
        kind, element, size = described.kind, described.element, described.size or 0
        if kind == "array" and element:
            inner, length = self.lower(element), described.length or 0
            return Storage(ir.ArrayType(inner.type, length), inner.size * length, inner.align)
        if kind in ("struct", "union") and described.name in self._records:
            return self._struct(str(described.name))
        if kind in ("enum", "atomic") and element:
            return self.lower(element)
        if kind in ("pointer", "reference") and described.address_space and size:
            number = self._target.address_spaces[described.address_space]
            return Storage(ir.PointerType(addrspace=number), size, size)
        if is_complex(described) and (part := SCALARS.get(str(described.name).split(" ", 1)[1])):
            half = self.lower(part)
            return Storage(SpelledType(f"{{ {half.type}, {half.type} }}"), size, half.align)
        return scalar_or_vector(described, self._target)

    def size_without_tail(self, described: Type) -> int | None:
        """Its size, less the padding at its end where a derived class may use that."""
        record = self._records.get(described.record or "")
        reuses_tail = any(each.reuses_tail for each in self.records_within(described))
        if not (record and record.fields and reuses_tail) or self._target.has_microsoft_layout:
            return described.size
        bases = (record.codegen or _ORDINARY_RECORD).bases
        return max(
            field.offset + ((self.size_without_tail(field.type) if n < bases else field.size) or 0)
            for n, field in enumerate(record.fields)
        )

    def records_within(self, described: Type) -> Iterator[RecordCodegen]:
        """The facts of the record itself, and of each that it holds by value."""
        seen, waiting = set(), [described]
        while waiting:
            held = waiting.pop()
            if held.kind == "array" and held.element:
                waiting.append(held.element)
            elif held.record in self._records and held.record not in seen:
                seen.add(held.record)
                record = self._records[str(held.record)]
                waiting += [field.type for field in record.fields]
                yield record.codegen or _ORDINARY_RECORD

    def is_empty(self, described: Type) -> bool:
        """Whether it is a record that holds no data, which gets no member of its own."""
        record = self._records.get(described.record or "")
        if record is None or record.kind == "enum":
            return False
        return not any(map(self._holds_data, record.fields))

    def _holds_data(self, field: Field) -> bool:
        return field.bits[1] > 0 if field.bits else not self.is_empty(field.type)

    def _struct(self, key: str, as_base: bool = False) -> Storage:
        """As a base class, a record whose tail may be reused is a second, shorter struct."""
        record = self._records[key]
        if record.size is None:
            raise KargsError(f"the layout of '{key}' is not recorded")
        used = self.size_without_tail(Type("struct", key, record.size)) or 0
        as_base = as_base and used != record.size
        if (key, as_base) not in self._structs:
            keyword = "class" if (record.codegen or _ORDINARY_RECORD).is_class else record.kind
            name = "anon" if "." in key else _without_template_arguments(key)
            reference = self._module.new_struct(f"{keyword}.{name}{'.base' * as_base}")
            members = _without_overlaps(list(self._members(record, used)), record.size)
            align = max((member.align for _, member in members), default=1)
            # Clang packs a struct that LLVM would lay out otherwise, or whose base part it would.
            misfits = [offset % member.align for offset, member in members]
            is_packed = any([*misfits, record.size % align, used % align])
            size = used if as_base else record.size
            body = self._body(members, size, is_packed, is_union=record.kind == "union")
            self._module.struct_bodies[reference] = body
            storage = Storage(SpelledType(reference), size, 1 if is_packed else align)
            self._structs[key, as_base] = storage
        return self._structs[key, as_base]

    def _members(self, record: Record, used: int) -> Iterator[Member]:
        """`used` is the record's size without its reusable tail."""
        if record.kind == "union":
            yield from self._union_member(record)
            return
        bases = (record.codegen or _ORDINARY_RECORD).bases
        for base in record.fields[:bases]:
            if self._holds_data(base):
                yield base.offset, self._struct(str(base.type.name), as_base=True)
        fields = record.fields[bases:]
        seen = 0
        for are_bits, group in groupby(fields, lambda field: field.bits is not None):
            run = list(group)
            seen += len(run)
            if are_bits:
                limit = next((f.offset for f in fields[seen:] if self._holds_data(f)), used)
                yield from access_units(run, limit, record.align or 1, self._target)
            else:
                yield from ((f.offset, self.lower(f.type)) for f in run if self._holds_data(f))

    def _union_member(self, record: Record) -> Iterator[Member]:
        """A union is kept as its most aligned member, and of several as the largest."""
        choices = [
            self._union_choice(field) for field in record.fields if field.size or not field.bits
        ]
        if choices:
            best = max(choices, key=lambda choice: (choice.align, choice.size))
            yield 0, best if best.size <= (record.size or 0) else padding(record.size or 0)

    def _union_choice(self, field: Field) -> Storage:
        if field.bits and not self._target.has_microsoft_layout:
            return integer(min(field.size or 1, field.type.size or 1), self._target)
        return self.lower(field.type)

    def _body(self, members: list[Member], size: int, is_packed: bool, is_union: bool) -> str:
        """Padding is spelled out only where LLVM would not put it."""
        align = max((member.align for _, member in members), default=1)
        # Clang measures the tail with an integer that is as wide as the struct's alignment.
        tail = replace(integer(1 if is_union else align, self._target), size=0)
        elements, end = [], 0
        for offset, member in [*members, (size, tail)]:
            if offset != round_up(end, 1 if is_packed else member.align):
                elements.append(padding(offset - end).type)
            elements.append(member.type)
            end = offset + member.size
        body = f"{{ {', '.join(map(str, elements[:-1]))} }}" if elements[:-1] else "{}"
        return f"<{body}>" if is_packed else body


def _without_overlaps(members: list[Member], size: int) -> list[Member]:
    """An old manifest does not say that a base's tail is reused, so that base becomes padding."""
    ends = [offset for offset, _ in members[1:]] + [size]
    pairs = zip(members, ends, strict=False)
    return [(offset, member) for (offset, member), end in pairs if offset + member.size <= end]


def _without_template_arguments(name: str) -> str:
    """Only the last list goes: `outer<int>::inner<char>` is `outer<int>::inner`."""
    depth = 0
    for index in reversed(range(len(name))):
        depth += (name[index] == ">") - (name[index] == "<")
        if depth == 0:
            return name[:index] if name[index] == "<" else name
    return name
