"""From each language, a kernel on PoCL echoes every field of an awkward struct."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from hosts import DATA, cc, run, rustc, write

import kargs
from kargs import bind

SOURCE = (DATA / "awkward.cl").read_text()
# Two structs' fields; the work-group size and four arguments; two fields of the copy.
ECHO = [*range(1, 67), 2, -3, 2.5, -1, 2**40, 23, 33]
REFUSAL = "echo scratch 3 -51"  # CL_INVALID_ARG_SIZE, for no bytes of local memory


@pytest.fixture
def folder(tmp_path):
    write(kargs.load(DATA / "awkward.cl"), tmp_path, "awkward")
    return tmp_path


def assert_echoes(program, environment):
    refusal, numbers = run(program, SOURCE, env=environment).splitlines()
    assert refusal == REFUSAL
    assert list(map(float, numbers.split())) == ECHO


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_c_and_cxx(compiler, folder, pocl_only):
    cc(compiler, "-O2", f"-I{folder}", DATA / "echo.c", "-lOpenCL", "-o", folder / "echo")
    assert_echoes(folder / "echo", pocl_only)


def test_rust(folder, pocl_only):
    (folder / "echo.rs").write_text((DATA / "echo.rs").read_text())
    rustc(folder / "echo.rs", "-lOpenCL")
    assert_echoes(folder / "echo", pocl_only)


def fields(first):
    n = iter(range(first, 100)).__next__
    return {
        **{"c": n(), "l": n(), "s": [n(), n(), n()], "d": n()},
        **{"f3": (n(), n(), n()), "u3": (n(), n(), n())},
        "markers": [(n(), (0, 0, n())), {"tag": n(), "pos": (n(), 0, 0)}],
        "t": (n(), n(), (0, n()), (n(), (0, n(), 0))),
        **{"n": (n(), n()), "b": {"b": [0, 0, 0, 0, n()]}, "pace": n(), "low": n(), "high": n()},
        **{"grid": [[0, n(), 0], [0, 0, n()]], "wide": (n(), 0, 0, 0, 0, 0, 0, n())},
        **{"class": n(), "type": n()},
    }


def test_python(queue):
    module = bind(kargs.loads(SOURCE))
    pair = np.zeros(2, module.awkward_t)
    one, n = pair[1], iter(range(34, 100)).__next__
    one["c"], one["l"], one["s"], one["d"] = n(), n(), [n(), n(), n()], n()
    one["f3"], one["u3"] = (n(), n(), n(), 0), (n(), n(), n(), 0)
    one["markers"] = [(n(), (0, 0, n(), 0)), (n(), (n(), 0, 0, 0))]
    one["t"], one["n"] = (n(), n(), (0, n()), (n(), (0, n(), 0, 0))), (n(), n())
    one["b"]["b"][4], one["pace"], one["low"], one["high"] = n(), n(), n(), n()
    one["grid"][0, 1], one["grid"][1, 2], one["wide"]["s0"], one["wide"]["s7"] = n(), n(), n(), n()
    one["class"], one["type"] = n(), n()
    pair, out = cl.array.to_device(queue, pair), cl.array.zeros(queue, 71, np.float64)

    kernels = module.Kernels(cl.Program(queue.context, SOURCE).build())
    rest = cl.LocalMemory(8), -3, (0, 0, 2.5), module.SLOW, 2**40
    kernels.echo(queue, 2, None, fields(1), pair, out, *rest)
    copy = pair.get()[0]
    assert [*out.get(), copy["n"]["l"], copy["type"]] == ECHO

    kernels.echo(queue, 2, None, pair.get()[1], pair, out, *rest)
    assert list(out.get()[:33]) == ECHO[33:66]
