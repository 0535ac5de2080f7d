"""A device's profile, from a device that pyopencl has open in this process."""

from contextlib import suppress
from typing import Any

from kargs.inputs.device import Device

# Nothing is asked that identifies a machine, since profiles are shared.
_PLAIN_QUERIES = """
    NAME VENDOR VENDOR_ID VERSION OPENCL_C_VERSION PROFILE EXTENSIONS IL_VERSION ADDRESS_BITS
    ENDIAN_LITTLE IMAGE_SUPPORT NON_UNIFORM_WORK_GROUP_SUPPORT MAX_WORK_ITEM_DIMENSIONS
    MAX_WORK_ITEM_SIZES MAX_WORK_GROUP_SIZE MAX_MEM_ALLOC_SIZE MAX_PARAMETER_SIZE
    MAX_CONSTANT_ARGS MAX_CONSTANT_BUFFER_SIZE MAX_GLOBAL_VARIABLE_SIZE LOCAL_MEM_SIZE
    MAX_SAMPLERS MAX_READ_IMAGE_ARGS MAX_WRITE_IMAGE_ARGS MAX_READ_WRITE_IMAGE_ARGS
    MAX_PIPE_ARGS PIPE_MAX_PACKET_SIZE
"""


def device_from_pyopencl(device: Any) -> Device:
    """It builds nothing: what is known of the vendor's compiler is taken to hold."""
    return Device.from_info(device_info(device))


def device_info(device: Any) -> dict[str, Any]:
    """A `pyopencl.Device`'s values, as `clinfo --json` gives them."""
    import pyopencl

    def ask(name: str) -> Any:
        # A query may be of a later version than the device's, or than pyopencl's.
        with suppress(pyopencl.Error, AttributeError):
            return device.get_info(getattr(pyopencl.device_info, name))

    info = {f"CL_DEVICE_{name}": ask(name) for name in _PLAIN_QUERIES.split()}
    info["CL_DRIVER_VERSION"] = ask("DRIVER_VERSION")
    if (config := ask("SINGLE_FP_CONFIG")) is not None:
        info["CL_DEVICE_SINGLE_FP_CONFIG"] = {"raw": config}
    if features := ask("OPENCL_C_FEATURES"):
        info["CL_DEVICE_OPENCL_C_FEATURES"] = {each.name: _version(each) for each in features}
    if languages := ask("OPENCL_C_ALL_VERSIONS"):
        info["CL_DEVICE_OPENCL_C_ALL_VERSIONS"] = list(map(_version, languages))
    return {name: value for name, value in info.items() if value is not None}


def _version(named: Any) -> dict[str, str]:
    packed = named.version
    return {"version": f"{packed >> 22}.{packed >> 12 & 0x3FF}.{packed & 0xFFF}"}
