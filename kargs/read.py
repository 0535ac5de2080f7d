"""A request to its programs, by whichever reader it needs. Runs only in a worker."""

from kargs.errors import BuildError
from kargs.model import Program
from kargs.request import Failure, Request


def read(request: Request) -> tuple[Program, ...]:
    """One program, unless the file is a manifest. Bad input is an error among its diagnostics."""
    return (read_source(request),)


def programs_of(request: Request, result: tuple[Program, ...] | Failure) -> tuple[Program, ...]:
    """What a worker made of `read(request)`; if it failed, a program that says why."""
    return (Program.failure(request.path, *result),) if isinstance(result, Failure) else result


def read_source(request: Request) -> Program:
    # Callers import this module to name it to a worker, and should not load libclang for that.
    from kargs.parse import parse
    from kargs.prepare import prepare

    try:
        source, options, notes = prepare(request)
        program = parse(source, options, request.bodies)
    except BuildError as error:
        return Program(request.path, (), {}, error.diagnostics)
    return program._replace(diagnostics=notes + program.diagnostics)
