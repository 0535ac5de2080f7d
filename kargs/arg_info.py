"""The C call `clGetKernelArgInfo`, with no driver: its status, and the bytes that it writes."""

import sys
from typing import NamedTuple

from kargs.model import Kernel
from kargs.queries import ArgInfoError as ArgInfoError
from kargs.queries import Query as Query
from kargs.queries import Status as Status

# Two are a cl_uint and one is a cl_bitfield. The other queries give strings.
NUMBER_SIZES = {Query.ADDRESS_QUALIFIER: 4, Query.ACCESS_QUALIFIER: 4, Query.TYPE_QUALIFIER: 8}


class Reply(NamedTuple):
    """All that the C call does."""

    status: int
    value: bytes = b""
    """What it writes to `param_value`."""
    size: int | None = None
    """What it writes to `param_value_size_ret`."""


def get_kernel_arg_info(
    kernel: Kernel | None, index: int, param: int, size: int | None = None
) -> Reply:
    """The C call, given a buffer of `size` bytes. None stands for a null pointer."""
    if kernel is None:
        return Reply(Status.INVALID_KERNEL)
    try:
        answer = kernel.get_arg_info(index, param)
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
