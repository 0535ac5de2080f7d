"""Finding and reading the headers of one build, where its driver finds them.

Directives are followed in every branch of `#if`, since a driver has macros that kargs does not
know. Only an include whose name comes from a macro needs Clang.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.inputs.directives import Directive, defined_names, directives, lines_with_paths
from kargs.inputs.files import Limits, read_file
from kargs.recording.options import Options

# Clang keeps this in the path of a header that it finds by searching a folder.
_SEARCH_MARK = "/."


class _Found(Frozen):
    base: str
    """The folder that led to the header: one that is searched, or that an absolute path names."""
    path: str
    """Any `..` is still in it."""


class Includes:
    """What a source includes."""

    def __init__(self, source: bytes, options: Options, folders: Sequence[str]) -> None:
        self.source, self._options = source, options
        self.folders = folders
        """Those that the driver searches, in order."""
        self.headers: dict[str, bytes] = {}
        """By normalised path."""
        self.paths_by_base: dict[str, set[str]] = {}
        self.fixed_paths: dict[str, str] = {}
        """Text that names a header or its folder, and would not lead to the copy; and its path."""
        self.forced: list[str] = []
        """The path of each `-include`."""
        self._computed: dict[bytes | None, set[_Found | None]] = {}
        """The files that have an `#include MACRO`, by the macro."""
        self._followed: set[tuple[str, str]] = set()
        self._follow(self._resolve_all(source, None))
        for name in options.forced_includes:
            found = list(self._resolve(Directive(name, is_quoted=True), None))
            self.forced += [os.path.normpath(each.path) for each in found]
            self._follow(found)
        self._follow_defined_names()

    @property
    def has_computed_names(self) -> bool:
        return bool(self._computed)

    def _follow_defined_names(self) -> None:
        """A macro may name another header in each branch, and Clang reads only one branch."""
        known = -1
        while self._computed and known < len(self.headers):
            known = len(self.headers)
            for text in (self.source, *self.headers.values()):
                for directive in defined_names(text):
                    for includer in sorted(self._computed.get(directive.macro, ()), key=repr):
                        self._follow(self._resolve(directive, includer))

    def options_for_clang(self) -> tuple[str, ...]:
        return (
            *self._options.others,
            *(f"-I{folder}{_SEARCH_MARK}" for folder in self.folders),
            *(f"-include={path}" for path in self.forced),
        )

    def add_computed(self, paths: Iterable[str]) -> list[str]:
        """Follows the headers that Clang has read. Returns those whose path nothing spells out."""
        left, before = list(paths), None
        while left != before:  # One of these headers may spell out the path of another.
            left, before = [path for path in left if not self._add_computed(path)], left
        return left

    def _add_computed(self, path: str) -> bool:
        base, _, name = path.partition(_SEARCH_MARK + "/")
        if base in self.folders:
            if name.startswith("../") and (start := self._written_start(name)):
                self.fixed_paths.setdefault(start, os.path.normpath(os.path.join(base, start)))
            self._follow([_Found(base, os.path.join(base, name))])
        elif start := self._written_start(path):
            self.fixed_paths[start] = os.path.normpath(start)
            base = os.path.dirname(start) if start == path else start
            self._follow([_Found(os.path.normpath(base), path)])
        return os.path.normpath(path) in self.headers

    def _written_start(self, name: str) -> str | None:
        """The longest start of a computed name that the options or the files spell out."""
        texts = [os.fsencode(each) for each in self._options.others if each.startswith("-D")]
        texts.append(lines_with_paths(self.source))
        if os.path.isabs(name):
            texts += map(lines_with_paths, self.headers.values())
        while name.strip("/"):
            if any(re.search(as_whole_path([name]), text) for text in texts):
                return name
            name = os.path.dirname(name)
        return None

    def _follow(self, found: Iterable[_Found]) -> None:
        waiting = list(found)
        while waiting:
            header = waiting.pop()
            self.paths_by_base.setdefault(header.base, set()).add(header.path)
            key = os.path.normpath(header.path)
            if (header.base, key) not in self._followed:
                self._followed.add((header.base, key))
                with suppress(UsageError):  # The driver cannot read it either.
                    self.headers[key] = read_file(header.path, Limits()).data
                    waiting += self._resolve_all(self.headers[key], header)

    def _resolve_all(self, text: bytes, includer: _Found | None) -> Iterator[_Found]:
        for directive in directives(text):
            yield from self._resolve(directive, includer)

    def _resolve(self, directive: Directive, includer: _Found | None) -> Iterator[_Found]:
        """The header, if there is one. For `#include_next`, each with that name."""
        name = directive.name
        if name is None:
            self._computed.setdefault(directive.macro, set()).add(includer)
            return
        candidates = [_Found(folder, os.path.join(folder, name)) for folder in self.folders]
        if os.path.isabs(name):
            candidates = [_Found(os.path.dirname(os.path.normpath(name)), name)]
        elif includer and directive.is_quoted:
            beside = os.path.join(os.path.dirname(includer.path), name)
            candidates.insert(0, _Found(includer.base, beside))
        for candidate in candidates:
            if os.path.isfile(candidate.path):
                # From the recorded source, `..` would lead out of the recording.
                if os.path.isabs(name) or (not includer and ".." in name.split("/")):
                    self.fixed_paths[name] = os.path.normpath(candidate.path)
                yield candidate
                if not directive.is_next:
                    return


def as_whole_path(paths: Iterable[str]) -> bytes:
    """A pattern for the longest of these paths that is not just a part of another's name."""
    choices = (re.escape(os.fsencode(path)) for path in sorted(paths, key=len, reverse=True))
    return rb"(?<![\w/.-])(?:" + b"|".join(choices) + rb")(?![\w.-])"
