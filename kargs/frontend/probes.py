"""Asking Clang what libclang does not show, by parsing the source again with more declarations."""

import re
from collections.abc import Sequence

from kargs.frontend.parsed import Compilation, Parsed
from kargs.libclang import cursors, locations
from kargs.libclang.handles import Cursor

_PREFIX = "__kargs_probe_"


class Prober:
    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation

    def ask(self, questions: Sequence[tuple[Cursor, str]]) -> tuple[Parsed, list[Cursor | None]]:
        """Declare each parameter in its kernel's scope, and return its cursor in the new parse.

        It is None where the text does not mean at the end of the source what it did at the kernel.
        """
        probes = (_probe(number, *question) for number, question in enumerate(questions))
        text = "".join(probes).encode(errors="surrogateescape")
        parsed = self._compilation.followed_by(text).parse()
        declared = {function.name.decode(): function.cursor for function in parsed.functions}
        parameters: list[Cursor | None] = []
        for number, (kernel, _) in enumerate(questions):
            probe = declared.get(f"{_PREFIX}{number}")
            owner = declared.get(cursors.spelling(kernel))
            if probe is not None and owner is not None and _is_sound(probe, owner):
                parameters.append(cursors.arguments(probe)[0])
            else:
                parameters.append(None)
        return parsed, parameters


def _probe(number: int, kernel: Cursor, parameter: str) -> str:
    parameter = re.sub(r"\btypeof\b", "__typeof__", parameter)  # Clang prints what OpenCL lacks.
    text = f"__attribute__((unused)) void {_PREFIX}{number}({parameter});"
    scope = cursors.parent(kernel)
    while scope.kind != cursors.TRANSLATION_UNIT:
        if scope.kind == cursors.NAMESPACE:
            text = f"namespace {cursors.spelling(scope)} {{ {text} }}"
        scope = cursors.parent(scope)
    # The parameter's macros are expanded already, and a later #define must not touch it.
    names = set(re.findall(r"\b[^\W\d]\w*", text))
    return "".join(f"\n#undef {name}" for name in names) + f"\n{text}\n"


def _is_sound(probe: Cursor, kernel: Cursor) -> bool:
    """In C++, a declaration after the kernel can hide or overload a name that the probe uses."""
    uses = cursors.descendants(
        probe, cursors.DECL_REF_EXPR, cursors.CALL_EXPR, cursors.TYPE_REF, cursors.TEMPLATE_REF
    )
    declarations = (cursors.first_declaration(cursors.referenced(use)) for use in uses)
    end = cursors.location(kernel)
    return not cursors.is_invalid(probe) and not any(
        locations.position(start)[0] and locations.is_before(end, start)
        for start in map(cursors.location, declarations)
    )
