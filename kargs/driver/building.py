"""What a driver is given for a request."""

import os
import re
from typing import TYPE_CHECKING

from kargs.driver.session import Driver
from kargs.errors import BuildError
from kargs.model import Diagnostic, Program
from kargs.prepare import under_headers
from kargs.read import kind_of
from kargs.request import Request
from kargs.source import join

if TYPE_CHECKING:
    from kargs.driver.opencl import Built, Session

# These describe a device to Clang, and here the device speaks for itself.
DEVICE_OPTIONS = ("-cl-ext=", "--target=")
_PLAIN = r"[^\s\"'\\]+"  # drivers split an option string each in its own way


def on_device(request: Request, driver: Driver) -> Request:
    """Raises `BuildError` for a compiled module or a manifest."""
    for file in request.files:
        if kind_of(file) != "source":
            message = "it is not source, which is all that a driver is given"
            raise BuildError([Diagnostic("error", "unreadable", message, file.path)])
    options = tuple(each for each in request.options if not each.startswith(DEVICE_OPTIONS))
    return request._replace(options=options, device=driver.device)


def same_language(program: Program) -> tuple[str, ...]:
    """The version that we read, for the driver: PoCL's default is not the specification's."""
    return (
        () if program.build.language in (None, "CL1.0") else (f"-cl-std={program.build.language}",)
    )


def build(session: "Session", request: Request, *extra: str) -> "Built":
    """Raises `DriverError`. Options that `clBuildProgram` does not have become directives."""
    request = under_headers(request)
    source, words, macros, includes = join(request.files), [], [], []
    # Clang looks for a header beside the file first, but a driver has no file.
    beside = [f"-I{os.path.dirname(source.paths[0]) or '.'}"] if b"include" in source.text else []
    for option in (*beside, *request.options, *extra):
        value = option[2:]
        if option.startswith("-include="):
            path = option.removeprefix("-include=")
            includes.append(f'#include "{os.path.abspath(path) if os.path.exists(path) else path}"')
        elif option.startswith("-I"):
            folder = os.path.abspath(value)  # a driver's compiler may work in another folder
            words.append(f"-I{folder}" if re.fullmatch(_PLAIN, folder) else f'-I "{folder}"')
        elif option.startswith("-U"):
            macros.append(f"#undef {value}")
        elif option.startswith("-D") and (macros or not re.fullmatch(_PLAIN, value)):
            name, equals, body = value.partition("=")
            macros.append(f"#define {name} {body if equals else 1}")
        elif option.startswith("-cl-std="):  # to Clang the last counts
            words = [*(word for word in words if not word.startswith("-cl-std=")), option]
        elif option == "-Werror" or not option.startswith(("-W", *DEVICE_OPTIONS)):
            words.append(option)
    lines = source.text.splitlines(keepends=True)
    for path, first in reversed(list(zip(source.paths, source.first_lines, strict=True))):
        name = re.sub(r'["\\\x00-\x1f\x7f-\U0010ffff]', "_", path)
        lines.insert(first - 1, f'#line 1 "{name}"\n'.encode())  # for the driver's log
    directives = os.fsencode("".join(f"{line}\n" for line in macros + includes))
    return session.build(directives + b"".join(lines), os.fsencode(" ".join(words)))
