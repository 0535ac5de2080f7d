"""The string that a host gave its driver, as build options that settings can hold."""

import re
from collections.abc import Iterator

from kargs.errors import UsageError
from kargs.frozen import Frozen
from kargs.inputs import options as build_options

# Drivers are no shells. Double quotes hold a word together, and a backslash is an ordinary
# character. Single quotes stay, as in -DLETTER='a', unless they can only be meant to hold a word.
_QUOTED = r"""\\(")|"((?:\\"|[^"])*)"|('(?:\s|[^'\s]*)')|'([^']*)'"""
_WORD = rf"(?:{_QUOTED}|\S)+"
_NEAREST_KNOWN = {"-iquote": "-I", "-idirafter": "-isystem"}
_WITH_VALUE = (*build_options.WITH_VALUE, *build_options.VENDOR_WITH_VALUE)
_ABSOLUTE_PATH = r"(?:^|(?<=[ =,@:'])|(?<=^-\w))/[^']*"


class Options(Frozen):
    search_folders: tuple[str, ...]
    forced_includes: tuple[str, ...]
    others: tuple[str, ...]
    unknown: tuple[str, ...]
    """What kargs would refuse."""


def split_options(text: str) -> Options:
    known: list[str] = []
    unknown = []
    for words in _options(text):
        try:
            known += map(_for_settings, build_options.validate(words, vendor=True))
        except UsageError:
            unknown.append(_without_path(" ".join(words).strip()))

    def values(prefix: str) -> tuple[str, ...]:
        return tuple(each.removeprefix(prefix) for each in known if each.startswith(prefix))

    others = tuple(each for each in known if not each.startswith(build_options.PATH_PREFIXES))
    return Options(values("-I") + values("-isystem"), values("-include="), others, tuple(unknown))


def _options(text: str) -> Iterator[list[str]]:
    """Each option as a list, with its value if that is a word of its own."""
    words = (re.sub(_QUOTED, _unquote, found[0]) for found in re.finditer(_WORD, text))
    for word in filter(None, words):
        word = re.sub("^-(iquote|idirafter)", lambda found: _NEAREST_KNOWN[found[0]], word)
        yield [word, next(words, "")] if word in _WITH_VALUE else [word]


def _for_settings(option: str) -> str:
    """Raises `UsageError` if settings would split it, or take the next option for its value."""
    if option.startswith(build_options.PATH_PREFIXES):
        return option  # The copy's path takes its place.
    if build_options.is_vendor_flag(option):
        option = _without_path(option)
    if build_options.split([option, "-w"])[1:] != ("-w",):
        raise UsageError(f"settings cannot hold '{option}'")
    return option


def _without_path(option: str) -> str:
    """A path such as that of `-save-temps=` belongs to one machine, and often to one run."""
    return re.sub(_ABSOLUTE_PATH, "PATH", option)


def _unquote(found: re.Match[str]) -> str:
    return "".join(filter(None, found.groups())).replace('\\"', '"')
