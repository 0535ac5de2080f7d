"""The Python wrappers, on PoCL: what they take, what they refuse, and what they say."""

import sys
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.tools
import pytest
from hosts import DATA, run, write
from pyopencl import cltypes

import kargs
from kargs import bind

SOURCE = """
typedef struct { char tag; float3 pos; } marker;
typedef union { uint u; float f; } bits;
kernel void amplify(global float *data, float gain) { if (data) data[get_global_id(0)] *= gain; }
kernel void numbers(global long *out, uchar small, int n, ulong big) {
    out[0] = small, out[1] = n, out[2] = big;
}
kernel void shapes(global float *out, float3 v, marker m, bits b) {
    out[0] = v.z, out[1] = m.tag, out[2] = m.pos.y, out[3] = b.f;
}
kernel void rows(global float3 *points, constant int grid[][2]) { points[1].x = grid[1][1]; }
__attribute__((reqd_work_group_size(4, 2, 1)))
kernel void tiled(global int *out, local int *tmp) { out[0] = get_local_size(0); }
kernel void pixel(read_only image2d_t from, sampler_t how, global float4 *out) {
    *out = read_imagef(from, how, (int2)(0, 0));
}
kernel void nothing(void) {}
"""


@pytest.fixture(scope="module")
def module():
    return bind(kargs.loads(SOURCE))


@pytest.fixture(scope="module")
def kernels(module, queue):
    return module.Kernels(cl.Program(queue.context, SOURCE).build())


def ones(queue, shape=4, dtype=np.float32):
    return cla.to_device(queue, np.ones(shape, dtype))


def image(queue, flags=cl.mem_flags.READ_ONLY, shape=(2, 2)):
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    pixels = np.full((*shape, 4), 7, np.float32)
    create = getattr(cl, "create_image", cl.Image)
    return create(queue.context, flags | cl.mem_flags.COPY_HOST_PTR, form, shape, None, pixels)


@pytest.mark.parametrize("gain", [3, 3.0, np.int32(3), np.float64(3), np.float16(3), np.array(3.0)])
def test_any_number_becomes_the_right_float(gain, kernels, queue):
    data = ones(queue)
    assert isinstance(kernels.amplify(queue, (4,), None, data, gain), cl.Event)
    assert list(data.get()) == [3] * 4


def test_integers_to_their_limits(kernels, queue):
    out = ones(queue, 3, np.int64)
    kernels.numbers(queue, 1, 1, out, big=2**64 - 1, small=np.True_, n=np.int64(-(2**31)))
    assert list(out.get()) == [1, -(2**31), -1]


def test_every_kind_of_memory(kernels, queue):
    data = ones(queue)
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    pooled = cla.to_device(queue, np.ones(4, np.float32), allocator=pool)
    svm = cl.SVM(cl.csvm_empty(queue.context, 4, np.float32))
    cl.enqueue_copy(queue, svm, np.ones(4, np.float32))
    for memory in (data.data, data[:2], pooled, pooled.data, svm, None):
        kernels.amplify(queue, 2, None, memory, 2)
    with svm.map_ro(queue) as shared:
        assert (data.get()[0], pooled.get()[0], shared[0]) == (4, 4, 2)
    with pytest.raises(TypeError, match="expected elements of float32"):
        kernels.amplify(queue, 2, None, cl.SVM(cl.csvm_empty(queue.context, 4, np.int32)), 2)


def test_vectors_and_records_in_each_spelling(module, kernels, queue):
    element = np.zeros(1, module.marker)
    element["tag"], element["pos"]["y"] = 5, 6
    backwards = namedtuple("backwards", "pos tag")
    for vector, marker in [
        ((0, 0, 4), {"pos": [0, 6, 0], "tag": 5}),
        (np.array([0.0, 0.0, 4.0]), (5, cltypes.make_float3(0, 6, 0))),
        (cltypes.make_float3(0, 0, 4), element[0]),
        ([0, 0, 4], element),
        ([0, 0, 4], backwards((0, 6, 0), 5)),
    ]:
        out = ones(queue)
        kernels.shapes(queue, 1, None, out, vector, marker, {"u": 0x40E00000})
        assert list(out.get()) == [4, 5, 6, 7]


