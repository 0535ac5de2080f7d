"""What bindings hold in any language: fields, padding, parameters, and a safe name for each."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kargs.model import Argument, Diagnostic, Kernel, RecordKind, Type


class Member(NamedTuple):
    name: str
    offset: int
    size: int
    form: "Type | Layout | None"
    """A layout is an anonymous struct or union; None is padding."""
    misaligned: bool = False
    """Whether a host's compiler, left to itself, would move it or align the record further."""
    note: str = ""


class Layout(NamedTuple):
    """A struct or union. Every byte of it belongs to a member."""

    kind: RecordKind
    name: str
    size: int
    align: int
    members: tuple[Member, ...]
    aliases: tuple[str, ...] = ()

    def fields(self, offset: int = 0) -> Iterator[tuple[Member, Type]]:
        """What can be reached by name, through anonymous members too, at offsets from the start."""
        for member in self.members:
            if isinstance(member.form, Layout):
                yield from member.form.fields(offset + member.offset)
            elif member.form:
                yield member._replace(offset=offset + member.offset), member.form


class Enum(NamedTuple):
    name: str
    integer: Type
    enumerators: tuple[tuple[str, int], ...]
    aliases: tuple[str, ...]


class Parameter(NamedTuple):
    name: str
    argument: Argument
    form: Type | None
    """A value's type, or what a pointer points to; None for void, the unknown, and handles."""
    declaration: str
    """As OpenCL C would have it, safe in a comment."""
    setter_name: str = ""
    """The function that sets this argument alone, in a language that has such."""

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.argument.name or self.name


class Setter(NamedTuple):
    name: str
    kernel: Kernel
    parameters: tuple[Parameter, ...]
    local_size_name: str | None
    """The constant that holds the required work-group size, if there is one."""


class Plan(NamedTuple):
    files: tuple[str, ...]
    prefix: str
    enums: tuple[Enum, ...]
    layouts: tuple[Layout, ...]
    """Each after those that it holds."""
    setters: tuple[Setter, ...]
    names: Mapping[str, str]
    """The host's name for the record that a form names."""
    address_bits: int | None
    """The device's address width, if a layout or a parameter's type depends on it."""
    warnings: tuple[Diagnostic, ...]
