"""The files that a command writes. None is left half done, and none replaces what was read."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress

from kargs.errors import UsageError
from kargs.inputs import formats

# The start of a kernel's definition. What kargs writes has that only after a quote or a bar.
_KERNEL = (
    rb'(?m)^[^|"\n]{0,200}?\b(?:(?:__)?kernel|KERNEL\w*)\s+(?:[^;{}|"]{0,300}?\s)?void\s+\w+\s*\('
    rb'|^[^|"\n]{0,200}?\bvoid\s+(?:__)?kernel\s+\w+\s*\('
)
_MOST_BYTES_SEARCHED = 1 << 20


class Outputs:
    """Raises `UsageError` at once if one of the paths holds kernel source."""

    def __init__(self, paths: Mapping[str, str], writes_code: bool = False) -> None:
        """`paths` are by the option that names each. Only code may replace a file of code."""
        self._writes_code = writes_code
        self.written: dict[str, int] = {}
        """The number of bytes that each file was given."""
        self._existing = {
            option: path
            for option, path in paths.items()
            if os.path.isfile(path) and _descriptor(path) is None
        }
        for path in paths.values():
            # `a.cl/` and `missing/../a.cl` name no file, yet a write would reach `a.cl`.
            if not os.path.exists(path) and os.path.isfile(os.path.realpath(path)):
                raise UsageError(f"cannot write {path}: a folder in that path does not exist")
        for option, path in self._existing.items():
            if _is_kernel_source(path):
                raise UsageError(
                    f"{option} would overwrite the input {path}, which is kernel source"
                )

    @property
    def replaces_a_file(self) -> bool:
        return bool(self._existing)

    def refuse_to_replace(self, input_path: str) -> None:
        for option, output in self._existing.items():
            with suppress(OSError):  # A missing input is reported when it is read.
                status = os.fstat(0) if input_path == "-" else os.stat(input_path)
                if os.path.samestat(status, os.stat(output)):
                    raise UsageError(f"{option} would overwrite the input {output}")

    def write(self, path: str, result: str | bytes) -> None:
        is_code = os.path.isfile(path) and path.lower().endswith(formats.HOSTS + formats.COMPILED)
        if is_code and not self._writes_code:  # With `-o *.ll`, the first input is the output.
            raise UsageError(f"a report would overwrite {path}, which is code")
        data = result.encode(errors="backslashreplace") if isinstance(result, str) else result
        try:
            if (descriptor := _descriptor(path)) is not None:
                sys.stdout.flush()
                with open(descriptor, "wb", closefd=False) as stream:
                    stream.write(data)
            elif os.path.exists(path) and not os.path.isfile(path):  # It is a pipe or a device.
                with open(path, "wb") as stream:
                    stream.write(data)
            else:
                _replace_in_one_step(os.path.realpath(path), data)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from None
        self.written[path] = len(data)


def _replace_in_one_step(path: str, data: bytes) -> None:
    draft = os.path.join(os.path.dirname(path), f".kargs-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _is_kernel_source(path: str) -> bool:
    names = path.lower(), os.path.realpath(path).lower()
    if any(name.endswith(formats.SOURCES_AND_TESTS) for name in names):
        return True
    try:
        with open(path, "rb") as file:
            start = file.read(_MOST_BYTES_SEARCHED).removeprefix(formats.BYTE_ORDER_MARK)
    except OSError:
        return False
    if b"void" not in start or formats.is_bindings(start):
        return False
    if any(name.endswith(formats.HOSTS) for name in names) and formats.may_hold_kernels(start):
        return True
    return re.search(_KERNEL, start) is not None


def _descriptor(path: str) -> int | None:
    """The open stream that a path stands for. Opening it anew would lose what it holds."""
    folder, name = os.path.split(os.path.normpath(path))
    if folder == "/dev":
        return {"stdout": 1, "stderr": 2}.get(name)
    if folder not in ("/dev/fd", "/proc/self/fd") or not name.isdecimal():
        return None
    # A descriptor that was not inherited is the pipe to a worker.
    if not (os.path.exists(path) and os.get_inheritable(int(name))):
        raise UsageError(f"cannot write {path}: it is not open")
    return int(name)
