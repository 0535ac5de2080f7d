"""Whether a file with the name of a C or C++ file is for the device or for the host."""

import re
from collections.abc import Iterable

from kargs.strings.recognition import (
    DIRECTIVE,
    code_of,
    disguised_kernels,
    has_body,
    kernel_heads,
)

_GLOBAL_POINTER = rb"\b(?:(?:__)?global|GLOBAL\w*)\s+(?:\w+\s+){0,3}\w+\s*\*"
_DEVICE_FUNCTION = re.compile(rb"\bvoid\s+\w+\s*\([^(){};]*?" + _GLOBAL_POINTER)
_DEVICE_SIGN = re.compile(
    rb"\b(?:__kernel|__global|get_(?:global|local|group)_id|__OPENCL_(?:C_)?VERSION__)\b"
    rb"|define[ \t]+\w+[ \t]+kernel\b|\.cl>|" + _GLOBAL_POINTER
)
_HOST_SIGN = re.compile(rb"\bmain\s*\(|\bcl[A-Z]\w+\s*\(|\b(?:std|cl)::|\bcl_mem\b")
_SYSTEM_INCLUDE = re.compile(rb"#\s*(?:include|import)\s*<")
_OPTIONAL_INCLUDES = re.compile(rb"#[ \t]*if.*\n(?:\s*#[ \t]*include.*\n)+\s*#[ \t]*endif")


def is_opencl_source(data: bytes) -> bool:
    """Whether a file defines a kernel in its own code: not in a string or a macro's argument."""
    with_directives = code_of(data)
    code = DIRECTIVE.sub(lambda found: b" " * len(found[0]), with_directives)
    heads = [head for head in kernel_heads(code) if head["name"]]
    if _any_outside_parentheses(code, (head for head in heads if b"kernel" in head[0])):
        return True
    if _HOST_SIGN.search(code):
        return False
    likely = [
        *(head for head in heads if has_body(code, head)),
        *_DEVICE_FUNCTION.finditer(code),
        # Those in a directive, which is blank in `code`, may be there to be stringified.
        *(each for each in disguised_kernels(with_directives) if code[slice(*each.span())].strip()),
    ]
    return _any_outside_parentheses(code, likely)


def is_host_code(data: bytes, is_cxx: bool) -> bool:
    """Whether a C or C++ file without kernel strings shows that it is not meant for a device."""
    code = code_of(data)
    if _DEVICE_SIGN.search(code) or any(head["name"] for head in kernel_heads(code)):
        return False
    # A header that serves both sides includes the host's headers under an `#if`.
    code = _OPTIONAL_INCLUDES.sub(b"", code)
    return is_cxx or bool(_HOST_SIGN.search(code) or _SYSTEM_INCLUDE.search(code))


def _any_outside_parentheses(code: bytes, matches: Iterable[re.Match[bytes]]) -> bool:
    depth = end = 0
    for start in sorted(each.start() for each in matches):
        depth += code.count(b"(", end, start) - code.count(b")", end, start)
        end = start
        if depth <= 0:
            return True
    return False
