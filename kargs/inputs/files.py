"""Reading a file within the limits, and listing the files of a folder."""

import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.inputs.formats import TELLING_BYTES, Format, format_of

if TYPE_CHECKING:
    from kargs.inputs.origin import Origin

MIB = 1 << 20
STDIN = "<stdin>"
_format_of = lru_cache(maxsize=4)(format_of)  # Each step of reading a file asks again.


class Limits(Frozen):
    """What reading one program may take."""

    seconds: float = 10
    memory_mib: int = 2048
    size_mib: int = 64


class File(Frozen):
    path: str
    data: bytes
    origin: "Origin | None" = None
    """If `data` is a string of the host file at `path`, where its bytes stand there."""

    @property
    def format(self) -> Format:
        return _format_of(self.path, self.data[:TELLING_BYTES])

    @property
    def is_source(self) -> bool:
        """Whether Clang reads it, and so whether build options count for it."""
        return self.format in ("source", "piglit")


def read_file(path: str, limits: Limits, folder: str | None = None) -> File:
    """Read a file or `-`. It stops just past the size limit, since a device may never end."""
    name = STDIN if path == "-" else path
    chunks, left = [], limits.size_mib * MIB + 1
    try:
        opened = sys.stdin.fileno() if path == "-" else os.path.join(folder or "", path)
        with open(opened, "rb", closefd=path != "-") as file:
            while chunk := file.read(min(left, 1 << 16)):
                chunks.append(chunk)
                left -= len(chunk)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    except ValueError as error:  # No file's name can hold a NUL.
        raise UsageError(f"cannot read {name}: {error}") from None
    return File(name, b"".join(chunks))


def read_or_empty(path: str, limits: Limits) -> File:
    """For a scan of headers, to which a file that cannot be read says nothing."""
    try:
        return read_file(path, limits)
    except UsageError:
        return File(path, b"")


def working_folder() -> str:
    """Raises `UsageError` if it has been deleted."""
    try:
        return os.getcwd()
    except OSError as error:
        raise UsageError(f"cannot use the working folder: {error.strerror}") from None


def files_below(folder: str, suffixes: tuple[str, ...]) -> Iterator[str]:
    """In sorted order. Hidden names, and links to folders, are passed over."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder  # Reading it gives the error, and the files beside it are still read.
        return
    for entry in entries:
        path = entry.name if folder == "." else entry.path
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from files_below(path, suffixes)
        elif entry.name.lower().endswith(suffixes) and (entry.is_file() or entry.is_symlink()):
            yield path
