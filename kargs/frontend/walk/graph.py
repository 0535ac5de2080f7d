"""The functions that a program's kernels reach, with the calls and variables of each."""

from collections.abc import Iterator, Sequence

from kargs.bodies import Bodies, Call, Definition, Function
from kargs.frontend.layouts import address_space
from kargs.frontend.parsed import Parsed
from kargs.frontend.walk import arms
from kargs.frontend.walk.built_ins import is_built_in, may_be_in_driver
from kargs.frontend.walk.constants import Constants, is_folded
from kargs.frontend.walk.file_scope import Declarations
from kargs.frozen import replace
from kargs.libclang import cursors, syntax, types
from kargs.libclang.handles import Cursor

CALLABLE = (
    cursors.FUNCTION_DECL, cursors.CXX_METHOD, cursors.CONSTRUCTOR, cursors.CONVERSION_FUNCTION,
)  # fmt: skip
_BRANCHING = (syntax.IF_STMT, syntax.CONDITIONAL_OPERATOR)
_OPERATIONS = (syntax.BINARY_OPERATOR, syntax.UNARY_OPERATOR, syntax.PAREN_EXPR)
# The last two are wanted for what they say of the name that follows them.
_WANTED = (
    syntax.DECL_REF_EXPR, cursors.VAR_DECL, syntax.STRING_LITERAL, syntax.CXX_UNARY_EXPR,
    *_BRANCHING, syntax.ARRAY_SUBSCRIPT_EXPR, syntax.UNARY_OPERATOR,
)  # fmt: skip


