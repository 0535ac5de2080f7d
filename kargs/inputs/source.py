"""Files as people save them, made into the one text that Clang parses."""

import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from kargs.errors import BuildError
from kargs.inputs.request import File
from kargs.model import Diagnostic

_GAP = rb"(?:\s|//[^\r\n]*(?![^\r\n])|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/)*"
_RAW_STRING = _GAP + rb'R"([^\s()\\]{0,16})\((?s:(.*?))\)\1"'


class Source(NamedTuple):
    text: bytes
    paths: tuple[str, ...]
    first_lines: tuple[int, ...]
    """The line of `text` on which each file starts."""

    def position(self, line: int) -> tuple[str, int]:
        """The file that a line of `text` came from, and its line there."""
        if len(self.paths) == 1:
            return self.paths[0], line
        index = max(bisect_right(self.first_lines, line) - 1, 0)
        return self.paths[index], line - self.first_lines[index] + 1


def join(files: Sequence[File]) -> Source:
    texts = [_with_own_includes(_content(file), file.path, files[0].path) for file in files]
    first_lines = [1]
    for index, text in enumerate(texts[:-1]):
        if not text.endswith(b"\n"):  # or a last-line comment would swallow the next file's first
            texts[index] = text = text + b"\n"
        first_lines.append(first_lines[-1] + len(text.splitlines()))
    return Source(b"".join(texts), tuple(file.path for file in files), tuple(first_lines))


def as_meant(data: bytes) -> bytes:
    """A source or a header, mended where Clang would misread it. Every position is kept."""
    data = _without_false_continuations(data)
    return _unquoted(data) if b'R"' in data else data


def _without_false_continuations(data: bytes) -> bytes:
    """Many Shift-JIS characters end in the byte of a backslash, which would join two lines."""
    if data.isascii() or data.decode(errors="ignore").encode() == data:
        return data
    line_end = rb"([\x81-\x9f\xe0-\xfc])\\(?=[ \t]*[\r\n])"
    return re.sub(line_end, rb"\1 ", data)


def _content(file: File) -> bytes:
    data = file.data.removeprefix(b"\xef\xbb\xbf").rstrip(b"\0")
    if b"\0" in data:
        message = "holds NUL bytes: it is UTF-16 or a binary file; save source as UTF-8"
        raise BuildError([Diagnostic("error", "encoding", message, file.path)])
    return as_meant(data)


def _with_own_includes(text: bytes, path: str, first_path: str) -> bytes:
    """Clang looks for every include beside the first file, where another may have its name."""
    folder, first = (os.path.dirname(each) or "." for each in (path, first_path))
    if folder == first:
        return text
    prefix = os.fsencode(os.path.relpath(os.path.realpath(folder), os.path.realpath(first)))

    def redirected(found: re.Match[bytes]) -> bytes:
        beside = os.path.isfile(os.path.join(os.fsencode(folder), found[2]))
        return found[1] + os.path.join(prefix, found[2]) if beside else found[0]

    return re.sub(rb'(#[ \t]*include[ \t]*")([^"\r\n]+)', redirected, text)


def _unquoted(data: bytes) -> bytes:
    """The content of a file that is wholly C++ raw strings, with every position kept."""
    pieces, end, raw_string = [], 0, re.compile(_RAW_STRING)
    while found := raw_string.match(data, end):
        pieces += [_blank(data[end : found.start(2)]), found[2]]
        pieces.append(_blank(data[found.end(2) : found.end()]))
        end = found.end()
    return b"".join(pieces) if end and re.fullmatch(_GAP, data[end:]) else data


def _blank(data: bytes) -> bytes:
    return re.sub(rb"[^\r\n]", b" ", data)
