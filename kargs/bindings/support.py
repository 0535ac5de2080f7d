"""What every generated Python module carries: its imports, and the code that checks a launch.

kargs never imports this file: it copies the text. So it uses nothing of kargs, and few names that
a kernel's record might want.
"""

from __future__ import annotations

import numbers as _numbers
import re as _re
import struct as _struct
import threading as _threading
import typing as _t
from contextlib import suppress as _suppress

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


# The rest checks launches, and is the same in all modules that kargs generates.

_OUT_OF_ORDER = int(cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
# pyopencl lacks these where it is built for OpenCL 1.2, as on macOS.
_SVM_POINTER: _t.Any = getattr(cl, "SVMPointer", ())
_PIPE: _t.Any = getattr(cl, "Pipe", ())
_LOCAL = cl.kernel_arg_address_qualifier.LOCAL
_LOCALITY = {True: "in local memory", False: "not in local memory"}
_BUILT_IN = r"(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?\*?|image\dd\w*|sampler_t"
_NOT_THE_TYPE = (
    r"\b_cl_|\b(__)?(struct|union|enum|signed|const|volatile|restrict|pipe"
    r"|global|constant|local|private|read_only|write_only|read_write)\b"
)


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
    """The types that need no look before they are packed, and the function that packs them."""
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


def _is_one(value: _t.Any, dtype: _DType) -> bool:
    is_numpy = isinstance(value, (np.ndarray, np.void))
    return is_numpy and value.size == 1 and (value.dtype is dtype or value.dtype == dtype)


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


class _Argument(_t.NamedTuple):
    name: str
    check: _t.Callable[[_t.Any], _t.Any]
    """Returns what pyopencl should be given, or raises."""
    is_value: bool = False
    is_local: bool = False
    is_written: bool = False
    usual: _t.Container[type] = ()
    """The types that need no check."""
    pack: _t.Callable[[_t.Any], bytes] | None = None
    """For a number of such a type. It raises if the number is out of range."""


def _value(name: str, dtype: _t.Any) -> _Argument:
    dtype = np.dtype(dtype)
    usual, pack = _usual_numbers(dtype) if dtype.kind in "iuf" else ((), None)
    return _Argument(name, _packer(dtype), is_value=True, usual=usual, pack=pack)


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

    return _Argument(name, check, is_written=not const, usual={cl.Buffer})


def _check_elements(array: _t.Any, dtype: _DType) -> None:
    """An array's last axes may stand for a C array's, and for a vector's lanes."""
    base, axes = dtype.base, dtype.shape
    if base in _VECTORS and array.dtype == _VECTORS[base][0]:
        base, axes = array.dtype, (*axes, base.itemsize // array.dtype.itemsize)
    is_mask = array.dtype.kind == "b" and base in (np.int8, np.uint8)
    if array.dtype not in (base, _COMPLEX.get(base, base)) and not is_mask:
        raise _refusal(f"elements of {_named(dtype)}", array)
    if axes and not (array.shape[-len(axes) :] == axes and array.flags.c_contiguous):
        hint = f"it must be in C order, with a shape that ends in {axes}"
        raise _refusal(f"elements of {_named(dtype)}", array, hint)


def _local(name: str, element: _t.Any) -> _Argument:
    size = 1 if element is None else np.dtype(element).itemsize or 1

    def check(value: _t.Any) -> _t.Any:
        if not isinstance(value, cl.LocalMemory):
            raise _refusal("pyopencl.LocalMemory(bytes)", value)
        if not value.size or value.size % size:
            raise ValueError(f"{value.size} bytes are not one or more elements of {size} bytes")
        return value

    return _Argument(name, check, is_local=True)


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


class _Signature(_t.NamedTuple):
    name: str
    arguments: list[_Argument]
    type_names: list[list[str | None]]
    """For each argument, what a driver may call its type. None stands for any typedef."""
    local_size: tuple[int, ...] | None = None
    address_bits: int | None = None


def _launcher(program: cl.Program, signature: _Signature) -> _t.Callable[..., cl.Event]:
    name, arguments, required = signature.name, signature.arguments, signature.local_size
    kernel = _kernel(program, name)
    if difference := _difference(kernel, signature):
        advice = "generate them again, with the options that the program is built with"
        raise ValueError(f"{difference}; {advice}")
    # set_arg would do for bytes too, but takes microseconds to find out what they are.
    set_bytes = getattr(kernel, "_set_arg_buf", kernel.set_arg)
    steps: list[tuple[_t.Any, ...]] = [
        (index, each.usual, each.pack, each.check, set_bytes if each.is_value else kernel.set_arg)
        for index, each in enumerate(arguments)
    ]
    enqueue: _t.Callable[..., cl.Event] = cl.enqueue_nd_range_kernel
    last_queue: cl.CommandQueue | None = None
    is_in_order = False

    def launch(
        queue: cl.CommandQueue,
        global_size: _t.Any,
        local_size: _t.Any,
        values: tuple[_t.Any, ...],
        offset: _t.Any,
        wait_for: _t.Any,
        g_times_l: bool,
        allow_empty: bool,
    ) -> cl.Event:
        nonlocal last_queue, is_in_order
        arrays: tuple[int, ...] = ()
        try:
            for index, usual, pack, check, set_arg in steps:
                value = values[index]
                if type(value) in usual:
                    try:
                        set_arg(index, pack(value) if pack else value)
                        continue
                    except (_struct.error, OverflowError):
                        pass  # The check words the refusal.
                checked = check(value)
                set_arg(index, checked)
                if type(checked) is not bytes and checked is not value:  # It was an Array.
                    arrays += (index,)
                    if value.events:
                        wait_for = [*(wait_for or ()), *value.events]
        except (TypeError, ValueError, cl.Error) as error:
            raise _within(f"{name}: argument '{arguments[index].name}'", error) from None
        if type(global_size) is not tuple:
            global_size = _axes(name, "global_size", global_size)
        if local_size is not None and type(local_size) is not tuple:
            local_size = _axes(name, "local_size", local_size)
        if offset is not None:
            offset = _axes(name, "global_offset", offset)
        if required:
            local_size = _required_size(name, required, len(global_size), local_size)
        try:
            event = enqueue(
                queue, kernel, global_size, local_size, offset, wait_for, g_times_l, allow_empty
            )
        except cl.LogicError as error:
            if error.code != cl.status_code.INVALID_WORK_GROUP_SIZE:
                raise
            sizes = f"global size {global_size} in work-groups of {local_size}"
            raise ValueError(f"{name}: the device cannot run {sizes}") from error
        except RuntimeError as error:  # pyopencl says no more than std::bad_cast.
            for size in (*global_size, *(local_size or ()), *(offset or ())):
                if not (isinstance(size, _numbers.Integral) and 0 <= int(size) < 1 << 64):
                    raise ValueError(f"{name}: a size or an offset cannot be {size!r}") from error
            raise
        if not arrays:
            return event
        if queue is not last_queue:
            last_queue, is_in_order = queue, not queue.properties & _OUT_OF_ORDER
        # What a written array does next must wait, unless its queue sees to that.
        for index in arrays:
            if arguments[index].is_written and not (is_in_order and values[index].queue is queue):
                values[index].add_event(event)
        return event

    vars(launch)["kernel"] = kernel
    return launch


def _axes(kernel: str, what: str, size: _t.Any) -> tuple[_t.Any, ...]:
    if not isinstance(size, _numbers.Integral | tuple | list | np.ndarray):
        raise _within(f"{kernel}: {what}", _refusal("an integer or a tuple of them", size))
    return tuple(np.atleast_1d(np.asarray(size)).tolist())


def _required_size(
    kernel: str, required: tuple[int, ...], dimensions: int, given: tuple[int, ...] | None
) -> tuple[int, ...]:
    size = required[:dimensions]
    if (*size, 1, 1)[:3] != required:
        raise ValueError(f"{kernel}: work-groups are {required}, so global_size needs more axes")
    if given is not None and (*given, 1, 1)[:3] != required:
        raise ValueError(f"{kernel}: local_size must be {size} or None, not {given}")
    return size


def _kernel(program: cl.Program, name: str) -> cl.Kernel:
    # PoCL renames whatever has the name of a built-in function, such as `step`.
    for spelling in (name, f"_cl_{name}"):
        with _suppress(cl.Error):
            return cl.Kernel(program, spelling)
    raise ValueError(f"{name}: the program is not built, or has no such kernel")


def _difference(kernel: _t.Any, signature: _Signature) -> str | None:
    """The first way in which the driver can tell that these bindings are for another kernel."""
    for what, ours, theirs in _facts(kernel, signature):
        if ours != theirs:
            return (
                f"{signature.name}: the program's {what} is {theirs}, but the bindings' is {ours}"
            )
    return None


def _facts(kernel: _t.Any, signature: _Signature) -> _t.Iterator[tuple[str, _t.Any, _t.Any]]:
    """Each is what is compared, the bindings' value, and the driver's."""
    yield "argument count", len(signature.arguments), kernel.num_args
    for device in kernel.program.devices:
        with _suppress(cl.Error):  # The program may not be built for every device.
            query = cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE
            size = tuple(kernel.get_work_group_info(query, device))
            if signature.local_size and 0 not in size:
                yield "work-group size", signature.local_size, size
            if signature.address_bits:
                yield "address width", signature.address_bits, device.address_bits
    with _suppress(cl.Error):  # Most drivers describe arguments only under -cl-kernel-arg-info.
        info, names = cl.kernel_arg_info, [each.name for each in signature.arguments]
        found = [kernel.get_arg_info(index, info.NAME) for index, _ in enumerate(names)]
        found = [name.removeprefix("_cl_") for name in found]
        if set(found) == set(names):
            yield "order of arguments", names, found
        for index, (name, ours) in enumerate(zip(names, signature.type_names, strict=True)):
            theirs = _plain_type(kernel.get_arg_info(index, info.TYPE_NAME))
            known = [each for each in ours if each]
            may_be_any = None in ours and not _re.fullmatch(_BUILT_IN, theirs or "")
            if theirs and known and theirs not in known and not may_be_any:
                yield f"type of '{name}'", known[0], theirs
            is_local = kernel.get_arg_info(index, info.ADDRESS_QUALIFIER) == _LOCAL
            ours_is_local = signature.arguments[index].is_local
            yield f"'{name}'", _LOCALITY[ours_is_local], _LOCALITY[is_local]


def _plain_type(reported: str) -> str | None:
    """A driver's name for a type, as the bindings spell it. None if it is more than a name."""
    name = _re.sub(_NOT_THE_TYPE, "", reported)
    name = _re.sub(r"\bunsigned\s+(?=char|short|int|long)", "u", name)
    found = _re.fullmatch(r"\s*(\w+)\s*(\*?)\s*", name)
    return found[1] + found[2] if found else None


class _Launchers(dict[str, _t.Callable[..., cl.Event]]):
    """Each is made on first use: a module may cover more kernels than one program has."""

    def __init__(self, program: cl.Program, signatures: _t.Mapping[str, _Signature]) -> None:
        self._program, self._signatures = program, signatures

    def __missing__(self, key: str) -> _t.Callable[..., cl.Event]:
        self[key] = _launcher(self._program, self._signatures[key])
        return self[key]


class _PerThread(_threading.local):
    """A cl_kernel holds its arguments, so no two threads may share one."""

    def __init__(self, program: cl.Program, signatures: _t.Mapping[str, _Signature]) -> None:
        if not isinstance(program, cl.Program):
            raise _refusal("a built pyopencl.Program", program)
        self.launchers = _Launchers(program, signatures)
