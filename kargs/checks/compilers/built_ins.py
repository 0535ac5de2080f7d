"""Which extension a built-in belongs to, as the conditions in Clang's headers show."""

import os
import re
from collections.abc import Iterable
from functools import cache

from kargs.frozen import replace
from kargs.inputs.device import Device
from kargs.inputs.device_options import HIDDEN_BY_PRELUDE, extension_switches
from kargs.model import Diagnostic

UNKNOWN_NAME = r"(?:use of undeclared identifier|unknown type name|use of unknown builtin) '(\w+)'"
"""Matches Clang's messages."""
_NO_OVERLOAD = r"(?:no matching function for )?call to '(\w+)'"
_CONDITIONAL = r"\n[ \t]*#[ \t]*(ifdef|ifndef|if|elif|else|endif)\b((?:\\\n|.)*)"
# A function, a type, an enumerator or a macro.
_DECLARED = r" \*?([A-Za-z]\w+)(?:\(|;| =| [\d(])"


class BuiltIns:
    def __init__(self, clang_headers: str, options: tuple[str, ...]) -> None:
        self._folder, self._options = clang_headers, options
        self._switches = extension_switches(options)

    def knows(self, name: str) -> bool:
        return name in _guards(self._folder)

    def might_declare(self, errors: Iterable[Diagnostic]) -> bool:
        """Whether Clang's full header may have what one of these errors misses."""
        lacks_half = "-Ucl_khr_fp16" in self._options and "-Dcl_khr_fp16" not in self._options
        for error in errors:
            found = re.match(UNKNOWN_NAME, error.message) or re.match(_NO_OVERLOAD, error.message)
            for guard in _guards(self._folder).get(found[1], []) if found else ():
                is_left_out = lacks_half and "cl_khr_fp16" in guard
                if not is_left_out and any(map(self._needs_full_header, guard)):
                    return True
        return False

    def with_hints(
        self, diagnostics: Iterable[Diagnostic], device: Device | None
    ) -> tuple[Diagnostic, ...]:
        """An unknown name's hint is its extension, in place of the advice to define it."""
        hinted, given = [], set()
        for each in diagnostics:
            found = re.match(UNKNOWN_NAME, each.message) if each.severity == "error" else None
            guards = _guards(self._folder).get(found[1], []) if found else []
            names = [name for name in guards[0] if _is_from_an_extension(name)] if guards else []
            if found and names and all(guards) and not (device and self._may_be_on(names[0])):
                hint = f"{found[1]} comes with {names[0]}"
                hint += f", which {device.name} lacks" if device else f": pass -D{names[0]}"
                each = replace(each, hint=None if names[0] in given else hint, cause=names[0])
                given.add(names[0])
            hinted.append(each)
        return tuple(hinted)

    def _needs_full_header(self, name: str) -> bool:
        """Clang declares all but Intel's on demand, as long as their macro is defined."""
        is_hidden = name in HIDDEN_BY_PRELUDE and f"-U{name}" in self._options
        return (is_hidden or name.startswith("cl_intel_")) and self._may_be_on(name)

    def _may_be_on(self, name: str) -> bool:
        return self._switches.get(name, self._switches.get("all", True))


def _is_from_an_extension(name: str) -> bool:
    """The features of OpenCL C itself, double and half have better hints already."""
    is_named = name.startswith(("cl_", "__opencl_c_integer_dot", "__opencl_c_kernel_clock"))
    return is_named and name not in ("cl_khr_fp16", "cl_khr_fp64")


@cache
def _guards(folder: str) -> dict[str, list[tuple[str, ...]]]:
    """For each declaration of a name, the extensions and features that it depends on."""
    text = ""
    for header in ("opencl-c-base.h", "opencl-c.h"):
        with open(os.path.join(folder, header), encoding="latin-1") as file:
            text += re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", file.read())
    guards: dict[str, list[tuple[str, ...]]] = {}
    nested: list[list[str]] = []
    _, *parts = re.split(_CONDITIONAL, text)
    for directive, condition, code in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if not directive.startswith("if"):
            nested.pop()
        if directive != "endif":
            condition = condition.replace("__opencl_subgroup_builtins", "cl_khr_subgroups")
            names = re.findall(r"\b(?:cl_|__opencl_c_)\w+", condition)
            nested.append([] if directive == "ifndef" else names)
        guard = tuple(name for names in nested for name in names)
        for name in set(re.findall(_DECLARED, code)):
            guards.setdefault(name, []).append(guard)
    return guards
