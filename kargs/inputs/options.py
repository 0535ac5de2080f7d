"""Build options: the one list of those allowed, wherever they come from.

Only what passes `validate` reaches libclang, so no option can load a plugin or write a file.
"""

import os
import re
from collections.abc import Iterable, Iterator

from kargs.errors import UsageError
from kargs.text import did_you_mean

# Each language has the version of OpenCL C that it is, or that it builds on.
LANGUAGES = {
    "CL1.0": 100, "CL1.1": 110, "CL1.2": 120, "CL2.0": 200, "CL3.0": 300,
    "CLC++1.0": 200, "CLC++2021": 300,
}  # fmt: skip
_LANGUAGE_ALIASES = {"CL": "CL1.0", "CLC++": "CLC++1.0"}

# Each takes a value, joined to it or as the next word. Validated, it is always joined.
WITH_VALUE = {
    "-D": "-D", "-U": "-U", "-I": "-I", "-isystem": "-isystem", "-include": "-include=",
    "--target": "--target=", "-target": "--target=", "-triple": "--target=",
    "-target-cpu": "-mcpu=", "-x": "-x",
}  # fmt: skip
PATH_PREFIXES = ("-I", "-isystem", "-include=")
_CLANG_FLAGS = (
    "-w",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-opt-disable",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
)
# These are in the specification, but change no parse, and Clang would refuse them or warn.
_DRIVER_FLAGS = ("-g", "-cl-denorms-are-zero", "-cl-no-subgroup-ifp")
# These stand on Clang's command lines, and ask for nothing that kargs does not do already.
_IMPLIED = (
    "-cc1", "-xcl", "-S", "-c", "-emit-llvm", "-nogpulib", "-finclude-default-header",
    "-fdeclare-opencl-builtins", "-fno-discard-value-names", "-disable-llvm-passes",
    "-disable-llvm-optzns", "-disable-O0-optnone", "-emit-llvm-bc", "-fsyntax-only", "-nostdlib",
    "-fno-builtin", "-fconvergent-functions", "-gline-tables-only",
)  # fmt: skip
_ONLY_FOR_BODIES = ("-ffp-contract=", "-debug-info-kind=", "-dwarf-version=")
_JOINED = (
    r"(-[DU][^\W\d]|-I.|-isystem.|-include=.).*|-W[\w+=-]+|-O[0-3szg]"
    r"|(--target|-mcpu)=[\w.-]+|-cl-ext=[+-]\w+(,[+-]\w+)*"
)
_QUOTED = r"\"[^\"]*\"|'[^']*'"
# These steer only a vendor's code generation, so passing over them changes no answer. The first
# ones take the next word as their value.
VENDOR_WITH_VALUE = (
    "-mllvm",
    "-igc_opts",
    "-cl-nv-arch",
    "-cl-nv-maxrregcount",
    "-cl-nv-opt-level",
)
_VENDOR = (
    r"-O[45]?|-save-temps(-all)?(=.*)?|-(mllvm|igc_opts) .*|-W[bf],.+|-legacy|-profiling|-gline-.+"
    r"|-(cl|nv|qcom|ze|amd|intel|vc|auto-vectorize|auto-prefetch|dump-opt)-(?!std=|ext=).+"
    r"|-f(no-)?(bin-|sc-|kernel-|inline|unroll-|alias|use-native|fp-contract|register-alloc).*"
    r"|-m(no-)?(wavefrontsize|cumode|code-object-|unsafe-fp-atomics|sse|avx).*"
)


def split(options: str | Iterable[str]) -> tuple[str, ...]:
    """Validate a host program's option string or list, which may hold vendor flags."""
    words = _shell_words(options) if isinstance(options, str) else _list_words(options)
    return validate(words, vendor=True)


def validate(words: Iterable[str], vendor: bool = False) -> tuple[str, ...]:
    """Return each option as one word, in one spelling, or raise `UsageError`."""
    joined = _joined(word for word in words if word != "-Xclang")
    kept = (each for each in joined if not (each in _IMPLIED or each.startswith(_ONLY_FOR_BODIES)))
    return tuple(_known(option, vendor) for option in kept)


def is_vendor_flag(option: str) -> bool:
    if option[1] in "DIU" or option in _CLANG_FLAGS or option in _DRIVER_FLAGS:
        return False
    return re.fullmatch(_VENDOR, option) is not None


def last_value(options: Iterable[str], prefix: str) -> str | None:
    """The value of the last option that starts with `prefix`, which is the one that counts."""
    values = [option.removeprefix(prefix) for option in options if option.startswith(prefix)]
    return values[-1] if values else None


