"""`emit-ir --into`"""

import os
import re
import subprocess

import pytest

import kargs
from kargs.emit import bitcode

from support import ROOT, corpus, ir, run_kargs, tool
from support.modules import compiled, six_facts
from support.signatures import Generator

SOURCE = "kernel void k(global int *a, int n) { *a = n; }"
DEFINE = "define spir_kernel void @k(ptr addrspace(1) %a, i32 %n)"
HEAD = 'target triple = "spir64"\n'


def into(folder, source, module, *options):
    (folder / "k.cl").write_text(source)
    (folder / "k.ll").write_bytes(module.encode(errors="surrogateescape"))
    return run_kargs("emit-ir", "k.cl", "--into", "k.ll", *options, cwd=folder)


def reprinted(data):
    """As LLVM prints it, which drops the nodes that nothing uses."""
    done = subprocess.run([tool("opt-22"), "-S"], input=data, capture_output=True, check=True)
    return done.stdout.decode()


def assert_round_trip(path, folder, options=(), source_options=()):
    """As text with the old nodes left in it, as LLVM's own text, and as bitcode."""
    whole = compiled(path, folder / "whole.ll", [*options, *source_options, "-O2"]).read_text()
    expected = reprinted(whole.encode())
    bare = ir.stripped(whole)
    assert "!kernel_arg" not in bare
    (folder / "a.ll").write_text(bare)
    (folder / "b.ll").write_text(reprinted(bare.encode()))
    subprocess.run([tool("llvm-as-22"), folder / "a.ll", "-o", folder / "c.bc"], check=True)
    results = {
        name: kargs.add_metadata(path, folder / name, source_options)
        for name in ("a.ll", "b.ll", "c.bc")
    }
    assert results["a.ll"] == whole
    assert results["b.ll"] == expected
    # Bitcode does not keep the order of a block's predecessors, which is only a comment.
    comments = r"(?m)^; ModuleID.*\n|; preds = .*"
    assert re.sub(comments, "", results["c.bc"]) == re.sub(comments, "", expected)


@pytest.mark.parametrize("target", ir.TARGETS)
def test_stripped_metadata_comes_back(tmp_path, target):
    (tmp_path / "k.cl").write_text(Generator(target).source())
    options = [f"--target={target}", "-cl-std=CL2.0", "-nogpulib"]
    assert_round_trip(tmp_path / "k.cl", tmp_path, options, ["-Xclang", ir.ALL_EXTENSIONS])


def test_darktable(tmp_path):
    project = corpus.project("darktable", 1 if os.environ.get("KARGS_THOROUGH") else 12)
    for path in project.files:
        assert_round_trip(path, tmp_path, source_options=project.options)


def test_debug_information_stays(tmp_path):
    (tmp_path / "k.cl").write_text(SOURCE)
    assert_round_trip(tmp_path / "k.cl", tmp_path, ["-g"])


def test_old_text_stays_old(tmp_path):
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(global float *a, write_only image2d_t i) { *a = 1; }")
    whole = compiled(path, tmp_path / "whole.ll", clang=15).read_text()
    assert "float addrspace(1)*" in whole
    assert into(tmp_path, path.read_text(), ir.stripped(whole)).stdout == whole


def test_text_of_any_layout_is_kept(tmp_path):
    module = (
        f'{HEAD}; define void @k() {{ caf\udce9\n@s = constant [11 x i8] c"define @k(\\00"\n'
        'define ; a comment\n  spir_kernel void @"k"( ; (\n  ptr addrspace(1) %a, ; the, data\n'
        '  i32 %n) "x"="{" !other !{i32 1} !kernel_arg_type !{!"}"} ; {\n{\n  ret void\n}'
    ).replace("\n", "\r\n")
    done = into(tmp_path, SOURCE, module, "-o", "k.ll")
    assert (done.returncode, done.stderr) == (0, "")
    result = (tmp_path / "k.ll").read_bytes().decode(errors="surrogateescape")
    assert ir.stripped(result).startswith(module.replace(' !kernel_arg_type !{!"}"}', ""))
    assert "\n" not in result.replace("\r\n", "")
    assert six_facts(kargs.load(tmp_path / "k.ll")) == six_facts(kargs.loads(SOURCE))


def test_a_function_without_the_calling_convention_is_matched_by_name(tmp_path):
    done = into(tmp_path, SOURCE, HEAD + DEFINE.replace("spir_kernel ", "") + " { ret void }")
    assert six_facts(kargs.loads(done.stdout)) == six_facts(kargs.loads(SOURCE))


def test_bitcode_without_names(tmp_path):
    named = into(tmp_path, SOURCE, HEAD + DEFINE + " { ret void }").stdout
    assert into(tmp_path, SOURCE, named, "--no-arg-names", "-o", "k.bc").returncode == 0
    assert (tmp_path / "k.bc").read_bytes().startswith(b"BC")
    arguments = kargs.load(tmp_path / "k.bc")["k"].arguments
    assert [(a.name, a.type_name) for a in arguments] == [(None, "int*"), (None, "int")]


