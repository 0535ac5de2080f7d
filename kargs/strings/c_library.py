"""What the well-known functions of C and C++ libraries do to a string, told by their names."""

import re
from collections.abc import Sequence

from kargs.strings.statements import Appended, Expression, ItemOf, Joined, OneOf, filled

_KEEPS_THE_TEXT = re.compile(
    r"(basic_)?string(_view)?|String|QString(Literal)?|QByteArray|\w+_cast|move|strdup|_T|TEXT"
    r"|STRING_CLASS|c_str|str|data|c?begin"
)
_CHANGES_IN_PLACE = re.compile(
    r"(?i)\w*(printf|replace)\w*|insert|erase|prepend|(push|emplace)_front|reverse|transform"
)
_FILLS = re.compile(
    r"(?i)(\w+_|v|str|string)?(format(_to|_?string)?|join(_?(strings|lines))?)"
    r"|substr|substitute|render|arg|accumulate|concat(enate)?"
)
TAKES_A_COUNT = ("string", "string_view", "append", "assign")


def returned_by(name: str, operands: Sequence[Expression]) -> Expression | None:
    """The result of a function that makes a string, and leaves its operands as they are."""
    if _KEEPS_THE_TEXT.fullmatch(name):
        return operands[0]
    if name in ("at", "front", "back"):
        return ItemOf(operands[0])
    if _FILLS.fullmatch(name):
        return filled(f"{name}() fills it in", OneOf(tuple(operands)))
    return None


def stored_by(name: str, operands: Sequence[Expression]) -> Expression | None:
    """What a function that changes its first operand leaves in it."""
    first, rest = operands[0], operands[1:]
    if name in ("strcpy", "strncpy", "assign", "str") and rest:
        return rest[0]
    if _CHANGES_IN_PLACE.fullmatch(name):
        return filled(f"{name}() fills it in", OneOf(tuple(operands)))
    if name in ("push_back", "emplace_back") and rest:
        return Appended(first, rest[0])
    if name in ("append", "strcat", "strncat") and rest:
        return Joined((first, rest[0]))
    if name in ("clear", "resize", "pop_back", "swap"):
        return OneOf((first,))
    return None
