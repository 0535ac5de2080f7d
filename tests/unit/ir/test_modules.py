"""LLVM modules as they come: without metadata, with SPIR 1.2's, or with some that is wrong."""

import json
import os
import re
import subprocess

import pytest

import kargs
from kargs.emit import bitcode, emit_ir

from support import ROOT, ir, run_kargs, tool
from support.modules import compiled, contradictions, six_facts
from support.signatures import Generator

DATA = ROOT / "tests/data/ir"
CL2 = ("-cl-std=CL2.0", ir.ALL_EXTENSIONS)


def shown(program):
    return [(a.kind, a.address_space, a.access, a.size) for a in program["k"].arguments]


def module(parameters, triple="spir64", **lists):
    attached = "".join(f" !kernel_arg_{kind} !{n}" for n, kind in enumerate(lists))
    nodes = "".join(f"!{n} = !{{{operands}}}\n" for n, operands in enumerate(lists.values()))
    return (
        f'target triple = "{triple}"\n%struct.s = type {{ i32, i32 }}\n'
        f"define spir_kernel void @k({parameters}){attached} {{ ret void }}\n{nodes}"
    )


def test_without_metadata_the_parameters_speak():
    program = kargs.load(DATA / "no_metadata.ll")
    assert shown(program) == [("buffer", "global", "none", None), ("value", "private", "none", 4)]
    assert {(a.name, a.type_name, a.base_type) for a in program["k"].arguments} == {(None,) * 3}
    assert (program.build.address_bits, program.diagnostics) == (64, ())


@pytest.mark.parametrize("target", ir.TARGETS)
def test_random_modules_never_say_what_their_source_does_not(tmp_path, target):
    paths = [tmp_path / f"{seed}.cl" for seed in range(4)]
    for path in paths:
        path.write_text(Generator(f"{target} {path.name}").source())
    sources = kargs.load_all(paths, [*CL2, f"--target={target}"], workers=1)
    for source, text in zip(sources, ir.compile_all(paths, target, CL2), strict=True):
        whole, bare = kargs.loads(text), kargs.loads(ir.stripped(text))
        assert whole.diagnostics == bare.diagnostics == ()
        assert contradictions(source, whole) == []
        assert contradictions(source, bare, sizes_known=False) == []
        assert None not in [a.kind for k in whole for a in k.arguments]
        if target.startswith("spir"):
            assert None not in [a.kind for k in bare for a in k.arguments]
        breaks = {each.rule for each in kargs.diff(source, bare) if each.severity == "error"}
        assert breaks <= {"required-work-group-size", "required-sub-group-size"}


@pytest.mark.parametrize(
    ("clang", "form", "kinds"),
    [
        (15, "ll", ["buffer", "image", "sampler", "pipe"]),
        (15, "bc", ["buffer", None, None, None]),
        (22, "bc", ["buffer", "image", "sampler", "pipe"]),
    ],
)
def test_a_pointer_that_may_be_an_image_is_unknown(tmp_path, clang, form, kinds):
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(global int *a, image2d_t b, sampler_t c, pipe int d) {}")
    text = ir.stripped(compiled(path, tmp_path / "k.ll", CL2[:1], clang).read_text())
    program = kargs.loads(bitcode(text) if form == "bc" else text)
    assert [argument.kind for argument in program["k"].arguments] == kinds
    manifest = json.loads(kargs.to_manifest(program))["programs"][0]
    assert [argument["kind"] for argument in manifest["kernels"][0]["arguments"]] == kinds


def test_spir_1_2():
    text = (DATA / "spir12.ll").read_text().replace("!4, !5}", "!4, !5, !7}")
    program = kargs.loads(text + '!7 = !{!"reqd_work_group_size", i32 8, i32 4, i32 1}\n')
    assert six_facts(program)["k"] == [
        (None, "global", "none", "float*", "float*", ()),
        (None, "private", "none", "int", "int", ()),
    ]
    assert program["k"].attributes.reqd_work_group_size == (8, 4, 1)
    assert (program.build.language, program.diagnostics) == ("CL1.2", ())


def test_spir_1_2_passes_a_sampler_as_an_integer():
    program = kargs.loads(module("i32", addr_space="i32 0", type='!"sampler_t"'))
    assert (shown(program), program.diagnostics) == ([("sampler", "private", "none", None)], ())


IMAGE = 'target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)'


