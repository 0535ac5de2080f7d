"""`clGetKernelArgInfo`, with no driver. The constants are OpenCL's, and so pyopencl's too."""

import sys
from enum import IntEnum
from typing import NamedTuple

from kargs.errors import KargsError
from kargs.model import Argument, Kernel
from kargs.text import counted


class Query(IntEnum):
    """CL_KERNEL_ARG_*"""

    ADDRESS_QUALIFIER = 0x1196
    ACCESS_QUALIFIER = 0x1197
    TYPE_NAME = 0x1198
    TYPE_QUALIFIER = 0x1199
    NAME = 0x119A


class Status(IntEnum):
    """CL_*"""

    SUCCESS = 0
    KERNEL_ARG_INFO_NOT_AVAILABLE = -19
    INVALID_VALUE = -30
    INVALID_KERNEL = -48
    INVALID_ARG_INDEX = -49


ADDRESS_QUALIFIERS = {"global": 0x119B, "local": 0x119C, "constant": 0x119D, "private": 0x119E}
ACCESS_QUALIFIERS = {
    "read_only": 0x11A0,
    "write_only": 0x11A1,
    "read_write": 0x11A2,
    "none": 0x11A3,
}
TYPE_QUALIFIERS = {"const": 1, "restrict": 2, "volatile": 4, "pipe": 8}
# Two are a cl_uint and one is a cl_bitfield. The other queries give strings.
NUMBER_SIZES = {Query.ADDRESS_QUALIFIER: 4, Query.ACCESS_QUALIFIER: 4, Query.TYPE_QUALIFIER: 8}


class ArgInfoError(KargsError):
    """The C call would fail. `code` is what it would return, as on a `pyopencl.Error`."""

    def __init__(self, code: Status, reason: str) -> None:
        super().__init__(code, reason)
        self.code, self.reason = code, reason

    def __str__(self) -> str:
        return f"{self.reason} (CL_{self.code.name})"


class Reply(NamedTuple):
    """All that the C call does."""

    status: int
    value: bytes = b""
    """What it writes to `param_value`."""
    size: int | None = None
    """What it writes to `param_value_size_ret`."""


def get_arg_info(kernel: Kernel, index: int, param: int) -> int | str:
    """A qualifier's number or a name, as pyopencl gives them. Raises `ArgInfoError`."""
    if not 0 <= index < len(kernel.arguments):
        reason = f"'{kernel.name}' has {counted(len(kernel.arguments), 'argument')}"
        raise ArgInfoError(Status.INVALID_ARG_INDEX, f"{reason}, so none has index {index}")
    try:
        query = Query(param)
    except ValueError:
        raise ArgInfoError(Status.INVALID_VALUE, f"{param!r} is no CL_KERNEL_ARG_* query") from None
    if (answer := _answers(kernel.arguments[index])[query]) is None:
        reason = (
            f"CL_KERNEL_ARG_{query.name} of argument {index} of '{kernel.name}' is not recorded"
        )
        raise ArgInfoError(Status.KERNEL_ARG_INFO_NOT_AVAILABLE, reason)
    return answer


def get_kernel_arg_info(
    kernel: Kernel | None, index: int, param: int, size: int | None = None
) -> Reply:
    """The C call, given a buffer of `size` bytes. None stands for a null pointer."""
    if kernel is None:
        return Reply(Status.INVALID_KERNEL)
    try:
        answer = get_arg_info(kernel, index, param)
    except ArgInfoError as error:
        return Reply(error.code)
    value = encode(Query(param), answer)
    if size is not None and size < len(value):
        return Reply(Status.INVALID_VALUE)
    return Reply(Status.SUCCESS, b"" if size is None else value, len(value))


def encode(query: Query, answer: int | str) -> bytes:
    """An answer as it lies in the host's memory."""
    if isinstance(answer, str):
        return answer.encode(errors="surrogateescape") + b"\0"
    return answer.to_bytes(NUMBER_SIZES[query], sys.byteorder)


def decode(query: Query, value: bytes) -> int | str:
    if query in NUMBER_SIZES:
        return int.from_bytes(value[: NUMBER_SIZES[query]], sys.byteorder)
    return value.partition(b"\0")[0].decode(errors="surrogateescape")


def _answers(argument: Argument) -> dict[Query, int | str | None]:
    qualifiers = argument.type_qualifiers
    return {
        # global_device and global_host are parts of global.
        Query.ADDRESS_QUALIFIER: ADDRESS_QUALIFIERS.get(argument.address_space.partition("_")[0]),
        Query.ACCESS_QUALIFIER: argument.access and ACCESS_QUALIFIERS[argument.access],
        Query.TYPE_NAME: argument.type_name,
        Query.TYPE_QUALIFIER: (
            None if qualifiers is None else sum(TYPE_QUALIFIERS[each] for each in qualifiers)
        ),
        Query.NAME: argument.name,
    }