def test_last_axes_stand_for_lanes_and_rows(kernels, queue):
    grid = cla.to_device(queue, np.arange(4, dtype=np.int32).reshape(2, 2))
    plain, typed = ones(queue, (2, 4)), ones(queue, 2, cltypes.float3)
    for points in (plain, typed):
        kernels.rows(queue, 1, None, points, grid)
    assert plain.get()[1, 0] == typed.get()[1]["x"] == 3


@pytest.mark.parametrize("local_size", [None, (4, 2), [4, 2, 1]])
def test_the_required_work_group_size_is_passed(local_size, kernels, queue):
    out = ones(queue, 1, np.int32)
    kernels.tiled(queue, (8, 2), local_size, out, cl.LocalMemory(4))
    assert out.get()[0] == 4


def test_images_and_samplers(kernels, queue):
    out = ones(queue, 1, cltypes.float4)
    sampler = cl.Sampler(queue.context, False, cl.addressing_mode.NONE, cl.filter_mode.NEAREST)
    kernels.pixel(queue, 1, None, image(queue), sampler, out)
    assert out.get()[0]["w"] == 7


def test_pyopencls_keywords(kernels, queue):
    data, gate = ones(queue), cl.UserEvent(queue.context)
    event = kernels.amplify(queue, 1, 2, data, 2, global_offset=1, g_times_l=True, wait_for=[gate])
    queue.flush()
    waited = event.command_execution_status != cl.command_execution_status.COMPLETE
    gate.set_status(cl.command_execution_status.COMPLETE)
    kernels.amplify(queue, 0, None, data, 2, allow_empty_ndrange=True)
    kernels.nothing(queue, 1, None)
    assert waited and list(data.get()) == [1, 1, 2, 2]


def test_an_array_of_another_queue_is_waited_for_and_then_waits(kernels, queue):
    data, gate = ones(cl.CommandQueue(queue.context)), cl.UserEvent(queue.context)
    data.add_event(gate)
    event = kernels.amplify(queue, 4, None, data, 2)
    waited = event.command_execution_status != cl.command_execution_status.COMPLETE
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert waited and event in data.events and list(data.get()) == [2] * 4


def test_threads_never_launch_with_each_others_arguments(kernels, queue):
    def work(gain):
        data = ones(queue, 300)
        for index in range(300):
            kernels.amplify(queue, 1, None, data, gain, global_offset=index)
        return set(data.get())

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, range(2, 6))) == [{2}, {3}, {4}, {5}]
    finally:
        sys.setswitchinterval(interval)


