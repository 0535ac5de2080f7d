"""Loading the library from the libclang-ng wheel, and declaring its functions."""

import os
import sys
from collections.abc import Callable
from ctypes import CDLL, Structure, c_char_p, c_uint
from typing import Any

from kargs.errors import UsageError

_REINSTALL = (
    "kargs needs libclang 22, from the libclang-ng wheel. The wheels `libclang` and `clang` "
    "overwrite it: run `pip uninstall libclang clang libclang-ng`, then "
    "`pip install 'libclang-ng==22.*'`"
)
_SUFFIX = {"darwin": ".dylib", "win32": ".dll"}.get(sys.platform, ".so")

# A worker has a large stack and may die, so Clang's own threads and crash recovery only cost time.
os.environ.update(LIBCLANG_NOTHREADS="1", LIBCLANG_DISABLE_CRASH_RECOVERY="1")
# These are meant for the host's compiler, but Clang would search them for a kernel's includes.
for _variable in ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"):
    os.environ.pop(_variable, None)

try:
    import clang

    NATIVE_FOLDER: str = os.path.join(os.path.realpath(clang.__path__[0]), "native")
    _library = CDLL(os.path.join(NATIVE_FOLDER, "libclang" + _SUFFIX))
except (ImportError, AttributeError, OSError) as error:
    raise UsageError(f"cannot load libclang ({error}). {_REINSTALL}") from None

HEADERS = os.path.join(NATIVE_FOLDER, "resource", "include")
"""The folder of Clang's own headers."""


class CXString(Structure):
    _fields_ = (("data", c_char_p), ("flags", c_uint))


# Values of its flags. Under these two, `data` points straight at the characters.
_BORROWED, _ALLOCATED = 0, 1


def function(name: str, result: type | None, *parameters: type) -> Callable[..., Any]:
    """The function `clang_NAME`. Annotate the variable that holds it with its Python types."""
    try:
        found = _library[f"clang_{name}"]
    except AttributeError:
        raise UsageError(f"the libclang that was loaded has no {name}. {_REINSTALL}") from None
    found.restype = result
    # A structure is passed as it is. Declaring that would only add a check to every call.
    if not all(issubclass(parameter, Structure) for parameter in parameters):
        found.argtypes = parameters
    return found


_string_bytes: Callable[[CXString], bytes | None] = function("getCString", c_char_p, CXString)
_dispose_string = function("disposeString", None, CXString)


def take_bytes(string: CXString) -> bytes:
    """The content of a string that libclang returned, which this frees."""
    data: bytes | None = string.data if string.flags == _ALLOCATED else _string_bytes(string)
    _dispose_string(string)
    return data or b""


def text_function(name: str, *parameters: type) -> Callable[..., str]:
    """A function that returns a CXString, made to return text."""
    returning_string = function(name, CXString, *parameters)

    def call(*arguments: object) -> str:
        string = returning_string(*arguments)
        data = (string.data or b"") if string.flags == _BORROWED else take_bytes(string)
        return data.decode("utf-8", "surrogateescape")

    return call


_version = text_function("getClangVersion")()
if " version 22." not in _version:
    raise UsageError(f"{_version} was loaded. {_REINSTALL}")
