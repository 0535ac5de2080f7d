"""The options with which host files are parsed: the one list of those allowed.

A compiler's command line holds much that a parse does not need. Only what bears on the meaning of
the code is kept, so no option that reaches libclang can load a plugin or write a file.
"""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping

from kargs.errors import UsageError

Database = Mapping[str, list[tuple[str, ...]]]
SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++")
_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
# NUL, and the surrogates that stand for no byte.
_NOT_TEXT = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
# Each takes a value, joined to it or as the next word. Validated, it is always joined.
_FOLDERS = {
    "-I": "-I", "-isystem": "-isystem", "-iquote": "-iquote", "-idirafter": "-idirafter",
    "-F": "-F", "-isysroot": "-isysroot", "--sysroot": "--sysroot=",
}  # fmt: skip
_WITH_VALUE = {
    **_FOLDERS, "-D": "-D", "-U": "-U", "-x": "-x", "-include": "-include=",
    "-target": "--target=", "--target": "--target=",
}  # fmt: skip
_KEPT = re.compile(
    r"-[DU][^\W\d].*|(-I|-F|-isystem|-iquote|-idirafter|-isysroot|--sysroot=|-include=).+"
    r"|-x(c|c\+\+)|--?std=[\w+:]+|-stdlib=lib(std)?c\+\+|--target=[\w.-]+|-ansi|-pthread"
    r"|-nostdinc(\+\+)?|-m(32|64)|-march=[\w.+-]+|-m(no-)?(sse|ssse|avx|fma|f16c|bmi|aes)[\w.-]*"
    r"|-m(no-)?(popcnt|pclmul|sha|xop|ms-bitfields)|-fpack-struct(=\d+)?"
    r"|-f(no-)?(exceptions|rtti|short-enums|short-wchar|(un)?signed-char|ms-extensions|char8_t"
    r"|ms-compatibility|declspec|gnu89-inline|blocks)"
)
_PASSED_OVER = re.compile(
    r"-(W|O|g|l|L|m|f(?!plugin|pass-plugin)).*|-(c|w|pipe|pedantic.*|MM?D|MP)"
)
# In a compilation database, the word after one of these is no option of the compiler's.
_DROPPED_WITH_VALUE = ("-o", "-MF", "-MT", "-MQ", "-include-pch", "-mllvm", "-arch", "-Xlinker")
_MSVC = {"/I": "-I", "/D": "-D", "/U": "-U", "/FI": "-include=", "-external:I": "-isystem"}
# Clang refuses these by default, though GCC and older compilers only warn.
_LENIENT = (
    "-Wno-everything", "-fno-spell-checking", "-fno-implicit-modules", "-fno-modules",
    "--no-default-config",
)  # fmt: skip


def validate(options: str | Iterable[str], folder: str = "") -> tuple[str, ...]:
    """A user's options, each as one word, with paths from `folder`. Raises `UsageError`."""
    kept = []
    for option in _joined(_words(options)):
        if _KEPT.fullmatch(option):
            kept.append(_rooted(option, folder))
        elif not _PASSED_OVER.fullmatch(option):
            raise UsageError(f"'{option}' is not an option with which host code can be read")
    return tuple(kept)


def clang_arguments(options: Iterable[str]) -> Iterator[str]:
    yield from _LENIENT
    for option in options:
        if option.startswith("-include="):  # The driver would load a .pch found beside it.
            yield from ("-Xclang", "-include", "-Xclang", option.removeprefix("-include="))
        else:
            yield option


def for_file(path: str, options: Iterable[str]) -> tuple[str, ...]:
    """One list serves C and C++ files, so a standard for the other language is left out."""
    options = tuple(options)
    forced = [each for each in options if each.startswith("-x")]
    is_cpp = forced[-1] == "-xc++" if forced else not path.endswith(".c")
    kept = [n for n in options if not re.match("--?std=", n) or ("++" in n) == is_cpp]
    variables = ("CPATH", "CPLUS_INCLUDE_PATH" if is_cpp else "C_INCLUDE_PATH")
    folders = [each for name in variables for each in os.environ.get(name, "").split(os.pathsep)]
    return ("-xc++" if is_cpp else "-xc", *kept, *(f"-isystem{each}" for each in folders if each))


