"""Which kernels a call of `clCreateKernel` may create."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from kargs.calls import GAP, Creation, Host, HostFile
from kargs.checks.host.builds import Definitions, Source
from kargs.frozen import Frozen
from kargs.inputs.nearness import nearness
from kargs.model import Kernel, Program
from kargs.text import did_you_mean

_KERNEL_FILE = re.compile(r"(?<![\w.%\0-])\w[\w.+-]*\.(?:cl|clcpp|ocl|opencl)\b(?!\.)")


IncludedKernels = Callable[[], Mapping[str, str]]
"""Gives the kernels in the files that the host includes, each with the path of its file."""


class Candidate(Frozen):
    source: Source
    program: Program
    kernel: Kernel
    file: HostFile
    """The one that creates it."""


class Match(Frozen):
    candidates: tuple[Candidate, ...] = ()
    missing: tuple[str, ...] = ()
    """The names that no kernel has."""
    doubt: str | None = None
    """Why there may be other kernels than the candidates."""


class Catalog:
    def __init__(self, host: Host, sources: Sequence[Source], included: IncludedKernels) -> None:
        self._included = cache(included)
        self._sources, self._shows_all_options = sources, host.shows_all_options
        self._files = {file.path: file for file in host.files}
        creating = {creation.file for creation in host.creations}
        self._shared_strings = [s for f in host.files if f.path not in creating for s in f.strings]
        self.by_name: dict[str, list[tuple[Source, Kernel]]] = {}
        for source in sources:
            for kernel in source.program.kernels:
                self.by_name.setdefault(kernel.name, []).append((source, kernel))
        self.definitions = cache(self._definitions)
        self._named_files = cache(self._files_named_by)
        self._named_sources = cache(self._sources_named_by)
        self._of_name = cache(self._match_name)

    def match(self, creation: Creation) -> Match:
        if creation.names is None:
            return Match(doubt="the kernel's name is known only at run time")
        found = [
            self._of_name(name, creation.file, creation.from_binary) for name in creation.names
        ]
        return Match(
            tuple(candidate for each in found for candidate in each.candidates),
            tuple(name for each in found for name in each.missing),
            next((each.doubt for each in found if each.doubt), None),
        )

    def _definitions(self, path: str) -> Definitions:
        """A file that creates no kernel may well build the programs of those that do."""
        strings = [*self._files[path].strings, *self._shared_strings]
        return Definitions(strings, self._shows_all_options)

    def _files_named_by(self, path: str) -> set[str]:
        return {name for text in self._files[path].strings for name in _KERNEL_FILE.findall(text)}

    def _sources_named_by(self, path: str) -> list[Source]:
        """A file with kernels in its strings counts as naming itself."""
        names = {*self._named_files(path), os.path.basename(path)}
        return _nearest([each for each in self._sources if names & each.file_names], path)

    def _match_name(self, name: str, path: str, from_binary: bool) -> Match:
        file, named = self._files[path], self._named_sources(path)
        found = [
            Candidate(source, source.program, kernel, file)
            for each in self._names_like(name)
            for source, kernel in self.by_name.get(each, ())
        ]
        # Kernels of one name may be in several programs. Those that the file names come first.
        preferred = [each for each in found if each.source in named]
        preferred = preferred or list(self._in_other_builds(name, file, named))
        if preferred:
            return Match(tuple(preferred))
        found += self._in_other_builds(name, file, [s for s in self._sources if s not in named])
        for source in self._sources:
            is_suspect = source.program.failed and (
                _may_hold(source, name) or (source in named and _may_hide_names(source, True))
            )
            if (
                is_suspect
                and all(each.source is not source for each in found)
                and (GAP in name or self._fails(source, path))
            ):
                return Match(
                    doubt=f"{source.request.title}, which may hold its kernel, could not be read"
                )
        if found and _has_another_in_a_string(file, name, found):
            return Match(doubt=f"{path} has another '{name}', in a string that was not read")
        if found:
            return Match(tuple(found))
        doubt = "it comes in a binary" if from_binary else self._doubt(name, path)
        shown = name.replace(GAP, "*")
        return (
            Match(doubt=f"no kernel '{shown}' was read: {doubt}") if doubt else Match((), (name,))
        )

    def _fails(self, source: Source, path: str) -> bool:
        return source.program.failed and source.as_the_host_builds(self.definitions(path)).failed

    def _names_like(self, name: str) -> list[str]:
        if GAP not in name:
            return [name]
        return list(filter(_pattern(name).fullmatch, self.by_name))

    def _in_other_builds(
        self, name: str, file: HostFile, sources: Sequence[Source]
    ) -> Iterator[Candidate]:
        definitions = self.definitions(file.path)
        naming = definitions.macros_given(name)
        for source in sources:
            if name in source.program:
                continue
            is_named = source in self._named_sources(file.path)
            words = set(filter(source.mentions, (name, *naming)))
            if not words and not (source.program.failed and is_named):
                continue
            program = source.as_the_host_builds(definitions)
            may_appear = words & naming or program.failed or source.text.may_define(name)
            if name not in program and may_appear:
                macros = naming & words or source.dependencies(name, None)
                variants = source.variants(macros, definitions, (), is_generic=False)
                builds = (source.build(each.options) for each in variants)
                program = next((each for each in builds if name in each), program)
            if name in program:
                yield Candidate(source, program, program[name], file)

    def _doubt(self, name: str, path: str) -> str | None:
        """Why a kernel that was not found may exist all the same."""
        named, definitions = self._named_sources(path), self.definitions(path)
        if GAP in name:
            return "a part of its name is known only at run time"
        if not self._sources:
            return "no kernels were given"
        for source in self._sources:
            where = source.request.path
            if source.mentions(name) and (source.text.may_define(name) or source.program.failed):
                return f"{where} may define it in another build"
        for source in named or self._sources:
            if self._fails(source, path) and _may_hide_names(source, source in named):
                return f"{source.request.path} has errors"
            if any(name in each.words or each.pastes_kernels for each in source.unread_headers):
                return f"{source.request.path} may include it in another build"
            if _may_paste(name, source, definitions):
                return f"a macro of {source.request.path} may make that name in another build"
        if definitions.macros_given(name):
            return "a build option gives that name"
        declared = re.compile(rf"\bvoid\s+{re.escape(name)}\b")
        if any(declared.search(text) for file in self._files.values() for text in file.strings):
            return "it is in a string that was not read as a program"
        if name in self._included():
            return f"it is in {self._included()[name]}, which was not given"
        given = {each for source in self._sources for each in source.file_names}
        given.update(os.path.basename(p) for each in self._sources for p in each.program.includes)
        folders = {os.path.dirname(source.request.path) for source in self._sources}
        # A near miss suggests that the only file that it names was given under another name.
        is_renamed = len(self._named_files(path)) == 1 and did_you_mean(name, self.by_name)
        for absent in sorted(self._named_files(path) - given):
            is_beside = any(os.path.exists(os.path.join(each, absent)) for each in folders)
            if is_beside or not (named or is_renamed):
                return f"{path} names {absent}, which was not given"
        return None


def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, re.split(f"{GAP}+", name))))


def _may_hold(source: Source, name: str) -> bool:
    if GAP in name:
        return any(map(_pattern(name).fullmatch, source.text.words))
    return source.mentions(name)


def _has_another_in_a_string(file: HostFile, name: str, found: list[Candidate]) -> bool:
    """One with as many parameters is taken for a copy of the kernel that was given."""
    declared = re.compile(rf"\bvoid\s+{re.escape(name)}\s*\(([^(){{}}#]*)\)")
    counts = {max(len(each.kernel.arguments), 1) for each in found}
    parameters = (each for text in file.strings for each in declared.findall(text))
    return any(each.count(",") + 1 not in counts for each in parameters)


def _may_hide_names(failed: Source, is_named: bool) -> bool:
    """Whether a program that did not parse may have kernels whose names are not in its text."""
    if not failed.text.words:
        return is_named or failed.request.string is None
    includes = len(re.findall(r"#\s*include\b", failed.text.text))
    return "##" in failed.text.text or includes > len(failed.program.includes)


def _may_paste(name: str, source: Source, definitions: Definitions) -> bool:
    """Whether the name has a piece that the program pastes to a macro of the build."""
    if "##" not in source.text.text:
        return False
    for kernel in source.program.kernels:
        is_alike = name[:3] == kernel.name[:3] or name[-3:] == kernel.name[-3:]
        if is_alike and kernel.name not in source.text.words:
            words = source.dependencies(kernel.name, kernel)
            chosen = {*source.text.tested, *definitions.values, *source.fixed_macros}
            if words & chosen or source.program.failed:
                return True
    return False


def _nearest(sources: list[Source], path: str) -> list[Source]:
    """Of files with one name, those closest to the host file: each sample has its kernel.cl."""
    closeness = {source: nearness(path, source.request.path) for source in sources}
    best: dict[str, int] = {}
    for source, count in closeness.items():
        name = os.path.basename(source.request.path)
        best[name] = max(best.get(name, 0), count)
    return [s for s, count in closeness.items() if count == best[os.path.basename(s.request.path)]]
