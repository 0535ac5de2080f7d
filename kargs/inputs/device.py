"""A device's profile: what source sees when it is built there, and the device's limits."""

import os
import re
from collections.abc import Mapping
from typing import Any

from kargs.diagnostics import Diagnostic
from kargs.errors import UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs.clinfo import device_infos
from kargs.inputs.compilers import PROFILES_FOLDER, Compiler, Construct, compiler_of
from kargs.inputs.files import Limits, read_file
from kargs.inputs.options import LANGUAGES
from kargs.rules import UNSUPPORTED_TYPE

_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7
# How Clang's errors show that an extension is missing.
_LANES = r"(2|3|4|8|16)"
_NEEDS = {
    "cl_khr_fp64": rf"cl_khr_fp64|(name|identifier) '(double{_LANES}|(as|convert)_double\w*)'",
    "cl_khr_fp16": rf"cl_khr_fp16|(name|identifier) '(half{_LANES}|(as|convert)_half\w*)'"
    r"|'(__\w+ )?half\b[^']*' is not allowed",
}


class Device(Frozen):
    """Versions are written as `__OPENCL_VERSION__` writes them: 120 is 1.2."""

    name: str
    version: int
    c_versions: tuple[int, ...]
    """Every version of OpenCL C that it compiles, in order."""
    c_version: int
    """CL_DEVICE_OPENCL_C_VERSION, or the newest that Clang has, if that is lower."""
    extensions: tuple[str, ...]
    features: tuple[str, ...]
    address_bits: int
    little_endian: bool
    embedded: bool
    images: bool
    non_uniform_work_groups: bool
    limits: tuple[tuple[str, int], ...]
    """Every number in the profile, by its CL_DEVICE_* name."""
    max_work_item_sizes: tuple[int, ...] | None
    spirv_versions: tuple[str, ...] | None = None
    """As in `1.2`. None if the profile does not say."""
    correctly_rounded_divide_sqrt: bool | None = None
    compiler: Compiler = Compiler()

    @classmethod
    def from_info(cls, info: Mapping[str, Any]) -> "Device":
        """From CL_DEVICE_* names and their values, as `clinfo --json` gives them."""

        def value(name: str, kind: type, default: Any = None) -> Any:
            found = info.get(f"CL_DEVICE_{name}")
            if isinstance(found, kind) or (kind is bool and isinstance(found, int)):
                return found
            if default is None:
                raise UsageError(f"the device's profile has no valid CL_DEVICE_{name}")
            return default

        version = _version(value("VERSION", str))
        c_version = _version(value("OPENCL_C_VERSION", str, "1.0"))
        listed = re.findall(r"\d\.\d(?=\.)", str(info.get("CL_DEVICE_OPENCL_C_ALL_VERSIONS")))
        implied = [each for each in (100, 110, 120, 200) if each <= c_version]
        implied += [300] if version >= 300 else []
        rounding = value("SINGLE_FP_CONFIG", dict, {}).get("raw")
        if value("ADDRESS_BITS", int) not in (32, 64):
            raise UsageError("the device's CL_DEVICE_ADDRESS_BITS is neither 32 nor 64")
        return cls(
            name=value("NAME", str, "the device").strip(),
            version=version,
            c_versions=tuple(sorted({c_version, *implied, *map(_version, listed)})),
            c_version=min(c_version, max(LANGUAGES.values())),
            extensions=_names(value("EXTENSIONS", str)),
            features=_names(" ".join(value("OPENCL_C_FEATURES", dict, {}))),
            address_bits=value("ADDRESS_BITS", int),
            little_endian=bool(value("ENDIAN_LITTLE", bool, True)),
            embedded=value("PROFILE", str, "") == "EMBEDDED_PROFILE",
            images=bool(value("IMAGE_SUPPORT", bool, False)),
            non_uniform_work_groups=bool(
                value("NON_UNIFORM_WORK_GROUP_SUPPORT", bool, 200 <= version < 300)
            ),
            limits=tuple(
                (name, number)
                for name, number in info.items()
                if type(number) is int and re.search("_MAX_|_LOCAL_MEM_SIZE", name)
            ),
            max_work_item_sizes=_sizes(value("MAX_WORK_ITEM_SIZES", list, [])),
            spirv_versions=_spirv_versions(info, version),
            correctly_rounded_divide_sqrt=(
                bool(rounding & _CORRECTLY_ROUNDED_DIVIDE_SQRT) if type(rounding) is int else None
            ),
            compiler=compiler_of(info),
        )

    @property
    def has_int64(self) -> bool:
        names = (*self.extensions, *self.features)
        return not self.embedded or "cles_khr_int64" in names or "__opencl_c_int64" in names

    @property
    def specified_language(self) -> str:
        """Without -cl-std, the specification has a driver compile the highest 1.x that it has."""
        return language_name(min(self.c_version, 120))

    @property
    def default_language(self) -> str:
        """What its driver compiles without -cl-std."""
        language = self.compiler.default_language
        # An older driver of the same vendor may not have that version at all.
        is_possible = language and LANGUAGES[language] in self.c_versions
        return language if language and is_possible else self.specified_language

    def limit(self, name: str) -> int | None:
        return dict(self.limits).get(name)

    def accepts(self, construct: Construct) -> bool | None:
        """Whether its driver builds this, and runs it. None if that is not known."""
        if construct in self.compiler.accepted:
            return True
        return False if self.error_for(construct) else None

    def error_for(self, tried: str) -> str | None:
        """The error with which its driver is known to refuse a construct or a build option."""
        return dict(self.compiler.refused).get(tried)

    def lacked_by(self, found: Diagnostic) -> str | None:
        """The extension for double or half, if Clang's error comes from the device's lack of it."""
        for extension, signs in _NEEDS.items() if found.severity == "error" else ():
            if extension not in self.extensions and re.search(signs, found.message):
                return extension
        return None

    def explained(self, found: Diagnostic) -> Diagnostic:
        """Clang's error with its cause, if that is the device's lack of double or half."""
        if not (extension := self.lacked_by(found)):
            return found
        message = f"{self.name} lacks {extension}: {found.message}"
        hint = f"put this code under `#ifdef {extension}`"
        return replace(
            found, rule=UNSUPPORTED_TYPE.name, message=message, hint=hint, cause=extension
        )


