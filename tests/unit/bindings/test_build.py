"""`kargs.build` on PoCL. Where the driver's view matters, a launch shows what it was."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from hosts import DATA, run
from test_bindings_layouts import random_records

import kargs
from kargs.driver.build_log import errors_in
from kargs.frozen import replace
from kargs.inputs.files import File
from kargs.operations import build as operation
from kargs.workers import pool

from support import opencl

pytestmark = pytest.mark.filterwarnings("error::pyopencl.CompilerWarning")
FILL = "kernel void fill(global T *out, T value) { *out = value; }\n"
SHAPES = """
typedef struct spot { char tag; float3 at; } spot_t;
enum pace { SLOW, FAST = 7 };
kernel void place(global spot_t *spots, enum pace pace) { spots->tag = pace; }
kernel void lambda(global int *out) { *out = 1; }
kernel void step(global int *out, int length) { *out = length; }
"""


def filled(kernels, queue, dtype):
    out = cla.zeros(queue, 1, dtype)
    kernels.fill(queue, 1, None, out, 3)
    return out.get()[0]


def either(condition, one, other):
    return f"#if {condition}\n{one}\n#else\n{other}\n#endif\n"


@pytest.fixture
def reads(monkeypatch):
    """The requests that Clang is given."""
    requests, real = [], pool.run
    monkeypatch.setattr(pool, "run", lambda f, r: requests.append(r) or real(f, r))
    return requests


@pytest.mark.parametrize(
    ("options", "dtype"),
    [
        ("-DN=4 -DT=double", np.float64),
        (["-DN=4 -DT=double"], np.float64),
        (["-D N=4", "", "-D", "T=short"], np.int16),
        (('-DT="unsigned int"', "-cl-mad-enable", "-Werror"), np.uint32),
    ],
)
def test_options_mean_what_they_mean_to_pyopencl(options, dtype, queue):
    kernels = kargs.build(queue.context, FILL, options)
    assert filled(kernels, queue, dtype) == 3
    with pytest.raises(TypeError, match="fill: argument 'out'"):
        filled(kernels, queue, np.float32)


def test_the_options_that_pyopencl_adds(queue, monkeypatch):
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-DT=long")
    assert filled(kargs.build(queue.context, FILL), queue, np.int64) == 3


def test_a_macro_that_pyopencl_adds_for_a_platform(queue, monkeypatch):
    monkeypatch.setitem(cl._PLAT_BUILD_OPTIONS, queue.device.platform.name, ["-D", "ON_THIS_ONE"])
    source = either("defined ON_THIS_ONE", "typedef long T;", "typedef int T;") + FILL
    assert filled(kargs.build(queue.context, source), queue, np.int64) == 3


@pytest.mark.parametrize(
    "condition",
    [
        "defined cl_khr_fp16",
        "defined cl_khr_fp64",
        "defined POCL_DEVICE_ADDRESS_BITS",
        "__clang_major__ < 22",
        "__OPENCL_C_VERSION__ >= 200",
        "INDIRECT == 64",
    ],
)
@pytest.mark.parametrize("form", ["typedef {} T;", "#define T {}"])
def test_a_type_is_the_one_that_the_driver_chose(condition, form, queue):
    start = "#define INDIRECT POCL_DEVICE_ADDRESS_BITS\n"
    asked = start + either(condition, "kernel void yes(void) {}", "kernel void no(void) {}")
    holds = cl.Program(queue.context, asked).build().kernel_names == "yes"
    source = start + either(condition, form.format("int"), form.format("float")) + FILL
    assert filled(kargs.build(queue.context, source), queue, np.int32 if holds else np.float32) == 3


def test_a_typedef_inside_a_larger_type(queue):
    source = either("defined POCL_DEVICE_ADDRESS_BITS", "typedef int T;", "typedef float T;")
    kernels = kargs.build(queue.context, source + "kernel void k(global T g[][2]) { **g = 3; }")
    grid = cla.zeros(queue, (1, 2), np.int32)
    kernels.k(queue, 1, None, grid)
    assert grid.get()[0, 0] == 3


@pytest.mark.parametrize(
    ("theirs", "other", "field"),
    [
        ("typedef char extra;", "typedef int extra;", "extra last;"),
        ("#define LAST char last;", "#define LAST", "LAST"),
        ("", "", "\n#ifdef POCL_DEVICE_ADDRESS_BITS\nchar last;\n#endif\n"),
        ("", "#error unknown vendor", "char last;"),
    ],
)
def test_a_record_is_the_one_that_the_driver_chose(theirs, other, field, queue):
    source = either("defined POCL_DEVICE_ADDRESS_BITS", theirs, other)
    source += f"typedef struct {{ long a; char b; {field} }} S;"
    kernels = kargs.build(queue.context, source + "kernel void k(global S *s) { s->last = 5; }")
    records = cla.to_device(queue, np.zeros(1, kernels.S))
    kernels.k(queue, 1, None, records)
    assert records.get()["last"][0] == 5


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("typedef {} T;", "to kargs 'T' is 'float', but not to the driver"),
        ("#define T {}", r"the program's type of 'out' is int\*"),
    ],
)
def test_a_difference_that_no_macro_explains_is_refused(form, message, queue):
    """kargs reads for SPIR, and PoCL compiles for the CPU."""
    source = either("__is_target_arch(spir64)", form.format("float"), form.format("int")) + FILL
    with pytest.raises(kargs.BuildError, match=rf"<string>:\d:\d+: error: .*{message}"):
        kargs.build(queue.context, source)


def test_a_driver_without_argument_information_is_asked_for_its_macros(queue, monkeypatch):
    build = cl.Program.build

    def build_without(program, options, *_):
        return build(program, [each for each in options if each != "-cl-kernel-arg-info"])

    monkeypatch.setattr(cl.Program, "build", build_without)
    source = either("defined POCL_DEVICE_ADDRESS_BITS", "#define T uint", "#define T float") + FILL
    assert filled(kargs.build(queue.context, source), queue, np.uint32) == 3


def test_the_assertions_hold_for_awkward_records_at_the_first_try(queue, reads):
    kernels = kargs.build(queue.context, DATA / "awkward.cl", "-Werror")
    assert len(reads) == 1
    assert kernels.cl_program.source.count("offsetof") > 25


def test_the_assertions_hold_for_random_records(queue, reads):
    source, records = random_records(3, 60)
    kernels = kargs.build(queue.context, source.replace("half", "short").replace("fp16", "fp64"))
    assert len(reads) == 1 and set(records) < set(kernels.dtypes)


def test_a_later_macro_with_a_fields_name_raises_no_alarm(queue):
    source = "struct s { int n; }; kernel void k(struct s s) {}\n#define n 4"
    kargs.build(queue.context, source).k(queue, 1, None, {"n": 1}).wait()


def test_all_within_reach(queue):
    kernels = kargs.build(queue.context, SHAPES, None)
    assert [each.function_name for each in kernels][:2] == ["place", "lambda"]
    assert (len(kernels), "step" in kernels, "spot" in kernels) == (3, True, False)
    assert kernels.place is kernels["place"] and kernels.lambda_ is kernels["lambda"]
    assert kernels.spot is kernels.spot_t is kernels.dtypes["spot_t"]
    assert {"place", "spot", "FAST"} < set(dir(kernels))
    assert kernels._ipython_key_completions_() == ["place", "lambda", "step"]
    assert kernels.place.declaration is kernels.program["place"]
    assert repr(kernels) == "<Kernels of <string>: place, lambda, step>"

    spots, out = cla.to_device(queue, np.zeros(1, kernels.spot)), cla.zeros(queue, 1, np.int32)
    kernels.place(queue, 1, None, spots, pace=kernels.FAST)
    kernels.step(queue, 1, None, out, length=4)
    assert (spots.get()["tag"][0], out.get()[0]) == (7, 4)
    kernels.step.cl_kernel.set_arg(1, np.int32(9))
    cl.enqueue_nd_range_kernel(queue, kernels.step.cl_kernel, (1,), None)
    assert out.get()[0] == 9
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(lambda: kernels.step.cl_kernel).result() != kernels.step.cl_kernel

    with pytest.raises(AttributeError, match="no kernel 'plaec'; did you mean 'place'"):
        kernels.plaec  # noqa: B018
    with pytest.raises(kargs.UnknownKernelError, match="it has place, lambda, step"):
        kernels["other"]
    with pytest.raises(TypeError, match=r"^step\(\) missing .* 'length'"):
        kernels.step(queue, 1, None, out)


def test_a_kernel_hides_whatever_else_has_its_name(queue):
    source = "struct k { int n; }; kernel void k(struct k s) {} kernel void program(void) {}"
    kernels = kargs.build(queue.context, source)
    kernels.program(queue, 1, None)
    kernels.k(queue, 1, None, np.zeros(1, kernels.dtypes["k"])).wait()
    assert "kernel program" in kernels._repr_html_()


def test_a_type_with_no_host_form_costs_only_its_kernel(queue):
    source = "struct none {}; kernel void odd(global struct none *p) {}\n" + FILL
    kernels = kargs.build(queue.context, source, "-DT=int")
    assert filled(kernels, queue, np.int32) == 3
    with pytest.raises(kargs.BuildError, match="no faithful host form"):
        kernels.odd(queue, 1, None, None)


@pytest.mark.parametrize(("name", "dtype"), [("cfloat", np.complex64), ("cdouble", np.complex128)])
def test_pyopencls_complex_types(name, dtype, queue):
    source = f"""
        #define PYOPENCL_DEFINE_CDOUBLE
        #include <pyopencl-complex.h>
        typedef struct {{ char tag; {name}_t by; }} shift;
        kernel void k(global {name}_t *z, {name}_t gain, shift s) {{
            *z = {name}_add({name}_mul(*z, gain), s.by);
        }}
    """
    kernels = kargs.build(queue.context, source)
    z, expected = cla.to_device(queue, np.array([1 + 2j], dtype)), 1 + 2j
    for gain in (1j, dtype(2 - 1j), 3, np.float32(0.5), np.array(2j)):
        kernels.k(queue, 1, None, z, gain, {"tag": 0, "by": 4j})
        expected = expected * gain + 4j
    assert z.get()[0] == expected
    assert kernels.shift["by"] == kernels.dtypes[f"{name}_t"] == dtype
    with pytest.raises(TypeError, match="expected elements of complex"):
        kernels.k(queue, 1, None, cla.zeros(queue, 2, np.float64), 1, (0, 0))
    with pytest.raises(TypeError, match="expected a complex number"):
        kernels.k(queue, 1, None, z, "1j", (0, 0))


def test_a_mask_passes_for_bytes_only(queue):
    source = "kernel void k(global T *mask) { mask[1] = !mask[0]; }"
    for name in ("char", "uchar"):
        mask = cla.to_device(queue, np.array([False, False]))
        kargs.build(queue.context, source, f"-DT={name}").k(queue, 1, None, mask)
        assert mask.get().tolist() == [False, True]
    with pytest.raises(TypeError, match="expected elements of int16"):
        kargs.build(queue.context, source, "-DT=short").k(queue, 1, None, mask)


def test_a_file_as_people_save_it(queue, tmp_path):
    folder = tmp_path / "my kernels"
    folder.mkdir()
    (folder / "t.h").write_text("typedef short T;")
    text = '/* \xe9 */\n#include "t.h"\n' + FILL + "// no line end \\"
    (folder / "k.cl").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode("latin-1"))
    assert filled(kargs.build(queue.context, folder / "k.cl"), queue, np.int16) == 3


@pytest.mark.parametrize(
    ("source", "place", "shown"),
    [
        ("kernel void k(int x) {\n  y = 1;\n}", ("<string>", 2, 3), "  y = 1;"),
        ("\nkernel void k(REAL x) {}", ("<string>", 2, 15), "kernel void k(REAL x) {}"),
        (
            'struct s { int n; }; kernel void k(struct s s) {}\n#include "bad.h"',
            ("bad.h", 1, 16),
            "void f(void) { y; }",
        ),
        ('#line 40 "made.cl"\nkernel void k(void) { y; }', ("made.cl", 40, 23), None),
    ],
)
def test_an_error_has_its_place(source, place, shown, queue, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.h").write_text("void f(void) { y; }")
    with pytest.raises(kargs.BuildError) as raised:
        kargs.build(queue.context, source)
    first = raised.value.diagnostics[0]
    assert ((first.path, first.line, first.column), first.source_line) == (place, shown)
    assert isinstance(raised.value.__cause__, cl.Error)


@pytest.mark.parametrize("path", ["<kernel>", "input.cl", "1", r"C:\Temp\OCL12.cl"])
def test_other_drivers_names_for_the_source(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "input.cl").write_text("// Another file, which only has that name.")
    log = f"Build on it:\n\n{path}:1:3: warning: odd\n{path}:2:1: error: no such thing\ny;\n^"
    (error,) = errors_in(log, File("k.cl", b"x;\ny;"), kargs.Limits())
    assert str(error).startswith("k.cl:2:1: error: no such thing\n    2 | y;")


def test_a_failure_with_no_place_shows_the_log(queue):
    with pytest.raises(kargs.BuildError, match=r"(?s)INVALID_BUILD_OPTIONS.*option: -no-such"):
        kargs.build(queue.context, FILL, "-DT=int -no-such")


def test_a_second_build_reads_nothing_until_a_header_changes(queue, reads, tmp_path, monkeypatch):
    def field_names():
        source = '#include "s.h"\nkernel void k(S s) {}'
        return kargs.build(queue.context, source, ["-I first", "-I second"]).S.names

    monkeypatch.chdir(tmp_path)
    for folder in ("first", "second"):
        (tmp_path / folder).mkdir()
    header, text = tmp_path / "second" / "s.h", "typedef struct {{ int a; char {}; }} S;".format
    header.write_text(text("b   "))
    assert field_names() == field_names() == ("a", "b")
    assert len(reads) == 1
    # The driver would confirm the old reading of each of these.
    before = header.stat()
    header.write_text(text("b, c"))
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert field_names() == ("a", "b", "c")
    (tmp_path / "first" / "s.h").write_text(text("b, c, d"))
    assert field_names() == ("a", "b", "c", "d")


TWO_DEVICES = """
import kargs, numpy, pyopencl as cl, pyopencl.array
context = cl.Context(cl.get_platforms()[0].get_devices())
assert len(context.devices) == 2
for devices in (None, context.devices[1:]):
    kernels = kargs.build(context, "typedef int T; " + %r, devices=devices)
    for device in devices or context.devices:
        queue = cl.CommandQueue(context, device)
        out = cl.array.to_device(queue, numpy.zeros(1, "i4"))
        kernels.fill(queue, 1, None, out, 3)
        print(out.get()[0])
