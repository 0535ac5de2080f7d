import pickle
import struct

import pytest

import kargs
from kargs.arg_info import ArgInfoError, Query, Reply, Status, get_kernel_arg_info

from support import CASES, absent


@pytest.fixture(scope="module")
def plain():
    return kargs.loads("kernel void k(int param_1) {}")["k"]


def test_pyopencls_constants_ask_and_answer():
    try:
        import pyopencl as cl
    except ImportError:
        absent("pyopencl")
    source = """kernel void k(global const volatile unsigned *restrict a, local float4 *b,
        constant char *c, long d, write_only image2d_t e, read_write image2d_t f, pipe int g) {}"""
    kernel = kargs.loads(source, "-cl-std=CL2.0")["k"]
    info, bits = cl.kernel_arg_info, cl.kernel_arg_type_qualifier
    space, access = cl.kernel_arg_address_qualifier, cl.kernel_arg_access_qualifier
    queries = (info.ADDRESS_QUALIFIER, info.ACCESS_QUALIFIER, info.TYPE_NAME, info.TYPE_QUALIFIER)
    assert [[kernel.get_arg_info(n, query) for query in queries] for n in range(7)] == [
        [space.GLOBAL, access.NONE, "uint*", bits.CONST | bits.VOLATILE | bits.RESTRICT],
        [space.LOCAL, access.NONE, "float4*", bits.NONE],
        [space.CONSTANT, access.NONE, "char*", bits.CONST],
        [space.PRIVATE, access.NONE, "long", bits.NONE],
        [space.GLOBAL, access.WRITE_ONLY, "image2d_t", bits.NONE],
        [space.GLOBAL, access.READ_WRITE, "image2d_t", bits.NONE],
        [space.GLOBAL, access.READ_ONLY, "int", bits.PIPE],
    ]
    assert kernel.get_arg_info(6, info.NAME) == "g"
    assert all(status == getattr(cl.status_code, status.name) for status in Status)


def test_the_c_calls_bytes_and_sizes(plain):
    assert [get_kernel_arg_info(plain, 0, query) for query in Query] == [
        Reply(0, b"", size) for size in (4, 4, 4, 8, 8)
    ]
    assert [get_kernel_arg_info(plain, 0, query, 8).value for query in Query] == [
        *(struct.pack("I", 0x119E), struct.pack("I", 0x11A3)),
        *(b"int\0", bytes(8), b"param_1\0"),
    ]


def test_a_names_size_is_in_bytes():
    kernel = kargs.loads("kernel void k(int été) {}")["k"]
    assert get_kernel_arg_info(kernel, 0, Query.NAME).size == 6


@pytest.mark.parametrize(
    ("index", "param", "status"),
    [(1, Query.NAME, -49), (-1, Query.NAME, -49), (0, 0x119B, -30), (0, "NAME", -30)],
)
def test_error_returns(plain, index, param, status):
    assert get_kernel_arg_info(plain, index, param, 64) == Reply(status)
    with pytest.raises(ArgInfoError, match=f"CL_{Status(status).name}") as raised:
        plain.get_arg_info(index, param)
    assert pickle.loads(pickle.dumps(raised.value)).code == status


def test_a_short_buffer_and_a_null_kernel(plain):
    for query, size in zip(Query, (4, 4, 4, 8, 8), strict=True):
        assert get_kernel_arg_info(plain, 0, query, size - 1) == Reply(Status.INVALID_VALUE)
        assert get_kernel_arg_info(plain, 0, query, 0) == Reply(Status.INVALID_VALUE)
        assert get_kernel_arg_info(plain, 0, query, size).status == Status.SUCCESS
    assert get_kernel_arg_info(None, 0, Query.NAME) == Reply(Status.INVALID_KERNEL)


def test_what_a_module_does_not_record_is_not_available(tmp_path):
    from support import run_kargs

    module = tmp_path / "k.ll"
    run_kargs("emit-ir", "--no-arg-names", CASES / "const-placement.cl", "-o", module)
    kernel = kargs.load(module).kernels[0]
    assert get_kernel_arg_info(kernel, 0, Query.TYPE_NAME).status == Status.SUCCESS
    assert get_kernel_arg_info(kernel, 0, Query.NAME) == Reply(-19)
