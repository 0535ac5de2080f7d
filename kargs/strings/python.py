"""A Python file, reduced to what it does with strings."""

import ast
import re
import string
import sys
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import decode_source

from kargs.errors import KargsError
from kargs.frozen import replace
from kargs.inputs.files import File
from kargs.strings.host_files import HostFiles
from kargs.strings.parts import Piece, stripped
from kargs.strings.python_literals import Literals, after_format, after_percent, encoded
from kargs.strings.python_scopes import (
    Function,
    Scope,
    attributes_set_by,
    local_names,
    name_bound_by,
)
from kargs.strings.statements import (
    UNKNOWN,
    Edited,
    Expression,
    Interleaved,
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
    hole,
    result_of,
)

_ATTRIBUTES = "attribute"  # A subclass may override one, so those of all classes share a scope.

_BUILDS = ("Program", "_Program", "create_program_with_source", "clCreateProgramWithSource")
# These change at most a value's type or its indentation.
_KEEPING_FUNCTIONS = ("dedent", "indent", "cleandoc", "str", "bytes", "list", "tuple")
_KEEPING_METHODS = ("encode", "decode", "expandtabs")
_STRIPS = ("strip", "lstrip", "rstrip")
_KEEPING_DECORATORS = re.compile(r"(static|class)method|(functools\.)?(lru_)?cache\b.*")
_FILLS = re.compile(
    r"\w*Template|(safe_)?substitute|render(_template|_string|_unicode)?|replace|subn?|translate"
    r"|from_string|getvalue|lower|upper|remove(pre|suf)fix|[lr]?strip"
)
_CHANGES = re.compile(r"append|extend|insert|write(lines)?|remove|reverse|sort|clear")
_SPLITS = re.compile(r"r?split|splitlines|r?partition")
_ONLY_MENTIONS = re.compile(
    r"print|echo|debug|info|warn(ing)?|error|exception|critical|log|exit|skip|x?fail|assert\w+"
    r"|\w*(Error|Exception|Warning)|(starts|ends)with|r?find|r?index|count"
    r"|search|match|fullmatch|findall|finditer"
)
_PROSE_KEYWORDS = ("help", "description", "epilog", "usage", "doc", "reason", "match", "message")


def read_statements(file: File, host_files: HostFiles) -> list[Statement]:
    """Raises `KargsError` unless this interpreter can parse the file."""
    if b"\0" in file.data:
        raise KargsError("holds NUL bytes: it is UTF-16 or a binary file; save it as UTF-8")
    try:
        text = decode_source(file.data)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(text)
    except MemoryError as error:  # This is how Python's parser says that its stack is full.
        raise RecursionError from error
    except (SyntaxError, ValueError, LookupError) as error:
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise KargsError(
            f"Python {version} cannot parse it: {error}".replace("<unknown>, ", "")
        ) from None
    data = text.encode()
    host_files.add(file.path, data)
    return _Reader(Literals(data), module).statements


