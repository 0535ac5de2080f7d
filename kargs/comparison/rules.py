"""The rules of `diff`."""

from kargs.diagnostics import Severity
from kargs.rules import Rule

RULES: dict[str, Rule] = {}


def _rule(name: str, severity: Severity, summary: str) -> Rule:
    RULES[name] = Rule(name, summary, severity)
    return RULES[name]


NO_KERNELS = _rule("no-kernels", "error", "OLD has no kernels, so nothing could break.")
KERNEL_REMOVED = _rule("kernel-removed", "error", "A kernel is gone, or has left a named program.")
ARGUMENT_ADDED = _rule("argument-added", "error", "A kernel takes another argument.")
ARGUMENT_REMOVED = _rule("argument-removed", "error", "A kernel no longer takes an argument.")
ARGUMENT_MOVED = _rule("argument-moved", "error", "A kernel takes its arguments in another order.")
ARGUMENT_TYPE = _rule("argument-type", "error", "An argument has another type.")
ARGUMENT_SIZE = _rule("argument-size", "error", "An argument passed by value has another size.")
ARGUMENT_ADDRESS_SPACE = _rule(
    "argument-address-space", "error", "An argument points to another address space."
)
ARGUMENT_ACCESS = _rule("argument-access", "error", "An image or pipe has another access.")
RECORD_LAYOUT = _rule("record-layout", "error", "A struct or union is laid out differently.")
ENUM_VALUES = _rule("enum-values", "error", "An enumerator is gone or has another value.")
REQUIRED_WORK_GROUP_SIZE = _rule(
    "required-work-group-size", "error", "reqd_work_group_size is new, gone or different."
)
KERNEL_MOVED = _rule("kernel-moved", "warning", "A kernel has left a file that is still there.")
FILE_RENAMED = _rule("file-renamed", "warning", "A file's kernels are now under another name.")
SHARED_HEADER = _rule("shared-header", "warning", "Both sides read one and the same header.")
REQUIRED_SUB_GROUP_SIZE = _rule(
    "required-sub-group-size", "warning", "intel_reqd_sub_group_size is different."
)
KERNEL_ADDED = _rule("kernel-added", "note", "A kernel is new.")
ARGUMENT_RENAMED = _rule("argument-renamed", "note", "An argument has another name, in its place.")
ARGUMENT_QUALIFIERS = _rule(
    "argument-qualifiers", "note", "An argument gained or lost const, volatile or restrict."
)
ARGUMENT_WRITTEN = _rule("argument-written", "note", "A buffer that was not written now is.")
TYPE_RENAMED = _rule("type-renamed", "note", "An argument has the same type under another name.")
MEMBER_RENAMED = _rule("member-renamed", "note", "A member has another name, in the same place.")
MEMBER_ADDED = _rule("member-added", "note", "A union or enum has gained a member, and lost none.")
UNREAD_BRANCH = _rule("unread-branch", "note", "A signature has an #if branch that was not read.")
BUILD_DIFFERS = _rule("build-differs", "note", "The two sides were built differently.")
NOT_COMPARED = _rule("not-compared", "note", "An input does not record something, or was not read.")
