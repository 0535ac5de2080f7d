"""Preprocessor branches that were not read, inside a kernel's signature or a record's definition.

Under other options such a declaration may differ, and a comparison of two versions cannot see that.
"""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property

from kargs.frontend.parsed import Parsed
from kargs.frontend.tripwires import HEADER_NAME
from kargs.inputs.c_text import COMMENT
from kargs.libclang import cursors, locations
from kargs.libclang.handles import Cursor, CXLocation, CXRange, FileHandle

_DIRECTIVE = rb"#(?:\\\r\n|\\(?s:.)|[^\r\n\\])*"
_DECLARATOR = rb"void\s+(\w+)\s*\("
_BUILT_IN_HEADERS = ("opencl-c-base.h", HEADER_NAME)
_NEARBY_LINES = 50


class UnreadBranches:
    """Each method returns the directive that starts such a branch, or None."""

    def __init__(self, parsed: Parsed) -> None:
        self._unit = parsed.unit
        self._declarators: dict[FileHandle, dict[bytes, list[int]]] = {}

    def in_signature(self, kernel: Cursor) -> str | None:
        if not self._ranges:
            return None
        # The kernel's own extent would end elsewhere in a parse that skipped its body.
        last = cursors.location([kernel, *cursors.arguments(kernel)][-1])
        return self._inside(kernel, last) or self._just_before(kernel) or self._other_form(kernel)

    def in_record(self, definition: Cursor) -> str | None:
        if not self._ranges:
            return None
        return self._inside(definition, locations.end_of(cursors.extent(definition)))

    @cached_property
    def _ranges(self) -> list[CXRange]:
        """The text that the preprocessor skipped. Empty if none of it is in the user's files."""
        ranges = locations.skipped_ranges(self._unit)
        file = locations.position(locations.start_of(ranges[-1]))[0] if ranges else None
        is_users = file and os.path.basename(locations.file_name(file)) not in _BUILT_IN_HEADERS
        return list(ranges) if is_users else []

    def _inside(self, declaration: Cursor, last: CXLocation) -> str | None:
        """A branch in the declaration, which goes on past `last` up to a brace or a semicolon."""
        first = locations.start_of(cursors.extent(declaration))
        following = locations.count_before(self._ranges, first, locations.start_of)
        if following == len(self._ranges):
            return None
        file, _, _, start = locations.expansion_position(first)
        last_file, last_line, _, last_offset = locations.expansion_position(last)
        branch = self._ranges[following]
        branch_file, line, _, offset = locations.position(locations.start_of(branch))
        if not file or file != last_file or file != branch_file or offset < start:
            return None
        if offset > last_offset:
            is_from_a_macro = locations.spelling_position(first) != locations.position(first)
            if line - last_line > _NEARBY_LINES or (is_from_a_macro and start == last_offset):
                return None
            has_ended = re.search(rb"[{;]", _only_code(self._text(file, last_offset, offset)))
            if has_ended and not _has_open_conditional(self._text(file, start, last_offset)):
                return None
        return self._directive(file, offset)

    def _just_before(self, kernel: Cursor) -> str | None:
        """A branch that holds an attribute of the kernel, or another version of its first words."""
        first = locations.start_of(cursors.extent(kernel))
        before = locations.count_before(self._ranges, first, locations.start_of)
        if not before:
            return None
        file, line, _, start = locations.expansion_position(first)
        branch = self._ranges[before - 1]
        branch_file, end_line, _, end = locations.position(locations.end_of(branch))
        if not file or file != branch_file or not 0 <= line - end_line <= _NEARBY_LINES:
            return None
        offset = locations.position(locations.start_of(branch))[3]
        code = _only_code(self._text(file, offset, start))
        is_a_start = code.strip() and not re.search(rb"[{};]", code)
        is_adjacent = code.strip() == _only_code(self._text(file, offset, end)).strip()
        return self._directive(file, offset) if is_a_start and is_adjacent else None

    def _other_form(self, kernel: Cursor) -> str | None:
        """A branch of the same file that declares a function of the kernel's name."""
        file = locations.expansion_position(cursors.location(kernel))[0]
        if not file:
            return None
        if file not in self._declarators:
            self._declarators[file] = defaultdict(list)
            for found in re.finditer(_DECLARATOR, locations.file_contents(self._unit, file)):
                self._declarators[file][found[1]].append(found.start())
        offsets = self._declarators[file][cursors.spelling(kernel).encode()]
        if len(offsets) < 2:
            return None
        spans = self._spans[file]
        for offset in offsets:
            started = bisect_right(spans, (offset, offset))
            if started and offset < spans[started - 1][1]:
                return self._directive(file, spans[started - 1][0])
        return None

    @cached_property
    def _spans(self) -> dict[FileHandle | None, list[tuple[int, int]]]:
        """The offsets at which each file's skipped ranges start and end, in order."""
        spans = defaultdict(list)
        for skipped in self._ranges:
            file = locations.position(locations.start_of(skipped))[0]
            spans[file].append(locations.offsets(skipped))
        return defaultdict(list, {file: sorted(each) for file, each in spans.items()})

    def _text(self, file: FileHandle, start: int, end: int) -> bytes:
        return locations.file_contents(self._unit, file, start, end)

    def _directive(self, file: FileHandle, offset: int) -> str:
        text = re.sub(COMMENT, b" ", self._text(file, offset, offset + 400))
        line = re.split(rb"[\r\n]", re.sub(rb"\\(\r\n?|\n)", b"", text), maxsplit=1)[0]
        return " ".join(line.decode(errors="replace").split())


def _only_code(text: bytes) -> bytes:
    """The text without its comments and directives."""
    return re.sub(COMMENT + b"|" + _DIRECTIVE, b" ", text)


def _has_open_conditional(text: bytes) -> bool:
    """Whether a conditional starts in the text and does not end there."""
    return len(re.findall(rb"#\s*if", text)) > len(re.findall(rb"#\s*endif", text))
