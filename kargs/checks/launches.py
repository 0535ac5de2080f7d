"""What would make `clEnqueueNDRangeKernel` refuse."""

from collections.abc import Iterator
from math import prod

from kargs.checks.rule import Finding, Launch, Sizes, Subject, rule
from kargs.inputs.prepare import ARM_NON_UNIFORM
from kargs.model import Kernel, Location, Severity
from kargs.text import counted

_ARM_EXTENSION = "cl_arm_non_uniform_work_group_size"


def _spelled(sizes: Sizes) -> str:
    return "x".join(map(str, sizes))


def _padded_to_three(sizes: Sizes) -> Sizes:
    return (*sizes, 1, 1, 1)[: max(len(sizes), 3)]


def _refusal(launch: Launch, why: str, code: str, severity: Severity = "error") -> Finding:
    verb = "cannot be launched" if severity == "error" else "may not launch"
    return Finding(severity, f"kernel '{launch.kernel.name}' {verb}: {why}", launch.location, code)


def _dimension_fault(subject: Subject, launch: Launch) -> str | None:
    device, count = subject.device, len(launch.global_size)
    most = (device and device.limit("CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS")) or 3
    if not 1 <= count <= most:
        return f"a range must have 1 to {most} dimensions"
    for what, sizes in (("local size", launch.local_size), ("offset", launch.global_offset)):
        if sizes is not None and len(sizes) != count:
            return f"the global size has {counted(count, 'dimension')}, and the {what} {len(sizes)}"
    return None


def _does_nothing(subject: Subject, launch: Launch) -> bool:
    """From OpenCL 2.1 on an empty range succeeds at once, whatever its work-groups."""
    return bool(subject.device and subject.device.version >= 210 and 0 in launch.global_size)


def _with_work_groups(subject: Subject) -> Iterator[Launch]:
    for launch in subject.launches:
        if not _dimension_fault(subject, launch) and not _does_nothing(subject, launch):
            yield launch


def _work_groups(subject: Subject) -> Iterator[tuple[str, Sizes, Location | None]]:
    """Each size that a kernel requires or a launch asks for, with words to name it."""
    for kernel in subject.program.kernels:
        if required := kernel.attributes.reqd_work_group_size:
            yield f"the reqd_work_group_size of kernel '{kernel.name}'", required, kernel.location
    for launch in _with_work_groups(subject):
        kernel, sizes = launch.kernel, launch.local_size
        if sizes and _padded_to_three(sizes) != kernel.attributes.reqd_work_group_size:
            yield f"the local size for kernel '{kernel.name}'", sizes, launch.location


@rule("work-dimensions", "A launch has a wrong number of dimensions.")
def _work_dimensions(subject: Subject) -> Iterator[Finding]:
    for launch in subject.launches:
        if fault := _dimension_fault(subject, launch):
            yield _refusal(launch, fault, "CL_INVALID_WORK_DIMENSION")


# Each size, and each size plus its offset, must fit the device's size_t.
@rule(
    "global-size",
    "A launch's global range is empty, too large, or has an offset that it cannot have.",
)
def _global_size(subject: Subject) -> Iterator[Finding]:
    device, bits = subject.device, subject.program.build.address_bits or 64
    for launch in subject.launches:
        sizes, offsets = launch.global_size, launch.global_offset
        if _dimension_fault(subject, launch):
            continue
        if offsets is not None and device and device.version < 110:
            why = f"an offset needs OpenCL 1.1, and {device.name} has 1.0"
            yield _refusal(launch, why, "CL_INVALID_GLOBAL_OFFSET")
        elif max(sizes) >> bits:
            why = f"the global size {_spelled(sizes)} does not fit a {bits}-bit size_t"
            yield _refusal(launch, why, "CL_INVALID_GLOBAL_WORK_SIZE")
        elif offsets and max(map(sum, zip(sizes, offsets, strict=True))) >> bits:
            why = f"the global size plus its offset does not fit a {bits}-bit size_t"
            yield _refusal(launch, why, "CL_INVALID_GLOBAL_OFFSET")
        elif 0 in sizes:
            why = f"the global size {_spelled(sizes)} is empty"
            severity: Severity = "error" if launch.has_results else "warning"
            if _does_nothing(subject, launch):
                message = f"kernel '{launch.kernel.name}' would not run: {why}"
                yield Finding(severity, message, launch.location)
            else:
                why, severity = f"{why}, which needs OpenCL 2.1", "error" if device else severity
                yield _refusal(launch, why, "CL_INVALID_GLOBAL_WORK_SIZE", severity)


