"""A driver's answers about one kernel, against ours."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from kargs import arg_info, queries
from kargs.arg_info import Query, Reply, Status
from kargs.driver.spelling import same_name, same_type
from kargs.model import Kernel, Severity

Ask = Callable[[int, int, int | None], Reply]
"""A driver's `clGetKernelArgInfo` for one kernel: an index, a query and a buffer's size."""

RULES = {
    "address-qualifier": "The address space is the declared one: global for images and pipes, "
    "private for values.",
    "access-qualifier": "An image or pipe has its declared access, through any typedef, or else "
    "read_only. Other arguments have none.",
    "type-name": "The type name means the declared type.",
    "type-qualifier": "const and volatile are those of the type pointed to, constant pointers are "
    "const, restrict is the pointer's, and values have none.",
    "name": "The name is the declared one.",
    "spelling": "A name means the same as Clang's, but is spelled otherwise.",
    "reply-size": "The size returned is 4 for a cl_uint, 8 for a cl_bitfield, and a string's "
    "length with its NUL. A buffer of that size is enough.",
    "reply-status": "A valid query succeeds after a build with -cl-kernel-arg-info.",
}
_ROOM = 4096


class Difference(NamedTuple):
    rule: str
    position: int
    query: Query
    theirs: str
    ours: str

    @property
    def severity(self) -> Severity:
        return "note" if self.rule == "spelling" else "error"

    def __str__(self) -> str:
        query = f"CL_KERNEL_ARG_{self.query.name}"
        if self.rule == "spelling":
            return f"the driver spells {query} {self.theirs}, and Clang {self.ours}"
        return f"for {query} the driver gives {self.theirs}, but should give {self.ours}"


def differences(
    kernel: Kernel, ask: Ask, status_name: Callable[[int], str]
) -> Iterator[Difference]:
    for position in range(len(kernel.arguments)):
        for query in Query:
            for rule, theirs, ours in _compare(kernel, position, query, ask, status_name):
                yield Difference(rule, position, query, theirs, ours)
                if theirs == f"CL_{Status.KERNEL_ARG_INFO_NOT_AVAILABLE.name}":
                    return  # as it would be for every other query


def _compare(
    kernel: Kernel, position: int, query: Query, ask: Ask, status_name: Callable[[int], str]
) -> Iterator[tuple[str, str, str]]:
    ours = kernel.get_arg_info(position, query)
    sizing = ask(position, query, None)
    roomy = ask(position, query, len(arg_info.encode(query, ours)) + _ROOM)
    if status := sizing.status or roomy.status:
        yield "reply-status", status_name(status), _shown(query, ours)
        return
    theirs = arg_info.decode(query, roomy.value)
    if theirs != ours:
        same = same_type if query is Query.TYPE_NAME else same_name
        alike = isinstance(theirs, str) and same(kernel.arguments[position], theirs)
        rule = "spelling" if alike else query.name.lower().replace("_", "-")
        yield rule, _shown(query, theirs), _shown(query, ours)
    # Sizes are held to the driver's own answer, so that one fault is one finding.
    value = arg_info.encode(query, theirs)
    size, exact = len(value), ask(position, query, len(value))
    if exact.status:
        yield "reply-size", f"{status_name(exact.status)} with a buffer of {size} bytes", "success"
    elif wrong := [reply.size for reply in (sizing, roomy, exact) if reply.size != size]:
        yield "reply-size", "no size" if wrong[0] is None else f"a size of {wrong[0]}", str(size)
    elif exact.value != value:
        yield "reply-size", f"the bytes {exact.value.hex(' ')}", value.hex(" ")


def _shown(query: Query, answer: int | str) -> str:
    if isinstance(answer, str):
        return f"'{answer}'"
    if query is Query.TYPE_QUALIFIER:
        known = queries.TYPE_QUALIFIERS
        words = [word for word, bit in known.items() if answer & bit]
        other = answer & ~sum(known.values())
        return " ".join(words + [hex(other)] * bool(other)) or "none"
    names = queries.ADDRESS_QUALIFIERS | queries.ACCESS_QUALIFIERS
    return next((name for name, number in names.items() if number == answer), hex(answer))
