"""Lowering calls: of the program's own functions, of OpenCL's C API, and of described wrappers."""

from abc import abstractmethod
from collections.abc import Sequence

from kargs.diagnostics import Location
from kargs.frozen import Frozen
from kargs.host import code
from kargs.host.code import Code
from kargs.host.expressions import ONE, ZERO, Expressions, descendants, sequence, unknown_after
from kargs.host.symbols import RECORDS, Callee, Symbols
from kargs.inputs.wrappers import OPENCL_FUNCTIONS, Wrapper
from kargs.libclang import classes, cursors, syntax, types
from kargs.libclang.handles import Cursor
from kargs.libclang.syntax import Node

_MAY_BE_A_HANDLE = (syntax.DECL_REF_EXPR, syntax.MEMBER_REF_EXPR, syntax.ARRAY_SUBSCRIPT_EXPR)
_OVERLOADED_DECL_REF = 49


class Invocation(Frozen):
    node: Node
    callee: Callee
    arguments: Sequence[Node]
    operand: Node | None = None
    """The object of an operator that is a method."""


class Calls(Expressions):
    def __init__(self, symbols: Symbols) -> None:
        super().__init__(symbols)
        self.calls: list[code.Call] = []
        self.creations: list[code.CreateKernel] = []
        self.settings: list[code.SetArgument] = []
        self.uses_kernels = False

    @abstractmethod
    def library_call(self, call: Invocation) -> Code: ...

    def call(self, node: Node) -> Code:
        declaration = cursors.referenced(node)
        if declaration.kind in syntax.INVALID and 0 < len(node.children) == syntax.argument_count(
            node
        ):
            return self.value(node.children[0])  # Before C++17, a copy that may be left out.
        call = self._invocation(node, declaration)
        callee, arguments = call.callee, call.arguments
        if callee.wrapper and len(arguments) >= len(callee.wrapper.parameters):
            described = self._described_call(call, callee.wrapper)
            # Only OpenCL's own functions are known to give 0 for success.
            is_opencl = any(callee.wrapper is each for each in OPENCL_FUNCTIONS.values())
            has_result = (
                is_opencl and not callee.wrapper.launches
            ) or "name" in callee.wrapper.parameters
            return described if has_result else unknown_after(described)
        if callee.wrapper and "index" in callee.wrapper.parameters:
            # Its description has too many parameters, so it counts as a call that is not resolved.
            return sequence([self.all_effects(arguments), self._unknown_setting(node)])
        if callee.is_library:
            return self.library_call(call)
        if callee.cursor.kind == cursors.CONSTRUCTOR and is_copy_or_move(callee.cursor):
            return self.value(arguments[0])
        if (
            callee.name == "operator="
            and len(arguments) == 1
            and classes.is_defaulted(callee.cursor)
        ):
            return self.assign(self.receiver(call), self.value(arguments[0]))
        if callee.is_variadic and not callee.has_this:
            # Most of these log a message, and there are thousands.
            inner = [
                each
                for each in map(syntax.unwrapped, arguments)
                if each.kind not in syntax.LITERALS
            ]
            if not any(map(self._is_kernel, inner)):
                is_inert = all(each.kind == syntax.DECL_REF_EXPR for each in inner)
                return None if is_inert and not any(callee.writable) else self.unknown_call(call)
        return self.own_call(call)

    def _unknown_setting(self, node: Node) -> Code:
        location, site = self.place_of_call(node)
        self.settings.append(code.SetArgument(None, None, None, None, None, location, site))
        return unknown_after(self.settings[-1])

    def generic_selection(self, node: Node) -> Code:
        """Only one choice of a `_Generic` is run. If it is not known which, none is judged."""
        if chosen := _chosen(node):
            return self.value(chosen)
        settings, calls = len(self.settings), len(self.calls)
        self.all_effects(node.children[1:])
        may_set = len(self.settings) > settings or any(
            map(self._is_kernel, descendants(node) if len(self.calls) > calls else ())
        )
        del self.settings[settings:], self.calls[calls:]
        # As at a label, whatever the function changes is forgotten.
        return sequence([code.Label(), self._unknown_setting(node)]) if may_set else None

    def _is_kernel(self, argument: Node) -> bool:
        may_be = argument.kind in _MAY_BE_A_HANDLE
        return may_be and self.symbols.types.holds_kernel(cursors.type_of(argument))

    def _invocation(self, node: Node, declaration: Cursor) -> Invocation:
        children = node.children
        if declaration.kind in syntax.INVALID and children:
            chosen = _chosen(syntax.unwrapped(children[0]))
            declaration = cursors.referenced(syntax.unwrapped(chosen)) if chosen else declaration
        if declaration.kind in syntax.INVALID:
            return Invocation(node, self._indirect_callee(node), children[1:])
        callee = self.symbols.callee(declaration)
        if declaration.kind == cursors.CONSTRUCTOR:
            count = syntax.argument_count(node)
            if len(children) == count:  # Otherwise it is a call of what a constructor returned.
                return Invocation(node, callee, children)
        if callee.name.startswith("operator") and len(children) > 1:
            second = syntax.unwrapped(children[1])
            if second.kind == syntax.DECL_REF_EXPR and cursors.spelling(second) == callee.name:
                if callee.has_this:
                    return Invocation(node, callee, children[2:], children[0])
                return Invocation(node, callee, [children[0], *children[2:]])
        return Invocation(node, callee, children[1:])

    def _indirect_callee(self, node: Node) -> Callee:
        """Of a call through `(*pointer)`, or of one in a template that has no instance."""
        name = ""
        if node.children:
            called = syntax.without_casts(node.children[0])
            if called.kind == syntax.UNARY_OPERATOR:
                called = syntax.unwrapped(called.children[0])
            overloads = [n for n in cursors.children(called) if n.kind == _OVERLOADED_DECL_REF]
            name = cursors.spelling(overloads[0] if overloads else called)
        if name == "setArg":
            return Callee(node, name, None, None, "cl", "Kernel", has_this=True, is_library=True)
        return Callee(node, name, None, self.symbols.wrapper(name))

    def receiver(self, call: Invocation) -> Code:
        """The object whose method is called."""
        if call.operand is not None:
            operand = self.value(call.operand)
            if isinstance(operand, code.Closure):
                self.assigned += operand.changed
                return unknown_after(operand.copies)
            return operand
        return self.object_of(syntax.unwrapped(call.node.children[0]))

    def own_call(self, call: Invocation) -> Code:
        callee = call.callee
        constructs = callee.cursor.kind in (cursors.CONSTRUCTOR, *RECORDS)
        arguments: list[Code] = []
        written: list[int] = []
        if callee.has_this and not constructs:
            receiver = self.receiver(call)
            arguments.append(code.Address(receiver))
            if not syntax.is_const_method(callee.cursor):
                written.append(0)
                self.assign(receiver, None)
        for position, node in enumerate(call.arguments):
            is_declared = position < len(callee.references)
            exposed = len(self.exposed)
            is_reference = is_declared and callee.references[position]
            arguments.append(self.address(node) if is_reference else self.value(node))
            if is_declared and not callee.writable[position]:
                del self.exposed[exposed:]
            else:
                written.append(len(arguments) - 1)
        key = None if callee.has_this and syntax.is_virtual_call(call.node) else callee.key
        self.size += 1
        location, site = self.place_of_call(call.node)
        result = code.Call(
            key, tuple(arguments), tuple(written), location, site, constructs, callee.handle_fields
        )
        self.calls.append(result)
        return code.Target(result) if callee.returns_reference else result

    def unknown_call(self, call: Invocation) -> Code:
        """A call that matters only for what it may overwrite."""
        callee, effects = call.callee, []
        for position, node in enumerate(call.arguments):
            if not node.children and node.kind != syntax.DECL_REF_EXPR:
                continue
            if position < len(callee.writable):
                is_written = callee.writable[position]
            else:
                is_written = node.kind == syntax.UNARY_OPERATOR
            if is_written:
                is_reference = position < len(callee.references) and callee.references[position]
                pointer = self.address(node) if is_reference else self.value(node)
                effects.append(pointer and code.Builtin("overwrite", (pointer,)))
            else:
                effects.append(self.effects(node))
        return unknown_after(sequence(effects))

    def _described_call(self, call: Invocation, wrapper: Wrapper) -> Code:
        self.uses_kernels = True
        exposed = len(self.exposed)
        location, site = self.place_of_call(call.node)
        nodes = dict(zip(wrapper.parameters, call.arguments, strict=False))
        ignored = [n for r, n in zip(wrapper.parameters, call.arguments, strict=False) if r == "_"]
        steps = [self.all_effects(ignored)]

        def given(role: str, default: Code = None) -> Code:
            return self.value(nodes[role]) if role in nodes else default

        if "name" in nodes:
            kernel = self.creation(given("program"), given("name"), location)
            if "result" in nodes:
                result = nodes["result"]
                is_pointer = syntax.unwrapped(result).kind == syntax.UNARY_OPERATOR
                target = code.Target(self.value(result)) if is_pointer else self.value(result)
                return sequence([*steps, unknown_after(self.assign(target, kernel))])
        else:
            kernel = given("kernel")
        groups = _groups(wrapper, call.arguments) if wrapper.repeated else [nodes]
        groups = [group for group in groups if group.keys() & {"pointer", "object", "svm"}]
        if len(groups) + wrapper.launches > 1:  # It is evaluated once, and used several times.
            held = code.Variable(f"kernel of {location} {site}")
            steps.append(code.Declare(held, kernel))
            kernel = held
        first = given("index", ZERO) if wrapper.repeated else ZERO
        for number, group in enumerate(groups):
            index = code.Operation("+", (first, code.Constant(number)))
            steps.append(self.setting(kernel, index, group, location, site * 1000 + number))
        if wrapper.launches:
            is_task = wrapper is OPENCL_FUNCTIONS["clEnqueueTask"]
            single = code.Address(code.Aggregate(((0, ONE),)), is_array=True) if is_task else None
            sizes = given("offset", ZERO), given("global", single), given("local", single)
            steps.append(code.Enqueue(kernel, given("dimensions", single and ONE), sizes, location))
        elif not groups:
            steps.append(kernel if "name" in nodes else unknown_after(kernel))
        del self.exposed[exposed:]
        return sequence(steps)

    def creation(self, program: Code, name: Code, location: Location) -> Code:
        self.uses_kernels = True
        self.creations.append(code.CreateKernel(program, name, location))
        return self.creations[-1]

    def setting(
        self, kernel: Code, index: Code, nodes: dict[str, Node], location: Location, site: int
    ) -> Code:
        """A call that sets one argument, from the node for each role."""
        self.uses_kernels = True
        self.size += 1
        exposed = len(self.exposed)
        index = self.value(nodes["index"]) if "index" in nodes else index
        size = self.value(nodes["size"]) if "size" in nodes else None
        pointee = None
        if "object" in nodes:
            pointer = self.address(nodes["object"])
        else:
            node = nodes.get("pointer") or nodes["svm"]
            pointer = self.value(node)
            if not isinstance(pointer, code.Address):
                pointee = self._pointee_by_type(syntax.without_casts(node))
        del self.exposed[exposed:]
        is_svm = "svm" in nodes
        found = code.SetArgument(
            kernel, index, size, pointer, pointee, location, site, is_svm, "object" in nodes
        )
        self.settings.append(found)
        return found

    def _pointee_by_type(self, pointer: Node) -> code.Pointee | None:
        written = cursors.type_of(pointer)
        own_type = self.symbols.types.of(written)
        if own_type.kind in ("memory", "sampler"):
            return code.Pointee(own_type, is_the_pointer=True)
        if own_type.kind != "pointer":
            return None
        sugared = written if written.kind == types.POINTER else types.canonical(written)
        held = self.symbols.types.of(types.pointee(sugared))
        # A pointer to void or to bytes says nothing of what is there.
        return code.Pointee(held) if (held.size or 0) > 1 else None


def _groups(wrapper: Wrapper, arguments: Sequence[Node]) -> list[dict[str, Node]]:
    """A variadic call's kernel arguments, up to a sentinel: a part of a group, or a size of 0."""
    rest, width = arguments[len(wrapper.parameters) :], len(wrapper.repeated)
    groups = []
    for start in range(0, len(rest) - width + 1, width):
        group = dict(zip(wrapper.repeated, rest[start : start + width], strict=True))
        size = syntax.integer_value(group["size"]) if "size" in group else None
        if size is not None and size <= 0:
            break
        groups.append(group)
    return groups


def _chosen(node: Node) -> Node | None:
    """The choice of a `_Generic`. libclang does not name it, but it has the type of the whole."""
    if node.kind != syntax.GENERIC_SELECTION_EXPR:
        return None
    whole = types.canonical(cursors.type_of(node)).identity
    alike = [n for n in node.children[1:] if types.canonical(cursors.type_of(n)).identity == whole]
    return alike[0] if len(alike) == 1 else None


def is_copy_or_move(constructor: Cursor) -> bool:
    return classes.is_copy_constructor(constructor) or classes.is_move_constructor(constructor)
