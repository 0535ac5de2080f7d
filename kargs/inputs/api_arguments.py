"""The arguments of a call of the API, in the forms that the rest of kargs takes.

Each function refuses what it cannot use, with a message that says what is wanted.
"""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

from kargs.errors import UsageError
from kargs.inputs import options as build_options
from kargs.inputs.device import Device, load_device
from kargs.inputs.files import File, Limits, read_file
from kargs.inputs.formats import BYTE_ORDER_MARK
from kargs.model import Program
from kargs.text import lone_surrogate

T = TypeVar("T")
_PATH = (str, os.PathLike)
_ONLY_SOURCE = "kargs reads source: pass the text, or call kargs.build(context, source, options)"


class WrongTypeError(UsageError, TypeError):
    """An argument has a type that the call does not take."""


def of_type(name: str, value: Any, kind: type[T], wanted: str) -> T:
    if not isinstance(value, kind):
        raise _wrong(name, wanted, value)
    return value


def flag(name: str, value: object) -> bool:
    """A string such as "no" would count as true."""
    if isinstance(value, Iterable) or value not in (True, False, None):
        raise _wrong(name, "True or False", value)
    return bool(value)


def path(name: str, value: object) -> str:
    if not isinstance(value, _PATH):
        raise _wrong(name, "a path", value)
    text = _encodable(name, os.fsdecode(value))
    if _looks_like_source(text) and not os.path.exists(text):
        raise UsageError(f"{name} must be a path, but looks like source; kargs.loads reads source")
    if "\0" in text:
        raise UsageError(f"{name} must be a path, but holds a NUL character")
    return text


def paths(name: str, value: object) -> tuple[str, ...]:
    return tuple(path(name, each) for each in _several(name, value, _PATH, "a path"))


def text(name: str, value: object) -> bytes:
    """Several strings are joined as `clCreateProgramWithSource` joins them."""
    if isinstance(value, str) and re.fullmatch(r"(?!//)[^\s(){};#]+\.cl(cpp)?", value):
        hint = "kargs.load reads a file, and kargs.build takes a pathlib.Path"
        raise UsageError(f"{name} must be source text, but looks like a path; {hint}")
    if isinstance(value, bytearray):
        return bytes(value)
    if isinstance(value, os.PathLike):
        raise _wrong(name, "source text", value, "kargs.load reads a file")
    pieces = _several(name, value, (str, bytes), "source text")
    return b"".join(
        _encodable(name, each).encode(errors="surrogateescape") if isinstance(each, str) else each
        for each in pieces
    )


def source(value: object, limits: Limits) -> File:
    """For `build`: text, or a `Path`."""
    if isinstance(value, os.PathLike):
        file = read_file(path("source", value), limits)
    else:
        file = File("<string>", text("source", value))
    if not file.is_source:
        raise UsageError("source must be OpenCL C; for a compiled module, use kargs.load and bind")
    # Some drivers refuse a byte order mark, and all stop reading at a NUL.
    return File(file.path, file.data.removeprefix(BYTE_ORDER_MARK).rstrip(b"\0"))


def programs(name: str, value: object) -> list[Program]:
    wanted = "a kargs.Program"
    if isinstance(value, (*_PATH, bytes)):
        raise _wrong(name, wanted, value, "kargs.loads reads source text, and kargs.load a file")
    return _several(name, value, (Program,), wanted)


def side(name: str, value: object) -> tuple[str, ...] | list[Program]:
    """The old or the new side of a diff."""
    if isinstance(value, _PATH):
        return paths(name, value)
    if isinstance(value, Iterable) and _package_of(value) != "kargs":
        value = list(value)
        if all(isinstance(each, Program) for each in value):
            return value
    return [of_type(name, value, Program, "one path, or kargs.Programs")]


def option_words(name: str, value: object) -> str | list[str]:
    """As they were given: one string, or a list."""
    given = _encodable(name, value) if isinstance(value, str) else list(words(name, value))
    if "\0" in "".join(given):  # A driver would stop reading there.
        raise UsageError(f"{name} must not hold a NUL character")
    return given


def options(value: object, device: object = None) -> tuple[str, ...]:
    """With a live device the host is pyopencl, which adds the folder of its own headers."""
    given = build_options.split(option_words("options", value))
    if not _is_from_pyopencl(device, "Device"):
        return given
    return (*given, "-I" + os.path.join(sys.modules["pyopencl"].__path__[0], "cl"))


