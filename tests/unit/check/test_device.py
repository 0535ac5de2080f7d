"""Device profiles, and what source sees under one."""

import json
import pickle
import re
import subprocess

import pytest

import kargs
from kargs.inputs.device import load_device

from support import pocl_probe, run_kargs, tool
from support.checking import H200, POCL, check, device, device_info, pocl_here, verdicts

VERSIONS = """
#define JOIN(a, b) a##b
#define NAME(a, b) JOIN(a, b)
kernel void NAME(c, __OPENCL_C_VERSION__)() {}
kernel void NAME(api, __OPENCL_VERSION__)() {}
kernel void bits() { local volatile char x[sizeof(size_t)]; x[get_local_id(0)] = 1; }
"""


def probing(macros):
    return VERSIONS + "".join(f"#ifdef {m}\nkernel void has_{m}() {{}}\n#endif\n" for m in macros)


def seen(macros, options="", **keywords):
    program = kargs.loads(probing(macros), options, **keywords)
    assert program.diagnostics == ()
    return {kernel.name.removeprefix("has_") for kernel in program.kernels} - {"bits"}


@pytest.mark.parametrize("language", ["", "CL1.1", "CL1.2", "CL3.0"])
def test_ifdefs_go_as_they_do_on_pocl(tmp_path, language):
    pocl, options = pocl_here(tmp_path), language and f"-cl-std={language}"
    command = [tool("clang-22"), "-xcl", "--target=spir64", "-cl-std=CL3.0", "-dM", "-E", "-"]
    defined = subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout
    macros = {
        *re.findall(r"define ((?:cl_|cles_|__opencl_c_|__SPIR)\w*)", defined),
        *pocl.extensions,
    }
    macros |= {"__IMAGE_SUPPORT__", "__ENDIAN_LITTLE__", "__EMBEDDED_PROFILE__"}
    assert len(macros) > 60
    theirs = pocl_probe.ask(probing(macros), options)["local_memory"]
    ours = kargs.loads(probing(macros), options, device=pocl, memory=True)
    assert {kernel.name: kernel.local_memory for kernel in ours.kernels} == theirs


def test_a_profile_replaces_clangs_extensions():
    macros = ["cl_khr_fp16", "cl_khr_fp64", "cl_nv_pragma_unroll", "__SPIR__"]
    assert seen(macros) == {"cl_khr_fp16", "cl_khr_fp64", "__SPIR__", "c120", "api300"}
    assert seen(macros, device=H200) == {"cl_khr_fp64", "cl_nv_pragma_unroll", "c300", "api300"}
    unknown = device(VERSION="OpenCL 3.0")
    assert seen(macros, device=unknown) == {"cl_khr_fp64", "cl_nv_pragma_unroll", "c120", "api300"}


def test_given_options_win_over_the_profile():
    macros = ["cl_khr_fp16", "cl_khr_fp64", "cl_nv_pragma_unroll"]
    changed = seen(macros, "-cl-ext=+cl_khr_fp16,-cl_khr_fp64", device=H200)
    assert changed == {"cl_khr_fp16", "cl_nv_pragma_unroll", "c300", "api300"}
    assert seen(macros, "-cl-ext=-all", device=H200) == {"c300", "api300"}


def test_a_small_old_device():
    old = device(
        VERSION="OpenCL 1.1 Mesa",
        OPENCL_C_VERSION="OpenCL C 1.1",
        OPENCL_C_ALL_VERSIONS=None,
        OPENCL_C_FEATURES=None,
        EXTENSIONS="",
        PROFILE="EMBEDDED_PROFILE",
        ADDRESS_BITS=32,
        IMAGE_SUPPORT=False,
        ENDIAN_LITTLE=False,
    )
    macros = ["__IMAGE_SUPPORT__", "__ENDIAN_LITTLE__", "__EMBEDDED_PROFILE__", "__opencl_c_int64"]
    assert seen(macros, device=old) == {"__EMBEDDED_PROFILE__", "c110", "api110"}
    assert kargs.loads(VERSIONS, device=old, memory=True)["bits"].local_memory == 4


