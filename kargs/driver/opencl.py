"""Every call to pyopencl and to the driver beneath it. Runs only in a worker."""

import ctypes
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

import pyopencl

from kargs.arg_info import Reply
from kargs.driver import macro_report
from kargs.driver.description import Driver, DriverError
from kargs.errors import UsageError, WorkerSpentError
from kargs.inputs.live_device import device_from_pyopencl, device_info
from kargs.inputs.piglit.arguments import TestArgument
from kargs.inputs.piglit.tests import Test

cl: Any = pyopencl  # Its annotations differ from release to release.

# pyopencl hides a query's sizes, and builds with options and a cache of its own, which would lose
# the argument information. These calls go straight to the loader that it is linked with.
_c = ctypes.CDLL("OpenCL" if os.name == "nt" else cl._cl.__file__)
_c.clCreateProgramWithSource.argtypes = [c_void_p, c_uint, c_void_p, c_void_p, POINTER(c_int)]
_c.clCreateProgramWithSource.restype = c_void_p
_c.clBuildProgram.argtypes = [c_void_p, c_uint, c_void_p, c_char_p, c_void_p, c_void_p]
_c.clCompileProgram.argtypes = [c_void_p, c_uint, c_void_p, c_char_p, c_uint, *[c_void_p] * 4]
_c.clLinkProgram.argtypes = _c.clCompileProgram.argtypes
_c.clLinkProgram.restype = c_void_p
_c.clGetProgramBuildInfo.argtypes = [c_void_p, c_void_p, c_uint, c_size_t, c_void_p, c_void_p]
_c.clGetKernelArgInfo.argtypes = [c_void_p, c_uint, c_uint, c_size_t, c_void_p, c_void_p]

_UNWRITTEN = b"\xa5"  # No answer ends in this byte.
_SPARE_BYTES = 4096  # These follow a buffer, in case a driver writes past its end.
_NO_SIZE = c_size_t(-1).value


def status_name(code: int) -> str:
    try:
        return f"CL_{cl.status_code.to_string(code)}"
    except ValueError:
        return f"error {code}"


@contextmanager
def _calling(subject: str | None = None) -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        message = f"{error.routine} returned {status_name(error.code)}"
        message += f" for {subject}" if subject else ""
        raise DriverError(message, status_name(error.code)) from None


def _created(call: str, code: int, handle: int | None) -> Any:
    """The program that a call created, as pyopencl's object."""
    if code:
        raise DriverError(f"{call} returned {status_name(code)}", status_name(code))
    return cl.Program.from_int_ptr(handle, retain=False)


