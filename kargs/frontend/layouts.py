"""Clang's types as `model.Type`, and the layout of every record that they reach."""

from collections import deque

from kargs.frontend.parsed import Parsed
from kargs.frozen import replace
from kargs.libclang import cursors, types
from kargs.libclang.handles import Cursor, CXType
from kargs.model import ADDRESS_SIZED, AddressSpace, Field, Record, RecordKind, Type, TypeKind

_SCALARS: dict[int, tuple[TypeKind, str, bool | None]] = {
    types.VOID: ("void", "void", None),
    types.BOOL: ("bool", "bool", None),
    types.CHAR_S: ("integer", "char", True),
    types.SCHAR: ("integer", "char", True),
    types.CHAR_U: ("integer", "uchar", False),
    types.UCHAR: ("integer", "uchar", False),
    types.SHORT: ("integer", "short", True),
    types.USHORT: ("integer", "ushort", False),
    types.INT: ("integer", "int", True),
    types.UINT: ("integer", "uint", False),
    types.LONG: ("integer", "long", True),
    types.ULONG: ("integer", "ulong", False),
    types.HALF: ("float", "half", None),
    types.FLOAT16: ("float", "half", None),
    types.FLOAT: ("float", "float", None),
    types.DOUBLE: ("float", "double", None),
}
_HANDLES = {
    types.OCLSAMPLER: Type("sampler", "sampler_t"),
    types.OCLQUEUE: Type("queue", "queue_t"),
}
# By Clang's own numbers, which are not SPIR's.
_ADDRESS_SPACES: dict[int, AddressSpace] = {
    1: "global", 2: "local", 3: "constant", 5: "generic", 6: "global_device", 7: "global_host",
}  # fmt: skip
_RECORD_KINDS: dict[int, RecordKind] = {
    cursors.UNION_DECL: "union",
    cursors.ENUM_DECL: "enum",
}


def address_space(canonical: CXType) -> AddressSpace:
    return _ADDRESS_SPACES.get(types.address_space_number(canonical), "private")


def desugared(written: CXType) -> tuple[CXType, list[str]]:
    """Look through typedefs at the outermost level only; also return their names."""
    names = []
    while True:
        if written.kind == types.TYPEDEF:
            declaration = types.declaration(written)
            names.append(cursors.spelling(declaration))
            written = cursors.typedef_target(declaration)
        elif written.kind == types.ATTRIBUTED:
            written = types.without_attribute(written)
        else:
            canonical = types.canonical(written)
            return written if written.kind == canonical.kind else canonical, names


