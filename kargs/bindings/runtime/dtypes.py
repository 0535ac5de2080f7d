"""The annotations and the dtypes that a module's records and methods are written with."""

from __future__ import annotations

import typing as _t

import numpy as np
import pyopencl as cl
from pyopencl import cltypes
from pyopencl.array import Array as _Array

_Size: _t.TypeAlias = "int | tuple[int, ...]"
_Events: _t.TypeAlias = "_t.Sequence[cl.Event] | None"
_Integer: _t.TypeAlias = "int | np.integer[_t.Any]"
_Real: _t.TypeAlias = "float | np.floating[_t.Any] | np.integer[_t.Any]"
_Complex: _t.TypeAlias = "complex | np.complexfloating[_t.Any, _t.Any]"
_Vector: _t.TypeAlias = "_t.Sequence[_Real] | _Complex | np.void | np.ndarray[_t.Any, _t.Any]"
_Record: _t.TypeAlias = (
    "_t.Mapping[str, _t.Any] | tuple[_t.Any, ...] | np.void | np.ndarray[_t.Any, _t.Any]"
)
_Memory: _t.TypeAlias = "_Array | cl.MemoryObjectHolder | cl.SVMPointer | None"
_DType: _t.TypeAlias = "np.dtype[_t.Any]"

# Each vector's lane type and count. pyopencl has none of half, so they are made to match.
_VECTORS = dict(cltypes.vec_type_to_scalar_and_count)
_COMPLEX = {cltypes.float2: np.dtype(np.complex64), cltypes.double2: np.dtype(np.complex128)}


def _half_vector(lanes: int) -> _DType:
    model = cltypes.vec_types[np.dtype(np.ushort), lanes]
    dtype = np.dtype([(field[0], np.float16) for field in model.descr])
    _VECTORS[dtype] = np.dtype(np.float16), lanes
    return dtype


def _record(size: int, *fields: tuple[str, int, _t.Any]) -> _DType:
    """A dtype of `size` bytes, from each field's name, offset and type."""
    return np.dtype(
        {
            "names": [field[0] for field in fields],
            "offsets": [field[1] for field in fields],
            "formats": [field[2] for field in fields],
            "itemsize": size,
        }
    )
