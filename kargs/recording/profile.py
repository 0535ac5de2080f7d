"""What the layer asks of a device, and its answers in the JSON of `clinfo --json`.

Nothing is asked that differs from run to run or identifies a machine, such as a UUID.
"""

import json
import struct
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache

from kargs.frozen import Frozen

_DEVICE_TYPES = {2: "CPU", 4: "GPU", 8: "ACCELERATOR", 16: "CUSTOM"}
_FP_CAPABILITIES = (
    *("DENORM", "INF_NAN", "ROUND_TO_NEAREST", "ROUND_TO_ZERO", "ROUND_TO_INF", "FMA"),
    *("SOFT_FLOAT", "CORRECTLY_ROUNDED_DIVIDE_SQRT"),
)


class Query(Frozen):
    name: str
    number: int
    decode: Callable[[bytes], object]


def _text(answer: bytes) -> str:
    return answer.partition(b"\0")[0].decode(errors="replace")


def _number(answer: bytes) -> int:
    return int.from_bytes(answer, sys.byteorder)


def _flag(answer: bytes) -> bool:
    return any(answer)


def _sizes(answer: bytes) -> list[int]:
    return [size for (size,) in struct.iter_unpack("N", answer)]


def _device_type(answer: bytes) -> object:
    raw = _number(answer)
    names = [f"CL_DEVICE_TYPE_{name}" for bit, name in _DEVICE_TYPES.items() if raw & bit]
    return {"raw": raw, "type": names}


def _fp_config(answer: bytes) -> object:
    raw = _number(answer)
    names = [f"CL_FP_{name}" for bit, name in enumerate(_FP_CAPABILITIES) if raw >> bit & 1]
    return {"raw": raw, "config": names}


def _versions(answer: bytes) -> object:
    """An array of cl_name_version. A name that comes again gets a number, to stay a valid key."""
    versions: dict[str, object] = {}
    for index, (raw, name) in enumerate(struct.iter_unpack("I64s", answer)):
        key = f"{_text(name)} {index}" if _text(name) in versions else _text(name)
        versions[key] = {"raw": raw, "version": f"{raw >> 22}.{raw >> 12 & 0x3FF}.{raw & 0xFFF}"}
    return versions


PLATFORM_QUERIES = (
    Query("CL_PLATFORM_NAME", 0x0902, _text),
    Query("CL_PLATFORM_VENDOR", 0x0903, _text),
    Query("CL_PLATFORM_VERSION", 0x0901, _text),
)
DEVICE_QUERIES = (
    Query("CL_DEVICE_NAME", 0x102B, _text),
    Query("CL_DEVICE_VENDOR", 0x102C, _text),
    Query("CL_DEVICE_VENDOR_ID", 0x1001, _number),
    Query("CL_DEVICE_VERSION", 0x102F, _text),
    Query("CL_DRIVER_VERSION", 0x102D, _text),
    Query("CL_DEVICE_OPENCL_C_VERSION", 0x103D, _text),
    Query("CL_DEVICE_OPENCL_C_ALL_VERSIONS", 0x1066, _versions),
    Query("CL_DEVICE_OPENCL_C_FEATURES", 0x106F, _versions),
    Query("CL_DEVICE_TYPE", 0x1000, _device_type),
    Query("CL_DEVICE_PROFILE", 0x102E, _text),
    Query("CL_DEVICE_EXTENSIONS", 0x1030, _text),
    Query("CL_DEVICE_IL_VERSION", 0x105B, _text),
    Query("CL_DEVICE_ADDRESS_BITS", 0x100D, _number),
    Query("CL_DEVICE_ENDIAN_LITTLE", 0x1026, _flag),
    Query("CL_DEVICE_SINGLE_FP_CONFIG", 0x101B, _fp_config),
    Query("CL_DEVICE_IMAGE_SUPPORT", 0x1016, _flag),
    Query("CL_DEVICE_PIPE_SUPPORT", 0x1071, _flag),
    Query("CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT", 0x1069, _flag),
    Query("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", 0x1065, _flag),
    Query("CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS", 0x1003, _number),
    Query("CL_DEVICE_MAX_WORK_ITEM_SIZES", 0x1005, _sizes),
    Query("CL_DEVICE_MAX_WORK_GROUP_SIZE", 0x1004, _number),
    Query("CL_DEVICE_MAX_NUM_SUB_GROUPS", 0x105C, _number),
    Query("CL_DEVICE_MAX_MEM_ALLOC_SIZE", 0x1010, _number),
    Query("CL_DEVICE_MAX_PARAMETER_SIZE", 0x1017, _number),
    Query("CL_DEVICE_MAX_CONSTANT_ARGS", 0x1021, _number),
    Query("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", 0x1020, _number),
    Query("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", 0x104D, _number),
    Query("CL_DEVICE_LOCAL_MEM_SIZE", 0x1023, _number),
    Query("CL_DEVICE_MAX_SAMPLERS", 0x1018, _number),
    Query("CL_DEVICE_MAX_READ_IMAGE_ARGS", 0x100E, _number),
    Query("CL_DEVICE_MAX_WRITE_IMAGE_ARGS", 0x100F, _number),
    Query("CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS", 0x104C, _number),
    Query("CL_DEVICE_MAX_PIPE_ARGS", 0x1055, _number),
    Query("CL_DEVICE_PIPE_MAX_PACKET_SIZE", 0x1057, _number),
    Query("CL_DEVICE_IMAGE2D_MAX_WIDTH", 0x1011, _number),
    Query("CL_DEVICE_IMAGE2D_MAX_HEIGHT", 0x1012, _number),
)


class Profile(Frozen):
    name: str
    json: str


@lru_cache(maxsize=16)
def profiles(of_devices: tuple[bytes, ...], of_platforms: tuple[bytes, ...]) -> tuple[Profile, ...]:
    """From the answers to every query for one device, then for the next, and so on."""
    found = []
    for device, platform in zip(
        _decode(DEVICE_QUERIES, of_devices), _decode(PLATFORM_QUERIES, of_platforms), strict=True
    ):
        document = {"platforms": [platform], "devices": [{"online": [device]}]}
        name = str(device.get("CL_DEVICE_NAME", ""))
        found.append(Profile(name, json.dumps(document, indent=1) + "\n"))
    return tuple(dict.fromkeys(found))


def _decode(queries: Sequence[Query], answers: Sequence[bytes]) -> list[dict[str, object]]:
    """An empty answer is to a query that the device does not know."""
    return [
        {
            query.name: query.decode(answer)
            for query, answer in zip(queries, answers[start : start + len(queries)], strict=True)
            if answer
        }
        for start in range(0, len(answers), len(queries))
    ]