MARKER = {"tag": 1, "pos": (0, 0, 0)}
REFUSALS = [
    ("amplify", "data", lambda q: ones(q, 4, np.int32), TypeError, "float32, got Array of int32"),
    ("amplify", "data", lambda q: ones(q, 4, ">f4"), TypeError, "got Array of >f4"),
    ("amplify", "data", lambda q: np.ones(4, np.float32), TypeError, "to_device"),
    ("amplify", "data", lambda q: ones(q)[1:], ValueError, "offset"),
    ("amplify", "data", lambda q: ones(q)[::2], ValueError, "gaps"),
    ("amplify", "data", image, TypeError, "got Image"),
    ("amplify", "data", cl.LocalMemory(4), TypeError, "got LocalMemory"),
    ("amplify", "data", 2.0, TypeError, "got float"),
    ("amplify", "gain", ones, TypeError, "expected a number"),
    ("amplify", "gain", 1e39, ValueError, "out of range for float32"),
    ("amplify", "gain", 10**400, ValueError, "out of range for float32"),
    ("amplify", "gain", "2", TypeError, "got str"),
    ("amplify", "gain", None, TypeError, "got NoneType"),
    ("amplify", "gain", np.complex64(1), TypeError, "got complex64"),
    ("amplify", "gain", np.ones(1), TypeError, "got ndarray"),
    ("numbers", "small", 256, ValueError, "256 is out of range for uint8"),
    ("numbers", "big", np.int8(-1), ValueError, "-1 is out of range for uint64"),
    ("numbers", "n", 2.0, TypeError, "expected an integer"),
    ("numbers", "n", np.float32(2), TypeError, "got float32"),
    ("shapes", "v", (1, 2, 3, 4), ValueError, "expected 3 values of float32, got 4"),
    ("shapes", "v", 1.0, TypeError, "expected 3 values"),
    ("shapes", "v", cltypes.make_int3(1, 2, 3), TypeError, "got ndarray of int32 x 3"),
    ("shapes", "m", {"tag": 1}, ValueError, "field 'pos' is missing"),
    ("shapes", "m", MARKER | {"tag": 128}, ValueError, "field 'tag': 128 is out of range"),
    ("shapes", "m", MARKER | {"tga": 1}, ValueError, "no field 'tga'"),
    ("shapes", "m", (1,), ValueError, "expected values for tag, pos"),
    ("shapes", "m", np.zeros(1, "i1,3f4")[0], TypeError, "expected one marker"),
    ("shapes", "b", {"u": 1, "f": 1}, ValueError, "share their bytes"),
    ("shapes", "b", {}, ValueError, "missing"),
    ("rows", "points", lambda q: ones(q, (4, 3)), TypeError, r"ends in \(4,\)"),
    ("rows", "points", lambda q: ones(q, (4, 4)).T, TypeError, "C order"),
    ("tiled", "tmp", 16, TypeError, "LocalMemory"),
    ("tiled", "tmp", cl.LocalMemory(6), ValueError, "elements of 4 bytes"),
    ("pixel", "from_", ones, TypeError, "expected a pyopencl Image"),
    ("pixel", "from_", lambda q: image(q, shape=(2, 2, 2)), TypeError, "IMAGE2D, got an IMAGE3D"),
    ("pixel", "from_", lambda q: image(q, cl.mem_flags.WRITE_ONLY), ValueError, "read_only"),
    ("pixel", "how", 0, TypeError, "Sampler"),
]


@pytest.mark.parametrize(("kernel", "name", "wrong", "error", "message"), REFUSALS)
def test_refusals_name_the_kernel_and_the_argument(
    kernel, name, wrong, error, message, kernels, queue
):
    right = {
        "amplify": {"data": None, "gain": 1},
        "numbers": {"out": None, "small": 1, "n": 1, "big": 1},
        "shapes": {"out": None, "v": (0, 0, 0), "m": MARKER, "b": {"f": 1}},
        "rows": {"points": None, "grid": None},
        "tiled": {"out": None, "tmp": None},
        "pixel": {"from_": image(queue), "how": None, "out": None},
    }[kernel]
    arguments = right | {name: wrong(queue) if callable(wrong) else wrong}
    with pytest.raises(error, match=f"^{kernel}: argument '{name.rstrip('_')}': .*{message}"):
        getattr(kernels, kernel)(None, (4, 2), None, **arguments)  # no queue: it cannot launch


def test_a_wrong_count(kernels, queue):
    with pytest.raises(TypeError, match=r"amplify.*missing.*'gain'"):
        kernels.amplify(queue, 1, None, None)
    with pytest.raises(TypeError, match=r"amplify.*positional"):
        kernels.amplify(queue, 1, None, None, 1, 2)


@pytest.mark.parametrize(
    ("global_size", "local_size", "message"),
    [
        ((8, 2), (2, 2), r"local_size must be \(4, 2\) or None"),
        (8, None, "more axes"),
        ((16 / 2, 2), None, "cannot be 8.0"),
        ((-8, 2), None, "cannot be -8"),
        ((6, 2), None, r"cannot run global size \(6, 2\) in work-groups of \(4, 2\)"),
    ],
)
def test_wrong_sizes(global_size, local_size, message, kernels, queue):
    with pytest.raises(ValueError, match=f"tiled: .*{message}"):
        kernels.tiled(queue, global_size, local_size, ones(queue, 1, np.int32), cl.LocalMemory(4))


