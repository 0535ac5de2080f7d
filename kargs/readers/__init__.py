"""Compiled modules to `Program`s. What a module does not record is None.

No module records field names, signedness or enumerators, and its structs mix padding with fields,
so these programs have no `records`. Each reader raises `KargsError` for a file it cannot read.
"""

import re

from kargs.model import ArgumentKind

HANDLE_KINDS: tuple[ArgumentKind, ...] = ("image", "sampler", "pipe", "queue")
"""The arguments that are opaque objects, and neither values nor pointers to data."""


def is_block_kernel(name: str) -> bool:
    """Clang wraps each block given to `enqueue_kernel` in a kernel that the source lacks."""
    return re.fullmatch(r"__.*_block_invoke(_\d+)?_kernel", name) is not None
