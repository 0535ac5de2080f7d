"""C and C++ tokens, nested by their brackets, and the ways to take those apart."""

from collections.abc import Callable, Iterator, Sequence

from kargs.strings.c_preprocessor import Preprocessor
from kargs.strings.c_tokens import OTHER, Token
from kargs.strings.statements import Place

_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}
MEMBER_ACCESS = (b".", b"->")
IN_OPERAND = (b"::", *MEMBER_ACCESS, b"(", b"[", b"{", b"&", b"*")


class Group:
    """Brackets and what is in them. A `;` is an empty group, since it too needs a place."""

    kind = OTHER

    def __init__(self, text: bytes, place: Place | None = None) -> None:
        self.text, self.place = text, place
        self.items: list[Item] = []
        self.has_semicolon = False
        self.has_statements = False
        """Whether it has a `;`, or braces in it do."""


Item = Token | Group
Items = Sequence[Item]


def nested(preprocessor: Preprocessor) -> Group:
    """Brackets need not match, since several branches of an `#if` are read."""
    groups = [Group(b"")]
    for token in preprocessor.tokens():
        if token.text in _CLOSERS:
            group = Group(token.text, preprocessor.place if token.text == b"{" else None)
            groups[-1].items.append(group)
            groups.append(group)
        elif token.text in (b")", b"]", b"}"):
            while token.text == b"}" and groups[-1].text in (b"(", b"["):
                groups.pop()
            if _CLOSERS.get(groups[-1].text) == token.text:
                closed = groups.pop()
                groups[-1].has_statements |= closed.has_statements and closed.text == b"{"
        elif token.text == b";":
            groups[-1].items.append(Group(b";", preprocessor.place))
            groups[-1].has_semicolon = groups[-1].has_statements = True
        else:
            groups[-1].items.append(token)
    return groups[0]


def name_of(item: Item) -> str:
    return item.text.decode(errors="replace")


def ends_statement(group: Group, head: Items) -> bool:
    """Whether it is a `;` or a body, rather than an initialiser."""
    if group.text == b";" or group.has_semicolon:
        return True
    if group.has_statements:  # A table may hold lambdas.
        return not head or head[-1].text != b"="
    return (
        not head
        or head[-1].text in (b"(", b"const", b"override", b"else")
        or head[0].text == b"namespace"
    )


def holds_arguments(group: Group) -> bool:
    return group.text == b"(" or (group.text == b"{" and not group.has_semicolon)


def is_operator(item: Item) -> bool:
    is_word = item.text[:1].isalnum() or item.text.startswith(b"'")
    return item.kind == OTHER and item.text not in IN_OPERAND and not is_word


def is_cast(group: Group) -> bool:
    """Whether parentheses that something follows are a cast."""
    texts = [each.text for each in group.items]
    return bool(texts) and texts[-1] in (b"*", b"&", b"string")


def without_template_arguments(items: Items) -> Items:
    texts = [each.text for each in items]
    if b"<" in texts and b">" in texts[texts.index(b"<") :]:
        start = texts.index(b"<")
        end = texts.index(b">", start)
        if texts[end + 1 : end + 2] in ([b"("], [b"{"]):
            return [*items[:start], *items[end + 1 :]]
    return items


def split_where(items: Items, is_separator: Callable[[Item], bool]) -> list[list[Item]]:
    pieces: list[list[Item]] = [[]]
    for item in items:
        if is_separator(item):
            pieces.append([])
        else:
            pieces[-1].append(item)
    return pieces


def split(items: Items, separator: bytes) -> list[list[Item]]:
    return split_where(items, lambda item: item.text == separator)


def arguments_of(group: Item) -> list[list[Item]]:
    items: Items = group.items if isinstance(group, Group) else []
    if any(each.text == b"pair" for each in items):  # The comma in its type separates nothing.
        items = without_template_arguments(items)
    return [each for each in split(items, b",") if each]


def tokens_in(items: Items) -> Iterator[Token]:
    for item in items:
        if isinstance(item, Token):
            yield item
        else:
            yield Token(OTHER, item.text, 0)
            yield from tokens_in(item.items)
            yield Token(OTHER, _CLOSERS.get(item.text, b""), 0)
