"""An error is what the device refuses. What only the specification forbids is a warning."""

import json
import subprocess
import sys

import pytest

import kargs

from support import ROOT, modules, opencl, run_kargs
from support.checking import H200, POCL, check, device, pocl_here, verdicts

HALF = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"
CL12, CL20, CL30 = (f"-cl-std=CL{version}" for version in ("1.2", "2.0", "3.0"))


def kernel(body, before="", more=""):
    return f"{before}\nkernel void k(global int *p{more}) {{\n{body}\n}}\n"


def errors(findings):
    return [each for each in findings if each.severity == "error"]


ARRAY_PARAMETER = kernel(
    "state s = {{1}}; advance(&s); p[0] = s.word[0];",
    "typedef struct { uint word[4]; } state; void stir(uint w[4]) { w[0] ^= w[3]; }"
    " void advance(state *s) { stir(s->word); }",
)
GENERIC = kernel("p[0] = f(p);", "int f(int *q) { return vload4(0, q).x; }")
VARIADIC = kernel("p[0] = F(1, 2);", "#define F(...) max(__VA_ARGS__)")
# Each with what driver 580 did on an H200: whether it built, and the warning that is then due.
PROGRAMS = {
    "array parameter": (ARRAY_PARAMETER, "", False, None),
    "array parameter in 1.2": (ARRAY_PARAMETER, CL12, True, None),
    "generic pointer": (GENERIC, "", True, "unportable-code"),
    "generic pointer in 3.0": (GENERIC, CL30, True, "unportable-code"),
    "generic pointer in 1.2": (GENERIC, CL12, False, None),
    "global variable": (kernel("p[0] = n++;", "int n = 1;"), "", True, "unportable-code"),
    "collective": (kernel("p[0] = work_group_reduce_add(p[1]);"), "", True, "unportable-code"),
    "half": (kernel("half x = p[0]; p[1] = x * x;", HALF), "", True, "unsupported-type"),
    "half vector": (
        kernel("v[0] += v[1];", more=", global half8 *v"),
        "",
        True,
        "unsupported-type",
    ),
    "half pragma alone": (kernel("", HALF), "", True, None),
    "half with no pragma": (kernel("half x = p[0]; p[1] = x * x;"), "", False, None),
    "half built-in": (kernel("p[0] = convert_half(p[1]);", HALF), "", False, None),
    "half as ushort": (kernel("half x = 1; p[0] = as_ushort(x);", HALF), "", False, None),
    "own half2": (kernel("", "typedef struct { short x, y; } half2;"), "", False, None),
    "chained comparison": (kernel("p[0] = 0 < p[1] <= 8;"), "", True, "-Wparentheses"),
    "the same as an error": (kernel("p[0] = 0 < p[1] <= 8;"), "-Werror", False, None),
    "implicit int": (kernel("", "static f(int x) { return x; }"), "", True, "-Wimplicit-int"),
    "pointer as int": (kernel("int x = p; p[1] = x;"), "", True, "-Wint-conversion"),
    "label": (kernel("switch (p[0]) { case 1: int x = 1; p[0] = x; }"), "", False, None),
    "variadic macro": (VARIADIC, "", True, None),
    "variadic macro in 1.2": (VARIADIC, CL12, False, None),
    "own built-in": (kernel("", "uint rotate(uint a, uint b) { return a; }"), "", False, None),
    "own overload": (
        kernel("p[0] = mix(1, 2);", "int mix(int a, int b) { return a; }"),
        "",
        True,
        None,
    ),
    "pointer to pointer": (kernel("", more=", global float *global *q"), "", False, None),
    "pointer in a struct": (
        kernel("", "struct s { global float *q; };", ", struct s v"),
        "",
        False,
        None,
    ),
    "subgroup": (kernel("p[0] = sub_group_reduce_add(p[1]);"), "", False, None),
    "asm": (kernel('asm volatile("" ::: "memory");'), "", True, "vendor-assembly"),
    "a newer option": (kernel(""), "-cl-uniform-work-group-size", False, None),
    "1.0": (kernel(""), "-cl-std=CL1.0", False, None),
}