class Types:
    """The types of one parse. `records` lays out those that `describe` has met."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self._described: dict[int, Type] = {}
        self._keys: dict[int, str] = {}
        self._aliases: dict[str, set[str]] = {}
        self._waiting: deque[tuple[str, RecordKind, CXType]] = deque()

    @property
    def met_records(self) -> bool:
        return bool(self._keys)

    def describe(self, written: CXType, place: str) -> Type:
        """`place` is where the type is used: the only name that an unnamed record has."""
        identity = written.identity
        if identity not in self._described:
            self._described[identity] = self._describe(written, place)
        return self._described[identity]

    def records(self) -> dict[str, Record]:
        records = {}
        while self._waiting:  # a queue, not recursion: records may link to any depth
            key, kind, record = self._waiting.popleft()
            records[key] = self._lay_out(key, kind, record)
        return {
            key: replace(record, aliases=tuple(sorted(self._aliases[key] - {key})))
            for key, record in records.items()
        }

    def _describe(self, written: CXType, place: str) -> Type:
        plain, typedefs = desugared(written)
        kind = plain.kind
        if kind in _HANDLES:
            return _HANDLES[kind]
        if kind in types.IMAGES:
            return Type("image", types.spelling(plain).rpartition(" ")[2])

        found = Type("other", None, types.size_of(written), types.align_of(written))
        if kind in _SCALARS:
            category, name, signed = _SCALARS[kind]
            name = next((each for each in typedefs if each in ADDRESS_SIZED), name)
            return replace(found, kind=category, name=name, signed=signed)
        if kind == types.POINTER or kind in types.REFERENCES:
            pointer = self.pointer_to(types.pointee(plain), plain, place)
            return pointer if kind == types.POINTER else replace(pointer, kind="reference")
        if kind in types.VECTORS:
            lane = self.describe(types.canonical(types.element(plain)), place)
            lanes = types.length(plain)
            name = f"{lane.name}{lanes}"
            return replace(found, kind="vector", name=name, element=lane, length=lanes)
        if kind in types.ARRAYS:
            element = self.describe(types.element(plain), place)
            return replace(found, kind="array", element=element, length=types.length(plain))
        if kind == types.ATOMIC:
            value = self.describe(types.atomic_value(plain), place)
            return replace(found, kind="atomic", element=value)
        if kind in (types.RECORD, types.ENUM):
            return self._record(found, types.unqualified(types.canonical(plain)), typedefs, place)
        return replace(found, name=types.spelling(types.unqualified(plain)))

    def pointer_to(self, pointee: CXType, pointer: CXType, place: str) -> Type:
        # Parentheses hide qualifiers from the written pointee, so ask the canonical one.
        canonical = types.pointee(types.canonical(pointer))
        width = self._parsed.address_bits // 8
        if pointer.kind == types.POINTER:
            width = types.size_of(pointer) or width
        element = self.describe(pointee, place)
        return Type("pointer", None, width, width, None, element, None, address_space(canonical))

    def _record(self, found: Type, record: CXType, typedefs: list[str], place: str) -> Type:
        declaration = types.definition_of(record)
        kind = _RECORD_KINDS.get(declaration.kind, "struct")
        if (key := self._keys.get(record.identity)) is None:
            unnamed = cursors.is_unnamed(declaration)
            name = place if unnamed else types.spelling(record).removeprefix(f"{kind} ")
            key, copies = name, 1
            while key in self._aliases:  # a tag and a typedef may share a name
                copies += 1
                key = f"{name}_{copies}"
            self._keys[record.identity], self._aliases[key] = key, set()
            self._waiting.append((key, kind, record))
        self._aliases[key].update(typedefs)
        if kind == "enum" and found.size:
            integer = types.canonical(cursors.enum_integer_type(declaration))
            found = replace(found, element=self.describe(integer, place))
        return replace(found, kind=kind, name=key)

    def _lay_out(self, key: str, kind: RecordKind, record: CXType) -> Record:
        declaration = types.definition_of(record)
        location = self._parsed.location(declaration)
        found = Record(kind, types.size_of(record), types.align_of(record), location=location)
        if found.size is None:
            return found
        if kind == "enum":
            return replace(found, enumerators=self._enumerators(declaration))
        bases, members = types.bases(record), types.fields(record)
        fields = [self._base(declaration, base, key) for base in bases]
        fields += [self._field(member, key, index) for index, member in enumerate(members)]
        return replace(found, fields=tuple(field for field in fields if field))

    def _enumerators(self, enum: Cursor) -> tuple[tuple[str, int], ...]:
        integer = self.describe(cursors.enum_integer_type(enum), "")
        value = (
            cursors.signed_enumerator_value if integer.signed else cursors.unsigned_enumerator_value
        )
        return tuple(
            (cursors.spelling(child), value(child))
            for child in cursors.children(enum)
            if child.kind == cursors.ENUM_CONSTANT_DECL
        )

    def _base(self, derived: Cursor, base: Cursor, key: str) -> Field | None:
        written = cursors.type_of(base)
        if not _holds_data(written):
            return None
        described = self.describe(written, key)
        offset = cursors.base_offset_bits(derived, base) // 8
        return Field(None, offset, described.size, described)

    def _field(self, member: Cursor, key: str, index: int) -> Field:
        # Clang names an anonymous member after its type, with the file's path in it.
        name = cursors.spelling(member)
        name = "" if " " in name else name
        described = self.describe(cursors.type_of(member), f"{key}.{name or index}")
        offset, bit = divmod(cursors.field_offset_bits(member), 8)
        size, bits = described.size, None
        if (width := cursors.bit_field_width(member)) is not None:
            size, bits = (bit + width + 7) // 8, (bit, width)
        return Field(name or None, offset, size, described, bits, self._parsed.location(member))


def _holds_data(record: CXType) -> bool:
    record = types.canonical(record)
    bases, fields = types.bases(record), types.fields(record)
    return bool(fields) or any(_holds_data(cursors.type_of(base)) for base in bases)
