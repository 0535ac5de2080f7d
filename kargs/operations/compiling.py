"""Compiling a source as a driver would. Runs only in a worker."""

from kargs import rules
from kargs.frozen import replace
from kargs.inputs.prepare import ARM_NON_UNIFORM, Parse, prepare
from kargs.inputs.request import Request
from kargs.libclang.loading import HEADERS
from kargs.model import Program


def compile_as_a_driver(request: Request, parse: Parse) -> Program:
    """Raises `BuildError` if the request cannot be compiled at all."""
    prepared = prepare(request)
    program = parse(prepared.source, prepared.options())
    names_an_extension = any(option.startswith(("-Dcl_", "-cl-ext=")) for option in prepared.given)
    if program.errors or request.device or names_an_extension:
        from kargs.checks.compilers.reconsider import reconsidered

        program = reconsidered(program, request, prepared, parse, HEADERS)
    if ARM_NON_UNIFORM in prepared.vendor_flags:  # It decides which launches are allowed.
        recorded = (*(program.build.options or ()), ARM_NON_UNIFORM)
        program = replace(program, build=replace(program.build, options=recorded))
    notes = tuple(
        rules.VENDOR_OPTION.finding(f"passing over the vendor option '{flag}'")
        for flag in prepared.vendor_flags
        if flag != ARM_NON_UNIFORM
    )
    return replace(program, diagnostics=notes + program.diagnostics) if notes else program
