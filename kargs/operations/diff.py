"""`diff`"""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kargs import rules
from kargs.comparison import rules as diff_rules
from kargs.comparison.programs import compare
from kargs.comparison.sides import Side, shared_folder
from kargs.diagnostics import Diagnostic
from kargs.display.report import tally
from kargs.errors import UsageError
from kargs.frozen import replace
from kargs.inputs import formats
from kargs.inputs.files import STDIN, files_below
from kargs.inputs.path_globs import is_excluded
from kargs.model import Program
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings, Summary
from kargs.operations.inspect import forgiving_bodies
from kargs.text import counted, listed

if TYPE_CHECKING:
    from kargs.inputs.revision import Checkout

PathsOrPrograms = tuple[str, ...] | list[Program]


def diff(
    batch: Batch, old: PathsOrPrograms, new: PathsOrPrograms, findings: Findings, usage: bool
) -> Summary:
    """A tuple holds paths to read, and a list holds programs that have been read."""
    notes: list[Diagnostic] = []
    before, after = _read_side(batch, old, notes, usage), _read_side(batch, new, notes, usage)
    is_piped = any(each.path == STDIN or each.path.startswith("/dev/") for each in before.programs)
    notes += _shared_headers(before, after, "", is_piped)
    return _compared(batch, before, after, notes, findings)


def diff_against(
    batch: Batch, revision: str, paths: tuple[str, ...], findings: Findings, usage: bool
) -> Summary:
    """The paths as they are, against a git revision of them with its own headers and settings."""
    from kargs.inputs.revision import checked_out

    if not paths or "-" in paths:
        raise UsageError("--against needs files or folders of the repository")
    notes: list[Diagnostic] = []
    with checked_out(revision, paths[0]) as checkout:
        folder = checkout.path_in_copy(".") or checkout.copy
        os.makedirs(folder, exist_ok=True)
        copies = {path: checkout.path_in_copy(path) for path in paths}
        if outside := [path for path, copy in copies.items() if copy is None]:
            raise UsageError(f"{outside[0]} is outside the repository {checkout.top}")
        # A path that only one side has was added or removed. One that neither has is a mistake.
        old = {path: copy for path, copy in copies.items() if copy and os.path.lexists(copy)}
        new = tuple(path for path in paths if os.path.lexists(path) or path not in old)
        old_batch = Batch(checkout.inputs_in_copy(batch.inputs, folder), folder=folder)
        old_paths = tuple(os.path.relpath(copy, folder) for copy in old.values())
        before = _read_side(old_batch, old_paths, [], usage)
        after = _read_side(batch, new, notes, usage)
        notes += _shared_headers(before, after, folder, True)
    # Paths below a working folder are the same on both sides, and so pair as they are.
    working_folder = os.getcwd() if checkout.path_in_copy(".") else checkout.top
    before = Side(tuple(_as_of(revision, checkout, each) for each in before.programs), ".")
    return _compared(batch, before, Side(after.programs, working_folder), notes, findings)


def _compared(
    batch: Batch, old: Side, new: Side, notes: list[Diagnostic], findings: Findings
) -> Summary:
    findings.add([*compare(old, new), *notes])
    was, now = (sum(map(len, side.programs)) for side in (old, new))
    text = f"{counted(was, 'kernel')} in OLD, {now} in NEW: {tally(findings.all)}"
    failed = [_title(each) for side in (old, new) for each in side.programs if each.failed]
    if unread := dict.fromkeys([*failed, *batch.left_out()]):
        text += f"\nleft {counted(len(unread), 'file')} uncompared: {listed(unread)}"
    return Summary(text, diff_rules.RULES)


def _title(program: Program) -> str:
    return f"{program.path}:{program.string}" if program.string else program.path


def _read_side(batch: Batch, side: PathsOrPrograms, notes: list[Diagnostic], usage: bool) -> Side:
    if isinstance(side, list):
        return Side(_without_excluded(batch, side))
    programs: list[Program] = []
    # A folder that has no sources stands for its compiled modules.
    is_folder = len(side) == 1 and os.path.isdir(os.path.join(batch.template.folder or "", side[0]))
    suffixes = _suffixes(batch, side[0], notes) if is_folder else formats.SOURCES
    from_manifest = False
    for request, program in batch.programs(side, suffixes, lists_types=True, usage=usage):
        from_manifest |= request.files[0].format == "manifest"
        programs.append(forgiving_bodies(program) if usage else program)
    if from_manifest:
        return Side(_without_excluded(batch, programs), is_manifest=True)
    return Side(tuple(programs), side[0] if is_folder else None)


def _suffixes(batch: Batch, folder: str, notes: list[Diagnostic]) -> tuple[str, ...]:
    searched = os.path.join(batch.template.folder or "", folder)
    found = files_below(searched, formats.SOURCES + formats.COMPILED)
    files = [file for file in found if not is_excluded(file, batch.inputs.exclude, searched)]
    compiled = sum(file.lower().endswith(formats.COMPILED) for file in files)
    if compiled and compiled == len(files):
        return formats.COMPILED
    if compiled:
        message = f"read its sources, and not its {counted(compiled, 'compiled module')}"
        notes.append(diff_rules.NOT_COMPARED.finding(message, folder))
    return formats.SOURCES


def _without_excluded(batch: Batch, programs: list[Program]) -> tuple[Program, ...]:
    """What is left out of a folder must leave its manifest too, or it would seem removed."""
    root, kept = shared_folder([program.path for program in programs]), []
    for program in programs:
        if is_excluded(program.path, batch.inputs.exclude, root):
            batch.excluded.append(program.path)
        else:
            kept.append(program)
    return tuple(kept)


def _shared_headers(old: Side, new: Side, old_folder: str, is_stale: bool) -> Iterator[Diagnostic]:
    """A change in a header cannot be seen if both sides have just read the same file.

    `is_stale` says that OLD is an earlier version, whose own headers may have been different.
    """
    if old.is_manifest or new.is_manifest:  # A manifest holds what its headers said.
        return
    old_headers = {
        os.path.realpath(os.path.join(old_folder, path))
        for program in old.programs
        for path in program.includes
    }
    new_headers = dict.fromkeys(path for program in new.programs for path in program.includes)
    shared = [path for path in new_headers if os.path.realpath(path) in old_headers]
    if shared:
        yield diff_rules.SHARED_HEADER.finding(
            f"both sides read the same {listed(shared)}, so a change there was not seen",
            shared[0],
            severity="warning" if is_stale else "note",
            hint=None if old_folder else "--against REVISION gives each side its own headers",
        )


def _as_of(revision: str, checkout: "Checkout", program: Program) -> Program:
    """The program with its errors marked as the revision's, and its options as they were given."""
    if options := program.build.options:
        given = tuple(option.replace(checkout.copy, checkout.top) for option in options)
        program = replace(program, build=replace(program.build, options=given))
    if any(each.rule in (rules.UNREADABLE.name, rules.NO_INPUT.name) for each in program.errors):
        message = f"in {revision}: {program.errors[0].message}"
        return replace(program, diagnostics=(diff_rules.NOT_COMPARED.finding(message),))
    found = (
        replace(each, message=f"in {revision}: {each.message}") for each in program.diagnostics
    )
    return replace(program, diagnostics=tuple(found))
