"""A request to its programs, by whichever reader it needs. Runs only in a worker."""

import re
from typing import Literal

from kargs.errors import BuildError, KargsError
from kargs.frozen import replace
from kargs.inputs.request import Failure, File, Request
from kargs.model import Program

Kind = Literal["source", "llvm", "spirv", "manifest"]

COMPILED_SUFFIXES = (".ll", ".bc", ".spv")
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")  # bare, and in its wrapper
_SPIRV = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
_SUFFIXES: dict[str, Kind] = {"ll": "llvm", "bc": "llvm", "spv": "spirv", "json": "manifest"}
# Past any comments, the first words of a module. No source starts so.
_IR_START = (
    rb"(;.*\n\s*)*(source_filename =|target (datalayout|triple) =|define [^(\n]*@|%\S+ = type)"
)


def read(request: Request) -> tuple[Program, ...]:
    """One program, unless the file is a manifest. Bad input is an error among its diagnostics."""
    for file in request.files:
        if (kind := kind_of(file)) == "source":
            continue
        try:
            if len(request.files) > 1:
                raise KargsError("it is not source, so it cannot be joined to other files")
            return _read_other(file, kind)
        except KargsError as error:
            return (Program.failure(file.path, "unreadable", str(error)),)
    return (_labelled(read_source(request), request),)


def kind_of(file: File) -> Kind:
    """By content, which stdin has too; failing that by name, so that the error is the right one."""
    start = file.data[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(_SPIRV):
        return "spirv"
    if start.startswith(b"{") and start[1:].lstrip().startswith(b'"'):
        return "manifest"
    # The first test spares most source the compiling of a pattern.
    is_text = start.startswith((b";", b"so", b"ta", b"de", b"%")) and re.match(_IR_START, start)
    if is_text or start.startswith(_BITCODE):
        return "llvm"
    _, dot, suffix = file.path.lower().rpartition(".")
    return _SUFFIXES.get(suffix, "source") if dot else "source"


def programs_of(request: Request, result: tuple[Program, ...] | Failure) -> tuple[Program, ...]:
    """What a worker made of `read(request)`; if it failed, a program that says why."""
    if isinstance(result, Failure):
        return (
            _labelled(Program(request.path, (), {}, (result.diagnostic(request.path),)), request),
        )
    return result


def _labelled(program: Program, request: Request) -> Program:
    files = tuple(file.path for file in request.files) if len(request.files) > 1 else ()
    return replace(program, files=files, name=request.name)


def read_source(request: Request) -> Program:
    # Callers import this module to name it to a worker, and should not load libclang for that.
    from kargs.inputs.prepare import prepare
    from kargs.parse import parse

    try:
        source, options, notes = prepare(request)
        program = parse(source, options, request.bodies, batch=request.batch)
    except BuildError as error:
        return Program(request.path, (), {}, error.diagnostics)
    found = map(request.device.explained, program.diagnostics) if request.device else None
    return replace(program, diagnostics=(*notes, *(found or program.diagnostics)))


def _read_other(file: File, kind: Kind) -> tuple[Program, ...]:
    if not file.data:
        raise KargsError("the file is empty")
    if kind == "manifest":
        from kargs.manifest.read import read_manifest

        return read_manifest(file.data)
    if kind == "spirv":
        from kargs.readers.spirv import read_spirv

        return (read_spirv(file),)
    from kargs.readers.llvm import read_llvm

    return (read_llvm(file, file.data.startswith(_BITCODE)),)
