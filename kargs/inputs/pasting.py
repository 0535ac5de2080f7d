"""Whether a name that a text never spells could still be made there, by `##`."""

import os
import re

from kargs.inputs.c_text import COMMENT, LITERAL

_DEFINITION = rb"#[ \t]*define[ \t]+\w+(\([^)]*\))?((?:/\*(?s:.*?)\*/|[^\r\n])*)"
_MOST_LETTERS_PASTED = 3


def may_be_pasted(name: str, text: bytes) -> bool:
    """Whether `##` could make the name out of the text's words, and of numbers.

    Most texts have every letter as a word, so only a few pieces may be single letters.
    """
    whole = os.fsencode(name)
    if not any(re.fullmatch(pattern, whole) for pattern in _pastes(text)):
        return False
    words = set(re.findall(rb"\b[%s]+\b" % re.escape(whole), text))
    fewest_letters = {0: 0}  # For each length of the name's start that can be made.
    for end in range(1, len(whole) + 1):
        pieces = ((whole[start:end], letters) for start, letters in fewest_letters.items())
        counts = [
            letters + (len(piece) == 1 and piece.isalpha())
            for piece, letters in pieces
            if (piece in words or piece.isdigit()) and piece != whole
        ]
        if counts and min(counts) <= _MOST_LETTERS_PASTED:
            fewest_letters[end] = min(counts)
    return len(whole) in fewest_letters


def _pastes(text: bytes) -> set[bytes]:
    """A pattern for what each run of `##` can make. A parameter stands for anything."""
    patterns = set()
    for parameters, body in re.findall(_DEFINITION, text):
        if b"##" not in body and b"%:%:" not in body:
            continue
        variable = {*re.findall(rb"\w+", parameters), b"__VA_ARGS__"}
        code = re.sub(LITERAL + b"|" + COMMENT, b" ", body).replace(b"%:%:", b"##")
        if b"__VA_OPT__" in code:
            return {b".*"}
        for run in re.findall(rb"\b\w+(?:\s*##\s*\w+)+", code):
            pieces = re.findall(rb"\w+", run)
            fixed = (b".*" if each in variable else each for each in pieces)
            patterns.add(re.sub(rb"(\.\*)+", b".*", b"".join(fixed)))
    return patterns
