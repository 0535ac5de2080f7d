"""What the API makes of its callers' arguments, right and wrong."""

from pathlib import Path

import pytest

import kargs

from support import ROOT

SOURCE = "kernel void k(REAL x, global int (*rows)[N]) {}"
RAY = ROOT / "examples" / "ray.cl"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (None, ()),
        (["-DN=4 -DREAL=double"], ("-DN=4", "-DREAL=double")),
        (["-D", "N=4 -w"], ("-DN=4", "-w")),
        (["-D N=4", "-I dir", "", " -w "], ("-DN=4", "-Idir", "-w")),
        (['-DT="unsigned int" -cl-mad-enable'], ("-DT=unsigned int", "-cl-mad-enable")),
        (['-I "a b"', '-I"c d"', "-I", '"e f"'], ("-Ia b", "-Ic d", "-Ie f")),
        (["-D", "N=4", "-I", Path("a b")], ("-DN=4", "-Ia b")),
        (["-DT=unsigned int", "-DX=a -b", "-DY=2 - 1"], None),
        (['-DTEXT="a -DB"', "-DC=' '", "-Ia b"], None),
    ],
)
def test_a_list_of_options(options, expected):
    found = kargs.loads("", options).build.options
    assert found == (tuple(options) if expected is None else expected)


@pytest.mark.parametrize("item", ["-DT=unsigned int -DN=4", "-DN=4 -cl-mad-enabel", "-I a b"])
def test_an_item_that_is_neither_one_word_nor_a_line_of_options(item):
    with pytest.raises(kargs.UsageError, match="unknown build option"):
        kargs.loads("", [item])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kargs.bind(SOURCE), "must be a kargs.Program, not str; kargs.loads reads source"),
        (lambda: kargs.bindgen(RAY, "c"), "must be a kargs.Program"),
        (lambda: kargs.bindgen(kargs.load(RAY), None), "language must be 'c', 'python' or 'rust'"),
        (lambda: kargs.emit_ir([RAY]), "but it holds .*Path"),
        (lambda: kargs.to_manifest(kargs.load(RAY)["trace"]), "must be a kargs.Program"),
        (lambda: kargs.load(SOURCE), "looks like source; kargs.loads"),
        (lambda: kargs.load(None), "path must be a path, or a list of such, not None"),
        (
            lambda: kargs.load(RAY, {"N": 4}),
            "options must be a string, or a list of such, not dict",
        ),
        (lambda: kargs.load(RAY, ["-D", 4]), "but it holds int"),
        (lambda: kargs.load(RAY, device=0), "device must be a pyopencl.Device, a kargs.Device"),
        (lambda: kargs.load(RAY, limits=60), "limits must be a kargs.Limits"),
        (lambda: kargs.load(RAY, limits=kargs.Limits("9")), "limits.seconds must be a positive"),
        (lambda: kargs.load(RAY, memory="no"), "memory must be True or False, not str"),
        (lambda: kargs.load(RAY, "-DA=\0 -DB"), "options must not hold a NUL"),
        (lambda: kargs.loads([SOURCE, "// \ud800"]), r"text holds the lone surrogate \\ud800"),
        (lambda: kargs.loads(SOURCE, path="\ud800.cl"), "path holds the lone surrogate"),
        (lambda: kargs.load(RAY, "-DA=\ud800"), "options holds the lone surrogate"),
        (lambda: kargs.load(RAY, ["-I", "\udfff"]), "options holds the lone surrogate"),
        (lambda: kargs.check(RAY, host="\ud800"), "host holds the lone surrogate"),
        (lambda: kargs.check(RAY, host_options=4), "host_options must be a string"),
        (lambda: kargs.check(RAY, workers=-1), "workers must be 1 or more"),
        (lambda: kargs.bind(kargs.load(RAY)["trace"]), "not kargs.Kernel$"),
        (lambda: kargs.loads(RAY), "kargs.load reads a file"),
        (lambda: kargs.loads("kernels/ray.cl"), "looks like a path"),
        (lambda: kargs.loads(kargs.load(RAY)), "must be source text.* not kargs.Program"),
        (lambda: kargs.load_all(RAY, workers="2"), "workers must be an integer"),
        (lambda: kargs.load_all(RAY, settings=1), "settings must be True, False or a path"),
        (lambda: kargs.load_device(None), "must be a path or a pyopencl.Device"),
        (lambda: kargs.check(kargs.load(RAY)), "paths must be a path"),
        (lambda: kargs.check(RAY, kernel="trace", global_size=(6.0,)), "but it holds float"),
        (lambda: kargs.diff(RAY, [RAY]), "new must be one path, or kargs.Programs"),
        (lambda: kargs.diff_against(1, RAY), "revision must be"),
        (lambda: kargs.add_metadata(RAY, None), "module must be a path"),
        (lambda: kargs.build(SOURCE, None), "context must be a pyopencl.Context, not str"),
    ],
)
def test_a_wrong_argument_is_told_what_is_wanted(call, message):
    with pytest.raises(kargs.UsageError, match=message):
        call()


def test_a_surrogate_is_taken_only_if_it_stands_for_a_byte():
    manifest = kargs.to_manifest(kargs.loads("kernel void k() {} // \udce9", path="\udce9.cl"))
    assert kargs.loads(manifest, path="m.json").path == "\udce9.cl"
    with pytest.raises(kargs.KargsError, match="name holds the lone surrogate"):
        kargs.loads(manifest.replace('"k"', r'"k\ud800"'), path="m.json")


def test_host_options_are_not_dropped_in_silence():
    with pytest.raises(kargs.UsageError, match="host_options needs host"):
        kargs.check(RAY, host_options="-DWIDE")
