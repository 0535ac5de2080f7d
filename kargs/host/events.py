"""The OpenCL calls that running the code meets, and the lines that each is reported at."""

from collections.abc import Iterable, Iterator, Sequence

from kargs.diagnostics import Location
from kargs.frozen import Frozen, fields_of
from kargs.host import code
from kargs.host.code import Code
from kargs.host.values import Value

Site = tuple[object, ...]
"""Tells a call from every other in the source."""


class Scope:
    """What `calls.Block` describes. There is one object for each, and most hold no OpenCL call."""

    __slots__ = ("branch", "function", "loop", "outer")

    def __init__(self, outer: "Scope | None", branch: int, function: int, loop: int | None) -> None:
        self.outer, self.branch, self.function, self.loop = outer, branch, function, loop


class Frame(Frozen):
    """A function that is being run. The outermost has no call."""

    function: code.Function
    module: int
    call: code.Call | None
    number: int
    called_in: Scope
    extra_arguments: tuple[Value, ...] = ()
    """Those that a variadic function gets after its parameters."""


class Created(Frozen):
    location: Location
    module: int
    program: Value
    name: Value
    scope: Scope


class Passed(Frozen):
    """One thing that a pointer argument may point to."""

    pointee: code.Pointee | None
    content: Value
    is_null: bool = False


class ArgumentSet(Frozen):
    location: Location
    site: Site
    round: tuple[int, ...]
    instances: tuple[code.Key, ...]
    call: code.SetArgument
    kernel: Value
    index: Value
    size: Value
    passed: tuple[Passed, ...]
    scope: Scope
    order: int
    is_on_new_kernel: bool


class Enqueued(Frozen):
    location: Location
    kernel: Value
    dimensions: int | None
    sizes: tuple[tuple[int, ...] | None, ...]
    scope: Scope
    order: int
    is_on_new_kernel: bool


def reporting_depth_of_setting(frames: Sequence[Frame], call: code.SetArgument) -> int:
    """The frame that chose the argument: a wrapper's caller, but not that of any other function."""
    indexes: list[Code] = [call.index]
    pointers: list[Code] = [call.pointer]
    depth = len(frames) - 1
    while depth:
        frame, function = frames[depth], frames[depth].function
        index_from, value_from = parameters_in(indexes, function), parameters_in(pointers, function)
        value_from.discard(code.THIS.key)
        is_the_only = depth == len(frames) - 1 and all(
            each.location == call.location for each in function.settings
        )
        is_generic = function.is_instance or not isinstance(call.index, code.Constant)
        is_passed_on = any(each in function.untyped_parameters for each in pointers)
        takes_va_list = function.is_variadic and not function.is_instance
        if value_from:
            is_wrapper = bool(index_from) or function.is_variadic or is_passed_on
            is_wrapper = is_wrapper or (is_the_only and is_generic)
        else:
            is_wrapper = takes_va_list or (is_the_only and bool(index_from - {code.THIS.key}))
        if not is_wrapper:
            break
        indexes = _arguments_for(index_from - {code.THIS.key}, frame)
        pointers = _arguments_for(value_from, frame)
        depth -= 1
    return depth


def reporting_depth(frames: Sequence[Frame], chosen: Code) -> int:
    """The outermost frame that an expression's value was passed down from."""
    expressions, depth = [chosen], len(frames) - 1
    while depth and (names := parameters_in(expressions, frames[depth].function) - {code.THIS.key}):
        expressions = _arguments_for(names, frames[depth])
        depth -= 1
    return depth


def reporting_depth_of_launch(frames: Sequence[Frame], call: code.Enqueue) -> int:
    """A method that launches its object's kernel with sizes that it is given is a wrapper too."""
    depth = reporting_depth(frames, call.kernel)
    if depth == len(frames) - 1 and depth and not frames[depth].function.settings:
        function = frames[depth].function
        has_sizes = parameters_in(call.sizes, function) - {code.THIS.key}
        return depth - bool(has_sizes and parameters_in([call.kernel], function))
    return depth


def location_at(frames: Sequence[Frame], depth: int, own: Location) -> Location:
    call = frames[depth + 1].call if depth + 1 < len(frames) else None
    return call.location if call else own


def scope_at(frames: Sequence[Frame], depth: int, own: Scope) -> Scope:
    return frames[depth + 1].called_in if depth + 1 < len(frames) else own


def parameters_in(expressions: Iterable[Code], function: code.Function) -> set[code.Key]:
    named = {each.key for expression in expressions for each in _variables(expression)}
    return named.intersection(each.key for each in function.parameters)


def _arguments_for(parameters: set[code.Key], frame: Frame) -> list[Code]:
    assert frame.call
    declared = frame.function.parameters[frame.call.constructs :]
    pairs = zip(declared, frame.call.arguments, strict=False)
    return [argument for parameter, argument in pairs if parameter.key in parameters]


def _variables(part: object) -> Iterator[code.Variable]:
    if isinstance(part, code.Variable):
        yield part
    elif isinstance(part, tuple):
        for each in part:
            yield from _variables(each)
    elif isinstance(part, Frozen) and not isinstance(part, code.Pointee | Location):
        yield from _variables(tuple(fields_of(part).values()))
