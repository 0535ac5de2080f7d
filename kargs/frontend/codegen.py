"""What a declaration says that changes its LLVM IR, and nothing that a host sees."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from kargs.codegen import AMDGPU_ATTRIBUTES, ArgumentCodegen, KernelCodegen, Visibility
from kargs.frontend import attributes
from kargs.frontend.probes import Prober
from kargs.frozen import Frozen, replace
from kargs.libclang import cursors, types
from kargs.libclang.handles import Cursor
from kargs.model import Argument, Kernel

_ATTRIBUTE = r"(?:__attribute__\(\(|\[\[\w+::)(\w+)(\()?"
Evaluate = Callable[[Sequence[str]], list[int]]
"""Gives the values of constant expressions, or none if they are not known."""


class Declarations(Frozen):
    cursors: list[Cursor]
    """A kernel's prototypes, and then its definition."""
    has_attributes: bool
    """Whether it has any beside `kernel`."""
    has_visibility: bool
    """Whether the source may have set its visibility."""


def annotated(kernels: list[Kernel], declared: list[Declarations], prober: Prober) -> list[Kernel]:
    """The kernels, with the `codegen` of each and of its arguments.

    A first pass collects the operands that are not plain numbers, so that one parse evaluates all.
    """
    values = _Values()

    def annotate_all() -> list[Kernel]:
        return [_annotated(*pair, values) for pair in zip(kernels, declared, strict=True)]

    first_pass = annotate_all()
    return annotate_all() if values.ask_clang(prober) else first_pass


class _Values:
    """The values of attributes' operands. Those that are expressions wait for `ask_clang`."""

    def __init__(self) -> None:
        self._questions: dict[tuple[int, str], Cursor] = {}
        self._answers: dict[tuple[int, str], int] = {}

    def of(self, kernel: Cursor, operands: Sequence[str]) -> list[int]:
        """Empty if a value is not known. The attribute, which is only a hint, is then left out."""
        numbers = []
        for operand in operands:
            key = kernel.identity, operand
            if operand.isdecimal():
                numbers.append(int(operand))
            elif key in self._answers:
                numbers.append(self._answers[key])
            else:
                self._questions[key] = kernel
        return numbers if len(numbers) == len(operands) else []

    def ask_clang(self, prober: Prober) -> bool:
        """Returns whether there was anything to ask."""
        if not self._questions:
            return False
        # The answer comes as the length of an array, which cannot be 0.
        questions = [
            (kernel, f"__global char (*p)[({operand}) + 1]")
            for (_, operand), kernel in self._questions.items()
        ]
        _parsed, parameters = prober.ask(questions)  # The cursors live only as long as the parse.
        for key, parameter in zip(self._questions, parameters, strict=True):
            if parameter is not None:
                array = types.pointee(types.canonical(cursors.type_of(parameter)))
                if length := types.length(array):
                    self._answers[key] = length - 1
        return True


def _annotated(kernel: Kernel, declared: Declarations, values: _Values) -> Kernel:
    declarations, has_attributes = declared.cursors, declared.has_attributes
    parameters = cursors.arguments(declarations[-1])
    pairs = zip(parameters, kernel.arguments, strict=True)
    pointers = (parameter for parameter, argument in pairs if _is_pointer(argument))
    if not (has_attributes or declared.has_visibility or any(map(_may_have_codegen, pointers))):
        return kernel
    evaluate = partial(values.of, declarations[-1])
    own = _attributes(*map(_without_parameters, declarations)) if has_attributes else {}
    earlier = [cursors.arguments(each) for each in declarations[:-1]]
    arguments = list(kernel.arguments)
    for index, argument in enumerate(arguments):
        if _is_pointer(argument):
            in_prototypes = [each[index] for each in earlier if index < len(each)]
            found = _of_pointer(parameters[index], in_prototypes, evaluate)
            # Without operands, a function's `nonnull` is about all its pointers.
            if "nonnull" in own and {"", str(index + 1)} & set(own["nonnull"]):
                found = replace(found, nonnull=True)
            if found != ArgumentCodegen():
                arguments[index] = replace(argument, codegen=found)
    # Clang does not print the attribute that a pragma gives.
    visibility = cursors.visibility(declarations[-1]) if declared.has_visibility else None
    codegen = _of_kernel(own, visibility, evaluate)
    return replace(kernel, arguments=tuple(arguments), codegen=codegen)


