"""The constants of `clGetKernelArgInfo`. They are OpenCL's, and so pyopencl's too."""

from enum import IntEnum

from kargs.errors import KargsError


class Query(IntEnum):
    """CL_KERNEL_ARG_*"""

    ADDRESS_QUALIFIER = 0x1196
    ACCESS_QUALIFIER = 0x1197
    TYPE_NAME = 0x1198
    TYPE_QUALIFIER = 0x1199
    NAME = 0x119A


class Status(IntEnum):
    """CL_*"""

    SUCCESS = 0
    KERNEL_ARG_INFO_NOT_AVAILABLE = -19
    INVALID_VALUE = -30
    INVALID_KERNEL = -48
    INVALID_ARG_INDEX = -49


ADDRESS_QUALIFIERS = {"global": 0x119B, "local": 0x119C, "constant": 0x119D, "private": 0x119E}
ACCESS_QUALIFIERS = {
    "read_only": 0x11A0,
    "write_only": 0x11A1,
    "read_write": 0x11A2,
    "none": 0x11A3,
}
TYPE_QUALIFIERS = {"const": 1, "restrict": 2, "volatile": 4, "pipe": 8}


class ArgInfoError(KargsError):
    """The C call would fail. `code` is what it would return, as on a `pyopencl.Error`."""

    def __init__(self, code: Status, reason: str) -> None:
        super().__init__(code, reason)
        self.code, self.reason = code, reason

    def __str__(self) -> str:
        return f"{self.reason} (CL_{self.code.name})"
