"""What `--kernel` means, on every command."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from kargs.model import Diagnostic, Program
from kargs.rules import UNKNOWN_KERNEL
from kargs.text import did_you_mean


def matches(name: str, globs: Collection[str]) -> bool:
    return not globs or any(fnmatchcase(name, glob) for glob in globs)


def only_matching(program: Program, globs: Collection[str]) -> Program:
    names = (kernel.name for kernel in program.kernels if matches(kernel.name, globs))
    return program.only(names) if globs else program


def unmatched(
    globs: Iterable[str], names: Collection[str], opencl_error: str | None = None
) -> list[Diagnostic]:
    """An error for each glob that fits none of the names, however well the others do."""
    return [
        UNKNOWN_KERNEL.finding(
            f"no kernel matches '{glob}'{did_you_mean(glob, sorted(names))}",
            opencl_error=opencl_error,
        )
        for glob in dict.fromkeys(globs)
        if not any(fnmatchcase(name, glob) for name in names)
    ]
