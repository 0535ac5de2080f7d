"""Turning a Python value into the bytes of a dtype, or saying why it does not fit."""

from __future__ import annotations

import functools as _functools
import numbers as _numbers
import struct as _struct
import typing as _t

import numpy as np
from pyopencl.array import Array as _Array

from kargs.bindings.runtime.dtypes import _COMPLEX, _VECTORS, _DType


def _named(dtype: _DType) -> str:
    if dtype.subdtype:
        return _named(dtype.base) + "".join(f"[{length}]" for length in dtype.shape)
    if dtype in _VECTORS:
        return "{} x {}".format(*_VECTORS[dtype])
    if dtype.names is None:
        return str(dtype)
    known = [
        name for name, each in globals().items() if isinstance(each, np.dtype) and each == dtype
    ]
    return known[0] if known else f"{dtype.itemsize}-byte {dtype}"


def _refusal(wanted: str, value: _t.Any, hint: str = "") -> TypeError:
    got = type(value).__name__
    if isinstance(value, np.ndarray | _Array | np.void):
        got = f"{got} of {_named(value.dtype)}, shape {value.shape}"
    return TypeError(f"expected {wanted}, got {got}" + (f"; {hint}" if hint else ""))


def _within(place: str, error: Exception) -> Exception:
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{place}: {error}")


def _packer(dtype: _DType) -> _t.Callable[[_t.Any], bytes]:
    """The function that turns a value into the bytes of `dtype`, or refuses it."""
    if dtype.kind == "c":
        return _complex_packer(dtype)
    if dtype.kind != "V":
        return _number_packer(dtype)
    if dtype.subdtype:
        inner = np.dtype((dtype.base, dtype.shape[1:]))
        return _sequence_packer(dtype, inner, dtype.shape[0])
    if dtype in _VECTORS:
        return _sequence_packer(dtype, *_VECTORS[dtype])
    return _record_packer(dtype)


def _usual_numbers(dtype: _DType) -> tuple[set[type], _t.Callable[[_t.Any], bytes]]:
    """The types of number that can be packed unchecked, and the function that packs them."""
    code = {"l": "q", "L": "Q"}.get(dtype.char, dtype.char) if dtype.itemsize == 8 else dtype.char
    usual: dict[str, set[type]] = {"b": {bool}, "f": {int, float, dtype.type}}
    pack = _struct.Struct("=" + {"?": "B"}.get(code, code)).pack
    return usual.get(dtype.kind, {int, dtype.type}), pack


def _number_packer(dtype: _DType) -> _t.Callable[[_t.Any], bytes]:
    real = dtype.kind == "f"
    usual, pack = _usual_numbers(dtype)

    def packed(value: _t.Any) -> bytes:
        if type(value) not in usual:
            if isinstance(value, np.ndarray | np.bool_) and not value.shape:
                value = value.item()
            if not isinstance(value, _numbers.Real if real else _numbers.Integral):
                raise _refusal(f"{'a number' if real else 'an integer'} ({dtype})", value)
            if dtype.kind == "b" and value not in (0, 1):
                raise ValueError(f"{value} is out of range for bool")
        try:
            return pack(value)
        except (_struct.error, OverflowError):
            raise ValueError(f"{value} is out of range for {dtype}") from None

    return packed


def _complex_packer(dtype: _DType) -> _t.Callable[[_t.Any], bytes]:
    pack = _number_packer(np.dtype(f"f{dtype.itemsize // 2}"))

    def packed(value: _t.Any) -> bytes:
        if isinstance(value, np.ndarray) and not value.shape:
            value = value.item()
        if not isinstance(value, _numbers.Complex):
            raise _refusal(f"a complex number ({dtype})", value)
        return pack(value.real) + pack(value.imag)

    return packed


@_functools.lru_cache(maxsize=256)
def _has_layout(given: _DType, wanted: _DType) -> bool:
    """Whether a host's own dtype holds each field of a record, by its name and in its place.

    Such a dtype may have fields for padding, and an array of lanes for a vector.
    """
    if given == wanted or given.itemsize != wanted.itemsize:
        return given == wanted
    if wanted.base in _VECTORS:
        lane = _VECTORS[wanted.base][0]
        return given.base == lane and given.shape[:-1] == wanted.shape
    if wanted.subdtype:
        return given.shape == wanted.shape and _has_layout(given.base, wanted.base)
    if not (given.fields and wanted.fields):
        return False
    for name, field in wanted.fields.items():
        theirs = given.fields.get(name)
        if not (theirs and theirs[1] == field[1] and _has_layout(theirs[0], field[0])):
            return False
    return True


def _is_one(value: _t.Any, dtype: _DType) -> bool:
    is_numpy = isinstance(value, (np.ndarray, np.void))
    return (
        is_numpy and value.size == 1 and (value.dtype is dtype or _has_layout(value.dtype, dtype))
    )


def _sequence_packer(dtype: _DType, item: _DType, count: int) -> _t.Callable[[_t.Any], bytes]:
    pack, padding = _packer(item), bytes(dtype.itemsize - count * item.itemsize)

    def packed(value: _t.Any) -> bytes:
        if not isinstance(value, (tuple, list)):
            if _is_one(value, dtype):
                return bytes(value.tobytes())
            if isinstance(value, complex | np.complexfloating) and dtype in _COMPLEX:
                value = value.real, value.imag
            elif not (isinstance(value, np.ndarray) and value.shape):
                raise _refusal(f"{count} values of {_named(item)}", value)
        if len(value) != count:
            raise ValueError(f"expected {count} values of {_named(item)}, got {len(value)}")
        return b"".join([pack(each) for each in value]) + padding

    return packed


def _record_packer(dtype: _DType) -> _t.Callable[[_t.Any], bytes]:
    layout = {name: field[:2] for name, field in (dtype.fields or {}).items()}
    spans = {name: (start, start + each.itemsize) for name, (each, start) in layout.items()}
    packers = {name: _packer(each) for name, (each, _) in layout.items()}

    def overlap(one: str, other: str) -> bool:
        return spans[one][0] < spans[other][1] and spans[other][0] < spans[one][1]

    shares = {name: {each for each in spans if overlap(name, each)} - {name} for name in spans}

    def packed(value: _t.Any) -> bytes:
        if _is_one(value, dtype):
            return bytes(value.tobytes())
        if isinstance(value, tuple):
            names = getattr(value, "_fields", spans)  # A named tuple goes by its names.
            if len(value) != len(names):
                raise ValueError(f"expected values for {', '.join(spans)}, got {len(value)}")
            value = dict(zip(names, value, strict=True))
        if not isinstance(value, _t.Mapping):
            raise _refusal(f"one {_named(dtype)}, or a dict or tuple of its fields", value)
        data = bytearray(dtype.itemsize)
        for name, each in value.items():
            if name not in spans:
                raise ValueError(f"no field {name!r}: there are {', '.join(spans)}")
            if clash := shares[name].intersection(value):
                raise ValueError(f"fields {name!r} and {sorted(clash)[0]!r} share their bytes")
            try:
                data[spans[name][0] : spans[name][1]] = packers[name](each)
            except (TypeError, ValueError) as error:
                raise _within(f"field {name!r}", error) from None
        for name, (start, stop) in spans.items():
            if start < stop and name not in value and shares[name].isdisjoint(value):
                raise ValueError(f"field {name!r} is missing")
        return bytes(data)

    return packed
