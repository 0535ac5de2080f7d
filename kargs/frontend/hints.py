"""The likely cause of an error, and its cure. An error with no likely cure gets no hint."""

import re

from kargs.frontend import unknown_names
from kargs.frontend.parsed import Parsed
from kargs.frozen import replace
from kargs.libclang.handles import CXLocation
from kargs.model import Diagnostic

_UNKNOWN_NAME = r"(unknown type name|use of undeclared identifier|no member named) '(\w+)'"
_CXX_WORDS = ("namespace", "template", "class", "using", "constexpr", "static_assert")
_NEEDS_2_0 = (
    r"pipe|queue_t|clk_event_t|ndrange_t|reserve_id_t|(__)?generic|enqueue_kernel"
    r"|atomic_(u?int|u?long|float|double|flag|init|load|store|exchange|compare_|fetch_|work_)\w*"
    r"|memory_(order|scope)\w*|work_group_(all|any|barrier|broadcast|reduce_\w+|scan_\w+)"
    r"|get_\w+_linear_id"
)
_SAYS_2_0 = (
    r"OpenCL C version 1\.\d does not support|.*OpenCL C version 2\.0"
    r"|program scope variable must reside in constant"
)
# Such a name comes from a compiler, so neither the host nor another file would define it.
_BUILT_IN = (
    r"__\w+|(CLK|QCOM|cl|intel|qcom|amd|arm|img|sub_group|convert|as|native|atom|atomic|dot)_\w+"
    r"|get_\w*(sub_group|global|local)\w*|(read|write)_image\w*|v(load|store)\w*"
    r"|u?(char|short|int|long|half|float|double)\d+"
)
_C_INTEGERS = {"8": "char", "16": "short", "32": "int", "64": "long"}
_COMMENT_HINT = (
    "the next line is part of this comment, which ends in a backslash; "
    "some Shift-JIS, GBK and Big5 characters end in that byte"
)

_Explanation = tuple[str | None, str | None]
"""A cause and a hint."""


