"""What an operation has to say. Each thing is said once, though many programs may share it."""

import os
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping

from kargs import rules
from kargs.diagnostics import Diagnostic
from kargs.frozen import Frozen, replace
from kargs.inputs.request import Request
from kargs.rules import Rule, is_from_clang, with_notes
from kargs.text import counted, listed


class Summary(Frozen):
    """What `check`, `diff`, `verify` or `test` did, to stand beside its findings."""

    text: str
    rules: Mapping[str, Rule]
    details: Mapping[str, object] = {}
    """More keys for a report in JSON."""
    table: str = ""
    """What stands above the findings in a report for people."""


def unread_line(titles: Iterable[str], strings: Container[str], outcome: str) -> str:
    """A summary's line about what was not read, if any was. `strings` has the strings' titles."""
    unread = dict.fromkeys(titles)
    kinds = Counter(
        "string" if title in strings else "folder" if os.path.isdir(title) else "file"
        for title in unread
    )
    counts = " and ".join(counted(kinds[kind], kind) for kind in sorted(kinds))
    return f"\nleft {counts} {outcome}: {listed(unread)}" if unread else ""


class Findings:
    """The diagnostics of a run, in order. `on_new` is called with each as it comes."""

    def __init__(self, on_new: Callable[[Diagnostic], None] | None = None) -> None:
        self.all: list[Diagnostic] = []
        self.has_errors = False
        self._on_new = on_new
        self.programs: dict[Diagnostic, list[str]] = {}
        """Each diagnostic but the notes of others, with the titles of the programs that have it."""

    @property
    def unattributed(self) -> list[Diagnostic]:
        """Without the notes that name a program, which make sense only in the order of `all`."""
        return [each for each in self.all if each.cause != rules.FINDINGS_ABOVE]

    def add(self, diagnostics: Iterable[Diagnostic], request: Request | None = None) -> None:
        """With their program's `request`, a note names the program if they do not."""
        new, repeated = [], []
        for first, *notes in with_notes(diagnostics):
            if first in self.programs:
                repeated.append(first)
            else:
                self.programs[first] = []
                new += [first, *notes]
            if request and (first.path or first.severity == "error"):
                self.programs[first].append(_title(request, first))
        if request and (message := _attribution(request, new, repeated)):
            note = rules.COMPILE.finding(message, request.path, severity="note")
            new.append(replace(note, cause=rules.FINDINGS_ABOVE))
        self.all += new
        self.has_errors |= any(each.severity == "error" for each in new)
        if self._on_new and new:
            for each in self._shown(new):
                self._on_new(each)

    def _shown(self, new: list[Diagnostic]) -> Iterable[Diagnostic]:
        return new


class SignatureFindings(Findings):
    """Keeps only what could change a signature, and shows each cause once for each program."""

    def add(self, diagnostics: Iterable[Diagnostic], request: Request | None = None) -> None:
        if diagnostics := list(diagnostics):
            from kargs.operations.signature_warnings import that_matter

            super().add(that_matter(diagnostics, request.options if request else ()), request)

    def _shown(self, new: list[Diagnostic]) -> Iterable[Diagnostic]:
        from kargs.display import causes

        return causes.for_text(causes.by_cause(new, {}))


def _title(request: Request, found: Diagnostic) -> str:
    """Of files that are joined with no name, the one that has the diagnostic."""
    if request.name:
        return f"program '{request.name}'"
    is_own = any(file.path == found.path for file in request.files)
    return found.path if found.path and is_own else request.title


def _attribution(request: Request, new: list[Diagnostic], repeated: list[Diagnostic]) -> str | None:
    """A note that names the program, since an error in a shared header does not."""
    new_errors = [each for each in new if each.severity == "error"]
    has_old_errors = any(each.severity == "error" for each in repeated)
    if request.name:
        if new_errors or has_old_errors:
            return f"program '{request.name}' has the errors above"
        if any(each.severity == "warning" for each in new):
            return f"program '{request.name}' has the warnings above"
        return None
    error_paths = {each.path for each in new_errors if is_from_clang(each)}
    names_itself = not error_paths.isdisjoint([None, *(file.path for file in request.files)])
    is_unclear = (error_paths or has_old_errors) and not names_itself
    return "it fails for the errors above" if is_unclear else None