# Work-groups may be uneven only if the device supports that, and the program is a module, or is
# built as OpenCL C 2.0 or later without -cl-uniform-work-group-size. Arm has an option for 1.x.
def _why_uniform(subject: Subject, kernel: Kernel) -> tuple[Severity, str] | None:
    device, version, build = subject.device, subject.c_version, subject.program.build
    options = build.options or ()
    if kernel.uniform_work_groups:
        return "error", "it was compiled for uniform work-groups"
    if "-cl-uniform-work-group-size" in options:
        return "error", "-cl-uniform-work-group-size is given"
    if ARM_NON_UNIFORM in options and (not device or _ARM_EXTENSION in device.extensions):
        return None
    if build.options is not None and version and version < 200:
        return "error", f"{build.language} needs uniform work-groups"
    if device and not device.non_uniform_work_groups:
        return "error", f"{device.name} needs uniform work-groups"
    if not device and (version != 200 or build.options is None):
        return "warning", "a device may need uniform work-groups"
    return None


@rule("uniform-work-groups", "The local size does not divide the global size, and must.")
def _uniform_work_groups(subject: Subject) -> Iterator[Finding]:
    for launch in _with_work_groups(subject):
        whole, group = launch.global_size, launch.local_size
        if not group or not any(p and size % p for size, p in zip(whole, group, strict=True)):
            continue
        if needed := _why_uniform(subject, launch.kernel):
            severity, reason = needed
            why = f"the global size {_spelled(whole)} is not divisible by the local size"
            why += f" {_spelled(group)}, and {reason}"
            yield _refusal(launch, why, "CL_INVALID_WORK_GROUP_SIZE", severity)


# The current specification lets a driver take a null local size for the required one. Earlier
# editions call that an error, and drivers such as PoCL refuse it.
@rule("required-work-group-size", "A launch's local size is not the kernel's reqd_work_group_size.")
def _required_work_group_size(subject: Subject) -> Iterator[Finding]:
    for launch in _with_work_groups(subject):
        required, given = launch.kernel.attributes.reqd_work_group_size, launch.local_size
        if required and (given is None or _padded_to_three(given) != required):
            why = f"its reqd_work_group_size is {_spelled(required)}, but the local size is"
            why += f" {_spelled(given) if given else 'not given'}"
            yield _refusal(launch, why, "CL_INVALID_WORK_GROUP_SIZE")


@rule("work-item-size", "A work-group is too long in one dimension.")
def _work_item_size(subject: Subject) -> Iterator[Finding]:
    if (device := subject.device) and (limits := device.max_work_item_sizes):
        for name, sizes, location in _work_groups(subject):
            if any(size > most for size, most in zip(sizes, limits, strict=False)):
                message = (
                    f"{name} is {_spelled(sizes)}, but CL_DEVICE_MAX_WORK_ITEM_SIZES is"
                    f" {_spelled(limits)} on {device.name}"
                )
                yield Finding("error", message, location, "CL_INVALID_WORK_ITEM_SIZE")


# The specification guarantees only 1, so without a device no size is too large.
@rule("work-group-size", "A work-group has too many work-items in all, or none.")
def _work_group_size(subject: Subject) -> Iterator[Finding]:
    device = subject.device
    most = device.limit("CL_DEVICE_MAX_WORK_GROUP_SIZE") if device else None
    for name, sizes, location in _work_groups(subject):
        if (total := prod(sizes)) == 0:
            fault = "which holds no work-item"
        elif device and most is not None and total > most:
            fault = f"{total} in all, but CL_DEVICE_MAX_WORK_GROUP_SIZE is {most} on {device.name}"
        else:
            continue
        message = f"{name} is {_spelled(sizes)}, {fault}"
        yield Finding("error", message, location, "CL_INVALID_WORK_GROUP_SIZE")
