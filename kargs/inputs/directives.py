"""Finding the includes of a text without preprocessing it, so that no branch of `#if` is lost."""

import os
import re
from functools import lru_cache

from kargs.frozen import Frozen
from kargs.inputs.c_text import without_comments

_NAME = rb'(?:"(?P<quoted>[^"\n]+)"|<(?P<angled>[^>\n]+)>)'
_BLANKS = rb"[ \t\f\v]*"
_INCLUDE = rb"\n%b(?:#|%%:)%b(?:include|import)(?P<next>_next)?\b%b(?:%b|(?P<macro>\w*))" % (
    *[_BLANKS] * 3,
    _NAME,
)
_DEFINES_NAME = rb"define[ \t]+(\w+)[ \t]+" + _NAME
_HAS_INCLUDE = rb"__has_include(?P<next>_next)?\s*\(\s*" + _NAME
LINE_WITH_PATH = rb"(?:(?:#|%:)[ \t]*(?:define|include|import)|__has_include)(?:\\\r?\n|[^\r\n])*"
"""A line in which the path of a header, or the start of one, can stand."""


class Directive(Frozen):
    name: str | None
    """None if a macro gives it."""
    is_quoted: bool
    is_next: bool = False
    macro: bytes | None = None


@lru_cache(maxsize=256)
def directives(text: bytes) -> tuple[Directive, ...]:
    """Each `#include`, and each `__has_include`, whose answer also depends on a file."""
    code = b"\n" + without_comments(text)
    found = []
    for match in (*re.finditer(_INCLUDE, code), *re.finditer(_HAS_INCLUDE, code)):
        name = match["quoted"] or match["angled"]
        is_quoted, is_next = bool(match["quoted"]), bool(match["next"])
        macro = match.groupdict().get("macro")
        found.append(Directive(os.fsdecode(name) if name else None, is_quoted, is_next, macro))
    return tuple(found)


@lru_cache(maxsize=256)
def defined_names(text: bytes) -> tuple[Directive, ...]:
    """What `#include MACRO` would mean after each `#define MACRO "name"`."""
    return tuple(
        Directive(os.fsdecode(quoted or angled), bool(quoted), macro=macro)
        for macro, quoted, angled in re.findall(
            _DEFINES_NAME, without_comments(lines_with_paths(text))
        )
    )


@lru_cache(maxsize=256)
def lines_with_paths(text: bytes) -> bytes:
    return b"\n".join(re.findall(LINE_WITH_PATH, text))
