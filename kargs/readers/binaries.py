"""Names for the compiled forms that kargs does not read."""

import re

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
}
_READ = "give kargs its source, LLVM IR or SPIR-V"


def refusal(data: bytes) -> str:
    """Why a file of the format `foreign` cannot be read."""
    start = data[:4096]
    if start.startswith(b"\x7fELF"):
        machine = int.from_bytes(start[18:20], "big" if start[5:6] == b"\2" else "little")
        if machine in _ELF_MACHINES:
            return f"it is {_ELF_MACHINES[machine]}; {_READ}"
    if re.search(rb"(?m)^\s*OpCapability\s", start):
        return "it is SPIR-V assembly; make a module of it with spirv-as"
    names = [name for magic, name in _STARTS.items() if start.startswith(magic)]
    names += [name for line, name in _LINES.items() if re.search(rb"(?m)^\s*" + line, start)]
    unnamed = "a binary file, such as a driver's" if b"\0" in start else "assembly"
    return f"it is {names[0] if names else unnamed}; {_READ}"