"""


def test_a_context_of_two_devices(pocl_only):
    environment = pocl_only | {"POCL_DEVICES": "basic pthread"}
    assert run(sys.executable, "-c", TWO_DEVICES % FILL, env=environment).split() == ["3"] * 3


def test_devices_that_read_the_source_differently_are_refused(queue, monkeypatch):
    """PoCL's devices all have the same macros, so the second here is a stand-in."""
    real = operation.device_from_pyopencl(queue.device)
    profiles = iter([real, replace(real, name="other", address_bits=32)])
    monkeypatch.setattr(operation, "device_from_pyopencl", lambda _: next(profiles))
    build = cl.Program.build
    monkeypatch.setattr(cl.Program, "build", lambda p, options, *_: build(p, options))
    with pytest.raises(kargs.UsageError, match=r"different arguments .* devices=\[device\]"):
        kargs.build(queue.context, "kernel void k(global size_t *p) {}", None, [queue.device] * 2)


def test_on_a_driver_whose_builds_pyopencl_caches(tmp_path):
    """The second process gets a binary. Oclgrind defines cl_khr_fp16, and does not list it."""
    source = either("defined cl_khr_fp16", "typedef short T;", "typedef float T;") + FILL
    script = (
        "import kargs, pyopencl as cl\n"
        "context = cl.create_some_context()\n"
        f"kernels = kargs.build(context, {source!r}, cache_dir={str(tmp_path)!r})\n"
        "print(kernels.fill.declaration['out'].type)"
    )
    environment = os.environ | opencl.environment("oclgrind")
    assert [run(sys.executable, "-c", script, env=environment) for _ in "12"] == ["short*\n"] * 2


