"""A kernel's attributes. libclang shows them only as printed text, which Clang then evaluates."""

import re
from collections.abc import Iterator
from typing import Any

from kargs import rules
from kargs.errors import BuildError
from kargs.frontend.entry_points import EntryPoint
from kargs.frontend.layouts import TypeReader
from kargs.frontend.probes import Prober
from kargs.frozen import replace
from kargs.libclang import cursors, types
from kargs.libclang.handles import Cursor
from kargs.model import Attributes, Kernel, Type, built_in_type

_LITERAL = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_ATTRIBUTE = rf"{_LITERAL}|(?:__attribute__\(\(|\[\[\w+::)(\w+)(\()?"
_TOKEN = rf"{_LITERAL}|[(),]|<(?<=\w<)|>(?<=\S>)(?<![->]>)"

_Question = tuple[int, str]
"""A kernel's identity, and a pointer parameter whose type holds the answer."""


class Operands:
    """The values of attributes' operands. One that is an expression is None until `ask_clang`."""

    def __init__(self) -> None:
        self._questions: dict[_Question, Cursor] = {}
        self._required: set[_Question] = set()
        self._answers: dict[_Question, Type | None] = {}

    def number(self, kernel: Cursor, operand: str, is_required: bool = False) -> int | None:
        if plain := re.fullmatch(r"(\d+)U?L*", operand):
            return int(plain[1])
        # The answer comes as the length of an array, which cannot be 0.
        array = self._pointee(kernel, f"__global char (*p)[({operand}) + 1]", is_required)
        return array.length - 1 if array and array.length else None

    def type_name(self, kernel: Cursor, operand: str) -> str | None:
        if built_in_type(operand):
            return operand
        found = self._pointee(kernel, f"__global __typeof__({operand}) *p", is_required=True)
        return str(found.element if found.kind == "enum" else found) if found else None

    def ask_clang(self, prober: Prober) -> bool:
        """Returns whether there was anything to ask. Raises `BuildError`."""
        if not self._questions:
            return False
        asked = [(kernel, parameter) for (_, parameter), kernel in self._questions.items()]
        parsed, parameters = prober.ask(asked)
        reader = TypeReader(parsed)
        for question, parameter in zip(self._questions, parameters, strict=True):
            if parameter is not None:
                pointer = reader.describe(types.canonical(cursors.type_of(parameter)), "")
                self._answers[question] = pointer.element
            elif question in self._required:
                message = "cannot evaluate a kernel attribute outside its declaration"
                raise BuildError([rules.SIGNATURE.finding(message, parsed.source.paths[0])])
        return True

    def _pointee(self, kernel: Cursor, parameter: str, is_required: bool) -> Type | None:
        question = kernel.identity, parameter
        self._questions[question] = kernel
        if is_required:
            self._required.add(question)
        return self._answers.get(question)


def with_attributes(kernel: Kernel, entry: EntryPoint, operands: Operands) -> Kernel:
    """A definition inherits from its prototypes, but is printed without what it inherits."""
    if not entry.has_attributes:
        return kernel
    written: dict[str, list[str]] = {}
    for declaration in (*entry.prototypes, entry.cursor):
        # Where one declaration repeats an attribute, the first counts.
        written |= reversed(attributes_in(cursors.pretty_printed(declaration)))
    values: dict[str, Any] = {}
    for name, texts in written.items():
        if name == "vec_type_hint":
            values[name] = operands.type_name(entry.cursor, texts[0])
        elif name in Attributes.__annotations__:
            numbers = tuple(operands.number(entry.cursor, each, is_required=True) for each in texts)
            values[name] = numbers if len(numbers) > 1 else numbers[0]
    return replace(kernel, attributes=Attributes(**values))


def attributes_in(declaration: str) -> list[tuple[str, list[str]]]:
    """The name and operands of each attribute that Clang has printed, in order."""
    return [
        (found[1], list(_operands(declaration, found.end())) if found[2] else [])
        for found in re.finditer(_ATTRIBUTE, declaration)
        if found[1]
    ]


def _operands(text: str, start: int) -> Iterator[str]:
    depth = 0
    for token in re.compile(_TOKEN).finditer(text, start):
        if depth == 0 and token[0] in ",)":
            if operand := text[start : token.start()].strip():
                yield operand
            start = token.end()
            if token[0] == ")":
                return
        else:
            depth += (token[0] in "(<") - (token[0] in ")>")
