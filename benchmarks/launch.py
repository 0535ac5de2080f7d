"""What a launch and a second build cost through kargs, beside plain pyopencl.

Run it alone: python benchmarks/launch.py. It uses the device that PYOPENCL_CTX names.

Each figure is the median over rounds, in which the contenders take turns. `launch` times a batch
and the wait for it to finish. `host only` holds the queue behind a user event, so that it times
just the Python and the enqueue: the hardest test of a wrapper. `build` is a kernel of
kargs.build, and `bindings` one of a generated module. `plain` passes ready-made NumPy
scalars and Buffers; `tuned` has had set_scalar_arg_dtypes, which is pyopencl at its fastest.
"""

import time
from collections.abc import Callable
from statistics import median
from timeit import timeit
from typing import NamedTuple

import numpy as np
import pyopencl as cl
import pyopencl.array

import kargs

SOURCE = """
kernel void copy(global const float *x, global float *y) { *y = *x; }
kernel void saxpy(global const float *x, global float *y, float a, int n) { *y = a * *x + n; }
kernel void many(global const float *x, global float *y, int width, int height, float a, float b,
                 float4 tint, uint seed) { *y = tint.x * a + b + width + height + seed; }
"""
SECOND_BUILDS = {
    "3 kernels": SOURCE,
    "with pyopencl-complex.h": "#include <pyopencl-complex.h>\nkernel void k(cfloat_t z) {}",
    "200 kernels, each with a struct": "".join(
        f"struct s{n} {{ char a; float4 b; }}; kernel void k{n}(global struct s{n} *p) {{}}\n"
        for n in range(200)
    ),
}
BATCH, ROUNDS = 500, 21
Launch = Callable[[], object]


class Row(NamedTuple):
    """Microseconds for one launch."""

    kernel: str
    mode: str
    build: float
    bindings: float
    plain: float
    tuned: float


def contenders(queue: cl.CommandQueue) -> dict[str, list[Launch]]:
    program = cl.Program(queue.context, SOURCE).build()
    built = kargs.build(queue.context, SOURCE)
    bound = kargs.bind(kargs.loads(SOURCE)).Kernels(program)
    x, y = (cl.array.zeros(queue, 1, np.float32) for _ in range(2))
    x.finish(), y.finish()
    f32, i32, tint = np.float32, np.int32, cl.cltypes.make_float4(1, 2, 3, 4)

    def four(name: str, memory: tuple, values: list, types: list) -> list[Launch]:
        plain, tuned = cl.Kernel(program, name), cl.Kernel(program, name)
        tuned.set_scalar_arg_dtypes([None, None, *types])
        typed = [v if v is tint else kind(v) for v, kind in zip(values, types, strict=True)]
        start, buffers = (queue, (1,), None), (x.data, y.data)
        calls = [
            (built[name], (*start, *memory, *values)),
            (getattr(bound, name), (*start, *memory, *values)),
            (plain, (*start, *buffers, *typed)),
            (tuned, (*start, *buffers, *values)),
        ]
        return [
            lambda call=call, arguments=arguments: call(*arguments) for call, arguments in calls
        ]

    many = [3, 4, 1.0, 2.0, tint, 7], [i32, i32, f32, f32, tint.dtype, np.uint32]
    return {
        "2 Buffers": four("copy", (x.data, y.data), [], []),
        "2 Buffers, 2 scalars": four("saxpy", (x.data, y.data), [2.0, 3], [f32, i32]),
        "2 Arrays, 2 scalars": four("saxpy", (x, y), [2.0, 3], [f32, i32]),
        "2 Buffers, 6 values": four("many", (x.data, y.data), *many),
    }


def microseconds(queue: cl.CommandQueue, launch: Launch, host_only: bool) -> float:
    if host_only:
        gate = cl.UserEvent(queue.context)
        cl.enqueue_marker(queue, wait_for=[gate])
    start = time.perf_counter()
    for _ in range(BATCH):
        launch()
    enqueued = time.perf_counter()
    if host_only:
        gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()
    return ((enqueued if host_only else time.perf_counter()) - start) / BATCH * 1e6


def measure(queue: cl.CommandQueue) -> list[Row]:
    rows, cases = [], contenders(queue)
    for mode in ("launch", "host only"):
        for kernel, launches in cases.items():
            rounds = [
                [microseconds(queue, launch, mode == "host only") for launch in launches]
                for _ in range(ROUNDS + 1)
            ]
            rows.append(Row(kernel, mode, *map(median, zip(*rounds[1:], strict=True))))
    return rows


def second_builds(context: cl.Context, source: str) -> list[float]:
    """Milliseconds through kargs and through pyopencl, once each has built the source before."""
    builds = (lambda: kargs.build(context, source), lambda: cl.Program(context, source).build())
    rounds = [[timeit(build, number=1) * 1e3 for build in builds] for _ in range(ROUNDS + 1)]
    return list(map(median, zip(*rounds[1:], strict=True)))


def main() -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    print(f"Microseconds a launch on {queue.device.name}, pyopencl {cl.VERSION_TEXT}\n")
    print(f"{'arguments':22}{'timed':10}" + "".join(f"{name:>10}" for name in Row._fields[2:]))
    for kernel, mode, *times in measure(queue):
        print(f"{kernel:22}{mode:10}" + "".join(f"{each:10.2f}" for each in times))
    print(f"\nMilliseconds for a second build\n\n{'source':32}{'kargs':>10}{'pyopencl':>10}")
    for name, source in SECOND_BUILDS.items():
        times = second_builds(queue.context, source)
        print(f"{name:32}" + "".join(f"{each:10.1f}" for each in times))


if __name__ == "__main__":
    main()