BUILD_EACH = """
import json, sys, pyopencl as cl
context = cl.create_some_context(False)
def builds(source, options):
    try:
        return bool(cl.Program(context, source).build(options, cache_dir=False))
    except cl.Error:
        return False
print(json.dumps([builds(*each) for each in json.load(sys.stdin)]))
"""


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("profile", [H200, "nvidia-h200"])
def test_the_verdict_is_nvidias(tmp_path, name, profile):
    source, options, builds, warning = PROGRAMS[name]
    found = check(tmp_path, source, options, device=profile)
    if builds:
        assert not errors(found)
        assert warning in [each.rule for each in found] if warning else found == []
    else:
        assert errors(found)[0].opencl_error == "CL_BUILD_PROGRAM_FAILURE"


def test_the_verdict_is_pocls(tmp_path, monkeypatch):
    pocl, programs = pocl_here(tmp_path), [each[:2] for each in PROGRAMS.values()]
    for variable in opencl.environment("pocl").items():
        monkeypatch.setenv(*variable)
    command = [sys.executable, "-c", BUILD_EACH]
    done = subprocess.run(command, input=json.dumps(programs), capture_output=True, text=True)
    theirs = dict(zip(PROGRAMS, json.loads(done.stdout), strict=True))
    assert {*theirs.values()} == {True, False}
    ours = {n: not errors(check(tmp_path, *PROGRAMS[n][:2], device=pocl)) for n in PROGRAMS}
    assert ours == theirs


def test_a_failure_that_comes_from_the_default_language_says_so(tmp_path):
    assert check(tmp_path, ARRAY_PARAMETER, device=H200)[0].hint.endswith(CL12)
    assert check(tmp_path, ARRAY_PARAMETER, CL30, device=H200)[0].hint is None


def test_a_feature_that_has_no_macro_stays_without_one():
    tests = "".join(
        f"#ifdef {name}\n#error {name}\n#endif\n"
        for name in ("__opencl_c_generic_address_space", "cl_khr_fp16", "cl_khr_depth_images")
    )
    for source in (kernel("int *q = p;"), GENERIC):  # The second needs Clang's full header.
        assert not kargs.loads(tests + source, device=H200, memory=True).errors


@pytest.mark.parametrize("name", ["chained comparison", "implicit int", "pointer as int"])
def test_what_only_recent_clangs_refuse_is_a_warning(tmp_path, name):
    source, _, _, flag = PROGRAMS[name]
    assert verdicts(check(tmp_path, source, select=[flag])) == [("warning", flag)]
    assert verdicts(errors(check(tmp_path, source, device="intel-cpu"))) == [("error", flag)]


def with_extensions(names, **changes):
    return device(POCL, VERSION="OpenCL 3.0", EXTENSIONS=names, **changes)


@pytest.mark.parametrize(
    ("extension", "call"),
    [
        ("cl_intel_subgroups", "intel_sub_group_block_read((global uint *)p)"),
        ("cl_amd_media_ops", "amd_bitalign((uint)p[1], 1u, 2u)"),
        ("cl_amd_media_ops2", "amd_bfe((uint)p[1], 1u, 2u)"),
        ("cl_arm_integer_dot_product_int8", "arm_dot((uchar4)(p[1]), (uchar4)(1))"),
    ],
)
def test_a_vendors_built_in_needs_its_extension(tmp_path, extension, call):
    source = kernel(f"p[0] = {call};")
    assert check(tmp_path, source, device=with_extensions(extension)) == []
    assert check(tmp_path, source, f"-D{extension}") == []
    (found,) = check(tmp_path, source, device=with_extensions("cl_intel_printf cl_arm_get_core_id"))
    assert found.severity == "error"
    assert f"comes with {extension}," in found.hint
    wrong = kernel(f"p[0] = {call.partition('(')[0]}();")
    assert errors(check(tmp_path, wrong, device=with_extensions(extension)))


QCOM = "#pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable"


@pytest.mark.parametrize(
    ("extension", "source"),
    [
        ("cl_qcom_extra_vector_types", kernel("float32 a = (float32)(0);\np[0] = a.s0;", QCOM)),
        ("cl_qcom_extra_vector_types", kernel("", QCOM + "\nfloat f(float32 a) { return a.s0; }")),
        ("cl_qcom_dot_product8", kernel("p[0] = qcom_dot8_acc(p[1], p[2], 0);")),
        (
            "cl_acme_x",
            kernel("p[0] = frobnicate(1);", "#pragma OPENCL EXTENSION cl_acme_x : enable"),
        ),
    ],
)
def test_other_names_of_a_listed_extension_are_not_checked(tmp_path, extension, source):
    on = with_extensions(extension)
    found = [
        each for each in verdicts(check(tmp_path, source, device=on)) if each[1] != "not-checked"
    ]
    assert found == [("warning", "vendor-extension")]
    assert errors(check(tmp_path, source, device=with_extensions("cl_img_other")))
    (mistake,) = errors(check(tmp_path, source + "void g() { missing = 1; }", device=on))
    assert "'missing'" in mistake.message


