"""A kernel's attributes. libclang shows them only as printed text, which Clang then evaluates."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kargs import rules
from kargs.errors import BuildError
from kargs.frontend.layouts import TypeReader
from kargs.frontend.probes import Prober
from kargs.libclang import cursors, types
from kargs.libclang.handles import Cursor
from kargs.model import Attributes, built_in_type

Printed = dict[str, list[str]]
"""Each attribute's operands, as text."""

_ATTRIBUTE = rf"__attribute__\(\(({'|'.join(Attributes.__annotations__)})\("
_LITERAL = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_TOKEN = rf"{_LITERAL}|[(),]|<(?<=\w<)|>(?<=\S>)(?<![->]>)"


def printed(declarations: Iterable[str]) -> Printed:
    """A definition inherits from its prototypes, but is printed without what it inherits."""
    found: Printed = {}
    for text in declarations:
        own: Printed = {}
        for attribute in re.finditer(_ATTRIBUTE, text):
            own.setdefault(attribute[1], list(split_operands(text, attribute.end())))
        found |= own
    return found


def evaluate(kernels: Sequence[tuple[Cursor, Printed]], prober: Prober) -> list[Attributes]:
    """Numbers and built-in types are taken as they stand. One probing parse answers the rest."""
    unknown = [
        (kernel, name, operand)
        for kernel, attributes in kernels
        for name, operands in attributes.items()
        for operand in operands
        if _literal(name, operand) is None
    ]
    answers = _evaluated(unknown, prober)  # It parses only when it is first asked.

    def value(name: str, operands: list[str]) -> object:
        literals = [_literal(name, operand) for operand in operands]
        values = tuple(next(answers) if each is None else each for each in literals)
        return values if len(values) > 1 else values[0]

    results = []
    for _, attributes in kernels:
        fields: dict[str, Any] = {name: value(name, each) for name, each in attributes.items()}
        results.append(Attributes(**fields))
    return results


def _evaluated(operands: list[tuple[Cursor, str, str]], prober: Prober) -> Iterator[int | str]:
    """Each operand's value, read from the type of a parameter that is declared with it."""
    questions = [(kernel, _parameter(name, operand)) for kernel, name, operand in operands]
    parsed, parameters = prober.ask(questions)
    reader = TypeReader(parsed)
    for parameter in parameters:
        answer = None
        if parameter is not None:
            answer = reader.describe(types.canonical(cursors.type_of(parameter)), "").element
        if answer and answer.kind != "array":
            yield str(answer.element if answer.kind == "enum" else answer)
        elif answer and answer.length:
            yield answer.length
        else:
            message = "cannot evaluate a kernel attribute outside its declaration"
            raise BuildError([rules.SIGNATURE.finding(message, parsed.source.paths[0])])


def _parameter(attribute: str, operand: str) -> str:
    if attribute == "vec_type_hint":
        return f"__global __typeof__({operand}) *p"
    return f"__global char (*p)[{operand}]"


def split_operands(text: str, start: int) -> Iterator[str]:
    depth = 0
    for token in re.compile(_TOKEN).finditer(text, start):
        if depth == 0 and token[0] in ",)":
            yield text[start : token.start()].strip()
            start = token.end()
            if token[0] == ")":
                return
        else:
            depth += (token[0] in "(<") - (token[0] in ")>")


def _literal(attribute: str, operand: str) -> int | str | None:
    if attribute == "vec_type_hint":
        return operand if built_in_type(operand) else None
    number = re.fullmatch(r"(\d+)U?L*", operand)
    return int(number[1]) if number else None
