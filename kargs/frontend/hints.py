"""The likely cure for an error, where that is a build option."""

import re

_NEEDS_2_0 = (
    r"pipe|queue_t|clk_event_t|ndrange_t|reserve_id_t|atomic_\w+|memory_(order|scope)\w*"
    r"|(__)?generic|work_group_\w+|get_\w+_linear_id|enqueue_kernel"
)
_NEWER = "this needs OpenCL C 2.0 or later: pass -cl-std=CL2.0"
_NAME = r"(?:unknown type name|use of undeclared identifier)"
_HINTS = (
    (r"'(.*)' file not found", "add the folder that holds {0} with -I"),
    (
        rf"{_NAME} '(?:namespace|template|class|using|constexpr|static_assert)'",
        "for C++ for OpenCL, pass -cl-std=CLC++2021",
    ),
    (
        rf"{_NAME} '(?:{_NEEDS_2_0})'|OpenCL C version 1\.\d does not support"
        r"|.*OpenCL C version 2\.0|program scope variable must reside in constant",
        _NEWER,
    ),
    (
        r".*type '(?:__private )?half\w*' is not allowed",
        "enable half with `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`",
    ),
    (
        rf"{_NAME} '(\w+)'",
        "if the host defines {0}, pass -D{0}=...; if another file does, use --concat or -include",
    ),
    (r'expected "FILENAME"', "if the host defines this include's macro, pass it with -D"),
)


COMMENT_HINT = (
    "the next line is part of this comment, which ends in a backslash; "
    "some Shift-JIS, GBK and Big5 characters end in that byte"
)


def hint(message: str, source_line: str | None, language: str) -> str | None:
    if source_line and re.match(r"\s*#\s*error", source_line):
        return "the source may expect a macro from the host: pass it with -D"
    if message.startswith("type specifier missing") and re.search(r"\bpipe\b", source_line or ""):
        message = "unknown type name 'pipe'"  # Before 2.0, Clang takes `pipe` for a name.
    for pattern, cure in _HINTS:
        if found := re.match(pattern, message):
            if cure == _NEWER and not language.startswith("CL1"):
                return "this is an optional feature, which --device or -cl-ext may have turned off"
            return cure.format(*found.groups())
    # C takes a name that it does not know for a declarator, and then blames what follows it.
    macro = re.match(r"\s*([A-Z_][A-Z_\d]{2,})\b", source_line or "")
    if macro and re.match(r"type specifier missing|expected ", message):
        return f"if the host defines {macro[1]}, pass it with -D"
    return None
