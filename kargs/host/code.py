"""The small language to which host code is lowered. It holds no cursor, so it can be pickled.

A statement is an expression whose value is not used. A C++ reference is a pointer here. None
stands for an expression that has no effect and whose value is not known.
"""

from collections.abc import Mapping
from typing import Literal, Union

from kargs.calls import HostFile, HostType
from kargs.diagnostics import Location
from kargs.frozen import Frozen

Code = Union[
    None, "Constant", "Variable", "Member", "Element", "Target", "Address", "Operation", "Assign",
    "Declare", "Aggregate", "Allocate", "Block", "Branch", "Loop", "Switch", "Case", "Label",
    "Jump", "Call", "FunctionValue", "Closure", "Builtin", "CreateKernel", "SetArgument",
    "Enqueue",
]  # fmt: skip
Key = str
"""Names a variable, a field or a function, alike in every file that can refer to it."""


class Constant(Frozen):
    value: int | str


class Variable(Frozen):
    key: Key
    is_static: bool = False
    is_external: bool = False
    """Whether other files can name it."""


THIS = Variable("this")


class Change(Frozen):
    """Some code may write to a variable, or only to what it points to."""

    variable: Variable
    is_through_pointer: bool


class Member(Frozen):
    record: Code
    field: Key


class Element(Frozen):
    """`pointer[index]`. A container of the C++ library is indexed through its address."""

    pointer: Code
    index: Code


class Target(Frozen):
    """`*pointer`"""

    pointer: Code


class Pointee(Frozen):
    """What is known of an object from the expression that takes its address."""

    type: HostType
    name: str | None = None
    room: int | None = None
    """The bytes from there to the end of the object, or of the array that it is in."""
    room_in_struct: int | None = None
    is_the_pointer: bool = False
    """Whether the type is that of the pointer itself: a handle, where its address belongs."""


class Address(Frozen):
    """If `target` is a value, it is first put in a temporary."""

    target: Code
    pointee: Pointee | None = None
    is_array: bool = False


class Operation(Frozen):
    operator: str
    operands: tuple[Code, ...]


class Assign(Frozen):
    target: Code
    value: Code
    operator: str | None = None
    """The `+` of `+=`."""
    gives_old_value: bool = False


class Declare(Frozen):
    variable: Variable
    value: Code
    has_value: bool = True
    is_const: bool = False


class Aggregate(Frozen):
    """An initialiser list: each field's key or element's index, with its value."""

    parts: tuple[tuple[Key | int, Code], ...]


class Allocate(Frozen):
    """The address of a new object."""

    value: Code = None


class Block(Frozen):
    """Its value is that of its last item."""

    items: tuple[Code, ...]
    is_scope: bool = False


class Branch(Frozen):
    condition: Code
    if_true: Code
    if_false: Code = None


class Loop(Frozen):
    condition: Code
    body: Code
    step: Code
    changed: tuple[Change, ...]
    """What a round may change."""
    tests_first: bool = True


class Switch(Frozen):
    value: Code
    items: tuple[Code, ...]


class Case(Frozen):
    value: int | None
    is_default: bool = False


class Label(Frozen):
    """A place that may be reached from anywhere in its function."""


class Jump(Frozen):
    kind: Literal["break", "continue", "return", "leave"]
    value: Code = None


class Call(Frozen):
    """A call of one of the program's own functions. A method's first argument is `this`."""

    function: Key | None
    arguments: tuple[Code, ...]
    written: tuple[int, ...]
    """The positions of the arguments through which the function may write."""
    location: Location
    site: int
    """Tells apart the calls that one use of a macro makes."""
    constructs: bool = False
    """Whether it is a constructor, whose `this` is not among the arguments."""
    handle_fields: tuple[Key, ...] = ()
    """The fields that hold kernels, in the structs that the arguments point to."""


class FunctionValue(Frozen):
    """A function's address, through which anything may then call it."""

    function: Key


class Closure(Frozen):
    """A lambda that is passed on. Its body is a function like any other."""

    changed: tuple[Change, ...]
    copies: Code = None
    """Declares its own copies of the variables that it captures by value."""


class Builtin(Frozen):
    """A library function that `builtins` models."""

    name: str
    arguments: tuple[Code, ...]


class CreateKernel(Frozen):
    program: Code
    name: Code
    location: Location


class SetArgument(Frozen):
    kernel: Code
    index: Code
    size: Code
    pointer: Code
    pointee: Pointee | None
    """What the pointer's type says, for when its target is not known."""
    location: Location
    site: int
    is_svm: bool = False
    takes_object: bool = False
    """Whether the call is given the object, and works out its address and size by itself."""


class Enqueue(Frozen):
    """Each size is a pointer to `dimensions` numbers, or with `has_ranges` a cl::NDRange."""

    kernel: Code
    dimensions: Code
    sizes: tuple[Code, Code, Code]
    """The offset, the global size and the local size."""
    location: Location
    has_ranges: bool = False


class Function(Frozen):
    key: Key
    parameters: tuple[Variable, ...]
    body: Code
    changed: tuple[Change, ...] = ()
    name: str = ""
    calls: tuple[Call, ...] = ()
    creations: tuple[CreateKernel, ...] = ()
    size: int = 0
    """Roughly, its number of operations."""
    settings: tuple[SetArgument, ...] = ()
    uses_kernels: bool = False
    is_entry: bool = True
    """Whether it counts as a part of the program even if nothing is seen to call it."""
    is_instance: bool = False
    """Whether a template made it."""
    is_variadic: bool = False
    """By C's `...` or by a template's."""
    untyped_parameters: tuple[Variable, ...] = ()
    """Those of type `void *`."""
    uses_typeid: bool = False


class Module(Frozen):
    """One host file."""

    file: HostFile
    functions: Mapping[Key, Function]
    variables: tuple[Code, ...]
    """The declarations of those outside functions."""
    pointer_size: int
    defined: frozenset[Key]
    """The global variables that it defines."""
    declared: Mapping[Key, str]
    """The names of those that it declares `extern`."""
