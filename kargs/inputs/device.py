"""A device's profile: what source sees when it is built there, and the device's limits."""

import os
import re
from collections.abc import Mapping
from typing import Any

from kargs import targets
from kargs.errors import UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs.compilers import Compiler, Construct, compiler_of
from kargs.inputs.files import Limits, read_file
from kargs.model import Diagnostic
from kargs.rules import UNSUPPORTED_TYPE

# Clang refuses one of a pair without the other.
_FEATURE_OF = {
    "cl_khr_fp64": "__opencl_c_fp64",
    "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes",
}
# These come with Clang's target, whatever -cl-ext= says.
_TARGET_MACROS = ("__SPIR", "__SPIR__", "__SPIR32", "__SPIR32__", "__SPIR64", "__SPIR64__")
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
    """CL_DEVICE_OPENCL_C_VERSION: the highest that is compatible with all before it."""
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
        sizes = value("MAX_WORK_ITEM_SIZES", list, [])
        if value("ADDRESS_BITS", int) not in (32, 64):
            raise UsageError("the device's CL_DEVICE_ADDRESS_BITS is neither 32 nor 64")
        return cls(
            name=value("NAME", str, "the device").strip(),
            version=version,
            c_versions=tuple(sorted({c_version, *implied, *map(_version, listed)})),
            c_version=c_version,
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
            max_work_item_sizes=tuple(sizes) if {*map(type, sizes)} == {int} else None,
            compiler=compiler_of(info),
        )

    def accepts(self, construct: Construct) -> bool | None:
        """Whether its driver builds this. None if nobody has tried."""
        if construct in self.compiler.accepted:
            return True
        return False if construct in self.compiler.refused else None

    def limit(self, name: str) -> int | None:
        return dict(self.limits).get(name)

    def explained(self, found: Diagnostic) -> Diagnostic:
        """Clang's error with its cause, if that is the device's lack of double or half."""
        for extension, signs in _NEEDS.items() if found.severity == "error" else ():
            if extension not in self.extensions and re.search(signs, found.message):
                return replace(
                    found,
                    rule=UNSUPPORTED_TYPE.name,
                    message=f"{self.name} lacks {extension}: {found.message}",
                    hint=f"put this code under `#ifdef {extension}`",
                )
        return found

    def options(self, language: str, given: tuple[str, ...]) -> tuple[str, ...]:
        """Build options that show source this device. They go before the `given` ones."""
        names = list(self.extensions)
        if language in ("CL3.0", "CLC++2021"):
            names += self.features
            names += [_FEATURE_OF[each] for each in self.extensions if each in _FEATURE_OF]
            names += ["__opencl_c_images"] if self.images else []
        names = list(dict.fromkeys(names))
        changes = ",".join(each[8:] for each in given if each.startswith("-cl-ext=")).split(",")
        has_long = not self.embedded or "cles_khr_int64" in names or "__opencl_c_int64" in names
        present = {
            "__IMAGE_SUPPORT__": self.images,
            "__ENDIAN_LITTLE__": self.little_endian,
            "__opencl_c_int64": has_long,
            **dict.fromkeys(_TARGET_MACROS, False),
        }
        return (
            f"--target={targets.SPIR[64 if self.address_bits == 64 else 32]}",
            ",+".join(["-cl-ext=-all", *names]),
            # Clang defines no macro for an extension that it does not know.
            *(f"-D{name}" for name in names if not {"-all", f"-{name}"} & {*changes}),
            *(f"-U{name}" for name, has in present.items() if not has),
            *(["-D__EMBEDDED_PROFILE__"] if self.embedded else []),
            "-U__OPENCL_VERSION__",
            f"-D__OPENCL_VERSION__={self.version}",
        )


def load_device(path: str | os.PathLike[str]) -> Device:
    """Read the output of `clinfo --json`. `FILE:NAME` or `FILE:NUMBER` picks one of several."""
    from kargs.inputs.clinfo import device_infos

    file, wanted = split_choice(os.fspath(path))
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
    file, _, wanted = profile.rpartition(":")
    return (file, wanted) if os.path.exists(file) and not os.path.exists(profile) else (profile, "")


def language_name(version: int) -> str:
    """120 as `-cl-std=` spells it."""
    return f"CL{version // 100}.{version // 10 % 10}"


def _version(text: str) -> int:
    if not (found := re.search(r"(\d)\.(\d)", text)):
        raise UsageError(f"'{text}' in the device's profile is no OpenCL version")
    return int(found[1]) * 100 + int(found[2]) * 10


def _names(text: str) -> tuple[str, ...]:
    """Only identifiers, since each becomes a part of a build option."""
    return tuple(word for word in text.split() if word.isascii() and word.isidentifier())
