"""The value of an `arg_in` or `arg_out`.

INDEX TYPE VALUES
INDEX buffer TYPE[LENGTH] CONTENTS [tolerance NUMBER [ulp]]
INDEX image TYPE CONTENTS image_type 2d image_width N image_height N
      image_channel_order ORDER image_channel_data_type NAME [tolerance NUMBER [ulp]]
INDEX sampler normalized_coords BOOL addressing_mode MODE filter_mode MODE

CONTENTS: VALUES | repeat VALUES | random | NULL
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeVar

from kargs.inputs.piglit.config import boolean, count, integer, is_null
from kargs.inputs.piglit.lines import Line
from kargs.model import SCALARS, Type, built_in_type
from kargs.text import counted, did_you_mean

Fill = Literal["values", "repeat", "random", "null"]
Number = TypeVar("Number")
_MOST_REMEMBERED = 1 << 15

# Channels in a pixel, and bytes in a channel. A packed type holds the whole pixel.
_ORDERS = {
    "R": 1, "Rx": 1, "A": 1, "INTENSITY": 1, "LUMINANCE": 1, "RG": 2, "RGx": 2, "RA": 2,
    "RGB": 3, "RGBx": 3, "RGBA": 4, "ARGB": 4, "BGRA": 4,
}  # fmt: skip
_PACKED = {"UNORM_SHORT_565": 2, "UNORM_SHORT_555": 2, "UNORM_INT_101010": 4}
_CHANNELS = {
    "SNORM_INT8": 1, "SNORM_INT16": 2, "UNORM_INT8": 1, "UNORM_INT16": 2,
    "SIGNED_INT8": 1, "SIGNED_INT16": 2, "SIGNED_INT32": 4,
    "UNSIGNED_INT8": 1, "UNSIGNED_INT16": 2, "UNSIGNED_INT32": 4, "HALF_FLOAT": 2, "FLOAT": 4,
}  # fmt: skip


class Image(NamedTuple):
    """Names are those of OpenCL's constants, less the `CL_`."""

    type: str
    width: int
    height: int
    channel_order: str
    channel_data_type: str

    @property
    def pixel_size(self) -> int:
        data_type = self.channel_data_type
        return _PACKED.get(data_type) or _ORDERS[self.channel_order] * _CHANNELS[data_type]


class Sampler(NamedTuple):
    normalized_coords: bool
    addressing_mode: str
    filter_mode: str


class Tolerance(NamedTuple):
    amount: float = 0
    in_ulp: bool = False


_EXACT = Tolerance()


class TestArgument(NamedTuple):
    position: int
    """The kernel argument's index."""
    kind: Literal["value", "buffer", "image", "sampler"]
    line: Line
    type: Type | None = None
    """The scalar or vector that it holds; None for a sampler."""
    length: int = 1
    """How many of `type` it holds."""
    fill: Fill = "values"
    """A `null` value or buffer is how a test gives local memory, or a null pointer."""
    values: tuple[float, ...] = ()
    """Lane by lane, as written: not yet repeated, nor narrowed to the type."""
    tolerance: Tolerance = _EXACT
    image: Image | None = None
    sampler: Sampler | None = None

    @property
    def size(self) -> int:
        """The bytes that it holds; 0 for a sampler."""
        return (self.type.size or 0) * self.length if self.type else 0


def read_argument(line: Line) -> TestArgument:
    try:
        argument = _argument(line, line.value.split())
        if argument.size >= 1 << 64:
            raise ValueError("its size in bytes does not fit in 64 bits")
        if line.key == "arg_out" and argument.kind in ("value", "sampler"):
            raise ValueError("only a buffer or an image can be read back")
        if line.key == "arg_out" and argument.fill in ("random", "null"):
            raise ValueError("the expected values cannot be random or NULL")
    except ValueError as error:
        raise line.error(f"{line.key}: {error}") from None
    return argument


