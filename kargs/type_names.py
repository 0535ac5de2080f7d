"""What a type's name, as Clang prints it, says of the type."""

import re
from functools import lru_cache
from typing import cast

from kargs.model import ADDRESS_SIZED, AddressSpace, ArgumentKind, Type, TypeKind, built_in_type

_FIXED = {
    "void": Type("void", "void"),
    "bool": Type("bool", "bool", 1, 1),
    "sampler_t": Type("sampler", "sampler_t"),
    "queue_t": Type("queue", "queue_t"),
}
# The patterns are compiled when they are first used, since most runs need none of them.
_IMAGE = r"image[123]d(_buffer|(_array)?(_msaa)?(_depth)?)_t"
_SPACE = r"\b__(global_device|global_host|global|constant|local|generic|private)\b"
_QUALIFIER = rf"\b(const|volatile|restrict|__restrict)\b|{_SPACE}"
_PLACE = r"\((?:unnamed|anonymous)(?: \w+)? at .*?:\d+:\d+\)"
_LANE = r"(?P<lane>\b(?:u|unsigned |signed )?(?:char|short|int|long|half|_Float16|float|double))\b"
_EXT_VECTOR = (
    rf"{_LANE}(?P<between>[^,<>]*?) ?__attribute__\(\(ext_vector_type\((?P<count>\d+)\)\)\)"
)
_GNU_VECTOR = rf"__attribute__\(\(__vector_size__\((?P<count>\d+) \* sizeof\([\w ]+\)\)\)\) {_LANE}"
_PUNCTUATION = r'"[^"]*"|[,()<>\[\]{}]'
_LONGEST_NAME = 4096


def without_places(name: str) -> str:
    """Clang names an unnamed record after its file, line and column."""
    return re.sub(_PLACE, "(unnamed)", name)


def with_short_vectors(name: str) -> str:
    """Clang's `float[3] __attribute__((ext_vector_type(4)))` is `float4[3]`."""
    if "ext_vector_type" not in name or len(name) >= _LONGEST_NAME:
        return name
    return re.sub(_EXT_VECTOR, _short_vector, name)


def base_type_of(type_name: str) -> str | None:
    """How Clang spells it with typedefs resolved. None if the name may be that of a typedef."""
    subject = type_name.removesuffix("*")
    found = built_in_type(subject)
    if found and found.element:
        vector = f"{found.element.name} __attribute__((ext_vector_type({found.length})))"
        return vector + type_name.removeprefix(subject)
    return type_name if found or subject.startswith(("struct ", "union ", "enum ")) else None


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    items, start, depth = [], 0, 0
    for mark in re.finditer(_PUNCTUATION, text):
        depth += (mark[0] in "(<[{") - (mark[0] in ")>]}")
        if mark[0] == "," and depth == 0:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*items, text[start:].strip()] if text else []


def is_reference(base_type: str) -> bool:
    return "&" in without_places(base_type).rpartition(">")[2]


def space_referred_to(base_type: str) -> AddressSpace:
    """For a reference: the address space nearest before its `&`."""
    return _last_space(base_type.rpartition("&")[0]) or "private"


@lru_cache(maxsize=4096)
def argument_type(
    name: str, kind: ArgumentKind | None, space: AddressSpace | None, address_bits: int | None
) -> Type | None:
    """The type of an argument with this type name or base type.

    A name that is no built-in type and has no tag gives a type of kind `other`.
    """
    name = without_places(name) if len(name) < _LONGEST_NAME else ""
    width = address_bits and address_bits // 8
    if kind == "pipe":  # A pipe's type name is that of its packets.
        return Type("pipe", element=_parse(name, width))
    if kind not in ("buffer", "local"):
        return _parse(name, width)
    if is_reference(name):
        subject = _parse(re.sub(r"\(&+\)|&+(?!.*>)", "", name), width)
        return Type("reference", None, width, width, None, subject, None, space)
    subject = _parse(name.removesuffix("*"), width)
    return Type("pointer", None, width, width, None, subject, None, space)


def _short_vector(vector: re.Match[str]) -> str:
    name = _short_scalar(vector["lane"]) + vector["count"]
    return name + vector.groupdict().get("between", "") if built_in_type(name) else vector[0]


def _short_scalar(name: str) -> str:
    return re.sub(r"^unsigned ", "u", name).removeprefix("signed ").replace("_Float16", "half")


def _parse(name: str, width: int | None) -> Type | None:
    """`width` is the size of a pointer, in bytes."""
    if "<" not in name:  # A template's arguments are part of its name.
        name = re.sub(_GNU_VECTOR, _short_vector, with_short_vectors(name))
    head, *levels = name.split("*") if "<" not in name and "(*" not in name else [name]
    found = _array(head, width)
    for level in levels:
        if re.sub(_QUALIFIER, "", level).strip():
            return None
        found = Type("pointer", None, width, width, None, found, None, _last_space(head))
        head = level
    return found


def _array(name: str, width: int | None) -> Type | None:
    subject, bracket, rest = (name if "<" in name else re.sub(_QUALIFIER, "", name)).partition("[")
    if not re.fullmatch(r"(\[[0-9]{0,20}\])*", lengths := (bracket + rest).strip()):
        return None
    found = _named(" ".join(subject.split()), width)
    for digits in reversed(re.findall(r"\[(\d*)\]", lengths)):
        if found:
            length = int(digits) if digits else None
            size = None if length is None or found.size is None else length * found.size
            found = Type("array", None, size, found.align, element=found, length=length)
    return found


def _named(name: str, width: int | None) -> Type | None:
    if atomic := re.fullmatch(r"_Atomic\(([\w ]+)\)", name):
        value = _named(atomic[1], width)
        return value and Type("atomic", None, value.size, value.align, element=value)
    if found := built_in_type(_short_scalar(name)) or _FIXED.get(name):
        return found
    if name in ADDRESS_SIZED:
        return Type("integer", name, width, width, name in ("ptrdiff_t", "intptr_t"))
    if re.fullmatch(_IMAGE, name):
        return Type("image", name)
    tag, _, rest = name.partition(" ")
    if tag in ("struct", "union", "enum") and rest:
        return Type(cast(TypeKind, tag), rest)
    return Type("other", name) if re.fullmatch(r"[\w: ]+(<.*>[\w:]*)?", name) else None


def _last_space(text: str) -> AddressSpace | None:
    spaces = re.findall(_SPACE, text)
    return spaces[-1] if spaces else None
