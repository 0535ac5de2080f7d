"""The readers against modules from real compilers, and against the source of each."""

import random
import shutil
import struct
import subprocess
import sys

import pytest

import kargs
from kargs import diff

from support import CASES, ROOT, case_options, corpus, run_kargs, tool
from support.modules import KEEP_TYPE_NAMES, compiled, contradictions, six_facts, translated
from support.signatures import Generator

EVERYTHING = ROOT / "tests/data/diff/everything.cl"
CL2 = ["-cl-std=CL2.0"]


@pytest.fixture(scope="module")
def source():
    return kargs.load(EVERYTHING, CL2)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    return {form: compiled(EVERYTHING, folder / f"k.{form}", CL2) for form in ("ll", "bc", "spv")}


def write(folder, text, name="k.cl"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


def assert_agrees(source, module):
    assert contradictions(source, module) == []
    assert {each.rule for each in diff(source, module) + diff(module, source)} <= {"not-compared"}


def error_of(path):
    with pytest.raises(kargs.BuildError) as raised:
        kargs.load(path)
    [error] = raised.value.diagnostics
    assert (error.rule, error.path) == ("unreadable", str(path))
    return error.message


@pytest.fixture
def portable(tmp_path):
    """Clang 15 refuses a pointer in a struct that is passed to a kernel."""
    return write(tmp_path, EVERYTHING.read_text().replace("global struct node *next;", ""))


@pytest.mark.parametrize("form", ["ll", "bc"])
@pytest.mark.parametrize("clang", [15, 16, 19, 22])
def test_ir_gives_the_facts_of_its_source(portable, clang, form):
    source = kargs.load(portable, CL2)
    module = kargs.load(compiled(portable, portable.with_suffix(f".{form}"), CL2, clang))
    expected = six_facts(source)
    if (clang, form) in [(15, "bc"), (16, "ll"), (16, "bc")]:  # Nothing proves a pipe read_only.
        expected["handles"] = [
            (
                name,
                space,
                None if (access, words) == ("read_only", ("pipe",)) else access,
                *_,
                words,
            )
            for name, space, access, *_, words in expected["handles"]
        ]
    assert six_facts(module) == expected
    assert [k.attributes for k in module.kernels] == [k.attributes for k in source.kernels]
    assert module.build == kargs.Build("spir64", 64, "CL2.0", None)
    assert module.records == {}
    assert_agrees(source, module)


@pytest.mark.parametrize("target", ["spir", "x86_64-linux-gnu", "nvptx64", "amdgcn-amd-amdhsa"])
def test_ir_of_other_targets(tmp_path, target):
    path = write(
        tmp_path,
        "typedef struct { int a; } one; typedef struct { char c; long l; } two; enum e { A };"
        "kernel void k(constant int *c, local float *l, one o, two t, enum e e, image2d_t i,"
        "sampler_t s, global size_t *n) {}",
    )
    options = [f"--target={target}"]
    module = kargs.load(compiled(path, tmp_path / "k.ll", [*options, "-nogpulib", "-O2", "-g"]))
    source = kargs.load(path, options if target == "spir" else ())
    assert six_facts(module) == six_facts(source)
    assert [a.size for a in module["k"].arguments] == [a.size for a in source["k"].arguments]
    assert module.build.address_bits == source.build.address_bits
    assert {finding.rule for finding in diff(source, module)} == {"not-compared"}


@pytest.mark.parametrize(
    ("case", "clang"),
    [(case, clang) for case in ("image-typedef-access", "cxx-params") for clang in (15, 22)],
)
def test_the_parameter_overrules_clangs_wrong_metadata(tmp_path, case, clang):
    path = CASES / f"{case}.cl"
    module = kargs.load(compiled(path, tmp_path / "k.ll", case_options(path), clang))
    source = kargs.load(path, case_options(path))
    assert six_facts(module) == six_facts(source)
    assert_agrees(source, module)


def test_access_that_nothing_proves_is_unknown(tmp_path):
    path = write(
        tmp_path,
        "typedef write_only image2d_t a; typedef a b; kernel void k(a x, b y, image2d_t z) {}",
    )
    module = kargs.load(compiled(path, tmp_path / "k.bc", clang=15))
    assert [a.access for a in module["k"].arguments] == ["write_only", None, "read_only"]


@pytest.mark.parametrize(
    ("clang", "form", "target", "access"),
    [
        (15, "ll", "spir64", "write_only"),
        (15, "bc", "spir64", None),
        (16, "ll", "spir64", None),
        (22, "bc", "spir64", "write_only"),
        (22, "ll", "x86_64", None),
    ],
)
def test_a_pipe_behind_typedefs_is_never_called_read_only(tmp_path, clang, form, target, access):
    path = write(tmp_path, "typedef write_only pipe int a; typedef a b; kernel void k(a x, b y) {}")
    module = compiled(path, tmp_path / f"k.{form}", [*CL2, f"--target={target}"], clang)
    assert [a.access for a in kargs.load(module)["k"].arguments] == ["write_only", access]


@pytest.mark.parametrize("output", ["k.ll", "k.bc"])
def test_emit_ir_reads_back(source, tmp_path, output):
    assert run_kargs("emit-ir", EVERYTHING, *CL2, "-o", tmp_path / output).returncode == 0
    module = kargs.load(tmp_path / output, memory=True)
    assert six_facts(module) == six_facts(source)
    assert_agrees(source, module)
    assert module.records == {}
    assert {kernel.local_memory for kernel in module.kernels} == {None}


def test_names_are_unknown_without_their_metadata():
    text = run_kargs("emit-ir", CASES / "drift-old.cl", "--no-arg-names").stdout
    assert {argument.name for argument in kargs.loads(text)["crop"].arguments} == {None}


@pytest.mark.parametrize("seed", range(4))
def test_random_signatures(tmp_path, seed):
    path = write(tmp_path, Generator(seed).source())
    source = kargs.load(path, CL2)
    module = kargs.load(compiled(path, tmp_path / "k.bc", CL2))
    assert six_facts(module) == six_facts(source)
    assert_agrees(source, module)
    assert_agrees(source, kargs.load(compiled(path, tmp_path / "k.spv", [*CL2, "-O2"])))


def test_odd_names_survive_llvms_escapes(tmp_path):
    folder = tmp_path / 'a, "b" \\ (é'
    folder.mkdir()
    path = write(folder, "kernel void größe(global struct { int a; } *maß, int $n) {}")
    source, module = kargs.load(path), kargs.load(compiled(path, tmp_path / "k.bc"))
    assert six_facts(module) == six_facts(source)
    assert_agrees(source, module)


@pytest.mark.parametrize("form", ["bc", "spv"])
def test_blocks_and_twins_are_not_kernels(tmp_path, form):
    path = write(
        tmp_path,
        "kernel void k(global int *p) "
        "{ enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *p = 1; }); }",
    )
    build = compiled if form == "bc" else translated
    assert [k.name for k in kargs.load(build(path, tmp_path / f"k.{form}", CL2)).kernels] == ["k"]


def test_clangs_spirv_says_only_what_it_knows(source, built):
    module = kargs.load(built["spv"])
    assert_agrees(source, module)
    assert module["values"].attributes == source["values"].attributes
    assert module["pointers"].attributes.vec_type_hint is None  # uint2 or int2
    for argument in module["pointers"].arguments:
        assert {argument.name, argument.type_name, argument.base_type} == {None}
        assert argument.type_qualifiers is argument.type.element is None
    assert module["values"].arguments[8].type == kargs.Type(
        "integer", None, 1, 1, None, None, None, None
    )
    handles = [(a.kind, a.access, a.type.name) for a in source["handles"].arguments]
    assert [(a.kind, a.access, a.type.name) for a in module["handles"].arguments] == handles


def test_llvm_spirv_keeps_names_and_can_keep_types(portable, tmp_path):
    source = kargs.load(portable, CL2)
    plain = kargs.load(translated(portable, tmp_path / "a.spv", CL2))
    typed = kargs.load(translated(portable, tmp_path / "b.spv", CL2, [KEEP_TYPE_NAMES]))
    assert_agrees(source, plain)
    assert_agrees(source, typed)
    for kernel in source.kernels:
        assert [a.name for a in plain[kernel.name].arguments] == [a.name for a in kernel.arguments]
        assert [(a.type_name, a.type_qualifiers) for a in typed[kernel.name].arguments] == [
            (a.type_name, a.type_qualifiers) for a in kernel.arguments
        ]
    assert {argument.type.element for argument in plain["pointers"].arguments} == {None}
    assert [str(a.type) for a in typed["pointers"].arguments[:4]] == [
        "?*",
        "?*",
        "float4*",
        "void*",
    ]


def test_spirv_of_either_byte_order_and_width(built, tmp_path):
    data = built["spv"].read_bytes()
    swapped = struct.pack(f">{len(data) // 4}I", *struct.unpack(f"<{len(data) // 4}I", data))
    assert kargs.loads(swapped).kernels == kargs.loads(data).kernels
    options = [*CL2, "--target=spirv32"]
    narrow = kargs.load(compiled(EVERYTHING, tmp_path / "k.spv", options))
    assert narrow.build == kargs.Build("spirv32", 32, "CL2.0", None, spirv_version="1.4")
    assert_agrees(kargs.load(EVERYTHING, [*CL2, "--target=spir"]), narrow)


def assembled(folder, text):
    command = [tool("spirv-as"), write(folder, text, "k.spvasm"), "-o", folder / "k.spv"]
    subprocess.run(command, check=True)
    return folder / "k.spv"


def test_spirv_decoration_groups_and_sizes_by_id(tmp_path):
    path = assembled(
        tmp_path,
        """OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        OpExecutionModeId %k LocalSizeId %four %four %four
        OpExecutionMode %k SubgroupSize 16
        OpDecorate %group FuncParamAttr ByVal
        %group = OpDecorationGroup
        OpGroupDecorate %group %argument
        %void = OpTypeVoid
        %char = OpTypeInt 8 0
        %int = OpTypeInt 32 0
        %four = OpConstant %int 4
        %ints = OpTypeArray %int %four
        %struct = OpTypeStruct %char %ints %char
        %pointer = OpTypePointer Function %struct
        %signature = OpTypeFunction %void %pointer
        %k = OpFunction %void None %signature
        %argument = OpFunctionParameter %pointer
        %entry = OpLabel
        OpReturn
        OpFunctionEnd""",
    )
    kernel = kargs.load(path)["k"]
    assert kernel.attributes == kargs.Attributes((4, 4, 4), None, None, 16)
    assert (kernel.arguments[0].kind, kernel.arguments[0].size) == ("value", 24)


@pytest.mark.parametrize(("name", "kernels"), [("spec-local-size", "kj"), ("linkgroup", "k")])
def test_spirv_with_a_specialised_size_or_linkage_by_group(tmp_path, name, kernels):
    module = kargs.load(assembled(tmp_path, (ROOT / f"tests/data/ir/{name}.spvasm").read_text()))
    assert [(k.name, k.attributes) for k in module] == [(k, kargs.Attributes()) for k in kernels]


@pytest.mark.parametrize("form", ["ll", "bc", "spv"])
def test_content_decides_on_stdin_and_under_any_name(built, tmp_path, form):
    expected = kargs.load(built[form])
    assert kargs.load(shutil.copy(built[form], tmp_path / "k.bin")).kernels == expected.kernels
    command = [sys.executable, "-m", "kargs", "diff", built[form], "-"]
    done = subprocess.run(command, input=built[form].read_bytes(), capture_output=True)
    assert done.returncode == 0
    assert b"4 kernels in OLD, 4 in NEW" in done.stderr


def test_ir_as_people_save_it(built):
    saved = b"\xef\xbb\xbf; caf\xe9\n" + built["ll"].read_bytes().replace(b"\n", b"\r\n")
    assert kargs.loads(saved).kernels == kargs.load(built["ll"]).kernels


@pytest.mark.parametrize("start", ["; ", "typedef int target; ", "// define void @f()\n"])
def test_source_that_starts_like_ir_is_source(start):
    assert "k" in kargs.loads(start + "kernel void k() {}")


@pytest.mark.parametrize("form", ["ll", "bc", "spv"])
@pytest.mark.parametrize("share", [0, 0.01, 0.3, 0.6, 0.97])
def test_a_truncated_module_is_an_error(built, tmp_path, form, share):
    data = built[form].read_bytes()
    assert error_of(write(tmp_path, data[: int(len(data) * share) // 4 * 4], f"cut.{form}"))


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.spv", b"some text", "not SPIR-V"),
        ("a.bc", b"some\0text", "not LLVM IR"),
        ("a.ll", "kernel void k() {}", "not whole LLVM IR: line 1"),
        ("a.ll", "define i32 @main() { ret i32 0 }", "not an OpenCL module"),
    ],
)
def test_a_foreign_file_is_an_error(tmp_path, name, data, words):
    assert words in error_of(write(tmp_path, data, name))


def test_damaged_bitcode_costs_only_its_own_file(built, tmp_path):
    for seed in range(12):
        data, chance = bytearray(built["bc"].read_bytes()), random.Random(seed)
        for _ in range(3):
            data[chance.randrange(4, len(data))] = chance.randrange(256)
        write(tmp_path, data, f"{seed}.bc")
    *damaged, whole = kargs.load_all([*sorted(tmp_path.iterdir()), built["bc"]], workers=1)
    messages = [error.message for program in damaged for error in program.errors]
    assert messages
    assert not [message for message in messages if "bug" in message]
    assert len(whole.kernels) == 4


def test_a_shader_is_foreign(tmp_path):
    text = (
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%void = OpTypeVoid\nOpSource GLSL 450"
    )
    assert "not OpenCL SPIR-V" in error_of(assembled(tmp_path, text))


def test_modules_cannot_be_joined(built):
    done = run_kargs("inspect", "--concat", EVERYTHING, built["bc"])
    assert done.returncode == 1
    assert "k.bc: error: it is not source" in done.stderr


@pytest.mark.parametrize(("name", "every"), [("piglit", 30), ("darktable", 9)])
def test_real_kernels_against_their_own_modules(tmp_path, name, every):
    project, compared = corpus.project(name, every), {"ll": 0, "bc": 0, "spv": 0}
    for source in kargs.load_all(project.files, project.options):
        for form in compared if source.kernels else ():
            options = [*source.build.options, f"-cl-std={source.build.language}"]
            if path := compiled(source.path, tmp_path / f"k.{form}", options):
                module = kargs.load(path)
                assert_agrees(source, module)
                assert form == "spv" or six_facts(module) == six_facts(source)
                compared[form] += 1
    assert min(compared.values()) >= len(project.files) // 2
