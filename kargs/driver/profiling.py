"""Finding out what a driver's compiler does, for a saved profile."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol, TypeVar

from kargs.driver import probes
from kargs.driver.description import Driver, DriverError
from kargs.driver.probes import Probe
from kargs.driver.session import connect
from kargs.errors import UsageError
from kargs.frozen import replace
from kargs.inputs.compilers import KEY, LATER_BUILT_INS, Compiler, is_plain_macro
from kargs.inputs.device import Device, language_name
from kargs.inputs.device_options import FEATURES_OF_2_0, listed_macros
from kargs.inputs.request import Failure, Request

Result = TypeVar("Result")

_ACCEPTED = "accepted"
# No compiler lists its macros, so these are asked for by name, beside those of the device.
_MACROS = """
    __OPENCL_C_VERSION__ __clang_major__ __clang_minor__ __GNUC__
    __NV_CL_C_VERSION __NV_CL_C_VERSION_1_0 __NV_CL_C_VERSION_1_1 __NV_CL_C_VERSION_1_2
    __NV_CL_C_VERSION_2_0 __NV_CL_C_VERSION_3_0 __NVPTX__ __PTX__ __CUDA_ARCH__
    __AMD__ __AMDGPU__ __AMDGCN__ __amdgcn__ __AMDGCN_WAVEFRONT_SIZE __GPU__ __CPU__
    __INTEL_LLVM_COMPILER __SPIRV__ __SPIRV32__ __SPIRV64__ __APPLE__ __linux__ __unix__ _WIN32
    __i386__ __x86_64__ __arm__ __aarch64__ __riscv __SSE2__ __AVX__ __AVX2__ __AVX512F__
    POCL_DEVICE_ADDRESS_BITS FP_FAST_FMA FP_FAST_FMAF FP_FAST_FMA_HALF
    cl_clang_storage_class_specifiers cles_khr_int64 cl_khr_int64 cl_khr_fp16 cl_khr_fp64
    cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_depth_images cl_khr_gl_sharing
    cl_khr_gl_msaa_sharing cl_khr_mipmap_image cl_khr_mipmap_image_writes cl_khr_srgb_image_writes
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics
    cl_khr_int64_extended_atomics cl_khr_select_fprounding_mode cl_khr_subgroups
    cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce cl_khr_subgroup_extended_types
    cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_rotate
    cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_extended_bit_ops
    cl_khr_integer_dot_product cl_khr_kernel_clock cl_ext_float_atomics cl_amd_media_ops
    cl_amd_media_ops2 cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_long
    cl_intel_subgroups_short cl_intel_required_subgroup_size
    __opencl_c_3d_image_writes __opencl_c_fp64 __opencl_c_images __opencl_c_read_write_images
    __opencl_c_subgroups __opencl_c_integer_dot_product_input_4x8bit
    __opencl_c_integer_dot_product_input_4x8bit_packed
    __opencl_c_ext_fp32_global_atomic_add __opencl_c_ext_fp32_local_atomic_add
    __opencl_c_ext_fp32_global_atomic_min_max __opencl_c_ext_fp32_local_atomic_min_max
    __opencl_c_ext_fp64_global_atomic_add __opencl_c_ext_fp64_local_atomic_add
    __opencl_c_ext_fp64_global_atomic_min_max __opencl_c_ext_fp64_local_atomic_min_max
