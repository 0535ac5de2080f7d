"""The structs, unions and enums that two kernels' arguments reach, at any depth."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kargs.comparison import rules
from kargs.comparison.changes import Changes, Place
from kargs.comparison.pairing import pair
from kargs.comparison.types import differ, match, named_fields, type_change
from kargs.model import Field, Program, Record
from kargs.rules import Rule
from kargs.text import listed

Keys = tuple[str, str]
"""A record's key in the old program, and its key in the new."""


class _Comparison(NamedTuple):
    breaks: Sequence[tuple[Rule, Place, str]]
    inner: list[Keys]
    """The records that its fields hold or point to."""


class Records:
    """Compares the records of two programs, each pair once however many kernels reach it."""

    def __init__(self, old: Program, new: Program, changes: Changes) -> None:
        self._programs, self._changes = (old, new), changes
        self._users: dict[Keys, dict[str, None]] = {}
        self._comparisons: dict[Keys, _Comparison] = {}

    def use(self, keys: Keys, kernel: str) -> None:
        self._users.setdefault(keys, {})[kernel] = None

    def compare(self) -> None:
        if not any(self._comparison(keys).breaks for keys in self._reached(self._users)):
            return
        for used, kernels in self._users.items():
            for keys in self._reached([used]):
                for rule, place, message in self._comparison(keys).breaks:
                    self._changes.add(rule, place, f"{message}; used by", kernels)

    def _reached(self, start: Iterable[Keys]) -> list[Keys]:
        found = list(start)
        seen = set(found)
        for keys in found:  # The list grows as it is read, since records link to any depth.
            found += [each for each in self._comparison(keys).inner if each not in seen]
            seen.update(self._comparison(keys).inner)
        return found

    def _comparison(self, keys: Keys) -> _Comparison:
        if keys not in self._comparisons:
            self._comparisons[keys] = self._compare(keys)
        return self._comparisons[keys]

    def _compare(self, keys: Keys) -> _Comparison:
        old, new = (program.records[key] for program, key in zip(self._programs, keys, strict=True))
        title = f"{new.kind} '{keys[1]}'" + (f" (was '{keys[0]}')" if keys[0] != keys[1] else "")
        place, inner = new.location or self._programs[1].path, list[Keys]()
        if branch := new.unread_branch or old.unread_branch:
            self._changes.unread_branch(branch, place, title)
        if new.kind == "enum":
            rule, details = rules.ENUM_VALUES, list(self._enumerators(old, new, title, place))
        else:
            rule, details = rules.RECORD_LAYOUT, list(self._fields(old, new, title, place, inner))
        if old.size != new.size:
            details.insert(0, f"its size is {new.size} bytes (was {old.size})")
        elif differ(old.align, new.align):
            details.insert(0, f"its alignment is {new.align} (was {old.align})")
        breaks = [(rule, place, f"{title} changed: {listed(details)}")] if details else []
        return _Comparison(breaks, list(dict.fromkeys(inner)))

    def _enumerators(self, old: Record, new: Record, title: str, place: Place) -> Iterator[str]:
        before, after = old.enumerators, new.enumerators
        paired = pair(before, after, lambda each: each[0], lambda each: each[1])
        for (name, value), (new_name, new_value) in (
            (before[i], after[j]) for i, j in paired.pairs
        ):
            if value != new_value:
                yield f"'{name}' is {new_value} (was {value})"
            elif name != new_name:
                self._changes.add(
                    rules.MEMBER_RENAMED, place, f"{title}: '{name}' is now '{new_name}'"
                )
        yield from (f"'{before[index][0]}' was removed" for index in paired.removed)
        if added := [f"'{after[index][0]}'" for index in paired.added]:
            self._changes.add(rules.MEMBER_ADDED, place, f"{title} gained", added)

    def _fields(
        self, old: Record, new: Record, title: str, place: Place, inner: list[Keys]
    ) -> Iterator[str]:
        before, after = named_fields(old, self._programs[0]), named_fields(new, self._programs[1])
        paired = pair(before, after, lambda f: f.name, lambda f: (_position(f), f.type), _position)
        for was, field in ((before[i], after[j]) for i, j in paired.pairs):
            if was.name != field.name:
                message = f"{title}: '{was.name}' is now '{field.name}'"
                self._changes.add(rules.MEMBER_RENAMED, field.location or place, message)
            if _position(was) != _position(field):
                yield f"'{field.name}' is at {_position(field)} (was {_position(was)})"
            found = match(was.type, field.type, self._programs)
            inner += [found.records] if found.records else []
            if found.differs:
                yield f"'{field.name}' {type_change(was.type, field.type)}"
            elif differ(was.size, field.size) and not field.bits:
                yield f"'{field.name}' takes {field.size} bytes (was {was.size})"
            elif found.unknown:
                path = self._programs[0 if found.in_old else 1].path
                self._changes.unknown(path, found.unknown, f"{title} field '{field.name}'")
        yield from (f"'{before[index].name}' was removed" for index in paired.removed)
        # A new union member is no break if the host already fills in its bytes.
        overlaid = _overlaid(after, {j for _, j in paired.pairs})
        for index, field in ((index, after[index]) for index in paired.added):
            if index in overlaid:
                self._changes.add(rules.MEMBER_ADDED, place, f"{title} gained", [f"'{field.name}'"])
            else:
                yield f"'{field.name}' was added at {_position(field)}"


def _overlaid(fields: list[Field], kept: set[int]) -> set[int]:
    """The fields that start inside one of those kept, as only a union's members can."""
    found, end = set(), 0
    for index, field in sorted(enumerate(fields), key=lambda e: (e[1].offset, e[0] not in kept)):
        if index in kept and not field.bits:
            end = max(end, field.offset + (field.size or 0))
        elif field.offset < end:
            found.add(index)
    return found


def _position(field: Field) -> str:
    first, width = field.bits or (0, 0)
    return f"offset {field.offset}" + (f" bits {first} to {first + width - 1}" if width else "")
