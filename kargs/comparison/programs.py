"""All the old programs against all the new."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from kargs.comparison import rules
from kargs.comparison.changes import Changes, Place
from kargs.comparison.kernels import KernelPair
from kargs.comparison.partners import PlacedKernel, pair_kernels, program_keys
from kargs.comparison.records import Records
from kargs.comparison.sides import FileKey, Side
from kargs.comparison.types import differ
from kargs.frozen import replace
from kargs.inputs import formats
from kargs.model import Diagnostic, Program
from kargs.text import listed


def compare(old: Side, new: Side) -> list[Diagnostic]:
    """The findings. An error is a break, or a program that could not be read."""
    changes = Changes()
    programs = (*old.programs, *new.programs)
    errors = [*dict.fromkeys(each for p in programs if p.failed for each in p.diagnostics)]
    if any(side.programs and all(each.failed for each in side.programs) for side in (old, new)):
        changes.add(rules.NOT_COMPARED, None, "an input has errors, so nothing was compared")
        return [*errors, *changes.findings()]
    old_files, new_files = program_keys(old, new)
    files = zip([*old_files, *new_files], programs, strict=True)
    failed = {file: program for file, program in files if program.failed}
    still_there = dict(zip(new_files, new.programs, strict=True))
    by_name = {program.name: program for program in new.programs if program.name}
    before = _placed_kernels(old.programs, old_files)
    after = _placed_kernels(new.programs, new_files)
    paired = pair_kernels(before, after)
    pairs = [(before[i], after[j]) for i, j in paired.pairs]

    records: dict[tuple[int, int], Records] = {}
    for was, now in pairs:
        key = id(was.program), id(now.program)
        if key not in records:
            records[key] = Records(was.program, now.program, changes)
        if was.file not in failed:
            _report_move(was, now, was.file in still_there, by_name, changes)
        KernelPair(was, now, records[key], changes).compare()
    for each in records.values():
        each.compare()

    must_fail: set[Diagnostic] = set()
    for was in (before[index] for index in paired.removed):
        if unread := failed.get(was.file):
            _report_unread(was, unread, changes)
            if not unread.errors:  # A string that has become a template may have any break in it.
                must_fail.update(unread.diagnostics)
        else:
            place = still_there[was.file].path if was.file in still_there else _place(was)
            changes.add(rules.KERNEL_REMOVED, place, f"{was.title} was removed")
    for now in (after[index] for index in paired.added):
        if unread := failed.get(now.file):
            _report_unread(now, unread, changes)
        else:
            changes.add(rules.KERNEL_ADDED, _place(now), f"{now.title} is new")

    if any(finding.severity == "error" for finding in changes.findings()):
        _report_builds(((was.program, now.program) for was, now in pairs), changes)
    if not before:
        read = listed([program.path for program in old.programs]) or "no file"
        changes.add(rules.NO_KERNELS, None, f"OLD ({read}) has no kernels, so nothing was compared")
    errors = [replace(each, severity="error") if each in must_fail else each for each in errors]
    return [*errors, *changes.findings()]


def _report_unread(placed: PlacedKernel, unread: Program, changes: Changes) -> None:
    message = "it has errors, so these kernels were not compared:"
    changes.add(rules.NOT_COMPARED, unread.path, message, [placed.kernel.name])


def _report_move(
    was: PlacedKernel,
    now: PlacedKernel,
    file_is_still_there: bool,
    new_programs: Mapping[str, Program],
    changes: Changes,
) -> None:
    """A host finds a kernel through the program or the file that holds it."""
    old, new = was.program, now.program
    namesake = new_programs.get(old.name or "")
    if namesake and not namesake.failed and was.kernel.name not in namesake:
        message = f"{was.title} moved to {new.name or new.path}, so clCreateKernel fails for it"
        changes.add(rules.KERNEL_REMOVED, _place(now), message)
    elif old.name and old.name == new.name:
        return
    elif was.file != now.file and file_is_still_there:
        message = f"{now.title} moved here from {_title(old)}"
        changes.add(rules.KERNEL_MOVED, _place(now), message)
    elif was.file != now.file or _has_another_name(was, now, new_programs):
        message = f"{_title(old)} is gone, and a host must now load {_title(new)} for"
        changes.add(rules.FILE_RENAMED, new.path, message, [f"'{now.kernel.name}'"])


def _has_another_name(
    was: PlacedKernel, now: PlacedKernel, new_programs: Mapping[str, Program]
) -> bool:
    """A file's key shows neither its suffix nor the name that the settings give its program."""
    old, new = was.program, now.program
    if old.name and new.name:
        return old.name not in new_programs
    suffixes = {os.path.splitext(program.path)[1] for program in (old, new)}
    are_sources = all(suffix.lower() in formats.SOURCES for suffix in suffixes)
    return bool(was.file) and are_sources and len(suffixes) > 1


def _title(program: Program) -> str:
    in_file = f"string '{program.string}' in {program.path}" if program.string else program.path
    return program.name or in_file


def _placed_kernels(programs: Sequence[Program], files: Sequence[FileKey]) -> list[PlacedKernel]:
    counts = Counter(program.path for program in programs)

    def owner(program: Program) -> str:
        if program.name:
            return f" of program '{program.name}'"
        if program.string:
            return f" of string '{program.string}'" if counts[program.path] > 1 else ""
        options = program.build.options if counts[program.path] > 1 else None
        return f" built with {' '.join(options)}" if options else ""

    return [
        PlacedKernel(kernel, program, file, owner(program))
        for program, file in zip(programs, files, strict=True)
        for kernel in program.kernels
    ]


def _place(placed: PlacedKernel) -> Place:
    return placed.kernel.location or placed.program.path


def _report_builds(pairs: Iterable[tuple[Program, Program]], changes: Changes) -> None:
    """A forgotten -D is the likeliest cause of a break that nobody made."""
    for old, new in dict.fromkeys((old.build, new.build) for old, new in pairs):
        if differ(old.options, new.options):
            was, now = (" ".join(each.options or ["no options"]) for each in (old, new))
            changes.add(rules.BUILD_DIFFERS, None, f"OLD was built with {was}, NEW with {now}")
        elif differ(old.address_bits, new.address_bits):
            message = f"OLD has {old.address_bits}-bit addresses, NEW {new.address_bits}-bit"
            changes.add(rules.BUILD_DIFFERS, None, message)
