"""The rules of `diff`."""

from kargs.rules import RuleBook

RULES = RuleBook()
_rule = RULES.declare

NO_KERNELS = _rule("no-kernels", "OLD has no kernels, so nothing could break.")
KERNEL_REMOVED = _rule("kernel-removed", "A kernel is gone, or has left a named program.")
ARGUMENT_ADDED = _rule("argument-added", "A kernel takes another argument.")
ARGUMENT_REMOVED = _rule("argument-removed", "A kernel no longer takes an argument.")
ARGUMENT_MOVED = _rule("argument-moved", "A kernel takes its arguments in another order.")
ARGUMENT_TYPE = _rule("argument-type", "An argument has another type.")
ARGUMENT_SIZE = _rule("argument-size", "An argument passed by value has another size.")
ARGUMENT_ADDRESS_SPACE = _rule(
    "argument-address-space", "An argument points to another address space."
)
ARGUMENT_ACCESS = _rule("argument-access", "An image or pipe has another access.")
RECORD_LAYOUT = _rule("record-layout", "A struct or union is laid out differently.")
ENUM_VALUES = _rule("enum-values", "An enumerator is gone or has another value.")
REQUIRED_WORK_GROUP_SIZE = _rule(
    "required-work-group-size", "reqd_work_group_size is new, gone or different."
)
KERNEL_MOVED = _rule("kernel-moved", "A kernel has left a file that is still there.", "warning")
FILE_RENAMED = _rule("file-renamed", "A file's kernels are now under another name.", "warning")
SHARED_HEADER = _rule("shared-header", "Both sides read one and the same header.", "warning")
REQUIRED_SUB_GROUP_SIZE = _rule(
    "required-sub-group-size", "intel_reqd_sub_group_size is different.", "warning"
)
KERNEL_ADDED = _rule("kernel-added", "A kernel is new.", "note")
ARGUMENT_RENAMED = _rule("argument-renamed", "An argument has another name, in its place.", "note")
ARGUMENT_QUALIFIERS = _rule(
    "argument-qualifiers", "An argument gained or lost const, volatile or restrict.", "note"
)
ARGUMENT_WRITTEN = _rule("argument-written", "A buffer that was not written now is.", "note")
TYPE_RENAMED = _rule("type-renamed", "An argument has the same type under another name.", "note")
MEMBER_RENAMED = _rule("member-renamed", "A member has another name, in the same place.", "note")
MEMBER_ADDED = _rule("member-added", "A union or enum has gained a member, and lost none.", "note")
UNREAD_BRANCH = _rule("unread-branch", "A signature has an #if branch that was not read.", "note")
BUILD_DIFFERS = _rule("build-differs", "The two sides were built differently.", "note")
NOT_COMPARED = _rule("not-compared", "An input does not record something, or was not read.", "note")
