"""The files that a source includes, each looked over once in a batch."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

from kargs import batch
from kargs.frontend.skipping import Scan, scan
from kargs.source import as_meant


class _Header:
    def __init__(self, path: str, _batch: int) -> None:
        with open(path, "rb") as file:
            data = file.read()
        self.text = as_meant(data)
        self.is_misread = self.text != data

    @cached_property
    def scan(self) -> Scan:
        return scan(self.text)


_header = lru_cache(maxsize=128)(_Header)


def scans(paths: Iterable[str]) -> dict[str, Scan]:
    return {path: _header(path, batch.number).scan for path in paths}


def texts(paths: Iterable[str]) -> list[bytes]:
    return [_header(path, batch.number).text for path in paths]


def corrected(paths: Iterable[str]) -> dict[str, bytes]:
    """What Clang should read in place of the headers that it would misread."""
    found = {path: _header(path, batch.number) for path in paths}
    return {path: header.text for path, header in found.items() if header.is_misread}
