"""Whether another file's function, when it is given a kernel, returns that kernel reworked."""

import re

from kargs.strings.statements import Statement
from kargs.strings.values import Call

_GIVES_NO_SOURCE = re.compile(
    r"(?i)build|compile|program|run|exec|launch|test|check|verify|write|save|dump|register"
    r"|hash|digest|md5|sha\d|crc|(len|size|key)$|count|split|partition|^(id|type|isinstance|set|enumerate|zip)$"
)
"""In the name of a function that is given a kernel, a sign that it does not return that kernel."""


def is_used_as_source(call: Call, statement: Statement) -> bool:
    """Whether the result of a call is, going by its use, its type, or else the function's name."""
    if statement.builds:
        return True
    if statement.is_text is not None:
        return statement.is_text
    if not statement.target or _GIVES_NO_SOURCE.search(call.function):
        return False
    if re.search("(?i)build|compile", statement.callee or ""):
        return True
    return call.takes_kernel_first and not call.function[:1].isupper()  # That would be a class.
