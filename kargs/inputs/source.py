"""A program's files, joined into the one text that Clang parses."""

import os
import re
from bisect import bisect_right
from collections.abc import Sequence

from kargs import rules
from kargs.errors import BuildError
from kargs.frozen import Frozen
from kargs.inputs.c_text import SPACE_OR_COMMENTS
from kargs.inputs.formats import BYTE_ORDER_MARK
from kargs.inputs.request import File

_RAW_STRING = SPACE_OR_COMMENTS + rb'R"([^\s()\\]{0,16})\((?s:(.*?))\)\1"'
_QUOTED_INCLUDE = rb'(#[ \t]*include[ \t]*|__has_include[ \t]*\([ \t]*)"([^"\r\n]+)"'


class Source(Frozen):
    text: bytes
    paths: tuple[str, ...]
    first_lines: tuple[int, ...]
    """The line of `text` on which each file starts."""
    skipped_includes: tuple[str, ...] = ()

    def position(self, line: int) -> tuple[str, int]:
        """The file that a line of `text` came from, and its line there."""
        if len(self.paths) == 1:
            return self.paths[0], line
        index = max(bisect_right(self.first_lines, line) - 1, 0)
        return self.paths[index], line - self.first_lines[index] + 1


def join(files: Sequence[File], skipped: tuple[str, ...] = ()) -> Source:
    """`skipped` names the headers whose `#include` lines the host strips."""
    texts = [
        _with_own_includes(without_includes(_content(file), skipped), file.path, files[0].path)
        for file in files
    ]
    first_lines = [1]
    for index, text in enumerate(texts[:-1]):
        if not text.endswith(b"\n"):  # A comment on the last line must not go on in the next file.
            texts[index] = text = text + b"\n"
        first_lines.append(first_lines[-1] + len(text.splitlines()))
    return Source(b"".join(texts), tuple(file.path for file in files), tuple(first_lines), skipped)


def without_includes(text: bytes, names: tuple[str, ...]) -> bytes:
    """Blank the includes of these headers, in whatever folder. Every position is kept."""
    if not names:
        return text
    name = b"|".join(re.escape(os.fsencode(each)) for each in names)
    directive = rb'#[ \t]*include[ \t]*["<](?:[^">\r\n]*[/\\])?(?:%s)[">]' % name
    return re.sub(directive, lambda found: _blank(found[0]), text)


def _content(file: File) -> bytes:
    data = file.data.removeprefix(BYTE_ORDER_MARK).rstrip(b"\0")
    if b"\0" in data:
        message = "holds NUL bytes: it is UTF-16 or a binary file; save source as UTF-8"
        raise BuildError([rules.ENCODING.finding(message, file.path)])
    return unquoted(data)


def folder_from(first_path: str, path: str) -> str:
    """The way from the first file's folder to another's. Empty if they are the same."""
    first, folder = (os.path.dirname(each) for each in (first_path, path))
    if first == folder:
        return ""
    way = os.path.relpath(os.path.realpath(folder), os.path.realpath(first))
    return "" if way == "." else way


def _with_own_includes(text: bytes, path: str, first_path: str) -> bytes:
    """Clang would look for this file's quoted includes beside the first file of the text."""
    way = os.fsencode(folder_from(first_path, path))
    if not way:
        return text

    def is_beside(file_path: str, name: bytes) -> bool:
        return os.path.isfile(os.path.join(os.fsencode(os.path.dirname(file_path)), name))

    def redirected(found: re.Match[bytes]) -> bytes:
        start, name = found.groups()
        if is_beside(path, name):
            return b'%s"%s"' % (start, os.path.join(way, name))
        return b"%s<%s>" % (start, name) if is_beside(first_path, name) else found[0]

    return re.sub(_QUOTED_INCLUDE, redirected, text)


def unquoted(data: bytes) -> bytes:
    """If a file is wholly C++ raw strings, their content with every position kept. Else itself."""
    if b'R"' not in data:
        return data
    pieces, end, raw_string = [], 0, re.compile(_RAW_STRING)
    while found := raw_string.match(data, end):
        pieces += [_blank(data[end : found.start(2)]), found[2]]
        pieces.append(_blank(data[found.end(2) : found.end()]))
        end = found.end()
    return b"".join(pieces) if end and re.fullmatch(SPACE_OR_COMMENTS, data[end:]) else data


def _blank(data: bytes) -> bytes:
    return re.sub(rb"[^\r\n]", b" ", data)
