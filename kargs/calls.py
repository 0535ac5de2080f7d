"""What a host program or a test gives to kernels: the records that `check` holds them to.

Where a tuple holds alternatives, any of them may be the one at run time. Unknown is None.
"""

from collections.abc import Mapping
from typing import Literal

from kargs.diagnostics import Location
from kargs.frozen import Frozen
from kargs.rules import Rule

HOST_COMPILE = Rule("host-compile", "A host file does not parse.")
"""Like the other rules that say that an input was not read, it cannot be ignored."""

GAP = "\0"
"""Stands in a string for a part that is known only at run time."""

# `memory` is a cl_mem, which may be a buffer, an image or a pipe.
HandleKind = Literal["memory", "buffer", "image", "pipe", "sampler", "queue"]
GivenKind = Literal[HandleKind, "value", "null", "svm", "handle-as-address", "handle-as-svm"]
HostKind = Literal[
    HandleKind, "local", "integer", "float", "vector", "array", "struct", "union", "pointer",
    "other",
]  # fmt: skip


class HostType(Frozen):
    """A type of the host's, as its compiler lays it out."""

    kind: HostKind
    spelling: str
    size: int | None
    element: "HostType | None" = None
    """What a vector or an array is made of."""
    fields: "tuple[HostField, ...]" = ()
    varying_name: str | None = None
    """`long`, `size_t` or the like, if it is a type whose size differs between platforms."""


class HostField(Frozen):
    name: str
    offset: int
    type: HostType


class Given(Frozen):
    """What one call of `clSetKernelArg` passes."""

    kind: GivenKind | None
    size: int | None
    """The size that the call states."""
    type: HostType | None = None
    """Of the object whose address is passed."""
    room: int | None = None
    """How many bytes can be read at that address."""
    name: str | None = None
    """Of the variable or the field."""
    memory_flags: int | None = None
    """Those with which a buffer or an image was created."""
    room_in_struct: int | None = None
    """For a field, the bytes from there to the end of its struct."""
    is_host_address: bool = False
    """Whether the object is a pointer to the host's own memory, and so holds no handle."""


class Block(Frozen):
    """One run of a function's body, of a loop's, or of one side of a branch that is not decided.

    Other records refer to it by its index.
    """

    outer: int | None
    branch: int
    """The same number for the sides of one branch, of which only one runs."""
    function: int
    """The same number for the blocks of one run of a function. Its body has it as `branch` too."""
    loop: int | None
    """The same number for the blocks within one outermost loop."""


class Creation(Frozen):
    """One call of `clCreateKernel`. Other records refer to it by its index."""

    location: Location
    file: str
    """The host file that was being read. `location` may be in one of its headers."""
    names: tuple[str, ...] | None
    block: int
    from_binary: bool = False
    is_composed: bool = False
    """Whether some name was put together, from parts that may never meet."""


class Setting(Frozen):
    """One way in which a call sets an argument."""

    creations: tuple[int, ...] | None
    indexes: tuple[int, ...] | None
    given: tuple[Given, ...]
    reach: tuple[int, ...] | None
    """Those of the creations that it may set. It may be known though `creations` is not."""
    block: int
    order: int
    """Its place among all settings, from 1, as each function is read from top to bottom."""
    is_on_new_kernel: bool
    """Whether the same run of a function created the kernel, so that `order` is one of time."""
    shared_handle: str | None
    """The global that holds the handle, if it is defined in a file that was not read."""
    instances: tuple[str, ...] = ()
    """The instances of templates through which the call was reached."""


class ArgumentCall(Frozen):
    """A call that sets one argument. For a wrapper, it is the call of the wrapper."""

    location: Location
    rounds: tuple[tuple[Setting, ...], ...]
    """The alternatives for each round of a counted loop, or for the only one."""
    function: int = 0
    """The same number for the calls of one function."""


class Range(Frozen):
    """The sizes of a launch. An empty tuple is NULL."""

    dimensions: int | None
    global_offset: tuple[int, ...] | None
    global_size: tuple[int, ...] | None
    local_size: tuple[int, ...] | None


class LaunchRun(Frozen):
    """One kernel that a launch may meet, in one block."""

    creation: int
    block: int
    order: int
    """That of the next setting."""


class LaunchCall(Frozen):
    location: Location
    alternatives: tuple[tuple[tuple[int, ...] | None, Range], ...]
    """Each with the creations of the kernels that it may launch."""
    runs: tuple[LaunchRun, ...]
    is_on_new_kernel: bool = False
    """As for a `Setting`. It must also be run once, where no loop can lead back."""


class HostStruct(Frozen):
    type: HostType
    location: Location


class HostFile(Frozen):
    path: str
    strings: tuple[str, ...]
    """Those that may be build options, or name a kernel's file."""
    structs: Mapping[str, HostStruct]


class Host(Frozen):
    """All the host files of one run."""

    files: tuple[HostFile, ...] = ()
    creations: tuple[Creation, ...] = ()
    argument_calls: tuple[ArgumentCall, ...] = ()
    launches: tuple[LaunchCall, ...] = ()
    blocks: tuple[Block, ...] = ()
    escaped: frozenset[int] = frozenset()
    """The creations whose kernels reach code that was not read, which may set their arguments."""
    exported: frozenset[int] = frozenset()
    """Those that such code could fetch by itself, from a global variable or a function."""
    pointer_size: int = 8
    shows_all_options: bool = False
    """Whether it builds programs, and only with options that are known before run time."""
    may_lack_files: bool = False
    """Whether what is not defined in the files that were read is in files that were not given."""