def load_device(path: str | os.PathLike[str]) -> Device:
    """Read a profile: a file, or the name of one that comes with kargs.

    `FILE:NAME` or `FILE:NUMBER` picks one of a file's devices.
    """
    file, wanted = split_choice(os.fspath(path))
    if not os.path.exists(file) and re.fullmatch(r"\w[\w-]*", file):
        raise UsageError(
            f"'{file}' is neither a file nor one of the profiles {', '.join(profile_names())}"
        )
    try:
        infos = device_infos(read_file(file, Limits()).data)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not the output of `clinfo --json`: {error}") from None
    if not infos:
        raise UsageError(f"{file} describes no device; make it with `clinfo --json`")
    names = [str(info.get("CL_DEVICE_NAME", "")).strip() for info in infos]
    if wanted in map(str, range(len(infos))):
        picked = [infos[int(wanted)]]
    elif re.fullmatch(r"\d", wanted):  # One digit is a device's number, and no part of a name.
        picked = []
    else:
        picked = [i for i, name in zip(infos, names, strict=True) if wanted.lower() in name.lower()]
    choices = "".join(f"\n  {file}:{number}  {name}" for number, name in enumerate(names))
    try:
        chosen = set(map(Device.from_info, picked))
    except UsageError as error:
        if len(picked) == 1:
            raise UsageError(f"{file}: {error}") from None
        chosen = set()
    if len(chosen) != 1:
        raise UsageError(
            f"pick one device of {file}, by its number or a part of its name:{choices}"
        )
    return chosen.pop()


def split_choice(profile: str) -> tuple[str, str]:
    """A profile's file, and what follows its name to pick a device."""
    if profile in profile_names() and not os.path.isfile(profile):
        return os.path.join(PROFILES_FOLDER, f"{profile}.json"), ""
    file, _, wanted = profile.rpartition(":")
    return (file, wanted) if os.path.exists(file) and not os.path.exists(profile) else (profile, "")


def profile_names() -> list[str]:
    """Of the profiles that come with kargs."""
    return sorted(name.removesuffix(".json") for name in os.listdir(PROFILES_FOLDER))


def language_name(version: int) -> str:
    """120 as `-cl-std=` spells it."""
    return f"CL{version // 100}.{version // 10 % 10}"


def _version(text: str) -> int:
    if not (found := re.search(r"(\d)\.(\d)", text)):
        raise UsageError(f"'{text}' in the device's profile is no OpenCL version")
    return int(found[1]) * 100 + int(found[2]) * 10


def _sizes(values: list[Any]) -> tuple[int, ...] | None:
    return tuple(values) if {*map(type, values)} == {int} else None


def _spirv_versions(info: Mapping[str, Any], version: int) -> tuple[str, ...] | None:
    listed = info.get("CL_DEVICE_IL_VERSION")
    if isinstance(listed, str) and not listed.startswith("<"):  # clinfo puts an error in <>.
        return tuple(sorted(set(re.findall(r"SPIR-V_(\d+\.\d+)", listed))))
    has_query = version >= 210 or "cl_khr_il_program" in str(info.get("CL_DEVICE_EXTENSIONS"))
    return None if has_query else ()


def _names(text: str) -> tuple[str, ...]:
    """Only identifiers, since each becomes a part of a build option."""
    return tuple(word for word in text.split() if word.isascii() and word.isidentifier())
