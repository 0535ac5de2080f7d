"""What is wrong with one argument of one host call."""

from collections.abc import Iterator, Mapping

from kargs.calls import Given, HostStruct, HostType
from kargs.checks import argument_rules as rules
from kargs.checks.arguments import Fault, misread, named, refusal
from kargs.checks.host import layouts
from kargs.frozen import replace
from kargs.model import Argument, Kernel, Program, Type
from kargs.text import counted

_CL_MEM_WRITE_ONLY, _CL_MEM_READ_ONLY = 1 << 1, 1 << 2
# The specification has these refused for an image, though many drivers let them pass.
_REFUSED_FLAGS = {
    "read_only": (_CL_MEM_WRITE_ONLY, "CL_MEM_WRITE_ONLY"),
    "write_only": (_CL_MEM_READ_ONLY, "CL_MEM_READ_ONLY"),
}
_SCALARS = ("integer", "float")


def of_the_call(given: Given, takes_a_scalar: bool = False) -> Fault | None:
    """An error whatever the kernel is. Unless it takes a scalar, it may be given several fields."""
    if given.kind == "handle-as-address" and given.type:
        message = f"a {given.type.spelling} is passed where the address of one belongs"
        return Fault(rules.KIND, message, hint="put & before it")
    if given.kind == "handle-as-svm":
        message = "an OpenCL handle is passed as a pointer to shared virtual memory"
        hint = "setArg takes every pointer for one; give it the handle's size and address"
        return Fault(rules.KIND, message, hint=hint)
    room = given.room if takes_a_scalar else given.room_in_struct or given.room
    if given.size and given.type and room and given.size > room:
        message = f"the call reads {given.size} bytes from {_object(given)}, which has {given.room}"
        return Fault(rules.OVERREAD, message)
    return None


def against_kernel(
    program: Program, kernel: Kernel, index: int, given: Given, handle_size: int
) -> Fault | None:
    """An error with this kernel."""
    if given.kind in ("handle-as-address", "handle-as-svm"):
        return of_the_call(given)
    refused = refusal(kernel, index, given, handle_size, "the call")
    if refused and refused.rule != rules.SIZE:
        # A driver takes a handle's bytes as any value of that size.
        wanted = kernel.arguments[index] if refused.rule == rules.KIND else None
        is_taken = wanted and wanted.kind == "value" and wanted.size == given.size
        return replace(refused, opencl_error=None) if is_taken and given.type else refused
    wanted, held = kernel.arguments[index], given.type and _unwrapped(given.type)
    if wanted.kind != "value" or wanted.type is None or held is None or given.kind != "value":
        return refused
    if wanted.type.kind == "struct" and given.type and given.type.kind == "struct":
        # The first field may be passed alone, through the address of the whole.
        is_whole = given.size in (None, given.type.size) or given.size != wanted.size
        if is_whole and (found := layouts.difference(wanted.type, program.records, given.type)):
            message = f"{named(kernel, index)} is not laid out as {given.type.spelling} is: {found}"
            return Fault(rules.LAYOUT, message, refused.opencl_error if refused else None)
    if refused or not _is_of_other_kind(wanted.type, held):
        return refused
    return Fault(rules.TYPE, f"{named(kernel, index)} {misread(wanted.type, held)}")


def _unfit_image(kernel: Kernel, index: int, given: Given) -> Fault | None:
    wanted = kernel.arguments[index]
    flag, name = _REFUSED_FLAGS.get(wanted.access or "", (0, ""))
    if wanted.kind != "image" or not (given.memory_flags or 0) & flag:
        return None
    message = f"{named(kernel, index)} is {wanted.access}, but {_object(given)} is {name}"
    return Fault(rules.BUFFER_ACCESS, message, "CL_INVALID_ARG_VALUE", "warning")


def _unwrapped(held: HostType) -> HostType:
    """A struct of one field is a wrapper of it, and one of like scalars serves as a vector."""
    while held.kind == "struct" and len(held.fields) == 1:
        held = held.fields[0].type
    lanes = {(field.type.kind, field.type.size) for field in held.fields}
    if held.kind == "struct" and len(lanes) == 1 and held.fields[0].type.kind in _SCALARS:
        return replace(held, kind="array", element=held.fields[0].type)
    return held


