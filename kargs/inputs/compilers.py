"""What a driver's compiler does, which no query of the device shows.

`kargs verify --save-device` finds it out, and writes it into a profile. The profiles that come with
kargs are the only record of it: a plain profile borrows from those of the same vendor's driver.
"""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, TypeVar

from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.inputs.clinfo import device_infos
from kargs.inputs.options import LANGUAGES

KEY = "KARGS_COMPILER"
"""Where a device's entry in a profile holds it."""

Construct = Literal[
    # A function that a kernel reaches calls itself.
    "recursion",
    # A kernel reaches a function that is declared and never defined.
    "undefined-function",
    # Only a function that no kernel reaches calls it.
    "unreached-undefined-function",
    # The same, and the function is not even declared.
    "unreached-undeclared-function",
    # A kernel calls a function whose only definition is `inline`, without `static` or `extern`.
    "inline-only",
    # The same under -cl-opt-disable.
    "inline-only-unoptimized",
    # A kernel's constant arguments and variables are more than CL_DEVICE_MAX_CONSTANT_ARGS.
    "too-many-constant-objects",
    # A program's constant variables are larger than CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE.
    "too-much-constant-data",
    # A kernel's local variables are far larger than CL_DEVICE_LOCAL_MEM_SIZE.
    "too-much-local-memory",
    "too-many-parameter-bytes",
    "too-many-arguments",
    # The word `asm`, where Clang knows only `__asm__`.
    "asm-keyword",
    # Compilers built on different releases of Clang disagree on whether these are errors.
    "chained-comparison",
    "implicit-int",
    "integer-as-pointer",
    "incompatible-pointer",
    "label-before-declaration",
    "label-at-end-of-block",
    "unnamed-parameter",
    # Before OpenCL C 3.0, which allows them.
    "variadic-macro",
    # From OpenCL C 2.0 on, which allows them.
    "pointer-to-pointer-argument",
    "pointer-in-struct-argument",
    # A function of the source's own has the name and the parameters of a built-in.
    "redefined-built-in",
    # A SPIR-V module's pointers are not as wide as the device's.
    "other-address-width",
    # Its version is newer than any that the device lists.
    "unlisted-spirv",
]
"""Something that some compilers build, and others refuse."""


class LaterBuiltIn(Frozen):
    call: str
    stand_in: str
    """A macro that does as well for a check, written as it would follow `-D`."""


LATER_BUILT_INS = {
    "work_group_barrier": LaterBuiltIn(
        "work_group_barrier(CLK_LOCAL_MEM_FENCE)", "work_group_barrier(flags)=barrier(flags)"
    ),
    "get_enqueued_local_size": LaterBuiltIn(
        "p[0] = get_enqueued_local_size(0)", "get_enqueued_local_size=get_local_size"
    ),
    "get_global_linear_id": LaterBuiltIn(
        "p[0] = get_global_linear_id()", "get_global_linear_id()=get_global_id(0)"
    ),
    "get_local_linear_id": LaterBuiltIn(
        "p[0] = get_local_linear_id()", "get_local_linear_id()=get_local_id(0)"
    ),
}
"""Built-ins of OpenCL C 2.0 that a compiler may have under 1.2 as well."""

Fact = TypeVar("Fact")
PROFILES_FOLDER = os.path.join(os.path.dirname(__file__), "profiles")


