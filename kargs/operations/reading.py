"""A request to its programs, by whichever reader it needs. Readers run only in workers.

Each is imported when it is needed, since the caller imports this module too.
"""

from functools import partial
from typing import TYPE_CHECKING

from kargs import rules
from kargs.errors import BuildError, KargsError, RefusedTargetError, UsageError
from kargs.frozen import replace
from kargs.inputs.options import last_value
from kargs.inputs.request import Failure, File, Request
from kargs.model import Program

if TYPE_CHECKING:
    from kargs.operations.splitting import Split


def read(request: Request) -> tuple[Program, ...]:
    """A program for each entry of a manifest, for each kernel string of a host file, or else one.

    Bad input is an error among its diagnostics.
    """
    if request.needs_splitting:
        parts = split(request).requests
        return tuple(p for each, failure in parts for p in programs_of(each, failure or read(each)))
    for file in request.files:
        if file.is_source:
            continue
        try:
            if len(request.files) > 1:
                raise KargsError("it is not source, so it cannot be joined to other files")
            return _read_other(file)
        except KargsError as error:
            return (Program(file.path, (), {}, (rules.UNREADABLE.finding(str(error), file.path),)),)
    return (_named(read_source(request), request),)


def split(request: Request) -> "Split":
    """A request for each kernel string of a host file."""
    from kargs.operations import splitting

    return splitting.split(read_source, request)


def programs_of(request: Request, result: tuple[Program, ...] | Failure) -> tuple[Program, ...]:
    """What a worker made of `read(request)`; if it failed, a program that says why."""
    if isinstance(result, Failure):
        failed = Program(request.path, (), {}, (result.diagnostic(request.path),))
        return (_named(failed, request),)
    return result


def read_source(request: Request) -> Program:
    """Of a request that needs no splitting. Positions in a string are given as its host file's."""
    from kargs.operations.compiling import compile_as_a_driver
    from kargs.parse import parse

    try:
        parse_with = partial(
            parse,
            bodies=request.bodies or request.usage,
            batch=request.batch,
            lists_types=request.lists_types,
            usage=request.usage,
        )
        program = compile_as_a_driver(request, parse_with)
    except BuildError as error:
        own_options = request.options[request.default_count :]
        if isinstance(error, RefusedTargetError) and last_value(own_options, "--target="):
            raise UsageError(error.diagnostics[0].message) from None  # It would fail every file.
        return Program(request.path, (), {}, error.diagnostics)
    for file in request.files:
        if file.origin:
            from kargs.strings.relocation import relocated

            program = relocated(program, file.path, file.origin)
            program = replace(program, diagnostics=file.origin.notes + program.diagnostics)
    return program


def _named(program: Program, request: Request) -> Program:
    files = tuple(file.path for file in request.files) if len(request.files) > 1 else ()
    if files or request.name or request.string:
        return replace(program, files=files, name=request.name, string=request.string)
    return program


def _read_other(file: File) -> tuple[Program, ...]:
    if not file.data:
        raise KargsError("the file is empty")
    if file.format == "foreign":
        from kargs.readers.binaries import refusal

        raise KargsError(refusal(file.data))
    if file.format == "manifest":
        from kargs.manifest.read import read_manifest

        return read_manifest(file.data)
    if file.format == "spirv":
        from kargs.readers.spirv import read_spirv

        return (read_spirv(file),)
    from kargs.readers.llvm import read_llvm

    return (read_llvm(file),)
