import shutil

import pytest

import kargs
from kargs.arg_info import Query, Reply, encode, get_kernel_arg_info
from kargs.driver import compare, conformance, matrix
from kargs.driver.spelling import same_type
from kargs.inputs.device import load_device
from kargs.inputs.request import Request

from support import CASES, ROOT, corpus, run_kargs
from support.opencl import DRIVERS, environment, report_on

on_each_driver = pytest.mark.parametrize("driver", DRIVERS)


def rules(report, *severities):
    return [f["rule"] for f in report["findings"] if f["severity"] in (severities or ["error"])]


@on_each_driver
def test_darktables_kernels_pass(driver):
    project = corpus.project("darktable")
    status, report = report_on(driver, "verify", project.folder)
    assert (status, rules(report)) == (0, [])
    assert report["compared"]["file"] == len(project.files)
    assert report["compared"]["kernel"] > 250


@on_each_driver
def test_the_access_behind_two_typedefs_is_caught(driver):
    status, report = report_on(driver, "verify", CASES / "image-typedef-access.cl", "-cl-std=CL2.0")
    (finding,) = report["findings"]
    assert (status, finding["rule"], finding["line"]) == (1, "access-qualifier", 10)
    assert "'two_levels'" in finding["message"]
    assert "gives read_only, but should give write_only" in finding["message"]


@on_each_driver
def test_source_is_read_as_the_driver_sees_it(driver):
    source = """
        #ifdef cl_khr_fp16
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void with_half(half4 x) {}
        #endif
        #if __OPENCL_C_VERSION__ >= 200 || __OPENCL_VERSION__ >= 200
        kernel void newer(int x) {}
        #endif
        #if defined(__SPIR__) || __OPENCL_C_VERSION__ == 300
        kernel void k(int x) {}
        #else
        kernel void k(float y) {}
        #endif"""
    status, report = report_on(driver, "verify", "-", stdin=source)
    assert (status, report["compared"]["kernel"]) == (0, 2)


def test_any_macro_that_only_the_driver_defines_gets_its_value():
    source = "#if CLANG_MAJOR > 1\nkernel void k(int x) {}\n#endif"  # PoCL defines it.
    status, report = report_on("pocl", "verify", "-", stdin=source)
    assert (status, report["compared"]["kernel"]) == (0, 1)
    assert "read with -DCLANG_MAJOR=" in report["findings"][0]["message"]


@on_each_driver
def test_options_that_only_clang_has_reach_the_driver_as_text(driver, tmp_path):
    (tmp_path / "first.h").write_text("typedef float real;")
    (tmp_path / "my src").mkdir()
    (tmp_path / "my src/beside.h").write_text("typedef int count;")
    (tmp_path / "my src/a.cl").write_bytes(b'\xef\xbb\xbf// caf\xe9\r\n#include "beside.h"')
    (tmp_path / "my src/b.cl").write_text("kernel void k(real a, count b, WIDE c, int GONE) {}")
    options = ["-include", "first.h", "-DWIDE=unsigned long", "-DGONE=1", "-UGONE", "-Wall"]
    status, report = report_on(
        driver, "verify", "--concat", "my src", *options, "--target=spir", cwd=tmp_path
    )
    assert (status, report["findings"], report["compared"]["argument"]) == (0, [], 4)


