"""The options under which Clang sees a source as a device's compiler does."""

import os
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from kargs import targets
from kargs.inputs.options import LANGUAGES

if TYPE_CHECKING:
    from kargs.inputs.device import Device

PRELUDE = os.path.join(os.path.dirname(__file__), "prelude.h")
FULL_HEADER = (f"-include={PRELUDE}", "-D__kargs_full_header")
"""These declare every built-in that Clang knows of. That takes a tenth of a second."""

Macros = dict[str, str | None]
"""A value of None says that the macro is not defined."""

# OpenCL C 2.0 always has these, and 3.0 made them optional.
FEATURES_OF_2_0 = (
    "__opencl_c_atomic_order_acq_rel", "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices", "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue", "__opencl_c_generic_address_space", "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables", "__opencl_c_work_group_collective_functions",
)  # fmt: skip
_IMAGE_FEATURES_OF_2_0 = ("__opencl_c_images", "__opencl_c_read_write_images")
# Every other feature belongs to an extension, and holds in each version of the language.
_FEATURES_OF_3_0 = (
    *FEATURES_OF_2_0,
    *_IMAGE_FEATURES_OF_2_0,
    *("__opencl_c_3d_image_writes", "__opencl_c_fp64", "__opencl_c_int64", "__opencl_c_subgroups"),
)
HIDDEN_BY_PRELUDE = (*FEATURES_OF_2_0, *_IMAGE_FEATURES_OF_2_0, "cl_khr_depth_images")
# Under OpenCL C 3.0, Clang refuses one of a pair without the other.
_PAIRS = {"cl_khr_fp64": "__opencl_c_fp64", "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes"}
# A device from before OpenCL 3.0 has no list of features, but the extension requires this one.
_IMPLIED = {"cl_khr_integer_dot_product": "__opencl_c_integer_dot_product_input_4x8bit_packed"}
# These come with Clang's target, whatever -cl-ext= says.
_TARGET_MACROS = ("__SPIR", "__SPIR__", "__SPIR32", "__SPIR32__", "__SPIR64", "__SPIR64__")


def listed_macros(device: "Device", language: str) -> Macros:
    """What the specification makes of the device's own description."""
    version = LANGUAGES[language]
    features = [each for each in device.features if each not in _PAIRS.values()]
    features += filter(None, map((_PAIRS | _IMPLIED).get, device.extensions))
    names = [*device.extensions, *(each for each in features if each not in _FEATURES_OF_3_0)]
    if version >= 300:
        names += features
        names += ["__opencl_c_images"] if device.images else []
    elif version == 200:
        names += FEATURES_OF_2_0
        names += [*_IMAGE_FEATURES_OF_2_0, "cl_khr_depth_images"] if device.images else []
    present = {
        **{name: True for name in names if device.images or "image" not in name},
        "__IMAGE_SUPPORT__": device.images,
        "__ENDIAN_LITTLE__": device.little_endian,
        "__EMBEDDED_PROFILE__": device.embedded,
        "__opencl_c_int64": device.has_int64,
        **dict.fromkeys(_TARGET_MACROS, False),
    }
    macros: Macros = {name: "1" if is_defined else None for name, is_defined in present.items()}
    return macros | {"__OPENCL_VERSION__": str(device.version)}


@lru_cache(maxsize=64)
def device_options(
    device: "Device",
    language: str,
    given: tuple[str, ...],
    *,
    as_listed: bool = False,
    full_header: bool = False,
) -> tuple[str, ...]:
    """They go before the `given` options.

    With `as_listed`, the source gets only what the device's description promises.
    """
    macros = listed_macros(device, language)
    enabled = [name for name, value in macros.items() if value and _is_extension(name)]
    own = {name: value for each, name, value in device.compiler.macros if each == language}
    if as_listed:
        macros |= {name: value for name, value in own.items() if not _is_extension(name)}
        if LANGUAGES[language] < 200 and "cl_khr_subgroups" in macros:
            macros["cl_khr_subgroups"] = None  # The extension is written against OpenCL C 2.0.
    else:
        macros |= own
        enabled += [name for name, value in own.items() if value is not None]
        enabled += _unlisted(device, language)
    chosen = dict(extension_switches(given))
    for extension, feature in _PAIRS.items() if LANGUAGES[language] >= 300 else ():
        if (is_on := chosen.get(extension, chosen.get(feature))) is not None:
            chosen |= {extension: is_on, feature: is_on}
            enabled += [extension, feature]
    enabled = [name for name in dict.fromkeys(enabled) if _is_extension(name)]

    switches = [] if device.has_int64 else ["no_int64"]
    for name in enabled:
        if not chosen.get(name, chosen.get("all", True)):
            macros[name] = None
        elif macros.get(name) is not None or chosen.get(name):
            macros[name] = macros.get(name) or "1"
        elif full_header and name in HIDDEN_BY_PRELUDE:
            macros[name] = "1"
            switches.append(f"hide_{name}")
        else:
            macros[name] = None
            switches += ["half_vectors"] if name == "cl_khr_fp16" else []
    enabled = [name for name in enabled if chosen.get(name, True)]
    return (
        f"--target={targets.SPIR[device.address_bits]}",
        ",+".join(["-cl-ext=-all", *enabled]),
        *(option for name, value in macros.items() for option in _setting(name, value, given)),
        *(f"-D__kargs_{switch}" for switch in switches),
        *(FULL_HEADER if full_header else FULL_HEADER[:1] if switches else ()),
    )


@lru_cache(maxsize=64)
def extension_switches(options: tuple[str, ...]) -> Mapping[str, bool]:
    """Whether each extension or feature that the options name is on. `all` stands for the rest."""
    switches: dict[str, bool] = {}
    for option in options:
        name = option[2:].partition("=")[0]
        if option.startswith("-D") and _is_extension(name):
            switches[name] = True
        for change in option[8:].split(",") if option.startswith("-cl-ext=") else ():
            if change[1:] == "all":
                switches.clear()
            switches[change[1:]] = change[0] == "+"
    return switches


def is_internal(option: str) -> bool:
    """Whether an option serves the prelude, and so means nothing outside this installation."""
    return option in FULL_HEADER or option.startswith("-D__kargs_")


def _is_extension(name: str) -> bool:
    return name.startswith(("cl_", "cles_", "__opencl_c_"))


def _unlisted(device: "Device", language: str) -> list[str]:
    """What its compiler has been seen to build. Features were tried under OpenCL C 3.0."""
    prefixes = ("cl_", "__opencl_c_") if LANGUAGES[language] >= 300 else "cl_"
    names = [name for name in device.compiler.accepted if name.startswith(prefixes)]
    return [name for name in names if device.images or "images" not in name]


def _defines(options: tuple[str, ...], name: str) -> bool:
    return any(option.partition("=")[0] == f"-D{name}" for option in options)


def _setting(name: str, value: str | None, given: tuple[str, ...]) -> tuple[str, ...]:
    """Clang may have a value of its own for the macro, and warns of a redefinition."""
    if value is None or _defines(given, name):
        return (f"-U{name}",)
    return (f"-D{name}",) if value == "1" else (f"-U{name}", f"-D{name}={value}")