class Compiler(Frozen):
    """Whatever is in neither `accepted` nor `refused` is unknown.

    Those two name constructs, build options, `LATER_BUILT_INS`, and the extensions or features
    that the device omits.
    """

    default_language: str | None = None
    macros: tuple[tuple[str, str, str | None], ...] = ()
    """Where they depart from the device's description: a language, a name, and a value or None."""
    accepted: tuple[str, ...] = ()
    refused: tuple[tuple[str, str], ...] = ()
    """Each with the driver's error."""
    local_bytes: int | None = None
    """The most that a kernel's `__local` variables may take, if the compiler sets that limit."""

    def to_json(self) -> dict[str, object]:
        macros: dict[str, dict[str, str | None]] = {}
        for language, name, value in self.macros:
            macros.setdefault(language, {})[name] = value
        return {
            "default_language": self.default_language,
            "macros": macros,
            "accepted": list(self.accepted),
            "refused": dict(self.refused),
            "local_bytes": self.local_bytes,
        }

    @classmethod
    def from_json(cls, saved: Any) -> "Compiler":
        """Raises `UsageError`. Macros become build options, so only plain ones are let through."""
        try:
            compiler = cls(
                saved.get("default_language"),
                tuple(
                    (language, name, value)
                    for language, macros in saved.get("macros", {}).items()
                    for name, value in macros.items()
                ),
                tuple(map(str, saved.get("accepted", ()))),
                tuple((name, str(error)) for name, error in saved.get("refused", {}).items()),
                saved.get("local_bytes"),
            )
            is_valid = (
                compiler.default_language in (None, *LANGUAGES)
                and isinstance(compiler.local_bytes, int | None)
                and all(is_plain_macro(name, value) for _, name, value in compiler.macros)
            )
        except (AttributeError, TypeError):
            is_valid = False
        if not is_valid:
            raise UsageError(f"its {KEY} is not as `kargs verify --save-device` writes it")
        return compiler


def is_plain_macro(name: str, value: str | None) -> bool:
    """Whether the name is an identifier, and its value no more than one word."""
    is_one_word = value is None or re.fullmatch(r"\w*", value, re.ASCII) is not None
    return name.isascii() and name.isidentifier() and is_one_word


class _Vendor(Frozen):
    version_pattern: str
    """Matches CL_DEVICE_VERSION. CL_DEVICE_VENDOR names the chip's maker, not the compiler's."""
    profiles: tuple[str, ...]
    lasting_macros: str
    """Matches the macros that depend on neither the processor nor the driver's release."""


_VENDORS = (
    _Vendor(
        r"^OpenCL \S+ CUDA\b",
        ("nvidia-h200",),
        r"__NV_CL_\w+|__(NV)?PTX__|__OPENCL_VERSION__|(cl|__opencl)_\w+",
    ),
    _Vendor(r"(?i)\bPoCL\b", ("pocl-3-cpu", "pocl-7-cpu"), r"cl_khr_(int64|depth_images)"),
    _Vendor(r"\(Build \d+\)$", ("intel-cpu",), r"__SPIR__"),
    _Vendor(r"\bOclgrind\b", ("oclgrind",), r"__SPIR__|cl_\w+"),
)
# Another release may build on another Clang, and parse otherwise. These come after the parse.
_LASTING_REFUSALS = ("undefined-", "unreached-", "inline-", "too-")


def compiler_of(info: Mapping[str, Any]) -> Compiler:
    """What was saved with a device, or else what is known of its vendor's driver."""
    if KEY in info:
        return Compiler.from_json(info[KEY])
    for vendor in _VENDORS:
        if re.search(vendor.version_pattern, str(info.get("CL_DEVICE_VERSION")).strip()):
            return _of_vendor(vendor, _release(info))
    return Compiler()


@cache
def _of_vendor(vendor: _Vendor, release: str) -> Compiler:
    """For a release that has no profile, only what all the vendor's profiles agree on."""
    infos = list(map(_shipped_info, vendor.profiles))
    same_release = [info for info in infos if _release(info) == release]
    compilers = [Compiler.from_json(info[KEY]) for info in same_release or infos]
    languages = {each.default_language for each in compilers}
    macros = _shared([each.macros for each in compilers])
    refused = _shared([each.refused for each in compilers])
    return Compiler(
        languages.pop() if len(languages) == 1 else None,
        tuple(each for each in macros if re.fullmatch(vendor.lasting_macros, each[1])),
        _shared([each.accepted for each in compilers]),
        tuple(each for each in refused if same_release or each[0].startswith(_LASTING_REFUSALS)),
    )


def _shared(facts: list[tuple[Fact, ...]]) -> tuple[Fact, ...]:
    return tuple(fact for fact in facts[0] if all(fact in others for others in facts[1:]))


def _shipped_info(name: str) -> dict[str, Any]:
    with open(os.path.join(PROFILES_FOLDER, f"{name}.json"), "rb") as file:
        return device_infos(file.read())[0]


def _release(info: Mapping[str, Any]) -> str:
    return str(info.get("CL_DRIVER_VERSION")).partition(".")[0]
