"""Building layer.c at first use, and the environment that makes a command's loader load it."""

import hashlib
import os
import shlex
import shutil
from contextlib import suppress

from kargs.errors import UsageError
from kargs.recording import profile

_SOURCE = os.path.join(os.path.dirname(__file__), "layer.c")
_FLAGS = (
    *("-shared", "-fPIC", "-O1", "-std=gnu99"),
    "-Wl,-Bsymbolic",  # Every layer exports the same names, and ours must call its own.
    f"-DDEVICE_QUERIES={','.join(str(each.number) for each in profile.DEVICE_QUERIES)}",
    f"-DPLATFORM_QUERIES={','.join(str(each.number) for each in profile.PLATFORM_QUERIES)}",
)
# With its cache of binaries, each of these libraries would build no source on a second run.
_NO_CACHES = {"PYOPENCL_NO_CACHE": "1", "OPENCV_OPENCL_CACHE_ENABLE": "0"}


def environment(inherited: dict[str, str], socket_path: str, scratch: str) -> dict[str, str]:
    """Raises `UsageError` if the layer cannot be built."""
    # The first layer is the nearest to the driver, so it sees what other layers have changed.
    layers = ":".join(filter(None, [_library(scratch), inherited.get("OPENCL_LAYERS")]))
    ours = {
        "OPENCL_LAYERS": layers,
        "KARGS_RECORD_LAYERS": layers,
        "KARGS_RECORD_SOCKET": socket_path,
    }
    return _NO_CACHES | inherited | ours


def _library(scratch: str) -> str:
    with open(_SOURCE, "rb") as file:
        recipe = file.read() + repr((_FLAGS, os.uname().machine, os.getenv("CC"))).encode()
    name = f"layer-{hashlib.sha256(recipe).hexdigest()[:16]}.so"
    caches = os.getenv("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    cached = os.path.join(caches, "kargs", name)
    # A colon would split the path in OPENCL_LAYERS.
    if os.path.isabs(cached) and ":" not in cached:
        if os.path.isfile(cached):
            return cached
        with suppress(OSError):
            os.makedirs(os.path.dirname(cached), exist_ok=True)
        if os.access(os.path.dirname(cached), os.W_OK):
            return _compile(cached)
    return _compile(os.path.join(scratch, name))


def _compile(library: str) -> str:
    import subprocess

    compiler = _compiler()
    draft = f"{library}.{os.getpid()}"  # Another run may be loading the library meanwhile.
    try:
        done = subprocess.run(
            [*compiler, *_FLAGS, "-o", draft, _SOURCE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
    except OSError as error:
        raise UsageError(f"cannot run the C compiler {compiler[0]}: {error.strerror}") from None
    if done.returncode or not os.path.isfile(draft):
        raise UsageError(f"{compiler[0]} cannot build the recording layer\n{done.stderr}".strip())
    os.replace(draft, library)
    return library


def _compiler() -> list[str]:
    try:
        chosen = shlex.split(os.getenv("CC", ""))
    except ValueError as error:
        raise UsageError(f"cannot split CC: {str(error).lower()}") from None
    for command in [chosen] if chosen else [["cc"], ["gcc"], ["clang"]]:
        if shutil.which(command[0]):
            return command
    cause = f"CC names '{chosen[0]}', which is not there" if chosen else "found no cc, gcc or clang"
    raise UsageError(f"recording needs a C compiler the first time, to build its layer: {cause}")
