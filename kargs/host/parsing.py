"""Parsing one host file, and saying why if it does not parse."""

import os
import re
from collections.abc import Iterator, Sequence
from glob import glob
from pathlib import Path

from kargs import rules
from kargs.calls import HOST_COMPILE
from kargs.diagnostics import Diagnostic
from kargs.errors import BuildError
from kargs.frozen import replace
from kargs.host.mentions import is_khronos_header
from kargs.host.symbols import Symbols
from kargs.inputs.host_options import clang_arguments
from kargs.inputs.request import File
from kargs.libclang import diagnostics, indexing, loading, units
from kargs.libclang.handles import Unit

_GCC_OPENMP_HEADER = "/usr/lib*/gcc/*/*/include/omp.h"
_MOST_ERRORS = 5
_STANDARD_HEADER = re.compile(r"[a-z_]+|(std\w+|string|assert|math|errno|time|features)\.h")
_TEMPLATE = re.compile(rb"template\s*<")


def parse(file: File, options: Sequence[str]) -> Unit:
    """Raises `BuildError` if Clang cannot start."""
    if b"\0" in file.data.rstrip(b"\0"):
        message = "holds NUL bytes: it is UTF-16 or a binary file; save source as UTF-8"
        raise BuildError([rules.ENCODING.finding(message, file.path)])
    unit = units.parse(_path(file), {_path(file): file.data}, _arguments(options))
    portable = [each for each in options if not each.startswith("-march=")]
    if unit is None and len(portable) < len(options):  # It is for another kind of processor.
        return parse(file, portable)
    if unit is None:
        message = f"Clang cannot read it with the options {' '.join(options)}"
        raise BuildError([HOST_COMPILE.finding(message, file.path)])
    return unit


def parse_without_library_bodies(file: File, options: Sequence[str]) -> Unit | None:
    """Those of C++'s library take half of the time. None if this is of no use for the file."""
    if "-xc++" not in options or b"\0" in file.data or _TEMPLATE.search(file.data):
        return None
    # The indexer reads the file again, and a pipe would be empty by now.
    if not os.path.isfile(file.path) or Path(file.path).read_bytes() != file.data:
        return None
    unit = indexing.parse_without_system_bodies(_path(file), _arguments(options))
    return (
        None if unit is None or any(map(diagnostics.is_error, diagnostics.of_unit(unit))) else unit
    )


def _path(file: File) -> str:
    return os.path.join(".", file.path) if file.path.startswith(("-", "@")) else file.path


def _arguments(options: Sequence[str]) -> list[str]:
    arguments = ["-resource-dir", os.path.dirname(loading.HEADERS), *clang_arguments(options)]
    # OpenMP's header comes with a compiler, and not with libclang.
    return arguments + [f"-idirafter{os.path.dirname(n)}" for n in glob(_GCC_OPENMP_HEADER)[:1]]


def errors(unit: Unit, symbols: Symbols, path: str, options: Sequence[str]) -> Iterator[Diagnostic]:
    found = list(filter(diagnostics.is_error, diagnostics.of_unit(unit)))
    for each in found[:_MOST_ERRORS]:
        message, place = diagnostics.message(each), symbols.location(diagnostics.location(each))
        hint = _hint(message, options) if each == found[0] else None
        cause = message if message.endswith("file not found") else None
        message = f"{message}, so the calls in {path} were not checked"
        finding = HOST_COMPILE.finding(message, place if place.line else path, hint=hint)
        yield replace(finding, cause=cause)


def _hint(message: str, options: Sequence[str]) -> str:
    missing = re.match(r"'(.+)' file not found", message)
    if missing and missing[1].endswith("/cl.hpp"):
        return (
            "Khronos's headers no longer have it; give an old copy's folder with --host-options -I"
        )
    if missing and is_khronos_header(missing[1]):
        return "install Khronos's OpenCL headers, or give their folder with --host-options -I"
    if missing and missing[1].isalpha() and "-xc" in options:
        return "if it is C++ in spite of its name, say so with --host-options -xc++"
    if missing and _STANDARD_HEADER.fullmatch(missing[1]):
        return "host code needs the system's C and C++ headers, which come with its compiler"
    return "give the flags with which it is compiled, by -p BUILD_FOLDER or --host-options"
