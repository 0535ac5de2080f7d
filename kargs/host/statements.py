"""Lowering statements, and whole functions."""

from collections.abc import Iterator, Sequence

from kargs.frozen import replace
from kargs.host import code
from kargs.host.code import Code
from kargs.host.expressions import LENGTH, ONE, ZERO, descendants, sequence, unknown_after
from kargs.host.libraries import LibraryCalls
from kargs.host.symbols import METHODS, RECORDS, Named, Symbols
from kargs.host.types import field_key
from kargs.libclang import cursors, syntax, types
from kargs.libclang.handles import Cursor, CXType
from kargs.libclang.syntax import Node

_BODIES = (syntax.COMPOUND_STMT, syntax.CXX_TRY_STMT)
_CASES = (syntax.CASE_STMT, syntax.DEFAULT_STMT)
_DECLARATIONS = (syntax.DECL_STMT, cursors.VAR_DECL)
_COMPARISONS = ("<", "<=", ">", ">=", "!=")
_LEAVE = code.Jump("leave")


def lower_function(definition: Cursor, symbols: Symbols, is_entry: bool) -> code.Function:
    """A class stands for its implicit default constructor."""
    lowering = _Statements(symbols)
    if definition.kind in RECORDS:
        body = sequence(lowering.initializers(definition, ()))
        return lowering.function(definition, (code.THIS,), body, is_entry)
    declared = cursors.arguments(definition)
    if not declared:  # A template has parameters only as children.
        declared = [each for each in cursors.children(definition) if each.kind == cursors.PARM_DECL]
    passed = [*map(cursors.type_of, declared), syntax.result_type(definition)]
    spellings = [types.spelling(types.canonical(cursors.type_of(each))) for each in declared]
    is_variadic = syntax.is_variadic(definition)
    lowering.is_variadic = is_variadic or any("va_list" in each for each in spellings)
    lowering.copies = symbols.copies.get(cursors.parent(definition).identity, {})
    tree = syntax.tree(definition)
    body = lowering.function_body(tree)
    is_instance = syntax.template_of(definition).kind not in syntax.INVALID
    parameters = [symbols.variable(each) for each in declared]
    has_this = definition.kind in METHODS and not syntax.is_static_method(definition)
    # A lambda's `this` is that of the method around it, so its own gets another name.
    is_lambda = has_this and cursors.is_unnamed(cursors.parent(definition))
    this = code.Variable("closure") if is_lambda and _is_call(definition) else code.THIS
    function = lowering.function(definition, (*[this] * has_this, *parameters), body, is_entry)
    return replace(
        function,
        uses_kernels=function.uses_kernels or any(map(symbols.types.holds_kernel, passed)),
        is_instance=is_instance,
        is_variadic=lowering.is_variadic or "#p" in function.key,
        untyped_parameters=tuple(
            each for each, name in zip(parameters, spellings, strict=True) if "void *" in name
        ),
        uses_typeid=is_instance and _uses_typeid(tree),
    )


def lower_variable(definition: Cursor, symbols: Symbols) -> Code:
    return _Statements(symbols).declaration(syntax.tree(definition))


def _uses_typeid(node: Node) -> bool:
    return node.kind == syntax.CXX_TYPEID_EXPR or any(map(_uses_typeid, node.children))


def _is_lambda(declared: CXType) -> bool:
    return cursors.is_unnamed(types.declaration(types.canonical(declared)))


def _is_call(method: Cursor) -> bool:
    return cursors.spelling(method) == "operator()"


