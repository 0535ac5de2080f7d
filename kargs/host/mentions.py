"""Whether a host file may call OpenCL at all, from its text. Parsing it would take far longer."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from kargs.frozen import Frozen
from kargs.inputs.request import Request

_CALLS = ("CreateKernel", "SetKernelArg", "nqueueNDRangeKernel", "nqueueTask", "setArg")
_CPP_CLASSES = re.compile(rb"\bcl\s*::\s*(Kernel|make_kernel|compatibility)|namespace\s+cl\s*;")
_KHRONOS = re.compile(r"(^|[/\\])((cl|cl2|opencl)\.hpp|(CL|OpenCL)[/\\](cl(_\w+)?|opencl)\.h)$")
_INCLUDE = re.compile(rb'#[ \t]*include\w*[ \t]*(?:"([^"\r\n]+)"|<([^>\r\n]+)>|(\w))')
_CODE = re.compile(rb"^(?:#|[ \t]|.*\{).*\(.*", re.M)
_OPENCL_TYPES = re.compile(rb"cl(_mem|_program|::Buffer|::Program)\b")
_KERNEL = re.compile(rb"kernel\b[^;{}]{0,200}?\bvoid\s+(\w+)\s*\(")
_FORCED = "-include="
_PREFIXES = ("-I", "-isystem", "-iquote", "-idirafter")


class _Header(Frozen):
    has_calls: bool
    includes: tuple[str | None, ...] = ()
    code: bytes = b""
    """Its lines that may hold a call. A declaration at the margin is none."""
    path: str = ""
    kernels: frozenset[bytes] = frozenset()
    """The names of those that it seems to hold, in strings."""


def is_khronos_header(path: str) -> bool:
    return _KHRONOS.search(path) is not None


def mentions_opencl_call(text: bytes, wrappers: Iterable[str]) -> bool:
    words = (*_CALLS, *(name.rpartition("::")[2] for name in wrappers))
    if any(word.encode() in text for word in words):
        return True
    return b"Kernel" in text and _CPP_CLASSES.search(text) is not None


class Mentions:
    """Each header is read once in a run. Every `#if` counts as true."""

    def __init__(self, wrappers: Iterable[str]) -> None:
        self._wrappers = tuple(wrappers)
        self._header = cache(self._read_header)
        self._found = cache(_found)

    def may_call_opencl(self, request: Request, is_named: bool = False) -> bool:
        """A header that is missing may hold the calls, if the file is named or speaks of OpenCL."""
        text = request.files[0].data
        if mentions_opencl_call(text, self._wrappers) or b"cl_kernel" in text or b"\0" in text:
            return True
        if any(header.has_calls for header in self._headers(request)):
            return True
        folders = (os.path.dirname(request.path), *_folders(request.options))
        quoted = (os.fsdecode(name) for name, _, _ in _INCLUDE.findall(text) if name)
        lacks_header = any(not self._found(name, folders) for name in quoted)
        return lacks_header and (is_named or _OPENCL_TYPES.search(text) is not None)

    def may_call(self, functions: Collection[str], request: Request) -> bool:
        """Whether it names one of them, or has a header whose macros or functions do."""
        if not functions:
            return False
        names = re.compile(os.fsencode(rf"\b(?:{'|'.join(map(re.escape, functions))})\b"))
        text = request.files[0].data
        return bool(names.search(text)) or any(
            names.search(header.code) for header in self._headers(request)
        )

    def included_kernels(self, requests: Iterable[Request]) -> dict[str, str]:
        """The kernels in the files that these include, each with the path of its file."""
        headers = (header for request in requests for header in self._headers(request))
        return {name.decode(): each.path for each in headers for name in each.kernels}

    def _headers(self, request: Request) -> Iterator[_Header]:
        """Those that it includes from its own folder or from those of its options."""
        folders = tuple(_folders(request.options))
        waiting = [(os.path.dirname(request.path), n) for n in _includes(request.files[0].data)]
        waiting += [("", o.removeprefix(_FORCED)) for o in request.options if o.startswith(_FORCED)]
        seen = set()
        while waiting:
            folder, name = waiting.pop()
            if name is None:  # A macro names the header, so only Clang can find it.
                yield _Header(has_calls=True)
                continue
            for path in self._found(name, (folder, *folders)):
                if path not in seen and not is_khronos_header(path):
                    seen.add(path)
                    header = self._header(path)
                    yield header
                    waiting += [(os.path.dirname(path), each) for each in header.includes]

    def _read_header(self, path: str) -> _Header:
        try:
            with open(path, "rb") as file:
                text = file.read()
        except OSError:
            return _Header(has_calls=True)  # Clang will say what is wrong with it.
        has_calls = mentions_opencl_call(text, self._wrappers)
        code, kernels = b"\n".join(_CODE.findall(text)), frozenset(_KERNEL.findall(text))
        return _Header(has_calls, tuple(_includes(text)), code, path, kernels)


def _includes(text: bytes) -> list[str | None]:
    return [
        None if macro else os.fsdecode(quoted or angled)
        for quoted, angled, macro in _INCLUDE.findall(text)
    ]


def _folders(options: Iterable[str]) -> Iterator[str]:
    for option in options:
        for prefix in _PREFIXES:
            if option.startswith(prefix):
                yield option.removeprefix(prefix)


def _found(name: str, folders: tuple[str, ...]) -> list[str]:
    paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders)
    return [path for path in paths if os.path.isfile(path)]
