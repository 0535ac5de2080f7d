"""Lowering calls of libraries: Khronos's C++ API, and the parts of C's and C++'s own libraries
through which handles and names travel."""

from collections.abc import Sequence

from kargs.host import code
from kargs.host.calls import Calls, Invocation, is_copy_or_move
from kargs.host.code import Code
from kargs.host.expressions import LENGTH, ONE, ZERO, sequence, unknown_after
from kargs.host.symbols import RECORDS
from kargs.libclang import classes, cursors, locations, syntax, types
from kargs.libclang.handles import Cursor, CXType
from kargs.libclang.syntax import Node

_KERNEL_CLASSES = ("Kernel", "KernelFunctor", "make_kernel", "KernelFunctorGlobal")
_FUNCTORS = (*_KERNEL_CLASSES[1:], "functionImplementation_")
_STRINGS = ("basic_string", "basic_string_view")
_STREAMS = ("basic_ostream", "basic_ostringstream", "basic_stringstream")
_CONTAINERS = (
    "vector", "array", "deque", "list", "map", "unordered_map", "initializer_list", "span",
)  # fmt: skip
_NO_RANGE = code.Builtin("range", ())
# Each C function with the builtin that models it, and the slice of its arguments that this takes.
_C_FUNCTIONS = {
    "strcpy": ("copy", slice(2)), "strncpy": ("copy", slice(3)), "strcat": ("append", slice(2)),
    "strdup": ("join", slice(1)), "to_string": ("join", slice(1)),
    "sprintf": ("print", slice(None)), "snprintf": ("print", slice(None)),
    "clCreateBuffer": ("buffer", slice(1, 2)), "clCreateSubBuffer": ("buffer", slice(1, 2)),
    "clCreateBufferWithProperties": ("buffer", slice(2, 3)),
    "clCreateImage": ("image", slice(1, 2)), "clCreateImage2D": ("image", slice(1, 2)),
    "clCreateImage3D": ("image", slice(1, 2)),
    "clBuildProgram": ("build", slice(3, 4)), "clCompileProgram": ("build", slice(3, 4)),
    "clCreateProgramWithBinary": ("binary", slice(0)),
    "clCreateProgramWithIL": ("binary", slice(0)),
    "clCreateProgramWithBuiltInKernels": ("binary", slice(0)),
}  # fmt: skip
_SAME_AS_THEIR_ARGUMENT = ("move", "forward", "Local", "__local", "clCloneKernel", "as_const")
# These point into their first argument, which may then be changed through the result.
_SEARCHES = ("strchr", "strrchr", "strstr", "strcasestr", "strpbrk", "memchr", "index", "rindex")
_SHORTENING = (
    "clear",
    "resize",
    "erase",
    "pop_back",
    "pop_front",
    "remove_prefix",
    "remove_suffix",
)
# These move a container's elements to other indexes.
_SHIFTING = ("erase", "insert", "emplace", "push_front", "pop_front")
_REORDERING = ("sort", "stable_sort", "reverse", "rotate", "shuffle", "remove", "remove_if")
# These write through a pointer, but never a handle or a name.
_HARMLESS = frozenset({
    "free", "memset", "bzero", "fprintf", "clear", "reserve", "resize", "shrink_to_fit", "erase",
    "pop_back", "end", "release", "clReleaseKernel", "clRetainKernel", "clReleaseMemObject",
})  # fmt: skip


