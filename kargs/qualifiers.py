"""The qualifier engine: from a declared type to what `clGetKernelArgInfo` says of it.

Each rule is the OpenCL specification's, in the spelling of Clang's `-cl-kernel-arg-info`.
"""

from typing import Literal, NamedTuple

from kargs.model import Access, AddressSpace, ArgumentKind, TypeQualifier

Form = Literal["value", "pointer", "reference", "image", "sampler", "pipe", "queue"]


class Declared(NamedTuple):
    """An argument's type, after an array has decayed to a pointer.

    All but `form`, `restrict` and `access` describe the subject: what a pointer points to, what
    a pipe carries, or else the type itself.
    """

    form: Form
    written: str
    """The subject without its own qualifiers, typedefs kept."""
    resolved: str
    """The same with typedefs resolved."""
    sugared: bool = False
    """Whether a typedef or parentheses stand between the declaration and the subject."""
    address_space: AddressSpace = "private"
    const: bool = False
    volatile: bool = False
    restrict: bool = False
    access: Access = "none"


class Facts(NamedTuple):
    kind: ArgumentKind
    address_space: AddressSpace
    access: Access
    type_name: str
    base_type: str
    type_qualifiers: tuple[TypeQualifier, ...]


def derive(declared: Declared) -> Facts:
    return Facts(
        kind(declared),
        address_space(declared),
        access(declared),
        _spell(declared.form, declared.written, shorten=not declared.sugared),
        _spell(declared.form, declared.resolved, shorten=True),
        type_qualifiers(declared),
    )


# A pointer takes a buffer, unless it is to local memory, which takes only a size.
def kind(declared: Declared) -> ArgumentKind:
    if declared.form == "pointer" or declared.form == "reference":
        return "local" if declared.address_space == "local" else "buffer"
    return declared.form


# A pointer has the address space that it points to. Images and pipes are global memory objects.
# Clang reports a reference as private, against its own parameter type; here it is as a pointer.
def address_space(declared: Declared) -> AddressSpace:
    if declared.form in ("pointer", "reference"):
        return declared.address_space
    return "global" if declared.form in ("image", "pipe") else "private"


# Only images and pipes have an access qualifier, and theirs is read_only by default.
def access(declared: Declared) -> Access:
    if declared.form not in ("image", "pipe"):
        return "none"
    return "read_only" if declared.access == "none" else declared.access


# const and volatile are those of the type pointed to, and constant memory is const. restrict can
# only stand on the pointer. A value has no qualifiers: it is the kernel's own copy.
def type_qualifiers(declared: Declared) -> tuple[TypeQualifier, ...]:
    if declared.form != "pointer":
        return ("pipe",) if declared.form == "pipe" else ()
    present: dict[TypeQualifier, bool] = {
        "restrict": declared.restrict,
        "const": declared.const or declared.address_space == "constant",
        "volatile": declared.volatile,
    }
    return tuple(qualifier for qualifier, holds in present.items() if holds)


# "unsigned int" is "uint" and "signed char" is "char", but only where the declaration names the
# type directly. An image's access has a query of its own, so it is no part of the name.
def _spell(form: Form, name: str, shorten: bool) -> str:
    if shorten and name.startswith("unsigned "):
        name = "u" + name.removeprefix("unsigned ")
    elif shorten:
        name = name.removeprefix("signed ")
    if form == "image" and name.startswith(("__read_only ", "__write_only ", "__read_write ")):
        name = name.partition(" ")[2]
    return name + "*" if form == "pointer" else name