def test_a_changed_type_is_refused_in_a_program_from_pyopencls_cache(tmp_path):
    script = f"""
import kargs, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context())
program = cl.Program(queue.context, "typedef int B; kernel void k(B x) {{}}")
program.build("-cl-kernel-arg-info", cache_dir={str(tmp_path)!r})
for name in ("int", "float"):
    module = kargs.bind(kargs.loads("kernel void k(A x) {{}}", "-DA=" + name))
    try:
        module.Kernels(program).k(queue, 1, None, 1).wait()
    except ValueError:
        print(name)
"""
    environment = os.environ | opencl.environment("oclgrind")
    assert [run(sys.executable, "-c", script, env=environment) for _ in "12"] == ["float\n"] * 2


def test_oclgrind_survives_a_kernel_that_cannot_be_created():
    source = "int missing(void); kernel void broken(global int *p) { *p = missing(); }" + FILL
    script = (
        "import kargs, pyopencl as cl\n"
        f"print(kargs.build(cl.create_some_context(), {source!r}, '-DT=int').fill.num_args)"
    )
    assert (
        run(sys.executable, "-c", script, env=os.environ | opencl.environment("oclgrind")) == "2\n"
    )


def test_an_error_in_added_lines_is_at_the_end_of_the_source():
    (error,) = errors_in("input.cl:4:75: error: expected '}'", File("k.cl", b"{"), kargs.Limits())
    assert (error.line, error.column) == (1, 2)