"""


class Run(Protocol):
    """Runs a job in a worker, where a crash costs only that job."""

    def __call__(self, job: Callable[[Request], Result], /) -> Result | Failure: ...


def profile(run: Run, choice: str | None, driver: Driver) -> str:
    """The JSON of a profile: the device as clinfo describes it, and its compiler."""
    device = driver.device
    info = run(partial(_device_info, choice))
    by_default = run(partial(_defined_macros, choice, None))
    if isinstance(info, Failure) or isinstance(by_default, Failure) or not by_default:
        raise UsageError(f"cannot probe {driver}: it does not build and run a simple kernel")
    # A compiler of OpenCL C 1.1 need not say which version it compiles.
    version = by_default.get("__OPENCL_C_VERSION__", "")
    default = language_name(int(version)) if version.isdecimal() else None
    outcomes = {each.name: run(partial(_outcome, choice, each)) for each in probes.probes(device)}
    local_bytes, outcomes["too-much-local-memory"] = _local_limit(run, choice, device)
    known = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
    compiler = Compiler(
        default if default in probes.C_LANGUAGES else None,
        tuple(macro_departures(run, choice, device)),
        tuple(sorted(name for name, outcome in known.items() if outcome == _ACCEPTED)),
        # That it refuses an unlisted extension, or a later version's built-in, goes without saying.
        tuple(
            (name, outcome)
            for name, outcome in sorted(known.items())
            if outcome != _ACCEPTED and not name.startswith(("cl_", "__", *LATER_BUILT_INS))
        ),
        local_bytes,
    )
    document = {
        "platforms": [{"CL_PLATFORM_NAME": driver.platform}],
        "devices": [{"online": [info | {KEY: compiler.to_json()}]}],
    }
    return json.dumps(document, indent=1) + "\n"


def macro_departures(
    run: Run, choice: str | None, device: Device
) -> Iterator[tuple[str, str, str | None]]:
    """The macros that are not as the device's description has them."""
    for language in probes.C_LANGUAGES:
        defined = run(partial(_defined_macros, choice, language))
        if isinstance(defined, Failure) or not defined:
            continue
        defined.pop("__OPENCL_C_VERSION__", None)
        listed = listed_macros(device, language)
        for name in sorted({*defined, *listed}):
            value = defined.get(name)
            if value != listed.get(name) and is_plain_macro(name, value):
                yield language, name, value


def _local_limit(
    run: Run, choice: str | None, device: Device
) -> tuple[int | None, str | Failure | None]:
    """The most local memory that works and the error past it, if the build is what refuses more.

    A driver that builds any amount is not made to run it: PoCL would abort.
    """

    def outcome(size: int, arguments: tuple[()] | None = None) -> str | Failure | None:
        return run(
            partial(_outcome, choice, replace(probes.local_memory(size), arguments=arguments))
        )

    reported = device.limit("CL_DEVICE_LOCAL_MEM_SIZE") or 0
    works, fails = reported // 8 * 4, reported * 16
    error = outcome(fails) if reported else None
    if error == _ACCEPTED or not isinstance(error, str):
        return None, None
    while fails - works > 4:
        middle = (works + fails) // 8 * 4
        works, fails = (middle, fails) if outcome(middle) == _ACCEPTED else (works, middle)
    return works if outcome(works, ()) == _ACCEPTED else None, error


def _device_info(choice: str | None, _: Request) -> dict[str, Any]:
    return connect(choice).device_info()


def _outcome(choice: str | None, probe: Probe, _: Request) -> str | None:
    """`_ACCEPTED`, or the driver's error. None if it ran, and its result cannot be trusted."""
    session = connect(choice)
    try:
        if isinstance(probe.source, bytes):
            built = session.build_module(probe.source)
        else:
            built = session.build(probe.source.encode(), probe.options.encode())
    except DriverError as error:
        return error.opencl_error
    try:
        result = bytes(4) if probe.arguments is None else built.run_once("k", 16, probe.arguments)
    except DriverError as error:
        session.had_failed_launch = True
        return error.opencl_error
    return _ACCEPTED if result[:4] == bytes(4) else None


def _defined_macros(choice: str | None, language: str | None, _: Request) -> dict[str, str]:
    session = connect(choice)
    names = {*_MACROS.split(), *FEATURES_OF_2_0, *listed_macros(session.driver.device, "CL3.0")}
    return session.macros(sorted(names), language)
