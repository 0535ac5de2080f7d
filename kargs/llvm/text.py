"""Names, strings and the heads of functions in LLVM's text."""

import re
from collections.abc import Iterator
from functools import lru_cache

from kargs.errors import KargsError
from kargs.frozen import Frozen

NAME = r'"[^"]*"|[-\w$.]+'
"""The pattern for what follows a `%`, an `@` or a `!`."""
COMMENT = r";[^\n]*|/\*(?s:.*?)\*/"
ARGUMENT_LISTS = ("addr_space", "access_qual", "type", "base_type", "type_qual", "name")
"""What follows `!kernel_arg_` in the name of each list."""
# Clang 21 and later move a kernel's body to an ordinary function, which has its metadata too.
BODY_PREFIX = "__clang_ocl_kern_imp_"


class Definition(Frozen):
    """The head of a function: `define PREFIX @NAME(PARAMETERS) SUFFIX {`."""

    prefix: str
    name: str
    parameters: tuple[str, ...]
    suffix: str
    """Its attributes and attachments, exactly as they are written."""
    body_start: int
    """The offset of the `{` in the module's text."""


@lru_cache(maxsize=4096)
def quoted(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return '"' + re.sub(rb"[^ !#-\[\]-~]", lambda byte: b"\\%02X" % byte[0][0], data).decode() + '"'


@lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    return name if re.fullmatch(r"[-a-zA-Z._][-a-zA-Z._0-9]*", name) else quoted(name)


def unquoted(token: str) -> str:
    text = token.strip('"')
    if "\\" not in text:
        return text
    data = re.sub(
        rb"\\([0-9A-Fa-f]{2}|\\)",
        lambda escape: b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)]),
        text.encode(errors="surrogateescape"),
    )
    return data.decode(errors="surrogateescape")


def split_module_id(module: str) -> tuple[str, str]:
    """The comment with which LLVM starts a module, if it is there, and the rest."""
    end = module.find("\n") + 1 if module.startswith("; ModuleID = ") else 0
    return module[:end], module[end:]


def definitions(module: str, with_moved_bodies: bool = True) -> Iterator[Definition]:
    """Of a module that LLVM has parsed, however its text is laid out."""
    # Each choice starts with a fixed character, which lets the search skip the text between.
    head = rf"d(?<![-\w$.%@!]d)efine\s((?:[^@;]|;[^\n]*\n)*)@({NAME})\s*\("
    for found in re.finditer(rf'"[^"]*"|{COMMENT}|{head}', module):
        name = unquoted(found[2] or "")
        if name and (with_moved_bodies or not name.startswith(BODY_PREFIX)):
            parameters, end = _parameters(module, found.end())
            body = _body_start(module, end)
            yield Definition(found[1], name, parameters, module[end:body], body)


def _parameters(module: str, start: int) -> tuple[tuple[str, ...], int]:
    """The parameters of the list that opens before `start`, and where the list ends."""
    parameters = []
    for offset, mark, depth in _punctuation(module, start):
        if depth < 0 or (mark == "," and depth == 0):
            text = module[start:offset]
            if ";" in text or "/*" in text:
                text = re.sub(rf'("[^"]*")|{COMMENT}', r"\1", text)
            parameters.append(text.strip())
            start = offset + 1
        if depth < 0:
            break
    return tuple(filter(None, parameters)), start


def _body_start(module: str, start: int) -> int:
    for offset, mark, depth in _punctuation(module, start):
        if mark == "{" and depth == 1 and module[offset - 1] != "!":
            return offset
    raise KargsError("a function has no body")


def _punctuation(module: str, start: int) -> Iterator[tuple[int, str, int]]:
    """Each bracket and comma outside strings and comments, with the depth that it leads to."""
    depth = 0
    for found in re.compile(rf'"[^"]*"|{COMMENT}|([,()<>\[\]{{}}])').finditer(module, start):
        if mark := found[1]:
            depth += (mark in "(<[{") - (mark in ")>]}")
            yield found.start(), mark, depth