class Session:
    """One device, chosen as `PYOPENCL_CTX` chooses it, with a context and a queue."""

    status_name = staticmethod(status_name)

    def __init__(self, choice: str | None) -> None:
        self._device = device = _choose(choice)
        self.had_failed_launch = False
        self._warning_options: set[str] = set()
        try:
            with _calling():
                self._context = cl.Context([device])
                self._queue = cl.CommandQueue(self._context)
                self.driver = Driver(
                    device_from_pyopencl(device),
                    device.platform.name.strip(),
                    device.driver_version.strip(),
                    tuple(device.platform.extensions.split()),
                )
        except DriverError as error:
            raise UsageError(f"cannot use {device.name}: {error}") from None

    def device_info(self) -> dict[str, Any]:
        return device_info(self._device)

    def note_options(self, options: list[str]) -> None:
        """NVIDIA's driver keeps `-w` and `-Werror` for every later build in the process."""
        if not self._warning_options.issubset(options):
            raise WorkerSpentError
        self._warning_options.update({"-w", "-Werror"}.intersection(options))

    def build(self, text: bytes, options: bytes) -> "Built":
        return self._built(self._program(text), options)

    def build_module(self, spirv: bytes) -> "Built":
        status, create = c_int(), _c.clCreateProgramWithIL
        create.argtypes, create.restype = [c_void_p, c_char_p, c_size_t, POINTER(c_int)], c_void_p
        handle = create(self._context.int_ptr, spirv, len(spirv), status)
        return self._built(_created("clCreateProgramWithIL", status.value, handle), b"")

    def macros(self, names: Iterable[str], language: str | None) -> dict[str, str]:
        """The values of those that are defined. Empty if the driver refuses the language."""
        options = f"-cl-std={language}".encode() if language else b""
        try:
            built = self.build(macro_report.source(names), options)
            text = built.run_once(macro_report.KERNEL, macro_report.BUFFER_BYTES, ())
        except DriverError:
            return {}
        return macro_report.values(text)

    def _built(self, program: Any, options: bytes) -> "Built":
        device = c_void_p(self._device.int_ptr)
        code = _c.clBuildProgram(program.int_ptr, 1, byref(device), options, None, None)
        self._require_success("clBuildProgram", code, program.int_ptr)
        return Built(program, self._queue)

    def link(self, units: list[tuple[bytes, bytes]]) -> "Built":
        """Compiles each text with its options, and links them."""
        device, status = byref(c_void_p(self._device.int_ptr)), c_int()
        programs = [self._program(text) for text, _ in units]
        for program, (_, options) in zip(programs, units, strict=True):
            code = _c.clCompileProgram(program.int_ptr, 1, device, options, 0, *[None] * 4)
            self._require_success("clCompileProgram", code, program.int_ptr)
        inputs = (c_void_p * len(programs))(*(each.int_ptr for each in programs))
        handle = _c.clLinkProgram(
            self._context.int_ptr, 1, device, None, len(inputs), inputs, None, None, byref(status)
        )
        self._require_success("clLinkProgram", status.value, handle)
        return Built(cl.Program.from_int_ptr(handle, retain=False), self._queue)

    def _program(self, text: bytes) -> Any:
        status, strings = c_int(), byref(c_char_p(text))
        handle = _c.clCreateProgramWithSource(self._context.int_ptr, 1, strings, None, status)
        return _created("clCreateProgramWithSource", status.value, handle)

    def _require_success(self, call: str, code: int, program: int | None) -> None:
        if not code:
            return
        size, query, device = c_size_t(), cl.program_build_info.LOG, self._device.int_ptr
        _c.clGetProgramBuildInfo(program, device, query, 0, None, byref(size))
        log = ctypes.create_string_buffer(size.value + 1)  # It quotes source, in any encoding.
        _c.clGetProgramBuildInfo(program, device, query, size, log, None)
        message = f"{call} returned {status_name(code)}"
        raise DriverError(message, status_name(code), log.value.decode(errors="surrogateescape"))

    @staticmethod
    def ask(kernel: Any, index: int, param: int, size: int | None) -> Reply:
        """`clGetKernelArgInfo`, with the arguments of `arg_info.get_kernel_arg_info`."""
        room, returned = _UNWRITTEN * ((size or 0) + _SPARE_BYTES), c_size_t(_NO_SIZE)
        buffer = ctypes.create_string_buffer(room, len(room))
        status = _c.clGetKernelArgInfo(
            kernel and kernel.int_ptr,
            *(index, param, size or 0, None if size is None else buffer, byref(returned)),
        )
        reported = None if returned.value == _NO_SIZE else returned.value
        return Reply(status, buffer.raw.rstrip(_UNWRITTEN), reported)