def test_a_listed_extensions_pragma_and_attribute_draw_no_warning(tmp_path):
    source = """#pragma OPENCL EXTENSION cl_qcom_reqd_sub_group_size : enable
    __attribute__((qcom_reqd_sub_group_size("half"))) kernel void k() {}"""
    on = with_extensions("cl_qcom_reqd_sub_group_size")
    assert check(tmp_path, source, device=on) == check(tmp_path, source, "-Werror", device=on) == []
    assert len(check(tmp_path, source, device=with_extensions(""))) == 2


def test_subgroups_before_2_0_are_not_portable(tmp_path):
    source, on = PROGRAMS["subgroup"][0], with_extensions("cl_khr_subgroups")
    assert verdicts(check(tmp_path, source, CL12, device=on)) == [("warning", "unportable-code")]
    assert check(tmp_path, source, CL30, device=on) == []
    assert check(tmp_path, source, CL12, device=with_extensions("cl_intel_subgroups")) == []


def test_an_extensions_features_hold_in_every_language(tmp_path):
    source = kernel("p[0] = dot_4x8packed_uu_uint(p[1], p[2]);")
    profile = ROOT / "tests" / "data" / "devices" / "dot-product.json"
    assert check(tmp_path, source, CL12, device=profile) == []


def test_opencl_c_2_0_has_its_features_unlisted(tmp_path):
    on = with_extensions("", OPENCL_C_VERSION="OpenCL C 2.0", OPENCL_C_FEATURES=None)
    for source in (GENERIC, PROGRAMS["collective"][0]):
        assert check(tmp_path, source, CL20, device=on) == []


def test_two_vendors_macros_at_once(tmp_path):
    source = "#ifdef cl_intel_subgroups\nkernel void intel() {}\n#elif defined(cl_qcom_x)\n#endif"
    (found,) = check(tmp_path, source, "-Dcl_qcom_x")
    assert verdicts([found]) == [("warning", "two-vendors")]
    assert found.hint.endswith("-Ucl_intel_subgroups")
    assert check(tmp_path, source) == []
    assert verdicts(check(tmp_path, source, "-Dcl_qcom_x -Ucl_intel_subgroups")) == [
        ("note", "no-kernels")
    ]


@pytest.mark.parametrize(
    "flag",
    ["-cl-nv-maxrregcount 32", "-cl-no-prera-scheduling", "-fkernel-vectorizer=4", "-fno-alias",
     "-mllvm -amdgpu-early-inline-all", "-igc_opts 'A=1, B=2'", "-qcom-accelerate-16-bit=true"],
)  # fmt: skip
def test_a_vendors_flag_is_never_fatal(tmp_path, flag):
    assert verdicts(check(tmp_path, kernel("*p = A;"), f"{flag} -DA")) == [
        ("note", "vendor-option")
    ]


def test_a_misspelt_option_is_no_vendors():
    done = run_kargs("check", "-", "--options=-cl-fast-relaxed-maths")
    assert "did you mean '-cl-fast-relaxed-math'" in done.stderr


def test_a_probed_compilers_own_limit_on_local_memory_counts(tmp_path):
    for size, expected in ((49152, []), (232444, ["warning"]), (232445, ["error"])):
        found = check(tmp_path, kernel(f"local char c[{size}]; *p = c[*p];"), device="nvidia-h200")
        assert [each.severity for each in found] == expected
    assert found[0].opencl_error == "CL_BUILD_PROGRAM_FAILURE"


def test_too_many_bytes_of_arguments(tmp_path):
    source = "typedef struct { char c[40000]; } s; kernel void k(s v) {}"
    assert check(tmp_path, source, device=H200)[0].opencl_error == "CL_BUILD_PROGRAM_FAILURE"
    assert verdicts(check(tmp_path, source, device=POCL)) == [("warning", "parameter-size")]


@pytest.mark.parametrize(("on", "most"), [(None, 128), (POCL, 128), (H200, 255)])
def test_too_many_arguments(tmp_path, on, most):
    for count, expected in ((most, []), (most + 1, [("warning", "argument-count")])):
        source = f"kernel void k({', '.join(f'char c{i}' for i in range(count))}) {{}}"
        assert verdicts(check(tmp_path, source, device=on)) == expected


