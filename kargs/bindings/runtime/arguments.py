"""A check for each kind of argument."""

from __future__ import annotations

import typing as _t

import numpy as np
import pyopencl as cl
from pyopencl.array import Array as _Array

from kargs.bindings.runtime.dtypes import _COMPLEX, _VECTORS, _DType
from kargs.bindings.runtime.values import _has_layout, _named, _packer, _refusal, _usual_numbers

# pyopencl lacks these where it is built for OpenCL 1.2, as on macOS.
_SVM_POINTER: _t.Any = getattr(cl, "SVMPointer", ())
_PIPE: _t.Any = getattr(cl, "Pipe", ())


class _Argument(_t.NamedTuple):
    name: str
    check: _t.Callable[[_t.Any], _t.Any]
    """Returns what pyopencl should be given, or raises."""
    is_value: bool = False
    is_local: bool = False
    is_written: bool = False
    dtype: _DType | None = None
    """Of a value, or of what a pointer points to."""
    usual: _t.Container[type] = ()
    """The types that need no check."""
    pack: _t.Callable[[_t.Any], bytes] | None = None
    """For a number of such a type. It raises if the number is out of range."""


def _value(name: str, dtype: _t.Any) -> _Argument:
    dtype = np.dtype(dtype)
    usual, pack = _usual_numbers(dtype) if dtype.kind in "iuf" else ((), None)
    return _Argument(name, _packer(dtype), is_value=True, dtype=dtype, usual=usual, pack=pack)


def _buffer(name: str, element: _t.Any, const: bool = False) -> _Argument:
    """`element` is None where the kernel does not say."""
    dtype = None if element is None else np.dtype(element)

    def check(value: _t.Any) -> _t.Any:
        if isinstance(value, _Array):
            if value.dtype is not dtype and dtype is not None:
                _check_elements(value, dtype)
            if value.offset or not value.flags.forc:
                raise ValueError("the array is a view with an offset or with gaps; pass a copy")
            return value.base_data
        if isinstance(value, _SVM_POINTER):
            if isinstance(getattr(value, "mem", None), np.ndarray) and dtype is not None:
                _check_elements(value.mem, dtype)
            return value
        is_memory = isinstance(value, cl.MemoryObjectHolder)
        if value is None or (is_memory and not isinstance(value, (cl.Image, _PIPE))):
            return value
        hint = "copy it with pyopencl.array.to_device" if isinstance(value, np.ndarray) else ""
        raise _refusal("a pyopencl Array, Buffer, SVM pointer or None", value, hint)

    return _Argument(name, check, is_written=not const, dtype=dtype, usual={cl.Buffer})


def _check_elements(array: _t.Any, dtype: _DType) -> None:
    """An array's last axes may stand for a C array's, and for a vector's lanes."""
    base, axes = dtype.base, dtype.shape
    if base in _VECTORS and array.dtype == _VECTORS[base][0]:
        base, axes = array.dtype, (*axes, base.itemsize // array.dtype.itemsize)
    is_mask = array.dtype.kind == "b" and base in (np.int8, np.uint8)
    is_complex = base in _COMPLEX and array.dtype == _COMPLEX[base]
    if not (is_mask or is_complex or _has_layout(array.dtype, base)):
        raise _refusal(f"elements of {_named(dtype)}", array)
    if axes and not (array.shape[-len(axes) :] == axes and array.flags.c_contiguous):
        hint = f"it must be in C order, with a shape that ends in {axes}"
        raise _refusal(f"elements of {_named(dtype)}", array, hint)


def _local(name: str, element: _t.Any) -> _Argument:
    dtype = None if element is None else np.dtype(element)
    size = 1 if dtype is None else dtype.itemsize or 1

    def check(value: _t.Any) -> _t.Any:
        if not isinstance(value, cl.LocalMemory):
            raise _refusal("pyopencl.LocalMemory(bytes)", value)
        if not value.size or value.size % size:
            raise ValueError(f"{value.size} bytes are not one or more elements of {size} bytes")
        return value

    return _Argument(name, check, is_local=True, dtype=dtype)


def _image(name: str, shape: str | None, access: str | None) -> _Argument:
    """`shape` is a name in `cl.mem_object_type`."""
    wanted = shape and getattr(cl.mem_object_type, shape)
    forbidden = int(cl.mem_flags.WRITE_ONLY) * (access in ("read_only", "read_write"))
    forbidden |= int(cl.mem_flags.READ_ONLY) * (access in ("write_only", "read_write"))

    def check(value: _t.Any) -> _t.Any:
        if not isinstance(value, cl.Image):
            raise _refusal("a pyopencl Image", value)
        if wanted and value.type != wanted:
            kinds = cl.mem_object_type
            got = [each for each in dir(kinds) if getattr(kinds, each) == value.type]
            raise TypeError(f"expected an {shape}, got an {got[0]}")
        if value.flags & forbidden:
            raise ValueError(f"the kernel's access is {access}, which the image's flags forbid")
        return value

    return _Argument(name, check)


def _handle(name: str, kind: type) -> _Argument:
    def check(value: _t.Any) -> _t.Any:
        if not isinstance(value, kind):
            raise _refusal(f"a pyopencl {kind.__name__}", value)
        return value

    return _Argument(name, check)
