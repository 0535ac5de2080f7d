"""Running all the functions of all the modules, and noting the OpenCL calls that they make.

A small function is run anew for each call, with that call's arguments. Any other is run once, and
gets its arguments and gives its result through the heap. So time grows with the size of the code.
"""

from collections import Counter
from collections.abc import Sequence

from kargs.frozen import Frozen
from kargs.host import code, events, values
from kargs.host.control import Control
from kargs.host.events import Frame, Passed, Scope
from kargs.host.values import UNKNOWN, Listed, Place, Pointer, Root, Stored, Value, union
from kargs.inputs.nearness import nearness

# The most operations of a function that is run for each call, with those of its callees.
_LARGEST_WITH_KERNELS, _LARGEST_OTHER = 1000, 24
# Taking each setting to succeed keeps a counter known in `if (!error) error = set(k, n++, ...)`.
_SUCCESS: Value = (0,)


class _Definition(Frozen):
    module: int
    function: code.Function


class Execution(Control):
    def __init__(self, modules: Sequence[code.Module]) -> None:
        super().__init__()
        self.created: list[events.Created] = []
        self.set: list[events.ArgumentSet] = []
        self.enqueued: list[events.Enqueued] = []
        self.escaped: list[Value] = []
        """What was passed to functions whose bodies are not in view."""
        self.escaped_fields: set[code.Key] = set()
        self.exported: list[Value] = []
        """What code that is not in view could get hold of by itself."""
        self.calls_out_of_view = False
        self.wrappers: set[code.Key] = set()
        """The functions whose settings are reported at their callers."""
        self._modules = modules
        self._definitions: dict[code.Key, list[_Definition]] = {}
        for number, module in enumerate(modules):
            for key, function in module.functions.items():
                self._definitions.setdefault(key, []).append(_Definition(number, function))
        self._chosen: dict[tuple[code.Key, int], _Definition | None] = {}
        self._costs: dict[int, tuple[int, bool]] = {}
        self._shared: dict[tuple[int, int], Place] = {}
        self._frames: list[Frame] = []
        self._first_creation_of_run = 0
        self._repeats: Counter[tuple[object, ...]] = Counter()
        self._has_run: set[int] = set()
        self._wanted: list[_Definition] = []
        self._captured: list[code.Change] = []
        self.evaluators |= {
            code.Call: self._call,
            code.FunctionValue: self._function_value,
            code.Closure: self._closure,
            code.CreateKernel: self._create_kernel,
            code.SetArgument: self._set_argument,
            code.Enqueue: self._enqueue,
        }

    def run(self) -> None:
        for number, module in enumerate(self._modules):
            body = code.Block(module.variables)
            self._run_alone(_Definition(number, code.Function("", (), body)))
        everything = [each for same in self._definitions.values() for each in same]
        called = {
            id(callee.function)
            for each in everything
            for call in each.function.calls
            if (callee := self._definition(call.function, each.module))
        }
        # Callers go first, so that a function is run without one only if nothing calls it.
        everything.sort(key=lambda each: id(each.function) in called)
        ran_alone: set[int] = set()
        for definition in everything:
            if definition.function.is_entry and id(definition.function) not in self._has_run:
                self._wanted.append(definition)
            while self._wanted:
                wanted = self._wanted.pop()
                if id(wanted.function) not in ran_alone:
                    ran_alone.add(id(wanted.function))
                    self._run_alone(wanted)
        uncalled = [each.function for each in everything if id(each.function) not in called]
        self.exported += [(Stored(self._slot(function, -1)),) for function in uncalled]
        if self.calls_out_of_view:
            self.exported += [(Pointer((root,)),) for root in self.external_roots]

    def _run_alone(self, definition: _Definition) -> None:
        function = definition.function
        self.state.begin()
        arguments = [(Stored(self._slot(function, n)),) for n in range(len(function.parameters))]
        self._captured.clear()
        self._first_creation_of_run, self.has_passed_label = len(self.created), False
        result = self._enter(definition, None, arguments)
        self.heap.store(self._slot(function, -1), result)
        self.state.end()

    def _slot(self, function: code.Function, position: int) -> Place:
        """Where a function that is run once finds an argument, or at -1 leaves its result."""
        return self._shared.setdefault((id(function), position), (Root(is_local=False),))

    def _enter(
        self, definition: _Definition, call: code.Call | None, arguments: Sequence[Value]
    ) -> Value:
        function = definition.function
        self._has_run.add(id(function))
        outer = self.module, self.exits, self.changed, self.roots.get(code.THIS.key)
        start, count = len(self.declared), len(function.parameters)
        scope, number = self.scope, next(self.numbers)
        self._frames.append(
            Frame(function, definition.module, call, number, scope, tuple(arguments[count:]))
        )
        self.scope = Scope(scope if call else None, number, number, scope.loop)
        returns = self.open_exit()
        returns.wants_paths = call is not None
        self.module, self.changed = definition.module, function.changed
        self.exits = {"return": returns}
        for position, parameter in enumerate(function.parameters):
            self.bind(parameter, arguments[position] if position < len(arguments) else UNKNOWN)
        self.evaluate(function.body)
        self.close_exit(returns)
        self.close_scope(start)
        self._frames.pop()
        self.scope = scope
        self.module, self.exits, self.changed, this = outer
        if this:
            self.roots[code.THIS.key] = this
        return union(returns.values) or UNKNOWN

    def _definition(self, key: code.Key | None, module: int) -> _Definition | None:
        """The nearest, since a folder may hold several programs with a function of this name."""
        if key is None:
            return None
        if (key, module) not in self._chosen:
            path = self._modules[module].file.path
            self._chosen[key, module] = max(
                self._definitions.get(key, ()),
                key=lambda each: nearness(path, self._modules[each.module].file.path),
                default=None,
            )
        return self._chosen[key, module]

    def _cost(self, definition: _Definition) -> tuple[int, bool]:
        """How much running it takes, and whether it comes to use kernels."""
        function = definition.function
        if id(function) not in self._costs:
            self._costs[id(function)] = _LARGEST_WITH_KERNELS + 1, False  # It may call itself.
            size, uses_kernels = function.size + 1, function.uses_kernels
            for call in function.calls:
                if callee := self._definition(call.function, definition.module):
                    callee_size, callee_uses_kernels = self._cost(callee)
                    size += callee_size if self._is_small(callee) else 0
                    uses_kernels |= callee_uses_kernels
            self._costs[id(function)] = size, uses_kernels
        return self._costs[id(function)]

    def _is_small(self, definition: _Definition) -> bool:
        size, uses_kernels = self._cost(definition)
        return size <= (_LARGEST_WITH_KERNELS if uses_kernels else _LARGEST_OTHER)

    def construct(self, place: Place, call: code.Call) -> None:
        self._invoke(call, [(Pointer(place),), *map(self.evaluate, call.arguments)])

    def _call(self, call: code.Call) -> Value:
        if call.constructs:
            return (Stored(self.temporary(call)),)
        return self._invoke(call, [self.evaluate(each) for each in call.arguments])

    def _invoke(self, call: code.Call, arguments: list[Value]) -> Value:
        callee = self._definition(call.function, self.module)
        is_running = callee and any(each.function is callee.function for each in self._frames)
        if callee and not is_running and self._is_small(callee):
            result = self._enter(callee, call, arguments)
            self.state.is_reachable = True  # What follows a call that never returns is checked too.
            return result
        self.forget(self._captured)
        written = [position + call.constructs for position in call.written]
        if callee is None:
            self.calls_out_of_view |= call.function is not None
            self.escaped += arguments
            self.escaped_fields.update(call.handle_fields)
            for position in written:
                self.overwrite(arguments[position])
            return UNKNOWN
        self._wanted.append(callee)
        for position, argument in enumerate(arguments):
            slot = self._slot(callee.function, position)
            self.heap.store(slot, argument)
            for atom in argument if position in written else ():
                if type(atom) is Pointer:
                    self.state.forget(atom.place)
                    self.heap.store(atom.place, (Stored((*slot, values.THROUGH_POINTER)),))
        return (Stored(self._slot(callee.function, -1)),)

    def _function_value(self, value: code.FunctionValue) -> Value:
        if callee := self._definition(value.function, self.module):
            self._wanted.append(callee)
            for position in range(len(callee.function.parameters)):
                self.heap.store(self._slot(callee.function, position), UNKNOWN)
        return UNKNOWN

    def _closure(self, closure: code.Closure) -> Value:
        """It may run during any call whose body is not followed."""
        self.evaluate(closure.copies)
        self._captured += closure.changed
        self.forget(closure.changed)
        return UNKNOWN

    def extra_arguments(self) -> Value:
        frame = self._frames[-1]
        return (Listed(frame.extra_arguments),) if frame.call else UNKNOWN

    def _create_kernel(self, call: code.CreateKernel) -> Value:
        program, name = self.evaluate(call.program), self.evaluate(call.name)
        depth = events.reporting_depth(self._frames, call.name)
        location = events.location_at(self._frames, depth, call.location)
        name = self.text_of(name)
        if self.is_in_loop:
            self.done_in_loop.add((location, name))
        module, scope = self._frames[depth].module, events.scope_at(self._frames, depth, self.scope)
        self.created.append(events.Created(location, module, program, name, scope))
        return (values.KernelHandle(len(self.created) - 1),)

    def _set_argument(self, call: code.SetArgument) -> Value:
        kernel, index = self.evaluate(call.kernel), self.evaluate(call.index)
        size, pointer = self.evaluate(call.size), self.evaluate(call.pointer)
        frames = self._frames
        depth = events.reporting_depth_of_setting(frames, call)
        site: events.Site = (call.location, call.site)
        rounds = self.certain_rounds()
        if depth + 1 < len(frames):
            self.wrappers.update(each.function.key for each in frames[depth + 1 :])
            wrapper = frames[depth + 1]
            assert wrapper.call
            # One call of a wrapper may set several arguments, or one in several branches.
            slot = index if len(index) == 1 and type(index[0]) is int else site
            key = wrapper.number, slot
            if key not in self._repeats:
                self._repeats[wrapper.number,] += 1
                self._repeats[key] = self._repeats[wrapper.number,]
            site = (wrapper.call.location, wrapper.call.site, self._repeats[key])
        if self.is_in_loop:
            self.done_in_loop.add((site, index, kernel))
        self.heap.modules_that_set.add(self.module)
        if call.pointee and call.pointee.is_the_pointer:  # It is wrong unless it is always null.
            pointer = tuple([atom for atom in pointer if atom != 0]) or pointer
        passed = tuple([self._passed(atom, call) for atom in pointer])
        location = events.location_at(frames, depth, call.location)
        scope = events.scope_at(frames, depth, self.scope)
        instances = tuple([f.function.key for f in frames[: depth + 1] if f.function.is_instance])
        if instances and any(each.function.uses_typeid for each in frames):
            instances = ()  # Which of them get here is decided at run time.
        self.set.append(
            events.ArgumentSet(
                location, site, rounds, instances, call, kernel, index, size, passed, scope,
                len(self.set) + 1, self._is_new(kernel),
            )
        )  # fmt: skip
        return _SUCCESS

    def _is_new(self, kernel: Value) -> bool:
        """Whether the run that is under way created it."""
        first = self._first_creation_of_run
        return all(type(atom) is values.KernelHandle and atom.creation >= first for atom in kernel)

    def _passed(self, pointer: values.Atom, call: code.SetArgument) -> Passed:
        if type(pointer) is Pointer:
            return Passed(pointer.pointee or call.pointee, self.read(pointer.place))
        if type(pointer) is values.MemoryHandle:
            return Passed(call.pointee, (pointer,))
        return Passed(None if pointer == 0 else call.pointee, UNKNOWN, is_null=pointer == 0)

    def _enqueue(self, call: code.Enqueue) -> Value:
        kernel = self.evaluate(call.kernel)
        dimensions = values.number(self.evaluate(call.dimensions))
        given = [self.evaluate(each) for each in call.sizes]
        if call.has_ranges:
            lists = [each[0] if len(each) == 1 else None for each in given]
            items = [each.items if type(each) is Listed else None for each in lists]
            dimensions = None if items[1] is None else len(items[1])
        else:
            items = [self._array(each, dimensions) for each in given]
        depth = events.reporting_depth_of_launch(self._frames, call)
        location = events.location_at(self._frames, depth, call.location)
        is_new = self._is_new(kernel) and not (self.is_in_loop or self.has_passed_label)
        sizes, scope = tuple(map(_sizes, items)), events.scope_at(self._frames, depth, self.scope)
        self.enqueued.append(
            events.Enqueued(location, kernel, dimensions, sizes, scope, len(self.set) + 1, is_new)
        )
        return UNKNOWN

    def _array(self, pointer: Value, length: int | None) -> tuple[Value, ...] | None:
        if pointer == (0,):
            return ()
        first = pointer[0] if len(pointer) == 1 else None
        if type(first) is not Pointer or length is None or not 0 < length <= 3:
            return None
        if first.is_array:
            return tuple(self.read((*first.place, n)) for n in range(length))
        return (self.read(first.place),) if length == 1 else None


def _sizes(items: tuple[Value, ...] | None) -> tuple[int, ...] | None:
    if items is None:
        return None
    found = [size for size in map(values.number, items) if size is not None and size >= 0]
    return tuple(found) if len(found) == len(items) else None
