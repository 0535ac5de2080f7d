"""Saving a unit as a precompiled header, in a file that has no name.

Given a path, Clang writes a temporary file beside it. A signal would leave that file behind, and
a full disk makes Clang abort. Given "-", it writes to standard output, and only notes a failure.
So standard output is pointed at a nameless file for the length of the call.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_uint, c_void_p
from typing import IO

from kargs.libclang import cursors, locations, units
from kargs.libclang.handles import CXLocation, Unit
from kargs.libclang.loading import function

_MAGIC = b"CPCH"
_PADDING = b" " * (1 << 17)  # It must be longer than the buffer of Clang's standard output.

_save = function("saveTranslationUnit", c_int, c_void_p, c_char_p, c_uint)
_create_rewriter = function("CXRewriter_create", c_void_p, c_void_p)
_insert_text = function("CXRewriter_insertTextBefore", None, c_void_p, CXLocation, c_char_p)
_print_main_file = function("CXRewriter_writeMainFileToStdOut", None, c_void_p)
_dispose_rewriter = function("CXRewriter_dispose", None, c_void_p)


def save(unit: Unit, main_text: bytes) -> IO[bytes]:
    """Raises `OSError` if there is no room. `main_text` is the text of the unit's main file."""
    with _nameless_file() as output:
        with _as_standard_output(output):
            failed = _save(unit, b"-", 0)
            _flush(unit)
        output.seek(0)
        data = output.read().strip(b" ")
    if failed or not data.startswith(_MAGIC) or not data.endswith(main_text):
        raise OSError("cannot write a precompiled header")
    file = _nameless_file()
    try:
        file.write(data.removesuffix(main_text))
        file.flush()
    except OSError:
        file.close()
        raise
    return file


def _flush(unit: Unit) -> None:
    """libclang cannot flush its output, but it can print the main file with spaces after it.

    That pushes the header's end out of the buffer, and leaves only spaces there.
    """
    rewriter = _create_rewriter(unit)
    _insert_text(rewriter, locations.end_of(cursors.extent(units.root(unit))), _PADDING)
    _print_main_file(rewriter)
    _dispose_rewriter(rewriter)


def _nameless_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("kargs"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


@contextmanager
def _as_standard_output(file: IO[bytes]) -> Iterator[None]:
    original = os.dup(1)
    try:
        os.dup2(file.fileno(), 1)
        yield
    finally:
        os.dup2(original, 1)
        os.close(original)