def _argument(line: Line, words: list[str]) -> TestArgument:
    if len(words) < 3:
        raise ValueError("an index, a type and values are needed, as in '0 buffer int[2] 1 2'")
    position, form = _COUNTS[words[0]], words[1]
    if form == "sampler":
        sampler = Sampler(*_properties(words[2:], _SAMPLER))
        return TestArgument(position, "sampler", line, sampler=sampler)
    if form not in ("buffer", "image"):
        held = _type(form, "buffer", "image", "sampler")
        fill, values = _contents(words[2:], held, 1)
        if fill in ("repeat", "random"):
            raise ValueError(f"only a buffer or an image can be filled with '{words[2]}'")
        return TestArgument(position, "value", line, held, 1, fill, values)

    contents, image = words[3:], None
    contents, margin = _cut(contents, "tolerance") if "tolerance" in line.value else (contents, [])
    if form == "buffer":
        held, length = _array_type(words[2])
    else:
        contents, properties = _cut(contents, "image_type")
        held, image = _type(words[2]), Image(*_properties(properties, _IMAGE))
        if held.size != image.pixel_size:
            raise ValueError(f"{held} has {held.size} bytes, but a pixel has {image.pixel_size}")
        length = image.width * image.height
    if margin and line.key == "arg_in":
        raise ValueError("only an arg_out can have a tolerance")
    tolerance = _tolerance(margin[1:], held) if margin else _EXACT
    fill, values = _contents(contents, held, length)
    if image and fill == "null":
        raise ValueError("an image cannot be NULL")
    kind: Literal["buffer", "image"] = "image" if image else "buffer"
    return TestArgument(position, kind, line, held, length, fill, values, tolerance, image)


@lru_cache(maxsize=1024)
def _array_type(word: str) -> tuple[Type, int]:
    name, _, length = word.partition("[")
    if not length.endswith("]"):
        raise ValueError(f"'{word}' needs a length, as in '{name}[4]'")
    return _type(name), count(length[:-1])


def _cut(words: list[str], word: str) -> tuple[list[str], list[str]]:
    at = words.index(word) if word in words else len(words)
    return words[:at], words[at:]


def _type(name: str, *other_words: str) -> Type:
    if found := built_in_type(name):
        return found
    near = did_you_mean(name, [*SCALARS, *other_words])
    raise ValueError(f"'{name}' is not a scalar or vector type{near}")


def _contents(words: list[str], held: Type, length: int) -> tuple[Fill, tuple[float, ...]]:
    if len(words) == 1 and (is_null(words[0]) or words[0] in ("random", "RANDOM")):
        return "null" if is_null(words[0]) else "random", ()
    lane = held.element or held
    read = (_REALS if lane.kind == "float" else _INTEGERS if lane.signed else _COUNTS).__getitem__
    if len(words) > 1 and words[0] in ("repeat", "REPEAT"):
        return "repeat", tuple(map(read, words[1:]))
    values, needed = tuple(map(read, words)), length * (held.length or 1)
    if len(values) != needed:
        raise ValueError(f"{counted(needed, 'value')} needed, but {len(values)} given")
    return "values", values


class _Numbers(dict[str, Number]):
    """Each word's value, read when it is first met. Tests repeat most of their values."""

    def __init__(self, read: Callable[[str], Number]) -> None:
        self._read: Callable[[str], Number] = read

    def __missing__(self, word: str) -> Number:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[word] = number = self._read(word)
        return number


def _real(word: str) -> float:
    try:
        if word.isascii() and "_" not in word:
            return float.fromhex(word) if "x" in word or "X" in word else float(word)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"'{word}' is not a number")


def _tolerance(words: list[str], held: Type) -> Tolerance:
    is_real = (held.element or held).kind == "float"
    if not words or words[1:] not in ([], ["ulp"]):
        raise ValueError("a tolerance is one number, with or without 'ulp', and comes last")
    if words[1:] and not is_real:
        raise ValueError(f"a tolerance in ulp means nothing for {held}")
    amount = _real(words[0]) if is_real and not words[1:] else count(words[0])
    if not amount >= 0:
        raise ValueError(f"'{words[0]}' cannot be a tolerance")
    return Tolerance(amount, bool(words[1:]))


def _properties(words: list[str], readers: Mapping[str, Callable[[str], Any]]) -> list[Any]:
    if words[::2] != list(readers) or len(words) % 2:
        raise ValueError(f"expected {', '.join(readers)}, in that order and each with a value")
    return [read(word) for read, word in zip(readers.values(), words[1::2], strict=True)]


def _one_of(*names: str) -> Callable[[str], str]:
    def read(word: str) -> str:
        for name in names:
            if name.lower() == word.lower():
                return name
        raise ValueError(f"'{word}' is not one of {', '.join(names)}")

    return read


_REALS, _INTEGERS, _COUNTS = _Numbers(_real), _Numbers(integer), _Numbers(count)
_IMAGE: Mapping[str, Callable[[str], Any]] = {
    "image_type": _one_of("2d"),
    "image_width": count,
    "image_height": count,
    "image_channel_order": _one_of(*_ORDERS),
    "image_channel_data_type": _one_of(*_CHANNELS, *_PACKED),
}
_SAMPLER: Mapping[str, Callable[[str], Any]] = {
    "normalized_coords": boolean,
    "addressing_mode": _one_of("NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"),
    "filter_mode": _one_of("NEAREST", "LINEAR"),
}
