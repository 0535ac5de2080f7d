"""The `[config]` section, and the program that it is for. Every command reads this much."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from kargs.errors import BuildError, UsageError
from kargs.inputs.files import File, Limits, read_file
from kargs.inputs.formats import is_program_test
from kargs.inputs.piglit.lines import SOURCE_SECTION, Line, read_lines
from kargs.rules import PIGLIT_HEADER
from kargs.text import did_you_mean

Sizes = tuple[int, int, int]
Readers = Mapping[str, Callable[[str], Any]]


class Config(NamedTuple):
    """The keys are piglit's. A version is ten times OpenCL C's: 12 is 1.2."""

    lines: Mapping[str, Line]
    """Where each key was set; `[config]` for the section itself."""
    name: str | None = None
    clc_version_min: int = 0
    clc_version_max: int = 0
    """0 sets no bound."""
    platform_regex: str | None = None
    device_regex: str | None = None
    require_platform_extensions: tuple[str, ...] = ()
    require_device_extensions: tuple[str, ...] = ()
    need_image_support: bool = False
    program_source_file: str | None = None
    build_options: str | None = None
    """As written: not yet held to the allowed options."""
    expect_build_fail: bool = False
    # The rest are what each test starts from.
    kernel_name: str | None = None
    expect_test_fail: bool = False
    dimensions: int = 1
    global_size: Sizes = (1, 1, 1)
    local_size: Sizes | None = (1, 1, 1)
    global_offset: Sizes | None = None

    def clc_version(self, newest: int) -> int | None:
        """What piglit builds as, given a device's OpenCL C version. None if it skips the file."""
        version = min(newest, self.clc_version_max or newest)
        return version if version >= self.clc_version_min else None


def integer(word: str) -> int:
    """As C's `strtoll` reads it, so a leading 0 means octal."""
    digits = word.lstrip("+-")
    try:
        if word.isascii() and "_" not in word:
            base = 10 if digits[:1] != "0" else 16 if digits[1:2] in ("x", "X") else 8
            if abs(number := int(word, base)) < 1 << 64:
                return number
    except ValueError:
        pass
    raise ValueError(f"'{word}' is not an integer of at most 64 bits")


def count(word: str) -> int:
    if (number := integer(word)) < 0:
        raise ValueError(f"'{word}' cannot be negative")
    return number


def boolean(word: str) -> bool:
    if word not in ("true", "false", "1", "0"):
        raise ValueError(f"'{word}' is neither true nor false")
    return word in ("true", "1")


def is_null(word: str) -> bool:
    return word in ("NULL", "null")


def _text(value: str) -> str | None:
    return value or None


@lru_cache(maxsize=256)  # Most tests have the same few.
def _sizes(value: str) -> tuple[int, ...]:
    if len(words := value.split()) != 3:
        raise ValueError("three numbers are needed, whatever the dimensions, as in '64 0 0'")
    return tuple(map(count, words))


TEST_KEYS: Readers = {
    "name": _text,
    "kernel_name": lambda value: None if is_null(value) else _text(value),
    "expect_test_fail": boolean,
    "dimensions": count,
    "global_size": _sizes,
    "local_size": lambda value: None if is_null(value) else _sizes(value),
    "global_offset": lambda value: None if is_null(value) else _sizes(value),
}
_CONFIG_KEYS: Readers = {
    **TEST_KEYS,
    "clc_version_min": count,
    "clc_version_max": count,
    "platform_regex": _text,
    "device_regex": _text,
    "require_platform_extensions": lambda value: tuple(value.split()),
    "require_device_extensions": lambda value: tuple(value.split()),
    "need_image_support": boolean,
    "program_source_file": _text,
    "build_options": _text,
    "expect_build_fail": boolean,
}


def read_value(line: Line, readers: Readers, section: str) -> Any:
    key = str(line.key)
    if key not in readers:
        raise line.error(f"cannot read a key '{key}' in [{section}]{did_you_mean(key, readers)}")
    try:
        return readers[key](line.value)
    except ValueError as error:
        raise line.error(f"{key}: {error}") from None


def read_config(file: File) -> Config | None:
    """None for source with no header. The tests are not read, so a fault in one is not seen."""
    return take_config(file, read_lines(file))[0]


def take_config(file: File, lines: Iterator[Line]) -> tuple[Config | None, Line | None]:
    """Read up to the section after `[config]`, whose line is returned too."""
    first = next((line for line in lines if (line.key, line.value) != (None, SOURCE_SECTION)), None)
    if first is None:
        if is_program_test(file.path):
            raise BuildError([PIGLIT_HEADER.finding("has no [config]", file.path)])
        return None, None
    if (first.key, first.value) != (None, "config"):
        raise first.error("a [config] section must come first")
    values, where, following = {}, {"[config]": first}, None
    for line in lines:
        if line.key is None:
            following = line
            break
        values[line.key], where[line.key] = read_value(line, _CONFIG_KEYS, "config"), line
    config = Config(where, **values)
    if 0 < config.clc_version_max < config.clc_version_min:
        raise where["clc_version_max"].error("clc_version_max is below clc_version_min")
    return config, following


def program_file(file: File, config: Config, limits: Limits) -> File:
    """The source that a header is for. Source within a .program_test keeps its line numbers."""
    named = config.lines["program_source_file"] if config.program_source_file else None
    if not is_program_test(file.path):
        return file
    starts = [line for line in read_lines(file) if line.key is None]
    inline = [index for index, line in enumerate(starts) if line.value == SOURCE_SECTION]
    if len(inline) + bool(named) != 1:
        message = "give exactly one program: a program_source_file or a [program source] section"
        raise (named or config.lines["[config]"]).error(message)
    if named:
        try:
            return read_file(os.path.join(os.path.dirname(file.path), named.value), limits)
        except UsageError as error:
            raise named.error(str(error)) from None
    first, *later = (line.number for line in starts[inline[0] :])
    source = file.data.splitlines(keepends=True)[first : later[0] - 1 if later else None]
    return File(file.path, b"\n" * first + b"".join(source))
