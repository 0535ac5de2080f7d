"""A C or C++ file, reduced to what it does with strings.

This goes by tokens. Without a file's headers, Clang drops every expression of a type such as
`std::string`, and the literals with it.
"""

import re
from collections.abc import Sequence

from kargs.frozen import replace
from kargs.inputs.files import File
from kargs.strings import c_library, c_tokens
from kargs.strings.c_groups import (
    IN_OPERAND,
    MEMBER_ACCESS,
    Group,
    Items,
    arguments_of,
    ends_statement,
    holds_arguments,
    is_cast,
    is_operator,
    name_of,
    nested,
    split,
    split_where,
    tokens_in,
    without_template_arguments,
)
from kargs.strings.c_preprocessor import Preprocessor
from kargs.strings.c_tokens import NAME, STRING, UNDEFINED_MACRO, Token
from kargs.strings.c_variables import SHARED, Variables
from kargs.strings.host_files import HostFiles
from kargs.strings.parts import Piece
from kargs.strings.statements import (
    UNKNOWN,
    Appended,
    Changed,
    Expression,
    Interleaved,
    ItemOf,
    Joined,
    Listed,
    Literal,
    OneOf,
    Place,
    Returned,
    Statement,
    StatementReader,
    Variable,
    argument_of,
    filled,
    result_of,
)

_LOOPS = (b"for", b"while", b"do")
_LABELS = (b"case", b"default")
_CONTROLS = (b"if", b"else", b"switch", b"try", b"catch", *_LOOPS, *_LABELS)

_CHARACTER = re.compile(rb"'.+'")
_BUILDS = re.compile(r"clCreateProgramWithSource|Program|(create|build)_with_source")
_STARTS_EMPTY = {b"string", b"ostringstream", b"stringstream", b"vector", b"Sources"}
_LENGTH = re.compile(rb"(\w*_)?(size|len|length)|\w+(Size|Len|Length)|strlen|sizeof")
_ONLY_MENTIONS = re.compile(
    r"(?i)printf|puts|perror|\w*assert\w*|expect\w*|(\w+_)?(log|error|warn(ing)?|info|debug)(_\w+)?"
    r"|\w*exception|r?find|compare|contains|(starts|ends)_with|str(n?cmp|str|len)|sizeof|regex"
    r"|cout|cerr|clog"
)


def read_statements(file: File, options: tuple[str, ...], host_files: HostFiles) -> list[Statement]:
    preprocessor = Preprocessor(file, options, host_files)
    if not preprocessor.may_hold_kernels:
        return []
    return _Reader(nested(preprocessor)).statements


