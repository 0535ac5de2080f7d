"""Finding and reading the headers of one build, where its driver finds them.

Directives are followed in every branch of `#if`, since a driver has macros that kargs does not
know. Only an include whose name comes from a macro needs Clang.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.inputs.files import Limits, read_file

_GAP = rb"(?:[ \t]|\\\r?\n|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/)*"
_NAME = rb'(?:"(?P<quoted>[^"\r\n]+)"|<(?P<angled>[^>\r\n]+)>)'
_INCLUDE = rb"#" + _GAP + rb"include(?P<next>_next)?\b" + _GAP + _NAME + rb"?"
_HAS_INCLUDE = rb"__has_include(?P<next>_next)?\s*\(\s*" + _NAME
NAMING_LINE = rb"(?:#[ \t]*(?:define|include)|__has_include)(?:\\\r?\n|[^\r\n])*"
"""A line in which the path of a header, or the start of one, can stand."""


class _Directive(Frozen):
    name: str | None
    """None if a macro gives it."""
    is_quoted: bool
    is_next: bool = False


class Includes:
    """What a source includes. Every header belongs to a base: the folder that led to it."""

    def __init__(self, source: bytes, macros: Iterable[str], folders: Sequence[str]) -> None:
        self.folders = folders
        """Those that the driver searches, in order."""
        self.headers: dict[str, bytes] = {}
        """By normalised path."""
        self.reached_from: dict[str, dict[str, None]] = {}
        """For each base, the paths that start there, with any `..` still in them."""
        self.fixed_paths: dict[str, str] = {}
        """Text that names a header or its folder, and would not lead to the copy; and its path."""
        self.has_computed_names = False
        self._source, self._macros = source, os.fsencode("\n".join(macros))
        self._followed: set[tuple[str, str]] = set()
        self._follow(self._resolve_all(source, None))

    def add_forced(self, name: str) -> str | None:
        """Follows the file of an `-include`, and returns its path."""
        found = list(self._resolve(_Directive(name, is_quoted=True), None))
        self._follow(found)
        return os.path.normpath(found[0][1]) if found else None

    def marked_folders(self) -> list[str]:
        """The folders for Clang. The mark shows in each path that it finds by searching them."""
        return [folder + "/." for folder in self.folders]

    def add_computed(self, paths: Iterable[str]) -> list[str]:
        """Follows the headers that Clang has read. Returns those whose path nothing spells out."""
        left, before = list(paths), None
        while left != before:  # One of these headers may spell out the path of another.
            left, before = [path for path in left if not self._add_computed(path)], left
        return left

    def _add_computed(self, path: str) -> bool:
        base, _, name = path.partition("/./")
        if base in self.folders:
            if name.startswith("../") and (start := self._written_start(name)):
                self.fixed_paths.setdefault(start, os.path.normpath(os.path.join(base, start)))
            self._follow([(base, os.path.join(base, name))])
        elif start := self._written_start(path):
            self.fixed_paths[start] = os.path.normpath(start)
            base = os.path.dirname(start) if start == path else start
            self._follow([(os.path.normpath(base), path)])
        return os.path.normpath(path) in self.headers

    def _written_start(self, name: str) -> str | None:
        """The longest start of a computed name that the options or the files spell out."""
        texts = [self._macros, _naming_lines(self._source)]
        if os.path.isabs(name):
            texts += map(_naming_lines, self.headers.values())
        while name.strip("/"):
            if any(re.search(as_whole_path([name]), text) for text in texts):
                return name
            name = os.path.dirname(name)
        return None

    def _follow(self, found: Iterable[tuple[str, str]]) -> None:
        waiting = list(found)
        while waiting:
            base, path = waiting.pop()
            self.reached_from.setdefault(base, {})[path] = None
            key = os.path.normpath(path)
            if (base, key) not in self._followed:
                self._followed.add((base, key))
                with suppress(UsageError):  # The driver cannot read it either.
                    self.headers[key] = read_file(path, Limits()).data
                    waiting += self._resolve_all(self.headers[key], (base, path))

    def _resolve_all(
        self, text: bytes, includer: tuple[str, str] | None
    ) -> Iterator[tuple[str, str]]:
        for directive in _directives(text):
            yield from self._resolve(directive, includer)

    def _resolve(
        self, directive: _Directive, includer: tuple[str, str] | None
    ) -> Iterator[tuple[str, str]]:
        """The base and the path of the header. For `#include_next`, of each with that name."""
        name = directive.name
        if name is None:
            self.has_computed_names = True
            return
        candidates = [(folder, os.path.join(folder, name)) for folder in self.folders]
        if os.path.isabs(name):
            candidates = [(os.path.dirname(os.path.normpath(name)), name)]
        elif includer and directive.is_quoted:
            base, path = includer
            candidates.insert(0, (base, os.path.join(os.path.dirname(path), name)))
        for base, path in candidates:
            if os.path.isfile(path):
                # From the recorded source, `..` would lead out of the recording.
                if os.path.isabs(name) or (not includer and ".." in name.split("/")):
                    self.fixed_paths[name] = os.path.normpath(path)
                yield base, path
                if not directive.is_next:
                    return


def as_whole_path(paths: Iterable[str]) -> bytes:
    """A pattern for the longest of these paths that is not just a part of another's name."""
    choices = (re.escape(os.fsencode(path)) for path in sorted(paths, key=len, reverse=True))
    return rb"(?<![\w/.-])(?:" + b"|".join(choices) + rb")(?![\w.-])"


@lru_cache(maxsize=256)
def _naming_lines(text: bytes) -> bytes:
    return b"\n".join(re.findall(NAMING_LINE, text))


@lru_cache(maxsize=256)
def _directives(text: bytes) -> tuple[_Directive, ...]:
    matches = [each for each in re.finditer(_INCLUDE, text) if _starts_line(text, each.start())]
    directives = []
    for found in (*matches, *re.finditer(_HAS_INCLUDE, text)):
        name = found["quoted"] or found["angled"]
        is_quoted, is_next = bool(found["quoted"]), bool(found["next"])
        directives.append(_Directive(os.fsdecode(name) if name else None, is_quoted, is_next))
    return tuple(directives)


def _starts_line(text: bytes, position: int) -> bool:
    before = text[text.rfind(b"\n", 0, position) + 1 : position].rstrip(b" \t\f\v")
    return not before or before.endswith((b"*/", b"\r", b"\xef\xbb\xbf"))
