"""Many files' results as one list of findings, less those of the rules that are not wanted."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import chain
from typing import NamedTuple

from kargs.checks.build import BUILD_OPTIONS, COMPILE, NOT_CHECKED
from kargs.checks.job import Checked, Job
from kargs.checks.piglit import HEADER
from kargs.checks.rule import RULES
from kargs.display.repeats import Repeats, is_clangs, with_notes
from kargs.errors import UsageError
from kargs.inputs.device import UNSUPPORTED_TYPE
from kargs.inputs.kernel_globs import UNKNOWN_KERNEL, matches, unmatched
from kargs.inputs.request import Failure, Request
from kargs.model import Diagnostic
from kargs.text import did_you_mean

# After one of these errors the other rules may have had nothing to look at.
_BLOCKING = (COMPILE, UNSUPPORTED_TYPE, BUILD_OPTIONS, HEADER, UNKNOWN_KERNEL)


class Selection(NamedTuple):
    """Rule names, globs of them, or the -W flags of Clang's warnings."""

    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    @classmethod
    def of(cls, select: Iterable[str], ignore: Iterable[str]) -> "Selection":
        return cls(_patterns(select), _patterns(ignore))

    def over(self, saved: "Selection") -> "Selection":
        """This one's `select` starts afresh, and its `ignore` adds to what was saved."""
        return self if self.select else Selection(saved.select, saved.ignore + self.ignore)

    def wants(self, finding: Diagnostic) -> bool:
        is_error, names = finding.severity == "error", {finding.rule}
        if is_clangs(finding):
            names = {COMPILE} if is_error else {COMPILE, finding.rule}
        elif finding.rule not in RULES:
            return True  # the file could not be read, which no choice of rules may hide

        def named_by(patterns: tuple[str, ...]) -> bool:
            return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)

        is_blocking = is_error and not names.isdisjoint(_BLOCKING)
        return (not self.select or is_blocking or named_by(self.select)) and not named_by(
            self.ignore
        )


def _patterns(words: Iterable[str]) -> tuple[str, ...]:
    words = [words] if isinstance(words, str) else words
    patterns = tuple(each for word in words for each in word.replace(",", " ").split())
    for pattern in patterns:
        if not pattern.startswith("-W") and not any(fnmatchcase(name, pattern) for name in RULES):
            cure = did_you_mean(pattern, RULES) or "; `kargs check --list-rules` shows them"
            raise UsageError(f"unknown rule '{pattern}'{cure}")
    return patterns


class Outcome:
    """What a run has met so far."""

    def __init__(self, job: Job) -> None:
        self.files, self.kernels, self.lacks_device = 0, 0, False
        self.has_gaps = False
        """Whether an input left unknown something that a rule needs."""
        self.all_clear = True
        """Whether every program was read and drew no error, selected or not."""
        self._job, self._all_read = job, True
        self._names: set[str] = set()
        self._repeats = Repeats()

    def add(
        self, request: Request, result: list[Checked] | Failure, selection: Selection
    ) -> Iterator[Diagnostic]:
        """A program's findings. One in a header that several programs include is given once."""
        if isinstance(result, Failure):
            result = [Checked((result.diagnostic(request.path),))]
        self.files += len(request.files)
        self.lacks_device |= request.device is None
        for findings, names, _ in result:
            self.kernels += sum(matches(name, self._job.globs) for name in names or ())
            self._all_read &= names is not None
            self._names.update(names or () if self._job.globs else ())
            self.has_gaps |= any(each.rule == NOT_CHECKED for each in findings)
            self.all_clear &= all(each.severity != "error" for each in findings)
            wanted = [group for group in with_notes(findings) if selection.wants(group[0])]
            yield from self._repeats.unsaid(chain(*wanted), request)

    def end(self, selection: Selection) -> Iterator[Diagnostic]:
        """What can be said only after the last program."""
        for finding in unmatched(self._job.globs, self._names, " (CL_INVALID_KERNEL_NAME)"):
            self.all_clear = False
            if self._all_read and selection.wants(finding):
                yield finding