class _Reader(StatementReader):
    def __init__(self, file: Group) -> None:
        super().__init__()
        self._variables, self._function = Variables(self._is_text), ""
        self._in_class = self._in_unnamed_namespace = False
        self._block(file.items)

    def _block(self, items: Items) -> None:
        outer, start = self._place, 0
        latest_case: set[int] = set()
        for index, item in enumerate(items):
            if isinstance(item, Group) and item.place and ends_statement(item, items[start:index]):
                head, start = items[start:index], index + 1
                if head and head[0].text in _LABELS:
                    latest_case = {next(self._numbers)}
                blocks = outer.blocks | item.place.blocks | latest_case
                self._place = Place(outer.function, blocks, outer.loops, item.place.in_header)
                if head and head[0].text in _CONTROLS:
                    is_loop = any(each.text in _LOOPS for each in head)
                    self._place = self._place.inside(next(self._numbers), is_loop)
                if item.text == b";":
                    self._statement(head)
                else:
                    self._body(head, item)
        self._place = outer

    def _body(self, head: Items, body: Group) -> None:
        """A function's, a class's, a namespace's or a branch's."""
        function, texts = self._function, [each.text for each in head]
        if b"namespace" in texts or (texts[:1] == [b"extern"] and b"(" not in texts):
            # Two namespaces may each have a variable of one name.
            self._place = self._place.inside(next(self._numbers))
            was_in_unnamed = self._in_unnamed_namespace
            self._in_unnamed_namespace |= texts[-1] == b"namespace"
            self._block(body.items)
            self._in_unnamed_namespace = was_in_unnamed
            return
        self._variables.scopes.append({})
        is_class = b"(" not in texts and (b"class" in texts or b"struct" in texts)
        if b"(" in texts[1:] and texts[0] not in _CONTROLS and b"=" not in texts:
            at, number = texts.index(b"(", 1), next(self._numbers)
            before = head[:at]
            if texts[at - 1] == b">":  # It is a template's specialization.
                before = head[
                    : max(i for i, text in enumerate(texts[:at]) if text == b"<" or not i)
                ]
            self._function = name_of(before[-1]) if before else ""
            self._variables.declare_function(self._function, before[:-1], arguments_of(head[at]))
            if b"virtual" in texts:
                self._add(UNKNOWN, result_of(self._function))
            self._place = replace(self._place.inside(number), function=number)
            for index, parameter in enumerate(arguments_of(head[at])):
                if variable := self._declared(split(parameter, b"=")[0]):
                    self._add(OneOf((argument_of(self._function, index),)), variable)
            self._expression(head[at + 1 :])
        else:
            self._statement(head)
            if b"[" in texts:  # A lambda may run at any time, or never.
                self._place = self._place.inside(next(self._numbers), is_loop=True)
        was_in_class, self._in_class = self._in_class, is_class
        self._block(body.items)
        self._variables.scopes.pop()
        self._function, self._in_class = function, was_in_class

    def _statement(self, items: Items) -> None:
        while items and items[0].text in _CONTROLS:
            texts = [each.text for each in items]
            if texts[0] in _LABELS and b":" in texts:
                items = items[texts.index(b":") + 1 :]
            elif texts[1:2] == [b"("] and isinstance(condition := items[1], Group):
                self._condition(condition.items)
                items = items[2:]
            else:
                items = items[1:]
        if not items or items[0].text == b"throw":
            return
        if items[0].text == b"return":
            self._add(self._expression(items[1:]), result_of(self._function))
            return
        clauses = split(items, b",")
        is_declaration = self._clause(clauses[0], False)
        for clause in clauses[1:]:
            self._clause(clause, is_declaration)

    def _condition(self, items: Items) -> None:
        for clause in split(items, b";"):
            sides = split(clause, b":")
            if len(sides) == 2 and (variable := self._declared(sides[0])):
                self._add(ItemOf(self._expression(sides[1])), variable)
            else:
                self._statement(clause)

    def _clause(self, items: Items, has_type: bool) -> bool:
        """One declarator, assignment or expression. Returns whether it declares."""
        texts = [each.text for each in items]
        at = next((i for i, text in enumerate(texts) if text in (b"=", b"+=", b"<<")), None)
        if at is None and b">>" in texts and b"<" not in texts:
            for each in split(items, b">>")[1:]:
                self._may_change(self._variables.assigned_by(each))
            return False
        if at is None:
            group = items[-1] if items and items[-1].text in (b"(", b"{") else None
            declared = self._declared(items[:-1] if group else items, has_type)
            if declared and isinstance(group, Group):
                if not self._function:
                    parameters = arguments_of(group)
                    self._variables.declare_function(declared.name, items[:-2], parameters)
                self._construct(declared, items[:-2], group)
            elif declared and _STARTS_EMPTY & {*texts[:-1]}:
                self._add(Literal(()) if self._function else UNKNOWN, declared)
            elif not declared:
                self._add(self._expression(items))
            return declared is not None
        left, right = items[:at], items[at + 1 :]
        if texts[at] == b"=":
            return self._assignment(left, right, has_type)
        if not any(_ONLY_MENTIONS.fullmatch(name_of(each)) for each in left):
            added = self._values(split(right, b"<<"))
            if array := self._array_of_item(left):
                self._add(filled("an item of it is changed", array, *added), array)
            else:
                target = self._variables.assigned_by(left)
                self._add(Joined((target or UNKNOWN, *added)), target)
        return False

    def _assignment(self, left: Items, right: Items, has_type: bool) -> bool:
        """Returns whether it declares."""
        value, declared = self._expression(right), self._declared(left, has_type)
        if declared:
            self._initialise(declared, value)
            if declared in self._variables.pointers and right and right[-1].kind == STRING:
                self._variables.literals.add(declared)
        elif array := self._array_of_item(left):
            self._add(OneOf((array, value)), array)
        else:
            target = self._variables.assigned_by(left)
            if target and self._is_visible_to_other_files:  # It is a class's static member.
                self._variables.note_global(target, left)
            elif target and self._function and not self._variables.is_declared(target):
                self._add(UNKNOWN, target)  # It had some value before this function ran.
            if len(left) > 2 and left[-2].text in MEMBER_ACCESS and left[-3].text != b"this":
                value = OneOf((value,))  # It may be a member of another object than the one read.
            self._add(value, target)
        texts = [each.text for each in (*left, *right)]
        is_alias = b"&" in texts[: len(left) + 1] and b"const" not in texts
        if is_alias and isinstance(value, Variable):
            self._may_change(value)
        return declared is not None

    def _array_of_item(self, items: Items) -> Variable | None:
        """The `a` of `a[i]`, or of `a.back()` and the like."""
        match [each.text for each in items]:
            case [*_, b"["]:
                return self._variables.assigned_by(items[:-1])
            case [*_, b".", b"at" | b"front" | b"back", b"("]:
                return self._variables.assigned_by(items[:-3])
        return None

    def _initialise(self, variable: Variable, value: Expression) -> None:
        if isinstance(value, Listed) and variable in self._variables.string_arrays:
            value = replace(value, holds_only_strings=True)
        self._add(value, variable)

    def _construct(self, variable: Variable, of_type: Items, group: Group) -> None:
        """`Type name(arguments)`, which outside a function may also be a prototype."""
        type_name = name_of(of_type[-1]) if of_type else ""
        if group.text == b"{" and not _BUILDS.fullmatch(type_name):
            self._initialise(variable, self._bracketed(group))
        else:
            is_vector = any(each.text == b"vector" for each in of_type)
            self._add(self._call("vector" if is_vector else type_name, None, group), variable)

    def _declared(self, items: Items, has_type: bool = False) -> Variable | None:
        variable = self._variables.declare(items, self._place.function, has_type)
        texts = {each.text for each in items}
        if variable and self._in_class and not texts & {b"static", b"constexpr"}:
            self._add(UNKNOWN, variable)  # A constructor may give it another value.
        elif variable and self._is_visible_to_other_files:
            self._variables.note_global(variable, items)
        return variable

    @property
    def _is_visible_to_other_files(self) -> bool:
        """Whether what is declared here is, unless it is `static` or `const`."""
        return len(self._variables.scopes) == 1 and not self._in_unnamed_namespace

    def _values(self, arguments: Sequence[Items]) -> tuple[Expression, ...]:
        return tuple(map(self._expression, arguments))

    def _expression(self, items: Items) -> Expression:
        if len(items) == 1:
            return self._operand(items)
        texts = [each.text for each in items]
        if texts[1:2] in ([b"="], [b"+="]) and (target := self._variables.assigned_by(items[:1])):
            self._clause(items, False)
            self._may_change(target)  # An `&&` or `||` may skip the assignment.
            return target
        if b"?" in texts:
            at = texts.index(b"?")
            self._add(self._expression(items[:at]))
            return OneOf(self._values(split(items[at + 1 :], b":")))
        if b"sizeof" in texts:
            return UNKNOWN
        if b"==" in texts or b"!=" in texts:
            items = [each for each in items if each.kind != STRING]
        if b"+" in texts:
            return Joined(self._values(split(items, b"+")))
        operands = split_where(without_template_arguments(items), is_operator)
        values = tuple(map(self._operand, operands))
        if len(values) == 1:
            return values[0]
        return filled("it is put together at run time", *values) if b"%" in texts else OneOf(values)

    def _operand(self, items: Items) -> Expression:
        """Names, literals and brackets with no operator between them, such as `a.b("x" Y)`."""
        values: list[Expression] = []
        position = 0
        while position < len(items):
            item, previous = items[position], items[position - 1].text if position else b""
            following = items[position + 1] if position + 1 < len(items) else None
            owner = values.pop() if previous in MEMBER_ACCESS and values else None
            position += 1
            if isinstance(item, Group):
                if item.text == b"[":
                    values[-1:] = [ItemOf(values[-1]) if values else OneOf(())]
                elif item.text == b"{" and previous in (b"(", b"["):
                    self._lambda(item)
                elif not (item.text == b"(" and following and is_cast(item)):
                    values.append(self._bracketed(item))
            elif item.kind == STRING or _CHARACTER.fullmatch(item.text):
                values.append(Literal(c_tokens.value_of(item)))
            elif item.text in IN_OPERAND or (following and following.text == b"::"):
                continue
            elif isinstance(following, Group) and holds_arguments(following):
                values.append(
                    self._unknown_macro(item, following)
                    or self._call(name_of(item), owner, following)
                )
                position += 1
            elif item.text == b"endl":
                values.append(Literal((Piece(b"\n", item.offset),)))
            elif item.kind not in (NAME, UNDEFINED_MACRO):
                values.append(UNKNOWN)
            elif owner and not (isinstance(owner, Variable) and owner.name == "this"):
                values.append(OneOf((Variable(name_of(item), SHARED),)))
            else:
                values.append(self._read(self._variables.named(name_of(item))))
        if len(values) == 1:
            return values[0]
        return Joined(tuple(values)) if values else UNKNOWN

    def _read(self, variable: Variable) -> Expression:
        return self._variables.value_in_a_function(variable) if self._function else variable

    def _lambda(self, body: Group) -> None:
        place = self._place
        self._place = place.inside(next(self._numbers), is_loop=True)
        self._body((), body)
        self._place = place

    def _bracketed(self, group: Group, is_pair: bool = False) -> Expression:
        if group.text == b"{" and group.has_semicolon:
            self._lambda(group)
            return UNKNOWN
        arguments = arguments_of(group)
        if arguments and [each.text for each in arguments[-1]] in ([b"NULL"], [b"nullptr"], [b"0"]):
            arguments.pop()
        if len(arguments) == 2 and any(_LENGTH.fullmatch(each.text) for each in arguments[1]):
            arguments.pop()  # The C++ bindings take a source with its length.
        values = self._values(arguments)
        if len(values) == 1:
            return values[0]
        if is_pair:
            return Listed(values)
        return Listed(values, may_be_lines=True) if group.text == b"{" else OneOf(values)

    def _unknown_macro(self, name: Token, group: Group) -> Expression | None:
        """A kernel as an argument can only be meant for a macro that makes a string of it."""
        texts = [each.text for each in group.items]
        if b"void" not in texts or not {b"kernel", b"__kernel"} & {*texts} or b"{" not in texts:
            return None
        text = c_tokens.stringified(list(tokens_in(group.items)))
        return Literal((*c_tokens.value_of(text), c_tokens.undefined(name)))

    def _call(self, name: str, owner: Expression | None, group: Group) -> Expression:
        arguments = arguments_of(group)
        stream = name_of(arguments[0][0]) if arguments else ""
        if _ONLY_MENTIONS.fullmatch(name) or stream in ("stderr", "stdout"):
            for each in arguments:  # A call within a message may still build a program.
                if each[-1].text == b"(":
                    self._add(self._expression(each))
            return UNKNOWN
        if name in ("make_pair", "pair", "value_type"):
            return self._bracketed(group, is_pair=True)
        if name in ("Sources", "vector") and [len(each) for each in arguments] == [1]:
            only = arguments[0][0]
            group = only if isinstance(only, Group) and group.text == b"(" else group
        if name in ("Sources", "vector") and group.text == b"{":
            return self._bracketed(group)
        if name in ("Sources", "vector") and len(arguments) == 2 and _number(arguments[0]) == 1:
            return Appended(Literal(()), self._expression(arguments[1]), name == "Sources")
        values = self._values(arguments)
        # A method's object comes first, so that `a.append(b)` reads as `strcat(a, b)`.
        operands = (owner, *values) if owner else values
        ends_in_number = len(arguments) > 1 and _number(arguments[-1]) is not None
        if ends_in_number and name in c_library.TAKES_A_COUNT:
            operands = (*operands[: -len(values)], filled("only a part of it is taken", values[0]))
        if operands and (stored := c_library.stored_by(name, operands)):
            if not isinstance(operands[0], Variable):
                return stored
            if isinstance(stored, Appended) and operands[0] in self._variables.sources:
                stored = replace(stored, is_one_program=True)
            self._add(stored, operands[0])
            return operands[0]
        if operands and (result := c_library.returned_by(name, operands)):
            return result
        if owner:
            self._add(owner)
        passed = self._pass_arguments(name, arguments, values)
        result = OneOf((result_of(name),)) if owner else result_of(name)
        return result if _BUILDS.fullmatch(name) else Returned(name, result, passed)

    def _pass_arguments(
        self, function: str, arguments: Sequence[Items], values: Sequence[Expression]
    ) -> tuple[Expression, ...]:
        builds, passed = _BUILDS.fullmatch(function) is not None, []
        for index, (items, value) in enumerate(zip(arguments, values, strict=True)):
            if function == "clCreateProgramWithSource" and index == 2:
                value = Interleaved(None, value, _number(arguments[1]))
            elif function == "Program" and value is not UNKNOWN:
                value = Interleaved(None, value)
            is_source = builds and (index == 2 or function != "clCreateProgramWithSource")
            passed.append(self._pass(value, function, index, is_source))
            if not builds and self._variables.may_write(function, index):
                self._lend(function, items, index > 0 and _number(arguments[index - 1]) == 1)
        return tuple(passed)

    def _lend(self, function: str, argument: Items, follows_a_count: bool) -> None:
        """Note what a function may do to an argument that is a variable, or its address."""
        has_address = argument[0].text == b"&"
        match [each.text for each in argument]:
            case [b"&", _, b"["] | [_, b".", b"data", b"("]:  # It points to the characters.
                variable = self._variables.assigned_by(argument[: 1 + has_address])
                has_address = False
            case [_] | [b"&", _] | [b"this", b"->", _] | [b"&", b"this", b"->", _]:
                variable = self._variables.assigned_by(argument)
            case _:
                return
        if not variable:
            return
        is_fixed = variable in self._variables.constants or variable in self._variables.literals
        if follows_a_count and argument[0].text == b"&":  # OpenCL itself takes a string so.
            self._may_change(variable)
        elif not is_fixed or (has_address and variable in self._variables.pointers):
            self._add(Changed(function, variable), variable)


def _number(items: Items) -> int | None:
    """The value of an argument that is a plain decimal number."""
    text = items[0].text
    return int(text) if len(items) == 1 and text.isdigit() and len(text) < 10 else None
