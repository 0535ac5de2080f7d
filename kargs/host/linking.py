"""From the modules of all the host files to the records of `kargs.calls`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial

from kargs import calls
from kargs.calls import GAP, Given
from kargs.diagnostics import Location
from kargs.frozen import replace
from kargs.host import code, events, values
from kargs.host.execution import Execution
from kargs.host.heap import Heap
from kargs.host.values import Value

_HANDLES: dict[str, calls.GivenKind] = {
    "memory": "memory", "buffer": "buffer", "image": "image", "pipe": "pipe", "sampler": "sampler",
    "queue": "queue",
}  # fmt: skip
_DEEPEST_WRAPPER = 3


class _Blocks:
    """Numbers the scopes that hold OpenCL calls, and those around them."""

    def __init__(self) -> None:
        self.all: list[calls.Block] = []
        self._numbers: dict[events.Scope, int] = {}

    def number(self, scope: events.Scope) -> int:
        if scope not in self._numbers:
            outer = self.number(scope.outer) if scope.outer else None
            self._numbers[scope] = len(self.all)
            self.all.append(calls.Block(outer, scope.branch, scope.function, scope.loop))
        return self._numbers[scope]


def link(modules: Sequence[code.Module]) -> calls.Host:
    run = Execution(modules)
    run.run()
    heap = run.heap
    literals = {text for module in modules for text in module.file.strings}
    escaped = [*heap.reachable_from(run.escaped), *map(heap.stored_in_field, run.escaped_fields)]
    options = [atom for value in run.build_options for atom in value]
    blocks = _Blocks()
    return calls.Host(
        tuple(_files(modules, run)),
        tuple(_creation(each, modules, heap, literals, blocks) for each in run.created),
        (
            *_argument_calls(run, blocks, _shared(modules) if run.calls_out_of_view else {}),
            *_unreached_calls(modules, run),
        ),
        tuple(_launches(run, blocks)),
        tuple(blocks.all),
        _handles_in(escaped),
        _handles_in(heap.reachable_from(run.exported)),
        modules[0].pointer_size if modules else 8,
        bool(options) and all(n == 0 or (type(n) is str and GAP not in n) for n in options),
    )


def _handles_in(found: Iterable[Value]) -> frozenset[int]:
    atoms = (atom for value in found for atom in value)
    return frozenset(atom.creation for atom in atoms if isinstance(atom, values.KernelHandle))


def wrapper_names(module: code.Module) -> tuple[str, ...]:
    """Of the functions that take a kernel's name or an argument's index from their callers."""
    found: dict[code.Key, str] = {}
    for _ in range(_DEEPEST_WRAPPER):
        for key, function in module.functions.items():
            passed_on = [
                *(each.name for each in function.creations),
                *(each.index for each in function.settings),
                *(a for each in function.calls if each.function in found for a in each.arguments),
            ]
            takes_list = function.is_variadic and function.settings
            if takes_list or (passed_on and events.parameters_in(passed_on, function)):
                found[key] = function.name
    return tuple(name for name in found.values() if name.isidentifier() and name != "main")


def _files(modules: Sequence[code.Module], run: Execution) -> Iterator[calls.HostFile]:
    printed: list[list[str]] = [[] for _ in modules]
    for module, text in run.printed:
        printed[module].append(text)
    for each, more in zip(modules, printed, strict=True):
        yield replace(each.file, strings=tuple(dict.fromkeys([*each.file.strings, *more])))


def _creation(
    event: events.Created,
    modules: Sequence[code.Module],
    heap: Heap,
    literals: set[str],
    blocks: _Blocks,
) -> calls.Creation:
    found = [atom for atom in heap.contents(event.name) if atom != 0]
    names = tuple(atom for atom in found if isinstance(atom, str) and len(atom.strip(GAP)) > 0)
    programs = [atom for atom in heap.contents(event.program) if atom != 0]
    return calls.Creation(
        event.location,
        modules[event.module].file.path,
        names if names and len(names) == len(found) else None,
        blocks.number(event.scope),
        from_binary=bool(programs) and all(each == values.BinaryProgram() for each in programs),
        is_composed=not set(names) <= literals,
    )


def _creations(kernel: Value, heap: Heap) -> tuple[int, ...] | None:
    handles = [atom for atom in heap.contents(kernel) if type(atom) is not int]
    found = tuple([atom.creation for atom in handles if type(atom) is values.KernelHandle])
    return found if found and len(found) == len(handles) else None


def _reach(handles: Value, strays: Value) -> tuple[int, ...] | None:
    """A field that is never assigned holds some other kernel than those that were followed."""
    if None in handles or None in strays:
        return None
    return tuple(atom.creation for atom in (*handles, *strays) if type(atom) is values.KernelHandle)


def _shared(modules: Sequence[code.Module]) -> dict[code.Key, str]:
    """The names of the global variables that no module defines."""
    defined = {key for module in modules for key in module.defined}
    return {
        key: name for each in modules for key, name in each.declared.items() if key not in defined
    }


def _global_holding(kernel: Value, names: Mapping[code.Key, str]) -> str | None:
    for atom in kernel:
        root = atom.place[0] if isinstance(atom, values.Stored) else None
        if isinstance(root, values.Root) and root.key and root.key in names:
            return names[root.key]
    return None


def _argument_calls(
    run: Execution, blocks: _Blocks, shared: Mapping[code.Key, str]
) -> Iterator[calls.ArgumentCall]:
    by_site: dict[events.Site, list[events.ArgumentSet]] = {}
    for event in run.set:
        by_site.setdefault(event.site, []).append(event)
    strays = run.heap.stored_through_unknown_pointers()
    creations_of = cache(partial(_creations, heap=run.heap))
    for same in by_site.values():
        rounds: dict[tuple[int, ...], list[calls.Setting]] = {}
        for event in same:
            given = tuple(_given(event, run.heap))
            creations = creations_of(event.kernel)
            reach = creations or _reach(run.heap.contents(event.kernel), strays)
            indexes = values.numbers(event.index)
            setting = calls.Setting(
                creations, indexes, given, reach, blocks.number(event.scope), event.order,
                event.is_on_new_kernel, _global_holding(event.kernel, shared), event.instances,
            )  # fmt: skip
            rounds.setdefault(event.round, []).append(setting)
        yield calls.ArgumentCall(
            same[0].location, tuple(map(tuple, rounds.values())), same[0].scope.function
        )


def _unreached_calls(
    modules: Sequence[code.Module], run: Execution
) -> Iterator[calls.ArgumentCall]:
    """They are counted too, so that no call is passed over in silence."""
    reached = {event.call.location for event in run.set}  # A macro may repeat its argument.
    seen = set()
    for function in (each for module in modules for each in module.functions.values()):
        if function.is_entry and function.key not in run.wrappers:
            for call in function.settings:
                if call.location not in reached and (call.location, call.site) not in seen:
                    seen.add((call.location, call.site))
                    yield calls.ArgumentCall(call.location, ())


def _given(event: events.ArgumentSet, heap: Heap) -> Iterator[Given]:
    sizes: Sequence[int | None] = values.numbers(event.size) or [None]
    for passed in event.passed or [events.Passed(None, values.UNKNOWN)]:
        given = _passed(passed, event.call, heap)
        if event.call.takes_object or event.call.is_svm:
            yield given
        else:
            yield from (replace(given, size=size) for size in sizes)


def _passed(passed: events.Passed, call: code.SetArgument, heap: Heap) -> Given:
    pointee = passed.pointee
    if pointee and pointee.is_the_pointer:
        return Given("handle-as-svm" if call.is_svm else "handle-as-address", None, pointee.type)
    if call.is_svm:
        return Given("svm", None)
    if passed.is_null:
        return Given("null", None)
    if pointee is None:
        return Given(None, None)
    held, size = pointee.type, pointee.type.size
    if held.kind == "local" and call.takes_object:
        return Given("null", values.number(passed.content), held)
    if held.kind in _HANDLES and call.takes_object:
        size = None  # `setArg` passes only the handle of a class that is derived from cl::Memory.
    if held.kind in ("other", "local"):
        return Given(None, None, name=pointee.name)
    # The address of an array of handles, or of an object that wraps one, is that of a handle.
    first = _at_the_start(held)
    kind, flags = _HANDLES.get(first.kind, "value"), None
    if kind in ("memory", "buffer", "image") or held.kind == "pointer":
        made = {atom for atom in heap.contents(passed.content) if atom != 0}
        only = made.pop() if len(made) == 1 else None
        if isinstance(only, values.MemoryHandle):
            kind, flags = only.kind, only.flags
    is_address = held.kind == "pointer" and heap.is_address(passed.content)
    return Given(
        kind, size, held, pointee.room, pointee.name, flags, pointee.room_in_struct, is_address
    )


def _at_the_start(held: calls.HostType) -> calls.HostType:
    if held.element:
        return _at_the_start(held.element)
    if held.fields and held.fields[0].offset == 0:
        return _at_the_start(held.fields[0].type)
    return held


def _launches(run: Execution, blocks: _Blocks) -> Iterator[calls.LaunchCall]:
    by_location: dict[Location, list[events.Enqueued]] = {}
    for event in run.enqueued:
        by_location.setdefault(event.location, []).append(event)
    for location, same in by_location.items():
        launched = [(_creations(event.kernel, run.heap), event) for event in same]
        alternatives = dict.fromkeys(
            (creations, calls.Range(event.dimensions, *event.sizes))
            for creations, event in launched
        )
        runs = [
            calls.LaunchRun(creation, blocks.number(event.scope), event.order)
            for creations, event in launched
            for creation in creations or ()
        ]
        is_new = len(same) == 1 and same[0].is_on_new_kernel
        yield calls.LaunchCall(location, tuple(alternatives), tuple(runs), is_new)
