"""What a caller asks a worker to read, and how paths become requests."""

import os
import sys
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from typing import TYPE_CHECKING

from kargs.diagnostics import Diagnostic
from kargs.errors import UsageError
from kargs.frozen import Frozen, replace

if TYPE_CHECKING:
    from kargs.inputs.device import Device

MIB = 1 << 20
SOURCE_SUFFIXES = (".cl", ".clcpp", ".ocl", ".opencl")
PIGLIT_SUFFIX = ".program_test"


class Limits(Frozen):
    """What reading one program may take."""

    seconds: float = 10
    memory_mib: int = 2048
    size_mib: int = 64


class File(Frozen):
    path: str
    data: bytes


class Request(Frozen):
    """One program: its files, in order, and how to build them."""

    files: tuple[File, ...]
    options: tuple[str, ...] = ()
    """As `options.validate` returns them."""
    device: "Device | None" = None
    bodies: bool = False
    """Whether to compile function bodies too: for their errors, and for `local_memory`."""
    limits: Limits = Limits()
    name: str | None = None
    batch: bytes | None = None
    """Requests with the same token may share what is learnt of a header, which is taken not to
    change meanwhile. Timestamps would not do: Clang compares them to the second."""

    @property
    def path(self) -> str:
        return self.files[0].path

    def with_defaults(self, defaults: tuple[str, ...]) -> "Request":
        """Put options before its own, less the macros that Clang would say it redefines."""
        macros = {each.partition("=")[0] for each in self.options if each.startswith("-D")}
        kept = (each for each in defaults if each.partition("=")[0] not in macros)
        return replace(self, options=(*kept, *self.options))


class Failure(Frozen):
    """Why a worker gave no result."""

    rule: str
    message: str
    hint: str | None = None

    def diagnostic(self, path: str) -> Diagnostic:
        return Diagnostic("error", self.rule, self.message, path, hint=self.hint)


def read_file(path: str, limits: Limits) -> File:
    """Read a file or `-`, stopping just past the size limit: the path may never end."""
    name = "<stdin>" if path == "-" else path
    chunks, left = [], limits.size_mib * MIB + 1
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            while chunk := file.read(min(left, 1 << 16)):
                chunks.append(chunk)
                left -= len(chunk)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    return File(name, b"".join(chunks))


def find_files(
    paths: Iterable[str], suffixes: tuple[str, ...] = SOURCE_SUFFIXES, exclude: Iterable[str] = ()
) -> list[str]:
    """The paths in order, each folder replaced by its files that have one of the suffixes."""
    patterns = excluding(exclude)
    found: list[str] = []
    for path in paths:
        if path != "-" and os.path.isdir(path):
            inside = list(_search(path, suffixes, patterns))
            if not inside:
                raise UsageError(f"no {', '.join(suffixes)} files to read in {path}")
            found += inside
        elif not any(fnmatch(path, pattern) for pattern in patterns):
            found.append(path)
    return found


def excluding(globs: Iterable[str]) -> list[str]:
    """The patterns of `--exclude`: a glob matches a whole path, or its last parts."""
    return [form + glob.rstrip("/") for glob in globs for form in ("", "*/")]


def _search(folder: str, suffixes: tuple[str, ...], patterns: list[str]) -> Iterator[str]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder  # reading it will say why, and spare the files beside it
        return
    for entry in entries:
        path = entry.name if folder == "." else entry.path
        if entry.name.startswith(".") or any(fnmatch(path, pattern) for pattern in patterns):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _search(path, suffixes, patterns)
        elif entry.name.lower().endswith(suffixes) and (entry.is_file() or entry.is_symlink()):
            yield path
