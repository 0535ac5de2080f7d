"""Which variable a name stands for in a C or C++ file, and what its declaration says of it."""

from collections.abc import Sequence

from kargs.strings.c_groups import MEMBER_ACCESS, Items, name_of, split
from kargs.strings.c_tokens import NAME
from kargs.strings.statements import Expression, OneOf, Variable, filled, result_of

SHARED = "member"
"""The scope of globals and members. Which class a member is of is not known."""
_NOT_TYPES = (b"return", b"else", b"do", b"case", b"throw", b"sizeof", b"new", b"delete")
_CONSTANT = {b"const", b"constexpr"}
_STRING_TYPES = {b"string", b"string_view", b"String", b"QString", b"QByteArray"}
_TEXT_TYPES = {*_STRING_TYPES, b"char", b"Sources", b"stringstream", b"ostringstream"}


class Variables:
    def __init__(self, is_text: dict[Variable | None, bool]) -> None:
        self._is_text = is_text
        self.scopes: list[dict[str, Variable]] = [{}]
        self.constants: set[Variable] = set()
        self.pointers: set[Variable] = set()
        self.literals: set[Variable] = set()
        """Pointers to a literal, through which nothing can be written."""
        self._may_write: dict[tuple[str, int], bool] = {}
        """Whether a function that is declared can change its argument at a position."""
        self.string_arrays: set[Variable] = set()
        self.sources: set[Variable] = set()
        """Those of the type `cl::Program::Sources`."""
        self._replaceable: set[Variable] = set()
        """Globals to which another file may give another value."""
        self._extendable: set[Variable] = set()
        """Globals that are declared for other files, with text that those may edit."""

    def declare(self, items: Items, function: int, has_type: bool) -> Variable | None:
        """None unless the items are a declarator. With `has_type`, it follows a comma."""
        has_brackets = bool(items) and items[-1].text == b"["
        while items and items[-1].text == b"[":
            items = items[:-1]
        if not items or items[-1].kind != NAME:
            return None
        before = [each for each in items[:-1] if each.text not in (b"*", b"&")]
        is_typed = before and (before[-1].kind == NAME or before[-1].text in (b">", b">>"))
        if not (has_type or (is_typed and before[-1].text not in _NOT_TYPES)):
            return None
        name, texts = name_of(items[-1]), {each.text for each in items[:-1]}
        variable = Variable(name, (function, len(self.scopes)) if function else SHARED)
        self.scopes[-1][name] = variable
        if texts & _CONSTANT:
            self.constants.add(variable)
        if texts & {b"*", b"auto"} and not has_brackets:
            self.pointers.add(variable)
        if has_type or b"auto" in texts:
            self._is_text.pop(variable, None)
        else:
            self._is_text[variable] = bool(texts & _TEXT_TYPES)
        holds_strings = texts & _STRING_TYPES or texts >= {b"char", b"*"}
        is_sequence = has_brackets or texts & {b"vector", b"array"}
        if b"Sources" in texts:
            self.sources.add(variable)
        is_table = texts & {b"pair", b"tuple"}
        if b"Sources" in texts or (holds_strings and is_sequence and not is_table):
            self.string_arrays.add(variable)
        return variable

    def declare_function(self, name: str, return_type: Items, parameters: Sequence[Items]) -> None:
        """Of its overloads, any one may be called."""
        texts = {each.text for each in return_type}
        if b"auto" not in texts:
            self._is_text[result_of(name)] = bool(texts & _TEXT_TYPES)
        for index, parameter in enumerate(parameters):
            words = [each.text for each in split(parameter, b"=")[0]]
            levels = sum(word in (b"*", b"&", b"[") for word in words)
            may_write = levels > words.count(b"const") or self._may_write.get((name, index), False)
            self._may_write[name, index] = may_write

    def may_write(self, function: str, index: int) -> bool:
        return self._may_write.get((function, index), True)

    def note_global(self, variable: Variable, declarator: Items) -> None:
        """A `const char *` that is never declared `extern` is taken to be the file's own."""
        texts = [each.text for each in declarator]
        after_last_star = texts[::-1][: texts[::-1].index(b"*")] if b"*" in texts else texts
        if b"static" in texts or b"constexpr" in texts or b"const" in after_last_star:
            return
        is_extern = b"extern" in texts
        if is_extern or _STRING_TYPES.intersection(texts):
            self._replaceable.add(variable)
        if is_extern and b"const" not in texts and b"*" not in texts:
            self._extendable.add(variable)

    def value_in_a_function(self, variable: Variable) -> Expression:
        """By the time that a function runs, another file may have changed a global."""
        if variable in self._extendable:
            return filled(f"another file may change '{variable.name}'", variable)
        return OneOf((variable,)) if variable in self._replaceable else variable

    def is_declared(self, variable: Variable) -> bool:
        return any(variable.name in scope for scope in self.scopes)

    def named(self, name: str) -> Variable:
        declared = (scope[name] for scope in reversed(self.scopes) if name in scope)
        return next(declared, Variable(name, SHARED))

    def assigned_by(self, left_side: Items) -> Variable | None:
        if not left_side or left_side[-1].kind != NAME:
            return None
        name = name_of(left_side[-1])
        is_member = len(left_side) > 1 and left_side[-2].text in MEMBER_ACCESS
        return Variable(name, SHARED) if is_member else self.named(name)
