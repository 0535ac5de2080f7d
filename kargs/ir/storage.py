"""An LLVM type with the room that it takes on a target."""

import re
from functools import lru_cache

from llvmlite import ir

from kargs.frozen import Frozen
from kargs.targets import Target


class Storage(Frozen):
    type: ir.Type
    size: int
    align: int
    """LLVM's own, which knows nothing of `aligned` attributes."""


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


def integer(size: int, target: Target) -> Storage:
    """An integer of so many bytes takes the room of the next one that the data layout lists."""
    align = min(1 << (size - 1).bit_length(), _widest_integer(target.data_layout))
    return Storage(ir.IntType(8 * size), round_up(size, align), align)


def padding(size: int) -> Storage:
    byte = ir.IntType(8)
    return Storage(byte if size == 1 else ir.ArrayType(byte, size), size, 1)


@lru_cache(maxsize=16)
def _widest_integer(data_layout: str) -> int:
    return max(int(bits) for bits in re.findall(r"-i\d+:(\d+)", data_layout)) // 8