def test_each_file_that_cannot_be_compared_says_why(tmp_path):
    files = {
        "a.cl": "kernel void k(missing x) {}",
        "b.cl": "kernel void k(int x) { undeclared = 1; }",
        "c.cl": "/*!\n[config]\nrequire_device_extensions: cl_none\n!*/ kernel void k(what x) {}",
        "d.cl": "#if __clang_major__ >= 22\nkernel void ours() {}\n#endif\nkernel void k() {}",
        "e.cl": 'source_filename = "e"',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    status, report = report_on("oclgrind", "verify", ".", cwd=tmp_path)
    found = [(f["path"], f["severity"], f["rule"]) for f in report["findings"]]
    assert status == 1
    assert list(dict.fromkeys(found)) == [
        ("a.cl", "error", "compile"),
        ("b.cl", "error", "driver-build"),
        ("b.cl", "note", "driver-build"),
        ("c.cl", "note", "skipped"),
        ("d.cl", "error", "kernel-list"),
        ("e.cl", "error", "unreadable"),
    ]
    assert ":1:24: error" in report["findings"][2]["message"]


@on_each_driver
def test_conformance_finds_the_one_fault_that_both_drivers_have(driver):
    status, report = report_on(driver, "verify", "--conformance")
    assert (status, set(rules(report))) == (1, {"access-qualifier"})
    assert rules(report, "note") == ["without-option" if driver == "oclgrind" else "spelling"]
    assert sum(section["tries"] for section in report["sections"]) > 600
    source, options = next(f["hint"] for f in report["findings"] if f["severity"] == "error").split(
        "`"
    )[1:]
    again = report_on(driver, "verify", "-", *options.split()[1:], stdin=source)[1]
    assert rules(again) == ["access-qualifier"]


def test_the_whole_matrix_is_valid_source():
    device = load_device(str(ROOT / "examples/devices/pocl-cpu.json"))
    for section in matrix.sections(device):
        text, groups = matrix.program(section.cases)
        kernels = kargs.loads(text, f"-cl-std={section.language}").kernels
        assert [len(kernel.arguments) for kernel in kernels] == list(map(len, groups))


def answering(query, answer):
    def spoil(reply, asked, size):
        value = encode(query, answer)
        return Reply(0, value if size else b"", len(value)) if asked == query else reply

    return spoil


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda reply, *_: reply, []),
        (answering(Query.ADDRESS_QUALIFIER, 0x119E), [("address-qualifier", "private")]),
        (answering(Query.ACCESS_QUALIFIER, 7), [("access-qualifier", "0x7")]),
        (answering(Query.TYPE_QUALIFIER, 0x13), [("type-qualifier", "const restrict 0x10")]),
        (answering(Query.NAME, "b"), [("name", "'b'")]),
        (answering(Query.NAME, "_cl_a"), [("spelling", "'_cl_a'")]),
        (answering(Query.TYPE_NAME, "int*"), [("type-name", "'int*'")]),
        (answering(Query.TYPE_NAME, "unsigned *"), [("spelling", "'unsigned *'")]),
        (lambda *_: Reply(-19), [("reply-status", "CL_KERNEL_ARG_INFO_NOT_AVAILABLE")]),
        (
            lambda reply, query, _: reply._replace(size=4) if reply.size == 8 else reply,
            [("reply-size", "a size of 4")],
        ),
        (
            lambda reply, query, size: Reply(-30) if (query, size) == (Query.NAME, 2) else reply,
            [("reply-size", "CL_INVALID_VALUE with a buffer of 2 bytes")],
        ),
        (
            lambda reply, *_: reply._replace(value=b"a\0!") if reply.value == b"a\0" else reply,
            [("reply-size", "the bytes 61 00 21")],
        ),
    ],
)
def test_each_seeded_fault_is_one_difference(spoil, expected):
    kernel = kargs.loads("kernel void k(global const uint *a) {}")["k"]

    def ask(index, query, size):
        return spoil(get_kernel_arg_info(kernel, index, query, size), query, size)

    found = compare.differences(kernel, ask, status_name)
    assert [(each.rule.name, each.theirs) for each in found] == expected


def status_name(code):
    return f"CL_{kargs.arg_info.Status(code).name}"


@pytest.mark.parametrize(
    ("declaration", "same", "different"),
    [
        ("char x", "signed char", "uchar"),
        ("ulong x", "long unsigned int", "unsigned long long"),
        ("global float x[2][4]", "__global float [4]*", "__global float [2]*"),
        ("global struct body *x", "structbody*", "struct body"),
        ("ticket x", "uint", "int"),
        ("uint4 x", "unsigned int __attribute__((ext_vector_type(4)))", "uint3"),
        ("write_only image2d_t x", "__write_only image2d_t", "image3d_t"),
        ("global struct { int a; } *x", "struct (anonymous struct at <kernel>:1:2)*", "void*"),
    ],
)
def test_spelling_is_told_from_meaning(declaration, same, different):
    source = f"struct body {{ int a; }}; typedef uint ticket; kernel void k({declaration}) {{}}"
    argument = kargs.loads(source)["k"].arguments[0]
    assert same_type(argument, same)
    assert not same_type(argument, different)


def test_wrong_error_returns_are_faults(monkeypatch):
    program = kargs.loads("kernel void k0(int arg0) {}")

    class Careless:
        status_name = staticmethod(status_name)

        def ask(self, kernel, index, param, size):
            return Reply(-30, b"arg0\0")

    monkeypatch.setattr(conformance, "connect", lambda _: Careless())
    monkeypatch.setattr(conformance, "_build_both", lambda *_: (program, {}))

    def faults(name):
        found = conformance._try_calls(None, None, name, Request((), ("-cl-kernel-arg-info",)))
        return {fault.rule.name for fault in found}

    assert faults("a bad index") == faults("a null kernel") == {"error-return"}
    assert faults("a short buffer") == {"reply-size"}
    assert faults("an unknown query") == set()


@pytest.mark.parametrize("command", ["verify", "test"])
def test_what_is_missing_is_named(command, tmp_path):
    file = shutil.copy(CASES / "vec3-by-value.cl", tmp_path)
    done = run_kargs(command, file, env=environment())
    assert (done.returncode, done.stdout) == (2, "")
    assert "install a driver" in done.stderr
    (tmp_path / "pyopencl.py").write_text("raise ImportError('no pyopencl')")
    done = run_kargs(command, file, env={"PYTHONPATH": str(tmp_path)})
    assert (done.returncode, "pip install 'kargs[driver]'" in done.stderr) == (2, True)


def test_the_device_is_chosen_as_in_pyopencl():
    both, file = environment(*DRIVERS), CASES / "vec3-by-value.cl"
    assert "Oclgrind" in run_kargs("verify", file, env=both | {"PYOPENCL_CTX": "oclg"}).stderr
    done = run_kargs("verify", file, "--context", "port:0", env=both | {"PYOPENCL_CTX": "oclg"})
    assert "Portable" in done.stderr
    done = run_kargs("verify", file, "--context", "nothing", env=both)
    assert (done.returncode, "Oclgrind Simulator" in done.stderr) == (2, True)
