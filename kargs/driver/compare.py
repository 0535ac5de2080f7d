"""A driver's answers about one kernel, against ours."""

from collections.abc import Callable, Iterator

from kargs import arg_info, queries
from kargs.arg_info import Query, Reply, Status
from kargs.driver import rules
from kargs.driver.spelling import same_name, same_type
from kargs.frozen import Frozen
from kargs.model import Kernel
from kargs.rules import Rule

Ask = Callable[[int, int, int | None], Reply]
"""A driver's `clGetKernelArgInfo` for one kernel: an index, a query and a buffer's size."""

_RULE_OF_QUERY = {
    Query.ADDRESS_QUALIFIER: rules.ADDRESS_QUALIFIER,
    Query.ACCESS_QUALIFIER: rules.ACCESS_QUALIFIER,
    Query.TYPE_NAME: rules.TYPE_NAME,
    Query.TYPE_QUALIFIER: rules.TYPE_QUALIFIER,
    Query.NAME: rules.NAME,
}
_ROOM = 4096


class Difference(Frozen):
    rule: Rule
    position: int
    query: Query
    theirs: str
    ours: str

    def __str__(self) -> str:
        query = f"CL_KERNEL_ARG_{self.query.name}"
        if self.rule == rules.SPELLING:
            return f"the driver spells {query} {self.theirs}, and Clang {self.ours}"
        return f"for {query} the driver gives {self.theirs}, but should give {self.ours}"


def differences(
    kernel: Kernel, ask: Ask, status_name: Callable[[int], str]
) -> Iterator[Difference]:
    for position in range(len(kernel.arguments)):
        for query in Query:
            for rule, theirs, ours in _compare(kernel, position, query, ask, status_name):
                yield Difference(rule, position, query, theirs, ours)
                if ask(position, query, None).status == Status.KERNEL_ARG_INFO_NOT_AVAILABLE:
                    return  # Every other query would get the same answer.


def _compare(
    kernel: Kernel, position: int, query: Query, ask: Ask, status_name: Callable[[int], str]
) -> Iterator[tuple[Rule, str, str]]:
    ours = kernel.get_arg_info(position, query)
    sizing = ask(position, query, None)
    roomy = ask(position, query, len(arg_info.encode(query, ours)) + _ROOM)
    if status := sizing.status or roomy.status:
        yield rules.REPLY_STATUS, status_name(status), _in_words(query, ours)
        return
    theirs = arg_info.decode(query, roomy.value)
    if theirs != ours:
        same = same_type if query is Query.TYPE_NAME else same_name
        alike = isinstance(theirs, str) and same(kernel.arguments[position], theirs)
        rule = rules.SPELLING if alike else _RULE_OF_QUERY[query]
        yield rule, _in_words(query, theirs), _in_words(query, ours)
    # Sizes are held to the driver's own answer, so that one fault is one finding.
    value = arg_info.encode(query, theirs)
    size, exact = len(value), ask(position, query, len(value))
    if exact.status:
        yield (
            rules.REPLY_SIZE,
            f"{status_name(exact.status)} with a buffer of {size} bytes",
            "success",
        )
    elif wrong := [reply.size for reply in (sizing, roomy, exact) if reply.size != size]:
        yield (
            rules.REPLY_SIZE,
            "no size" if wrong[0] is None else f"a size of {wrong[0]}",
            str(size),
        )
    elif exact.value != value:
        yield rules.REPLY_SIZE, f"the bytes {exact.value.hex(' ')}", value.hex(" ")


def _in_words(query: Query, answer: int | str) -> str:
    if isinstance(answer, str):
        return f"'{answer}'"
    if query is Query.TYPE_QUALIFIER:
        known = queries.TYPE_QUALIFIERS
        words = [word for word, bit in known.items() if answer & bit]
        other = answer & ~sum(known.values())
        return " ".join(words + [hex(other)] * bool(other)) or "none"
    names = queries.ADDRESS_QUALIFIERS | queries.ACCESS_QUALIFIERS
    return next((name for name, number in names.items() if number == answer), hex(answer))