class Explainer:
    """Explains the diagnostics of one parse. It must be given them in order."""

    def __init__(self, parsed: Parsed, language: str) -> None:
        self._parsed, self._language = parsed, language
        self._definitions = unknown_names.Definitions(parsed)
        self._macro_for_includes: str | None = None
        self._hints_given: set[tuple[str, str | None]] = set()
        self._cause_of_name: dict[str, str | None] = {}
        self._cause_of_line: dict[tuple[str | None, int | None], str | None] = {}

    def explained(self, found: Diagnostic, location: CXLocation) -> Diagnostic:
        """With its cause, and with a hint unless an earlier one had the same."""
        if found.severity == "error":
            cause, hint = self._of_error(found, location)
            self._cause_of_line.setdefault((found.path, found.line), cause)
        elif self._is_at_a_pipe(found):
            cause, hint = self._needs_2_0()
        else:
            cause, hint = None, _COMMENT_HINT if found.message == "multi-line // comment" else None
        if (found.severity, hint) in self._hints_given:
            hint = None
        self._hints_given.add((found.severity, hint))
        return replace(found, cause=cause, hint=hint) if cause or hint else found

    def _of_error(self, error: Diagnostic, location: CXLocation) -> _Explanation:
        message, line = error.message, error.source_line or ""
        if re.match(r"\s*#\s*error", line):
            return _of_error_directive(message, self._definitions.condition_before(location))
        if unknown := re.match(_UNKNOWN_NAME, message):
            return self._of_unknown_name(error, unknown[2], location)
        if earlier := self._cause_of_line.get((error.path, error.line)):
            return earlier, None
        if "overloaded function" in message:  # A dropped variable may have a built-in's name.
            for word in re.findall(r"\w+", line):
                if word in self._cause_of_name:
                    return self._cause_of_name[word], None
        if self._macro_for_includes:  # With no headers, any error may follow from that.
            return self._macro_for_includes, None
        if missing := re.match(r"'(.*)' file not found$", message):
            hint = "add its folder with -I; if the host strips this line, pass --skip-include"
            return missing[1], f"{hint} {missing[1]}"
        if self._is_at_a_pipe(error) or re.match(_SAYS_2_0, message):
            return self._needs_2_0()
        if re.search(r"type '(?:__private )?half\w*' is not allowed", message):
            return "half", "enable half with `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`"
        if message.startswith('expected "FILENAME"'):
            return None, "if the host defines this include's macro, pass it with -D"
        # C takes a name that it does not know for a declarator, and then blames what follows it.
        macro = re.match(r"\s*([A-Z_][A-Z_\d]{2,})\b", line)
        if macro and re.match(r"type specifier missing|expected ", message):
            if macro[1] in self._cause_of_name:
                return self._cause_of_name[macro[1]], None
            if not self._definitions.has(macro[1]):
                return macro[1], f"if the host defines {macro[1]}, pass it with -D"
        return None, None

    def _of_unknown_name(self, error: Diagnostic, name: str, location: CXLocation) -> _Explanation:
        declared = unknown_names.declared_with(self._parsed, location, name)
        if name in self._cause_of_name:
            cause, hint = self._cause_of_name[name], None
        elif error.message.startswith("no member") and not self._macro_for_includes:
            return error.message, None
        else:
            is_type = bool(declared) or error.message.startswith("unknown type")
            cause, hint = self._of_first_use(error, name, is_type)
            self._cause_of_name[name] = cause
        # Clang drops a declaration whose type it does not know, and then misses what it declared.
        for lost in declared:
            self._cause_of_name.setdefault(lost, cause)
        return cause, hint

    def _of_first_use(self, error: Diagnostic, name: str, is_type: bool) -> _Explanation:
        if name in _CXX_WORDS and "++" not in self._language:
            return "C++", "for C++ for OpenCL, pass -cl-std=CLC++2021"
        if re.fullmatch(_NEEDS_2_0, name):
            return self._needs_2_0()
        directive = self._definitions.unread_branch_with(name)
        if directive and not re.search(rf"\b{name}\b", directive):
            return directive, f"{name} is defined in a branch that was not taken: {directive}"
        if re.fullmatch(_BUILT_IN, name) or (self._definitions.has(name) and not directive):
            return name, None
        if is_type and not self._cause_of_name:
            self._macro_for_includes = self._definitions.macro_for_includes()
        if macro := self._macro_for_includes:
            return macro, f"no header was read; if the host defines {macro}, pass -D{macro}"
        if integer := re.fullmatch(r"(u?)int(8|16|32|64)_t", name):
            own = integer[1] + _C_INTEGERS[integer[2]]
            return "stdint.h", f"OpenCL C has no {name}: use {own}, or include the typedef"
        is_misspelt = "did you mean" in error.message
        if name.isupper() or (not is_misspelt and (is_type or name[0].isupper())):
            elsewhere = "if another file does, use --concat or -include"
            return name, f"if the host defines {name}, pass -D{name}=...; {elsewhere}"
        if not is_misspelt and re.search(rf"\b{name}\s*\(", error.source_line or ""):
            return name, f"if another file defines {name}, use --concat or -include"
        # The place is the cause: the name may mean another variable elsewhere, and one use of a
        # macro may miss several.
        return f"{error.path}:{error.line}:{error.column}", None

    def _is_at_a_pipe(self, found: Diagnostic) -> bool:
        """Before 2.0, Clang takes `pipe` for a name."""
        stumbles = found.message.startswith(("type specifier missing", "expected ')'"))
        is_old = self._language.startswith("CL1")
        return stumbles and is_old and bool(re.search(r"\bpipe\s+\w", found.source_line or ""))

    def _needs_2_0(self) -> _Explanation:
        if self._language.startswith("CL1"):
            return "OpenCL C 2.0", "this needs OpenCL C 2.0 or later: pass -cl-std=CL2.0"
        hint = "this is an optional feature, which --device or -cl-ext may have turned off"
        return "an optional feature", hint


def _of_error_directive(message: str, condition: str) -> _Explanation:
    """The source's own `#error`, after the conditional directive that led to it."""
    missed = re.fullmatch(r"#\s*(?:ifndef\s|if\s*!\s*defined)[\s(]*([A-Za-z]\w*)[\s)]*", condition)
    if missed and not re.fullmatch(_BUILT_IN, missed[1]):
        return missed[1], f"if the host defines {missed[1]}, pass -D{missed[1]}=..."
    if re.search(r"(?i)defin|\bset\b|specif|missing|-D", message):
        return None, "the source may expect a macro from the host: pass it with -D"
    return None, None