def read_database(build_folder: str) -> Database:
    """The options of each file's different builds in compile_commands.json, by its real path."""
    path = build_folder
    if not os.path.isfile(path):
        path = os.path.join(build_folder, "compile_commands.json")
    found: dict[str, list[tuple[str, ...]]] = {}
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            entries = json.load(file)
    except OSError as error:
        cure = "; CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and bear for make"
        cure = cure if isinstance(error, FileNotFoundError) else ""
        raise UsageError(f"cannot read {path}: {error.strerror}{cure}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is not a compilation database, which is JSON in UTF-8: {error}"
        ) from None
    if not isinstance(entries, list):
        raise UsageError(f"{path} is not a compilation database: it must be a list of entries")
    for number, entry in enumerate(entries, 1):
        try:
            directory, source, command = _fields(entry)
            folder = os.path.join(os.path.dirname(path), directory)
            if source.lower().endswith(SUFFIXES) or "-x" in command:
                source = os.path.realpath(os.path.join(folder, source))
                builds, options = found.setdefault(source, []), _from_command(command, folder)
                if options not in builds:
                    builds.append(options)
        except OSError as error:
            why = f"cannot read {error.filename}: {error.strerror}"
            raise UsageError(f"{path}: entry {number}: {why}") from None
        except (UsageError, ValueError) as error:
            raise UsageError(f"{path}: entry {number}: {error}") from None
    return found


def _fields(entry: object) -> tuple[str, str, list[str]]:
    match entry:
        case {"directory": str(directory), "file": str(source), **rest}:
            command = rest.get("arguments") or rest.get("command")
            if isinstance(command, str | list) and (words := _words(command)):
                return directory, source, words
    raise UsageError("it needs a 'directory', a 'file', and a 'command' or 'arguments'")


def _from_command(command: list[str], folder: str) -> tuple[str, ...]:
    words: list[str] = []
    if len(command) > 1 and os.path.basename(command[0]) in _LAUNCHERS:
        command = command[1:]
    is_msvc = os.path.basename(command[0]).lower().removesuffix(".exe") in ("cl", "clang-cl")
    for word in command[1:]:
        if word.startswith("@"):
            with open(os.path.join(folder, word[1:]), errors="surrogateescape") as file:
                words += _words(file.read())
        elif word.startswith("-Wp,"):
            words += word.split(",")[1:]
        elif word != "-Xclang":  # CMake passes `-include` of a precompiled header that way.
            words.append(_as_gcc_spells(word) if is_msvc else word)
    language = ["-xc++"] if "++" in os.path.basename(command[0]) else []
    kept = filter(_KEPT.fullmatch, _joined(words, _DROPPED_WITH_VALUE))
    return (*language, *(_rooted(option, folder) for option in kept))


def _words(command: str | Iterable[str]) -> list[str]:
    try:
        if isinstance(command, str):  # On Windows a backslash is part of a path.
            command = shlex.split(command.replace("\\", "/") if os.name == "nt" else command)
    except ValueError as error:
        raise UsageError(f"cannot split the host options: {str(error).lower()}") from None
    words = list(command)
    for word in words:
        if not isinstance(word, str) or _NOT_TEXT.search(word):
            raise UsageError(f"the host option {word!r} is not text")
    return words


def _as_gcc_spells(word: str) -> str:
    for prefix, spelling in _MSVC.items():
        if word.startswith(prefix):
            return spelling + word.removeprefix(prefix)
    return re.sub(r"^[-/]std:(c\+*\d+)$", r"-std=\1", word)


def _joined(given: Iterable[str], dropped: tuple[str, ...] = ()) -> Iterator[str]:
    words = iter(given)
    for word in words:
        if word in dropped:
            next(words, None)
        elif word not in _WITH_VALUE:
            yield word
        elif value := next(words, ""):
            yield _WITH_VALUE[word] + value
        else:
            raise UsageError(f"the host option '{word}' needs a value")


def _rooted(option: str, folder: str) -> str:
    for prefix in (*_FOLDERS.values(), "-include=") if folder else ():
        if option.startswith(prefix):
            path = os.path.join(folder, option.removeprefix(prefix))
            # A forced include that is not there is searched for like any other.
            return prefix + path if prefix != "-include=" or os.path.exists(path) else option
    return option
