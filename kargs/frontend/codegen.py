"""What a declaration says that changes its LLVM IR, and nothing that a host sees.

These attributes are only hints, so one is left out if the value of an operand is not known.
"""

import re
from collections.abc import Callable
from functools import partial

from kargs.codegen import AMDGPU_ATTRIBUTES, ArgumentCodegen, KernelCodegen, Visibility
from kargs.frontend.attributes import Operands, attributes_in
from kargs.frontend.entry_points import EntryPoint
from kargs.frozen import replace
from kargs.libclang import cursors, types
from kargs.libclang.handles import Cursor
from kargs.model import Kernel

Evaluate = Callable[[str], int | None]


def with_codegen(kernel: Kernel, entry: EntryPoint, operands: Operands) -> Kernel:
    """The kernel, with its own `codegen` and that of its arguments."""
    pointers = {
        index: entry.parameters[index]
        for index, argument in enumerate(kernel.arguments)
        if argument.kind in ("buffer", "local")
    }
    is_plain = not (entry.has_attributes or entry.has_visibility)
    if is_plain and not any(map(_may_have_codegen, pointers.values())):
        return kernel
    evaluate = partial(operands.number, entry.cursor)
    declarations = (*entry.prototypes, entry.cursor) if entry.has_attributes else ()
    own = [each for function in declarations for each in _own_attributes(function)]
    nonnull = [positions for name, positions in own if name == "nonnull"]
    earlier = [cursors.arguments(each) for each in entry.prototypes]
    arguments = list(kernel.arguments)
    for index, parameter in pointers.items():
        in_prototypes = [each[index] for each in earlier if index < len(each)]
        found = _of_pointer(parameter, in_prototypes, evaluate)
        # Without operands, a function's `nonnull` is about all its pointers.
        if any(not positions or str(index + 1) in positions for positions in nonnull):
            found = replace(found, nonnull=True)
        if found != ArgumentCodegen():
            arguments[index] = replace(arguments[index], codegen=found)
    # Clang does not print the attribute that a pragma gives.
    visibility = cursors.visibility(entry.cursor) if entry.has_visibility else None
    codegen = _of_kernel(dict(own), visibility, evaluate)
    return replace(kernel, arguments=tuple(arguments), codegen=codegen)


def _may_have_codegen(parameter: Cursor) -> bool:
    """A cheap test, which nearly every parameter fails."""
    return cursors.has_attributes(parameter) or cursors.type_of(parameter).kind != types.POINTER


def _of_pointer(
    parameter: Cursor, in_prototypes: list[Cursor], evaluate: Evaluate
) -> ArgumentCodegen:
    """A parameter inherits `nonnull` and `noescape` from its prototypes, but not `align_value`."""
    written, own = cursors.type_of(parameter), _attributes(parameter)
    names = set(own).union(*map(_attributes, in_prototypes))
    alignment = own.get("align_value")
    if not alignment and written.kind == types.TYPEDEF:  # Clang looks through only one typedef.
        alignment = _attributes(types.declaration(written)).get("align_value")
    canonical = types.canonical(written)
    is_static = canonical.kind == types.CONSTANTARRAY and re.search(
        r"\[[\w ]*\bstatic\b", types.spelling(canonical)
    )
    return ArgumentCodegen(
        align_value=evaluate(alignment[0]) if alignment else None,
        nonnull="nonnull" in names,
        noescape="noescape" in names,
        restrict=canonical.kind in types.REFERENCES and types.is_restrict(canonical),
        static_length=types.length(canonical) if is_static else None,
    )


def _of_kernel(
    own: dict[str, list[str]], visibility: Visibility | None, evaluate: Evaluate
) -> KernelCodegen | None:
    amdgpu = []
    for name, name_in_llvm in AMDGPU_ATTRIBUTES.items():
        numbers = [evaluate(operand) for operand in own.get(name, ())]
        if numbers and None not in numbers:
            if name == "amdgpu_max_num_work_groups":
                numbers = [*numbers, 1, 1][:3]
            # A first operand of 0 turns the attribute off, and a second of 0 sets no limit.
            value = ",".join(str(number) for number in numbers if number and numbers[0])
            amdgpu.append((name_in_llvm, value))
    found = KernelCodegen("weak" in own, visibility, tuple(amdgpu))
    return None if found == KernelCodegen() else found


def _attributes(declaration: Cursor) -> dict[str, list[str]]:
    if not cursors.has_attributes(declaration):
        return {}
    return dict(attributes_in(cursors.pretty_printed(declaration)))


def _own_attributes(function: Cursor) -> list[tuple[str, list[str]]]:
    """Without those of its parameters."""
    text = cursors.pretty_printed(function)
    for parameter in filter(cursors.has_attributes, cursors.arguments(function)):
        text = text.replace(cursors.pretty_printed(parameter), "", 1)
    return attributes_in(text)
