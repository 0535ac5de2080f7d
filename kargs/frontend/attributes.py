"""A kernel's attributes. libclang shows them only as printed text, which Clang then evaluates."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from kargs.errors import BuildError
from kargs.frontend import layouts
from kargs.frontend.parsed import Parsed
from kargs.libclang import cursors, locations, types
from kargs.libclang.handles import Cursor
from kargs.model import Attributes, Diagnostic, built_in_type

Printed = dict[str, list[str]]
"""Each attribute's operands, as text."""

_ATTRIBUTE = rf"__attribute__\(\(({'|'.join(Attributes.__annotations__)})\("
_LITERAL = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_TOKEN = rf"{_LITERAL}|[(),]|<(?<=\w<)|>(?<=\S>)(?<![->]>)"
_PROBE = "__kargs_probe_"


def printed(declarations: Iterable[str]) -> Printed:
    """A definition inherits from its prototypes, but is printed without what it inherits."""
    found: Printed = {}
    for text in declarations:
        own: Printed = {}
        for attribute in re.finditer(_ATTRIBUTE, text):
            own.setdefault(attribute[1], list(_operands(text, attribute.end())))
        found |= own
    return found


def evaluate(
    kernels: Sequence[tuple[Cursor, Printed]], parse_with: Callable[[bytes], Parsed]
) -> list[Attributes]:
    """Take numbers and built-in types as they stand, and ask one more parse for all the rest."""
    probes: list[str] = []
    owners: list[bytes] = []
    pending: list[tuple[list[Any], int]] = []
    results: list[dict[str, list[Any]]] = []
    for cursor, attributes in kernels:
        results.append({})
        for name, operands in attributes.items():
            values = results[-1][name] = [_literal(name, operand) for operand in operands]
            for index, operand in enumerate(operands):
                if values[index] is None:
                    owners.append(cursors.spelling(cursor).encode())
                    pending.append((values, index))
                    probes.append(_probe(cursor, name, operand, len(probes)))
    if probes:
        parsed = parse_with("".join(probes).encode(errors="surrogateescape"))
        answers = _answers(parsed, owners)
        for number, (values, index) in enumerate(pending):
            if number not in answers:
                message = "cannot evaluate a kernel attribute outside its declaration"
                raise BuildError(
                    [Diagnostic("error", "attribute", message, parsed.source.paths[0])]
                )
            values[index] = answers[number]
    return [_attributes(result) for result in results]


def _attributes(values: dict[str, list[Any]]) -> Attributes:
    fields: dict[str, Any] = {
        name: tuple(operands) if len(operands) > 1 else operands[0]
        for name, operands in values.items()
    }
    return Attributes(**fields)


def _operands(text: str, start: int) -> Iterator[str]:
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


def _probe(kernel: Cursor, attribute: str, operand: str, number: int) -> str:
    """A function, declared after the source, whose parameter's type holds the answer."""
    parameter = f"__global char (*p)[{operand}]"
    if attribute == "vec_type_hint":
        parameter = f"__global __typeof__({operand}) *p"
    text = f"__attribute__((unused)) void {_PROBE}{number}({parameter});"
    scope = cursors.parent(kernel)
    while scope.kind != cursors.TRANSLATION_UNIT:
        if scope.kind == cursors.NAMESPACE:
            text = f"namespace {cursors.spelling(scope)} {{ {text} }}"
        scope = cursors.parent(scope)
    # The operand's macros are expanded already, and a later #define must not touch it.
    names = set(re.findall(r"\b[^\W\d]\w*", text))
    return "".join(f"\n#undef {name}" for name in names) + f"\n{text}\n"


def _answers(parsed: Parsed, owners: list[bytes]) -> dict[int, int | str]:
    answers: dict[int, int | str] = {}
    known = layouts.Types(parsed)
    kernels = {function.name: function.cursor for function in parsed.functions}
    for function in parsed.functions:
        number = function.name.decode().removeprefix(_PROBE)
        if number.isdigit() and _is_sound(function.cursor, kernels[owners[int(number)]]):
            parameter = cursors.type_of(cursors.arguments(function.cursor)[0])
            answer = known.describe(types.canonical(parameter), "").element
            if answer and answer.kind == "array" and answer.length:
                answers[int(number)] = answer.length
            elif answer and answer.kind != "array":
                answers[int(number)] = str(answer.element if answer.kind == "enum" else answer)
    return answers


def _is_sound(probe: Cursor, kernel: Cursor) -> bool:
    """In C++, a declaration after the kernel can hide or overload a name that its operand uses."""
    end = cursors.location(kernel)
    starts = (
        cursors.location(cursors.first_declaration(named))
        for named in cursors.declarations_used(probe)
    )
    later = (locations.position(s)[0] and locations.is_before(end, s) for s in starts)
    return not cursors.is_invalid(probe) and not any(later)