def _is_of_other_kind(wanted: Type, given: HostType) -> bool:
    """Integers may be cut up another way, and an array of bytes may hold anything."""
    lane, given_lane = wanted.element or wanted, given.element or given
    if (given.kind == "array" and given_lane.size == 1) or misread(wanted, given) is None:
        return False
    if lane.kind == "float" and lane.size == 2 and given_lane.kind == "integer":
        return False
    return "float" in (lane.kind, given_lane.kind)


def doubts(kernel: Kernel, index: int, given: Given) -> Iterator[Fault]:
    """The warnings for an argument that has no error."""
    wanted, held = kernel.arguments[index], given.type
    if unfit := _unfit_image(kernel, index, given):
        yield unfit
    if wanted.kind != "value" or held is None or given.kind != "value" or not given.size:
        return
    if held.kind in (*_SCALARS, "vector", "pointer") and held.size and given.size < held.size:
        message = f"only {given.size} of the {held.size} bytes of {_object(given)} are passed"
        yield Fault(rules.PART, f"{message} to {named(kernel, index)}", severity="warning")
    elif held.kind in _SCALARS and held.size and given.size > held.size and is_scalar(wanted):
        message = f"{named(kernel, index)} is read from more than one {held.spelling}"
        yield Fault(rules.OVERREAD, message, severity="warning")
    elif varying := next(_varying(held), None):
        message = (
            f"{named(kernel, index)} has {counted(given.size, 'byte')} on every platform, but"
            f" the size of {varying} differs between them"
        )
        hint = "use a type of fixed size, such as cl_long or cl_ulong"
        yield Fault(rules.PLATFORM, message, severity="warning", hint=hint)


def is_read_only(given: Given) -> bool:
    return bool((given.memory_flags or 0) & _CL_MEM_READ_ONLY)


def written_to(kernel: Kernel, index: int, given: Given) -> Fault | None:
    """For a read-only buffer, and a kernel that was read with its `usage`."""
    if kernel.arguments[index].usage not in ("write", "read_write"):
        return None
    message = f"{named(kernel, index)} is written to, but {_object(given)} is CL_MEM_READ_ONLY"
    return Fault(rules.BUFFER_ACCESS, message, severity="warning")


def is_scalar(wanted: Argument) -> bool:
    return wanted.type is not None and wanted.type.kind in _SCALARS


def _varying(held: HostType) -> Iterator[str]:
    if held.varying_name:
        yield held.varying_name
    for field in held.fields if held.kind == "struct" else ():
        yield from (f"{name}, in field '{field.name}'," for name in _varying(field.type))


def against_namesake(
    index: int, structs: Mapping[str, HostStruct], program: Program, kernel: Kernel
) -> Fault | None:
    """A buffer has no type on the host, so the struct in it is looked for by its name."""
    wanted = kernel.arguments[index] if 0 <= index < len(kernel.arguments) else None
    held = wanted.type.element if wanted and wanted.kind == "buffer" and wanted.type else None
    struct = held and namesake(held, program, structs)
    if held and struct and (found := layouts.difference(held, program.records, struct.type)):
        where = f"{struct.location.path}:{struct.location.line}"
        message = (
            f"{named(kernel, index)} points to a struct unlike its namesake at {where}: {found}"
        )
        return Fault(rules.BUFFER_LAYOUT, message, severity="warning")
    return None


def namesake(held: Type, program: Program, structs: Mapping[str, HostStruct]) -> HostStruct | None:
    record = program.records.get(held.record or "")
    if record is None or held.kind != "struct" or record.size is None:
        return None
    names = ((held.record or "").removeprefix("struct "), *record.aliases)
    found = (structs[name] for name in names if name in structs)
    return next((each for each in found if each.type.kind == "struct"), None)


def _object(given: Given) -> str:
    spelling = given.type.spelling if given.type else ""
    if given.kind in ("buffer", "image") and not given.name:
        return f"the {given.kind}"
    return f"'{given.name}' ({spelling})" if given.name else f"one {spelling}"
