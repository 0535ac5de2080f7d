"""Real kernels from Debian's packages, which `scripts/fetch-corpus` unpacks into .corpus/."""

from pathlib import Path
from typing import NamedTuple

CORPUS = Path(__file__).resolve().parents[2] / ".corpus"
_HASHCAT_DEFINES = (
    "XM2S(x)=#x M2S(x)=XM2S(x) KERNEL_STATIC VENDOR_ID=64 LOCAL_MEM_TYPE=2 CUDA_ARCH=0 VECT_SIZE=1 "
    "DEVICE_TYPE=2 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 "
    "ATTACK_KERN=0 ATTACK_MODE=0"
)


class Project(NamedTuple):
    folder: Path
    files: list[Path]
    options: list[str]


def project(name, every=1):
    """`piglit`, `darktable` or `hashcat`, with every so-many of its files."""
    folder = CORPUS / name
    if not folder.is_dir():
        from support import absent

        absent(f"{name}'s kernels (run scripts/fetch-corpus)")
    if name == "hashcat":
        defines = [f"-D{define}" for define in _HASHCAT_DEFINES.split()]
        options = [f"-I{folder}", f"-DINCLUDE_PATH={folder}", *defines]
        return Project(folder, sorted(folder.glob("m[0-9]*.cl"))[::every], options)
    options = [f"-I{folder}"] if name == "darktable" else []
    return Project(folder, sorted(folder.rglob("*.cl"))[::every], options)
