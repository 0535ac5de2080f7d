"""A program reduced to what a host depends on, for a manifest that changes only when that does."""

from kargs.frozen import replace
from kargs.model import Argument, Kernel, Program, Record
from kargs.type_names import without_places


def interface_of(program: Program) -> Program:
    """Without positions, order, includes, options, warnings, or anything learnt from bodies."""
    return Program(
        program.path,
        tuple(_kernel(kernel) for kernel in sorted(program, key=lambda kernel: kernel.name)),
        {key: _record(program.records[key]) for key in sorted(program.records)},
        (program.errors or program.diagnostics) if program.failed else (),
        replace(program.build, options=None),
        files=program.files,
        name=program.name,
        string=program.string,
    )


def _kernel(kernel: Kernel) -> Kernel:
    arguments = tuple(map(_argument, kernel.arguments))
    return replace(kernel, arguments=arguments, local_memory=None, location=None)


def _argument(argument: Argument) -> Argument:
    return replace(
        argument,
        type_name=argument.type_name and without_places(argument.type_name),
        base_type=argument.base_type and without_places(argument.base_type),
        location=None,
    )


def _record(record: Record) -> Record:
    fields = tuple(replace(field, location=None) for field in record.fields)
    return replace(record, fields=fields, location=None)
