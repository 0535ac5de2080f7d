"""Clang's types as `model.Type`, and the layout of every record that they reach."""

from collections import deque

from kargs.frontend.branches import UnreadBranches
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
# The keys are Clang's own numbers, which are not SPIR's.
_ADDRESS_SPACES: dict[int, AddressSpace] = {
    1: "global", 2: "local", 3: "constant", 5: "generic", 6: "global_device", 7: "global_host",
}  # fmt: skip
_RECORD_KINDS: dict[int, RecordKind] = {
    cursors.UNION_DECL: "union",
    cursors.ENUM_DECL: "enum",
}


def address_space(canonical: CXType) -> AddressSpace:
    return _ADDRESS_SPACES.get(types.address_space_number(canonical), "private")


def has_numbered_address_space(canonical_spelling: str) -> bool:
    """libclang gives `address_space(2)` the same number as `local`, whatever the target means."""
    return "__attribute__((address_space(" in canonical_spelling


def desugared(written: CXType) -> tuple[CXType, list[str]]:
    """The type behind the outermost typedefs, and their names. Inner typedefs stay if they can."""
    plain, names = behind_typedefs(written)
    canonical = types.canonical(plain)
    return plain if plain.kind == canonical.kind else canonical, names


def behind_typedefs(written: CXType) -> tuple[CXType, list[str]]:
    """As `desugared`, but this stops at what libclang cannot open, such as `typeof`."""
    names = []
    while True:
        if written.kind == types.TYPEDEF:
            declaration = types.declaration(written)
            names.append(cursors.spelling(declaration))
            written = cursors.typedef_target(declaration)
        elif written.kind == types.ATTRIBUTED:
            written = types.without_attribute(written)
        else:
            return written, names


class TypeReader:
    """The types of one parse. `records` lays out those that `describe` has met."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self.branches = UnreadBranches(parsed)
        self._described: dict[int, Type] = {}
        self._keys: dict[int, str] = {}
        self._aliases: dict[str, set[str]] = {}
        self._waiting: deque[tuple[str, RecordKind, CXType]] = deque()

    def describe(self, written: CXType, place: str) -> Type:
        """`place` is where the type is used: the only name that an unnamed record has."""
        identity = written.identity
        if identity not in self._described:
            self._described[identity] = self._describe(written, place)
        return self._described[identity]

    def records(self) -> dict[str, Record]:
        records = {}
        while self._waiting:  # A chain of records can be too long for recursion.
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

        size, align = types.size_of(written), types.align_of(written)
        if kind in _SCALARS:
            category, name, signed = _SCALARS[kind]
            name = next((each for each in typedefs if each in ADDRESS_SIZED), name)
            return Type(category, name, size, align, signed)
        if kind == types.POINTER or kind in types.REFERENCES:
            pointer = self.pointer_to(types.pointee(plain), plain, place)
            if has_numbered_address_space(types.spelling(types.canonical(plain))):
                pointer = replace(pointer, address_space=None)
            return pointer if kind == types.POINTER else replace(pointer, kind="reference")
        if kind in types.VECTORS:
            lane = self.describe(types.canonical(types.element(plain)), place)
            lanes = types.length(plain)
            return Type("vector", f"{lane.name}{lanes}", size, align, element=lane, length=lanes)
        if kind in types.ARRAYS:
            element = self.describe(types.element(plain), place)
            return Type("array", None, size, align, element=element, length=types.length(plain))
        if kind == types.ATOMIC:
            value = self.describe(types.atomic_value(plain), place)
            return Type("atomic", None, size, align, element=value)
        if kind in (types.RECORD, types.ENUM):
            found = Type("other", None, size, align)
            return self._record(found, types.unqualified(types.canonical(plain)), typedefs, place)
        return Type("other", self._spelling(types.unqualified(plain)), size, align)

    def _spelling(self, any_type: CXType) -> str:
        spelled = types.spelling(any_type)
        self._parsed.require_plain_paths(spelled)
        return spelled

    def pointer_to(self, pointee: CXType, pointer: CXType, place: str) -> Type:
        # Parentheses hide qualifiers from the written pointee, so ask the canonical one.
        canonical = types.pointee(types.canonical(pointer))
        own_width = types.size_of(pointer) if pointer.kind == types.POINTER else None
        width = own_width or self._parsed.address_bits // 8
        element = self.describe(pointee, place)
        return Type("pointer", None, width, width, None, element, None, address_space(canonical))

    def _record(self, found: Type, record: CXType, typedefs: list[str], place: str) -> Type:
        declaration = types.definition_of(record)
        kind = _RECORD_KINDS.get(declaration.kind, "struct")
        if (key := self._keys.get(record.identity)) is None:
            unnamed = cursors.is_unnamed(declaration)
            name = place if unnamed else self._spelling(record).removeprefix(f"{kind} ")
            key, copies = name, 1
            while key in self._aliases:  # A tag and a typedef may share a name.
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
        found = replace(found, unread_branch=self.branches.in_record(declaration))
        if kind == "enum":
            return replace(found, enumerators=self._enumerators(declaration))
        bases, members = types.bases(record), types.fields(record)
        fields = [self._base(declaration, base, key) for base in bases]
        fields += [self._field(member, key, index) for index, member in enumerate(members)]
        kept = tuple(field for field in fields if field)
        codegen = None
        if cursors.is_cxx(declaration) or cursors.has_attributes(declaration):
            from kargs.frontend.record_codegen import record_codegen

            codegen = record_codegen(record, declaration, bases_kept=len(kept) - len(members))
        return replace(found, fields=kept, codegen=codegen)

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
