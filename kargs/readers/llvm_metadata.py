"""An argument as the `!kernel_arg_*` lists describe it, held to what its parameter shows."""

import re
from functools import lru_cache
from typing import Any, get_args

from kargs import type_names
from kargs.frozen import Frozen, replace
from kargs.model import (
    ADDRESS_SIZED,
    ADDRESS_SPACES,
    Access,
    AddressSpace,
    Argument,
    ArgumentKind,
    Type,
    TypeQualifier,
)
from kargs.readers import HANDLE_KINDS
from kargs.readers.llvm_module import Module, integer, string
from kargs.readers.llvm_parameters import Parameter, address_space, number_type, pointer_kind
from kargs.targets import Target


class Entries(Frozen):
    """One argument's entry in each list, or None where there is none."""

    addr_space: AddressSpace | None = None
    access_qual: Access | None = None
    type: str | None = None
    base_type: str | None = None
    type_qual: tuple[TypeQualifier, ...] | None = None
    name: str | None = None


class Contradiction(Exception):
    """Its text says what the metadata claims, as in "is global"."""


@lru_cache(maxsize=4096)
def entry(suffix: str, operand: str) -> Any:
    """The value of an operand of `!kernel_arg_SUFFIX`. None if that list can hold no such thing."""
    if suffix == "addr_space":
        number = integer(operand)
        return None if number is None or number >= len(ADDRESS_SPACES) else ADDRESS_SPACES[number]
    text = string(operand)
    if suffix == "access_qual":
        return text if text in get_args(Access) else None
    if suffix == "type_qual" and text is not None:
        words = tuple(dict.fromkeys(text.split()))
        return words if set(words) <= set(get_args(TypeQualifier)) else None
    return text


def describe(entries: Entries, parameter: Parameter, module: Module) -> Argument:
    """Raises `Contradiction` if no compiler would have written the two together."""
    argument = _describe(entries, parameter, module)
    name = _unless_typedef(entries.type)
    # Where a target lacks double or half, a source may define `double4` as it likes.
    if name and entries.base_type not in (None, name) and not re.match(r"(double|half)\d", name):
        # The base type has been held to the parameter, and the type's own name must fit it too.
        _describe(replace(entries, base_type=None), parameter, module)
    return argument


def _describe(entries: Entries, parameter: Parameter, module: Module) -> Argument:
    shown = parameter.shown
    # Without a base type, only a name that is no typedef says what the type is.
    resolved = entries.base_type or _unless_typedef(entries.type)
    space = entries.addr_space
    if resolved and type_names.is_reference(resolved):  # Clang's metadata calls it private.
        space = type_names.space_referred_to(resolved)
    kind = _kind(entries, resolved, space, parameter)
    if kind in ("buffer", "local"):
        space = space or shown.address_space
        kind = pointer_kind(space)
        described = _pointer_type(entries, resolved, space, parameter, module)
    elif kind == "value":
        described = _value_type(entries, resolved, parameter, module)
    elif kind:
        if space == "local":
            raise Contradiction("is local")
        described = _handle_type(kind, resolved, parameter, module)
    else:
        described = shown.type
    if kind in ("value", "sampler", "queue"):
        space = space or "private"
    qualifiers = shown.type_qualifiers if entries.type_qual is None else entries.type_qual
    return Argument(
        entries.name,
        kind,
        space or shown.address_space,
        _access(entries, kind, parameter, module),
        entries.type,
        entries.base_type or shown.base_type,
        qualifiers,
        described.size if described and kind == "value" else None,
        described,
        codegen=shown.codegen,
    )


def _unless_typedef(name: str | None) -> str | None:
    """The name, or None if it may be a typedef of any kind of argument."""
    if not name or name.endswith("*"):
        return name
    described = type_names.argument_type(name, "value", "private", None)
    return name if described and described.kind != "other" else None


def _kind(
    entries: Entries, resolved: str | None, space: AddressSpace | None, parameter: Parameter
) -> ArgumentKind | None:
    """Any pointer to data is a `buffer` here, whatever its address space."""
    shown = parameter.shown
    if "pipe" in (entries.type_qual or ()) or (shown.kind == "pipe" and entries.type_qual is None):
        return "pipe"
    is_pointer = shown.type and shown.type.kind == "pointer"
    if not resolved:
        # Of the arguments in global memory, only a buffer has no access qualifier.
        is_buffer = space not in (None, "private") and entries.access_qual == "none"
        return "buffer" if is_pointer or (is_buffer and not shown.kind) else shown.kind
    if resolved.endswith("*") or type_names.is_reference(resolved):
        return "buffer"
    described = type_names.argument_type(resolved, "value", "private", None)
    if described and described.kind in ("image", "sampler", "queue"):
        return described.kind
    if described and described.kind != "other":
        return "value"
    # Another front end's name may be that of anything.
    if shown.kind in HANDLE_KINDS:
        return shown.kind
    if parameter.pointer_space is not None and space != "private":
        return "buffer" if is_pointer else None
    return "value"


def _pointer_type(
    entries: Entries,
    resolved: str | None,
    space: AddressSpace | None,
    parameter: Parameter,
    module: Module,
) -> Type | None:
    number = parameter.pointer_space
    if number is None or parameter.shown.kind in HANDLE_KINDS:
        raise Contradiction(f"has the type '{resolved}'")
    if space and not _may_be_numbered(space, number, module.target):
        raise Contradiction(f"points to {space} memory")
    if not resolved or not (resolved.endswith("*") or type_names.is_reference(resolved)):
        return module.pointer_type(number, space)
    named = _named_type(entries, resolved, "buffer", space, module)
    return named and _with_pointer_sizes(named, module)


