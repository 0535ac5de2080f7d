"""What the parameters of a host function mean: OpenCL's own, and those that the settings name."""

import re
from collections.abc import Mapping

from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.text import did_you_mean

ROLES = (
    "_", "program", "name", "result", "kernel", "index", "size", "pointer", "object", "svm",
    "dimensions", "offset", "global", "local",
)  # fmt: skip
_VALUES = {"pointer", "object", "svm"}


class Wrapper(Frozen):
    """Each parameter has one of `ROLES`. docs/host.md says what they mean."""

    parameters: tuple[str, ...]
    repeated: tuple[str, ...] = ()
    """The roles of a variadic function's further arguments, in groups of one kernel argument."""
    launches: bool = False


OPENCL_FUNCTIONS: Mapping[str, Wrapper] = {
    "clCreateKernel": Wrapper(("program", "name", "_")),
    "clSetKernelArg": Wrapper(("kernel", "index", "size", "pointer")),
    "clSetKernelArgSVMPointer": Wrapper(("kernel", "index", "svm")),
    "clSetKernelArgSVMPointerARM": Wrapper(("kernel", "index", "svm")),
    "clSetKernelArgMemPointerINTEL": Wrapper(("kernel", "index", "svm")),
    "clSetKernelArgDevicePointerEXT": Wrapper(("kernel", "index", "svm")),
    "clEnqueueNDRangeKernel": Wrapper(
        ("_", "kernel", "dimensions", "offset", "global", "local", "_", "_", "_"), launches=True
    ),
    "clEnqueueTask": Wrapper(("_", "kernel", "_", "_", "_"), launches=True),
}


def parse_wrapper(name: str, description: object) -> Wrapper:
    """From text such as `launch(_, kernel, [size, pointer]...)`."""
    form = r"\s*(create|set|launch)\s*\(([\w\s,]*?)(?:\[([\w\s,]+)\]\s*\.\.\.)?\s*\)\s*"
    found = re.fullmatch(form, description) if isinstance(description, str) else None
    if not found:
        raise UsageError(
            f"the wrapper '{name}' needs a text such as \"set(kernel, index, size, pointer)\""
        )
    if not re.fullmatch(r"(\w+::)*(\w+|operator\W+)", name):
        raise UsageError(f"the wrapper '{name}' must be named as FUNCTION or CLASS::METHOD")
    action = found[1]
    parameters, repeated = (tuple(re.findall(r"\w+", text or "")) for text in found.groups()[1:])
    roles = {*parameters, *repeated}
    for role in sorted(roles.difference(ROLES)):
        cure = did_you_mean(role, ROLES) or f"; use {', '.join(ROLES)}"
        raise UsageError(f"the wrapper '{name}' has the unknown role '{role}'{cure}")
    if action == "create" and "name" not in roles:
        raise UsageError(f"the wrapper '{name}' needs a 'name'")
    if action != "create" and roles.isdisjoint(("kernel", "name")):
        raise UsageError(f"the wrapper '{name}' needs a 'kernel' or a 'name'")
    if (action == "set" or repeated) and _VALUES.isdisjoint(repeated or parameters):
        raise UsageError(f"the wrapper '{name}' needs a 'pointer', an 'object' or an 'svm'")
    if action == "set" and not repeated and "index" not in roles:
        raise UsageError(f"the wrapper '{name}' needs an 'index'")
    for role in sorted(roles - {"_"}):
        if (*parameters, *repeated).count(role) > 1:
            raise UsageError(f"the wrapper '{name}' has the role '{role}' twice")
        if (action == "create") != (role == "result") and role not in ("name", "program"):
            raise UsageError(f"the wrapper '{name}' cannot have the role '{role}' in {action}()")
        if role in repeated and role not in (*_VALUES, "index", "size"):
            raise UsageError(f"the wrapper '{name}' cannot repeat the role '{role}'")
    return Wrapper(parameters, repeated, launches=action == "launch")
