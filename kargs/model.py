"""The plain, frozen records that every reader returns.

Unknown is None, never 0 or a guess. Sizes, alignments and offsets are in bytes. The manifest is
written and read from these declarations, so a field here is a key there.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Literal

from kargs import queries
from kargs.codegen import ArgumentCodegen, KernelCodegen, RecordCodegen
from kargs.diagnostics import SPARSE, UNSAVED
from kargs.diagnostics import Diagnostic as Diagnostic
from kargs.diagnostics import Location as Location
from kargs.diagnostics import Severity as Severity
from kargs.errors import UnknownKernelError, UnknownNameError
from kargs.frozen import Frozen, replace
from kargs.queries import ArgInfoError, Query, Status
from kargs.rules import UNREAD_STRING
from kargs.text import counted, did_you_mean, listed, printable

if TYPE_CHECKING:
    from kargs.bodies import Bodies

ArgumentKind = Literal["buffer", "local", "value", "image", "sampler", "pipe", "queue"]
Access = Literal["none", "read_only", "write_only", "read_write"]
Usage = Literal["unused", "read", "write", "read_write"]
TypeQualifier = Literal["restrict", "const", "volatile", "pipe"]
AddressSpace = Literal[
    "private", "global", "constant", "local", "generic", "global_device", "global_host"
]
RecordKind = Literal["struct", "union", "enum"]
TypeKind = Literal[
    "void", "bool", "integer", "float", "vector", "array", "atomic", "pointer", "reference",
    "struct", "union", "enum", "image", "sampler", "pipe", "queue", "other",
]  # fmt: skip

# These are in the order of their numbers in SPIR and in !kernel_arg_addr_space.
ADDRESS_SPACES: tuple[AddressSpace, ...] = (
    "private", "global", "constant", "local", "generic", "global_device", "global_host",
)  # fmt: skip
# The size of these integer types follows the device's address width.
ADDRESS_SIZED = ("size_t", "ptrdiff_t", "intptr_t", "uintptr_t")


class Type(Frozen):
    """A type's meaning, with typedefs resolved."""

    kind: TypeKind
    name: Annotated[str | None, SPARSE] = None
    """OpenCL's name for a scalar, vector or image; a record's key; Clang's name for `other`."""
    size: int | None = None
    align: int | None = None
    signed: Annotated[bool | None, SPARSE] = None
    element: Annotated["Type | None", SPARSE] = None
    """What a pointer points to, or a vector, array, atomic, pipe or enum is made of."""
    length: Annotated[int | None, SPARSE] = None
    """A vector's lanes, or an array's length."""
    address_space: Annotated[AddressSpace | None, SPARSE] = None
    """Where a pointer or reference points."""

    @property
    def record(self) -> str | None:
        """For a struct, union or enum, its key in `Program.records`."""
        return self.name if self.kind in ("struct", "union", "enum") else None

    def __str__(self) -> str:
        """The type as OpenCL C would spell it, with `?` for what is unknown."""
        inner, lengths = self, ""
        while inner.kind == "array" and inner.element:
            lengths += "[]" if inner.length is None else f"[{inner.length}]"
            inner = inner.element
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


class Field(Frozen):
    name: str | None
    """None for an anonymous member or a C++ base class."""
    offset: int
    size: int | None
    type: Type
    bits: Annotated[tuple[int, int] | None, SPARSE] = None
    """For a bit-field: its first bit, counted from `offset`, and its width."""
    location: Location | None = None

    def __repr__(self) -> str:
        return printable(f"<Field {self.type} {self.name or '(anonymous)'} at {self.offset}>")


class Record(Frozen):
    """A struct, union or enum. An incomplete one has no size."""

    kind: RecordKind
    size: int | None
    align: int | None
    fields: tuple[Field, ...] = ()
    enumerators: Annotated[tuple[tuple[str, int], ...], SPARSE] = ()
    aliases: tuple[str, ...] = ()
    """The other typedef names by which arguments reach it."""
    location: Location | None = None
    codegen: Annotated[RecordCodegen | None, SPARSE] = None
    unread_branch: Annotated[str | None, SPARSE] = None
    """The directive of an `#if` branch in its definition that was not read."""

    def __getitem__(self, name: str) -> Field:
        for field in self.fields:
            if field.name == name:
                return field
        near = did_you_mean(str(name), self._ipython_key_completions_())
        raise UnknownNameError(f"the {self.kind} has no field '{name}'{near}")

    def __iter__(self) -> Iterator[Field]:
        return iter(self.fields)

    def __contains__(self, wanted: object) -> bool:
        return any(wanted in (field.name, field) for field in self.fields)

    def _ipython_key_completions_(self) -> list[str]:
        return [field.name for field in self.fields if field.name]

    def __repr__(self) -> str:
        if self.size is None:
            return f"<Record: an incomplete {self.kind}>"
        names = [field.name or "(anonymous)" for field in self.fields]
        members = listed(names or [name for name, _ in self.enumerators])
        return printable(f"<Record {self.kind} of {counted(self.size, 'byte')}: {members}>")

    def _repr_html_(self, name: str = "") -> str:
        from kargs.html_tables import table

        title = f"{self.kind} {name}".strip()
        remark = "incomplete" if self.size is None else f"size {self.size}, align {self.align}"
        if self.kind == "enum":
            return table(title, remark, ("name", "value"), self.enumerators)
        rows = [(f.offset, f.size, str(f.type), f.name or "(anonymous)") for f in self.fields]
        return table(title, remark, ("offset", "size", "type", "field"), rows)


