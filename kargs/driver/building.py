"""What a driver is given for a request."""

import os
import re
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from kargs.driver.description import Driver
from kargs.driver.rules import SKIPPED
from kargs.errors import BuildError, UsageError
from kargs.frozen import replace
from kargs.inputs.files import read_file
from kargs.inputs.prepare import under_headers
from kargs.inputs.request import Request
from kargs.inputs.source import join
from kargs.model import Program
from kargs.rules import UNREADABLE

if TYPE_CHECKING:
    from kargs.driver.opencl import Built, Session

# These describe a device to Clang, and here the device speaks for itself.
DEVICE_OPTIONS = ("-cl-ext=", "--target=")
# Each driver splits an option string in its own way, so only such text is safe in one.
_PLAIN = r"[^\s\"'\\]+"


def on_device(request: Request, driver: Driver) -> Request:
    """Raises `BuildError` for a compiled module or a manifest."""
    for file in request.files:
        if not file.is_source:
            message = "it is not source, which is all that a driver is given"
            # A module that the settings name came with its folder, and is no mistake.
            rule = SKIPPED if request.name else UNREADABLE
            raise BuildError([rule.finding(message, file.path)])
    options = tuple(each for each in request.options if not each.startswith(DEVICE_OPTIONS))
    return replace(request, options=options, device=driver.device)


def same_language(program: Program) -> tuple[str, ...]:
    """The version that we read, for the driver: PoCL's default is not the specification's."""
    language = program.build.language
    return () if language in (None, "CL1.0") else (f"-cl-std={language}",)


def build(session: "Session", request: Request, *extra: str) -> "Built":
    """Raises `DriverError`."""
    with ExitStack() as cleanup:
        requests = [request, *linked_requests(request)]
        units = [_text_and_options(session, each, extra, cleanup) for each in requests]
        if any(b"include" in text for text, _ in units):
            # PoCL searches the working folder first, and could find other headers than Clang.
            empty_folder = cleanup.enter_context(TemporaryDirectory(prefix="kargs-"))
            cleanup.callback(os.chdir, os.getcwd())
            os.chdir(empty_folder)
        return session.link(units) if request.linked_with else session.build(*units[0])


def linked_requests(request: Request) -> list[Request]:
    """Raises `BuildError` if a file cannot be read."""
    requests = []
    for each in request.linked_with or ():
        try:
            file = read_file(each.path, request.limits)
        except UsageError as error:
            raise BuildError([UNREADABLE.finding(str(error), request.path)]) from None
        requests.append(replace(request, files=(file,), options=each.options, linked_with=None))
    return requests


def _text_and_options(
    session: "Session", request: Request, extra: tuple[str, ...], links: ExitStack
) -> tuple[bytes, bytes]:
    request = under_headers(request)
    text = join(request.files, request.skipped_includes).text
    # Clang looks for a header beside the file first, but a driver has no file.
    beside = [f"-I{os.path.dirname(file.path)}" for file in request.files[:1] if b"include" in text]
    words, directives = _translated([*beside, *request.options, *extra])
    session.note_options(words)
    if directives:
        text = os.fsencode("\n".join([*directives, "#line 1\n"])) + text
    words = [search_option(w[2:], links) if w.startswith("-I") else w for w in words]
    return text, os.fsencode(" ".join(words))


def _translated(options: list[str]) -> tuple[list[str], list[str]]:
    """The options that `clBuildProgram` has, and directives that do the work of the others."""
    words: list[str] = []
    macros, includes, system_folders = [], [], []
    for option in options:
        value = option[2:]
        if option.startswith("-include="):
            path = option.removeprefix("-include=")
            includes.append(f'#include "{os.path.abspath(path) if os.path.exists(path) else path}"')
        elif option.startswith("-isystem"):
            system_folders.append(f"-I{option.removeprefix('-isystem')}")
        elif option.startswith("-U"):
            macros.append(f"#undef {value}")
        elif option.startswith("-D") and (macros or not re.fullmatch(_PLAIN, value)):
            name, equals, body = value.partition("=")
            macros += [
                f"#undef {name.partition('(')[0]}",
                f"#define {name} {body if equals else 1}",
            ]
        elif option.startswith("-cl-std="):  # To Clang, only the last one counts.
            words = [*(word for word in words if not word.startswith("-cl-std=")), option]
        elif option == "-Werror" or not option.startswith(("-W", "-mcpu=", *DEVICE_OPTIONS)):
            words.append(option)
    return words + system_folders, macros + includes


def search_option(folder: str, links: ExitStack) -> str:
    folder = os.path.abspath(folder)  # A driver's compiler may work in another folder.
    if re.fullmatch(_PLAIN, folder):
        return f"-I{folder}"
    if os.name == "nt":
        return f'-I "{folder}"'
    # PoCL takes no quoting of a space, so the folder gets a second name.
    link = os.path.join(links.enter_context(TemporaryDirectory(prefix="kargs-")), "include")
    os.symlink(folder, link)
    return f"-I{link}"
