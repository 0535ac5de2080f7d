"""Whether a driver's kernel is the one that the bindings were generated for."""

from __future__ import annotations

import re as _re
import typing as _t
from contextlib import suppress as _suppress

import numpy as np
import pyopencl as cl

from kargs.bindings.runtime.arguments import _Argument
from kargs.bindings.runtime.dtypes import _VECTORS, _DType

_LOCAL = cl.kernel_arg_address_qualifier.LOCAL
_LOCALITY = {True: "in local memory", False: "not in local memory"}
_BUILT_IN = r"(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?\*?|image\dd\w*|sampler_t"
_NOT_THE_TYPE = (
    r"\b_cl_|\b(__)?(struct|union|enum|signed|const|volatile|restrict|pipe"
    r"|global|constant|local|private|read_only|write_only|read_write)\b"
)


class _Signature(_t.NamedTuple):
    name: str
    arguments: list[_Argument]
    type_names: list[list[str]]
    """For each argument, what a driver may call its type."""
    local_size: tuple[int, ...] | None = None
    address_bits: int | None = None


def _difference(program: cl.Program, kernel: _t.Any, signature: _Signature) -> str | None:
    """The first way in which the driver can tell that these bindings are for another kernel."""
    for what, ours, theirs in _facts(program, kernel, signature):
        if ours != theirs:
            return (
                f"{signature.name}: the program's {what} is {theirs}, but the bindings' is {ours}"
            )
    return None


def _facts(
    program: cl.Program, kernel: _t.Any, signature: _Signature
) -> _t.Iterator[tuple[str, _t.Any, _t.Any]]:
    """Each is what is compared, the bindings' value, and the driver's."""
    yield "argument count", len(signature.arguments), kernel.num_args
    for device in kernel.program.devices:
        with _suppress(cl.Error):  # The program may not be built for every device.
            query = cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE
            size = tuple(kernel.get_work_group_info(query, device))
            if signature.local_size and 0 not in size:
                yield "work-group size", signature.local_size, size
            if signature.address_bits:
                yield "address width", signature.address_bits, device.address_bits
    with _suppress(cl.Error):  # Most drivers describe arguments only under -cl-kernel-arg-info.
        info, names = cl.kernel_arg_info, [each.name for each in signature.arguments]
        found = [kernel.get_arg_info(index, info.NAME) for index, _ in enumerate(names)]
        found = [name.removeprefix("_cl_") for name in found]
        if set(found) == set(names):
            yield "order of arguments", names, found
        for index, argument in enumerate(signature.arguments):
            reported = kernel.get_arg_info(index, info.TYPE_NAME)
            theirs = _plain_type(reported)
            ours = signature.type_names[index]
            if theirs and ours and theirs not in ours and _is_other(program, reported, argument):
                yield f"type of '{argument.name}'", ours[0], theirs
            is_local = kernel.get_arg_info(index, info.ADDRESS_QUALIFIER) == _LOCAL
            yield f"'{argument.name}'", _LOCALITY[argument.is_local], _LOCALITY[is_local]


def _is_other(program: _t.Any, reported: str, argument: _Argument) -> bool:
    """Whether a name that the bindings do not know is certainly another type.

    It may be a typedef that was only renamed. The driver's compiler can tell, given the source.
    """
    is_pointer = "*" in reported
    if _re.fullmatch(_BUILT_IN, _plain_type(reported) or "") or (is_pointer and argument.is_value):
        return True
    # A program from pyopencl's cache is a binary to the driver, and only pyopencl has its source.
    source = program.__dict__.get("_source") or program.source
    if argument.dtype is None or not source:
        return False
    value = f"(*({reported.replace('*', '')} *)0)"
    if not (argument.is_value or is_pointer):  # The typedef holds the pointer.
        value = f"(*{value})"
    test = " && ".join(_conditions(value, argument.dtype))
    source = source if isinstance(source, str) else source.decode(errors="replace")
    source += '\n\n#pragma clang diagnostic ignored "-Weverything"\n'
    source += f"enum {{ kargs_is_same = {test} }};\n"
    source += "typedef char kargs_assertion[kargs_is_same ? 1 : -1];\n"
    options = program.get_build_info(program.devices[0], cl.program_build_info.OPTIONS)
    try:
        cl.Program(program.context, source).build([options, "-w"])
    except cl.Error:
        return True
    return False


def _conditions(value: str, dtype: _DType) -> _t.Iterator[str]:
    """What holds in OpenCL C of an expression that has this dtype."""
    yield f"sizeof({value}) == {dtype.itemsize}"
    if dtype.subdtype:
        yield from _conditions(f"{value}[0]", np.dtype((dtype.base, dtype.shape[1:])))
    elif dtype in _VECTORS:
        yield from _conditions(f"{value}.s0", _VECTORS[dtype][0])
    elif dtype.kind == "c":
        yield from _conditions(f"{value}.imag", np.dtype(f"f{dtype.itemsize // 2}"))
    elif dtype.fields:
        for name, field in dtype.fields.items():
            yield f"__builtin_offsetof(__typeof__({value}), {name}) == {field[1]}"
            yield from _conditions(f"{value}.{name}", field[0])
    else:
        yield f"(__builtin_classify_type({value}) == 8) == {int(dtype.kind == 'f')}"  # 8 is real.
        cast = f"(__typeof__({value}))"
        yield f"({cast}-1 < {cast}0) == {int(dtype.kind in 'if')}"


def _plain_type(reported: str) -> str | None:
    """A driver's name for a type, as the bindings spell it. None if it is more than a name."""
    name = _re.sub(_NOT_THE_TYPE, "", reported)
    name = _re.sub(r"\bunsigned\s+(?=char|short|int|long)", "u", name)
    found = _re.fullmatch(r"\s*(\w+)\s*(\*?)\s*", name)
    return found[1] + found[2] if found else None
