"""Whether two types mean the same to a host."""

from typing import NamedTuple

from kargs import type_names
from kargs.frozen import replace
from kargs.model import Argument, Field, Program, Record, Type

# A host cannot tell these kinds apart. A union and a struct differ only by their layouts.
_SAME_KIND = {"reference": "pointer", "union": "struct"}


class Match(NamedTuple):
    differs: bool = False
    records: tuple[str, str] | None = None
    """The keys of two records that must still be compared, member by member."""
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
        old, new = _as_a_host_sees(old, programs[0]), _as_a_host_sees(new, programs[1])
        if old is None or new is None:
            return Match(unknown="types" if outermost else "pointee types", in_old=old is None)
        if "other" in (old.kind, new.kind):
            return _match_by_name(old, new)
        if {old.kind, new.kind} == {"enum", "integer"} and None in (old.name, new.name):
            return Match(old.size != new.size, unknown="enum values", in_old=old.name is None)
        if _SAME_KIND.get(old.kind, old.kind) != _SAME_KIND.get(new.kind, new.kind):
            return Match(True)
        if old.kind in ("struct", "union", "enum"):
            old_lacks_it = _lacks_layout(old, programs[0])
            if old_lacks_it or _lacks_layout(new, programs[1]):
                what = "enum values" if old.kind == "enum" else "record layouts"
                return Match(unknown=what, in_old=old_lacks_it)
            keys = str(old.name), str(new.name)
            return Match(True) if _is_another_type(keys, programs) else Match(records=keys)
        if old.kind == "integer":
            differs = differ(old.size, new.size) or differ(old.signed, new.signed)
            unknown = "the signs of integers" if None in (old.signed, new.signed) else None
            return Match(differs, unknown=unknown, in_old=old.signed is None)
        if old.kind not in ("pointer", "reference", "pipe", "vector", "array"):
            return Match(differ(old.name, new.name))
        if old.length != new.length or (
            not outermost and differ(old.address_space, new.address_space)
        ):
            return Match(True)
        old, new, outermost = old.element, new.element, False


def differ(old: object, new: object) -> bool:
    """Whether both are known, and are not equal."""
    return old is not None and new is not None and old != new


def type_change(old: Type | None, new: Type | None) -> str:
    """As in "is 'float' (was 'int')". Two unnamed records may both be named after their place."""
    was, now = _spelled(old), _spelled(new)
    return f"is {now} (was {'another type of that name' if was == now else was})"


def _spelled(described: Type | None) -> str:
    """As `str` spells it, or as nearly as it is known."""
    if described is None:
        return "of unknown type"
    if "?" not in str(described):
        return f"'{described}'"
    if described.kind == "vector" and described.element:
        return f"a vector of {described.length}, each {_spelled(described.element)}"
    if described.kind == "integer" and described.size:
        return f"an integer of {8 * described.size} bits"
    return "of unknown type" if described.kind == "other" else f"some {described.kind}"


def named_fields(record: Record, program: Program) -> list[Field]:
    """Its named fields, with those of anonymous members and base classes in their place."""
    fields, waiting = [], list(reversed(record.fields))
    while waiting:
        field = waiting.pop()
        if field.name is not None:
            fields.append(field)
        elif inner := program.records.get(field.type.record or ""):
            waiting += [replace(f, offset=field.offset + f.offset) for f in reversed(inner.fields)]
    return fields


def _as_a_host_sees(described: Type | None, program: Program) -> Type | None:
    """A host sees an atomic as its value. A bare name may be the key of a record."""
    if described and described.kind == "atomic":
        return described.element
    if described and described.kind == "other" and described.name in program.records:
        return replace(described, kind=program.records[str(described.name)].kind)
    return described


def _match_by_name(old: Type, new: Type) -> Match:
    """At least one type is known only by a name, and not that of a scalar, vector or pointer."""
    vague, known = (old, new) if old.kind == "other" else (new, old)
    if vague.name is None:
        return Match(unknown="types", in_old=vague is old)
    if known.kind == "other" and old.align and new.align:  # Both are built in, as `long long` is.
        return Match(old.name != new.name)
    may_be_record = known.kind in ("other", "struct", "union", "enum") or (
        known.kind == "integer" and known.name is None
    )
    return Match(not may_be_record, unknown="record layouts", in_old=vague is old)


def _is_another_type(keys: tuple[str, str], programs: tuple[Program, Program]) -> bool:
    """Whether the new record is not the old one renamed, even if it is laid out alike."""
    # A record without a tag may have its place for a key, as in `kernel.argument`.
    is_unnamed = "." in keys[0] or "." in keys[1]
    if keys[0] == keys[1] and not is_unnamed:
        return False
    old, new = programs[0].records[keys[0]], programs[1].records[keys[1]]
    old_members, new_members = _member_names(old, programs[0]), _member_names(new, programs[1])
    if is_unnamed and old_members - new_members and _is_kept(old_members, programs):
        return True
    if keys[0] == keys[1] and not programs[1].declared_types:
        return False
    old_names, new_names = {keys[0], *old.aliases}, {keys[1], *new.aliases}
    shares_a_name = not old_names.isdisjoint(new_names)
    if shares_a_name and old_members == new_members:  # A host's use of that name still fits.
        return False
    if (declared := programs[1].declared_types) is not None:
        # A typedef that was kept for compatibility stands for the new type, and not for another.
        was, now = (
            {declared[name] for name in names if name in declared}
            for names in (old_names, new_names)
        )
        return bool(was - now)
    # NEW lists only the types that its arguments reach, so one that is all new may be another.
    if old_members == new_members and is_unnamed:
        return False
    is_all_new = not (shares_a_name or is_unnamed) and old_members.isdisjoint(new_members)
    return keys[0] in programs[1].records or is_all_new


def _is_kept(members: set[str | None], programs: tuple[Program, Program]) -> bool:
    """Whether NEW has as many records with these members as OLD, so that none was edited."""
    was, now = (
        sum(_member_names(record, program) == members for record in program.records.values())
        for program in programs
    )
    return now >= was


def _member_names(record: Record, program: Program) -> set[str | None]:
    return {field.name for field in named_fields(record, program)} | dict(record.enumerators).keys()


def _lacks_layout(record: Type, program: Program) -> bool:
    found = program.records.get(record.name or "")
    return found is None or found.size is None