@pytest.mark.parametrize(
    ("parameter", "lists", "words"),
    [
        ("ptr addrspace(3)", {"addr_space": "i32 1"}, "points to global memory"),
        ("i32", {"addr_space": "i32 1"}, "is global"),
        ("i32", {"base_type": '!"int*"'}, "has the type 'int*'"),
        ("i64", {"base_type": '!"int"'}, "has the type 'int'"),
        ("i32", {"type": '!"float"'}, "has the type 'float'"),
        ("<2 x float>", {"type": '!"float4"'}, "has the type 'float4'"),
        ("ptr addrspace(1)", {"base_type": '!"long"'}, "has the type 'long'"),
        ("ptr byval(%struct.s)", {"base_type": '!"struct s*"'}, "ptr byval(%struct.s)"),
        ("i64", {"base_type": '!"struct s"'}, "has the type 'struct s'"),
        ("float", {"base_type": '!"image2d_t"'}, "has the type 'image2d_t'"),
        (IMAGE, {"base_type": '!"image3d_t"'}, "has the type 'image3d_t'"),
        (IMAGE, {"base_type": '!"int*"'}, "has the type 'int*'"),
        (IMAGE, {"access_qual": '!"write_only"'}, "is write_only"),
        (IMAGE, {"type_qual": '!"pipe"'}, "is a pipe"),
        ("ptr addrspace(1)", {"access_qual": '!"read_only"'}, "is read_only"),
        ("float", {"type": '!"int"', "base_type": '!"float"'}, "has the type 'int'"),
        ("i32", {"type": '!"int*"', "base_type": '!"int"'}, "has the type 'int*'"),
        ("i8 signext", {"base_type": '!"uchar"'}, "its parameter is i8 signext"),
        ("float", {"type_qual": '!"restrict"'}, "is restrict"),
        (IMAGE, {"addr_space": "i32 3"}, "is local"),
        ("i32", {"type": '!"int", !"int"'}, "!kernel_arg_type lists 2 values for 1 parameter"),
        ("i32", {"name": ""}, "!kernel_arg_name lists 0 values for 1 parameter"),
        ("i32", {"access_qual": '!"often"'}, 'cannot hold !"often"'),
    ],
)
def test_wrong_metadata_is_left_out_with_a_warning(parameter, lists, words):
    program = kargs.loads(module(parameter, **lists))
    [warning] = program.diagnostics
    assert (warning.severity, warning.rule) == ("warning", "contradictory-metadata")
    assert words in warning.message
    assert program.kernels == kargs.loads(module(parameter)).kernels


def test_a_source_may_define_the_vectors_that_its_target_lacks():
    source = "typedef float2 double2; kernel void k(double2 a) {}"
    text = emit_ir(kargs.loads(source, "--target=aarch64"))
    assert (shown(kargs.loads(text)), kargs.loads(text).diagnostics) == (
        [("value", "private", "none", 8)],
        (),
    )


def test_a_pointer_to_private_memory_is_no_buffer():
    assert shown(kargs.loads(module("ptr noundef"))) == [(None, "private", "none", None)]


@pytest.mark.parametrize("target", ["nvptx64", "amdgcn", "x86_64"])
@pytest.mark.parametrize("clang", [15, 22])
def test_clang_may_use_spirs_numbers_on_any_target(tmp_path, target, clang):
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(constant int *a, local int *b, image2d_t c, sampler_t d) {}")
    options = (f"--target={target}", "-nogpulib", "-Xclang", "-ffake-address-space-map")
    text = compiled(path, tmp_path / "k.ll", options, clang).read_text()
    source, whole = kargs.load(path), kargs.loads(text)
    assert (shown(whole), whole.diagnostics) == (shown(source), ())
    assert shown(kargs.loads(ir.stripped(text)))[2:] == [(None, None, None, None)] * 2


def test_a_cpu_driver_may_number_the_address_spaces():
    lists = {"addr_space": "i32 3", "base_type": '!"int*"'}
    program = kargs.loads(module("ptr addrspace(3)", "x86_64", **lists))
    assert (shown(program), program.diagnostics) == ([("local", "local", "none", None)], ())


@pytest.mark.parametrize(("language", "uniform"), [("CL1.2", True), ("CL2.0", False)])
def test_uniformity_is_recorded(tmp_path, language, uniform):
    (tmp_path / "k.cl").write_text("kernel void k() {}")
    program = kargs.load(compiled(tmp_path / "k.cl", tmp_path / "k.bc", [f"-cl-std={language}"]))
    assert program["k"].uniform_work_groups is uniform


@pytest.mark.parametrize("target", ["spir64", "amdgcn-amd-amdhsa", "x86_64"])
def test_emit_ir_keeps_a_modules_own_types(tmp_path, target):
    sources = [
        "typedef struct { struct { char c; } a; int b; } pair; kernel void k(pair p) {}",
        "typedef struct { float a[3]; } pair; kernel void j(pair p, global pair *q) {}",
    ]
    sources[1] += "__attribute__((weak, amdgpu_flat_work_group_size(64, 128))) kernel void w() {}"
    paths = [tmp_path / "k.cl", tmp_path / "j.cl"]
    for path, source in zip(paths, sources, strict=True):
        path.write_text(source)
    modules = ir.compile_all(paths, target)
    ours = emit_ir([kargs.loads(text) for text in modules])
    assert bitcode(ours)
    expected = ir.kernels(modules[0]) | ir.kernels(modules[1])
    assert ir.kernels(ours) == expected


