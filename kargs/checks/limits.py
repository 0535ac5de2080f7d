"""What a kernel takes, held to the device's limits or else to the specification's guarantees."""

from collections.abc import Iterator

from kargs.checks.build import TOLERATED
from kargs.checks.rule import Finding, Subject, rule
from kargs.frozen import replace
from kargs.inputs.compilers import Construct
from kargs.model import Argument, Kernel, Location

# The least that a full-profile device may report, from each version of OpenCL on.
_GUARANTEED = {
    "MAX_PARAMETER_SIZE": {100: 256, 110: 1024},
    "MAX_CONSTANT_ARGS": {100: 8},
    "MAX_CONSTANT_BUFFER_SIZE": {100: 64 << 10},
    "MAX_READ_IMAGE_ARGS": {100: 128},
    "MAX_WRITE_IMAGE_ARGS": {100: 8, 200: 64},
    "MAX_READ_WRITE_IMAGE_ARGS": {100: 64},
    "MAX_SAMPLERS": {100: 16},
    "LOCAL_MEM_SIZE": {100: 16 << 10, 110: 32 << 10},
    "MAX_PIPE_ARGS": {100: 16},
    "PIPE_MAX_PACKET_SIZE": {100: 1024},
}
_OUT_OF_RESOURCES = "CL_OUT_OF_RESOURCES"


def limit_of(subject: Subject, limit: str) -> tuple[int, bool, str]:
    """A limit's value, whether that is the device's own, and words that state it."""
    device, name = subject.device, f"CL_DEVICE_{limit}"
    most = device.limit(name) if device else None
    if device and not device.images and ("IMAGE" in limit or limit == "MAX_SAMPLERS"):
        most = 0
    if device and most is not None:
        return most, True, f"{name} is {most} on {device.name}"
    version = subject.c_version or 120
    most = max(least for since, least in _GUARANTEED[limit].items() if since <= version)
    return most, False, f"{name} may be as low as {most}"


def _held_to(
    limit: str,
    subject: Subject,
    kernel: Kernel,
    used: int,
    what: str,
    at: Location | None = None,
    construct: Construct | None = None,
) -> Iterator[Finding]:
    """`construct` is the name under which a driver may be known to pass over the limit."""
    if not used:
        return
    most, is_the_devices, stated = limit_of(subject, limit)
    if used <= most:
        return
    device, at = subject.device, at or kernel.location
    message = f"kernel '{kernel.name}' takes {used} {what}, but {stated}"
    if not (device and is_the_devices):
        yield Finding("warning", message, at, _OUT_OF_RESOURCES)
    elif construct and device.accepts(construct):
        yield Finding("warning", message + TOLERATED, at)
    else:
        error = device.error_for(construct) if construct else None
        yield Finding("error", message, at, error or _OUT_OF_RESOURCES)