class Graph:
    """A function's index is its place in `cursors` and in `functions`. The kernels come first."""

    def __init__(self, parsed: Parsed, kernels: Sequence[Cursor], cxx: bool) -> None:
        self._parsed, self._kernel_count, self._cxx = parsed, len(kernels), cxx
        # Only C++ has calls that do not name their function, such as a constructor's.
        self._wanted = (*_WANTED, syntax.CALL_EXPR) if cxx else _WANTED
        self._local_bytes: list[int] = []
        self._unused_local_bytes: list[int] = []
        self._declarations = Declarations(parsed)
        # Most calls are of built-ins. Where every other function is listed, that is quick to see.
        self._are_all_listed = not (cxx or parsed.precompiled.files)
        self._listed = {each.identity for each in self._declarations.functions}
        self._constants = Constants(parsed, self._declarations.external_constants())
        self._function_indices: dict[int, int | None] = {}  # By the identity of a declaration.
        self.cursors: list[Cursor] = []
        self.functions: list[Function] = []
        for root in (*kernels, *self._declarations.exported_besides(kernels)):
            self.index_of(root)
        while len(self.functions) < len(self.cursors):
            self.functions.append(self._function(self.cursors[len(self.functions)]))

    def bodies(self, kernel_names: Sequence[str]) -> Bodies:
        kernels = {name: index for index, name in enumerate(kernel_names)}
        functions = self.functions.copy()
        for index, size in enumerate(self._with_callees(self._unused_local_bytes)):
            if size:
                functions[index] = replace(functions[index], unused_local_bytes=size)
        return Bodies(tuple(functions), tuple(self._constants.indices), kernels)

    def index_of(self, declaration: Cursor) -> int | None:
        """None for a built-in. A function that is new gets the next index."""
        identity = declaration.identity
        if self._are_all_listed and identity not in self._listed:
            return None
        if identity not in self._function_indices:
            self._function_indices[identity] = self._new_index(declaration)
        return self._function_indices[identity]

    def known_index_of(self, declaration: Cursor) -> int | None:
        """None also for a function that only dead code names."""
        return self._function_indices.get(declaration.identity)

    def _new_index(self, declaration: Cursor) -> int | None:
        function = cursors.definition(declaration)
        if function.kind not in CALLABLE:
            function = cursors.first_declaration(declaration)
            if is_built_in(self._parsed, function):
                return None
        if function.identity not in self._function_indices:
            self._function_indices[function.identity] = len(self.cursors)
            self.cursors.append(function)
        return self._function_indices[function.identity]

    def callers(self) -> list[set[int]]:
        found: list[set[int]] = [set() for _ in self.functions]
        for index, function in enumerate(self.functions):
            for call in function.calls:
                found[call.callee].add(index)
        return found

    def local_memory(self) -> list[int]:
        """For each kernel, the bytes of the variables that it declares or reaches, each once."""
        return self._with_callees(self._local_bytes)

    def _with_callees(self, kernel_bytes: list[int]) -> list[int]:
        """For each kernel, the sum of its own size and those of the kernels that it reaches."""
        if not any(kernel_bytes):
            return kernel_bytes
        callers, totals = self.callers(), [0] * len(self.functions)
        for index, size in enumerate(kernel_bytes):
            if size:
                reaching, waiting = {index}, [index]
                while waiting:
                    new = callers[waiting.pop()] - reaching
                    reaching |= new
                    waiting += new
                for each in reaching:
                    totals[each] += size
        return totals[: self._kernel_count]

    def _function(self, function: Cursor) -> Function:
        name, is_kernel = cursors.spelling(function), len(self.functions) < self._kernel_count
        calls: dict[int, Call] = {}
        constants: dict[int, None] = {}
        nodes = self._live_nodes(function)
        # Only a kernel may have local variables.
        unused_locals = _local_variables(nodes) if is_kernel else {}
        local_bytes = sum(unused_locals.values())
        for position, node in enumerate(nodes):
            if node.kind not in (syntax.DECL_REF_EXPR, syntax.CALL_EXPR):
                continue
            named = cursors.referenced(node)
            if named.kind == cursors.VAR_DECL:
                unused_locals.pop(named.identity, None)
                indices = self._constants.behind(named)
                if indices and indices[0] not in constants and not is_folded(nodes, position):
                    constants.update(dict.fromkeys(indices))
            elif named.kind in CALLABLE:
                callee = self.index_of(named)
                if callee is not None and callee not in calls:
                    calls[callee] = Call(callee, self._parsed.location(node))
        if literals := [node for node in nodes if node.kind == syntax.STRING_LITERAL]:
            constants.update(dict.fromkeys(self._constants.strings(function, literals)))
        if is_kernel:
            self._local_bytes.append(local_bytes)
            self._unused_local_bytes.append(sum(unused_locals.values()))
        definition = "present" if is_kernel else self._definition(function, name)
        location = self._parsed.location(function) if definition == "inline-only" else None
        return Function(name, location, definition, tuple(calls.values()), tuple(constants))

    def _live_nodes(self, function: Cursor) -> list[Cursor]:
        nodes = cursors.descendants(function, *self._wanted)
        dead: set[int] = set()
        for node in nodes:
            if node.kind in _BRANCHING or node.kind == syntax.CXX_UNARY_EXPR:
                for part in () if node.identity in dead else self._dead_parts(node):
                    dead.update(
                        each.identity for each in (part, *cursors.descendants(part, *self._wanted))
                    )
        return [node for node in nodes if node.identity not in dead] if dead else nodes

    def _dead_parts(self, node: Cursor) -> Iterator[Cursor]:
        if node.kind == syntax.CXX_UNARY_EXPR:  # The operand of `sizeof` is not evaluated.
            yield node
            return
        parts = cursors.children(node)
        is_plain = len(parts) > 1 and arms.starts_with_condition(parts, self._cxx)
        if is_plain and syntax.integer_value(parts[0]) is not None:
            yield from _folded_parts(parts[0])
            yield from (parts[position] for position in arms.dead_arms(parts))

    def _definition(self, function: Cursor, name: str) -> Definition:
        if not syntax.is_definition(function):
            return "in-driver" if may_be_in_driver(function) else "missing"
        if self._cxx or not (cursors.is_inline(function) and syntax.has_external_linkage(function)):
            return "present"
        if name in self._declarations.external_functions:
            return "present"
        printed = cursors.pretty_printed(function)
        return "present" if "always_inline" in printed or "gnu_inline" in printed else "inline-only"


def _folded_parts(constant: Cursor) -> Iterator[Cursor]:
    """The parts of a constant condition that never run. The call in `f() && 0` is still made."""
    operands = cursors.children(constant) if constant.kind in _OPERATIONS else []
    if not operands:
        yield constant
        return
    if syntax.integer_value(operands[0]) is not None:
        yield from _folded_parts(operands[0])
    yield from operands[1:]


def _local_variables(nodes: Sequence[Cursor]) -> dict[int, int]:
    """The size in bytes of each `__local` variable, by the identity of its declaration."""
    sizes = {}
    for node in nodes:
        if node.kind == cursors.VAR_DECL:
            held = types.canonical(cursors.type_of(node))
            if address_space(held) == "local":
                sizes[node.identity] = types.size_of(held) or 0
    return sizes
