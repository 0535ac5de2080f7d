"""The metadata that Clang attaches to a kernel."""

from collections.abc import Sequence

from kargs.errors import KargsError
from kargs.ir.syntax import Operand, Poison
from kargs.ir.types import scalar_or_vector
from kargs.model import ADDRESS_SPACES, Kernel, built_in_type
from kargs.targets import DEFAULT, TARGETS

Metadata = dict[str, Sequence[Operand]]
"""Each kind's operands, in the order in which Clang attaches them."""


def argument_lists(kernel: Kernel, arg_names: bool) -> Metadata:
    arguments = kernel.arguments
    spaces = [each.address_space for each in arguments]
    qualifiers = [each.type_qualifiers for each in arguments]
    lists: dict[str, list[Operand | None]] = {
        "addr_space": [space and ADDRESS_SPACES.index(space) for space in spaces],
        "access_qual": [each.access for each in arguments],
        "type": [each.type_name for each in arguments],
        "base_type": [each.base_type for each in arguments],
        "type_qual": [None if words is None else " ".join(words) for words in qualifiers],
    }
    if arg_names:
        lists["name"] = [each.name for each in arguments]
    metadata: Metadata = {}
    for suffix, values in lists.items():
        known = [value for value in values if value is not None]
        if len(known) < len(values):
            cure = "--no-arg-names leaves it out" if suffix == "name" else "give kargs the source"
            raise KargsError(f"the input does not record what !kernel_arg_{suffix} needs; {cure}")
        metadata[f"kernel_arg_{suffix}"] = known
    return metadata


def attribute_nodes(kernel: Kernel) -> Metadata:
    """A hint whose value is unknown is left out. A requirement cannot be."""
    for name in kernel.unknown_attributes:
        if not name.endswith("_hint"):
            raise KargsError(f"the input does not record the value of its {name}")
    attributes = kernel.attributes
    metadata: Metadata = {}
    if attributes.vec_type_hint:
        if (hint := built_in_type(attributes.vec_type_hint)) is None:
            raise KargsError(f"the LLVM type of '{attributes.vec_type_hint}' is not known")
        spelled = str(scalar_or_vector(hint, TARGETS[DEFAULT]).type)  # All targets spell it alike.
        metadata["vec_type_hint"] = [Poison(spelled), int(bool((hint.element or hint).signed))]
    if attributes.work_group_size_hint:
        metadata["work_group_size_hint"] = attributes.work_group_size_hint
    if attributes.reqd_work_group_size:
        metadata["reqd_work_group_size"] = attributes.reqd_work_group_size
    if attributes.intel_reqd_sub_group_size:
        metadata["intel_reqd_sub_group_size"] = [attributes.intel_reqd_sub_group_size]
    return metadata
