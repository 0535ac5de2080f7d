"""Moving what was read from a string to the lines and columns of its host file."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from kargs.diagnostics import Diagnostic, Location
from kargs.frozen import Frozen, fields_of
from kargs.inputs.origin import Origin
from kargs.strings.host_files import on_line

Value = TypeVar("Value")


def relocated(value: Value, path: str, origin: Origin) -> Value:
    """A record, with every position in `path` moved, at any depth."""
    # Clang names a struct that has no name after its position.
    in_name = re.compile(rf" at (?:\./)?{re.escape(path.removeprefix('./'))}:(\d+):(\d+)\)")

    def moved_name(found: re.Match[str]) -> str:
        line, column = origin.locate(int(found[1]), int(found[2]))
        return f" at {line.path}:{line.number}:{column})"

    def moved(each: Any) -> Any:
        if isinstance(each, str):
            return in_name.sub(moved_name, each) if " at " in each else each
        if isinstance(each, Location) and each.path == path:
            line, column = origin.locate(each.line, each.column)
            return Location(line.path, line.number, column)
        if isinstance(each, Frozen):
            each = type(each)(**{name: moved(field) for name, field in fields_of(each).items()})
            if isinstance(each, Diagnostic) and each.path == path and each.line:
                return on_line(each, *origin.locate(each.line, each.column or 1))
        elif type(each) is tuple:
            return tuple(map(moved, each))
        elif isinstance(each, Mapping):
            return {moved(key): moved(item) for key, item in each.items()}
        return each

    result: Value = moved(value)
    return result
