"""Whether a driver's name for a type or an argument means what ours does."""

import re

from kargs.model import Argument
from kargs.type_names import with_short_vectors, without_places

# PoCL renames built-in functions with macros, which rename whatever else is called `length`.
_RENAMED = r"\b_cl_"
_NOT_THE_TYPE = (
    r"\b(?:__)?(?:global|constant|local|private|generic|const|volatile|restrict|pipe"
    r"|read_only|write_only|read_write)\b|__attribute__\(\(address_space\(\d+\)\)\)"
)
_INTEGER = r"\b(?:(?:unsigned|signed|char|short|int|long)\b\s*)+"


def same_name(argument: Argument, theirs: str) -> bool:
    return re.sub(_RENAMED, "", theirs) == argument.name


def same_type(argument: Argument, theirs: str) -> bool:
    """A driver may resolve a typedef, or leave out a tag's keyword."""
    ours = [argument.type_name, argument.base_type, argument.type and str(argument.type)]
    names = [name for name in ours if name]
    names += [re.sub(r"\b(?:struct|union|enum) ", "", name) for name in names]
    return _plain(theirs) in map(_plain, names)


def _plain(name: str) -> str:
    name = without_places(re.sub(_RENAMED, "", name))  # A driver's path is not ours.
    name = re.sub(_INTEGER, _integer, re.sub(_NOT_THE_TYPE, "", with_short_vectors(name)))
    return "".join(name.replace("(*)", "*").split())


def _integer(found: re.Match[str]) -> str:
    words = found[0].split()
    width = "".join(word for word in words if word in ("char", "short", "long")) or "int"
    return f"u{width}" if "unsigned" in words else width