class Built:
    """A program that the driver has built."""

    def __init__(self, program: Any, queue: Any) -> None:
        self._program, self._queue = program, queue
        with _calling():
            self.names: list[str] = program.kernel_names.split(";") if program.num_kernels else []

    def kernels(self) -> dict[str, Any]:
        return {name: self._kernel(name) for name in self.names}

    def launch(self, test: Test, contents: dict[int, bytes]) -> dict[int, bytes]:
        """Run a test whose arguments start with these contents, and read its results back."""
        kernel, held = self._kernel(str(test.kernel_name)), {}
        for argument in {each.position: each for each in test.args_out + test.args_in}.values():
            position = argument.position
            if position >= kernel.num_args:
                error = "CL_INVALID_ARG_INDEX"
                raise DriverError(f"there is no argument {position} ({error})", error)
            with _calling(f"argument {position}"):
                held[position] = self._set(kernel, argument, contents.get(position))
        sizes = (test.global_size, test.local_size, test.global_offset)
        whole, group, offset = (each and each[: test.dimensions] for each in sizes)
        results = {each.position: bytearray(each.size) for each in test.args_out}
        with _calling():
            cl.enqueue_nd_range_kernel(self._queue, kernel, whole, group, offset).wait()
            for each in test.args_out:
                image = each.image
                part = {"origin": (0, 0), "region": (image.width, image.height)} if image else {}
                cl.enqueue_copy(self._queue, results[each.position], held[each.position], **part)
        return {position: bytes(data) for position, data in results.items()}

    def run_once(self, name: str, size: int, arguments: tuple[int | bytes, ...]) -> bytes:
        """What one work-item leaves in its first argument, a buffer of this size.

        Each further argument is a buffer's size, or a value. Buffers start as zeros.
        """
        kernel, result = self._kernel(name), bytearray(size)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        with _calling():
            values = [
                cl.Buffer(self._queue.context, flags, hostbuf=bytes(each))
                if isinstance(each, int)
                else each
                for each in (size, *arguments)
            ]
            for index, value in enumerate(values):
                kernel.set_arg(index, value)
            cl.enqueue_nd_range_kernel(self._queue, kernel, (1,), (1,)).wait()
            cl.enqueue_copy(self._queue, result, values[0])
        return bytes(result)

    def _kernel(self, name: str) -> Any:
        with _calling(f"'{name}'"):
            return cl.Kernel(self._program, name)

    def _set(self, kernel: Any, argument: TestArgument, data: bytes | None) -> Any:
        context, flags = self._queue.context, cl.mem_flags
        value: Any = data
        if sampler := argument.sampler:
            addressing = getattr(cl.addressing_mode, sampler.addressing_mode)
            filtering = getattr(cl.filter_mode, sampler.filter_mode)
            value = cl.Sampler(context, sampler.normalized_coords, addressing, filtering)
        elif image := argument.image:
            layout = cl.ImageFormat(
                getattr(cl.channel_order, image.channel_order),
                getattr(cl.channel_type, image.channel_data_type),
            )
            access = flags.READ_ONLY if argument.line.key == "arg_in" else flags.WRITE_ONLY
            shape = (image.width, image.height)
            value = cl.create_image(
                context, access | flags.COPY_HOST_PTR, layout, shape, None, data
            )
        elif data is None:
            value = cl.LocalMemory(argument.size)  # This passes a size and a null pointer.
            if argument.kind == "buffer":
                # Local memory takes any size. A null global pointer takes only that of a cl_mem.
                pointer = ctypes.sizeof(c_void_p)
                with suppress(cl.LogicError):
                    return kernel.set_arg(
                        argument.position, cl.LocalMemory(max(argument.size, pointer))
                    )
                value = cl.LocalMemory(pointer)
        elif argument.kind == "buffer":
            value = cl.Buffer(context, flags.READ_WRITE | flags.COPY_HOST_PTR, hostbuf=data)
        kernel.set_arg(argument.position, value)
        return value


def _choose(choice: str | None) -> Any:
    found = []
    with suppress(cl.Error):
        for number, platform in enumerate(cl.get_platforms()):
            with suppress(cl.Error):
                found += [
                    f"\n  {number}:{index}  {platform.name}: {device.name}"
                    for index, device in enumerate(platform.get_devices())
                ]
    if not found:
        raise UsageError(
            "found no OpenCL device; install a driver: your GPU's, or PoCL for the CPU "
            "(apt install pocl-opencl-icd, or pip install 'pyopencl[pocl]')"
        )
    try:
        devices = cl.choose_devices(False, None if choice is None else choice.split(":"))
    except (RuntimeError, cl.Error) as error:
        problem = str(error)
    else:
        if len(devices) == 1:
            return devices[0]
        problem = "it names several"
    advice = f"give --context or PYOPENCL_CTX one of:{''.join(found)}"
    raise UsageError(f"cannot choose a device ({problem}); {advice}")
