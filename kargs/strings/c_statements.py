"""A C or C++ file, reduced to what it does with strings.

This goes by tokens. Without a file's headers, Clang drops every expression of a type such as
`std::string`, and the literals with it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from kargs.frozen import replace
from kargs.inputs.files import File
from kargs.strings import c_tokens
from kargs.strings.c_preprocessor import Preprocessor
from kargs.strings.c_tokens import NAME, OTHER, STRING, UNDEFINED_MACRO, Token
from kargs.strings.host_files import HostFiles
from kargs.strings.parts import Piece
from kargs.strings.statements import (
    UNKNOWN,
    Expression,
    Interleaved,
    Joined,
    Listed,
    Literal,
    OneOf,
    Place,
    Statement,
    Variable,
    argument_of,
    filled,
    result_of,
)

_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}
_CONTROLS = (b"if", b"else", b"for", b"while", b"do", b"switch", b"case", b"default", b"catch")
_LOOPS = (b"for", b"while", b"do")
_NOT_TYPES = (b"return", b"else", b"do", b"case", b"throw", b"sizeof", b"new", b"delete")
_MEMBER = (b".", b"->")
_IN_OPERAND = (b"::", *_MEMBER, b"(", b"[", b"{", b"&", b"*")
_MEMBERS = "member"  # Which class a member is of is not known, so they all share a scope.

_CHARACTER = re.compile(rb"'.+'")
_BUILDS = re.compile(r"clCreateProgramWithSource|Program|(create|build)_with_source")
_KEEPS_THE_TEXT = re.compile(
    r"(basic_)?string(_view)?|String|QString(Literal)?|QByteArray|\w+_cast|move|strdup|_T|TEXT"
    r"|c_str|str|data"
)
_FILLS = re.compile(r"(?i)printf|format|replace|subst|render|^(insert|erase|arg)$")
_ONLY_MENTIONS = re.compile(
    r"(?i)printf|puts|perror|\w*assert\w*|expect\w*|(\w+_)?(log|error|warn(ing)?|info|debug)(_\w+)?"
    r"|\w*exception|r?find|compare|contains|(starts|ends)_with|str(n?cmp|str|len)|sizeof|regex"
    r"|cout|cerr|clog"
)


class _Group:
    """Brackets and what is in them. A `;` is an empty group, since it too needs a place."""

    kind = OTHER

    def __init__(self, text: bytes, place: Place | None = None) -> None:
        self.text, self.place = text, place
        self.items: list[_Item] = []
        self.has_semicolon = False
        self.has_statements = False
        """Whether it has a `;`, or braces in it do."""


_Item = Token | _Group
_Items = Sequence[_Item]


def read_statements(file: File, options: tuple[str, ...], host_files: HostFiles) -> list[Statement]:
    preprocessor = Preprocessor(file, options, host_files)
    if not preprocessor.may_hold_kernels:
        return []
    return _Reader(_nested(preprocessor)).statements


def _nested(preprocessor: Preprocessor) -> _Group:
    """Brackets need not match, since several branches of an `#if` are read."""
    groups = [_Group(b"")]
    for token in preprocessor.tokens():
        if token.text in _CLOSERS:
            group = _Group(token.text, preprocessor.place if token.text == b"{" else None)
            groups[-1].items.append(group)
            groups.append(group)
        elif token.text in (b")", b"]", b"}"):
            while token.text == b"}" and groups[-1].text in (b"(", b"["):
                groups.pop()
            if _CLOSERS.get(groups[-1].text) == token.text:
                closed = groups.pop()
                groups[-1].has_statements |= closed.has_statements and closed.text == b"{"
        elif token.text == b";":
            groups[-1].items.append(_Group(b";", preprocessor.place))
            groups[-1].has_semicolon = groups[-1].has_statements = True
        else:
            groups[-1].items.append(token)
    return groups[0]


class _Reader:
    def __init__(self, file: _Group) -> None:
        self.statements: list[Statement] = []
        self._numbers = count(1)
        self._place, self._function = Place(), ""
        self._scopes: list[dict[str, Variable]] = [{}]
        self._constants: set[Variable] = set()
        self._in_class = False
        self._block(file.items)

    def _add(self, value: Expression, target: Variable | None = None, builds: bool = False) -> None:
        if target or value is not UNKNOWN:
            self.statements.append(Statement(value, self._place, target, builds))

    def _block(self, items: _Items) -> None:
        outer, start = self._place, 0
        for index, item in enumerate(items):
            if (
                isinstance(item, _Group)
                and item.place
                and _ends_statement(item, items[start:index])
            ):
                head, start = items[start:index], index + 1
                blocks = outer.blocks | item.place.blocks
                self._place = Place(outer.function, blocks, outer.loops, item.place.in_header)
                if head and head[0].text in _CONTROLS:
                    is_loop = any(each.text in _LOOPS for each in head)
                    self._place = self._place.inside(next(self._numbers), is_loop)
                if item.text == b";":
                    self._statement(head)
                else:
                    self._body(head, item)
        self._place = outer

    def _body(self, head: _Items, body: _Group) -> None:
        """A function's, a class's, a namespace's or a branch's."""
        function, texts = self._function, [each.text for each in head]
        if b"namespace" in texts or (texts[:1] == [b"extern"] and b"(" not in texts):
            self._block(body.items)
            return
        self._scopes.append({})
        is_class = b"(" not in texts and (b"class" in texts or b"struct" in texts)
        if b"(" in texts[1:] and texts[0] not in _CONTROLS and b"=" not in texts:
            at, number = texts.index(b"(", 1), next(self._numbers)
            self._function = _name(head[at - 1])
            self._place = replace(self._place.inside(number), function=number)
            for index, parameter in enumerate(_arguments(head[at])):
                if variable := self._declared(_split(parameter, b"=")[0]):
                    self._add(OneOf((argument_of(self._function, index),)), variable)
            self._expression(head[at + 1 :])
        else:
            self._statement(head)
        was_in_class, self._in_class = self._in_class, is_class
        self._block(body.items)
        self._scopes.pop()
        self._function, self._in_class = function, was_in_class

    def _statement(self, items: _Items) -> None:
        while items and items[0].text in _CONTROLS:
            texts = [each.text for each in items]
            if texts[0] in (b"case", b"default") and b":" in texts:
                items = items[texts.index(b":") + 1 :]
            elif texts[1:2] == [b"("] and isinstance(condition := items[1], _Group):
                self._condition(condition.items)
                items = items[2:]
            else:
                items = items[1:]
        if not items or items[0].text == b"throw":
            return
        if items[0].text == b"return":
            self._add(self._expression(items[1:]), result_of(self._function))
            return
        clauses = _split(items, b",")
        is_declaration = self._clause(clauses[0], False)
        for clause in clauses[1:]:
            self._clause(clause, is_declaration)

    def _condition(self, items: _Items) -> None:
        for clause in _split(items, b";"):
            sides = _split(clause, b":")
            if len(sides) == 2 and (variable := self._declared(sides[0])):
                self._add(OneOf((self._expression(sides[1]),)), variable)
            else:
                self._statement(clause)

    def _clause(self, items: _Items, has_type: bool) -> bool:
        """One declarator, assignment or expression. Returns whether it declares."""
        texts = [each.text for each in items]
        at = next((i for i, text in enumerate(texts) if text in (b"=", b"+=", b"<<")), None)
        if at is None and b">>" in texts and b"<" not in texts:
            for each in filter(None, map(self._target, _split(items, b">>")[1:])):
                self._may_change(each)
            return False
        if at is None:
            group = items[-1] if items and items[-1].text in (b"(", b"{") else None
            declared = self._declared(items[:-1] if group else items, has_type)
            if declared and isinstance(group, _Group):
                self._construct(declared, items[:-2], group)
            elif declared and {b"string", b"ostringstream", b"stringstream"} & {*texts[:-1]}:
                self._add(Literal(()) if self._function else UNKNOWN, declared)
            elif not declared:
                self._add(self._expression(items))
            return declared is not None
        left, right = items[:at], items[at + 1 :]
        if texts[at] == b"=":
            value = self._expression(right)
            declared = self._declared(left, has_type)
            if (
                not declared
                and left[-1:]
                and left[-1].text == b"["
                and (array := self._target(left[:-1]))
            ):
                self._add(OneOf((array, value)), array)
            else:
                self._add(value, declared or self._target(left))
            return declared is not None
        if not any(_ONLY_MENTIONS.fullmatch(_name(each)) for each in left):
            self._append(self._target(left), *map(self._expression, _split(right, b"<<")))
        return False

    def _construct(self, variable: Variable, of_type: _Items, group: _Group) -> None:
        """`Type name(arguments)`, which outside a function may also be a prototype."""
        type_name = _name(of_type[-1]) if of_type else ""
        if group.text == b"{" and not _BUILDS.fullmatch(type_name):
            self._add(self._bracketed(group), variable)
        else:
            self._add(self._call(type_name, None, group), variable)

    def _append(self, target: Variable | None, *values: Expression) -> None:
        self._add(Joined((target or UNKNOWN, *values)), target)

    def _may_change(self, variable: Variable) -> None:
        self._add(OneOf((variable,)), variable)

    def _declared(self, items: _Items, has_type: bool = False) -> Variable | None:
        while items and items[-1].text == b"[":
            items = items[:-1]
        if not items or items[-1].kind != NAME:
            return None
        before = [each for each in items[:-1] if each.text not in (b"*", b"&")]
        is_typed = before and (before[-1].kind == NAME or before[-1].text in (b">", b">>"))
        if not (has_type or (is_typed and before[-1].text not in _NOT_TYPES)):
            return None
        name = _name(items[-1])
        scope = (self._place.function, len(self._scopes)) if self._function else _MEMBERS
        variable = self._scopes[-1][name] = Variable(name, scope)
        texts = {each.text for each in before}
        if texts & {b"const", b"constexpr"}:
            self._constants.add(variable)
        if self._in_class and not texts & {b"static", b"constexpr"}:
            self._add(UNKNOWN, variable)  # A constructor may give it another value.
        return variable

    def _variable(self, name: str) -> Variable:
        declared = (scope[name] for scope in reversed(self._scopes) if name in scope)
        return next(declared, Variable(name, _MEMBERS))

    def _target(self, items: _Items) -> Variable | None:
        if not items or items[-1].kind != NAME:
            return None
        is_member = len(items) > 1 and items[-2].text in _MEMBER
        return (
            Variable(_name(items[-1]), _MEMBERS) if is_member else self._variable(_name(items[-1]))
        )

    def _values(self, arguments: Sequence[_Items]) -> tuple[Expression, ...]:
        return tuple(map(self._expression, arguments))

    def _expression(self, items: _Items) -> Expression:
        if len(items) == 1:
            return self._operand(items)
        texts = [each.text for each in items]
        if b"?" in texts:
            at = texts.index(b"?")
            self._add(self._expression(items[:at]))
            return OneOf(self._values(_split(items[at + 1 :], b":")))
        if b"==" in texts or b"!=" in texts:
            items = [each for each in items if each.kind != STRING]
        if b"+" in texts:
            return Joined(self._values(_split(items, b"+")))
        operands = _split_where(_without_template_arguments(items), _is_operator)
        values = tuple(map(self._operand, operands))
        if len(values) == 1:
            return values[0]
        return filled("it is put together at run time", *values) if b"%" in texts else OneOf(values)

    def _operand(self, items: _Items) -> Expression:
        """Names, literals and brackets with no operator between them, such as `a.b("x" Y)`."""
        values: list[Expression] = []
        position = 0
        while position < len(items):
            item, previous = items[position], items[position - 1].text if position else b""
            following = items[position + 1] if position + 1 < len(items) else None
            owner = values.pop() if previous in _MEMBER and values else None
            position += 1
            if isinstance(item, _Group):
                if item.text == b"[":
                    values[-1:] = [OneOf(tuple(values[-1:]))]
                elif item.text == b"{" and previous in (b"(", b"["):
                    self._lambda(item)
                elif not (item.text == b"(" and following and _is_type(item)):
                    values.append(self._bracketed(item))
            elif item.kind == STRING or _CHARACTER.fullmatch(item.text):
                values.append(Literal(c_tokens.value_of(item)))
            elif item.text in _IN_OPERAND or (following and following.text == b"::"):
                continue
            elif isinstance(following, _Group) and _holds_arguments(following):
                values.append(
                    self._unknown_macro(item, following)
                    or self._call(_name(item), owner, following)
                )
                position += 1
            elif item.text == b"endl":
                values.append(Literal((Piece(b"\n", item.offset),)))
            elif item.kind not in (NAME, UNDEFINED_MACRO):
                values.append(UNKNOWN)
            elif owner and not (isinstance(owner, Variable) and owner.name == "this"):
                values.append(OneOf((Variable(_name(item), _MEMBERS),)))
            else:
                values.append(self._variable(_name(item)))
        if len(values) == 1:
            return values[0]
        return Joined(tuple(values)) if values else UNKNOWN

    def _lambda(self, body: _Group) -> None:
        place = self._place
        self._place = place.inside(next(self._numbers), is_loop=True)
        self._body((), body)
        self._place = place

    def _bracketed(self, group: _Group) -> Expression:
        if group.text == b"{" and group.has_semicolon:
            self._lambda(group)
            return UNKNOWN
        arguments = _arguments(group)
        if arguments and [each.text for each in arguments[-1]] in ([b"NULL"], [b"nullptr"], [b"0"]):
            arguments.pop()
        values = self._values(arguments)
        if len(values) == 1:
            return values[0]
        return Listed(values, may_be_lines=True) if group.text == b"{" else OneOf(values)

    def _unknown_macro(self, name: Token, group: _Group) -> Expression | None:
        """A kernel as an argument can only be meant for a macro that makes a string of it."""
        texts = [each.text for each in group.items]
        if b"void" not in texts or not {b"kernel", b"__kernel"} & {*texts} or b"{" not in texts:
            return None
        text = c_tokens.stringified(list(_tokens_in(group.items)))
        return Literal((*c_tokens.value_of(text), c_tokens.undefined(name)))

    def _call(self, name: str, owner: Expression | None, group: _Group) -> Expression:
        arguments = _arguments(group)
        stream = _name(arguments[0][0]) if arguments and arguments[0] else ""
        if _ONLY_MENTIONS.fullmatch(name) or stream in ("stderr", "stdout"):
            for each in group.items:
                if isinstance(each, _Group):
                    self._add(self._bracketed(each))
            return UNKNOWN
        values = self._values(arguments)
        first = values[0] if values else UNKNOWN
        changed = owner or first
        target = changed if isinstance(changed, Variable) else None
        if _KEEPS_THE_TEXT.fullmatch(name):
            return changed
        if name in ("append", "strcat", "strncat", "push_back", "emplace_back") and values:
            added = values[:1] if owner else values[1:2]
            if not target:
                return Joined((changed, *added))
            self._append(target, *added)
            return target
        if name in ("strcpy", "strncpy", "assign") and target:
            self._add(
                values[min(len(values) - 1, 0 if owner else 1)] if values else UNKNOWN, target
            )
            return target
        if _FILLS.search(name):
            result = filled(f"{name}() fills it in", OneOf((owner or UNKNOWN, *values)))
            if target and re.search("printf|replace|insert|erase", name.lower()):
                self._add(result, target)
                return target
            return result
        if owner:
            self._add(owner)
        self._pass_arguments(name, arguments, values)
        return OneOf((result_of(name),)) if owner else result_of(name)

    def _pass_arguments(
        self, function: str, arguments: Sequence[_Items], values: Sequence[Expression]
    ) -> None:
        builds = _BUILDS.fullmatch(function) is not None
        for index, (items, value) in enumerate(zip(arguments, values, strict=True)):
            if function == "clCreateProgramWithSource" and index == 2:
                is_one = [each.text for each in arguments[1]] == [b"1"]
                value = value if is_one else Interleaved(None, value)
            if value is not UNKNOWN:
                self._add(value, argument_of(function, index), builds)
            if isinstance(value, Variable) and not builds:
                is_reference = len(items) == 1 and value not in self._constants
                if is_reference or items[0].text == b"&":
                    self._may_change(value)


def _name(item: _Item) -> str:
    return item.text.decode(errors="replace")


def _ends_statement(group: _Group, head: _Items) -> bool:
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


def _holds_arguments(group: _Group) -> bool:
    return group.text == b"(" or (group.text == b"{" and not group.has_semicolon)


def _is_operator(item: _Item) -> bool:
    is_word = item.text[:1].isalnum() or item.text.startswith(b"'")
    return item.kind == OTHER and item.text not in _IN_OPERAND and not is_word


def _is_type(group: _Group) -> bool:
    """Whether parentheses that something follows are a cast."""
    texts = [each.text for each in group.items]
    return bool(texts) and texts[-1] in (b"*", b"&", b"string")


def _without_template_arguments(items: _Items) -> _Items:
    texts = [each.text for each in items]
    if b"<" in texts and b">" in texts[texts.index(b"<") :]:
        start = texts.index(b"<")
        end = texts.index(b">", start)
        if texts[end + 1 : end + 2] in ([b"("], [b"{"]):
            return [*items[:start], *items[end + 1 :]]
    return items


def _split_where(items: _Items, is_separator: Callable[[_Item], bool]) -> list[list[_Item]]:
    pieces: list[list[_Item]] = [[]]
    for item in items:
        if is_separator(item):
            pieces.append([])
        else:
            pieces[-1].append(item)
    return pieces


def _split(items: _Items, separator: bytes) -> list[list[_Item]]:
    return _split_where(items, lambda item: item.text == separator)


def _arguments(group: _Item) -> list[list[_Item]]:
    items = group.items if isinstance(group, _Group) else []
    return [each for each in _split(items, b",") if each]


def _tokens_in(items: _Items) -> Iterator[Token]:
    for item in items:
        if isinstance(item, Token):
            yield item
        else:
            yield Token(OTHER, item.text, 0)
            yield from _tokens_in(item.items)
            yield Token(OTHER, _CLOSERS.get(item.text, b""), 0)
