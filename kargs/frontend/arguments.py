"""A kernel's parameters, described for the qualifier engine and made into `Argument`s."""

import re
from functools import lru_cache
from itertools import islice

from kargs import qualifiers, rules
from kargs.errors import BuildError
from kargs.frontend import layouts
from kargs.frontend.entry_points import EntryPoint
from kargs.frontend.parsed import Parsed
from kargs.frozen import Frozen
from kargs.libclang import cursors, types
from kargs.libclang.handles import Cursor, CXType
from kargs.model import SCALARS, Access, Argument, Type
from kargs.qualifiers import Declared, Facts, Form

_derive = lru_cache(maxsize=1024)(qualifiers.derive)


class _Typing(Frozen):
    """All that a parameter's type says about its argument."""

    facts: Facts
    type: Type
    size: int | None
    is_name_known: bool
    """False where `typeof` or a C++ alias hides from libclang how the subject was written."""


class ArgumentReader:
    """Reads the kernels of one parse, working each type out only once."""

    def __init__(self, parsed: Parsed, type_reader: layouts.TypeReader) -> None:
        self._parsed, self._types = parsed, type_reader
        self._typings: dict[int, _Typing] = {}
        self._restricted: dict[int, set[int]] = {}

    def of(self, entry: EntryPoint) -> tuple[Argument, ...]:
        kernel, signature = entry.cursor, entry.signature
        if layouts.has_numbered_address_space(signature):
            raise self._refusal(
                kernel,
                "an argument has a numbered address space, which means nothing to a host",
                "write global, local or constant in place of address_space(N)",
            )
        self._parsed.require_plain_paths(signature)
        arguments = []
        for index, parameter in enumerate(entry.parameters):
            written = cursors.type_of(parameter)
            typing = self._typings.get(written.identity) or self._typing(kernel, parameter, index)
            if typing.size and (typing.size < 4 or typing.type.name == "float"):
                self._refuse_promotion(kernel, parameter, index, typing.size)
            facts = typing.facts
            arguments.append(
                Argument(
                    name=cursors.spelling(parameter),
                    kind=facts.kind,
                    address_space=facts.address_space,
                    access=facts.access,
                    type_name=facts.type_name if typing.is_name_known else None,
                    base_type=facts.base_type,
                    type_qualifiers=facts.type_qualifiers,
                    size=typing.size,
                    type=typing.type,
                    location=self._parsed.location(parameter),
                )
            )
        return tuple(arguments)

    def _refuse_promotion(self, kernel: Cursor, parameter: Cursor, index: int, size: int) -> None:
        """Without a prototype, C passes a `float` as a `double`, and a `char` as an `int`."""
        passed = _passed_type(kernel, index)
        if types.size_of(passed) not in (size, None):
            raise self._refusal(
                parameter,
                f"'{cursors.spelling(parameter)}' is declared in the old (K&R) style, so it is "
                f"passed as {types.spelling(passed)}, though drivers report its declared type",
                "declare the types inside the kernel's parentheses",
            )

    def _refusal(self, cursor: Cursor, message: str, hint: str) -> BuildError:
        place = self._parsed.location(cursor) or self._parsed.source.paths[0]
        return BuildError([rules.SIGNATURE.finding(message, place, hint=hint)])

    def _typing(self, kernel: Cursor, parameter: Cursor, index: int) -> _Typing:
        written = cursors.type_of(parameter)
        canonical = types.canonical(written)
        # libclang drops a declarator's parentheses, which keep "unsigned int" from becoming "uint".
        spelled_out = "signed " in types.spelling(written)
        printed = cursors.pretty_printed(parameter) if spelled_out else ""
        place = f"{cursors.spelling(kernel)}.{cursors.spelling(parameter)}"
        if canonical.kind in types.ARRAYS:
            if kernel.identity not in self._restricted:
                self._restricted[kernel.identity] = _restricted(kernel)
            restrict = index in self._restricted[kernel.identity]
            decayed = _passed_type(kernel, index)
            declared, described = self._pointer(written, decayed, printed, restrict, place)
        elif canonical.kind == types.POINTER:
            restrict = types.is_restrict(canonical)
            declared, described = self._pointer(written, canonical, printed, restrict, place)
        elif canonical.kind == types.PIPE:
            declared, described = self._pipe(
                parameter, written, types.unqualified(canonical), place
            )
        else:
            declared, described = self._direct(
                written, types.unqualified(canonical), printed, place
            )
        is_hidden = (
            declared.form in ("pointer", "pipe")
            and layouts.behind_typedefs(written)[0].kind != canonical.kind
        )
        size = described.size if declared.form == "value" else None
        typing = _Typing(_derive(declared), described, size, is_name_known=not is_hidden)
        if not spelled_out:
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
            spelled = types.spelling(plain)
            wrapped = re.search(r"\(\*[\w ]*\)", spelled) if "(*" in spelled else None
        target = types.pointee(decayed)
        declared = subject_of("pointer", subject, target, bool(wrapped))._replace(
            address_space=layouts.address_space(target),
            const=types.is_const(target),
            volatile=types.is_volatile(target),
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
        declared = subject_of(form, written, canonical, printed.endswith(")"))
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
            declared = subject_of("pipe", named, types.canonical(named), False)
            packet = self._types.describe(named, place)
        access = _access(types.spelling(canonical))
        return declared._replace(access=access), Type("pipe", element=packet)


def _passed_type(kernel: Cursor, index: int) -> CXType:
    """A parameter's type after arrays have decayed, and narrow types have been promoted."""
    return types.parameter(types.canonical(cursors.type_of(kernel)), index)


def _restricted(kernel: Cursor) -> set[int]:
    """The parameters that the kernel's display name calls restrict. Only it shows `a[restrict]`."""
    signature = cursors.display_name(kernel).partition("(")[2]
    if "restrict" not in signature:
        return set()
    pieces, found = iter(signature.split(",")), set()
    for index, parameter in enumerate(cursors.arguments(kernel)):
        commas = types.spelling(cursors.type_of(parameter)).count(",")
        if "restrict __private" in "".join(islice(pieces, commas + 1)):
            found.add(index)
    return found


def subject_of(form: Form, written: CXType, canonical: CXType, parenthesised: bool) -> Declared:
    """A declaration of this form, without its qualifiers, whose subject has the type `written`."""
    return Declared(
        form,
        types.spelling(types.unqualified(written)),
        types.spelling(types.unqualified(canonical)),
        parenthesised or written.identity != types.canonical(written).identity,
    )


def _access(canonical_spelling: str) -> Access:
    """Clang keeps access in the canonical type, where typedefs of any depth cannot hide it."""
    word = canonical_spelling.partition(" ")[0].removeprefix("__")
    if word == "write_only":
        return "write_only"
    return "read_write" if word == "read_write" else "none"


def _packet(pipe: CXType) -> str:
    packet = types.spelling(pipe).partition("pipe ")[2]
    return (
        packet if packet.endswith("*") else re.sub(r"^(const |volatile |__private )*", "", packet)
    )


def _named_type(declaration: Cursor) -> CXType | None:
    names = [child for child in cursors.children(declaration) if child.kind == cursors.TYPE_REF]
    return cursors.type_of(names[-1]) if names else None