def _may_be_numbered(space: AddressSpace, number: int, target: Target | None) -> bool:
    """With `-ffake-address-space-map`, Clang uses SPIR's numbers on any target.

    A CPU has one address space, so its driver may make up any numbers.
    """
    if target is None or address_space(target.address_spaces["global"], target) is None:
        return True
    return number in (target.address_spaces[space], ADDRESS_SPACES.index(space))


def _with_pointer_sizes(described: Type, module: Module) -> Type:
    """On AMDGPU, a pointer to local memory is narrower than the others."""
    if not (module.target and module.is_amdgpu and described.kind == "pointer"):
        return described
    number = module.target.address_spaces[described.address_space or "generic"]
    size = module.pointer_type(number).size
    element = described.element and _with_pointer_sizes(described.element, module)
    return replace(described, size=size, align=size, element=element)


def _value_type(
    entries: Entries, resolved: str | None, parameter: Parameter, module: Module
) -> Type:
    shown = parameter.shown.type or Type("other")
    named = _named_type(entries, resolved, "value", "private", module) or Type("other")
    number = number_type(parameter.declaration)
    if not _may_hold(named, parameter, module):
        raise Contradiction(f"has the type '{type_names.with_short_vectors(str(resolved))}'")
    if entries.addr_space not in (None, "private"):
        raise Contradiction(f"is {entries.addr_space}")
    if number and "restrict" in (entries.type_qual or ()):
        raise Contradiction("is restrict")
    if named.size or not resolved:
        return named if resolved else shown
    if shown.kind in ("struct", "union"):
        return replace(shown, name=named.name)
    if parameter.pointer_space is not None:
        return replace(named, size=module.pointer_type(parameter.pointer_space).size)
    if number and number.kind == "integer" and named.kind in ("enum", "other"):
        # Clang marks an integer `noundef`, and not a record that is passed as its one member.
        is_marked = " noundef" in parameter.declaration
        if named.kind == "enum" or is_marked or not (module.is_amdgpu or module.producer):
            return Type("enum", named.name, number.size, number.align, element=number)
    return replace(named, size=shown.size)


def _may_hold(named: Type, parameter: Parameter, module: Module) -> bool:
    """Whether a value of the named type can be passed as this parameter."""
    number = number_type(parameter.declaration)
    if parameter.shown.kind in HANDLE_KINDS:
        return False
    if named.kind in ("integer", "float", "vector"):
        if number is None or (named.kind, named.length) != (number.kind, number.length):
            return False
        # Plain `char` is unsigned on some CPUs.
        if named.name != "char" and {named.signed, number.signed} == {True, False}:
            return False
        lanes = named.element or named, number.element or number
        return lanes[0].kind == lanes[1].kind and named.size in (None, number.size)
    if named.kind == "enum":
        return re.match(r"i\d+\b", parameter.declaration) is not None
    # AMDGPU passes a struct of one member as that member, and Clang any transparent union.
    is_plain = number is not None or parameter.pointer_space is not None
    return not (named.kind == "struct" and is_plain and not module.is_amdgpu)


def _handle_type(
    kind: ArgumentKind, resolved: str | None, parameter: Parameter, module: Module
) -> Type | None:
    shown = parameter.shown
    named = type_names.argument_type(resolved or "", kind, None, module.build.address_bits)
    named = named if named and named.kind == kind else shown.type
    if kind == "sampler" and re.match(r"i(32|64)\b", parameter.declaration):
        return named  # SPIR 1.2 passes a sampler as an integer.
    is_other = shown.kind in {"value", *HANDLE_KINDS} - {kind}
    if is_other or " align " in parameter.declaration:  # Only a pointer to data has an alignment.
        raise Contradiction("is a pipe" if kind == "pipe" else f"has the type '{resolved}'")
    if shown.kind == "image" and named and shown.base_type not in (None, named.name):
        raise Contradiction(f"has the type '{resolved}'")
    return named


def _named_type(
    entries: Entries,
    resolved: str | None,
    kind: ArgumentKind,
    space: AddressSpace | None,
    module: Module,
) -> Type | None:
    """`size_t` keeps its name, though the base type is `ulong`."""
    name = entries.type if (entries.type or "").removesuffix("*") in ADDRESS_SIZED else resolved
    return type_names.argument_type(name or "", kind, space, module.build.address_bits)


def _access(
    entries: Entries, kind: ArgumentKind | None, parameter: Parameter, module: Module
) -> Access | None:
    """The parameter's own type, where it shows the access, counts for more than the metadata."""
    listed, shown = entries.access_qual, parameter.shown.access
    if kind is None:
        return listed or shown
    if kind not in ("image", "pipe"):
        if listed not in (None, "none"):
            raise Contradiction(f"is {listed}")
        return "none"
    if parameter.shown.kind != kind:
        shown = None
    # Clang says read_only of any typedef of a typedef. A pipe's type name shows no typedef.
    may_be_typedef = kind == "pipe" or not entries.type or entries.type != entries.base_type
    if listed == "read_only" and may_be_typedef and "kargs" not in module.producer:
        return shown
    if listed == "none" or (listed and shown and listed != shown):
        raise Contradiction("has no access qualifier" if listed == "none" else f"is {listed}")
    return listed or shown
