"""The state of the files that a program's includes depend on, to tell later if it has changed."""

import os
import re
from collections.abc import Iterable

from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.inputs.files import File, Limits, read_file

_NAMED_FILE = rb'(?:#[ \t]*include\w*|__has_include\w*\s*\()\s*["<]([^">\r\n]+)'


class Includes(Frozen):
    headers: tuple[File, ...]
    absent: tuple[str, ...]
    """The paths at which a new file might be included, in place of a header or beside them."""

    @classmethod
    def of(
        cls, source: File, paths: Iterable[str], folders: Iterable[str], limits: Limits
    ) -> "Includes":
        """`paths` are the headers that the source included, with these folders to search."""
        headers = tuple(_read(path, limits) for path in paths)
        searched = {*folders, *(os.path.dirname(each.path) or "." for each in (source, *headers))}
        texts = [each.data for each in (source, *headers)]
        names = {os.fsdecode(name) for text in texts for name in re.findall(_NAMED_FILE, text)}
        # A macro may have given a header its name.
        for folder in searched:
            start = os.path.join(os.path.abspath(folder), "")
            whole = (os.path.abspath(header.path) for header in headers)
            names |= {path.removeprefix(start) for path in whole if path.startswith(start)}
        places = {os.path.join(folder, name) for folder in searched for name in names}
        return cls(headers, tuple(place for place in places if not os.path.exists(place)))

    def are_unchanged(self, limits: Limits) -> bool:
        """By content, since an edit may keep both a file's size and its timestamp."""
        same = all(_read(header.path, limits) == header for header in self.headers)
        return same and not any(map(os.path.exists, self.absent))


def _read(path: str, limits: Limits) -> File:
    try:
        return read_file(path, limits)
    except UsageError:
        return File("", b"")
