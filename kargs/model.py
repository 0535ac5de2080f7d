"""The plain, frozen records that every reader returns. Names are those of the manifest.

Unknown is None, never 0 or a guess. Sizes, alignments and offsets are in bytes. These are named
tuples because they cost a tenth of what dataclasses do to import, build and pickle.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from kargs.errors import UnknownKernelError
from kargs.text import did_you_mean, printable

Severity = Literal["note", "warning", "error"]
ArgumentKind = Literal["buffer", "local", "value", "image", "sampler", "pipe", "queue"]
Access = Literal["none", "read_only", "write_only", "read_write"]
TypeQualifier = Literal["restrict", "const", "volatile", "pipe"]
AddressSpace = Literal[
    "private", "global", "constant", "local", "generic", "global_device", "global_host"
]
RecordKind = Literal["struct", "union", "enum"]
TypeKind = Literal[
    "void", "bool", "integer", "float", "vector", "array", "atomic", "pointer", "reference",
    "struct", "union", "enum", "image", "sampler", "pipe", "queue", "other",
]  # fmt: skip

# In the order of their numbers in SPIR and in !kernel_arg_addr_space.
ADDRESS_SPACES: tuple[AddressSpace, ...] = (
    "private", "global", "constant", "local", "generic", "global_device", "global_host",
)  # fmt: skip
# Integer types whose size follows the device's address width.
ADDRESS_SIZED = ("size_t", "ptrdiff_t", "intptr_t", "uintptr_t")


class Location(NamedTuple):
    path: str
    line: int
    column: int


class Diagnostic(NamedTuple):
    """A message from Clang, or a finding of `check`, `diff`, `verify` or `test`."""

    severity: Severity
    rule: str
    message: str
    path: str | None = None
    line: int | None = None
    column: int | None = None
    source_line: str | None = None
    hint: str | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part)
        lines = [f"{place or 'kargs'}: {self.severity}: {self.message}"]
        if self.source_line and self.line and self.column:
            # Clang counts columns in bytes.
            data = self.source_line.encode(errors="surrogateescape")
            before = data[: self.column - 1].decode(errors="surrogateescape")
            caret = len(printable(before.expandtabs(4)))
            shown = printable(self.source_line.expandtabs(4))
            lines += [f"{self.line:5} | {shown}", f"{'':{len(f'{self.line:5}')}} | {'':{caret}}^"]
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n".join(map(printable, lines))


class Type(NamedTuple):
    """A type's meaning, with typedefs resolved."""

    kind: TypeKind
    name: str | None = None
    """OpenCL's name for a scalar, vector or image; a record's key; Clang's name for `other`."""
    size: int | None = None
    align: int | None = None
    signed: bool | None = None
    element: "Type | None" = None
    """What a pointer points to, or a vector, array, atomic, pipe or enum is made of."""
    length: int | None = None
    """A vector's lanes, or an array's length."""
    address_space: AddressSpace | None = None
    """Where a pointer or reference points."""

    @property
    def record(self) -> str | None:
        """For a struct, union or enum, its key in `Program.records`."""
        return self.name if self.kind in ("struct", "union", "enum") else None

    def __str__(self) -> str:
        """The type as OpenCL C would spell it, with `?` for what is unknown."""
        inner, lengths = self, ""
        while inner.kind == "array" and inner.element:
            inner, lengths = inner.element, f"{lengths}[{inner.length or ''}]"
        if lengths:
            return f"{inner}{lengths}"
        affixes = {"pointer": "{}*", "reference": "{}&", "atomic": "atomic_{}", "pipe": "pipe {}"}
        if self.kind in affixes:
            return affixes[self.kind].format(self.element or "?")
        return self.name or "?"


_INTEGER_SIZES = {"char": 1, "short": 2, "int": 4, "long": 8}
SCALARS: Mapping[str, Type] = {
    **{name: Type("integer", name, n, n, True) for name, n in _INTEGER_SIZES.items()},
    **{f"u{name}": Type("integer", f"u{name}", n, n, False) for name, n in _INTEGER_SIZES.items()},
    **{name: Type("float", name, n, n) for name, n in (("half", 2), ("float", 4), ("double", 8))},
}


@lru_cache(maxsize=256)
def built_in_type(name: str) -> Type | None:
    """The scalar or vector that OpenCL calls `name`. Three lanes take the room of four."""
    lane = SCALARS.get(name.rstrip("0123456789"))
    if lane is None or lane.name is None or lane.size is None or lane.name == name:
        return lane
    lanes = name.removeprefix(lane.name)
    if lanes not in ("2", "3", "4", "8", "16"):
        return None
    size = lane.size * (4 if lanes == "3" else int(lanes))
    return Type("vector", name, size, size, element=lane, length=int(lanes))


