"""What a driver's compiler does, which no query of the device shows."""

from collections.abc import Mapping
from typing import Any, Literal

from kargs.frozen import Frozen

Construct = Literal[
    # A function that a kernel reaches calls itself.
    "recursion",
    # A kernel reaches a function that is declared and never defined.
    "undefined-function",
    # Only a function that no kernel reaches calls it.
    "unreached-undefined-function",
    # A kernel calls a function whose only definition is `inline`, without `static` or `extern`.
    "inline-only",
    # The same under -cl-opt-disable.
    "inline-only-unoptimized",
    # A kernel's constant arguments and variables are more than CL_DEVICE_MAX_CONSTANT_ARGS.
    "too-many-constant-objects",
    # A program's constant variables are larger than CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE.
    "too-much-constant-data",
]
"""Something that the specification forbids, and that some compilers build all the same."""


class Compiler(Frozen):
    """Whatever is in neither `accepted` nor `refused` is unknown."""

    accepted: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()


_NVIDIA = Compiler(
    accepted=("recursion", "inline-only", "too-many-constant-objects"),
    refused=("undefined-function", "inline-only-unoptimized", "too-much-constant-data"),
)


def compiler_of(info: Mapping[str, Any]) -> Compiler:
    return _NVIDIA if "CUDA" in str(info.get("CL_DEVICE_VERSION")).split() else Compiler()
