"""Whether a name that a text never spells could still be made there, by `##`."""

import os
import re
from functools import cache

from kargs.inputs.c_text import COMMENT, LITERAL

_DEFINITION = rb"#[ \t]*define[ \t]+\w+(\([^)]*\))?((?:/\*(?s:.*?)\*/|[^\r\n])*)"
_MOST_LETTERS_PASTED = 3


def may_be_pasted(name: str, text: bytes) -> bool:
    """Whether `##` could make the name out of the text's words, and of numbers.

    Most texts have every letter as a word, so only a few pieces may be single letters.
    """
    whole = os.fsencode(name)
    return _is_made_of_words(whole, text) and any(
        re.fullmatch(pattern, whole) for pattern in _pastes(text)
    )


def words_starting(letter: bytes, text: bytes) -> set[bytes]:
    """A pattern that starts with a literal is many times quicker than one for every word."""
    return set(re.findall(re.escape(letter) + rb"(?<!\w.)\w*", text))


def _is_made_of_words(whole: bytes, text: bytes) -> bool:
    words = cache(lambda letter: words_starting(letter, text))
    fewest_letters = {0: 0}  # For each length of the name's start that can be made.
    for end in range(1, len(whole) + 1):
        pieces = ((whole[start:end], letters) for start, letters in fewest_letters.items())
        counts = [
            letters + (len(piece) == 1 and piece.isalpha())
            for piece, letters in pieces
            if piece != whole and (piece.isdigit() or piece in words(piece[:1]))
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
