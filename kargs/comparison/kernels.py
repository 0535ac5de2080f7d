"""One kernel against what it became."""

from kargs.comparison import rules
from kargs.comparison.changes import Changes
from kargs.comparison.pairing import pair
from kargs.comparison.partners import PlacedKernel
from kargs.comparison.records import Records
from kargs.comparison.types import differ, match, type_change, type_of
from kargs.model import Argument
from kargs.rules import Rule
from kargs.text import counted, listed
from kargs.type_names import without_places

_REQUIREMENTS = {
    "reqd_work_group_size": rules.REQUIRED_WORK_GROUP_SIZE,
    "intel_reqd_sub_group_size": rules.REQUIRED_SUB_GROUP_SIZE,
}


class KernelPair:
    def __init__(
        self, old: PlacedKernel, new: PlacedKernel, records: Records, changes: Changes
    ) -> None:
        self._old, self._new, self._programs = old.kernel, new.kernel, (old.program, new.program)
        self._records, self._changes, self._title = records, changes, new.title
        self._user = new.kernel.name + new.owner
        self._place = new.kernel.location or new.program.path

    def compare(self) -> None:
        if branch := self._new.unread_branch or self._old.unread_branch:
            self._changes.unread_branch(branch, self._place, self._title)
        for i, j in self._pair_arguments():
            self._argument(self._old.arguments[i], self._new.arguments[j], j)
        for attribute, rule in _REQUIREMENTS.items():
            self._requirement(attribute, rule)

    def _requirement(self, attribute: str, rule: Rule) -> None:
        """An unknown value may equal any other, but it differs from one that is not set."""
        was, now = (
            "set to an unknown value"
            if attribute in kernel.unknown_attributes
            else getattr(kernel.attributes, attribute) or "not set"
            for kernel in (self._old, self._new)
        )
        unknown = [attribute in kernel.unknown_attributes for kernel in (self._old, self._new)]
        if any(unknown) and "not set" not in (was, now):
            self._unknown(f"the values of {attribute}", self._new.name, in_old=unknown[0])
        elif was != now:
            self._add(rule, f"{attribute} is {now} (was {was})")

    def _pair_arguments(self) -> list[tuple[int, int]]:
        """Arguments pair by name, and those that are left pair by index."""
        before, after = self._old.arguments, self._new.arguments
        for program, arguments in zip(self._programs, (before, after), strict=True):
            if all(argument.name is not None for argument in arguments):
                continue
            if len(before) != len(after):  # Without names, nothing says which one came or went.
                rule = rules.ARGUMENT_ADDED if len(after) > len(before) else rules.ARGUMENT_REMOVED
                self._add(rule, f"it takes {counted(len(after), 'argument')} (was {len(before)})")
                return []
            what = "argument names, which alone show two of one type trading places"
            self._changes.unknown(program.path, what, self._new.name)

        places = ([*enumerate(before)], [*enumerate(after)])
        paired = pair(*places, lambda each: each[1].name or None, lambda each: each[0])
        for i in paired.removed:
            self._add(rules.ARGUMENT_REMOVED, f"{_label(before[i], i)} was removed")
        for j in paired.added:
            self._add(rules.ARGUMENT_ADDED, f"{_label(after[j], j)} was added", after[j])
        # An argument that only shifts, because others came or went, has not moved.
        ranks = zip(paired.pairs, sorted(paired.pairs, key=lambda each: each[1]), strict=True)
        if moved := [(i, j) for (i, j), ranked in ranks if (i, j) != ranked and i != j]:
            moves = [f"'{after[j].name}' is argument {j} (was {i})" for i, j in moved]
            first = after[min(j for _, j in moved)]
            self._add(rules.ARGUMENT_MOVED, f"arguments moved: {listed(moves)}", first)
        return paired.pairs

    def _argument(self, old: Argument, new: Argument, index: int) -> None:
        def changed(rule: Rule, verb: str, was: object, now: object) -> None:
            self._add(rule, f"{_label(new, index)} {verb} {now} (was {was})", new)

        if old.name and new.name and old.name != new.name:
            self._add(rules.ARGUMENT_RENAMED, f"{_label(old, index)} is now '{new.name}'", new)
        before, after = type_of(old, self._programs[0]), type_of(new, self._programs[1])
        found = match(before, after, self._programs, outermost=True)
        pointers = {old.kind, new.kind} <= {"buffer", "local"}
        if found.differs or (differ(old.kind, new.kind) and not pointers):
            self._add(
                rules.ARGUMENT_TYPE, f"{_label(new, index)} {type_change(before, after)}", new
            )
            return

        subject = f"{self._new.name}({new.name or old.name or index})"
        if found.records:
            self._records.use(found.records, self._user)
        if found.unknown:
            self._unknown(found.unknown, subject, found.in_old)
        if None in (old.access, new.access):
            self._unknown("access qualifiers", subject, in_old=old.access is None)
        if None in (old.address_space, new.address_space):
            self._unknown("address spaces", subject, in_old=old.address_space is None)
        if differ(old.size, new.size):
            changed(rules.ARGUMENT_SIZE, "takes", old.size, counted(new.size or 0, "byte"))
        if differ(old.access, new.access):
            changed(rules.ARGUMENT_ACCESS, "is", old.access, new.access)
        if differ(old.address_space, new.address_space):
            changed(rules.ARGUMENT_ADDRESS_SPACE, "is", old.address_space, new.address_space)
        elif differ(old.type_qualifiers, new.type_qualifiers):
            was, now = (" ".join(each.type_qualifiers or ["unqualified"]) for each in (old, new))
            changed(rules.ARGUMENT_QUALIFIERS, "is", was, now)
        is_written = new.kind == "buffer" and new.usage in ("write", "read_write")
        if is_written and old.usage in ("unused", "read"):
            changed(rules.ARGUMENT_WRITTEN, "is now", old.usage, "written")
        if differ(old.type_name, new.type_name):
            was, now = (without_places(str(each.type_name)) for each in (old, new))
            if was != now:
                changed(rules.TYPE_RENAMED, "is spelled", f"'{was}'", f"'{now}'")

    def _unknown(self, what: str, subject: str, in_old: bool) -> None:
        self._changes.unknown(self._programs[0 if in_old else 1].path, what, subject)

    def _add(self, rule: Rule, message: str, argument: Argument | None = None) -> None:
        place = (argument and argument.location) or self._place
        self._changes.add(rule, place, f"{self._title}: {message}")


def _label(argument: Argument, index: int) -> str:
    return f"argument {index}" + (f" '{argument.name}'" if argument.name else "")
