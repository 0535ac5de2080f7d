"""The rules on what is given to a kernel. They are declared here, so that listing them is quick."""

from kargs.checks.rule import declare

KERNEL_NAME = declare("kernel-name", "Host code creates a kernel that does not exist.")
INDEX = declare("argument-index", "Host code sets an argument past the last.")
SIZE = declare("argument-size", "Host code gives an argument with a wrong size.")
OVERREAD = declare("argument-overread", "The size is larger than the object that is pointed to.")
KIND = declare("argument-kind", "A buffer, value, local size or sampler is where another belongs.")
TYPE = declare("argument-type", "An integer is given for a float, or a float for an integer.")
LAYOUT = declare("argument-layout", "A struct that is passed by value has another layout.")
UNSET = declare("argument-unset", "A kernel is launched with an argument that nothing sets.")
PART = declare("argument-part", "Only part of a variable is passed.", "warning")
PLATFORM = declare("argument-platform", "A host type's size differs between platforms.", "warning")
ORDER = declare("argument-order", "Two arguments look swapped, by their names.", "warning")
BUFFER_LAYOUT = declare(
    "buffer-layout", "A struct in a buffer differs from its namesake on the host.", "warning"
)
BUFFER_ACCESS = declare(
    "buffer-access", "A read-only buffer is given to a kernel that writes it.", "warning"
)
UNRESOLVED = declare("host-unresolved", "A host call could not be checked.", "note")
