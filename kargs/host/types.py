"""Clang's types, as the `HostType`s that the rules compare with a kernel's."""

import re

from kargs.calls import HostField, HostKind, HostType
from kargs.frozen import replace
from kargs.libclang import cursors, syntax, types
from kargs.libclang.handles import Cursor, CXType

_INTEGERS = range(types.BOOL, 21)
_FLOATS = (types.FLOAT, types.DOUBLE, 23, types.HALF, types.FLOAT16)
_ELABORATED = 119
_C_HANDLES: dict[str, HostKind] = {
    "_cl_mem": "memory", "_cl_sampler": "sampler", "_cl_command_queue": "queue",
}  # fmt: skip
_CPP_HANDLES: dict[str, HostKind] = {
    "Memory": "memory", "Buffer": "buffer", "Image": "image", "Pipe": "pipe", "Sampler": "sampler",
    "DeviceCommandQueue": "queue", "CommandQueue": "queue", "LocalSpaceArg": "local",
}  # fmt: skip
_VECTOR = re.compile(r"cl_(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)")
_VARYING = re.compile(r"s?size_t|ptrdiff_t|u?intptr_t|size_type|time_t|off_t")
_FIXED = re.compile(r"_*(cl_\w+|u?_?int(_least)?\d+(_t)?|[usi]\d\d)")
_KERNEL = re.compile(r"\b(_cl_kernel|cl::(compatibility::)?(Kernel|KernelFunctor|make_kernel))\b")


class Types:
    """The types of one unit, each worked out once."""

    def __init__(self) -> None:
        self._known: dict[int, HostType] = {}
        self._holds_kernel: dict[int, bool] = {}
        self._handle_fields: dict[int, tuple[str, ...]] = {}

    def of(self, written: CXType) -> HostType:
        found = self._known.get(written.identity)
        if found is None:
            found = self._known[written.identity] = self._converted(written)
        return found

    def _converted(self, written: CXType) -> HostType:
        if written.kind in types.REFERENCES:
            return self.of(types.pointee(written))
        spelling = types.spelling(types.unqualified(written))
        actual = types.canonical(written)
        if actual.kind in types.REFERENCES:
            return self.of(types.pointee(actual))
        kind = actual.kind
        if kind in _INTEGERS or kind == types.ENUM:
            varying = _varying_name(written)
            return HostType("integer", spelling, types.size_of(actual), varying_name=varying)
        if kind in _FLOATS:
            return HostType("float", spelling, types.size_of(actual))
        if kind == types.POINTER:
            target = cursors.spelling(types.declaration(types.pointee(actual)))
            return HostType(_C_HANDLES.get(target, "pointer"), spelling, types.size_of(actual))
        if kind in types.ARRAYS or kind in types.VECTORS:
            element = self.of(types.element(written if written.kind == kind else actual))
            shape: HostKind = "array" if kind in types.ARRAYS else "vector"
            return HostType(shape, spelling, types.size_of(actual), element)
        if kind == types.RECORD and types.size_of(actual) is not None:
            return replace(self._record(actual), spelling=spelling)
        return HostType("other", spelling, None)

    def _record(self, record: CXType) -> HostType:
        declaration, size = types.definition_of(record), types.size_of(record)
        name = cursors.spelling(declaration)
        if name in _CPP_HANDLES and namespace_of(declaration) == "cl":
            return HostType(_CPP_HANDLES[name], name, size)
        fields: list[HostField] = []
        for base in types.bases(record):
            inherited = self.of(cursors.type_of(base))
            if inherited.kind in _CPP_HANDLES.values():
                return replace(inherited, size=size)
            start = max(cursors.base_offset_bits(declaration, base), 0) // 8
            fields += [replace(each, offset=start + each.offset) for each in inherited.fields]
        for field in types.fields(record):
            held = self.of(cursors.type_of(field))
            is_reference = types.canonical(cursors.type_of(field)).kind in types.REFERENCES
            if is_reference or cursors.bit_field_width(field) is not None:
                held = HostType("other", held.spelling, None)
            field_name = "" if cursors.is_unnamed(field) else cursors.spelling(field)
            fields.append(HostField(field_name, cursors.field_offset_bits(field) // 8, held))
        if declaration.kind != cursors.UNION_DECL:
            return HostType("struct", name, size, fields=tuple(fields))
        # Khronos's vectors are unions, whose first member is an array of the lanes.
        if _VECTOR.fullmatch(name) and fields:
            return HostType("vector", name, size, fields[0].type.element)
        return HostType("union", name, size, fields=tuple(fields))

    def holds_kernel(self, written: CXType) -> bool:
        """Whether it is a kernel's handle, a pointer to one, or a container of them."""
        if written.identity not in self._holds_kernel:
            spelling = types.spelling(types.canonical(written))
            self._holds_kernel[written.identity] = _KERNEL.search(spelling) is not None
        return self._holds_kernel[written.identity]

    def handle_fields(self, written: CXType) -> tuple[str, ...]:
        """The keys of the fields that hold kernels, in a struct or in one that is pointed to."""
        actual = types.canonical(written)
        while actual.kind == types.POINTER or actual.kind in types.REFERENCES:
            actual = types.pointee(actual)
        if actual.kind != types.RECORD:
            return ()
        if actual.identity not in self._handle_fields:
            self._handle_fields[actual.identity] = ()  # A struct may point to itself.
            found: list[str] = []
            if not is_standard(types.declaration(actual)):
                for field in types.fields(actual):
                    held = cursors.type_of(field)
                    found += (
                        [field_key(field)] if self.holds_kernel(held) else self.handle_fields(held)
                    )
            self._handle_fields[actual.identity] = tuple(dict.fromkeys(found))
        return self._handle_fields[actual.identity]


def field_key(field: Cursor) -> str:
    """Clang's own name for it would differ between C and C++, which may share a header."""
    record = cursors.parent(field)
    name = "" if record.kind == cursors.UNION_DECL else cursors.spelling(field)  # They overlap.
    return f".{cursors.spelling(record)}.{name}"


def namespace_of(declaration: Cursor) -> str:
    """The outermost namespace around a declaration. Empty if there is none."""
    name = ""
    scope = cursors.parent(declaration)
    while scope.kind != cursors.TRANSLATION_UNIT and scope.kind not in syntax.INVALID:
        if scope.kind == cursors.NAMESPACE:
            name = cursors.spelling(scope)
        scope = cursors.parent(scope)
    return name


def is_standard(declaration: Cursor) -> bool:
    """Whether it belongs to C++'s library or to Khronos's C++ API."""
    in_their_namespace = namespace_of(declaration) in ("std", "__gnu_cxx", "cl")
    return in_their_namespace and syntax.is_in_system_header(cursors.location(declaration))


def _varying_name(written: CXType) -> str | None:
    """A typedef of the project's own may well be chosen for each platform, so it does not count."""
    while written.kind in (types.TYPEDEF, _ELABORATED):
        declaration = types.declaration(written)
        if declaration.kind not in (cursors.TYPEDEF_DECL, cursors.TYPE_ALIAS_DECL):
            return None
        name = cursors.spelling(declaration)
        if _VARYING.fullmatch(name):
            return name
        if _FIXED.fullmatch(name):
            return None
        written = cursors.typedef_target(declaration)
        if written.kind in (types.LONG, types.ULONG) and name != "ulong":
            return None
    return {types.LONG: "long", types.ULONG: "unsigned long"}.get(written.kind)
