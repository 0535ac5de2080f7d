"""Clang's types as `model.Type`, and the layout of every record that they reach."""

from collections import deque

from kargs.frontend.unit import Parsed
from kargs.frozen import replace
from kargs.libclang import library as libclang
from kargs.libclang.library import Cursor, CXType, cindex, lib
from kargs.model import ADDRESS_SIZED, AddressSpace, Field, Record, RecordKind, Type, TypeKind

_K = cindex.TypeKind
POINTER, RECORD, ENUM, PIPE = (k.value for k in (_K.POINTER, _K.RECORD, _K.ENUM, _K.PIPE))
REFERENCES = (_K.LVALUEREFERENCE.value, _K.RVALUEREFERENCE.value)
ARRAYS = (_K.CONSTANTARRAY.value, _K.INCOMPLETEARRAY.value)
IMAGES = range(_K.OCLIMAGE1DRO.value, _K.OCLIMAGE3DRW.value + 1)
_VECTORS = (_K.VECTOR.value, _K.EXTVECTOR.value)
_SCALARS: dict[int, tuple[TypeKind, str, bool | None]] = {
    _K.VOID.value: ("void", "void", None),
    _K.BOOL.value: ("bool", "bool", None),
    _K.CHAR_S.value: ("integer", "char", True),
    _K.SCHAR.value: ("integer", "char", True),
    _K.CHAR_U.value: ("integer", "uchar", False),
    _K.UCHAR.value: ("integer", "uchar", False),
    _K.SHORT.value: ("integer", "short", True),
    _K.USHORT.value: ("integer", "ushort", False),
    _K.INT.value: ("integer", "int", True),
    _K.UINT.value: ("integer", "uint", False),
    _K.LONG.value: ("integer", "long", True),
    _K.ULONG.value: ("integer", "ulong", False),
    _K.HALF.value: ("float", "half", None),
    _K.FLOAT16.value: ("float", "half", None),
    _K.FLOAT.value: ("float", "float", None),
    _K.DOUBLE.value: ("float", "double", None),
}
_HANDLES = {
    _K.OCLSAMPLER.value: Type("sampler", "sampler_t"),
    _K.OCLQUEUE.value: Type("queue", "queue_t"),
}
# By Clang's own numbers, which are not SPIR's.
_ADDRESS_SPACES: dict[int, AddressSpace] = {
    1: "global", 2: "local", 3: "constant", 5: "generic", 6: "global_device", 7: "global_host",
}  # fmt: skip
_RECORD_KINDS: dict[int, RecordKind] = {
    cindex.CursorKind.UNION_DECL.value: "union",
    cindex.CursorKind.ENUM_DECL.value: "enum",
}


def address_space(canonical: CXType) -> AddressSpace:
    return _ADDRESS_SPACES.get(lib.clang_getAddressSpace(canonical), "private")


def desugared(written: CXType) -> tuple[CXType, list[str]]:
    """Look through typedefs at the outermost level only; also return their names."""
    names = []
    while True:
        if written._kind_id == _K.TYPEDEF.value:
            declaration = lib.clang_getTypeDeclaration(written)
            names.append(libclang.spelling(declaration))
            written = lib.clang_getTypedefDeclUnderlyingType(declaration)
        elif written._kind_id == _K.ATTRIBUTED.value:
            written = libclang.modified(written)
        else:
            canonical = lib.clang_getCanonicalType(written)
            return written if written._kind_id == canonical._kind_id else canonical, names


def size_of(any_type: CXType) -> int | None:
    size: int = lib.clang_Type_getSizeOf(any_type)
    return size if size >= 0 else None


