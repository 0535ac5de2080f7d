"""A kernel's parameters, described for the qualifier engine and made into `Argument`s."""

import re
from itertools import islice

from kargs import qualifiers
from kargs.frontend import layouts
from kargs.frontend.parsed import Parsed
from kargs.frozen import replace
from kargs.libclang import cursors, types
from kargs.libclang.handles import Cursor, CXType
from kargs.model import SCALARS, Access, Argument, Type
from kargs.qualifiers import Declared, Form

_BUILT_IN_WORDS = {
    *(name + lanes for name in SCALARS for lanes in ("", "2", "3", "4", "8", "16")),
    *("void", "const", "volatile", "restrict"),
    *("__private", "__global", "__local", "__constant"),
    *("__read_only", "__write_only", "image1d_t", "image2d_t", "image3d_t", "sampler_t"),
}
_MOST_REMEMBERED = 4096
_remembered: dict[tuple[str, str, str], list[Argument]] = {}


class Arguments:
    """Reads the kernels of one parse, working each type out only once."""

    def __init__(self, parsed: Parsed, known: layouts.Types, target: str) -> None:
        self._parsed, self._types, self._target = parsed, known, target
        self._typings: dict[int, Argument] = {}

    def of(self, kernel: Cursor, resolved: str) -> tuple[Argument, ...]:
        """`resolved` is the spelling of the kernel's canonical type."""
        parameters = cursors.arguments(kernel)
        # The function's type is that of its first prototype; its display name is its own.
        signature = cursors.display_name(kernel).partition("(")[2]
        key = (self._target, signature, resolved)
        if (typings := _remembered.get(key)) is None:
            # libclang drops a declarator's parentheses, which keep "unsigned int" from "uint".
            spelled_out = "signed " in signature
            restricted = _restricted(signature, parameters)
            canonical = types.canonical(cursors.type_of(kernel))
            typings = [
                self._typing(each, types.parameter(canonical, n), spelled_out, n in restricted)
                for n, each in enumerate(parameters)
            ]
            # A signature of built-in types means the same in any file.
            if not self._types.met_records and {*re.findall(r"\w+", signature)} <= _BUILT_IN_WORDS:
                if len(_remembered) >= _MOST_REMEMBERED:
                    _remembered.clear()
                _remembered[key] = typings
        locate, name = self._parsed.location, cursors.spelling
        return tuple(
            replace(typing, name=name(parameter), location=locate(parameter))
            for parameter, typing in zip(parameters, typings, strict=True)
        )

    def _typing(
        self, parameter: Cursor, decayed: CXType, spelled_out: bool, restrict: bool
    ) -> Argument:
        written = cursors.type_of(parameter)
        printed = cursors.pretty_printed(parameter) if spelled_out else ""
        if "(" not in printed and (typing := self._typings.get(written.identity)):
            return typing
        if (own := types.canonical(written)).kind not in types.ARRAYS:
            decayed = types.unqualified(own)  # a prototype's may be merely compatible
        owner = cursors.spelling(cursors.parent(parameter))
        place = f"{owner}.{cursors.spelling(parameter)}"
        if decayed.kind == types.POINTER:
            declared, described = self._pointer(written, decayed, printed, restrict, place)
        elif decayed.kind == types.PIPE:
            declared, described = self._pipe(parameter, written, decayed, place)
        else:
            declared, described = self._direct(written, decayed, printed, place)
        size = described.size if declared.form == "value" else None
        facts = qualifiers.derive(declared)
        typing = Argument(
            name=None,
            kind=facts.kind,
            address_space=facts.address_space,
            access=facts.access,
            type_name=facts.type_name,
            base_type=facts.base_type,
            type_qualifiers=facts.type_qualifiers,
            size=size,
            type=described,
        )
        if "(" not in printed:
            self._typings[written.identity] = typing
        return typing

    def _pointer(
        self, written: CXType, decayed: CXType, printed: str, restrict: bool, place: str
    ) -> tuple[Declared, Type]:
        plain, _ = layouts.desugared(written)
        if plain.kind in types.ARRAYS:
            subject = types.element(plain)
            wrapped = re.search(r"\w*\[[^\]]*\]\)", printed)
        else:
            subject = types.pointee(plain)
            restrict = bool(types.is_restrict(types.canonical(written)))
            wrapped = re.search(r"\(\*[\w ]*\)", types.spelling(plain))
        target = types.pointee(decayed)
        declared = _subject("pointer", subject, target, bool(wrapped))._replace(
            address_space=layouts.address_space(target),
            const=bool(types.is_const(target)),
            volatile=bool(types.is_volatile(target)),
            restrict=restrict,
        )
        return declared, self._types.pointer_to(subject, decayed, place)

    def _direct(
        self, written: CXType, canonical: CXType, printed: str, place: str
    ) -> tuple[Declared, Type]:
        described = self._types.describe(written, place)
        form: Form = "value"
        if described.kind in ("reference", "image", "sampler", "queue"):
            form = described.kind
        declared = _subject(form, written, canonical, printed.endswith(")"))
        return declared._replace(
            address_space=described.address_space or "private",
            access=_access(declared.resolved) if form == "image" else "none",
        ), described

    def _pipe(
        self, parameter: Cursor, written: CXType, canonical: CXType, place: str
    ) -> tuple[Declared, Type]:
        """libclang cannot open a pipe type: read its spelling, and the name that it refers to."""
        name, resolved = _packet(layouts.desugared(written)[0]), _packet(canonical)
        declared = Declared("pipe", name, resolved, name != resolved)
        packet = SCALARS.get(qualifiers.derive(declared).base_type, Type("other", resolved))
        named = _named_type(parameter)
        while named is not None and types.canonical(named).kind == types.PIPE:
            named = _named_type(types.declaration(named))
        if named is not None and not resolved.endswith(("*", "]")):
            declared = _subject("pipe", named, types.canonical(named), False)
            packet = self._types.describe(named, place)
        access = _access(types.spelling(canonical))
        return declared._replace(access=access), Type("pipe", element=packet)


def _restricted(signature: str, parameters: list[Cursor]) -> set[int]:
    """Which parameters the signature calls restrict: the only place where `a[restrict]` shows."""
    if "restrict" not in signature:
        return set()
    pieces, found = iter(signature.split(",")), set()
    for index, parameter in enumerate(parameters):
        commas = types.spelling(cursors.type_of(parameter)).count(",")
        if "restrict __private" in "".join(islice(pieces, commas + 1)):
            found.add(index)
    return found


def _subject(form: Form, written: CXType, canonical: CXType, parenthesised: bool) -> Declared:
    return Declared(
        form,
        types.spelling(types.unqualified(written)),
        types.spelling(types.unqualified(canonical)),
        parenthesised or written.identity != types.canonical(written).identity,
    )


def _access(canonical_spelling: str) -> Access:
    """Clang keeps access in the canonical type, where typedefs of any depth cannot hide it."""
    word = canonical_spelling.partition(" ")[0].removeprefix("__")
    return (
        "write_only" if word == "write_only" else "read_write" if word == "read_write" else "none"
    )


def _packet(pipe: CXType) -> str:
    packet = types.spelling(pipe).partition("pipe ")[2]
    return (
        packet if packet.endswith("*") else re.sub(r"^(const |volatile |__private )*", "", packet)
    )


def _named_type(declaration: Cursor) -> CXType | None:
    names = [child for child in cursors.children(declaration) if child.kind == cursors.TYPE_REF]
    return cursors.type_of(names[-1]) if names else None
