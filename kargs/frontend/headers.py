"""The files that a source includes, each looked over once in a batch."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

from kargs.frontend.skipping import Scan, scan
from kargs.inputs.source import as_meant


class _Header:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            data = file.read()
        self.text = as_meant(data)
        self.is_misread = self.text != data

    @cached_property
    def scan(self) -> Scan:
        return scan(self.text)


@lru_cache(maxsize=1)
def _reader(_batch: bytes) -> Callable[[str], _Header]:
    return lru_cache(maxsize=128)(_Header)


def scans(paths: Iterable[str], batch: bytes) -> dict[str, Scan]:
    return {path: _reader(batch)(path).scan for path in paths}


def texts(paths: Iterable[str], batch: bytes) -> list[bytes]:
    return [_reader(batch)(path).text for path in paths]


def corrected(paths: Iterable[str], batch: bytes) -> dict[str, bytes]:
    """What Clang should read in place of the headers that it would misread."""
    found = {path: _reader(batch)(path) for path in paths}
    return {path: header.text for path, header in found.items() if header.is_misread}