def test_pipes(tmp_path):
    def found(count, size, on):
        pipes = ", ".join(f"read_only pipe packet p{i}" for i in range(count))
        source = f"typedef struct {{ char c[{size}]; }} packet; kernel void k({pipes}) {{}}"
        return [(f.severity, f.opencl_error) for f in check(tmp_path, source, CL20, device=on)]

    for on, severity in ((None, "warning"), ("intel-cpu", "error")):
        assert found(16, 1024, on) == []
        assert found(17, 4, on) == [(severity, "CL_OUT_OF_RESOURCES")]
        assert found(1, 1025, on) == [(severity, "CL_INVALID_PIPE_SIZE")]


@pytest.mark.parametrize("source", [kernel("", more=", ulong2 n"), kernel("p[0] = (long)p[1];")])
def test_an_embedded_device_may_lack_64_bit_integers(tmp_path, source):
    def embedded(extensions):
        return with_extensions(extensions, PROFILE="EMBEDDED_PROFILE", OPENCL_C_FEATURES=None)

    assert verdicts(check(tmp_path, source, device=embedded(""))) == [("error", "unsupported-type")]
    assert check(tmp_path, source, device=embedded("cles_khr_int64")) == []
    unused = kernel("size_t i = get_global_id(0); p[i] = abs(p[i]);", "#define WIDE long")
    assert check(tmp_path, unused, device=embedded("")) == []


def test_correctly_rounded_division_must_be_reported(tmp_path):
    option = "-cl-fp32-correctly-rounded-divide-sqrt"
    assert check(tmp_path, kernel(""), option, device=H200) == []
    found = check(tmp_path, kernel(""), option, device=device(SINGLE_FP_CONFIG={"raw": 63}))
    assert verdicts(found) == [("error", "build-options")]


def module(folder, suffix, *options):
    (folder / "m.cl").write_text("kernel void k(global double *p) {}")
    return modules.compiled(folder / "m.cl", folder / f"m.{suffix}", options)


def test_a_module_is_not_held_to_the_devices_languages(tmp_path):
    old = device(VERSION="OpenCL 1.2", OPENCL_C_ALL_VERSIONS=None)
    assert errors(kargs.check(module(tmp_path, "ll", CL30), device=old)) == []


def test_a_module_must_have_the_devices_address_width_and_types(tmp_path):
    path = module(tmp_path, "ll")
    for changes, name in (
        ({"ADDRESS_BITS": 32}, "address-width"),
        ({"EXTENSIONS": ""}, "unsupported-type"),
    ):
        assert [each.rule for each in errors(kargs.check(path, device=device(**changes)))] == [name]


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("SPIR-V_1.0 SPIR-V_1.4", []),
        ("SPIR-V_1.0 SPIR-V_1.2", ["CL_INVALID_VALUE"]),
        ("", ["CL_INVALID_OPERATION"]),
        (None, []),
    ],
)
def test_a_device_must_take_a_modules_version_of_spirv(tmp_path, listed, expected):
    path = module(tmp_path, "spv")
    assert kargs.load(path).build.spirv_version == "1.4"
    found = errors(kargs.check(path, device=with_extensions("cl_khr_fp64", IL_VERSION=listed)))
    assert [each.opencl_error for each in found] == expected


@pytest.mark.parametrize(
    ("suffix", "options", "is_refused"),
    [
        ("ll", [CL12], True),
        ("ll", [CL20], False),
        ("ll", [CL20, "-cl-uniform-work-group-size"], True),
        ("spv", [CL12], False),
    ],
)
def test_a_modules_own_uniformity_counts(tmp_path, suffix, options, is_refused):
    launch = {"kernel": "k", "global_size": 10, "local_size": 4}
    found = errors(kargs.check(module(tmp_path, suffix, *options), device="intel-cpu", **launch))
    assert [each.rule for each in found] == ["uniform-work-groups"] * is_refused


def test_an_embedded_device_cannot_convert_to_a_long(tmp_path):
    embedded = device(PROFILE="EMBEDDED_PROFILE", VERSION="OpenCL 1.2", OPENCL_C_FEATURES=None)
    found = check(tmp_path, kernel("p[0] = convert_long(p[1]) >> 3;"), device=embedded)
    assert verdicts(found) == [("error", "unsupported-type")]
