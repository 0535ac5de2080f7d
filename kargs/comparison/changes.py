"""The rules, and the findings of one comparison."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from kargs.frozen import replace
from kargs.model import Diagnostic, Location, Severity


class Rule(NamedTuple):
    severity: Severity
    summary: str


RULES = {
    "kernel-removed": Rule("error", "A kernel is gone."),
    "argument-added": Rule("error", "A kernel takes another argument."),
    "argument-removed": Rule("error", "A kernel no longer takes an argument."),
    "argument-moved": Rule("error", "A kernel takes its arguments in another order."),
    "argument-type": Rule("error", "An argument has another type."),
    "argument-size": Rule("error", "An argument that is passed by value has another size."),
    "argument-address-space": Rule("error", "An argument points to another address space."),
    "argument-access": Rule("error", "An image or pipe has another access qualifier."),
    "record-layout": Rule("error", "A struct or union is laid out differently."),
    "enum-values": Rule("error", "An enumerator is gone or has another value."),
    "required-work-group-size": Rule("error", "reqd_work_group_size is new, gone or different."),
    "kernel-moved": Rule("warning", "A kernel has left a file that is still there for another."),
    "required-sub-group-size": Rule("warning", "intel_reqd_sub_group_size is different."),
    "no-kernels": Rule("warning", "OLD has no kernels, so nothing can break."),
    "kernel-added": Rule("note", "A kernel is new."),
    "argument-renamed": Rule("note", "An argument has another name, in the same place."),
    "argument-qualifiers": Rule("note", "An argument gained or lost const, volatile or restrict."),
    "type-renamed": Rule("note", "An argument has the same type under another name."),
    "member-renamed": Rule("note", "A field or enumerator has another name, in the same place."),
    "member-added": Rule("note", "A union or enum has another member, and keeps all that it had."),
    "build-differs": Rule("note", "The two sides were built differently."),
    "not-compared": Rule("note", "An input does not record something, or was not read."),
}
_MOST_LISTED = 5


class Place(NamedTuple):
    path: str | None
    line: int | None = None
    column: int | None = None

    @classmethod
    def of(cls, location: Location | None, fallback: "Place") -> "Place":
        return cls(location.path, location.line, location.column) if location else fallback


class Changes:
    """Findings in order. One that holds for many kernels or arguments is made once."""

    def __init__(self) -> None:
        self._subjects: dict[Diagnostic, dict[str, None]] = {}

    def add(self, rule: str, place: Place, message: str, subjects: Iterable[str] = ()) -> None:
        """The subjects of equal findings are gathered, and listed after the message."""
        finding = Diagnostic(RULES[rule].severity, rule, message, *place)
        self._subjects.setdefault(finding, {}).update(dict.fromkeys(subjects))

    def unknown(self, path: str, what: str, subject: str) -> None:
        message = f"could not compare {what}: this file does not record them for"
        self.add("not-compared", Place(path), message, [subject])

    def findings(self) -> list[Diagnostic]:
        return [
            replace(finding, message=f"{finding.message} {listed(subjects)}".rstrip())
            for finding, subjects in self._subjects.items()
        ]


def listed(items: Collection[str]) -> str:
    more = len(items) - _MOST_LISTED
    return ", ".join(islice(items, _MOST_LISTED)) + (f" and {more} more" if more > 0 else "")