class LibraryCalls(Calls):
    def library_call(self, call: Invocation) -> Code:
        callee = call.callee
        if not callee.owner:
            return self._function(call)
        if callee.cursor.kind == cursors.CONSTRUCTOR:
            return self._constructor(call)
        if not callee.has_this:
            return self.unknown_call(call)
        if callee.name == "operator=" and len(call.arguments) == 1:
            if callee.owner in _STRINGS:
                value: Code = code.Builtin("join", (self._text(call.arguments[0]),))
            else:
                value = self.value(call.arguments[0])
            return self.assign(self.receiver(call), value)
        if callee.namespace == "cl":
            return self._opencl_method(call)
        return self._standard_method(call)

    def _function(self, call: Invocation) -> Code:
        name, arguments = call.callee.name, list(call.arguments)
        if name in _C_FUNCTIONS:
            builtin, taken = _C_FUNCTIONS[name]
            if name == "snprintf":
                del arguments[1:2]
            return code.Builtin(builtin, tuple(map(self.value, arguments[taken])))
        if name in _SAME_AS_THEIR_ARGUMENT and arguments:
            return self.value(arguments[0])
        if name in _SEARCHES and arguments:
            found = code.Address(code.Element(self.value(arguments[0]), None))
            return code.Block((self.all_effects(arguments[1:]), code.Branch(None, found, ZERO)))
        if name in ("malloc", "calloc"):
            return code.Allocate()
        if name == "addressof":
            return self.address(arguments[0])
        if name in ("make_unique", "make_shared"):
            made = syntax.template_argument(types.canonical(cursors.type_of(call.node)), 0)
            return code.Allocate(self._constructed(made, call))
        if name == "operator+" and "basic_string" in _type_name(call.node):
            return code.Builtin("join", tuple(map(self._text, arguments)))
        if name == "operator<<" and len(arguments) == 2 and "ostream" in _type_name(call.node):
            return self._appended(self.value(arguments[0]), arguments[1])
        if name in ("__builtin_va_start", "__builtin_c23_va_start"):
            return code.Builtin("va_start", (self.va_list(arguments[0]),))
        if name in _REORDERING and len(arguments) > 1:
            anywhere = code.Element(self.value(arguments[0]), None)
            return sequence([self.assign(anywhere, anywhere), self.unknown_call(call)])
        if name in _HARMLESS:
            return unknown_after(self.all_effects(arguments))
        return self.unknown_call(call)

    def _constructor(self, call: Invocation) -> Code:
        callee, arguments = call.callee, _written(call.arguments)
        owner, cursor = callee.owner, callee.cursor
        if is_copy_or_move(cursor):
            return self.value(call.arguments[0])
        if callee.namespace == "cl":
            return self._opencl_object(call, arguments)
        if owner in _STRINGS or owner in _STREAMS:
            if len(arguments) > 1:
                return self.unknown_call(call)
            return code.Builtin("join", tuple(map(self.value, arguments)))
        if owner in _CONTAINERS:
            is_listed = arguments and _class_name(arguments[0]) == "initializer_list"
            listed = self.value(arguments[0]) if is_listed else None
            if isinstance(listed, code.Aggregate) and "map" not in owner:
                return code.Aggregate((*listed.parts, (LENGTH, code.Constant(len(listed.parts)))))
            return self.unknown_call(call) if arguments else code.Aggregate(((LENGTH, ZERO),))
        if owner == "pair" and len(arguments) == 2:
            return code.Block((self.effects(arguments[0]), self.value(arguments[1])))
        return self.value(arguments[0]) if arguments else ZERO

    def _constructed(self, made: CXType, call: Invocation) -> Code:
        """The object that `make_unique` or `emplace_back` makes from the call's arguments."""
        name, arguments = cursors.spelling(types.declaration(made)), call.arguments
        if len(arguments) == 1 and _class_name(arguments[0]) == name:
            return self.value(arguments[0])
        if name in _KERNEL_CLASSES:
            return self._kernel(call.node, arguments)
        if made.kind != types.RECORD or name in _STRINGS:
            return self.value(arguments[0]) if len(arguments) == 1 else self.unknown_call(call)
        record = types.definition_of(made)
        if record.kind not in RECORDS or self.symbols.is_library(record):
            return self.unknown_call(call)
        is_instance = syntax.template_of(record).kind not in syntax.INVALID
        if is_instance and not self._bears_on_kernels(record, arguments):
            return self.unknown_call(call)
        constructors = [
            method
            for method in types.methods(made)
            if method.kind == cursors.CONSTRUCTOR and not classes.is_defaulted(method)
            if not is_copy_or_move(method)
        ]
        fitting = [each for each in constructors if syntax.argument_count(each) == len(arguments)]
        # Only the library's body makes Clang declare an instance's or an inherited constructor.
        if is_instance or (arguments and not fitting and self._bears_on_kernels(record, arguments)):
            self.symbols.need_library_bodies()
        if len(fitting) == 1 and (callee := self.symbols.callee(fitting[0])).key:
            return self.own_call(Invocation(call.node, callee, arguments))
        if not arguments and not constructors:
            return self.own_call(
                Invocation(call.node, self.symbols.default_constructor(record), ())
            )
        return self.unknown_call(call)

    def _bears_on_kernels(self, record: Cursor, arguments: Sequence[Node]) -> bool:
        file, known = locations.expansion_position(cursors.location(record))[0], self.symbols.types
        given = [cursors.type_of(each) for each in arguments]
        return (
            self.symbols.is_main(file)
            or self.symbols.has_opencl_calls(file)
            or known.holds_kernel(cursors.type_of(record))
            or any(known.holds_kernel(each) or known.handle_fields(each) for each in given)
        )

    def _kernel(self, node: Node, arguments: Sequence[Node]) -> Code:
        if len(arguments) < 2 or _class_name(arguments[0]) != "Program":
            return self.value(arguments[0]) if arguments else ZERO
        program, name = map(self.value, arguments[:2])
        return self.creation(program, name, self.place_of_call(node)[0])

    def _opencl_object(self, call: Invocation, arguments: Sequence[Node]) -> Code:
        owner = call.callee.owner
        if owner in _KERNEL_CLASSES:
            return self._kernel(call.node, arguments)
        if owner == "NDRange":
            return code.Builtin("range", tuple(map(self.value, arguments)))
        if owner == "EnqueueArgs":
            ranges = [self.value(each) for each in arguments if _class_name(each) == "NDRange"]
            if len(ranges) < 3:
                ranges = [_NO_RANGE, *ranges, _NO_RANGE][:3]
            return code.Aggregate(tuple(enumerate(ranges)))
        parameters = [
            types.spelling(cursors.type_of(each)) for each in cursors.arguments(call.callee.cursor)
        ]
        if owner == "Program" and any("Binaries" in each for each in parameters):
            return code.Builtin("binary", ())
        if owner.startswith(("Buffer", "Image")) and "cl_mem_flags" in parameters:
            flags = self.value(call.arguments[parameters.index("cl_mem_flags")])
            return code.Builtin("buffer" if owner[0] == "B" else "image", (flags,))
        if not arguments:
            return ZERO
        if types.canonical(cursors.type_of(arguments[0])).kind == types.POINTER:
            return self.value(arguments[0])  # It wraps a handle of the C API.
        return self.unknown_call(call)

    def _opencl_method(self, call: Invocation) -> Code:
        name, arguments = call.callee.name, call.arguments
        if name == "setArg" and len(arguments) in (2, 3):
            roles = ("size", "pointer") if len(arguments) == 3 else (_role_of(call),)
            nodes = dict(zip(("index", *roles), arguments, strict=True))
            return self.setting(self.receiver(call), None, nodes, *self.place_of_call(call.node))
        if name == "operator()" and call.callee.owner in _FUNCTORS:
            return self._functor_call(call)
        if call.callee.owner == "NDRange" and not syntax.is_const_method(call.callee.cursor):
            return self.assign(self.receiver(call), None)
        if name in ("operator()", "get", "getKernel", "clone", "bind"):
            return self.receiver(call)
        if name in ("build", "compile"):
            options = [each for each in _written(arguments) if "char" in _type_name(each)]
            return code.Builtin("build", (self.value(options[0]) if options else ZERO,))
        if name in ("enqueueNDRangeKernel", "enqueueTask"):
            self.uses_kernels = True
            single = code.Builtin("range", (code.Constant(1),))
            sizes: list[Code] = [_NO_RANGE, single, single]
            if name == "enqueueNDRangeKernel":
                sizes = [self._range(each) for each in arguments[1:4]]
            location = self.place_of_call(call.node)[0]
            kernel = self.value(arguments[0])
            return code.Enqueue(kernel, None, (sizes[0], sizes[1], sizes[2]), location, True)
        return self.unknown_call(call)

    def _range(self, node: Node) -> Code:
        return self.value(node) if _written([node]) else _NO_RANGE

    def _functor_call(self, call: Invocation) -> Code:
        location, site = self.place_of_call(call.node)
        kernel = code.Variable(f"kernel of {location} {site}")
        ranges = code.Variable(f"ranges of {location} {site}")
        arguments = _written(call.arguments)
        steps: list[Code] = [code.Declare(kernel, self.receiver(call))]
        has_ranges = bool(arguments) and _class_name(arguments[0]) == "EnqueueArgs"
        steps.append(code.Declare(ranges, self.value(arguments[0]) if has_ranges else None))
        arguments = arguments[has_ranges:]
        listed = types.canonical(cursors.type_of(cursors.parent(call.callee.cursor)))
        # One overload takes a reference for the error code, after the kernel's arguments.
        if call.callee.owner == "KernelFunctor" and has_ranges:
            arguments = arguments[: syntax.template_argument_count(listed)]
        for index, node in enumerate(arguments):
            nodes = {"svm" if _is_svm(cursors.type_of(node)) else "object": node}
            number = site * 1000 + index
            steps.append(self.setting(kernel, code.Constant(index), nodes, location, number))
        offset, whole, group = (
            code.Element(code.Address(ranges, is_array=True), code.Constant(n)) for n in range(3)
        )
        steps.append(code.Enqueue(kernel, None, (offset, whole, group), location, True))
        return code.Block(tuple(steps), is_scope=True)

    def _standard_method(self, call: Invocation) -> Code:
        name, owner, arguments = call.callee.name, call.callee.owner, call.arguments
        receiver = self.receiver(call)
        if owner in _STRINGS or owner in _STREAMS:
            if name in ("operator+=", "append", "operator<<") and len(arguments) == 1:
                return self._appended(receiver, arguments[0])
            if not arguments and name.startswith(("c_str", "data", "str", "operator basic_str")):
                return receiver
            if name in _SHORTENING:
                return sequence([self.all_effects(arguments), self.assign(receiver, None)])
        elif owner in _CONTAINERS:
            elements = code.Address(receiver, is_array=True)
            if name in ("operator[]", "at"):
                return code.Element(elements, self.value(arguments[0]))
            if name in ("front", "back"):
                return code.Element(elements, None)
            if name == "data":
                return elements
            if name in ("begin", "find", "cbegin"):
                key = self.value(arguments[0]) if name == "find" else None
                return code.Address(code.Element(elements, key))
            length = code.Member(receiver, LENGTH)
            if name == "size":
                return length
            if name in ("push_back", "emplace_back"):
                last = self.assign(length, ONE, "+", gives_old_value=True)
                return self.assign(code.Element(elements, last), self._inserted(call))
            anywhere = code.Element(elements, None)
            is_shifted = "map" not in owner and name in _SHIFTING
            shift = self.assign(anywhere, anywhere) if is_shifted else None
            if name == "swap":
                other = code.Element(code.Address(self.value(arguments[0]), is_array=True), None)
                mixed = [self.assign(anywhere, other), self.assign(other, anywhere)]
                return sequence([*mixed, self.unknown_call(call), self.assign(length, None)])
            if name in ("emplace", "insert", "insert_or_assign", "push_front"):
                key = self.value(arguments[0]) if "map" in owner and len(arguments) == 2 else None
                stored = self.assign(code.Element(elements, key), self._inserted(call))
                return sequence([shift, stored, self.assign(length, None)])
            if name in _SHORTENING:
                return sequence([shift, self.assign(length, ZERO if name == "clear" else None)])
        elif name == "reset":
            return self.assign(receiver, self.value(arguments[0]) if _written(arguments) else ZERO)
        elif name in ("get", "operator->", "operator*", "value") and not arguments:
            is_held = owner in ("optional", "reference_wrapper")
            pointer = code.Address(receiver) if is_held else receiver
            return code.Target(pointer) if call.callee.returns_reference else pointer
        rest = self.unknown_call(call)
        if name in _HARMLESS or syntax.is_const_method(call.callee.cursor):
            return unknown_after(sequence([receiver, rest]))
        return unknown_after(sequence([rest, self.assign(receiver, None)]))

    def _inserted(self, call: Invocation) -> Code:
        if call.callee.name == "emplace_back":
            container = types.canonical(cursors.type_of(cursors.parent(call.callee.cursor)))
            return self._constructed(syntax.template_argument(container, 0), call)
        return self.value(call.arguments[-1]) if call.arguments else None

    def _appended(self, text: Code, more: Node) -> Code:
        self.assign(text, None)
        return code.Target(code.Builtin("append", (code.Address(text), self._text(more))))

    def _text(self, part: Node) -> Code:
        """A character is not written as the number that it is."""
        is_character = _type_name(part).endswith("char")
        return unknown_after(self.effects(part)) if is_character else self.value(part)


