"""Moving what was read from a string to the lines and columns of its host file."""

import re
from typing import Any, TypeVar

from kargs.diagnostics import Diagnostic, Location
from kargs.frozen import Frozen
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

    # Arguments share their types, and each is moved only once.
    done: dict[int, Frozen] = {}

    def moved_record(record: Frozen) -> Frozen:
        if isinstance(record, Location) and record.path == path:
            line, column = origin.locate(record.line, record.column)
            return Location(line.path, line.number, column)
        record = type(record)(**{name: each and moved(each) for name, each in vars(record).items()})
        if isinstance(record, Diagnostic) and record.path == path and record.line:
            return on_line(record, *origin.locate(record.line, record.column or 1))
        return record

    def moved(each: Any) -> Any:
        if isinstance(each, str):
            return in_name.sub(moved_name, each) if " at " in each else each
        if isinstance(each, Frozen):
            if id(each) not in done:
                done[id(each)] = moved_record(each)
            return done[id(each)]
        if type(each) is tuple:
            return tuple(map(moved, each))
        if isinstance(each, dict):
            return {moved(key): moved(item) for key, item in each.items()}
        return each

    result: Value = moved(value)
    return result
