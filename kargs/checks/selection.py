"""Which rules a user wants."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from kargs import rules
from kargs.checks.program import RULES
from kargs.diagnostics import Diagnostic
from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.text import did_you_mean

# After one of these errors the other rules may have had nothing to look at.
_BLOCKING = (
    rules.COMPILE, rules.UNSUPPORTED_TYPE, rules.BUILD_OPTIONS, rules.PIGLIT_HEADER,
    rules.UNKNOWN_KERNEL, rules.UNREAD_STRING,
)  # fmt: skip


class Selection(Frozen):
    """Rule names, globs of them, or the -W flags of Clang's warnings."""

    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    @classmethod
    def of(cls, select: Iterable[str], ignore: Iterable[str]) -> "Selection":
        """From words that may each list several. Raises `UsageError` for an unknown rule."""
        return cls(_patterns(select), _patterns(ignore))

    def over(self, saved: "Selection") -> "Selection":
        """This one's `select` starts afresh, and its `ignore` adds to what was saved."""
        return self if self.select else Selection(saved.select, saved.ignore + self.ignore)

    def of_these(self, findings: Iterable[Diagnostic]) -> list[Diagnostic]:
        """The wanted findings, each with its notes."""
        groups = rules.with_notes(findings)
        return [each for group in groups if self._wants(group[0]) for each in group]

    def _wants(self, finding: Diagnostic) -> bool:
        is_error, names = finding.severity == "error", {finding.rule}
        if rules.is_from_clang(finding):
            names = {rules.COMPILE.name} if is_error else {rules.COMPILE.name, finding.rule}
        elif finding.rule not in RULES:
            return True  # The file could not be read, which no choice of rules may hide.
        if _any_matches(names, self.ignore):
            return False
        is_blocking = is_error and any(rule.name in names for rule in _BLOCKING)
        return not self.select or is_blocking or _any_matches(names, self.select)


def _any_matches(names: Iterable[str], patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _patterns(words: Iterable[str]) -> tuple[str, ...]:
    patterns = tuple(each for word in words for each in word.replace(",", " ").split())
    for pattern in patterns:
        if not pattern.startswith("-W") and not _any_matches(RULES, [pattern]):
            cure = did_you_mean(pattern, RULES) or "; `kargs check --list-rules` shows them"
            raise UsageError(f"unknown rule '{pattern}'{cure}")
    return patterns