def _written(arguments: Sequence[Node]) -> Sequence[Node]:
    """The arguments, less the default ones."""
    return [each for each in arguments if each.children or each.kind != syntax.UNEXPOSED_EXPR]


def _type_name(node: Node) -> str:
    return types.spelling(types.canonical(cursors.type_of(node)))


def _class_name(node: Node) -> str:
    return cursors.spelling(types.declaration(types.canonical(cursors.type_of(node))))


def _is_svm(passed: CXType) -> bool:
    """`setArg` takes a pointer, a smart pointer or a vector to be shared virtual memory."""
    actual = types.canonical(passed)
    if actual.kind == types.POINTER:
        return not types.spelling(types.pointee(actual)).startswith("_cl_")
    return cursors.spelling(types.declaration(actual)) in ("vector", "unique_ptr")


def _role_of(set_arg: Invocation) -> str:
    """By the overload that Clang chose, which depends on the header's target version."""
    if not set_arg.callee.references:
        return "object"
    declared = cursors.display_name(syntax.template_of(set_arg.callee.cursor))
    is_by_value = set_arg.callee.references == (False, False) and _is_pointer(set_arg.arguments[1])
    return "svm" if is_by_value or "vector<" in declared or "pointer<" in declared else "object"


def _is_pointer(node: Node) -> bool:
    return types.canonical(cursors.type_of(node)).kind == types.POINTER