class Field(NamedTuple):
    name: str | None
    """None for an anonymous member or a C++ base class."""
    offset: int
    size: int | None
    type: Type
    bits: tuple[int, int] | None = None
    """For a bit-field: its first bit, counted from `offset`, and its width."""
    location: Location | None = None


class Record(NamedTuple):
    """A struct, union or enum. An incomplete one has no size."""

    kind: RecordKind
    size: int | None
    align: int | None
    fields: tuple[Field, ...] = ()
    enumerators: tuple[tuple[str, int], ...] = ()
    aliases: tuple[str, ...] = ()
    """The other typedef names by which arguments reach it."""
    location: Location | None = None


class Argument(NamedTuple):
    name: str | None
    kind: ArgumentKind
    address_space: AddressSpace
    access: Access | None
    type_name: str | None
    base_type: str | None
    type_qualifiers: tuple[TypeQualifier, ...] | None
    size: int | None
    """What `clSetKernelArg` needs for a `value`; else None."""
    type: Type | None = None
    location: Location | None = None


class Attributes(NamedTuple):
    reqd_work_group_size: tuple[int, int, int] | None = None
    work_group_size_hint: tuple[int, int, int] | None = None
    vec_type_hint: str | None = None
    intel_reqd_sub_group_size: int | None = None


class Kernel(NamedTuple):
    name: str
    arguments: tuple[Argument, ...]
    attributes: Attributes = Attributes()
    local_memory: int | None = None
    """Bytes of the `__local` variables it declares or reaches; None unless bodies were read."""
    location: Location | None = None

    @property
    def function_name(self) -> str:
        """With `num_args` and `get_arg_info`, this lets it stand in for a `pyopencl.Kernel`."""
        return self.name

    @property
    def num_args(self) -> int:
        return len(self.arguments)

    def get_arg_info(self, index: int, param: int) -> int | str:
        """Answer a CL_KERNEL_ARG_* query as `pyopencl.Kernel` does. Raises `ArgInfoError`."""
        from kargs.arg_info import get_arg_info

        return get_arg_info(self, index, param)


class Build(NamedTuple):
    """How a program was compiled."""

    target: str | None = None
    address_bits: int | None = None
    language: str | None = None
    """As `-cl-std=` spells it: `CL1.2`, `CLC++2021`."""
    options: tuple[str, ...] | None = None


class Program(NamedTuple):
    path: str
    kernels: tuple[Kernel, ...]
    records: Mapping[str, Record]
    diagnostics: tuple[Diagnostic, ...] = ()
    build: Build = Build()
    includes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Of joined files, all of them in order."""
    name: str | None = None
    """Its name in the settings, if it has one."""

    @classmethod
    def failure(cls, path: str, rule: str, message: str, hint: str | None = None) -> "Program":
        """A program that could not be read at all."""
        return cls(path, (), {}, (Diagnostic("error", rule, message, path, hint=hint),))

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(d for d in self.diagnostics if d.severity == "error")

    @property
    def failed(self) -> bool:
        """Whether errors left its kernels unknown. Those inside bodies do not."""
        return bool(self.errors) and not self.kernels

    def only(self, names: Iterable[str]) -> "Program":
        """The program with just these kernels, and the records that they reach."""
        wanted = set(names)
        kernels = tuple(kernel for kernel in self.kernels if kernel.name in wanted)
        reached: set[str] = set()
        waiting = [argument.type for kernel in kernels for argument in kernel.arguments]
        while waiting:
            if found := waiting.pop():
                waiting.append(found.element)
                if found.record and found.record in self.records and found.record not in reached:
                    reached.add(found.record)
                    waiting += [field.type for field in self.records[found.record].fields]
        records = {key: record for key, record in self.records.items() if key in reached}
        return self._replace(kernels=kernels, records=records)

    def __getitem__(self, name: str) -> Kernel:  # type: ignore[override]
        for kernel in self.kernels:
            if kernel.name == name:
                return kernel
        near = did_you_mean(str(name), (kernel.name for kernel in self.kernels))
        raise UnknownKernelError(f"{self.path} has no kernel '{name}'{near}")

    def __contains__(self, name: object) -> bool:
        return any(kernel.name == name for kernel in self.kernels)