def _align_of(any_type: CXType) -> int | None:
    align: int = lib.clang_Type_getAlignOf(any_type)
    return align if align > 0 else None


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
        identity = written.data[0]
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
        kind = plain._kind_id
        if kind in _HANDLES:
            return _HANDLES[kind]
        if kind in IMAGES:
            return Type("image", libclang.type_spelling(plain).rpartition(" ")[2])

        found = Type("other", None, size_of(written), _align_of(written))
        if kind in _SCALARS:
            category, name, signed = _SCALARS[kind]
            name = next((each for each in typedefs if each in ADDRESS_SIZED), name)
            return replace(found, kind=category, name=name, signed=signed)
        if kind == POINTER or kind in REFERENCES:
            pointer = self.pointer_to(lib.clang_getPointeeType(plain), plain, place)
            return pointer if kind == POINTER else replace(pointer, kind="reference")
        if kind in _VECTORS:
            lane = self.describe(lib.clang_getCanonicalType(lib.clang_getElementType(plain)), place)
            lanes = lib.clang_getNumElements(plain)
            name = f"{lane.name}{lanes}"
            return replace(found, kind="vector", name=name, element=lane, length=lanes)
        if kind in ARRAYS:
            element = self.describe(lib.clang_getArrayElementType(plain), place)
            length = lib.clang_getArraySize(plain)
            known = length if length >= 0 else None
            return replace(found, kind="array", element=element, length=known)
        if kind == _K.ATOMIC.value:
            value = self.describe(libclang.atomic_value(plain), place)
            return replace(found, kind="atomic", element=value)
        if kind in (RECORD, ENUM):
            return self._record(
                found, libclang.unqualified(lib.clang_getCanonicalType(plain)), typedefs, place
            )
        return replace(found, name=libclang.type_spelling(libclang.unqualified(plain)))

    def pointer_to(self, pointee: CXType, pointer: CXType, place: str) -> Type:
        # Parentheses hide qualifiers from the written pointee, so ask the canonical one.
        canonical = lib.clang_getPointeeType(lib.clang_getCanonicalType(pointer))
        width = self._parsed.address_bits // 8
        if pointer._kind_id == POINTER:
            width = size_of(pointer) or width
        element = self.describe(pointee, place)
        return Type("pointer", None, width, width, None, element, None, address_space(canonical))

    def _record(self, found: Type, record: CXType, typedefs: list[str], place: str) -> Type:
        declaration = libclang.definition_of(record)
        kind = _RECORD_KINDS.get(declaration._kind_id, "struct")
        if (key := self._keys.get(record.data[0])) is None:
            unnamed = lib.clang_Cursor_isAnonymous(declaration)
            name = place if unnamed else libclang.type_spelling(record).removeprefix(f"{kind} ")
            key, copies = name, 1
            while key in self._aliases:  # a tag and a typedef may share a name
                copies += 1
                key = f"{name}_{copies}"
            self._keys[record.data[0]], self._aliases[key] = key, set()
            self._waiting.append((key, kind, record))
        self._aliases[key].update(typedefs)
        if kind == "enum" and found.size:
            integer = lib.clang_getCanonicalType(lib.clang_getEnumDeclIntegerType(declaration))
            found = replace(found, element=self.describe(integer, place))
        return replace(found, kind=kind, name=key)

    def _lay_out(self, key: str, kind: RecordKind, record: CXType) -> Record:
        declaration = libclang.definition_of(record)
        location = self._parsed.location(declaration)
        found = Record(kind, size_of(record), _align_of(record), location=location)
        if found.size is None:
            return found
        if kind == "enum":
            return replace(found, enumerators=self._enumerators(declaration))
        bases, members = libclang.members(record)
        fields = [self._base(declaration, base, key) for base in bases]
        fields += [self._field(member, key, index) for index, member in enumerate(members)]
        return replace(found, fields=tuple(field for field in fields if field))

    def _enumerators(self, enum: Cursor) -> tuple[tuple[str, int], ...]:
        integer = self.describe(lib.clang_getEnumDeclIntegerType(enum), "")
        value = (
            lib.clang_getEnumConstantDeclValue
            if integer.signed
            else lib.clang_getEnumConstantDeclUnsignedValue
        )
        return tuple(
            (libclang.spelling(child), value(child))
            for child in libclang.children(enum)
            if child._kind_id == cindex.CursorKind.ENUM_CONSTANT_DECL.value
        )

    def _base(self, derived: Cursor, base: Cursor, key: str) -> Field | None:
        written = lib.clang_getCursorType(base)
        if not _holds_data(written):
            return None
        described = self.describe(written, key)
        offset = lib.clang_getOffsetOfBase(derived, base) // 8
        return Field(None, offset, described.size, described)

    def _field(self, member: Cursor, key: str, index: int) -> Field:
        # Clang names an anonymous member after its type, with the file's path in it.
        name = libclang.spelling(member)
        name = "" if " " in name else name
        described = self.describe(lib.clang_getCursorType(member), f"{key}.{name or index}")
        offset, bit = divmod(lib.clang_Cursor_getOffsetOfField(member), 8)
        size, bits = described.size, None
        if (width := lib.clang_getFieldDeclBitWidth(member)) >= 0:
            size, bits = (bit + width + 7) // 8, (bit, width)
        return Field(name or None, offset, size, described, bits, self._parsed.location(member))


def _holds_data(record: CXType) -> bool:
    bases, fields = libclang.members(lib.clang_getCanonicalType(record))
    return bool(fields) or any(_holds_data(lib.clang_getCursorType(base)) for base in bases)