class _Reader(StatementReader):
    def __init__(self, literals: Literals, module: ast.Module) -> None:
        super().__init__()
        self._literals, self._scope = literals, Scope(0, frozenset(), None)
        self._lists: set[Variable | None] = set()
        """Unlike a string, a list can be changed through another name for it."""
        self._classes: dict[str, frozenset[str]] = {}
        """The attributes that each class gives a value, or inherits from a class of the file."""
        # A function's body runs after the code around it.
        self._waiting: deque[tuple[Function, Place, Scope]] = deque()
        self._visit_all(module.body)
        while self._waiting:
            self._function(*self._waiting.popleft())

    def _function(self, node: Function, place: Place, outer: Scope) -> None:
        number, name = next(self._numbers), getattr(node, "name", "")
        attributes = outer.attributes
        while outer.key == _ATTRIBUTES and outer.outer:  # A method does not see its class's names.
            outer = outer.outer
        self._scope = Scope(number, local_names(node), outer, name, attributes=attributes)
        self._place = replace(place.inside(number), function=number)
        parameters = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
        positional = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        positional = [each for each in positional if each not in ("self", "cls")]
        for each in parameters:
            keys: list[int | str] = [each, positional.index(each)] if each in positional else [each]
            passed = OneOf(tuple(argument_of(name, key) for key in keys))
            self._add(passed, self._scope.variable(each))
        if isinstance(node.body, list):
            self._visit_all(node.body)
        else:
            self._add(self._value(node.body))

    def _visit_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self._visit(node)

    def _visit(self, node: ast.AST) -> None:
        match node:
            case ast.Expr():  # A string that stands alone is a docstring or a comment.
                self._mention(node.value)
            case ast.Assert():
                self._visit(node.test)
            case ast.Assign():
                self._assign(node.targets, node.value)
            case ast.AnnAssign():
                if node.value:
                    self._assign([node.target], node.value)
                is_fixed = re.search("ClassVar|Final", ast.unparse(node.annotation))
                if self._scope.has_fields and not is_fixed:
                    self._may_change(self._variable(node.target))
            case ast.Delete():
                for each in node.targets:
                    whole = each.value if isinstance(each, ast.Subscript) else each
                    self._may_change(self._variable(whole))
            case ast.ImportFrom(names=[ast.alias(name="*")]):
                for variable in dict.fromkeys(each.target for each in self.statements):
                    if variable and variable.scope == self._scope.key:
                        self._may_change(variable)
            case ast.AugAssign():
                self._assign([node.target], ast.BinOp(node.target, node.op, node.value))
            case ast.Return() if node.value:
                self._add(self._value(node.value), result_of(self._scope.function))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._visit_all([*node.decorator_list, node.args])
                decorators = map(ast.unparse, node.decorator_list)
                if not all(map(_KEEPING_DECORATORS.fullmatch, decorators)):
                    self._add(UNKNOWN, result_of(node.name))
                self._waiting.append((node, self._place, self._scope))
            case ast.ClassDef():
                scope, place = self._scope, self._place
                has_fields = bool(node.decorator_list or node.bases)
                inherited = (self._classes.get(ast.unparse(each), ()) for each in node.bases)
                attributes = self._classes[node.name] = attributes_set_by(node).union(*inherited)
                self._scope = Scope(
                    _ATTRIBUTES, local_names(node), scope, "", has_fields, attributes
                )
                self._place = place.inside(next(self._numbers))
                self._visit_all(node.body)
                self._scope, self._place = scope, place
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._store(node.target, OneOf((self._value(node.iter),)))
                self._children(node, but=("target", "iter"))
            case ast.withitem() if node.optional_vars:
                self._visit(node.context_expr)
                self._store(node.optional_vars, UNKNOWN)
            case ast.expr():
                self._add(self._value(node))
            case _:
                if name := name_bound_by(node):
                    self._add(UNKNOWN, self._scope.variable(name))
                self._children(node)

    def _children(self, node: ast.AST, but: tuple[str, ...] = ()) -> None:
        place = self._place
        for field, value in ast.iter_fields(node):
            if field in ("body", "orelse") and not isinstance(node, ast.With):
                is_loop = isinstance(node, ast.For | ast.AsyncFor | ast.While)
                self._place = place.inside(next(self._numbers), is_loop)
            if field not in but:
                values = value if isinstance(value, list) else [value]
                self._visit_all(each for each in values if isinstance(each, ast.AST))
            self._place = place

    def _assign(self, targets: list[ast.expr], node: ast.expr) -> None:
        first = targets[0]
        if isinstance(first, ast.Name) and first.id == "__doc__":
            return
        self._store(first, self._value(node))
        self._hand_over(node)
        if isinstance(node, ast.List):
            self._lists.add(self._variable(first))
        for target in targets[1:]:
            self._store(target, self._variable(first) or UNKNOWN)

    def _hand_over(self, node: ast.expr) -> None:
        if (variable := self._variable(node)) in self._lists:
            self._may_change(variable)

    def _held(self, value: Expression) -> Variable:
        """A variable of no name that keeps the value as it is now."""
        variable = Variable("", next(self._numbers))
        self._add(value, variable)
        return variable

    def _store(self, target: ast.expr, value: Expression) -> None:
        match target:
            case ast.Name():
                self._add(value, self._scope.variable(target.id))
            case ast.Attribute():
                # Another object may or may not be the one whose attribute is read later.
                stored = value if self._variable(target) else OneOf((value,))
                self._add(stored, Variable(target.attr, _ATTRIBUTES))
            case ast.Tuple() | ast.List():
                if isinstance(value, Listed) and len(value.operands) == len(target.elts):
                    items: list[Expression] = [self._held(each) for each in value.operands]
                else:
                    items = [OneOf((self._held(value),))] * len(target.elts)
                for each, item in zip(target.elts, items, strict=True):
                    self._store(each, item)
            case ast.Starred():
                self._store(target.value, value)
            case ast.Subscript() if table := self._variable(target.value):
                self._add(OneOf((table, value)), table)
            case _:
                self._add(value)

    def _variable(self, node: ast.expr) -> Variable | None:
        match node:
            case ast.Name():
                return self._scope.variable(node.id)
            case ast.Attribute(value=ast.Name(id=owner)):
                is_own = owner in ("self", "cls")
                known = self._scope.attributes if is_own else self._classes.get(owner, ())
                if node.attr in known:
                    return Variable(node.attr, _ATTRIBUTES)
        return None

    def _values(self, nodes: Iterable[ast.expr]) -> tuple[Expression, ...]:
        return tuple(map(self._value, nodes))

    def _value(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(value=str() | bytes() as value):
                return Literal(tuple(self._literals.parts_of(node, value)))
            case ast.Name() | ast.Attribute() if variable := self._variable(node):
                return variable
            case ast.Attribute():
                self._visit(node.value)
                return OneOf((Variable(node.attr, _ATTRIBUTES),))
            case ast.JoinedStr():
                return self._f_string(node)
            case ast.BinOp(op=ast.Add()):
                return Joined(self._values(_terms(node)))
            case ast.BinOp(op=ast.Mod()):
                return self._formatted(Edited(self._value(node.left), after_percent), [node.right])
            case ast.BinOp(op=ast.Mult()):
                return filled("it is repeated", OneOf(self._values([node.left, node.right])))
            case ast.Call():
                return self._call(node)
            case ast.IfExp():
                self._visit(node.test)
                return OneOf(self._values([node.body, node.orelse]))
            case ast.BoolOp() | ast.Dict():
                return OneOf(self._values(node.values))
            case ast.List() | ast.Tuple():
                return Listed(self._values(node.elts))
            case ast.Subscript(slice=ast.Slice()):
                return filled("a slice is taken of it", self._value(node.value))
            case ast.Subscript() | ast.Starred():
                return OneOf((self._value(node.value),))
            case ast.NamedExpr():
                value_now = self._held(self._value(node.value))
                self._store(node.target, OneOf((value_now,)))  # An `and` or `or` may skip it.
                return value_now
            case ast.ListComp() | ast.GeneratorExp():
                self._visit_all(node.generators)
                return OneOf((self._value(node.elt),))
            case ast.Compare():
                for each in (node.left, *node.comparators):
                    self._mention(each)
            case ast.Lambda():
                self._waiting.append((node, self._place, self._scope))
            case _:
                self._children(node)
        return UNKNOWN

    def _f_string(self, node: ast.JoinedStr) -> Expression:
        texts = [str(each.value) for each in node.values if isinstance(each, ast.Constant)]
        if len(texts) == len(node.values):
            return Literal(tuple(self._literals.parts_of(node, "".join(texts))))
        start, gap = self._literals.offset_of(node), hole("it is an f-string")
        operands: list[Expression] = []
        for each in node.values:
            if isinstance(each, ast.Constant):
                operands.append(Literal((Piece(encoded(str(each.value)), start),)))
            elif isinstance(each, ast.FormattedValue):
                operands += [gap, OneOf((self._value(each.value),))]
        return Joined(tuple(operands))

    def _formatted(self, template: Edited, arguments: list[ast.expr]) -> Expression:
        """An argument may itself be the kernel, which the template then wraps."""
        match arguments:
            case [] | [ast.Tuple(elts=[])]:
                return template
        return Joined((template, OneOf(self._values(arguments))))

    def _call(self, node: ast.Call) -> Expression:
        function = node.func
        name = getattr(function, "attr", None) or getattr(function, "id", "")
        owner = function.value if isinstance(function, ast.Attribute) else None
        arguments = [*node.args, *(each.value for each in node.keywords)]
        if owner and name in ("format", "format_map"):
            return self._formatted(Edited(self._value(owner), after_format), arguments)
        if owner and name == "join" and len(arguments) == 1:
            return Interleaved(self._value(owner), self._value(arguments[0]))
        if owner and name in _STRIPS and (characters := _stripped_characters(arguments)):
            left, right = name != "rstrip", name != "lstrip"
            strip = partial(stripped, left=left, right=right, characters=characters)
            return Edited(self._value(owner), strip)
        if owner and name in _KEEPING_METHODS:
            return self._value(owner)
        if arguments and name in _KEEPING_FUNCTIONS:
            return self._value(arguments[0])
        if _FILLS.fullmatch(name):
            subjects = [owner, *arguments] if owner else arguments
            return filled(f"{name}() fills it in", OneOf(self._values(subjects)))
        if owner and _CHANGES.fullmatch(name) and (changed := self._variable(owner)):
            self._add(OneOf((changed, *self._values(arguments))), changed)
            return UNKNOWN
        if owner and name == "pop":
            self._may_change(self._variable(owner))
        if owner and name in ("get", "values", "items", "pop"):
            return OneOf(self._values([owner, *arguments]))
        if owner and _SPLITS.fullmatch(name):
            return Returned(name, UNKNOWN, (self._value(owner),))
        self._visit(owner or function)
        if _ONLY_MENTIONS.fullmatch(name):
            for each in arguments:
                self._mention(each)
            return UNKNOWN
        passed = tuple(self._pass_arguments(name, node))
        # A local variable or a parameter may hide the file's function of that name.
        is_own = self._variable(function) if owner else not self._scope.variable(name).scope
        result = result_of(name) if is_own else UNKNOWN
        return result if name in _BUILDS else Returned(name, result, passed)

    def _pass_arguments(self, function: str, node: ast.Call) -> Iterator[Expression]:
        passed: list[tuple[int | str, ast.expr]] = list(enumerate(node.args))
        for key, each in [*passed, *((each.arg or "", each.value) for each in node.keywords)]:
            if key in _PROSE_KEYWORDS:
                self._mention(each)
            else:
                yield self._pass(self._value(each), function, key, builds=function in _BUILDS)
                if function != "len":
                    self._hand_over(each)

    def _mention(self, node: ast.expr) -> None:
        """A message or a pattern is no program, though a call within it may build one."""
        match node:
            case ast.Constant() | ast.JoinedStr():
                pass
            case ast.BinOp():
                for each in _terms(node):
                    self._mention(each)
            case ast.Call(func=ast.Attribute(attr="format")):
                pass
            case _:
                self._visit(node)


def _stripped_characters(arguments: list[ast.expr]) -> bytes | None:
    match arguments:
        case []:
            return string.whitespace.encode()
        case [ast.Constant(value=str(characters))] if characters.isascii():
            return characters.encode()
    return None


def _terms(node: ast.BinOp) -> list[ast.expr]:
    """Those of `a + b + c`. A long sum would be too deep for recursion."""
    terms, rest = [node.right], node.left
    while isinstance(rest, ast.BinOp) and isinstance(rest.op, ast.Add):
        terms.append(rest.right)
        rest = rest.left
    return [rest, *reversed(terms)]
