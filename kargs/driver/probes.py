"""Small programs that show what a driver's compiler does beyond the device's description."""

import struct
from collections.abc import Iterator

from kargs.frozen import Frozen
from kargs.inputs.compilers import LATER_BUILT_INS, Construct
from kargs.inputs.device import Device, language_name
from kargs.inputs.options import LANGUAGES
from kargs.inputs.prepare import UNOPTIMIZED

C_LANGUAGES = tuple(name for name in LANGUAGES if "++" not in name)
# Beyond these, a probe would only show how long a compiler can take.
_MOST_OBJECTS, _MOST_BYTES = 64, 4 << 20


class Probe(Frozen):
    """A program with a kernel `k`, which takes a buffer first if it is launched."""

    name: str
    source: str | bytes
    """Bytes are SPIR-V."""
    options: str = ""
    arguments: tuple[int | bytes, ...] | None = None
    """If it is to be launched, the rest: each a buffer size or a value. It must leave p[0] at 0."""


def kernel(body: str, before: str = "", parameters: str = "") -> str:
    return f"{before}\n__kernel void k(__global int *p{parameters}) {{ {body} }}\n"


_CALL = "p[0] = f(p[1]);"
_INLINE = kernel(_CALL, "inline int f(int x) { return x + 1; }")
_CONSTRUCTS: dict[Construct, str] = {
    "undefined-function": kernel(_CALL, "int f(int x);"),
    "unreached-undefined-function": kernel("", "int f(int x); int g(int x) { return f(x); }"),
    "unreached-undeclared-function": kernel("", "int g(int x) { return f(x); }"),
    "inline-only": _INLINE,
    "asm-keyword": kernel('asm volatile("" ::: "memory");'),
    "chained-comparison": kernel("p[0] = 0 < p[1] < p[2];"),
    "implicit-int": kernel("const x = 1; p[0] = x;"),
    "integer-as-pointer": kernel("int x = p; p[0] = x;"),
    "incompatible-pointer": kernel("__global float *q = p; *q = 1;"),
    "label-before-declaration": kernel("switch (p[0]) { case 1: int x = 2; p[0] = x; }"),
    "label-at-end-of-block": kernel("goto end; end:"),
    "redefined-built-in": kernel("", "uint rotate(uint a, uint b) { return a; }"),
    "unnamed-parameter": kernel(_CALL, "int f(int) { return 1; }"),
}
_RECURSION = kernel(_CALL, "int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }")

_EXTENSIONS = {
    "cl_khr_fp16": kernel(
        "half x = p[0]; p[1] = x * x;", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"
    ),
    "cl_khr_depth_images": kernel(
        "p[0] = read_imagef(image, (int2)(0));", parameters=", read_only image2d_depth_t image"
    ),
}
_ATOMIC = (
    "atomic_fetch_add_explicit((__global atomic_int *)p, 1, memory_order_{}, memory_scope_{});"
)
_FEATURES = {
    "__opencl_c_atomic_order_acq_rel": kernel(_ATOMIC.format("acq_rel", "work_group")),
    "__opencl_c_atomic_order_seq_cst": kernel(_ATOMIC.format("seq_cst", "work_group")),
    "__opencl_c_atomic_scope_device": kernel(_ATOMIC.format("relaxed", "device")),
    "__opencl_c_atomic_scope_all_devices": kernel(_ATOMIC.format("relaxed", "all_svm_devices")),
    "__opencl_c_device_enqueue": kernel(
        "enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1),"
        " ^{ p[0] = 1; });"
    ),
    "__opencl_c_generic_address_space": kernel("int *q = p; *q = 1;"),
    "__opencl_c_program_scope_global_variables": kernel("p[0] = n++;", "__global int n = 1;"),
    "__opencl_c_read_write_images": kernel(
        "write_imagef(image, (int2)(0), read_imagef(image, (int2)(1)));",
        parameters=", read_write image2d_t image",
    ),
    "__opencl_c_work_group_collective_functions": kernel("p[0] = work_group_reduce_add(p[1]);"),
}
# The specification has these, but they came later than some compilers.
_OPTIONS = (
    "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-kernel-arg-info", "-cl-no-subgroup-ifp",
    "-cl-strict-aliasing", "-cl-uniform-work-group-size", "-g",
)  # fmt: skip


