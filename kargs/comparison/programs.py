"""All the old programs against all the new."""

from collections import Counter
from collections.abc import Iterable, Sequence

from kargs.comparison.changes import Changes, Place
from kargs.comparison.kernels import KernelPair
from kargs.comparison.pairing import Parts, Unit, files_of, pair_kernels
from kargs.comparison.records import Records
from kargs.comparison.types import differ
from kargs.model import Diagnostic, Program


def compare(old: Sequence[Program], new: Sequence[Program]) -> list[Diagnostic]:
    """The findings. An error is a break, or a program that could not be read."""
    changes = Changes()
    errors = [*dict.fromkeys(each for p in (*old, *new) if p.failed for each in p.diagnostics)]
    if any(side and all(each.failed for each in side) for side in (old, new)):
        changes.add("not-compared", Place(None), "an input has errors, so nothing was compared")
        return [*errors, *changes.findings()]
    old_files, new_files = files_of(old, new)
    failed = {
        file: program
        for file, program in zip([*old_files, *new_files], [*old, *new], strict=True)
        if program.failed
    }
    before, after = _units(old, old_files), _units(new, new_files)
    paired = pair_kernels(before, after)
    still_there = dict(zip(new_files, new, strict=True))

    records: dict[tuple[int, int], Records] = {}
    for was, now in ((before[i], after[j]) for i, j in paired.pairs):
        key = id(was.program), id(now.program)
        if key not in records:
            records[key] = Records(was.program, now.program, changes)
        if was.file != now.file and was.file in still_there and was.file not in failed:
            message = f"{now.title} moved here from {was.program.name or was.program.path}"
            changes.add("kernel-moved", _place(now), message)
        KernelPair(was, now, records[key], changes).compare()
    for each in records.values():
        each.compare()

    for rule, verb, units in (
        ("kernel-removed", "was removed", [before[index] for index in paired.removed]),
        ("kernel-added", "is new", [after[index] for index in paired.added]),
    ):
        for unit in units:
            if unit.file in failed:
                message = "it has errors, so these kernels were not compared:"
                place = Place(failed[unit.file].path)
                changes.add("not-compared", place, message, [unit.kernel.name])
            else:
                home = still_there.get(unit.file) if rule == "kernel-removed" else None
                place = Place(home.path) if home else _place(unit)
                changes.add(rule, place, f"{unit.title} {verb}")

    if any(finding.severity == "error" for finding in changes.findings()):
        _note_builds(((before[i].program, after[j].program) for i, j in paired.pairs), changes)
    if not before and not failed:
        changes.add("no-kernels", Place(None), "OLD has no kernels, so nothing was compared")
    return [*errors, *changes.findings()]


def _units(programs: Sequence[Program], files: Sequence[Parts]) -> list[Unit]:
    counts = Counter(program.path for program in programs)

    def owner(program: Program) -> str:
        if program.name:
            return f" of program '{program.name}'"
        options = program.build.options if counts[program.path] > 1 else None
        return f" built with {' '.join(options)}" if options else ""

    return [
        Unit(kernel, program, file, owner(program))
        for program, file in zip(programs, files, strict=True)
        for kernel in program.kernels
    ]


def _place(unit: Unit) -> Place:
    return Place.of(unit.kernel.location, Place(unit.program.path))


def _note_builds(pairs: Iterable[tuple[Program, Program]], changes: Changes) -> None:
    """A forgotten -D is the likeliest cause of a break that nobody made."""
    for old, new in dict.fromkeys((old.build, new.build) for old, new in pairs):
        if differ(old.options, new.options):
            was, now = (" ".join(each.options or ["no options"]) for each in (old, new))
            changes.add("build-differs", Place(None), f"OLD was built with {was}, NEW with {now}")
        elif differ(old.address_bits, new.address_bits):
            message = f"OLD has {old.address_bits}-bit addresses, NEW {new.address_bits}-bit"
            changes.add("build-differs", Place(None), message)
