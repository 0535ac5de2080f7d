"""The kernel strings of a host file, each with its name and its positions. Runs in a worker."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from kargs import rules
from kargs.diagnostics import Diagnostic
from kargs.errors import KargsError
from kargs.frozen import Frozen
from kargs.inputs import formats
from kargs.inputs.files import MIB, File
from kargs.inputs.request import Request
from kargs.strings import recognition
from kargs.strings.flow import WholeString, whole_strings
from kargs.strings.host_files import HostFiles
from kargs.strings.parts import Assumption, Hole, Part, Piece, stripped, text_of
from kargs.strings.statements import Statement

_RECORD_HINT = "`kargs record -o FOLDER -- COMMAND` keeps the source as the program builds it"
_LONE_DIRECTIVE = re.compile(rb"#(?:ifn?def|if|elif|else|endif|define|undef|pragma)\b[^\r\n]*")


class KernelString(Frozen):
    name: str
    """No other string of its file has it."""
    source: File | Diagnostic
    """Its text under the host file's path, or why only a run would give that."""


class Found(Frozen):
    strings: tuple[KernelString, ...]
    files_read: tuple[str, ...]
    """The host file and its headers."""


def find_strings(file: File, request: Request, join: bool = False) -> Found:
    """In the order of the file, or with `join` as one. Raises `KargsError`."""
    host_files = HostFiles()
    try:
        statements = _statements(file, request.options, host_files)
        candidates = whole_strings(statements, request.limits.size_mib * MIB)
    except RecursionError:
        raise KargsError("its expressions are nested too deeply") from None
    judged = _distinct(filter(None, map(_judged, candidates)))
    if join and judged and not any(each.problem for each in judged):
        parts = [part for each in judged for part in (*each.parts, Piece(b"\n", each.offset))]
        judged = [_Judged(tuple(parts), judged[0].variable, judged[0].kernel, 0, None)]
    strings = (
        KernelString(name, _source(file.path, name, each, host_files))
        for name, each in zip(_names(judged), judged, strict=True)
    )
    return Found(tuple(strings), host_files.paths)


def _statements(file: File, options: tuple[str, ...], host_files: HostFiles) -> list[Statement]:
    if formats.host_language(file.path, file.data) != "python":
        from kargs.strings import c_statements

        return c_statements.read_statements(file, options, host_files)
    if not formats.may_hold_kernels(file.data) and b"\0" not in file.data:
        host_files.add(file.path, file.data)
        return []
    from kargs.strings import python

    return python.read_statements(file, host_files)


class _Judged(Frozen):
    parts: tuple[Part, ...]
    variable: str | None
    kernel: str | None
    """The name of its first kernel."""
    offset: int
    """Of the piece in which its first kernel starts."""
    problem: str | None


def _judged(string: WholeString) -> _Judged | None:
    parts = tuple(_with_directives_on_own_lines(string.parts))
    if _has_nul(parts):
        parts = tuple(stripped(parts, left=False, right=True, characters=b"\0\n "))
    text = text_of(parts)
    kernels = recognition.kernels_in(text, string.is_built)
    if kernels is None:
        return None
    holes = [part for part in parts if isinstance(part, Hole)]
    problem = min(holes, key=lambda hole: hole.is_vague).reason if holes else None
    if not problem and _has_nul(parts):
        problem = "it has a NUL in the middle, where it may or may not be meant to end"
    if not (problem or string.is_built) and (placeholder := recognition.placeholder_in(text)):
        problem = f"it is a template, with the placeholder '{placeholder}'"
    if not (problem or kernels.is_whole):
        problem = "it is only the start of a program"
    offset = _offset_of_piece(parts, kernels.offset)
    return _Judged(parts, string.variable, kernels.first_name, offset, problem)


def _has_nul(parts: Sequence[Part]) -> bool:
    return any(isinstance(part, Piece) and b"\0" in part.text for part in parts)


def _with_directives_on_own_lines(parts: Sequence[Part]) -> Iterator[Part]:
    """A stringifying macro cannot hold a directive, so some hosts put `"#endif"` between two uses.

    It is then in the middle of a line, where it cannot compile until the host gives it its own.
    """
    for index, part in enumerate(parts):
        if (
            isinstance(part, Piece)
            and _LONE_DIRECTIVE.fullmatch(part.text)
            and text_of(parts[max(index - 1, 0) : index]) == b" "
            and text_of(parts[index + 1 : index + 2]) in (b" ", b"")
        ):
            end = part.offset + len(part.text)
            yield from (Piece(b"\n", part.offset), part, Piece(b"\n", end))
        else:
            yield part


def _offset_of_piece(parts: Sequence[Part], position: int) -> int:
    for part in parts:
        position -= len(text_of([part]))
        if position < 0 and isinstance(part, Piece):
            return part.offset
    return 0


def _distinct(strings: Iterator[_Judged]) -> list[_Judged]:
    """A macro makes its string anew at each use, and a template may be filled in many times."""
    first: dict[object, _Judged] = {}
    for each in strings:
        first.setdefault((each.offset, None if each.problem else text_of(each.parts)), each)
    return sorted(first.values(), key=lambda each: each.offset)


def _names(strings: Sequence[_Judged]) -> Iterator[str]:
    """Its variable's, or else its first kernel's. Unlike a line's number, these survive edits."""
    variables = Counter(each.variable for each in strings)
    taken: Counter[str] = Counter()
    for each in strings:
        is_telling = variables[each.variable] == 1
        name = (is_telling and each.variable) or each.kernel or each.variable or "string"
        taken[name] += 1
        yield name if taken[name] == 1 else f"{name}-{taken[name]}"


def _source(path: str, name: str, string: _Judged, host_files: HostFiles) -> File | Diagnostic:
    if string.problem:
        message = f"the kernel string '{name}' was not read: {string.problem}"
        unread = rules.UNREAD_STRING.finding(message, hint=_RECORD_HINT)
        return host_files.placed(unread, string.offset)
    assumed = rules.HOST_BRANCH.finding(
        f"this chooses text of the kernel string '{name}', and only one branch was read",
        hint="if the host is built with other macros, pass them with -D",
    )
    choices = dict.fromkeys(part.offset for part in string.parts if isinstance(part, Assumption))
    notes = tuple(host_files.placed(assumed, offset) for offset in choices)
    pieces = [part for part in string.parts if isinstance(part, Piece)]
    return File(path, text_of(pieces), host_files.origin(pieces, notes))
