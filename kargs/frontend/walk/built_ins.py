"""The functions that a driver supplies, and what they do with the pointers that they are given."""

from functools import lru_cache
from typing import Literal

from kargs.frontend.parsed import Parsed
from kargs.libclang import classes, cursors, locations
from kargs.libclang.handles import Cursor

# `copy` writes through the first argument, and reads through any other. `cast` returns it.
Behaviour = Literal["none", "read", "write", "read_write", "copy", "cast"]

# By the start of the name. The first match counts.
_BEHAVIOURS: tuple[tuple[Behaviour, tuple[str, ...]], ...] = (
    ("read", ("vload", "atomic_load", "read_image", "prefetch", "__builtin_nontemporal_load")),
    ("read", ("intel_sub_group_block_read", "intel_sub_group_media_block_read")),
    ("write", ("vstore", "atomic_store", "atomic_init", "atomic_flag_clear", "write_image")),
    ("write", ("intel_sub_group_block_write", "intel_sub_group_media_block_write")),
    ("write", ("fract", "frexp", "lgamma_r", "modf", "remquo", "sincos")),
    ("read_write", ("atomic_", "atom_")),
    ("copy", ("async_work_group_copy", "async_work_group_strided_copy")),
    ("copy", ("__builtin_memcpy", "__builtin_memmove", "__builtin_memset")),
    ("cast", ("to_global", "to_local", "to_private", "__builtin_assume_aligned")),
    ("none", ("get_image_", "get_fence")),
)
# Vendors' own functions are declared by those who use them, if no header does it.
_VENDOR_PREFIXES = ("__", "amd_", "arm_", "img_", "intel_", "qcom_", "llvm_")
_LIBRARY_NAMES = ("printf", "vprintf", "malloc", "free")


@lru_cache(maxsize=1024)
def behaviour_of(name: str) -> Behaviour | None:
    return next((each for each, starts in _BEHAVIOURS if name.startswith(starts)), None)


def is_built_in(parsed: Parsed, function: Cursor) -> bool:
    """Whether Clang declared it: in a header of its own, or on meeting its name."""
    start = locations.start_of(cursors.extent(function))
    # A declaration that Clang makes up is nothing but a name.
    if not locations.is_before(start, cursors.location(function)):
        return True
    return parsed.location(function) is None or classes.is_defaulted(function)


def may_be_in_driver(function: Cursor) -> bool:
    """For a function that the source declares and does not define."""
    name = cursors.spelling(function)
    if name.startswith(_VENDOR_PREFIXES) or name in _LIBRARY_NAMES:
        return True
    # Built-ins are overloadable. An `asm` label or an alias stands for a function of another name.
    printed = cursors.pretty_printed(function)
    return any(word in printed for word in ("overloadable", " asm(", "((alias("))
