"""Saying each diagnostic once in a run, though many programs include the header that has it."""

from collections.abc import Iterable, Iterator

from kargs.inputs.request import Request
from kargs.model import Diagnostic


def is_clangs(diagnostic: Diagnostic) -> bool:
    return diagnostic.rule == "compile" or diagnostic.rule.startswith("-W")


def with_notes(diagnostics: Iterable[Diagnostic]) -> list[list[Diagnostic]]:
    """Each diagnostic, with the notes of Clang's that belong to it."""
    groups: list[list[Diagnostic]] = []
    for each in diagnostics:
        if groups and each.severity == "note" and each.line and is_clangs(each):
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


class Repeats:
    def __init__(self) -> None:
        self._said: set[Diagnostic] = set()

    def unsaid(
        self, diagnostics: Iterable[Diagnostic], request: Request | None = None
    ) -> Iterator[Diagnostic]:
        """What is new of a program's diagnostics, and which program failed, if they do not say."""
        own = {None, *(file.path for file in request.files)} if request else set()
        failed = plain = False
        worst = None
        for first, *notes in with_notes(diagnostics):
            is_new = first not in self._said
            if is_new:
                self._said.add(first)
                yield from (first, *notes)
            if first.severity == "error" or (is_new and first.severity == "warning"):
                worst = "error" if worst == "error" else first.severity
            if first.severity == "error" and (is_clangs(first) or not is_new):
                failed, plain = True, plain or (is_new and first.path in own)
        if request and request.name and worst:
            message = f"program '{request.name}' has the {worst}s above"
            yield Diagnostic("note", "compile", message, request.path)
        elif request and failed and not plain:
            message = "it fails for the errors above"
            yield Diagnostic("note", "compile", message, request.path)
