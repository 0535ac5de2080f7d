"""The files that a source includes, each looked over once for as long as it is unchanged."""

import os
from collections.abc import Iterable
from functools import lru_cache

from kargs.frontend.skipping import Scan, scan
from kargs.source import without_false_continuations


def scans(paths: Iterable[str]) -> list[Scan]:
    return [_scan(path, _version(path)) for path in paths]


def corrected(paths: Iterable[str]) -> dict[str, bytes]:
    """What Clang should read in place of the headers that it would misread."""
    return {path: text for path in paths if (text := _correction(path, _version(path)))}


def _version(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


@lru_cache(maxsize=1024)
def _scan(path: str, _version: object) -> Scan:
    return scan(without_false_continuations(_read(path)))


@lru_cache(maxsize=1024)
def _correction(path: str, _version: object) -> bytes | None:
    data = _read(path)
    text = without_false_continuations(data)
    return None if text == data else text
