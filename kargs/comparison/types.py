"""Whether two types mean the same to a host."""

from typing import NamedTuple

from kargs import type_names
from kargs.frozen import replace
from kargs.model import Argument, Program, Type

_ALIKE = {"reference": "pointer", "union": "struct"}  # Records differ by their layouts alone.


class Match(NamedTuple):
    differs: bool = False
    records: tuple[str, str] | None = None
    """The keys of the two records that it comes down to."""
    unknown: str | None = None
    """What could not be compared."""
    in_old: bool = False
    """Whether it is the old side that does not record it."""


def type_of(argument: Argument, program: Program) -> Type | None:
    """A manifest may give only the type's name."""
    if argument.type or not argument.base_type:
        return argument.type
    kind, space, bits = argument.kind, argument.address_space, program.build.address_bits
    return type_names.argument_type(argument.base_type, kind, space, bits)


def match(
    old: Type | None, new: Type | None, programs: tuple[Program, Program], outermost: bool = False
) -> Match:
    """An argument's `outermost` address space has a rule of its own, and is not compared here."""
    while True:
        old, new = _plain(old, programs[0]), _plain(new, programs[1])
        if old is None or new is None:
            return Match(unknown="types" if outermost else "pointee types", in_old=old is None)
        if "other" in (old.kind, new.kind):
            return _unresolved(old, new)
        if {old.kind, new.kind} == {"enum", "integer"} and None in (old.name, new.name):
            return Match(old.size != new.size, None, "enum values", old.name is None)
        if _ALIKE.get(old.kind, old.kind) != _ALIKE.get(new.kind, new.kind):
            return Match(True)
        if old.kind in ("struct", "union", "enum"):
            if (gap := _lacks(old, programs[0])) or _lacks(new, programs[1]):
                what = "enum values" if old.kind == "enum" else "record layouts"
                return Match(unknown=what, in_old=gap)
            keys = str(old.name), str(new.name)
            return Match(True) if _is_another_type(keys, programs) else Match(records=keys)
        if old.kind == "integer":
            if old.signed is None or new.signed is None:
                return Match(
                    differ(old.size, new.size), None, "the signs of integers", old.signed is None
                )
            return Match(differ(old.size, new.size) or old.signed != new.signed)
        if old.kind not in ("pointer", "reference", "pipe", "vector", "array"):
            return Match(differ(old.name, new.name))
        if old.length != new.length or (
            not outermost and differ(old.address_space, new.address_space)
        ):
            return Match(True)
        old, new, outermost = old.element, new.element, False


def differ(old: object, new: object) -> bool:
    """What is unknown differs from nothing."""
    return old is not None and new is not None and old != new


def spelled(described: Type | None) -> str:
    """As `str` spells it, or as nearly as it is known."""
    if described is None:
        return "of unknown type"
    if "?" not in str(described):
        return f"'{described}'"
    if described.kind == "vector" and described.element:
        return f"a vector of {described.length}, each {spelled(described.element)}"
    if described.kind == "integer" and described.size:
        return f"an integer of {8 * described.size} bits"
    return "of unknown type" if described.kind == "other" else f"some {described.kind}"


def _plain(described: Type | None, program: Program) -> Type | None:
    """A host sees an atomic as its value. A bare name may be the key of a record."""
    if described and described.kind == "atomic":
        return described.element
    if described and described.kind == "other" and described.name in program.records:
        return replace(described, kind=program.records[str(described.name)].kind)
    return described


def _unresolved(old: Type, new: Type) -> Match:
    """At least one is only a name, which is that of no scalar, vector or pointer."""
    vague, known = (old, new) if old.kind == "other" else (new, old)
    if vague.name is None:
        return Match(unknown="types", in_old=vague is old)
    if known.kind == "other" and old.align and new.align:  # Both are like `long long`.
        return Match(old.name != new.name)
    may_be_record = known.kind in ("other", "struct", "union", "enum") or (
        known.kind == "integer" and known.name is None
    )
    return Match(not may_be_record, None, "record layouts", vague is old)


def _is_another_type(keys: tuple[str, str], programs: tuple[Program, Program]) -> bool:
    """Whether a record with a new key is not the old one renamed, even if it is laid out alike."""
    old, new = programs[0].records[keys[0]], programs[1].records[keys[1]]
    old_names = {keys[0], *old.aliases}
    if not old_names.isdisjoint([keys[1], *new.aliases]):
        return False
    members = [
        {*(field.name for field in each.fields), *dict(each.enumerators)} for each in (old, new)
    ]
    if members[0] == members[1]:  # A host that fills in the one has filled in the other.
        return False
    if programs[1].declared_types is not None:
        return not old_names.isdisjoint(programs[1].declared_types)
    # A manifest has only the types that arguments reach, so one that is all new may be another.
    is_unnamed = "." in keys[0] or "." in keys[1]
    return keys[0] in programs[1].records or (not is_unnamed and members[0].isdisjoint(members[1]))


def _lacks(record: Type, program: Program) -> bool:
    found = program.records.get(record.name or "")
    return found is None or found.size is None