def probes(device: Device) -> Iterator[Probe]:
    yield from (Probe(name, source) for name, source in _CONSTRUCTS.items())
    yield Probe("inline-only-unoptimized", _INLINE, UNOPTIMIZED)
    yield Probe("recursion", _RECURSION, arguments=())
    variadic = kernel("p[0] = F(1, 2);", "#define F(...) max(__VA_ARGS__)")
    yield Probe("variadic-macro", variadic, f"-cl-std={device.specified_language}")
    for name, built_in in LATER_BUILT_INS.items():
        yield Probe(name, kernel(f"{built_in.call};"), "-cl-std=CL1.2")
    yield from _past_the_limits(device)
    if device.spirv_versions:
        yield Probe("other-address-width", _spirv(0, 96 - device.address_bits))
        newest_minor = int(max(device.spirv_versions).partition(".")[2])
        yield Probe("unlisted-spirv", _spirv(newest_minor + 1, device.address_bits))
    elif device.version >= 210:
        yield Probe("unlisted-spirv", _spirv(0, device.address_bits))
    for name, source in _EXTENSIONS.items():
        if name not in device.extensions:
            yield Probe(name, source)
    for name, source in _FEATURES.items() if device.version >= 300 else ():
        if name not in device.features:
            yield Probe(name, source, "-cl-std=CL3.0")
    version = 300 if device.version >= 300 else device.c_version
    newest = f"-cl-std={language_name(version)}" if version >= 200 else ""
    if version >= 200:
        to_pointer = kernel("", parameters=", __global float *__global *q")
        yield Probe("pointer-to-pointer-argument", to_pointer, newest)
        in_struct = kernel("", "struct s { __global float *q; };", ", struct s value")
        yield Probe("pointer-in-struct-argument", in_struct, newest)
    for language in C_LANGUAGES:
        yield Probe(f"-cl-std={language}", kernel(""), f"-cl-std={language}")
    # Some options mean something only from OpenCL C 2.0 on.
    yield from (Probe(option, kernel(""), f"{newest} {option}") for option in _OPTIONS)


def local_memory(size_bytes: int) -> Probe:
    count = size_bytes // 4
    body = f"""
        __local volatile int numbers[{count}];
        for (int i = 0; i < {count}; i++) numbers[i] = i + p[1];
        for (int i = 0; i < {count}; i++) p[0] |= numbers[i] != i;
    """
    return Probe("too-much-local-memory", kernel(body))


def _spirv(minor_version: int, address_bits: int) -> bytes:
    """A module with one empty kernel."""
    void, signature, function, label = 1, 2, 3, 4
    instructions = [
        (17, 4),  # OpCapability Addresses
        (17, 6),  # OpCapability Kernel
        (14, address_bits // 32, 2),  # OpMemoryModel Physical32 or Physical64, OpenCL
        (15, 6, function, ord("k")),  # OpEntryPoint Kernel
        (19, void),  # OpTypeVoid
        (33, signature, void),  # OpTypeFunction
        (54, void, function, 0, signature),  # OpFunction
        (248, label),  # OpLabel
        (253,),  # OpReturn
        (56,),  # OpFunctionEnd
    ]
    words = [0x07230203, 1 << 16 | minor_version << 8, 0, label + 1, 0]
    for opcode, *operands in instructions:
        words += [len(operands) + 1 << 16 | opcode, *operands]
    return struct.pack(f"={len(words)}I", *words)


def _past_the_limits(device: Device) -> Iterator[Probe]:
    if (most := device.limit("CL_DEVICE_MAX_CONSTANT_ARGS") or 0) and most < _MOST_OBJECTS:
        names = [f"c{index}" for index in range(most + 1)]
        body = "p[0] = table[p[1]]" + "".join(f" + {name}[0]" for name in names) + ";"
        parameters = "".join(f", __constant int *{name}" for name in names)
        source = kernel(body, "__constant int table[2] = {0, 1};", parameters)
        yield Probe("too-many-constant-objects", source, arguments=(4,) * len(names))
    if (most := device.limit("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE") or 0) and most <= _MOST_BYTES:
        table = f"__constant int table[{most // 4 + 256}] = {{0, 1}};"
        yield Probe("too-much-constant-data", kernel("p[0] = table[p[1]];", table), arguments=())
    if (most := device.limit("CL_DEVICE_MAX_PARAMETER_SIZE") or 0) and most <= _MOST_BYTES:
        record = f"typedef struct {{ char bytes[{most}]; }} large;"
        source = kernel("p[0] = value.bytes[p[1]];", record, ", large value")
        yield Probe("too-many-parameter-bytes", source, arguments=(bytes(most),))
    names = [f"c{index}" for index in range(255)]
    source = kernel(f"p[0] = {' + '.join(names)};", "", "".join(f", char {n}" for n in names))
    yield Probe("too-many-arguments", source, arguments=(b"\0",) * len(names))
