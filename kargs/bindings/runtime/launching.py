"""Setting a kernel's arguments and enqueueing it, from any thread."""

from __future__ import annotations

import numbers as _numbers
import struct as _struct
import threading as _threading
import typing as _t
from contextlib import suppress as _suppress

import numpy as np
import pyopencl as cl

from kargs.bindings.runtime.comparison import _difference, _Signature
from kargs.bindings.runtime.values import _refusal, _within

_OUT_OF_ORDER = int(cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)


def _launcher(program: cl.Program, signature: _Signature) -> _t.Callable[..., cl.Event]:
    name, arguments, required = signature.name, signature.arguments, signature.local_size
    kernel = _kernel(program, name)
    if difference := _difference(program, kernel, signature):
        advice = "generate them again, with the options that the program is built with"
        raise ValueError(f"{difference}; {advice}")
    # set_arg would do for bytes too, but takes microseconds to find out what they are.
    set_bytes = getattr(kernel, "_set_arg_buf", kernel.set_arg)
    steps: list[tuple[_t.Any, ...]] = [
        (index, each.usual, each.pack, each.check, set_bytes if each.is_value else kernel.set_arg)
        for index, each in enumerate(arguments)
    ]
    context = kernel.context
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
        events: list[cl.Event] | None = None
        try:
            for index, usual, pack, check, set_arg in steps:
                value = values[index]
                if type(value) in usual:
                    try:
                        set_arg(index, pack(value) if pack else value)
                        continue
                    except (_struct.error, OverflowError):
                        pass  # The number is out of range, which the check below will say.
                checked = check(value)
                set_arg(index, checked)
                if type(checked) is not bytes and checked is not value:  # It was an Array.
                    arrays += (index,)
                    if value.queue is not queue and value.context != context:
                        raise ValueError("the array belongs to another context")
                    if value.events:
                        events = [*(events or ()), *value.events]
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
            if events:
                wait_for = [*wait_for, *events] if wait_for else events
            event = enqueue(
                queue, kernel, global_size, local_size, offset, wait_for, g_times_l, allow_empty
            )
        except (TypeError, RuntimeError, cl.Error) as error:
            # pyopencl may say no more than std::bad_cast, so look for the cause.
            _check_queue_and_events(name, context, queue, wait_for)
            _check_sizes(name, global_size, local_size, offset, error)
            raise
        if not arrays:
            return event
        if queue is not last_queue:
            last_queue, is_in_order = queue, not queue.properties & _OUT_OF_ORDER
        # Later work on an array must wait for this launch. An in-order queue ensures that itself.
        for index in arrays:
            if arguments[index].is_written and not (is_in_order and values[index].queue is queue):
                values[index].add_event(event)
        return event

    launch.__dict__["kernel"] = kernel
    return launch


def _check_queue_and_events(
    kernel: str, context: cl.Context, queue: _t.Any, events: _t.Any
) -> None:
    if not isinstance(queue, cl.CommandQueue):
        raise _within(f"{kernel}: queue", _refusal("a pyopencl CommandQueue", queue)) from None
    if queue.context != context:
        raise ValueError(f"{kernel}: the queue belongs to another context") from None
    if events is not None and not isinstance(events, _t.Iterable):
        raise _within(f"{kernel}: wait_for", _refusal("a list of events", events)) from None
    for event in events or ():
        if not isinstance(event, cl.Event):
            raise _within(f"{kernel}: wait_for", _refusal("only events", event)) from None


def _check_sizes(
    kernel: str, global_size: _t.Any, local_size: _t.Any, offset: _t.Any, error: Exception
) -> None:
    """Raises if the sizes are why pyopencl raised `error`."""
    for size in (*global_size, *(local_size or ()), *(offset or ())):
        if not (isinstance(size, _numbers.Integral) and 0 <= int(size) < 1 << 64):
            raise ValueError(f"{kernel}: a size or an offset cannot be {size!r}") from error
    if getattr(error, "code", None) == cl.status_code.INVALID_WORK_GROUP_SIZE:
        sizes = f"global size {global_size} in work-groups of {local_size}"
        raise ValueError(f"{kernel}: the device cannot run {sizes}") from error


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
