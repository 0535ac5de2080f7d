"""Facts that matter only to the LLVM IR of a kernel, and not to its host.

Each record is the `codegen` field of a record of the model, which is None where there is nothing
to say.
"""

from typing import Annotated, Literal

from kargs.diagnostics import SPARSE
from kargs.frozen import Frozen

Visibility = Literal["default", "hidden", "protected"]

AMDGPU_ATTRIBUTES = {
    "amdgpu_flat_work_group_size": "amdgpu-flat-work-group-size",
    "amdgpu_waves_per_eu": "amdgpu-waves-per-eu",
    "amdgpu_num_sgpr": "amdgpu-num-sgpr",
    "amdgpu_num_vgpr": "amdgpu-num-vgpr",
    "amdgpu_max_num_work_groups": "amdgpu-max-num-workgroups",
}
"""Each attribute's name in a source, and its name in LLVM."""


class ArgumentCodegen(Frozen):
    """What a source's attributes promise of a pointer, or how an LLVM module declares it."""

    align_value: Annotated[int | None, SPARSE] = None
    nonnull: Annotated[bool, SPARSE] = False
    noescape: Annotated[bool, SPARSE] = False
    restrict: Annotated[bool, SPARSE] = False
    """Only for a reference, whose metadata has no qualifiers."""
    static_length: Annotated[int | None, SPARSE] = None
    """The 4 of `p[static 4]`."""
    parameter: Annotated[str | None, SPARSE] = None
    """A module's own type and attributes, as in `ptr byval(%struct.pair) align 4`."""
    structs: Annotated[tuple[tuple[str, str], ...], SPARSE] = ()
    """The name and body of each LLVM struct that `parameter` reaches."""


class KernelCodegen(Frozen):
    weak: Annotated[bool, SPARSE] = False
    visibility: Annotated[Visibility | None, SPARSE] = None
    amdgpu: Annotated[tuple[tuple[str, str], ...], SPARSE] = ()
    """LLVM's name and value for each `amdgpu_*` attribute. An empty value turns one off."""


class RecordCodegen(Frozen):
    is_class: Annotated[bool, SPARSE] = False
    is_transparent: Annotated[bool, SPARSE] = False
    """Whether it is a `transparent_union`, which is passed as its first member."""
    is_copied_by_code: Annotated[bool, SPARSE] = False
    """Whether a C++ constructor or destructor keeps it from being passed as bytes."""
    reuses_tail: Annotated[bool, SPARSE] = False
    """Whether a derived class may put its members in this one's tail padding.

    This and `is_copied_by_code` also hold for any record that has this one as a member.
    """
    bases: Annotated[int, SPARSE] = 0
    """How many of its first fields are base classes."""
