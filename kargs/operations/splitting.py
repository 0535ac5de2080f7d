"""A request for a host file, split into one for each of its kernel strings. Runs in a worker."""

from collections.abc import Callable

from kargs import rules
from kargs.diagnostics import Diagnostic
from kargs.errors import KargsError
from kargs.frozen import Frozen, replace
from kargs.inputs.formats import BYTE_ORDER_MARK, host_language
from kargs.inputs.request import Failure, File, Request
from kargs.inputs.source import unquoted
from kargs.model import Program
from kargs.strings import device_code
from kargs.strings.search import Found, KernelString, find_strings

ReadSource = Callable[[Request], Program]


class Split(Frozen):
    requests: tuple[tuple[Request, Failure | None], ...]
    """Each with the reason, if it cannot be read."""
    files_read: tuple[str, ...] = ()


def split(read_source: ReadSource, request: Request) -> Split:
    """A file that turns out to be OpenCL source stays as it is, unless it is in `only_strings`."""
    request = replace(request, is_split=True)
    is_joined = len(request.files) > 1 or request.name is not None or request.joins_strings
    found: list[Found] = []
    for file in request.files:
        try:
            is_searched = host_language(file.path, file.data) and not _is_source(file)
            found.append(find_strings(file, request, is_joined) if is_searched else Found((), ()))
        except KargsError as error:
            return Split(((request, _failure(rules.UNREADABLE.finding(str(error), file.path))),))
    files_read = tuple(path for each in found for path in each.files_read)
    strings = [string for each in found for string in each.strings]
    unread = [each.source for each in strings if isinstance(each.source, Diagnostic)]
    if strings and not is_joined:
        # Only a file of which nothing is read fails, since only a whole file can be excluded.
        is_error = len(unread) == len(strings)
        return Split(tuple(_of_string(request, each, is_error) for each in strings), files_read)
    if unread:
        return Split(((request, _failure(replace(unread[0], severity="error"))),), files_read)
    files = tuple(
        _text_of(file, each, read_source, request)
        for file, each in zip(request.files, found, strict=True)
        if each.strings or file.path not in request.only_strings
    )
    return Split(((replace(request, files=files), None),) if files else (), files_read)


def _is_source(file: File) -> bool:
    if host_language(file.path, file.data) == "python":
        return False
    data = file.data.removeprefix(BYTE_ORDER_MARK)
    is_binary = b"\0" in data.rstrip(b"\0")  # Reading it as source names that fault.
    return is_binary or unquoted(data) != data or device_code.is_opencl_source(data)


def _of_string(
    request: Request, string: KernelString, is_error: bool
) -> tuple[Request, Failure | None]:
    if isinstance(string.source, File):
        return replace(request, files=(string.source,), string=string.name), None
    finding = replace(string.source, severity="error") if is_error else string.source
    return replace(request, files=(_empty(request.path),), string=string.name), _failure(finding)


def _text_of(file: File, found: Found, read_source: ReadSource, request: Request) -> File:
    """What Clang is given for a file that has at most one string."""
    for string in found.strings:
        if isinstance(string.source, File):
            return string.source
    if not found.files_read:
        return file
    language = host_language(file.path, file.data)
    if language == "python":
        return _empty(file.path)
    # A header of types, or of kernels that macros make, may serve both the host and the device.
    if device_code.is_host_code(file.data, language == "c++"):
        alone = replace(request, files=(file,), bodies=False)
        if read_source(alone).errors:
            return _empty(file.path)
    return file


def _empty(path: str) -> File:
    return File(path, b"\n")


def _failure(finding: Diagnostic) -> Failure:
    rule = rules.UNREAD_STRING if finding.rule == rules.UNREAD_STRING.name else rules.UNREADABLE
    return Failure(rule, finding.message, finding.hint, finding)
