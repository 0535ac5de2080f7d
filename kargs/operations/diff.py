"""`diff`: reads the two sides, from paths or from a git revision, and compares them."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from kargs import rules
from kargs.comparison import rules as diff_rules
from kargs.comparison.programs import compare
from kargs.comparison.sides import Side, shared_folder
from kargs.diagnostics import Diagnostic, Severity
from kargs.display.report import tally
from kargs.errors import UsageError
from kargs.frozen import replace
from kargs.inputs import formats
from kargs.inputs.files import STDIN, files_below
from kargs.inputs.path_globs import is_excluded
from kargs.model import Program
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings, Summary, unread_line
from kargs.operations.inspect import forgiving_bodies
from kargs.operations.signature_warnings import that_matter
from kargs.recording.marks import refuse_stale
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
    if shared := _read_by_both(before, after, ".", lambda program: program.includes):
        hint = "--against REVISION gives each side its own headers"
        notes.append(_shared_header(shared, "warning" if is_piped else "note", hint))
    return _report(batch, before, after, notes, findings)


def diff_against(
    batch: Batch, revision: str, paths: tuple[str, ...], findings: Findings, usage: bool
) -> Summary:
    """The paths as they are, against a git revision of them with its own headers and settings."""
    from kargs.inputs.revision import checked_out, is_inside

    if not paths or "-" in paths or "" in paths:
        raise UsageError("--against needs files or folders of the repository")
    notes: list[Diagnostic] = []
    with checked_out(revision, paths[0]) as checkout:
        if outside := [path for path in paths if not checkout.path_in_copy(path)]:
            raise UsageError(f"{outside[0]} is outside the repository {checkout.top}")
        old = _Revision(revision, checkout, batch, usage)
        # A path that only one side has was added or removed. One that neither has is a mistake.
        new_paths = tuple(path for path in paths if os.path.lexists(path) or not old.has(path))
        after = _read_side(batch, new_paths, notes, usage)
        for submodule in checkout.missing_submodules:
            if any(is_inside(path, submodule) for path in batch.files_read):
                raise UsageError(f"{submodule} lacks its commit of '{revision}'; fetch it first")
        programs = old.read(paths, notes)
        programs += old.unnamed_files(paths, programs, after.programs, notes)
        before = Side(tuple(programs), ".", after.is_manifest)
        if shared := _read_by_both(before, after, checkout.working_folder, _parts_and_headers):
            # No commit can have changed a file outside the repository.
            inside = [path for path in shared if is_inside(path, checkout.top)]
            notes.append(_shared_header(inside or shared, "warning" if inside else "note"))
        # Paths below a working folder are the same on both sides, and so pair as they are.
        root = os.getcwd() if checkout.path_in_copy(".") else checkout.top
    return _report(batch, before, Side(after.programs, root), notes, findings)


class _Revision:
    """Reads OLD from a checkout. The paths that it is given are the working tree's."""

    def __init__(self, name: str, checkout: "Checkout", new_batch: Batch, usage: bool) -> None:
        self._name, self._checkout, self._new_batch, self._usage = name, checkout, new_batch, usage
        inputs = checkout.inputs_in_copy(new_batch.inputs)
        self._batch = Batch(inputs, folder=checkout.working_folder)

    def has(self, path: str) -> bool:
        return os.path.lexists(self._checkout.path_in_copy(path) or "")

    def read(self, paths: Sequence[str], notes: list[Diagnostic]) -> list[Program]:
        """If the revision cannot be read alone, it gets today's settings and untracked files."""
        programs = self._programs(paths)
        if not any(each.kernels for each in programs) or any(each.failed for each in programs):
            settings = {} if self._batch.settings else self._new_batch.settings
            for path in dict.fromkeys(p for each in settings.values() for p in each.files_read):
                self._checkout.borrow(path)
                message = f"{self._name} has no settings, so it was read with these"
                notes.append(diff_rules.BUILD_DIFFERS.finding(message, os.path.relpath(path)))
            self._checkout.link_untracked()
            programs = self._programs(paths)
        return programs

    def unnamed_files(
        self,
        paths: Sequence[str],
        old: Sequence[Program],
        new: Sequence[Program],
        notes: list[Diagnostic],
    ) -> list[Program]:
        """A shell's `*.cl` leaves out the files that are gone.

        Returns those whose kernels are now in a named file, and warns of the others.
        """
        added = _kernel_names(new) - _kernel_names(old)
        named, renamed = set(map(os.path.normpath, paths)), []
        for folder in sorted({os.path.dirname(path) for path in named if os.path.isfile(path)}):
            now = _sources_in(folder, folder or ".")
            then = _sources_in(folder, self._checkout.path_in_copy(folder) or "")
            for path in sorted(then - now - named):
                programs = self._programs([path])
                if added & _kernel_names(programs):
                    renamed += programs
                elif now <= named and _kernel_names(programs):
                    message = f"{path} is gone, and was not compared, since it was not named"
                    hint = "name the folder, and not its files"
                    notes.append(
                        diff_rules.NOT_COMPARED.finding(message, severity="warning", hint=hint)
                    )
        return renamed

    def _programs(self, paths: Sequence[str]) -> list[Program]:
        from kargs.inputs.revision import is_inside

        checkout, folder = self._checkout, self._checkout.working_folder
        copies = (checkout.path_in_copy(path) or "" for path in paths if self.has(path))
        relative = tuple(os.path.relpath(copy, folder) for copy in copies)
        side = _read_side(self._batch, relative, [], self._usage)

        def is_of_the_revision(program: Program) -> bool:
            """A file that is only linked into the copy would be compared with itself."""
            files = relative if side.is_manifest else program.files or (program.path,)
            return any(is_inside(os.path.join(folder, path), checkout.copy) for path in files)

        return [self._labelled(each) for each in side.programs if is_of_the_revision(each)]

    def _labelled(self, program: Program) -> Program:
        """With its errors marked as the revision's, and its options as they were given."""
        if options := program.build.options:
            given = tuple(each.replace(self._checkout.copy, self._checkout.top) for each in options)
            program = replace(program, build=replace(program.build, options=given))
        found = [
            replace(each, message=f"in {self._name}: {each.message}")
            for each in program.diagnostics
        ]
        # A folder that had no sources yet is no mistake.
        if found and found[0].rule in (rules.UNREADABLE.name, rules.NO_INPUT.name):
            found = [diff_rules.NOT_COMPARED.finding(found[0].message)]
        return replace(program, diagnostics=tuple(found))