def test_the_other_calls_take_a_live_device(queue):
    source = "#include <pyopencl-complex.h>\n"
    source += either("defined cl_khr_fp16", "typedef half T;", "typedef cfloat_t T;") + FILL
    program = kargs.loads(source, device=queue.device)
    has_half = "cl_khr_fp16" in queue.device.extensions
    assert str(program["fill"]["value"].type) == ("half" if has_half else "cfloat_t")
    assert kargs.load_device(queue.device).name == queue.device.name
    assert not kargs.check(DATA / "awkward.cl", device=queue.device, select="compile")


def test_pyopencls_objects_in_the_wrong_place(queue):
    program = cl.Program(queue.context, FILL)
    for call, message in [
        (lambda: kargs.load(program), "not pyopencl.Program; kargs reads source"),
        (lambda: kargs.bind(program), "not pyopencl.Program; kargs reads source"),
        (lambda: kargs.build(queue.context, program), "source must be source text"),
        (lambda: kargs.build(queue, FILL), "pass queue.context"),
        (lambda: kargs.build(queue.context, FILL, devices=[0]), "must be a pyopencl.Device"),
        (lambda: kargs.loads(FILL, device=queue.context), "not pyopencl.Context"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()


@pytest.mark.parametrize(
    ("start", "options"),
    [
        (either("defined POCL_DEVICE_ADDRESS_BITS", "typedef int T;", "typedef float T;"), ""),
        (
            either("BITS == 64", "typedef int T;", "typedef char T;"),
            "-DBITS=POCL_DEVICE_ADDRESS_BITS",
        ),
        ("enum { N = POCL_DEVICE_ADDRESS_BITS }; typedef int T;", ""),
        ("/*!\n[config]\nno piglit header\n!*/ typedef int T;", ""),
        ("typedef const T;", "-w"),
        ("struct s { int max; }; kernel void k(struct s s) {}\n#define max 1\n", "-DT=int -w"),
    ],
)
def test_what_the_driver_builds_is_built_and_prints_nothing(start, options, queue, capfd):
    source = start + FILL.replace("*out = value;", "*(global int *)out = value;")
    assert filled(kargs.build(queue.context, source, options), queue, np.int32) == 3
    assert capfd.readouterr().err == ""


def test_a_length_that_the_compiler_gives(queue):
    source = "struct s { char a[__clang_major__]; };"
    source += "kernel void k(global struct s *p, global int *size) { *size = sizeof *p; }"
    kernels, size = kargs.build(queue.context, source), cla.zeros(queue, 1, np.int32)
    kernels.k(queue, 1, None, None, size)
    assert size.get()[0] == kernels.s.itemsize


@pytest.mark.parametrize("start", ["typedef int T;", "#define T int\n"])
def test_a_fault_in_a_body_is_built_once(start, queue, capfd):
    with pytest.raises(kargs.BuildError, match="undeclared identifier 'y'"):
        kargs.build(queue.context, start + FILL.replace("= value", "= y"))
    assert capfd.readouterr().err.count("error generated") == 1


def test_a_change_in_a_header_that_only_the_driver_includes(queue, tmp_path):
    source = either("defined OUTSIDE || __clang_major__ < 22", '#include "t.h"', "#define T int")
    for name, dtype in [("int", np.int32), ("float", np.float32)]:
        (tmp_path / "t.h").write_text(f"#define T {name}\n")
        assert filled(kargs.build(queue.context, source + FILL, f"-I{tmp_path}"), queue, dtype) == 3


def test_a_fault_in_an_option_is_not_placed_in_the_source(queue):
    with pytest.raises(kargs.BuildError, match=r"^<(built-in|command line)>"):
        kargs.build(queue.context, FILL, ["-DT=int -D1=2"])


def test_pyopencls_own_attributes_are_pointed_to(queue):
    kernels = kargs.build(queue.context, FILL, "-DT=int")
    with pytest.raises(AttributeError, match=r"use cl_program\.all_kernels"):
        kernels.all_kernels()
    with pytest.raises(AttributeError, match="use its cl_kernel"):
        kernels.fill.set_args(None, 1)
    with pytest.raises(TypeError, match=r"not kargs\.Kernels; pass kernels\.program"):
        kargs.to_manifest(kernels)