@pytest.mark.parametrize(("name", "start"), [("k.spir", b"BC"), ("K.BC", b"BC"), ("j.ll", b"so")])
def test_bitcode_stays_bitcode_unless_the_name_says_text(tmp_path, name, start):
    (tmp_path / "k.cl").write_text(SOURCE)
    (tmp_path / name).write_bytes(bitcode(HEAD + DEFINE + " { ret void }"))
    assert run_kargs("emit-ir", "k.cl", "--into", name, "-o", name, cwd=tmp_path).returncode == 0
    assert (tmp_path / name).read_bytes().startswith(start)
    assert six_facts(kargs.load(tmp_path / name)) == six_facts(kargs.loads(SOURCE))


def test_spirv_is_not_written(tmp_path):
    done = into(tmp_path, SOURCE, HEAD + DEFINE + " { ret void }", "-o", "k.spv")
    assert (done.returncode, (tmp_path / "k.spv").exists()) == (2, False)


@pytest.mark.parametrize(
    ("triple", "options", "status"),
    [
        ("spir64-unknown-linux-sycldevice", [], 0),
        ("acme", ["--target=spir64"], 0),
        ("spir64", ["--target=spirv64"], 0),
        ("spir64", ["--target=spir"], 1),
        ("spir64", ["--target=amdgcn"], 1),
        ("spir64", ["--target=riscv64"], 1),
    ],
)
def test_the_target_must_be_like_the_modules(tmp_path, triple, options, status):
    done = into(tmp_path, SOURCE, f'target triple = "{triple}"\n{DEFINE} {{ ret void }}', *options)
    assert (done.returncode, "!kernel_arg_type" in done.stdout) == (status, status == 0)


IMAGE = 'target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1)'


@pytest.mark.parametrize(
    ("argument", "parameter", "words"),
    [
        ("int a, int b", "i32", "it has 2 arguments in the source, but 1 here"),
        (
            "int a",
            "i64",
            "argument 0 'a' has the type 'int' in the source, but its parameter is i64",
        ),
        ("local int *a", "ptr addrspace(1)", "points to local memory in the source"),
        ("global int *a", "i64", "has the type 'int*'"),
        ("pair a", "ptr byval({ i32, i32, i32 })", "has 8 bytes in the source"),
        (
            "pair a",
            "ptr byval(%struct.three)",
            "has 8 bytes in the source, but its parameter has 12",
        ),
        ("pair a", "ptr addrspace(1)", "has the type 'pair'"),
        ("pair a", "i64", "has the type 'pair'"),
        ("choice a", "float", "has the type 'choice'"),
        ("image2d_t a", IMAGE, "is read_only in the source"),
        ("picture a", IMAGE, "is read_only in the source"),
        ("image2d_t a", "ptr addrspace(1) noundef align 4", "has the type 'image2d_t'"),
    ],
)
def test_a_kernel_that_does_not_fit_is_an_error(tmp_path, argument, parameter, words):
    types = "typedef struct { int a, b; } pair; typedef enum { A } choice;"
    types += "typedef image2d_t picture;"
    module = f"{HEAD}%struct.three = type {{ i32, i32, i32 }}\n"
    module += f"define spir_kernel void @k({parameter}) {{ ret void }}"
    done = into(tmp_path, f"{types} kernel void k({argument}) {{}}", module, "-o", "k.ll")
    assert done.returncode == 1
    assert "k.ll: error: kernel 'k': " in done.stderr
    assert words in done.stderr
    assert (tmp_path / "k.ll").read_text() == module


def test_another_work_group_size_is_an_error(tmp_path):
    module = f"{HEAD}{DEFINE} !reqd_work_group_size !{{i32 4, i32 1, i32 1}} {{ ret void }}"
    done = into(tmp_path, f"__attribute__((reqd_work_group_size(8, 1, 1))) {SOURCE}", module)
    assert (done.returncode, done.stdout) == (1, "")
    assert "reqd_work_group_size is (8, 1, 1) in the source, but (4, 1, 1)" in done.stderr


def test_kernels_that_only_one_side_has(tmp_path):
    theirs = "define spir_kernel void @theirs() { ret void }\n"
    done = into(
        tmp_path, SOURCE + "kernel void ours() {}", f"{HEAD}{theirs}{DEFINE} {{ ret void }}"
    )
    assert done.returncode == 0
    assert re.findall(r"warning: the (\w+) lacks .*: (\w+)", done.stderr) == [
        ("source", "theirs"),
        ("module", "ours"),
    ]
    assert theirs in done.stdout
    done = into(tmp_path, SOURCE, HEAD + theirs)
    assert (done.returncode, done.stdout) == (1, "")


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("", "takes a module of LLVM IR"),
        ("\3\2#\7", "takes a module"),
        (SOURCE, "not whole LLVM"),
        ("//\n.version 8.0\n", "it is PTX"),
    ],
)
def test_what_is_no_module_is_refused(tmp_path, module, words):
    done = into(tmp_path, SOURCE, module)
    assert (done.returncode, done.stdout) == (1, "")
    assert words in done.stderr


def test_the_api_raises_for_a_misfit():
    with pytest.raises(kargs.BuildError, match="its parameter is float"):
        kargs.add_metadata(
            ROOT / "examples/lit/scale.cl", ROOT / "examples/into/scale.ll", "-DREAL=int"
        )
