"""The files that a string's text may come from, laid end to end so that one number is a place."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property

from kargs.diagnostics import Diagnostic
from kargs.frozen import replace
from kargs.inputs.origin import HostLine, Origin, Run
from kargs.strings.parts import Piece
from kargs.text import quoted_line

_LINE_END = re.compile(rb"\r\n?|\n")


def line_starts(text: bytes) -> tuple[int, ...]:
    return (0, *(found.end() for found in _LINE_END.finditer(text)))


class _HostFile:
    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data

    @cached_property
    def starts(self) -> tuple[int, ...]:
        return line_starts(self.data)

    @cached_property
    def lines(self) -> list[HostLine]:
        texts = _LINE_END.split(self.data)
        return [HostLine(self.path, number, text) for number, text in enumerate(texts, 1)]


class HostFiles:
    def __init__(self) -> None:
        self._files: list[_HostFile] = []
        self._starts = [0]

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(file.path for file in self._files)

    def add(self, path: str, data: bytes) -> int:
        """Returns the offset of the file's first byte."""
        self._files.append(_HostFile(path, data))
        self._starts.append(self._starts[-1] + len(data) + 1)
        return self._starts[-2]

    def run_at(self, offset: int) -> Run:
        index = bisect_right(self._starts, offset) - 1
        file, offset = self._files[index], offset - self._starts[index]
        line = bisect_right(file.starts, offset) - 1
        return Run(file.lines[line], offset - file.starts[line] + 1)

    def placed(self, diagnostic: Diagnostic, offset: int) -> Diagnostic:
        run = self.run_at(offset)
        return on_line(diagnostic, run.line, run.column)

    def origin(self, pieces: Iterable[Piece], notes: tuple[Diagnostic, ...]) -> Origin:
        starts, runs, text = [], [], bytearray()
        for piece in pieces:
            for start in line_starts(piece.text):
                if start < len(piece.text):
                    starts.append(len(text) + start)
                    runs.append(self.run_at(piece.offset + start))
            text += piece.text
        return Origin(tuple(starts), tuple(runs), line_starts(bytes(text)), notes)


def on_line(diagnostic: Diagnostic, line: HostLine, column: int) -> Diagnostic:
    shown = quoted_line(line.text)
    return replace(diagnostic, path=line.path, line=line.number, column=column, source_line=shown)
