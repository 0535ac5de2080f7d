"""What Clang 22 does on each target that kargs writes IR for. A target is one row of data."""

from collections.abc import Mapping
from functools import lru_cache

from kargs.errors import KargsError
from kargs.frozen import Frozen, replace
from kargs.model import ADDRESS_SPACES, AddressSpace, ArgumentKind

SPIR = {32: "spir", 64: "spir64"}
"""The portable target for each width of an address, in bits."""
DEFAULT = SPIR[64]


class Target(Frozen):
    address_bits: int
    data_layout: str
    calling_convention: str
    address_spaces: Mapping[AddressSpace, int]
    """The number that each has in a pointer's type. Metadata always uses SPIR's numbers."""
    handles: Mapping[ArgumentKind, int] | None = None
    """The address space of the pointer that stands for each. None where SPIR-V's types do."""
    visibility: str = "dso_local"
    """What stands between `define` and the calling convention."""
    function_attributes: str = "convergent norecurse nounwind"
    has_spir_version: bool = False
    """Whether a module has `!opencl.spir.version`."""
    is_amdgpu: bool = False
    """AMDGPU passes arguments in constant memory, and records the sizes of work-groups."""
    max_vector_align: int | None = None
    """Without a limit, a vector is aligned to its size."""
    has_signed_wchar: bool = True
    has_cheap_unaligned_access: bool = False
    """Whether neighbouring bit-fields may share an integer that is not aligned."""
    has_microsoft_layout: bool = False


def _spaces(*numbers: int) -> dict[AddressSpace, int]:
    """In the order private, global, constant, local, generic, global_device, global_host."""
    return dict(zip(ADDRESS_SPACES, numbers, strict=True))


_SPIR_SPACES = _spaces(0, 1, 2, 3, 4, 5, 6)
_ONE_SPACE = _spaces(0, 0, 0, 0, 0, 0, 0)
_PLAIN_HANDLES: dict[ArgumentKind, int] = {"image": 0, "sampler": 0, "pipe": 0, "queue": 0}
_VECTORS = "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
_MIXED_POINTERS = "p270:32:32-p271:32:32-p272:64:64"

TARGETS = {
    "spir": Target(
        32, f"e-p:32:32-{_VECTORS}-G1", "spir_kernel", _SPIR_SPACES, has_spir_version=True
    ),
    "spir64": Target(64, f"e-{_VECTORS}-G1", "spir_kernel", _SPIR_SPACES, has_spir_version=True),
    "spirv32": Target(
        32, f"e-p:32:32-{_VECTORS}-n8:16:32:64-G1", "spir_kernel", _SPIR_SPACES, visibility=""
    ),
    "spirv64": Target(
        64, f"e-{_VECTORS}-n8:16:32:64-G1", "spir_kernel", _SPIR_SPACES, visibility=""
    ),
    "amdgcn": Target(
        64,
        "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32"
        f"-p8:128:128:128:48-p9:192:256:256:32-{_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
        "amdgpu_kernel",
        _spaces(5, 1, 4, 3, 0, 1, 1),
        handles={"image": 4, "sampler": 4, "pipe": 1, "queue": 1},
        is_amdgpu=True,
    ),
    "nvptx64": Target(
        64,
        "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "ptx_kernel",
        _spaces(0, 1, 4, 3, 0, 1, 1),
        handles={"image": 1, "sampler": 4, "pipe": 1, "queue": 0},
        function_attributes="convergent noinline norecurse nounwind",
    ),
    "x86_64": Target(
        64,
        f"e-m:e-{_MIXED_POINTERS}-i64:64-i128:128-f80:128-n8:16:32:64-S128",
        "spir_kernel",
        _ONE_SPACE,
        _PLAIN_HANDLES,
        has_cheap_unaligned_access=True,
    ),
    "aarch64": Target(
        64,
        f"e-m:e-{_MIXED_POINTERS}-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
        "spir_kernel",
        _ONE_SPACE,
        _PLAIN_HANDLES,
        max_vector_align=16,
        has_signed_wchar=False,
        has_cheap_unaligned_access=True,
    ),
}
_OTHER_NAMES = {"amd64": "x86_64", "arm64": "aarch64"}

_APPLE = ("darwin", "macos", "ios", "tvos", "watchos", "xros", "driverkit")
_WINDOWS = ("windows", "win32", "mingw", "cygwin")
# These change the width of pointers, the address spaces, the data layout or the visibility.
_WITHOUT_ROWS = ("gnux32", "muslx32", "gnu_ilp32", "vulkan", "uefi", "ps4", "ps5", "macho", "coff")
# The data layout depends on the format of the system's object files.
_APPLE_LAYOUTS = {
    "x86_64": TARGETS["x86_64"].data_layout.replace("m:e", "m:o"),
    "aarch64": f"e-m:o-{_MIXED_POINTERS}-i64:64-i128:128-n32:64-S128-Fn32",
}
_WINDOWS_LAYOUTS = {
    "x86_64": TARGETS["x86_64"].data_layout.replace("m:e", "m:w"),
    "aarch64": f"e-m:w-{_MIXED_POINTERS}-p:64:64-i32:32-i64:64-i128:128-n32:64-S128-Fn32",
}


@lru_cache(maxsize=64)
def find(triple: str | None) -> Target | None:
    """The row for a triple, as its operating system changes it. None if there is no row."""
    architecture, *parts = (triple or "").split("-")
    architecture = _OTHER_NAMES.get(architecture, architecture)
    if architecture.startswith(("spirv32v1.", "spirv64v1.")):  # It ends in a version of SPIR-V.
        architecture = architecture.partition("v1.")[0]

    def mentions(*systems: str) -> bool:
        return any(part.startswith(systems) for part in parts)

    target = TARGETS.get(architecture)
    if target is None or mentions(*_WITHOUT_ROWS) or (mentions(*_WINDOWS) and mentions("elf")):
        return None
    if architecture.startswith("spirv") and mentions("amdhsa", "intel"):
        return None
    if target.is_amdgpu and mentions("amdhsa", "amdpal", "mesa3d"):
        return replace(target, visibility="protected")
    if architecture in _APPLE_LAYOUTS and mentions(*_APPLE):
        layout = _APPLE_LAYOUTS[architecture]
        return replace(
            target, data_layout=layout, visibility="", max_vector_align=16, has_signed_wchar=True
        )
    if architecture in _WINDOWS_LAYOUTS and mentions(*_WINDOWS):
        layout = _WINDOWS_LAYOUTS[architecture]
        return replace(
            target, data_layout=layout, has_microsoft_layout=True, has_signed_wchar=False
        )
    return target


def of_calling_convention(convention: str) -> Target | None:
    """The usual target whose kernels have it, for a module that names no target."""
    rows = (TARGETS[DEFAULT], *TARGETS.values())
    return next((row for row in rows if row.calling_convention == convention), None)


def require(triple: str) -> Target:
    """As `find`, but a target that has no row is a `KargsError` that lists those that do."""
    if target := find(triple):
        return target
    *others, last = TARGETS
    raise KargsError(f"IR is written for {', '.join(others)} or {last}, not for {triple}")