@pytest.mark.parametrize(
    ("stale", "options", "message"),
    [
        ("kernel void k(int a) {}", "", "argument count is 2, but the bindings' is 1"),
        ("kernel void k(int b, int a) {}", "", "order of arguments"),
        ("kernel void k(int a, float b) {}", "", "type of 'b' is int, but the bindings' is float"),
        ("typedef uint T; kernel void k(T a, int b) {}", "", "type of 'a' is int"),
        ("struct s { int n; }; kernel void k(struct s a, int b) {}", "", "type of 'a' is int"),
        ("kernel void gone(int a) {}", "", "no such kernel"),
        ("kernel void k(global size_t *a, int b) {}", "--target=spir", "address width is 64"),
        (
            "__attribute__((reqd_work_group_size(1, 1, 1))) kernel void k(int a, int b) {}",
            "",
            "size",
        ),
    ],
)
def test_bindings_for_another_program_are_refused(stale, options, message, queue):
    source = "__attribute__((reqd_work_group_size(2, 1, 1))) kernel void k(int a, int b) {}"
    program = cl.Program(queue.context, source).build("-cl-kernel-arg-info")
    described = kargs.loads(stale, options)
    kernel = described.kernels[0]
    launch = getattr(bind(described).Kernels(program), kernel.name)
    with pytest.raises(ValueError, match=message):
        launch(queue, 2, None, *[1] * len(kernel.arguments))


def test_local_memory_is_not_taken_for_a_buffer(queue):
    source = "kernel void k(SPACE int *p) {}"
    program = cl.Program(queue.context, source).build("-DSPACE=local -cl-kernel-arg-info")
    with pytest.raises(ValueError, match="the program's 'p' is in local memory"):
        bind(kargs.loads(source, "-DSPACE=global")).Kernels(program).k(queue, 1, None, None)


def test_other_spellings_of_the_same_types_are_taken(queue):
    sources = [
        "kernel void k(global uint *a, char b, global size_t *c, global int (*d)[2]) {}",
        "typedef unsigned T; typedef int row[2];"
        "kernel void k(global T *a, signed char b, global size_t *c, global row *d) {}",
    ]
    module = bind([kargs.loads(source) for source in sources])
    for source in sources:
        program = cl.Program(queue.context, source).build("-cl-kernel-arg-info")
        module.Kernels(program).k(queue, 1, None, None, 1, None, None).wait()


def test_half_and_bool_values():
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    source += "struct s { bool on; }; kernel void k(half h, half3 v, global struct s *p) {}"
    module = bind(kargs.loads(source))
    pack = SimpleNamespace(**{each.name: each.check for each in module._SIGNATURES["k"].arguments})
    assert pack.h(1.5) + pack.v((1, 2, 3)) == np.array([1.5, 1, 2, 3, 0], np.float16).tobytes()
    with pytest.raises(ValueError, match="out of range for float16"):
        pack.h(70000)
    assert module._packer(module.s)((True,)) == b"\1"
    with pytest.raises(ValueError, match="out of range for bool"):
        module._packer(module.s)((2,))


def test_the_module_is_strictly_typed_and_needs_no_kargs(tmp_path):
    write([kargs.loads(SOURCE), kargs.load(DATA / "awkward.cl")], tmp_path)
    run(
        sys.executable,
        "-c",
        "import sys; sys.modules['kargs'] = None; import bindings",
        cwd=tmp_path,
    )
    (tmp_path / "host.py").write_text(
        "import pyopencl as cl\nfrom bindings import Kernels\n\n"
        "def host(kernels: Kernels, queue: cl.CommandQueue, data: cl.Buffer) -> None:\n"
        "    kernels.amplify(queue, 4, None, data, 2)\n"
        "    kernels.numbers(queue, 1, None, data, 1, 2.5, 3)  # type: ignore[arg-type]\n"
    )
    run(sys.executable, "-m", "mypy", "--strict", "host.py", cwd=tmp_path)