def llvm_name(kernel: Cursor) -> str:
    """`overloadable` and `asm` change a name. libclang also adds the `_` of Apple's linker."""
    mangled = cursors.mangled_name(kernel)
    has_prefix = mangled == f"_{cursors.spelling(kernel)}" or mangled.startswith("__Z")
    return mangled[1:] if has_prefix and " asm(" not in cursors.pretty_printed(kernel) else mangled


def _is_pointer(argument: Argument) -> bool:
    return argument.kind == "buffer" or argument.kind == "local"


def _may_have_codegen(parameter: Cursor) -> bool:
    """A cheap test, which nearly every parameter fails."""
    return cursors.has_attributes(parameter) or cursors.type_of(parameter).kind != types.POINTER


def _of_pointer(
    parameter: Cursor, in_prototypes: list[Cursor], evaluate: Evaluate
) -> ArgumentCodegen:
    """A parameter inherits `nonnull` and `noescape` from its prototypes, but not `align_value`."""
    written = cursors.type_of(parameter)
    printed = [cursors.pretty_printed(each) for each in (*in_prototypes, parameter)]
    inherited = _attributes(*printed)
    alignment = _attributes(printed[-1]).get("align_value")
    if not alignment and written.kind == types.TYPEDEF:  # Clang looks through only one typedef.
        typedef = cursors.pretty_printed(types.declaration(written))
        alignment = _attributes(typedef).get("align_value")
    canonical = types.canonical(written)
    is_static = canonical.kind == types.CONSTANTARRAY and re.search(
        r"\[[\w ]*\bstatic\b", types.spelling(canonical)
    )
    return ArgumentCodegen(
        align_value=next(iter(evaluate(alignment or [])), None),
        nonnull="nonnull" in inherited,
        noescape="noescape" in inherited,
        restrict=canonical.kind in types.REFERENCES and types.is_restrict(canonical),
        static_length=types.length(canonical) if is_static else None,
    )


def _of_kernel(
    own: attributes.Printed, visibility: Visibility | None, evaluate: Evaluate
) -> KernelCodegen | None:
    amdgpu = []
    for name, name_in_llvm in AMDGPU_ATTRIBUTES.items():
        if numbers := evaluate([operand for operand in own.get(name, ()) if operand]):
            if name == "amdgpu_max_num_work_groups":
                numbers = [*numbers, 1, 1][:3]
            # A first operand of 0 turns the attribute off, and a second of 0 sets no limit.
            value = ",".join(str(number) for number in numbers if number and numbers[0])
            amdgpu.append((name_in_llvm, value))
    found = KernelCodegen("weak" in own, visibility, tuple(amdgpu))
    return None if found == KernelCodegen() else found


def _attributes(*declarations: str) -> attributes.Printed:
    """An attribute that is repeated has all the operands. One with none has an empty one."""
    found: attributes.Printed = {}
    for text in declarations:
        for attribute in re.finditer(_ATTRIBUTE, text):
            operands = attributes.split_operands(text, attribute.end()) if attribute[2] else [""]
            earlier = found.get(attribute[1], []) if attribute[1] == "nonnull" else []
            found[attribute[1]] = [*earlier, *operands]
    return found


def _without_parameters(function: Cursor) -> str:
    text = cursors.pretty_printed(function)
    for parameter in filter(cursors.has_attributes, cursors.arguments(function)):
        text = text.replace(cursors.pretty_printed(parameter), "", 1)
    return text
