"""What a device asks of a compiled module. The rules for source do not hold for one."""

from collections.abc import Iterator

from kargs.checks.build import BUILD_FAILURE, TOLERATED
from kargs.checks.rule import Finding, Subject, applies, rule
from kargs.inputs.compilers import Construct
from kargs.inputs.device import Device
from kargs.rules import UNSUPPORTED_TYPE


def _verdict(device: Device, construct: Construct, message: str, specified_error: str) -> Finding:
    if device.accepts(construct):
        return Finding("warning", message + TOLERATED, None)
    return Finding("error", message, None, device.error_for(construct) or specified_error)


# A module's addressing model must be Physical32 or Physical64, as CL_DEVICE_ADDRESS_BITS says.
@rule("address-width", "A compiled module's pointers are not as wide as the device's.")
def _address_width(subject: Subject) -> Iterator[Finding]:
    device, build = subject.device, subject.program.build
    if device and build.options is None and build.address_bits not in (None, device.address_bits):
        message = (
            f"it was compiled for {build.address_bits}-bit addresses, but CL_DEVICE_ADDRESS_BITS is"
            f" {device.address_bits} on {device.name}"
        )
        yield _verdict(device, "other-address-width", message, BUILD_FAILURE)


# clCreateProgramWithIL takes the versions of SPIR-V that CL_DEVICE_IL_VERSION lists.
@rule("il-version", "The device does not take this version of SPIR-V.")
def _il_version(subject: Subject) -> Iterator[Finding]:
    device, version = subject.device, subject.program.build.spirv_version
    if not (device and version) or (listed := device.spirv_versions) is None or version in listed:
        return
    if not listed:
        message = f"{device.name} lists no version of SPIR-V"
        yield _verdict(device, "unlisted-spirv", message, "CL_INVALID_OPERATION")
        return
    message = f"it is SPIR-V {version}, but {device.name} lists {', '.join(listed)}"
    if version > max(listed):
        yield _verdict(device, "unlisted-spirv", message, "CL_INVALID_VALUE")
    else:  # Some drivers list only the newest that they take.
        yield Finding("warning", f"{message}; its driver may refuse it", None, "CL_INVALID_VALUE")


# Clang finds these in source. In a module, only the arguments show them.
@applies(UNSUPPORTED_TYPE)
def _argument_types(subject: Subject) -> Iterator[Finding]:
    device = subject.device
    if device is None or subject.program.build.options is not None:
        return
    lacking = {} if "cl_khr_fp64" in device.extensions else {"double": "cl_khr_fp64"}
    lacking |= {} if device.has_int64 else dict.fromkeys(("long", "ulong"), "cles_khr_int64")
    for kernel in subject.program if lacking else ():
        for index, argument in enumerate(kernel.arguments):
            held = argument.type
            while held and held.element:
                held = held.element
            if held and held.name in lacking:
                message = (
                    f"argument {index} of kernel '{kernel.name}' holds a {held.name}, but"
                    f" {device.name} lacks {lacking[held.name]}"
                )
                yield Finding("error", message, argument.location, BUILD_FAILURE)
