"""The findings of one comparison."""

from collections.abc import Iterable

from kargs.comparison.rules import NOT_COMPARED, UNREAD_BRANCH
from kargs.diagnostics import Diagnostic, Location
from kargs.frozen import replace
from kargs.rules import Rule
from kargs.text import listed

Place = Location | str | None
"""A position, a whole file, or the comparison as a whole."""


class Changes:
    """Findings in order. One that holds for many kernels or arguments is made once."""

    def __init__(self) -> None:
        self._subjects: dict[Diagnostic, dict[str, None]] = {}
        self._first_places: dict[str, Place] = {}

    def add(self, rule: Rule, place: Place, message: str, subjects: Iterable[str] = ()) -> None:
        """The subjects of equal findings are gathered, and listed after the message."""
        self._subjects.setdefault(rule.finding(message, place), {}).update(dict.fromkeys(subjects))

    def unread_branch(self, directive: str, place: Place, subject: str) -> None:
        """A project may guard every kernel with one directive, so that gets a single note."""
        message = f"the branch of '{directive}' was not read, and so not compared, in"
        self.add(UNREAD_BRANCH, self._first_places.setdefault(directive, place), message, [subject])

    def unknown(self, path: str, what: str, subject: str) -> None:
        message = f"could not compare {what}: this file does not record them for"
        self.add(NOT_COMPARED, path, message, [subject])

    def findings(self) -> list[Diagnostic]:
        return [
            replace(finding, message=f"{finding.message} {listed(subjects)}".rstrip())
            for finding, subjects in self._subjects.items()
        ]
