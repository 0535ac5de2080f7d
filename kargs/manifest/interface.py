"""A program reduced to what a host depends on, for a manifest that changes only when that does."""

from pathlib import PurePath

from kargs.frozen import replace
from kargs.model import Argument, Diagnostic, Kernel, Program, Record
from kargs.type_names import without_places


def interface_of(program: Program, usage: bool) -> Program:
    """It loses positions, order, includes, options and warnings. Of bodies, `usage` may stay."""
    kernels = sorted(program, key=lambda kernel: kernel.name)
    return Program(
        _portable(program.path),
        tuple(_kernel(kernel, usage) for kernel in kernels),
        {key: _record(program.records[key]) for key in sorted(program.records)},
        tuple(map(_diagnostic, program.errors or program.diagnostics)) if program.failed else (),
        replace(program.build, options=None),
        files=tuple(map(_portable, program.files)),
        name=program.name,
        string=program.string,
    )


def _portable(path: str) -> str:
    """`./a.cl` and `a.cl` are one file, and Windows takes forward slashes too."""
    return PurePath(path).as_posix()


def _diagnostic(found: Diagnostic) -> Diagnostic:
    path = found.path and _portable(found.path)
    return replace(found, path=path, line=None, column=None, source_line=None)


def _kernel(kernel: Kernel, usage: bool) -> Kernel:
    arguments = tuple(_argument(argument, usage) for argument in kernel.arguments)
    return replace(kernel, arguments=arguments, local_memory=None, location=None)


def _argument(argument: Argument, usage: bool) -> Argument:
    return replace(
        argument,
        type_name=argument.type_name and without_places(argument.type_name),
        base_type=argument.base_type and without_places(argument.base_type),
        location=None,
        usage=argument.usage if usage else None,
        usage_was_asked=usage,
    )


def _record(record: Record) -> Record:
    fields = tuple(replace(field, location=None) for field in record.fields)
    return replace(record, fields=fields, location=None)