def _sources_in(folder: str, searched: str) -> set[str]:
    """The sources that lie right in `searched`, as paths in `folder`."""
    names = os.listdir(searched) if os.path.isdir(searched) else []
    return {os.path.join(folder, name) for name in names if name.lower().endswith(formats.SOURCES)}


def _kernel_names(programs: Sequence[Program]) -> set[str]:
    return {kernel.name for program in programs for kernel in program}


def _report(
    batch: Batch, old: Side, new: Side, notes: list[Diagnostic], findings: Findings
) -> Summary:
    refuse_stale(program.path for program in new.programs)
    findings.add([*compare(old, new), *notes])
    was, now = (sum(map(len, side.programs)) for side in (old, new))
    text = f"{counted(was, 'kernel')} in OLD, {now} in NEW: {tally(findings.all)}"
    failed = [each for side in (old, new) for each in side.programs if each.failed]
    strings = {each.title for each in failed if each.string}
    titles = [*(each.title for each in failed), *batch.left_out()]
    text += unread_line(titles, strings, "uncompared")
    return Summary(text, diff_rules.RULES)


def _read_side(batch: Batch, side: PathsOrPrograms, notes: list[Diagnostic], usage: bool) -> Side:
    if isinstance(side, list):
        return Side(_without_excluded(batch, side))
    programs: list[Program] = []
    is_folder = len(side) == 1 and os.path.isdir(os.path.join(batch.template.folder or "", side[0]))
    sources, modules = _sources_and_modules(batch, side[0]) if is_folder else ([], [])
    # A folder that has no sources stands for its compiled modules.
    suffixes = formats.COMPILED if modules and not sources else formats.SOURCES
    from_manifest = False
    for request, program in batch.programs(side, suffixes, lists_types=True, usage=usage):
        from_manifest |= request.files[0].format == "manifest"
        program = forgiving_bodies(program) if usage else program
        if program.failed:  # Only then are its diagnostics shown.
            kept = that_matter(program.diagnostics, request.options)
            program = replace(program, diagnostics=tuple(kept))
        programs.append(program)
    read = {each.path for each in programs if each.path.lower().endswith(formats.COMPILED)}
    if sources and (unread := len(modules) - len(read)) > 0:
        message = f"read its sources, and not its {counted(unread, 'compiled module')}"
        notes.append(diff_rules.NOT_COMPARED.finding(message, side[0]))
    if from_manifest:
        return Side(_without_excluded(batch, programs), is_manifest=True)
    return Side(tuple(programs), side[0] if is_folder else None)


def _sources_and_modules(batch: Batch, folder: str) -> tuple[list[str], list[str]]:
    searched = os.path.join(batch.template.folder or "", folder)
    found = files_below(searched, formats.SOURCES + formats.COMPILED)
    files = [file for file in found if not is_excluded(file, batch.inputs.exclude, searched)]
    sources = [file for file in files if file.lower().endswith(formats.SOURCES)]
    return sources, [file for file in files if file.lower().endswith(formats.COMPILED)]


def _without_excluded(batch: Batch, programs: list[Program]) -> tuple[Program, ...]:
    """What is left out of a folder must leave its manifest too, or it would seem removed."""
    root, kept = shared_folder([program.path for program in programs]), []
    for program in programs:
        if is_excluded(program.path, batch.inputs.exclude, root):
            batch.excluded.append(program.path)
        else:
            kept.append(program)
    return tuple(kept)


def _parts_and_headers(program: Program) -> tuple[str, ...]:
    return (*program.files, *program.includes)


def _read_by_both(
    old: Side, new: Side, old_folder: str, paths_of: Callable[[Program], tuple[str, ...]]
) -> list[str]:
    """The files of NEW that OLD has read too, so that no change in them can show."""
    if old.is_manifest or new.is_manifest:  # A manifest holds what its headers said.
        return []
    old_paths, new_paths = (
        dict.fromkeys(path for each in side.programs for path in paths_of(each))
        for side in (old, new)
    )
    old_files = {os.path.realpath(os.path.join(old_folder, path)) for path in old_paths}
    return [path for path in new_paths if os.path.realpath(path) in old_files]


def _shared_header(paths: list[str], severity: Severity, hint: str | None = None) -> Diagnostic:
    message = f"both sides read the same {listed(paths)}, so a change there was not seen"
    return diff_rules.SHARED_HEADER.finding(message, paths[0], severity=severity, hint=hint)
