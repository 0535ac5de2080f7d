"""Where a module's kernel does not fit its source.

The reader of modules has held the new metadata to the parameters already. What is left is what
metadata does not record, such as the size of a struct.
"""

import re
from collections.abc import Iterator

from kargs import targets
from kargs.frozen import fields_of
from kargs.model import Argument, Kernel, Program
from kargs.text import counted

_HOLDS_A_RECORD = r"^(%|<?\{|\[)| by(val|ref)\("


def misfits(source: Kernel, compiled: Kernel, program: Program) -> Iterator[str]:
    """`compiled` is read from the module after it was given the metadata of `source`."""
    for index, (wanted, found) in enumerate(zip(source.arguments, compiled.arguments, strict=True)):
        if problem := _misfit(wanted, found, program):
            yield f"argument {index} '{wanted.name}' {problem}"
    for name, value in fields_of(source.attributes).items():
        if value is not None and (kept := getattr(compiled.attributes, name)) != value:
            yield f"{name} is {value} in the source, but {kept} in the module"


def _misfit(wanted: Argument, found: Argument, program: Program) -> str | None:
    parameter = (found.codegen and found.codegen.parameter) or ""
    if found.access and found.access != wanted.access:
        return f"is {wanted.access} in the source, but its parameter is {found.access}"
    if found.kind != wanted.kind or not _can_pass(wanted, parameter, program):
        return f"has the type '{wanted.type_name}' in the source, but its parameter is {parameter}"
    if wanted.size is not None and found.size not in (None, wanted.size):
        size = counted(wanted.size, "byte")
        return f"has {size} in the source, but its parameter has {found.size}"
    return None


def _can_pass(wanted: Argument, parameter: str, program: Program) -> bool:
    """The metadata does not show whether a typedef's name is that of an enum or a struct."""
    if wanted.kind != "value" or wanted.type is None or not wanted.type.record:
        return True
    if wanted.type.kind == "enum":
        return re.match(r"i\d+\b", parameter) is not None
    record, target = program.records.get(wanted.type.record), targets.find(program.build.target)
    is_transparent = record and record.codegen and record.codegen.is_transparent
    may_be_one_member = is_transparent or not target or target.is_amdgpu
    return bool(may_be_one_member or re.search(_HOLDS_A_RECORD, parameter))