@pytest.mark.parametrize(
    ("vector", "dtype"), [("float2", np.complex64), ("double2", np.complex128)]
)
def test_complex_numbers_are_two_lanes(vector, dtype, queue):
    source = f"kernel void add(global {vector} *data, {vector} by) {{ *data += by; }}"
    add = bind(kargs.loads(source)).Kernels(cl.Program(queue.context, source).build()).add
    data = ones(queue, 1, dtype)
    add(queue, 1, None, data, 1 + 2j)
    add(queue, 1, None, data, np.complex64(3j))
    assert data.get()[0] == 2 + 5j
    other = np.complex128 if dtype is np.complex64 else np.complex64
    with pytest.raises(TypeError, match="expected elements"):
        add(queue, 1, None, ones(queue, 1, other), 1j)


RECORD = "typedef struct {{ {} }} {};".format
FIELDS = "char tag; float3 at; uint n[2][2]; struct { bool on; } inner; global int *next;"


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("typedef float A;", "typedef float B;", True),
        ("typedef float A;", "typedef int B;", False),
        ("typedef uint A;", "typedef int B;", False),
        ("typedef int A;", "typedef long B;", False),
        ("#define A short2", "typedef short2 B;", True),
        ("#define A short2", "typedef ushort2 B;", False),
        ("typedef enum { LOW } A;", "typedef enum { LOW } B;", True),
        (
            "struct a { int n; };\n#define A struct a",
            "struct b { int n; };\n#define B struct b",
            True,
        ),
        (RECORD(FIELDS, "A"), RECORD(FIELDS, "B"), True),
        (RECORD(FIELDS, "A"), RECORD(FIELDS.replace("uint", "float"), "B"), False),
        (RECORD("int a, b;", "A"), RECORD("int b, a;", "B"), False),
    ],
)
def test_a_renamed_type_is_told_from_a_changed_one(old, new, is_same, queue):
    kernel = "\nkernel void k(global {0} *p, local {0} *scratch) {{}}".format
    program = cl.Program(queue.context, new + kernel("B")).build("-cl-kernel-arg-info")
    kernels = bind(kargs.loads(old + kernel("A"))).Kernels(program)
    with nullcontext() if is_same else pytest.raises(ValueError, match="type of 'p' is B"):
        kernels.k(queue, 1, None, None, cl.LocalMemory(1 << 12)).wait()


def test_a_hosts_own_dtype_passes_if_it_has_the_layout(queue):
    source = RECORD("char tag; float3 at; int n[2];", "S")
    source += "kernel void k(global S *p, S s) { p->at.y = s.n[1]; }"
    kernels = bind(kargs.loads(source)).Kernels(cl.Program(queue.context, source).build())
    fields = [("tag", "i1"), ("gap", "V15"), ("at", "f4", 4), ("n", "i4", 2), ("end", "V8")]
    host = np.zeros(1, fields)
    host["n"] = 7
    array = cla.to_device(queue, host)
    kernels.k(queue, 1, None, array, host[0])
    assert array.get()["at"][0, 1] == 7
    for index, wrong in [(0, ("tag", "u1")), (2, ("at", "i4", 4)), (3, ("m", "i4", 2))]:
        other = np.zeros(1, [*fields[:index], wrong, *fields[index + 1 :]])
        with pytest.raises(TypeError, match="argument 'p'"):
            kernels.k(queue, 1, None, cla.to_device(queue, other), host[0])
    with pytest.raises(TypeError, match="argument 's'"):
        kernels.k(queue, 1, None, array, np.zeros(1, fields[::-1]))


def test_a_wrong_queue_context_or_wait_list_is_named(queue):
    source = "kernel void k(global int *p) {}"
    k = bind(kargs.loads(source)).Kernels(cl.Program(queue.context, source).build()).k
    other, array = cl.CommandQueue(cl.Context([queue.device])), cla.zeros(queue, 1, np.int32)
    for call, message in [
        (lambda: k(queue.context, 1, None, array), "k: queue: expected a pyopencl CommandQueue"),
        (lambda: k(other, 1, None, None), "k: the queue belongs to another context"),
        (lambda: k(queue, 1, None, cla.empty(other, 1, np.int32)), "'p': .* another context"),
        (lambda: k(queue, 1, None, array, wait_for=cl.enqueue_marker(queue)), "k: wait_for: "),
        (lambda: k(queue, 1, None, None, wait_for=[None]), "k: wait_for: "),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