@pytest.mark.parametrize("profile", [H200, POCL])
@pytest.mark.parametrize("language", ["CL1.0", "CL2.0", "CL3.0", "CLC++1.0", "CLC++2021"])
def test_every_language_builds_cleanly_under_a_real_profile(profile, language):
    source = "kernel void k(global double4 *p, read_only image2d_t i) { p[0] = sqrt(p[1]); }"
    assert kargs.loads(source, f"-cl-std={language}", device=profile, memory=True).diagnostics == ()


def test_a_missing_feature_fails_the_build(tmp_path):
    source = "kernel void k(read_only pipe int p) {}"
    assert check(tmp_path, source, "-cl-std=CL3.0") == []
    assert check(tmp_path, source, "-cl-std=CL3.0", device=H200)[0].severity == "error"


def test_language_versions(tmp_path):
    old = device(VERSION="OpenCL 1.2", OPENCL_C_ALL_VERSIONS=None, OPENCL_C_FEATURES=None)
    for on, language, expected in [
        (old, "CL1.2", []),
        (old, "CL2.0", [("error", "language-version")]),
        (old, "CL3.0", [("error", "language-version")]),
        (H200, "CL2.0", [("warning", "language-version")]),
        (H200, "CL3.0", []),
    ]:
        found = check(tmp_path, "kernel void k() {}", f"-cl-std={language}", device=on)
        assert verdicts(found) == expected


def test_clinfo_repeats_a_key_for_each_language_version(tmp_path):
    versions = ", ".join(f'"OpenCL C": {{"version": "{v}.0"}}' for v in ("1.2", "2.0", "3.0"))
    text = json.dumps(device_info(OPENCL_C_ALL_VERSIONS="HERE")).replace(
        '"HERE"', f"{{{versions}}}"
    )
    (tmp_path / "d.json").write_text(text, encoding="utf-16")  # as PowerShell's > saves it
    assert load_device(tmp_path / "d.json").c_versions == (100, 110, 120, 200, 300)


def test_a_device_pickles_and_hashes():
    assert {pickle.loads(pickle.dumps(load_device(H200)))} == {device()}


def test_one_of_several_devices_must_be_picked(tmp_path):
    path = tmp_path / "all.json"
    online = [device_info(H200), device_info(H200), device_info(POCL)]
    path.write_text(json.dumps({"devices": [{"online": online}]}))
    assert load_device(f"{path}:h200") == load_device(f"{path}:1") == device(H200)
    assert load_device(f"{path}:2") == device(POCL)
    for wrong in (path, f"{path}:3", f"{path}:radeon"):
        with pytest.raises(kargs.UsageError, match=r"all.json:0  NVIDIA H200"):
            load_device(wrong)


def test_a_profile_cannot_add_options():
    odd = device(EXTENSIONS="cl_khr_fp64 -Xclang x=1 a,-all")
    assert odd.extensions == ("cl_khr_fp64",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read"),
        ("Number of platforms 1", "not the output of `clinfo --json`"),
        ('{"platforms": [], "devices": []}', "describes no device"),
        (json.dumps(device_info(ADDRESS_BITS="<error -30>")), "no valid CL_DEVICE_ADDRESS_BITS"),
        (json.dumps(device_info(VERSION="new")), "no OpenCL version"),
    ],
    ids=["missing", "text", "empty", "failed query", "version"],
)
def test_a_bad_profile_is_wrong_usage(tmp_path, text, message):
    if text:
        (tmp_path / "d.json").write_text(text)
    done = run_kargs("inspect", "-", "--device", tmp_path / "d.json")
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize("command", ["inspect", "emit-ir"])
def test_other_commands_take_a_device(command):
    done = run_kargs(command, "-", "--device", H200, stdin=probing(["cl_khr_fp16", "cl_khr_icd"]))
    assert "has_cl_khr_icd" in done.stdout
    assert "has_cl_khr_fp16" not in done.stdout
