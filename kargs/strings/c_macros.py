"""Expanding macros. Clang would give the strings that they make, but not where each byte was."""

import re
from collections.abc import Iterable, Iterator, Sequence

from kargs.frozen import Frozen
from kargs.strings.c_tokens import (
    NAME,
    OTHER,
    STRING,
    UNDEFINED_MACRO,
    Token,
    made_string,
    stringified,
    undefined,
)
from kargs.strings.parts import Assumption

_VARIADIC = b"__VA_ARGS__"
_SAYS_IT_STRINGIFIES = re.compile(rb"[A-Z_]*STRINGI(FY|ZE|SE)[A-Z_\d]*")


class Macro(Frozen):
    parameters: tuple[bytes, ...] | None
    is_variadic: bool
    body: tuple[Token, ...]

    @property
    def texts(self) -> list[bytes]:
        return [token.text for token in self.body]


_STRINGIFY = Macro((_VARIADIC,), True, (Token(OTHER, b"#", 0), Token(NAME, _VARIADIC, 0)))
"""Stands for a macro whose header is missing, and whose name says what it does."""


def defined_by(tokens: Sequence[Token]) -> Macro:
    """From the tokens of a `#define` that follow the macro's name."""
    texts = [token.text for token in tokens]
    if not tokens or texts[0] != b"(" or tokens[0].follows_space or b")" not in texts:
        return Macro(None, False, tuple(tokens))
    end = texts.index(b")")
    parameters = [token.text for token in tokens[1:end] if token.kind == NAME]
    is_variadic = texts[end - 1] == b"..."
    if is_variadic and tokens[end - 2].kind != NAME:
        parameters.append(_VARIADIC)
    return Macro(tuple(parameters), is_variadic, tuple(tokens[end + 1 :]))


class Expander:
    def __init__(self) -> None:
        self.macros: dict[bytes, Macro] = {}
        self.used: set[bytes] = set()
        self.skipped: dict[bytes, list[tuple[int, Macro]]] = {}
        """The definitions in branches that were not taken, with their offsets."""
        self.in_skipped_branch = False
        """There, a macro that just one other skipped branch defines is taken to be defined."""
        self._active: set[bytes] = set()

    def expanded(self, tokens: Iterable[Token]) -> Iterator[Token]:
        """`macros` may change while the tokens are being read."""
        source = iter(tokens)
        # These are read before the source, from the end. A name marks where its expansion ends.
        pending: list[Token | bytes] = []

        def take() -> Token | None:
            while pending:
                item = pending.pop()
                if isinstance(item, Token):
                    return item
                self._active.discard(item)
            return next(source, None)

        while token := take():
            macro = self.macros.get(token.text)
            skipped = self.skipped.get(token.text, ())
            if macro is None and self.in_skipped_branch and len(skipped) == 1:
                macro = skipped[0][1]
            if macro is None and b"STRINGI" in token.text:
                macro = _STRINGIFY if _SAYS_IT_STRINGIFIES.fullmatch(token.text) else None
            if macro is None or token.text in self._active:
                yield token
                continue
            arguments: list[list[Token]] = []
            if macro.parameters is not None:
                following = take()
                if not following or following.text != b"(":
                    pending += [following] if following else []
                    yield token
                    continue
                arguments = _arguments(iter(take, None), macro)
            body = self._substituted(macro, arguments)
            if macro is _STRINGIFY and len(arguments[0]) == 1:
                # Whether the missing macro expands its argument first cannot be told.
                body = [made_string(undefined(token))]
            offset, other = skipped[-1] if skipped else (0, macro)
            if other is not macro and other.texts != macro.texts and _is_a_value(macro):
                body.insert(0, made_string(Assumption(offset)))
            if body:
                body[0] = body[0]._replace(follows_space=token.follows_space)
            self.used.add(token.text)
            self._active.add(token.text)
            pending += [token.text, *reversed(body)]

    def _substituted(self, macro: Macro, arguments: list[list[Token]]) -> list[Token]:
        given: dict[bytes, list[Token]] = {name: [] for name in macro.parameters or ()}
        given.update(zip(macro.parameters or (), arguments, strict=False))
        result: list[Token] = []
        texts = [b"", *macro.texts, b""]
        for before, token, after in zip(texts, macro.body, texts[2:], strict=False):
            if token.text == b"##" or (token.text == b"#" and after in given):
                continue
            if token.text not in given:
                tokens = [token]
            elif before == b"#":
                tokens = [stringified(given[token.text])]
            elif b"##" in (before, after):
                tokens = list(given[token.text])
            else:
                tokens = self._expanded_argument(given[token.text])
            if tokens:
                tokens[0] = tokens[0]._replace(follows_space=token.follows_space)
            if before == b"##" and tokens and result and result[-1].text != b",":
                left = result.pop()
                kind = STRING if tokens[0].kind == STRING else left.kind
                tokens[0] = left._replace(kind=kind, text=left.text + tokens[0].text)
            result += tokens
        return result

    def _expanded_argument(self, argument: list[Token]) -> list[Token]:
        tokens = list(self.expanded(argument))
        # In `TO_STRING(WIDTH)`, a name that stays as it is would have come from a missing header.
        if len(tokens) == 1 and tokens[0].kind == NAME and _looks_like_a_macro(tokens[0].text):
            return [tokens[0]._replace(kind=UNDEFINED_MACRO)]
        return tokens


def _is_a_value(macro: Macro) -> bool:
    kinds = [token.kind for token in macro.body]
    return len(kinds) == 1 or kinds[:1] == [STRING] or {*kinds} == {NAME}


def _looks_like_a_macro(name: bytes) -> bool:
    return name.isupper() and name != b"NULL"


def _arguments(tokens: Iterator[Token], macro: Macro) -> list[list[Token]]:
    """Takes the tokens up to the closing parenthesis."""
    arguments: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text == b"(") - (token.text == b")")
        if depth < 0:
            break
        takes_the_rest = macro.is_variadic and len(arguments) == len(macro.parameters or ())
        if token.text == b"," and not depth and not takes_the_rest:
            arguments.append([])
        else:
            arguments[-1].append(token)
    return arguments