class _Statements(LibraryCalls):
    _returns_reference = False
    _loop_jumps = 0

    def function(
        self, definition: Cursor, parameters: tuple[code.Variable, ...], body: Code, is_entry: bool
    ) -> code.Function:
        return code.Function(
            self.symbols.key(definition),
            parameters,
            body,
            self.changed_since(0, 0),
            cursors.spelling(definition),
            tuple(self.calls),
            tuple(self.creations),
            self.size,
            tuple(self.settings),
            self.uses_kernels,
            is_entry,
        )

    def function_body(self, function: Node) -> Code:
        result = types.canonical(syntax.result_type(function))
        self._returns_reference = result.kind in types.REFERENCES
        steps: list[Code] = []
        if function.kind == cursors.CONSTRUCTOR:
            steps += self.initializers(cursors.parent(function), function.children)
        steps += [self.statement(each) for each in function.children if each.kind in _BODIES]
        return sequence(steps)

    def initializers(self, record: Cursor, written: Sequence[Node]) -> Iterator[Code]:
        """Those of the bases, and then each field's: from the list, or else from its class."""
        listed: dict[str, Node] = {}
        children = iter(written)
        for child in children:
            if child.kind == syntax.MEMBER_REF:
                listed[field_key(cursors.referenced(child))] = next(children)
            elif child.kind in syntax.EXPRESSIONS:
                yield code.Assign(code.Target(code.THIS), self.value(child))
        for field in types.fields(cursors.type_of(record)):
            key, named = field_key(field), self.symbols.named(field)
            node = listed.get(key)
            if node is None and not named.is_array and cursors.bit_field_width(field) is None:
                defaults = syntax.tree(field).children
                node = (
                    defaults[-1] if defaults and defaults[-1].kind in syntax.EXPRESSIONS else None
                )
            if node is not None:
                value = self.address(node) if named.is_reference else self.value(node)
                yield self.assign(code.Member(code.Target(code.THIS), key), value)

    def changed_since(self, assigned: int, exposed: int) -> tuple[code.Change, ...]:
        changed = [*self.assigned[assigned:], *self.exposed[exposed:]]
        return tuple({(n.variable.key, n.is_through_pointer): n for n in changed}.values())

    def statement(self, node: Node) -> Code:
        kind, children = node.kind, node.children
        if kind == syntax.COMPOUND_STMT:
            return self._scope([item for item in map(self.effects, children) if item is not None])
        if kind == syntax.DECL_STMT:
            return sequence(map(self.declaration, children))
        if kind == cursors.VAR_DECL:
            return self.declaration(node)
        if kind == syntax.IF_STMT:
            return self._if(children)
        if kind == syntax.DO_STMT:
            return self._do(children[0], children[1])
        if kind in (syntax.WHILE_STMT, syntax.FOR_STMT):
            return self._loop(node)
        if kind == syntax.CXX_FOR_RANGE_STMT:
            return self._range_loop(children)
        if kind == syntax.SWITCH_STMT:
            return self._switch(children)
        if kind == syntax.LABEL_STMT or kind in _CASES:  # A case this deep acts as a label.
            return code.Block((code.Label(), self.effects(children[-1])))
        if kind == syntax.CXX_TRY_STMT:
            return self._try(children)
        if kind == syntax.LAMBDA_EXPR:
            return self._lambda(node)
        return self._jump(node)

    def _scope(self, items: list[Code]) -> Code:
        """A variable that nothing uses is left out, as the status in an error-checking macro is."""
        for position, item in enumerate(items):
            if type(item) is code.Declare and item.variable.key not in self.mentioned:
                items[position] = item if item.variable.is_static else item.value
        if len(items) == 1 and type(items[0]) is not code.Declare:
            return items[0]
        return code.Block(tuple(items), is_scope=True) if items else None

    def _jump(self, node: Node) -> Code:
        kind, children = node.kind, node.children
        if kind == syntax.RETURN_STMT:
            lower = self.address if self._returns_reference else self.value
            return code.Jump("return", lower(children[0]) if children else None)
        if kind in (syntax.BREAK_STMT, syntax.CONTINUE_STMT):
            self._loop_jumps += 1
            return code.Jump("break" if kind == syntax.BREAK_STMT else "continue")
        if kind in (syntax.GOTO_STMT, syntax.INDIRECT_GOTO_STMT, syntax.CXX_THROW_EXPR):
            return _LEAVE
        return unknown_after(self.all_effects(children)) if kind >= 100 else None

    def declaration(self, node: Node) -> Code:
        if node.kind != cursors.VAR_DECL:
            return None
        named, given = self.symbols.named(node), syntax.initializer(node)
        if not isinstance(named.meaning, code.Variable):
            return self.effects(given) if given else None
        self.size += 1
        if given is None:
            is_static = named.meaning.is_static
            return None if is_static else code.Declare(named.meaning, None, has_value=False)
        value = self.address(given) if named.is_reference else self.value(given)
        if isinstance(value, code.Closure) and _is_lambda(cursors.type_of(node)):
            self.closures[named.meaning.key] = code.Closure(value.changed)
            return value.copies
        is_const = named.meaning.is_static and types.is_const(
            types.canonical(cursors.type_of(node))
        )
        return code.Declare(named.meaning, value, is_const=is_const)

    def _if(self, children: Sequence[Node]) -> Code:
        before = []
        while children[0].kind in _DECLARATIONS or len(children) > 3:
            before.append(self.effects(children[0]))
            children = children[1:]
        branches = [self.effects(each) for each in children[1:]]
        if not any(branches):
            return sequence([*before, self.effects(children[0])])
        self.size += 1
        return sequence([*before, code.Branch(self.value(children[0]), *branches)])

    def _do(self, body: Node, condition: Node) -> Code:
        marks = len(self.assigned), len(self.exposed)
        jumps = self._loop_jumps
        lowered, test = self.effects(body), self.value(condition)
        if test == ZERO and jumps == self._loop_jumps:  # As in a macro.
            return lowered
        return code.Loop(test, lowered, None, self.changed_since(*marks), tests_first=False)

    def _loop(self, node: Node) -> Code:
        *head, body = node.children
        before = None
        is_for = node.kind == syntax.FOR_STMT
        if is_for and head and (len(head) == 3 or head[0].kind == syntax.DECL_STMT):
            before = self.effects(head.pop(0))
        marks = len(self.assigned), len(self.exposed)
        step = None
        if not head:
            test: Code = ONE
        elif not is_for:
            test = code.Block((self.all_effects(head[:-1]), self.value(head[-1])))
        elif len(head) == 2 and (len(node.children) == 4 or _is_comparison(head[0])):
            test, step = self.value(head[0]), self.effects(head[1])
        else:  # libclang does not say which parts are left out, so each may run in any round.
            test = unknown_after(sequence(code.Branch(None, self.effects(each)) for each in head))
        lowered = self.effects(body)
        loop = code.Loop(test, lowered, step, self.changed_since(*marks))
        return code.Block((before, loop), is_scope=True)

    def _range_loop(self, children: Sequence[Node]) -> Code:
        """It becomes a loop that counts."""
        *_, variable, container, body = children
        marks = len(self.assigned), len(self.exposed)
        elements = self.value(container)
        size = types.length(types.canonical(cursors.type_of(container)))
        size = len(elements.parts) if isinstance(elements, code.Aggregate) else size
        length = code.Member(elements, LENGTH) if size is None else code.Constant(size)
        if not (isinstance(elements, code.Address) and elements.is_array):
            elements = code.Address(elements, is_array=True)
        del self.exposed[marks[1] :]
        counter = code.Variable(f"counter {variable.identity}")
        test = code.Operation("<", (counter, length))
        element: Code = code.Element(elements, counter)
        named, steps = self.symbols.named(variable), []
        if isinstance(named.meaning, code.Variable):
            element = code.Address(element) if named.is_reference else element
            steps.append(code.Declare(named.meaning, element))
        lowered = code.Block((*steps, self.effects(body)), is_scope=True)
        step = self.assign(counter, ONE, "+")
        loop = code.Loop(test, lowered, step, self.changed_since(*marks))
        return code.Block((code.Declare(counter, ZERO), loop), is_scope=True)

    def _switch(self, children: Sequence[Node]) -> Code:
        *before, condition, body = children
        steps, value = self.all_effects(before), self.value(condition)
        items: list[Code] = []
        for item in body.children if body.kind == syntax.COMPOUND_STMT else [body]:
            while item.kind in _CASES:
                is_single = len(item.children) == 2
                number = syntax.integer_value(item.children[0]) if is_single else None
                items.append(code.Case(number, item.kind == syntax.DEFAULT_STMT))
                item = item.children[-1]
            items.append(self.effects(item))
        self.size += 1
        return sequence([steps, code.Switch(value, tuple(items))])

    def _try(self, children: Sequence[Node]) -> Code:
        """A handler starts from anywhere in the block, as a label does."""
        attempt = self.effects(children[0])
        handlers = [self.effects(each.children[-1]) for each in children[1:] if each.children]
        for handler in filter(None, handlers):
            attempt = code.Branch(None, attempt, code.Block((code.Label(), handler)))
        return attempt

    def _lambda(self, node: Node) -> Code:
        """Its body is lowered as a function. Here it matters what the body may change."""
        inner = _Statements(self.symbols)
        inner.copies, declarations = dict(self.copies), []
        closure = types.declaration(types.canonical(cursors.type_of(node))).identity
        for key, value in self._captured_by_value(node).items():
            copy = inner.copies[key] = code.Variable(f"{key} in {closure}")
            declarations.append(code.Declare(copy, value))
            self.mentioned.add(copy.key)
        self.symbols.copies[closure] = inner.copies
        inner.all_effects(node.children[-1:])
        used = cursors.declarations_used(node)
        self.mentioned.update(
            self.symbols.variable(n).key for n in used if n.kind == cursors.VAR_DECL
        )
        self.assigned += inner.changed_since(0, 0)
        operators = [each for each in types.methods(cursors.type_of(node)) if _is_call(each)]
        if not operators:  # It is generic, and a library's body may make its instances.
            self.symbols.need_library_bodies()
        for operator in operators:
            self.symbols.callee(operator)
        return code.Closure(inner.changed_since(0, 0), sequence(declarations))

    def _captured_by_value(self, node: Node) -> dict[code.Key, Code]:
        """A lambda's class has a field for each capture, placed where the variable is named."""
        places = [
            cursors.location(field)
            for field in types.fields(types.canonical(cursors.type_of(node)))
            if types.canonical(cursors.type_of(field)).kind not in types.REFERENCES
        ]
        found = {}
        for each in (*cursors.children(node), *descendants(node)) if places else ():
            is_name = each.kind in (syntax.VARIABLE_REF, syntax.DECL_REF_EXPR)
            if is_name and any(syntax.is_same_location(cursors.location(each), n) for n in places):
                named = self.symbols.named(cursors.referenced(each))
                if isinstance(named.meaning, code.Variable):
                    found[named.meaning.key] = self._captured_value(named.meaning, named)
        return found

    def _captured_value(self, variable: code.Variable, named: Named) -> Code:
        if variable.key in self.copies:
            return self.copies[variable.key]
        return code.Target(variable) if named.is_reference else variable


def _is_comparison(node: Node) -> bool:
    node = syntax.unwrapped(node)
    return node.kind == syntax.BINARY_OPERATOR and syntax.binary_operator(node) in _COMPARISONS
