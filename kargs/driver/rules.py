"""The rules of `verify` and `test`. Each summary says what must hold of the driver."""

from kargs.rules import RuleBook

RULES = RuleBook()
_rule = RULES.declare

DRIVER_BUILD = _rule("driver-build", "The driver builds the file.")
DRIVER_CRASH = _rule("driver-crash", "The driver does not crash.")
DRIVER_KERNEL = _rule("driver-kernel", "The driver creates each kernel that it has built.")
DRIVER_MACROS = _rule(
    "driver-macros", "The driver's compiler defines the macros that its device reports.", "note"
)
SKIPPED = _rule("skipped", "A piglit header rules this device out, or expects no build.", "note")

KERNEL_LIST = _rule(
    "kernel-list", "The driver builds the kernels, and the arguments, that the source declares."
)
ADDRESS_QUALIFIER = _rule(
    "address-qualifier",
    "The address space is the declared one: global for images and pipes, private for values.",
)
ACCESS_QUALIFIER = _rule(
    "access-qualifier",
    "An image or pipe has its declared access, through any typedef, or else read_only. Other "
    "arguments have none.",
)
TYPE_NAME = _rule("type-name", "The type name means the declared type.")
TYPE_QUALIFIER = _rule(
    "type-qualifier",
    "const and volatile are those of the type pointed to, constant pointers are const, restrict is "
    "the pointer's, and values have none.",
)
NAME = _rule("name", "The name is the declared one.")
SPELLING = _rule("spelling", "A name means the same as Clang's, but is spelled otherwise.", "note")
REPLY_SIZE = _rule(
    "reply-size",
    "The size returned is 4 for a cl_uint, 8 for a cl_bitfield, and a string's length with its "
    "NUL. A buffer of that size is enough.",
)
REPLY_STATUS = _rule(
    "reply-status", "A valid query succeeds after a build with -cl-kernel-arg-info."
)
ERROR_RETURN = _rule(
    "error-return",
    "A bad index is CL_INVALID_ARG_INDEX, an unknown query or a short buffer is CL_INVALID_VALUE, "
    "and a null kernel is CL_INVALID_KERNEL.",
)
WITHOUT_OPTION = _rule(
    "without-option",
    "Argument information is only promised after a build with -cl-kernel-arg-info.",
    "note",
)

DRIVER_LAUNCH = _rule("driver-launch", "The driver takes the test's arguments and runs its kernel.")
WRONG_VALUE = _rule("wrong-value", "A kernel's results are those that its test expects.")
UNEXPECTED_PASS = _rule("unexpected-pass", "A build or a test that is expected to fail does fail.")
