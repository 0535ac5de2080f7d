"""`emit-ir` beside Clang 22, on every target."""

import os
import random
import re
from collections import defaultdict

import pytest

import kargs
from kargs.emit import bitcode, emit_ir

from support import ROOT, clang, corpus, ir, run_kargs
from support.signatures import Generator

THOROUGH = bool(os.environ.get("KARGS_THOROUGH"))
ATTRIBUTES = ROOT / "tests/data/ir/attributes.cl"
SYSTEMS = [
    "spir64-unknown-unknown", "spirv64v1.2", "amdgcn-amd-amdhsa", "amdgcn-mesa-mesa3d",
    "nvptx64-nvidia-nvcl", "x86_64-linux-gnu", "x86_64-apple-macos", "x86_64-pc-windows-msvc",
    "aarch64-linux-android", "arm64-apple-macos", "aarch64-pc-windows-msvc", "arm64-apple-tvos",
]  # fmt: skip


def assert_same(paths, target, options=()):
    options = [ir.ALL_EXTENSIONS, *options]
    programs = kargs.load_all(paths, [*options, f"--target={target}"], workers=1)
    for program, expected in zip(programs, ir.compile_all(paths, target, options), strict=True):
        ours = emit_ir(program)
        mine, theirs = ir.kernels(ours), ir.kernels(expected)
        assert mine.keys() == theirs.keys()
        for name, kernel in theirs.items():
            if name == "references":  # Clang's metadata calls a reference private.
                del kernel["metadata"][0], mine[name]["metadata"][0]
            assert mine[name]["parameters"] == kernel["parameters"], (program.path, name)
            assert mine[name] == kernel, (program.path, name)
        assert clang.header(ours) == clang.header(expected)
        assert bitcode(ours)


def written(folder, sources):
    paths = [folder / f"{index}.cl" for index in range(len(sources))]
    for path, source in zip(paths, sources, strict=True):
        path.write_text(source)
    return paths


@pytest.mark.parametrize("target", ir.TARGETS + SYSTEMS)
@pytest.mark.parametrize("language", ["CL1.2", "CL2.0"])
def test_random_signatures(tmp_path, target, language):
    seeds = [f"{target} {language} {n}" for n in range(100 if THOROUGH else 3)]
    sources = [Generator(seed, modern=language == "CL2.0").source() for seed in seeds]
    assert_same(written(tmp_path, sources), target, [f"-cl-std={language}"])


@pytest.mark.parametrize("target", [*ir.TARGETS, "amdgcn-amd-amdhsa"])
@pytest.mark.parametrize("options", ["-cl-std=CL2.0 -cl-fast-relaxed-math", "-cl-std=CLC++2021"])
def test_attributes_and_classes(target, options):
    assert_same([ATTRIBUTES], target, options.split())


def test_a_manifest_gives_the_module_of_its_source(tmp_path):
    program = kargs.load(ATTRIBUTES, "-cl-std=CLC++2021 -target amdgcn--amdhsa")
    assert emit_ir(kargs.loads(kargs.to_manifest(program))) == emit_ir(program)


def bit_fields(seed):
    chance = random.Random(seed)
    lines = ["#pragma OPENCL EXTENSION __cl_clang_bitfields : enable"]
    for number in range(30):
        members = ["char first : 1;"] if chance.random() < 0.5 else ["char first;"]
        for index in range(chance.randint(1, 6)):
            name, bits = chance.choice([("char", 8), ("short", 16), ("uint", 32), ("long", 64)])
            width = chance.choice([8, bits, chance.randint(1, bits), chance.randint(1, 8)])
            forms = [f"m{index} : {width}"] * 5 + [f"m{index}", ": 0", f": {width}"]
            members.append(f"{name} {chance.choice(forms)};")
        kind = chance.choice(["struct"] * 4 + ["struct __attribute__((packed))", "union"])
        lines.append(f"typedef {kind} {{ {' '.join(members)} }} t{number};")
        lines.append(f"kernel void k{number}(t{number} a) {{}}")
    return "\n".join(lines)


@pytest.mark.parametrize("target", [*ir.TARGETS, "x86_64-pc-windows-msvc"])
def test_random_bit_fields(tmp_path, target):
    sources = [bit_fields(f"{target} {n}") for n in range(100 if THOROUGH else 3)]
    assert_same(written(tmp_path, sources), target)


@pytest.mark.parametrize("target", ir.TARGETS)
def test_darktable(target):
    project = corpus.project("darktable", 1 if THOROUGH else 12)
    assert_same(project.files, target, project.options)


@pytest.mark.parametrize("target", ir.TARGETS)
def test_piglit(target):
    files = corpus.project("piglit", 1 if THOROUGH else 25).files
    by_options = defaultdict(list)
    for program in kargs.load_all(files, [ir.ALL_EXTENSIONS, f"--target={target}"], workers=1):
        if not program.errors:  # Some are meant to fail, or are for another target.
            from_header = program.build.options[:-2]
            by_options[from_header].append(program.path)
    assert sum(map(len, by_options.values())) > 0.9 * len(files)
    for options, paths in by_options.items():
        assert_same(paths, target, options)


@pytest.mark.parametrize(
    "target", ["riscv64", "nonsense", "x86_64-linux-gnux32", "x86_64-scei-ps4", "spirv1.5"]
)
def test_another_target_is_refused_with_the_list(target):
    done = run_kargs("emit-ir", "-", f"--target={target}", stdin="kernel void k() {}")
    assert (done.returncode, done.stdout) == (1, "")
    assert set(ir.TARGETS) <= set(re.findall(r"\w+", done.stderr))


def test_a_class_that_code_copies_is_refused():
    source = (
        "#pragma OPENCL EXTENSION __cl_clang_non_portable_kernel_param_types : enable\n"
        "struct inner { ~inner() {} int a; }; struct outer { inner i; }; kernel void k(outer o) {}"
    )
    with pytest.raises(kargs.KargsError, match="copied by C\\+\\+ code"):
        emit_ir(kargs.loads(source, "-cl-std=CLC++2021"))


def test_a_run_lines_flags(tmp_path):
    (tmp_path / "system").mkdir()
    (tmp_path / "system/name.h").write_text(
        "#ifdef __OPTIMIZE__\n#define NAME optimised\n#else\n#define NAME plain\n#endif\n"
    )
    source = "#include <name.h>\nkernel void NAME() {}"
    line = "-cc1 -x cl -isystem system -finclude-default-header -emit-llvm -o - -"
    for flags, expected in [
        ("-triple spir-unknown-unknown -O0", "dso_local spir_kernel void @plain("),
        ("-triple=amdgcn -target-cpu gfx900 -O2", "amdgpu_kernel void @optimised("),
        ("-std=cl2.0 -fno-builtin -ffp-contract=off -Og", '"uniform-work-group-size"="false"'),
        ("-target nvptx64 -S -Xclang -disable-llvm-passes", "ptx_kernel void @optimised("),
    ]:
        done = run_kargs("emit-ir", *flags.split(), *line.split(), stdin=source, cwd=tmp_path)
        assert (expected in done.stdout, done.stderr) == (True, "")
