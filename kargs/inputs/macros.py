"""The macros that some texts mention. It scans and does not preprocess, so it may find too many."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from kargs.inputs.c_text import without_comments

_CONDITION = rb"#[ \t]*(?:el)?if(?:n?(?=def\b)|\b)(.*)"
_DEFINITION = rb"#[ \t]*define[ \t]+(\w+)(.*)"
# The first group is what is left of `#ifdef`, or `defined`: these do not expand the name.
_NAME = rb"\b(def(?:ined)?\b[\s(]*)?([A-Za-z_]\w*)"
# These are the preprocessor's own, and cannot be expanded alone or defined.
_OPERATORS = (
    r"defined|_Pragma|__(has|is|building)_\w+"
    r"|__(LINE|(BASE_)?FILE(_NAME)?|INCLUDE_LEVEL|COUNTER|VA_ARGS|VA_OPT|DATE|TIME(STAMP)?)__"
)
_PREDEFINED = r"(?!__cplusplus)(_|cl_|CL_VERSION_|FP_FAST_|POCL_|LLVM_|CLANG_|AMD_|NV_|INTEL_)"
_code_of = lru_cache(maxsize=64)(without_comments)  # One build scans each text several times.


def tested(texts: Sequence[bytes]) -> set[str]:
    """The names in conditions, and the names in the definitions that those expand to."""
    definitions: dict[bytes, list[bytes]] = {}
    for text in texts:
        for name, body in re.findall(_DEFINITION, _code_of(text)):
            definitions.setdefault(name, []).append(body)
    waiting = [line for text in texts for line in re.findall(_CONDITION, _code_of(text))]
    names: set[str] = set()
    while waiting:
        for unexpanded, name in re.findall(_NAME, waiting.pop()):
            names.add(name.decode())
            waiting += [] if unexpanded else definitions.pop(name, [])
    return {name for name in names if not re.fullmatch(_OPERATORS, name)}


def defined(texts: Sequence[bytes]) -> set[str]:
    return {name.decode() for text in texts for name, _ in re.findall(_DEFINITION, _code_of(text))}


def of_compilers(texts: Sequence[bytes]) -> set[str]:
    """The names like `__OPENCL_VERSION__`, wherever they stand."""
    names = {name.decode() for text in texts for name in re.findall(rb"\b__[A-Za-z]\w*__\b", text)}
    return {name for name in names if not re.fullmatch(_OPERATORS, name)}


def may_be_predefined(name: str) -> bool:
    """Whether it is named as the macros are that drivers define. Nothing holds them to that."""
    return re.match(_PREDEFINED, name) is not None


def directives_for(options: Iterable[str]) -> bytes:
    """A `#define` for each `-D`, so that options can be scanned as source is."""
    values = (option.removeprefix("-D") for option in options if option.startswith("-D"))
    return os.fsencode("".join(f"#define {value.replace('=', ' ', 1)}\n" for value in values))
