"""What the items of a C or C++ array or vector are: lines, whole programs, or sized strings."""

from collections.abc import Sequence

from kargs.strings import recognition
from kargs.strings.parts import Piece, text_of
from kargs.strings.values import Value


def are_lines(items: Sequence[Value], holds_only_strings: bool) -> bool:
    """Whether an array's items make one program together, as the lines of one do."""
    if not any(item.mentions_kernel for item in items) or any(item.items for item in items):
        return False
    if holds_only_strings and any(item.is_choice and not item.mentions_kernel for item in items):
        return True  # An unknown string beside a kernel is most likely its preamble.
    known = (item.flattened() for item in items if not item.is_choice)
    texts = [text_of(parts) for parts in known if any(isinstance(p, Piece) for p in parts)]
    has_cut_head = len(texts) == len(items) and not any(map(recognition.kernels_in, texts))
    return (holds_only_strings and has_cut_head) or recognition.belong_together(texts)


def is_whole_program(value: Value) -> bool:
    if not value.mentions_kernel:
        return False
    kernels = recognition.kernels_in(text_of(value.flattened()))
    return kernels is not None and kernels.is_whole


def without_length(value: Value) -> Value:
    """The C++ bindings take each source with its length, which may have any name."""
    match value.items:
        case [text, length] if not (length.mentions_kernel or _has_text(length)):
            return text
    return value


def _has_text(value: Value) -> bool:
    return any(isinstance(part, Piece) for part in value.flattened())