def _size(argument: Argument, address_bits: int | None) -> int:
    """What is unknown counts as nothing, so that the sum never overstates."""
    return (argument.size if argument.kind == "value" else (address_bits or 32) // 8) or 0


@rule("parameter-size", "A kernel's arguments take too many bytes.")
def _parameter_size(subject: Subject) -> Iterator[Finding]:
    for kernel in subject.program.kernels:
        used = sum(_size(each, subject.program.build.address_bits) for each in kernel.arguments)
        yield from _held_to(
            "MAX_PARAMETER_SIZE",
            subject,
            kernel,
            used,
            "bytes of arguments",
            construct="too-many-parameter-bytes",
        )


# A kernel may take 128 arguments where CL_DEVICE_MAX_PARAMETER_SIZE is the least allowed, 1024, and
# 255 elsewhere. No driver that was probed holds it to that.
@rule("argument-count", "A kernel has too many arguments.", "warning")
def _argument_count(subject: Subject) -> Iterator[Finding]:
    device = subject.device
    size = device.limit("CL_DEVICE_MAX_PARAMETER_SIZE") if device else None
    most = 255 if size and size > 1024 else 128
    for kernel in subject.program.kernels:
        if (count := len(kernel.arguments)) > most:
            message = f"kernel '{kernel.name}' takes {count} arguments, but the specification"
            message += f" allows {most} on {device.name}" if device else f" guarantees {most}"
            if device and count > 255 and (error := device.error_for("too-many-arguments")):
                yield Finding("error", message, kernel.location, error)
            else:
                is_tolerated = device and device.accepts("too-many-arguments")
                yield Finding("warning", message + TOLERATED * bool(is_tolerated), kernel.location)


@rule("constant-arguments", "A kernel has too many __constant arguments.")
def _constant_arguments(subject: Subject) -> Iterator[Finding]:
    for kernel in subject.program.kernels:
        used = sum(each.address_space == "constant" for each in kernel.arguments)
        yield from _held_to(
            "MAX_CONSTANT_ARGS",
            subject,
            kernel,
            used,
            "__constant arguments",
            construct="too-many-constant-objects",
        )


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


@rule("pipe-arguments", "A kernel has too many pipes, or one with too large a packet.")
def _pipe_arguments(subject: Subject) -> Iterator[Finding]:
    for kernel in subject.program.kernels:
        pipes = [each for each in kernel.arguments if each.kind == "pipe"]
        yield from _held_to("MAX_PIPE_ARGS", subject, kernel, len(pipes), "pipes")
        if subject.device and subject.device.limit("CL_DEVICE_MAX_PIPE_ARGS") == 0:
            continue  # A device with no pipes has no limit on packets either.
        for pipe in pipes:
            size = pipe.type.element.size if pipe.type and pipe.type.element else None
            what = f"bytes in each packet of '{pipe.name}'"
            for found in _held_to("PIPE_MAX_PACKET_SIZE", subject, kernel, size or 0, what):
                # It is clCreatePipe that refuses.
                yield replace(found, location=pipe.location, opencl_error="CL_INVALID_PIPE_SIZE")


@rule("local-memory", "A kernel, with the kernels that it calls, takes too much local memory.")
def _local_memory(subject: Subject) -> Iterator[Finding]:
    for kernel in subject.program.kernels:
        declared, unused = kernel.local_memory or 0, _unused_local_bytes(subject, kernel)
        needed = _local_variables(subject, kernel, declared - unused) if unused else ()
        is_refused = not unused or any(each.severity == "error" for each in needed)
        for found in _local_variables(subject, kernel, declared):
            if found.severity == "error" and not is_refused:
                why = f"; {unused} of those bytes are never used, so a compiler may drop them"
                found = Finding("warning", found.message + why, found.location)
            yield found
    for launch in subject.launches:
        if launch.local_argument_bytes:
            used = (launch.kernel.local_memory or 0) + launch.local_argument_bytes
            used -= _unused_local_bytes(subject, launch.kernel)
            what = "bytes of local memory with these arguments"
            yield from _held_to(
                "LOCAL_MEM_SIZE", subject, launch.kernel, used, what, launch.location
            )


def _unused_local_bytes(subject: Subject, kernel: Kernel) -> int:
    bodies = subject.program.bodies
    return bodies.functions[bodies.kernels[kernel.name]].unused_local_bytes if bodies else 0


def _local_variables(subject: Subject, kernel: Kernel, used: int) -> Iterator[Finding]:
    """A probed compiler's own limit counts, though it may be far from the reported one."""
    device = subject.device
    most = device.compiler.local_bytes if device else None
    if device and most is not None and used > most:
        message = f"kernel '{kernel.name}' takes {used} bytes of local memory, but the compiler"
        message += f" allows {most} on {device.name}"
        yield Finding("error", message, kernel.location, device.error_for("too-much-local-memory"))
        return
    for found in _held_to(
        "LOCAL_MEM_SIZE",
        subject,
        kernel,
        used,
        "bytes of local memory",
        construct="too-much-local-memory",
    ):
        if most is not None:
            found = Finding("warning", found.message + TOLERATED, found.location)
        elif device and device.accepts("too-much-local-memory") is False:
            hint = (
                "this vendor's compiler allows some chips more: `kargs verify --save-device` asks"
            )
            found = replace(found, hint=hint)
        yield found
