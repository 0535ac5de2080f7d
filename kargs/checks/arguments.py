"""One argument that is given to a kernel, whether by a piglit test or by a line of host code."""

from kargs.calls import Given, HostType
from kargs.checks import argument_rules as rules
from kargs.diagnostics import Severity
from kargs.frozen import Frozen
from kargs.model import Argument, Kernel, Type
from kargs.rules import Rule
from kargs.text import counted

_KINDS = {
    "buffer": "a buffer", "local": "local memory", "value": "a value", "image": "an image",
    "sampler": "a sampler", "pipe": "a pipe", "queue": "a queue", "memory": "a cl_mem",
    "null": "NULL", "svm": "an SVM pointer",
}  # fmt: skip
_ACCEPTED = {
    "buffer": ("buffer", "memory", "svm", "null"), "image": ("image", "memory"),
    "pipe": ("pipe", "memory"), "local": ("null",),
}  # fmt: skip
_INVALID_OBJECT = {
    "value": "CL_INVALID_ARG_VALUE", "sampler": "CL_INVALID_SAMPLER",
    "queue": "CL_INVALID_DEVICE_QUEUE",
}  # fmt: skip


class Fault(Frozen):
    rule: Rule
    message: str
    opencl_error: str | None = None
    severity: Severity = "error"
    hint: str | None = None
    index: int | None = None
    """Of the argument, where the call itself is about none."""


def named(kernel: Kernel, index: int) -> str:
    wanted = kernel.arguments[index]
    declared = " ".join(filter(None, (wanted.type_name, wanted.name)))
    return f"argument {index}{f' ({declared})' if declared else ''} of kernel '{kernel.name}'"


def refusal(kernel: Kernel, index: int, given: Given, handle_size: int, giver: str) -> Fault | None:
    """What the specification has `clSetKernelArg` refuse. `giver` is "the test" or "the call"."""
    if not 0 <= index < len(kernel.arguments):
        count = counted(len(kernel.arguments), "argument")
        message = f"kernel '{kernel.name}' has {count}, so none has index {index}"
        return Fault(rules.INDEX, message, "CL_INVALID_ARG_INDEX")
    wanted = kernel.arguments[index]
    if wanted.kind is None:
        return None
    wanted_size = {"value": wanted.size, "local": None}.get(wanted.kind, handle_size)
    has_wrong_size = None not in (wanted_size, given.size) and given.size != wanted_size
    is_accepted = given.kind is None or given.kind in _ACCEPTED.get(wanted.kind, (wanted.kind,))
    if not is_accepted and not _may_be_a_handle(wanted, given):
        code = _INVALID_OBJECT.get(wanted.kind, "CL_INVALID_MEM_OBJECT")
        if given.kind in ("null", "svm") or wanted.kind == "local":
            code = "CL_INVALID_ARG_VALUE"
        elif has_wrong_size:
            code = "CL_INVALID_ARG_SIZE"
        what = "a pointer to host memory" if given.is_host_address else _KINDS[given.kind or ""]
        message = f"is {_KINDS[wanted.kind]}, but {giver} gives {what}"
        return Fault(rules.KIND, f"{named(kernel, index)} {message}", code)
    if wanted.kind == "local" and given.size == 0:
        fault = f"is local memory, but {giver} gives a size of 0"
    elif not has_wrong_size:
        return None
    elif wanted.kind == "value":
        fault = f"has {counted(wanted_size or 0, 'byte')}, but {giver} gives {_sized(given)}"
    elif given.kind == "null":
        what = given.type.spelling if given.type else f"pointer with a size of {given.size}"
        fault = f"is a buffer, but {giver} gives a null {what}"
    else:
        fault = f"is {_KINDS[wanted.kind]}, whose handle has {handle_size} bytes, but {giver}"
        fault += f" gives a size of {given.size}"
    return Fault(rules.SIZE, f"{named(kernel, index)} {fault}", "CL_INVALID_ARG_SIZE")


def _may_be_a_handle(wanted: Argument, given: Given) -> bool:
    """Some programs keep their handles as other pointers, or as integers that can hold one."""
    if given.kind != "value" or given.type is None or wanted.kind == "local":
        return False
    if given.is_host_address:
        return False
    held = given.type.element or given.type
    while held.kind == "struct" and len(held.fields) == 1:
        held = held.fields[0].type
    is_bytes = given.type.kind == "array" and held.size == 1
    return is_bytes or held.kind in ("pointer", "union") or "intptr_t" in (held.varying_name or "")


def _sized(given: Given) -> str:
    if given.type and given.type.size == given.size:
        return f"{given.type.spelling}, of {given.size}"
    return f"a size of {given.size}"


def misread(held: Type, given: HostType) -> str | None:
    """How the kernel would read a scalar or a vector as one of another kind."""
    lane, given_lane = held.element or held, given.element or given
    if lane.kind not in ("integer", "float") or given_lane.kind not in ("integer", "float"):
        return None
    # Halves are commonly given as their bits.
    if lane.size == given_lane.size and (lane.kind == given_lane.kind or lane.size == 2):
        return None
    return f"is given {given.spelling}, whose bytes it would read as {held}"
