"""A kernel's own words, made safe as identifiers, comments and strings in generated code."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

Reserved = Callable[[str], object]


class Language(NamedTuple):
    """What the plan must know of a host language."""

    file_scope: Reserved
    """Names that a type, constant or function cannot have."""
    field: Reserved | None
    """None where fields are strings, and so keep any name."""
    parameter: Reserved
    unicode: bool = False
    kernels_are_methods: bool = False
    parameters_hide_constants: bool = True


def one_of(words: str) -> Reserved:
    """A test for any of these regular expressions, which spaces separate.

    A pattern matches no name that ends in `_`, since that is how a name escapes it.
    """
    patterns = words.split()
    plain = {word for word in patterns if word.isidentifier()}
    rest = re.compile("|".join(word for word in patterns if word not in plain) or "(?!)")
    return lambda name: name in plain or (not name.endswith("_") and rest.fullmatch(name))


class Scope:
    """Hands out distinct names. One that is fine as it stands is never lost to a changed one."""

    def __init__(self, reserved: Reserved | None, unicode: bool = False) -> None:
        self._reserved, self._unicode = reserved, unicode
        self.taken: set[str] = set()
        self._copies: dict[str, int] = {}

    def all(self, wanted: Sequence[str]) -> list[str]:
        order = sorted(range(len(wanted)), key=lambda at: self._safe(wanted[at]) != wanted[at])
        given = {at: self._free(self._safe(wanted[at])) for at in order}
        return [given[at] or self.one(name) for at, name in enumerate(wanted)]

    def one(self, wanted: str) -> str:
        name = self._safe(wanted)
        given = self._free(name)
        while not given:
            self._copies[name] = copy = self._copies.get(name, 1) + 1
            given = self._free(self._safe(f"{name.rstrip('_')}_{copy}"))
        return given

    def _free(self, name: str) -> str | None:
        if name in self.taken:
            return None
        self.taken.add(name)
        return name

    def _safe(self, name: str) -> str:
        if self._reserved is None:
            return name
        name = identifier(name, self._unicode)
        while self._reserved(name):
            name += "_"
        return name


def identifier(text: str, unicode: bool = False) -> str:
    """`geo::cell` is `geo_cell`, and `pack<int, 2>` is `pack_int_2`."""
    if unicode:
        text = unicodedata.normalize("NFKC", text)  # Python does this to the names in code.
    if not (text.isidentifier() and (unicode or text.isascii())):
        spelled = re.sub(r"[^\x00-\x7f]", lambda found: f"u{ord(found[0]):04x}", text)
        text = "_".join(re.findall(r"\w+", spelled))
    # C's own macros look like `__this` or `_THIS`, and Python mangles the first.
    text = text.lstrip("_") if re.fullmatch(r"__.*|_[A-Z_\d]*", text) else text
    return text if text.isidentifier() else f"n{text}"


def told_apart(claims: Iterable[tuple[str, str]]) -> list[str]:
    """Each (name, owner) as its name; where owners share one, as `owner_name` for all of them.

    No owner keeps the bare name, so that host code cannot get the wrong one by its luck of order.
    """
    claims = list(claims)
    owners: dict[str, set[str]] = {}
    for name, owner in claims:
        owners.setdefault(name, set()).add(owner)
    return [name if len(owners[name]) == 1 else f"{owner}_{name}" for name, owner in claims]


def comment(text: str) -> str:
    """Text that can end no comment or docstring, and splice no lines."""
    return re.sub(r"[^\w <>,.:;*&\[\]()+?-]|\?(?=\?)", "_", text, flags=re.ASCII)


def quoted(text: str, escape: Callable[[str], str]) -> str:
    """A string literal, with `escape` applied to each character that is not plainly safe."""
    return '"' + re.sub(r"[^\w $]", lambda found: escape(found[0]), text, flags=re.ASCII) + '"'
