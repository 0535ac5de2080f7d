"""Names for the compiled forms that kargs does not read."""

import re

from kargs.inputs.formats import BYTE_ORDER_MARK, TELLING_BYTES

_ELF_MACHINES = {
    190: "an NVIDIA cubin",
    205: "an Intel GPU driver's binary",
    224: "an AMDGPU code object",
}
_STARTS = {
    b"\x7fELF": "an ELF file, such as a driver's binary",
    b"poclbin": "a PoCL program binary",
    b"CTNI": "an Intel GPU driver's binary",
    b"\x50\xed\x55\xba": "an NVIDIA fat binary",
    b"__CLANG_OFFLOAD_BUNDLE__": "a Clang offload bundle",
    b"CCOB": "a compressed Clang offload bundle",
    b"\x10\xff\x10\xad": "an LLVM offload binary",
    b"\xcf\xfa\xed\xfe": "a Mach-O file",
    b"MZ": "a Windows program or library",
    b"!<arch>": "an archive",
}
_LINES = {
    rb"\.version\s+\d": "PTX",
    rb"\.(amdgcn_target|amdhsa_|amdgpu_|section\s+\.AMDGPU)": "AMDGPU assembly",
    rb"OpCapability\s": "SPIR-V assembly",
    rb"119734787 ": "SPIR-V in llvm-spirv's text form",
}
_CURES = {
    "SPIR-V assembly": "make a module of it with spirv-as",
    "SPIR-V in llvm-spirv's text form": "make a module of it with llvm-spirv -to-binary",
}


def refusal(data: bytes) -> str:
    """Why a file of the format `foreign` cannot be read, and what to do."""
    name = name_of(data)
    return f"it is {name}; {_CURES.get(name, 'give kargs its source, LLVM IR or SPIR-V')}"


def name_of(data: bytes) -> str:
    """What a file of the format `foreign` is, as in "an NVIDIA cubin"."""
    if data.startswith(b"\x7fELF"):
        machine = int.from_bytes(data[18:20], "big" if data[5:6] == b"\2" else "little")
        if machine in _ELF_MACHINES:
            return _ELF_MACHINES[machine]
    for magic, name in _STARTS.items():
        if data.startswith(magic):
            return name
    start = data[:TELLING_BYTES].removeprefix(BYTE_ORDER_MARK)
    for line, name in _LINES.items():
        if re.search(rb"(?m)^[ \t]*" + line, start):
            return name
    return "a binary file, such as a driver's" if b"\0" in start else "assembly"
