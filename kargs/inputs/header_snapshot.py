"""The state of the files that a program's includes depend on, to tell later if it has changed."""

import os
from collections.abc import Iterable, Sequence

from kargs.frozen import Frozen
from kargs.inputs.directives import directives
from kargs.inputs.files import File, Limits, read_or_empty


class HeaderSnapshot(Frozen):
    headers: tuple[File, ...]
    """With those that only a branch that was not taken includes, since a driver may take it."""
    absent: tuple[str, ...]
    """The paths at which a new file might be included, in place of a header or beside them."""

    @classmethod
    def of(
        cls, source: File, paths: Iterable[str], folders: Sequence[str], limits: Limits
    ) -> "HeaderSnapshot":
        """`paths` are the headers that the source included, with these folders to search."""
        headers = {os.path.realpath(path): read_or_empty(path, limits) for path in paths}
        while True:
            places = _places(source, list(headers.values()), folders)
            present = {os.path.realpath(place): place for place in places if os.path.isfile(place)}
            if present.keys() <= headers.keys():
                absent = tuple(place for place in places if not os.path.isfile(place))
                return cls(tuple(headers.values()), absent)
            for real, place in present.items():
                if real not in headers:
                    headers[real] = read_or_empty(place, limits)

    def is_current(self, limits: Limits) -> bool:
        """By content, since an edit may keep both a file's size and its timestamp."""
        same = all(read_or_empty(header.path, limits) == header for header in self.headers)
        return same and not any(map(os.path.isfile, self.absent))


def _places(source: File, headers: list[File], folders: Sequence[str]) -> list[str]:
    """Each name that the files include, in each folder where a compiler may look for it."""
    places = set()
    for file in (source, *headers):
        names = [each.name for each in directives(file.data) if each.name]
        searched = (os.path.dirname(file.path), *folders)
        places |= {os.path.join(folder, name) for name in names for folder in searched}
    # A macro may have given a header its name, which is then its path within some folder.
    starts = [os.path.join(os.path.abspath(folder), "") for folder in folders]
    for path in (os.path.abspath(header.path) for header in headers):
        names = [path.removeprefix(start) for start in starts if path.startswith(start)]
        places |= {os.path.join(folder, name) for name in names for folder in folders}
    return sorted(places)
