"""A program reduced to what a host depends on, for a manifest that changes only when that does."""

from kargs.frozen import replace
from kargs.model import Argument, Kernel, Program, Record
from kargs.type_names import without_places


def interface_of(program: Program, usage: bool) -> Program:
    """Without positions, order, includes, options, warnings, or what bodies show but `usage`."""
    kernels = sorted(program, key=lambda kernel: kernel.name)
    return Program(
        program.path,
        tuple(_kernel(kernel, usage) for kernel in kernels),
        {key: _record(program.records[key]) for key in sorted(program.records)},
        (program.errors or program.diagnostics) if program.failed else (),
        replace(program.build, options=None),
        files=program.files,
        name=program.name,
        string=program.string,
    )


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