class Argument(Frozen):
    name: str | None
    kind: ArgumentKind | None
    """Unknown only for a pointer in LLVM IR without metadata, which may stand for an image."""
    address_space: AddressSpace | None
    access: Access | None
    type_name: str | None
    base_type: str | None
    type_qualifiers: tuple[TypeQualifier, ...] | None
    size: int | None
    """What `clSetKernelArg` needs for a `value`; else None."""
    type: Type | None = None
    location: Location | None = None
    codegen: Annotated[ArgumentCodegen | None, SPARSE] = None
    usage: Annotated[Usage | None, SPARSE] = None
    """What the kernel may do with the contents of a buffer, of local memory or of an image."""
    usage_was_asked: Annotated[bool, UNSAVED] = False
    """Whether a manifest has the key `usage` even if that is null."""

    def answer(self, query: Query) -> int | str | None:
        """What `clGetKernelArgInfo` says of it, if the input records that."""
        if query is Query.ADDRESS_QUALIFIER:
            # global_device and global_host are parts of global.
            return queries.ADDRESS_QUALIFIERS.get((self.address_space or "").partition("_")[0])
        if query is Query.ACCESS_QUALIFIER:
            return self.access and queries.ACCESS_QUALIFIERS[self.access]
        if query is Query.TYPE_QUALIFIER:
            words = self.type_qualifiers
            return None if words is None else sum(queries.TYPE_QUALIFIERS[w] for w in words)
        return self.type_name if query is Query.TYPE_NAME else self.name

    def __str__(self) -> str:
        """As in a signature, without type qualifiers: `global float* data`."""
        space = self.address_space if self.kind in ("buffer", "local") else None
        access = None if self.access == "none" else self.access
        words = (space, access, self.type_name or str(self.type or "?"), self.name)
        return printable(" ".join(filter(None, words)))

    def __repr__(self) -> str:
        return f"<Argument {self}>"


class Attributes(Frozen):
    reqd_work_group_size: Annotated[tuple[int, int, int] | None, SPARSE] = None
    work_group_size_hint: Annotated[tuple[int, int, int] | None, SPARSE] = None
    vec_type_hint: Annotated[str | None, SPARSE] = None
    intel_reqd_sub_group_size: Annotated[int | None, SPARSE] = None


class Kernel(Frozen):
    name: str
    arguments: tuple[Argument, ...]
    attributes: Attributes = Attributes()
    local_memory: int | None = None
    """Bytes of the `__local` variables it declares or reaches; None unless bodies were read."""
    location: Location | None = None
    uniform_work_groups: Annotated[bool | None, SPARSE] = None
    """Whether it was compiled for work-groups of one size. Only LLVM IR records that."""
    codegen: Annotated[KernelCodegen | None, SPARSE] = None
    unread_branch: Annotated[str | None, SPARSE] = None
    """The directive of an `#if` branch in its signature that was not read."""
    unknown_attributes: Annotated[tuple[str, ...], SPARSE] = ()
    """The attributes that it has, but whose values a compiled module does not give."""

    @property
    def function_name(self) -> str:
        """With `num_args` and `get_arg_info`, this lets it stand in for a `pyopencl.Kernel`."""
        return self.name

    @property
    def num_args(self) -> int:
        return len(self.arguments)

    def get_arg_info(self, index: int, param: int) -> int | str:
        """Answer a CL_KERNEL_ARG_* query as `pyopencl.Kernel` does. Raises `ArgInfoError`."""
        if index not in range(len(self.arguments)):
            reason = f"'{self.name}' has {counted(len(self.arguments), 'argument')}"
            raise ArgInfoError(Status.INVALID_ARG_INDEX, f"{reason}, so none has index {index!r}")
        if param not in list(Query):
            raise ArgInfoError(Status.INVALID_VALUE, f"{param!r} is no CL_KERNEL_ARG_* query")
        query = Query(param)
        answer = self.arguments[index].answer(query)
        if answer is None:
            subject = f"CL_KERNEL_ARG_{query.name} of argument {index} of '{self.name}'"
            raise ArgInfoError(Status.KERNEL_ARG_INFO_NOT_AVAILABLE, f"{subject} is not recorded")
        return answer

    def __getitem__(self, name: str | int) -> Argument:
        """An argument, by its name or its index."""
        if isinstance(name, int):
            return self.arguments[name]
        for argument in self.arguments:
            if argument.name == name:
                return argument
        near = did_you_mean(str(name), self._ipython_key_completions_())
        raise UnknownNameError(f"'{self.name}' has no argument '{name}'{near}")

    def __iter__(self) -> Iterator[Argument]:
        return iter(self.arguments)

    def __contains__(self, wanted: object) -> bool:
        return any(wanted in (argument.name, argument) for argument in self.arguments)

    def _ipython_key_completions_(self) -> list[str]:
        return [argument.name for argument in self.arguments if argument.name]

    def __repr__(self) -> str:
        return printable(f"<Kernel {self.name}({listed(list(map(str, self.arguments)))})>")

    def _repr_html_(self) -> str:
        from kargs.html_tables import table

        heads = ("#", "name", "type", "kind", "space", "access", "qualifiers", "size")
        rows = []
        for index, each in enumerate(self.arguments):
            access = None if each.access == "none" else each.access
            declared = (index, each.name, each.type_name or str(each.type or "?"), each.kind)
            qualifiers = " ".join(each.type_qualifiers or ())
            rows.append((*declared, each.address_space, access, qualifiers, each.size))
        attributes = (f"{name} {value}" for name, value in vars(self.attributes).items() if value)
        return table(f"kernel {self.name}", ", ".join(attributes), heads, rows)


