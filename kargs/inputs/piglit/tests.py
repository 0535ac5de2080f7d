"""A whole header: its `[config]` and its `[test]` sections."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from kargs.inputs.piglit.arguments import TestArgument, read_argument
from kargs.inputs.piglit.config import TEST_KEYS, Config, Sizes, read_value, take_config
from kargs.inputs.piglit.lines import Line, read_lines
from kargs.inputs.request import File

_KEYS = {**TEST_KEYS, "arg_in": str, "arg_out": str}


class Test(NamedTuple):
    """One launch, with what it takes from `[config]` filled in."""

    lines: Mapping[str, Line]
    """Where each key was set, here or in `[config]`; `[test]` for the section itself."""
    args_in: tuple[TestArgument, ...]
    args_out: tuple[TestArgument, ...]
    name: str | None
    kernel_name: str | None
    expect_test_fail: bool
    dimensions: int
    global_size: Sizes
    """Only the first `dimensions` numbers count, here and below."""
    local_size: Sizes | None
    global_offset: Sizes | None

    def line(self, key: str = "[test]") -> Line:
        """Where a key was set; the section's own line if it has its default."""
        return self.lines.get(key, self.lines["[test]"])


class Header(NamedTuple):
    config: Config
    tests: tuple[Test, ...]


def read_header(file: File) -> Header | None:
    """None for source with no header."""
    lines = read_lines(file)
    config, following = take_config(file, lines)
    if config is None:
        return None
    sections = [[following]] if following else []
    for line in lines:
        if line.key is None:
            sections.append([])
        sections[-1].append(line)
    for start, *_ in sections:
        if start.value == "config":
            raise start.error("there can be only one [config] section")
        if start.value == "test" and config.expect_build_fail:
            raise start.error("there can be no [test] when expect_build_fail is true")
    inherited = [key for key in TEST_KEYS if key != "name"]
    values = {"name": None, **{key: getattr(config, key) for key in inherited}}
    where = {key: config.lines[key] for key in inherited if key in config.lines}
    tests = (
        _test(rest, values.copy(), {"[test]": start, **where})
        for start, *rest in sections
        if start.value == "test"
    )
    return Header(config, tuple(tests))


def _test(lines: list[Line], values: dict[str, Any], where: dict[str, Line]) -> Test:
    """`values` and `where` start with what the test takes from `[config]`."""
    given: dict[str | None, dict[int, TestArgument]] = {"arg_in": {}, "arg_out": {}}
    for line in lines:
        if line.key in given:
            argument = read_argument(line)
            if given[line.key].setdefault(argument.position, argument) is not argument:
                raise line.error(f"this test already has an {line.key} {argument.position}")
        else:
            values[str(line.key)], where[str(line.key)] = read_value(line, _KEYS, "test"), line
    for position, after in given["arg_out"].items():
        if before := given["arg_in"].get(position):
            _check_in_and_out(before, after)
    return Test(where, tuple(given["arg_in"].values()), tuple(given["arg_out"].values()), **values)


def _check_in_and_out(before: TestArgument, after: TestArgument) -> None:
    subject = f"argument {after.position} is both arg_in and arg_out"
    if (before.kind, after.kind) != ("buffer", "buffer") or before.fill == "null":
        raise after.line.error(f"{subject}, which only a buffer that is not NULL can be")
    if before.size != after.size:
        raise after.line.error(f"{subject}, but has {before.size} bytes in and {after.size} out")