def asks_for_warnings(options: Iterable[str]) -> bool:
    """Whether an option turns a warning on."""
    return any(re.match(r"-W(?!no-|error$)", option) for option in options)


def clang_arguments(options: Iterable[str]) -> Iterator[str]:
    for option in options:
        if option.startswith("-cl-ext="):  # Clang's driver would drop it beside -cl-std=.
            yield from ("-Xclang", option)
        elif option.startswith("-include="):  # Clang's driver would load a .pch beside the file.
            yield from ("-Xclang", "-include", "-Xclang", option.removeprefix("-include="))
        elif option.startswith("-mcpu="):  # Clang's driver has no one spelling for all targets.
            yield from ("-Xclang", "-target-cpu", "-Xclang", option.removeprefix("-mcpu="))
        elif option not in _DRIVER_FLAGS:
            yield option


def _shell_words(text: str) -> list[str]:
    import shlex

    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        words.escape = ""  # A backslash there is part of a path.
    try:
        return list(words)
    except ValueError as error:
        raise UsageError(f"cannot split the build options: {str(error).lower()}") from None


def _list_words(items: Iterable[str]) -> Iterator[str]:
    """An item is one word, as `-DT=unsigned int` is, unless it plainly holds several.

    pyopencl joins a list with spaces, so its users write `-I dir` and `-DN=4 -DM=2` as one item.
    """
    previous = ""
    for item in items:
        if not item.strip() and previous not in WITH_VALUE:
            continue
        first, *later = re.sub(_QUOTED, '""', item).split() or [""]
        if later and (
            first in (*WITH_VALUE, *VENDOR_WITH_VALUE) or any(map(_starts_an_option, later))
        ):
            words = _shell_words(item)
        elif previous == "-I" or first.startswith("-I"):  # A driver needs such a path quoted.
            words = [re.sub(r'^(-I)?"(.*)"$', r"\1\2", item.strip())]
        else:
            words = [item.strip()]
        yield from words
        previous = words[-1]


def _starts_an_option(word: str) -> bool:
    """Only a known option counts, so that `-DX=a -b` stays one macro."""
    is_flag = word in (*WITH_VALUE, *_CLANG_FLAGS, *_DRIVER_FLAGS)
    return is_flag or bool(re.fullmatch(rf"-cl-.*|{_JOINED}|{_VENDOR}", word))


def _joined(words: Iterator[str]) -> Iterator[str]:
    for word in words:
        if word.startswith("-triple="):
            yield word.replace("-triple", "--target", 1)
        elif word in VENDOR_WITH_VALUE:
            yield f"{word} {next(words, '')}"
        elif word not in WITH_VALUE:
            yield word
        elif value := next(words, ""):
            yield WITH_VALUE[word] + value
        else:
            raise UsageError(f"build option '{word}' needs a value")


def _is_misspelt(option: str) -> bool:
    """Whether it is a slip for an option of the specification, and so no vendor's."""
    from difflib import get_close_matches

    if re.match(r"-cl-(nv|intel|amd|arm|qcom|img|viv|pocl|poly)-", option):
        return False
    return bool(get_close_matches(option, (*_CLANG_FLAGS, *_DRIVER_FLAGS), cutoff=0.85))


def _known(option: str, vendor: bool) -> str:
    if "\0" in option:  # Clang would stop reading there.
        raise UsageError(f"build option '{option}' holds a NUL character")
    if option.startswith(("-cl-std=", "-std=cl", "-std=CL")):
        language = option.partition("=")[2].upper()
        language = _LANGUAGE_ALIASES.get(language, language)
        if language not in LANGUAGES:
            raise UsageError(f"unknown language in '{option}'; use {', '.join(LANGUAGES)}")
        return f"-cl-std={language}"
    if option in _CLANG_FLAGS or option in _DRIVER_FLAGS or re.fullmatch(_JOINED, option):
        return option
    if re.fullmatch(_VENDOR, option) and not _is_misspelt(option):
        if vendor:
            return option
        raise UsageError(f"'{option}' is a vendor's option; inside --options it is passed over")
    if option.startswith(("-D", "-U")):
        raise UsageError(f"build option '{option}' needs a macro name, on one line")
    if option.startswith("-x"):
        raise UsageError(f"'{option}' is not taken; for C++, use -cl-std=CLC++2021")
    if option.startswith("-cl-ext="):
        raise UsageError(f"'{option}' needs a list of +name or -name, as in -cl-ext=-all,+name")
    raise UsageError(f"unknown build option '{option}'{did_you_mean(option, _CLANG_FLAGS)}")
