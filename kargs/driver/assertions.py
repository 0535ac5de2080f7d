"""Static assertions with which a driver's compiler confirms how kargs read a program.

`clGetKernelArgInfo` gives only a type's name. What a typedef stands for, and how a struct is laid
out, are known to the compiler alone.
"""

import re
from collections.abc import Iterator

from kargs.diagnostics import Location
from kargs.frozen import Frozen
from kargs.model import Argument, Field, Program, Type, built_in_type

_NAMED_TYPE = r"((?:struct |union |enum )?\w+)(\*?)"
_LABEL = "kargs assertion"
# The file name tells an error in the assertions from one in the source. A warning about them would
# reach the user, or fail a build under -Werror.
_START = f"""

#ifdef __has_builtin
#line 1 "{_LABEL}s"
#pragma clang diagnostic ignored "-Weverything"\
"""


class Claim(Frozen):
    meaning: str
    location: Location | None


class Assertions(Frozen):
    text: bytes = b""
    """To go after the source."""
    claims: tuple[Claim, ...] = ()
    skips_a_field: bool = False

    def failed_in(self, log: str) -> Claim | None:
        """The first that a build log names."""
        found = re.search(rf"{_LABEL} (\d+)", log)
        return self.claims[int(found[1])] if found else None


def are_named_in(log: str) -> bool:
    """Whether a build log has anything to say about the assertions."""
    return _LABEL in log


def covers(program: Program) -> bool:
    """Whether a driver's type names and these assertions leave no argument's type open."""

    def is_covered(argument: Argument) -> bool:
        if argument.kind in ("image", "pipe"):  # No assertion sees through a typedef of these.
            return argument.type_name == argument.base_type
        return bool(re.fullmatch(_NAMED_TYPE, argument.type_name or ""))

    is_cxx = "++" in str(program.build.language)
    return not is_cxx and all(is_covered(each) for kernel in program for each in kernel.arguments)


def assertions_of(program: Program, macros: set[str]) -> Assertions:
    """They are OpenCL C, and use Clang's built-ins. Any other compiler passes over them.

    `macros` are the names that the source defines.
    """
    writer = _Writer(program, macros)
    for kernel in program:
        for argument in kernel.arguments:
            named = re.fullmatch(_NAMED_TYPE, argument.type_name or "")
            if not named or built_in_type(named[1]):
                continue  # The driver's name for it says all.
            found, value = argument.type, f"(*({named[1]} *)0)"
            if argument.kind in ("buffer", "local"):
                found = found and found.element
                value = value if named[2] else f"(*{value})"
            if found and argument.kind in ("buffer", "local", "value"):
                writer.add(value, found, f"'{named[1]}'", argument.location)
    return writer.finish()


class _Writer:
    def __init__(self, program: Program, macros: set[str]) -> None:
        self._records, self._macros = program.records, macros
        self._skips_a_field = False
        self._lines: list[str] = []
        self._claims: list[Claim] = []
        self._conditions: set[str] = set()
        self._typedefs: dict[str, str] = {}
        self._waiting: list[str] = []

    def add(self, value: str, found: Type, subject: str, place: Location | None) -> None:
        """`value` is an expression that should have this type."""
        if found.size:
            meaning = f"{subject} has {found.size} bytes"
            self._assert(f"sizeof({value}) == {found.size}", meaning, place)
        if found.kind == "array" and found.element:
            self.add(f"{value}[0]", found.element, f"an element of {subject}", place)
        elif found.record and found.size:
            if found.record not in self._typedefs:
                self._typedefs[found.record] = name = f"__kargs_record_{len(self._typedefs)}"
                self._lines.append(f"typedef __typeof__({value}) {name};")
                self._waiting.append(found.record)
            self._assert(
                _has_type(value, self._typedefs[found.record]), f"{subject} is '{found}'", place
            )
        elif built_in_type(found.name or ""):
            self._assert(_has_type(value, str(found)), f"{subject} is '{found}'", place)

    def finish(self) -> Assertions:
        while self._waiting:
            self._add_record(self._waiting.pop())
        if not self._lines:
            return Assertions()
        text = "\n".join([_START, *self._lines, "#endif\n"]).encode(errors="surrogateescape")
        return Assertions(text, tuple(self._claims), self._skips_a_field)

    def _add_record(self, key: str) -> None:
        record, typedef = self._records[key], self._typedefs[key]
        for name, number in record.enumerators:
            condition = f"(unsigned long){name} == {number % 2**64}UL"
            self._assert(condition, f"'{name}' is {number}", record.location)
        for offset, field in self._named_fields(key, 0):
            if field.name in self._macros:  # After the source, the name may mean something else.
                self._skips_a_field = True
                continue
            subject = f"field '{field.name}' of '{key}'"
            condition = f"__builtin_offsetof({typedef}, {field.name}) == {offset}"
            self._assert(condition, f"{subject} is at offset {offset}", field.location)
            self.add(f"(({typedef} *)0)->{field.name}", field.type, subject, field.location)

    def _named_fields(self, key: str, start: int) -> Iterator[tuple[int, Field]]:
        """Those of anonymous members too, each with its offset in the outermost record."""
        for field in self._records[key].fields:
            if field.name and not field.bits:
                yield start + field.offset, field
            elif not field.name and field.type.record in self._records:
                yield from self._named_fields(str(field.type.record), start + field.offset)

    def _assert(self, condition: str, meaning: str, place: Location | None) -> None:
        if condition not in self._conditions:
            self._conditions.add(condition)
            self._lines.append(f'_Static_assert({condition}, "{_LABEL} {len(self._claims)}");')
            self._claims.append(Claim(meaning, place))


def _has_type(value: str, name: str) -> str:
    """To the compiler `signed char` is not `char`, but to a host it is."""
    spellings = ("char", "signed char") if name == "char" else (name,)
    return " + ".join(
        f"__builtin_types_compatible_p(__typeof__({value}), {each})" for each in spellings
    )
