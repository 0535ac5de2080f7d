"""Type names that libclang cannot show: those behind `typeof`, an alias template or `using`."""

from collections.abc import Iterator

from kargs.frontend.arguments import subject_of
from kargs.frontend.entry_points import EntryPoint
from kargs.frontend.probes import Prober
from kargs.frozen import replace
from kargs.libclang import cursors, types
from kargs.model import Kernel
from kargs.qualifiers import derive


def with_probed_type_names(
    kernels: list[Kernel], entries: list[EntryPoint], prober: Prober
) -> list[Kernel]:
    """Fill in the pointers' type names that libclang hides, from the type of `*pointer`."""
    questions = {
        (number, index): (entry.cursor, question)
        for number, entry in enumerate(entries)
        for index, question in _questions(entry, kernels[number])
    }
    if not questions:
        return kernels
    _parse_to_keep_alive, answers = prober.ask(list(questions.values()))
    arguments = [list(kernel.arguments) for kernel in kernels]
    for (number, index), answer in zip(questions, answers, strict=True):
        if answer is None:
            continue
        subject = cursors.type_of(cursors.descendants(answer, cursors.UNARY_OPERATOR)[0])
        facts = derive(subject_of("pointer", subject, types.canonical(subject), False))
        argument = arguments[number][index]
        if facts.base_type == argument.base_type:
            arguments[number][index] = replace(argument, type_name=facts.type_name)
    return [replace(k, arguments=tuple(a)) for k, a in zip(kernels, arguments, strict=True)]


def _questions(entry: EntryPoint, kernel: Kernel) -> Iterator[tuple[int, str]]:
    """For each pointer with a hidden type name, its index and a parameter that would show it."""
    for index, argument in enumerate(kernel.arguments):
        if argument.type_name or argument.kind == "pipe":
            continue
        parameter = entry.parameters[index]
        # Another parameter's name would mean something else outside the kernel.
        if all(used.kind != cursors.PARM_DECL for used in cursors.declarations_used(parameter)):
            written = types.spelling(types.unqualified(cursors.type_of(parameter)))
            yield index, f"__typeof__(**(__typeof__({written}) *)0) *p"