class Build(Frozen):
    """How a program was compiled."""

    target: str | None = None
    address_bits: int | None = None
    language: str | None = None
    """As `-cl-std=` spells it: `CL1.2`, `CLC++2021`."""
    options: tuple[str, ...] | None = None
    """None for a compiled module, which does not record them."""
    spirv_version: Annotated[str | None, SPARSE] = None
    """Of a SPIR-V module, as in `1.2`."""
    triple: Annotated[str | None, SPARSE] = None
    """The target as Clang spells it, where that is not as it was given."""


class Program(Frozen):
    path: str
    kernels: tuple[Kernel, ...]
    records: Mapping[str, Record]
    diagnostics: tuple[Diagnostic, ...] = ()
    build: Build = Build()
    includes: tuple[str, ...] = ()
    files: Annotated[tuple[str, ...], SPARSE] = ()
    """Of joined files, all of them in order."""
    name: Annotated[str | None, SPARSE] = None
    """Its name in the settings, if it has one."""
    declared_types: Annotated[Mapping[str, str] | None, UNSAVED] = None
    """Each tag and typedef of a struct, union or enum, with the type it means. Only for `diff`."""
    string: Annotated[str | None, SPARSE] = None
    """If it is a string of the host file at `path`, its name there."""
    bodies: Annotated["Bodies | None", UNSAVED] = None
    """What its functions call and use, for the rules of `check`."""

    @property
    def title(self) -> str:
        """Its path, with the name of its string if it is one."""
        return f"{self.path}:{self.string}" if self.string else self.path

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(d for d in self.diagnostics if d.severity == "error")

    @property
    def failed(self) -> bool:
        """Whether errors or a string's holes left its kernels unknown. Those in bodies do not."""
        is_unread = any(each.rule == UNREAD_STRING.name for each in self.diagnostics)
        return (is_unread or bool(self.errors)) and not self.kernels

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
        return replace(self, kernels=kernels, records=records)

    def __getitem__(self, name: str) -> Kernel:
        for kernel in self.kernels:
            if kernel.name == name:
                return kernel
        near = did_you_mean(str(name), (kernel.name for kernel in self.kernels))
        raise UnknownKernelError(f"{self.path} has no kernel '{name}'{near}")

    def __contains__(self, wanted: object) -> bool:
        return any(wanted in (kernel.name, kernel) for kernel in self.kernels)

    def __iter__(self) -> Iterator[Kernel]:
        return iter(self.kernels)

    def __len__(self) -> int:
        return len(self.kernels)

    def __bool__(self) -> bool:
        """A program with no kernels is still a program."""
        return True

    def _ipython_key_completions_(self) -> list[str]:
        return [kernel.name for kernel in self.kernels]

    def __repr__(self) -> str:
        return printable(f"<Program {self._summary()}>")

    def _repr_html_(self) -> str:
        from kargs.html_tables import section, table

        tables = [kernel._repr_html_() for kernel in self.kernels]
        tables += [record._repr_html_(name) for name, record in self.records.items()]
        if rows := [(each.path, each.line, each.message) for each in self.errors]:
            tables.append(table("errors", "", ("file", "line", "message"), rows))
        return section(self._summary(), tables)

    def _summary(self) -> str:
        names = f" ({listed(self._ipython_key_completions_())})" if self.kernels else ""
        parts = [counted(len(self.kernels), "kernel") + names]
        parts += [counted(len(self.records), "record")] if self.records else []
        parts += [counted(len(self.errors), "error")] if self.errors else []
        return f"{self.path}: {', '.join(parts)}"