def device(value: object) -> Device | None:
    if value is None or isinstance(value, Device):
        return value
    if isinstance(value, _PATH):
        return load_device(path("device", value))
    if _is_from_pyopencl(value, "Device"):
        from kargs.inputs.live_device import device_from_pyopencl

        return device_from_pyopencl(value)
    wanted = "a pyopencl.Device, a kargs.Device, or the path of a `clinfo --json`"
    raise _wrong("device", wanted, value)


def context(value: object) -> Any:
    if not _is_from_pyopencl(value, "Context"):
        is_queue = _is_from_pyopencl(value, "CommandQueue")
        raise _wrong("context", "a pyopencl.Context", value, "pass queue.context" * is_queue)
    return value


def devices_of(context: Any, value: object) -> list[Any] | None:
    if value is None:
        return None
    chosen = _several("devices", value, (sys.modules["pyopencl"].Device,), "a pyopencl.Device")
    if not chosen or any(each not in context.devices for each in chosen):
        raise UsageError("devices must be one or more of context.devices")
    return chosen


def words(name: str, value: object) -> tuple[str, ...]:
    """One string is one word, not a list of letters."""
    several = [] if value is None else _several(name, value, _PATH, "a string")
    return tuple(_encodable(name, os.fsdecode(each)) for each in several)


def sizes(name: str, value: object) -> tuple[int, ...] | None:
    if value is None:
        return None
    return tuple(map(int, _several(name, value, (Integral,), "an integer")))


def limits(value: object) -> Limits:
    found = of_type("limits", value, Limits, "a kargs.Limits")
    for name, number in vars(found).items():
        kind, wanted = (Real, "number") if name == "seconds" else (Integral, "integer")
        if not (isinstance(number, kind) and float(number) > 0):
            raise UsageError(f"limits.{name} must be a positive {wanted}, not {number!r}")
    return found


def settings(value: object) -> str | bool:
    if value is None or isinstance(value, bool):
        return bool(value)
    if not isinstance(value, _PATH):
        raise _wrong("settings", "True, False or a path", value)
    return path("settings", value)


def workers(value: object) -> int | None:
    if not (value is None or isinstance(value, Integral)):
        raise _wrong("workers", "an integer or None", value)
    if value is not None and int(value) < 0:
        raise UsageError(f"workers must be 1 or more, or None for all cores, not {value}")
    return None if value is None else int(value)


def _several(name: str, value: Any, kinds: tuple[type, ...], one: str) -> list[Any]:
    """One value of these kinds, or an iterable of them."""
    if isinstance(value, kinds):
        return [value]
    wanted = f"{one}, or a list of such"
    # Each of these can be iterated over, but is not meant as a list.
    is_one_thing = isinstance(value, str | bytes | Mapping) or _package_of(value) == "kargs"
    if is_one_thing or not isinstance(value, Iterable):
        raise _wrong(name, wanted, value)
    items = list(value)
    for item in items:
        if not isinstance(item, kinds):
            raise WrongTypeError(f"{name} must be {wanted}, but it holds {_described(item)}")
    return items


def _encodable(name: str, text: str) -> str:
    if surrogate := lone_surrogate(text):
        raise UsageError(f"{name} holds the lone surrogate {surrogate}, which is no character")
    return text


def _wrong(name: str, wanted: str, value: object, hint: str = "") -> WrongTypeError:
    if _is_from_pyopencl(value, "Program"):
        hint = _ONLY_SOURCE
    elif "kargs.Program" in wanted and _described(value) == "kargs.Kernels":
        hint = "pass kernels.program"
    message = f"{name} must be {wanted}, not {_described(value)}"
    return WrongTypeError(f"{message}; {hint}" if hint else message)


def _described(value: object) -> str:
    package = _package_of(value)
    prefix = f"{package}." if package in ("kargs", "pyopencl", "numpy") else ""
    return "None" if value is None else prefix + type(value).__name__


def _package_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def _is_from_pyopencl(value: object, kind: str) -> bool:
    """A caller who has such an object has imported pyopencl, so kargs need not."""
    return isinstance(value, getattr(sys.modules.get("pyopencl"), kind, ()))


def _looks_like_source(text: str) -> bool:
    return "\n" in text or ("(" in text and "{" in text)