@pytest.mark.parametrize("text", ["i32) { unreachable }", "i32, i32", "i32\n", "i32 ; no"])
def test_a_manifests_parameter_stays_one_parameter(text):
    source = module("i32", addr_space="i32 0", type='!"int"', base_type='!"int"')
    manifest = kargs.to_manifest(kargs.loads(source))
    edited = re.sub(r'(?<="parameter": )"i32"', lambda _: json.dumps(text), manifest)
    assert "@k(i32 %0)" in emit_ir(kargs.loads(manifest), arg_names=False)
    with pytest.raises(kargs.KargsError, match="is no LLVM type"):
        emit_ir(kargs.loads(edited), arg_names=False)


def test_check_calls_a_contradiction_an_error():
    path = DATA / "contradiction.ll"
    findings = [each for each in kargs.check(path) if each.rule == "contradictory-metadata"]
    assert [each.severity for each in findings] == ["error", "error"]
    assert (run_kargs("check", path).returncode, run_kargs("inspect", path).returncode) == (1, 0)
    assert run_kargs("check", path, "--ignore=contradictory-metadata").returncode == 0


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--target=amdgcn-amd-amdhsa -mcpu=gfx900 -c", "it is an AMDGPU code object"),
        ("--target=amdgcn-amd-amdhsa -mcpu=gfx900 -S", "it is AMDGPU assembly"),
        ("--target=nvptx64-nvidia-nvcl -S", "it is PTX"),
        ("--target=x86_64-linux-gnu -c", "it is an ELF file"),
        ("--target=x86_64-linux-gnu -S", "it is assembly"),
        ("--target=spirv64 -S", "it is SPIR-V assembly"),
    ],
)
def test_a_back_ends_output_is_refused_by_name(flags, words):
    command = [tool("clang-22"), *flags.split(), "-nogpulib", "-x", "cl", "-", "-o", "-"]
    done = subprocess.run(command, input=b"kernel void k() {}", capture_output=True, check=True)
    with pytest.raises(kargs.BuildError, match=words):
        kargs.loads(done.stdout, path="k.cl")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"poclbin\0\0\0\0\x09", "a PoCL program binary"),
        (b"ACME\1\0\0\0", "a binary file, such as a driver's"),
        (b"//\n.version 8.0\n.target sm_90\n\0", "it is PTX"),
        pytest.param(b"// a licence\n" * 900 + b".version 8.0\n", "it is PTX", id="long comment"),
        (b"119734787 65536 393230 14 0\n", "llvm-spirv -to-binary"),
    ],
)
def test_a_drivers_binary_is_refused_by_name(data, words):
    with pytest.raises(kargs.BuildError, match=words):
        kargs.loads(data)


@pytest.mark.parametrize("start", ["; CHECK: a line\n" * 900, "@g = global i32 0\n"], ids=len)
def test_ir_is_told_by_its_content(start):
    assert "k" in kargs.loads(start + "define spir_kernel void @k() { ret void }")


def test_source_that_speaks_of_assembly_is_source():
    assert "k" in kargs.loads("/*\n.version 8.0\n.target sm_90\nOpCapability */ kernel void k() {}")


def test_without_llvmlite_only_ir_is_refused(tmp_path):
    (tmp_path / "llvmlite.py").write_text("raise ImportError('no wheel')")
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    assert run_kargs("inspect", "-", stdin="kernel void k() {}", env=env).returncode == 0
    for command in (("emit-ir", "-"), ("inspect", DATA / "spir12.ll")):
        done = run_kargs(*command, stdin="kernel void k() {}", env=env)
        assert (done.returncode > 0, done.stdout) == (True, "")
        assert "needs llvmlite" in done.stderr


def test_many_modules_in_one_worker(tmp_path):
    """Enough for the garbage collector to run, which must find nothing of LLVM's to free."""
    for number in range(200):
        (tmp_path / f"{number}.ll").write_text(module(f"ptr byval([{number + 1} x %struct.s])"))
    programs = kargs.load_all([tmp_path / f"{number}.ll" for number in range(200)], workers=1)
    assert [each["k"].arguments[0].size for each in programs] == list(range(8, 1608, 8))


def test_diff_says_that_it_cannot_compare_a_cpus_address_spaces():
    source = kargs.loads("kernel void k(local int *a) {}")
    findings = kargs.diff(source, kargs.loads(module("ptr noundef align 4", "x86_64")))
    assert {each.rule for each in findings} == {"not-compared"}
    assert any("address spaces" in each.message for each in findings)
