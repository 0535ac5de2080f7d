"""What a kernel takes, held to the device's limits or else to the specification's guarantees."""

from collections.abc import Iterator

from kargs.checks.rule import Finding, Subject, rule
from kargs.model import Argument, Kernel, Location

# The least that a full-profile device may report, from each version of OpenCL on.
_GUARANTEED = {
    "MAX_PARAMETER_SIZE": {100: 256, 110: 1024},
    "MAX_CONSTANT_ARGS": {100: 8},
    "MAX_READ_IMAGE_ARGS": {100: 128},
    "MAX_WRITE_IMAGE_ARGS": {100: 8, 200: 64},
    "MAX_READ_WRITE_IMAGE_ARGS": {100: 64},
    "MAX_SAMPLERS": {100: 16},
    "LOCAL_MEM_SIZE": {100: 16 << 10, 110: 32 << 10},
}


def _held_to(
    limit: str, subject: Subject, kernel: Kernel, used: int, what: str, at: Location | None = None
) -> Iterator[Finding]:
    if not used:
        return
    device, name = subject.device, f"CL_DEVICE_{limit}"
    most = device.limit(name) if device else None
    if device and not device.images and ("IMAGE" in limit or limit == "MAX_SAMPLERS"):
        most = 0
    fact, at = f"kernel '{kernel.name}' takes {used} {what}", at or kernel.location
    if device and most is not None:
        if used > most:
            message = f"{fact}, but {name} is {most} on {device.name}"
            yield Finding("error", message, at, "CL_OUT_OF_RESOURCES")
        return
    version = subject.c_version or 120
    most = max(least for since, least in _GUARANTEED[limit].items() if since <= version)
    if used > most:
        message = f"{fact}, but {name} may be as low as {most}"
        yield Finding("warning", message, at, "CL_OUT_OF_RESOURCES")


def _size(argument: Argument, address_bits: int | None) -> int:
    """What is unknown counts as nothing, so that the sum never overstates."""
    return (argument.size if argument.kind == "value" else (address_bits or 32) // 8) or 0


@rule("parameter-size", "A kernel's arguments take too many bytes.")
def _parameter_size(subject: Subject) -> Iterator[Finding]:
    for kernel in subject.program.kernels:
        used = sum(_size(each, subject.program.build.address_bits) for each in kernel.arguments)
        yield from _held_to("MAX_PARAMETER_SIZE", subject, kernel, used, "bytes of arguments")


@rule("constant-arguments", "A kernel has too many __constant arguments.")
def _constant_arguments(subject: Subject) -> Iterator[Finding]:
    for kernel in subject.program.kernels:
        used = sum(each.address_space == "constant" for each in kernel.arguments)
        yield from _held_to("MAX_CONSTANT_ARGS", subject, kernel, used, "__constant arguments")


@rule("image-arguments", "A kernel has too many images of one access.")
def _image_arguments(subject: Subject) -> Iterator[Finding]:
    for kernel in subject.program.kernels:
        if accesses := [str(each.access) for each in kernel.arguments if each.kind == "image"]:
            read, written, both = map(accesses.count, ("read_only", "write_only", "read_write"))
            yield from _held_to("MAX_READ_IMAGE_ARGS", subject, kernel, read, "read_only images")
            yield from _held_to(
                "MAX_WRITE_IMAGE_ARGS", subject, kernel, written, "write_only images"
            )
            # This limit covers both kinds, but is 0 on a device that has only write_only.
            used, what = both and both + written, "write_only and read_write images"
            yield from _held_to("MAX_READ_WRITE_IMAGE_ARGS", subject, kernel, used, what)


@rule("sampler-arguments", "A kernel has too many sampler arguments.")
def _sampler_arguments(subject: Subject) -> Iterator[Finding]:
    for kernel in subject.program.kernels:
        used = sum(each.kind == "sampler" for each in kernel.arguments)
        yield from _held_to("MAX_SAMPLERS", subject, kernel, used, "samplers")


@rule("local-memory", "A kernel, with the kernels that it calls, takes too much local memory.")
def _local_memory(subject: Subject) -> Iterator[Finding]:
    for kernel in subject.program.kernels:
        used = kernel.local_memory or 0
        yield from _held_to("LOCAL_MEM_SIZE", subject, kernel, used, "bytes of local memory")
    for launch in subject.launches:
        if launch.local_argument_bytes:
            used = (launch.kernel.local_memory or 0) + launch.local_argument_bytes
            what = "bytes of local memory with these arguments"
            yield from _held_to(
                "LOCAL_MEM_SIZE", subject, launch.kernel, used, what, launch.location
            )
