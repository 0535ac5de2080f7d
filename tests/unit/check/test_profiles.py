"""Profiles: as clinfo prints them, as `verify --save-device` writes them, and by name."""

import json

import pytest

import kargs
from kargs.inputs.compilers import KEY, Compiler
from kargs.inputs.device import load_device, profile_names
from kargs.inputs.live_device import device_from_pyopencl

from support import ROOT, opencl, run_kargs
from support.checking import H200, POCL, check, device, device_info, pocl_here

DATA = ROOT / "tests" / "data" / "devices"


@pytest.mark.parametrize(
    "name", ["clinfo-amd-p2p.json", "clinfo-second-device.json", "one-bad-device.json:0"]
)
def test_what_clinfo_really_prints_is_read(name):
    found = load_device(DATA / name)
    assert (found.address_bits, found.c_versions) == (64, (100, 110, 120, 300))


def test_a_drivers_chatter_and_odd_bytes_are_passed_over(tmp_path):
    text = json.dumps(device_info(NAME="G[, PU @", P2P="HERE")).replace('"HERE"', "[ 0x5f, (nil) ]")
    data = text.encode().replace(b"@", b"\xae\t1")
    (tmp_path / "d.json").write_bytes(b"[warning] no display\n" + data + b"\ndone\n")
    assert load_device(tmp_path / "d.json").name == "G[, PU \ufffd\t1"


def test_a_bad_device_is_blamed_only_when_it_is_picked():
    with pytest.raises(kargs.UsageError, match="no valid CL_DEVICE_ADDRESS_BITS"):
        load_device(DATA / "one-bad-device.json:1")
    with pytest.raises(kargs.UsageError, match="pick one"):
        load_device(DATA / "one-bad-device.json")


def test_a_number_in_a_name_picks_that_device(tmp_path):
    online = [device_info(NAME=f"GeForce RTX {model}") for model in (3060, 4090)]
    (tmp_path / "d.json").write_text(json.dumps({"devices": [{"online": online}]}))
    assert load_device(tmp_path / "d.json:4090").name == "GeForce RTX 4090"
    assert load_device(tmp_path / "d.json:0").name == "GeForce RTX 3060"


@pytest.mark.parametrize("profile", [DATA / "cl31.json", "intel-cpu"])
def test_an_opencl_3_1_device_takes_a_piglit_header(tmp_path, profile):
    source = "/*!\n[config]\nclc_version_min: 20\n!*/\nkernel void k() {}"
    assert check(tmp_path, source, device=profile) == []


@pytest.mark.parametrize("name", profile_names())
@pytest.mark.parametrize("language", ["", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++2021"])
def test_each_shipped_profile_compiles_each_language(name, language):
    source = "kernel void k(global double4 *p, read_only image2d_t i) { p[0] = sqrt(p[1]); }"
    program = kargs.loads(source, language and f"-cl-std={language}", device=name, memory=True)
    assert (program.diagnostics, program.includes) == ((), ())
    assert not any("kargs" in option for option in program.build.options)


def test_a_name_works_in_settings_and_a_wrong_one_lists_them(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "kargs.toml").write_text('device = "nvidia-h200"')
    (tmp_path / "sub" / "k.cl").write_text("#ifdef __NV_CL_C_VERSION\nkernel void nv() {}\n#endif")
    assert "kernel nv" in run_kargs("inspect", "sub", cwd=tmp_path).stdout
    done = run_kargs("check", "-", "--device", "nvidia")
    assert (done.returncode, "nvidia-h200, oclgrind" in done.stderr) == (2, True)


def test_a_plain_profile_borrows_what_holds_for_its_vendor():
    probed, plain = load_device("nvidia-h200").compiler, load_device(H200).compiler
    assert (plain.accepted, plain.refused) == (probed.accepted, probed.refused)
    assert ("CL3.0", "__NV_CL_C_VERSION", "300") in plain.macros
    assert "__clang_major__" not in [name for _, name, _ in plain.macros]
    assert device(VERSION="OpenCL 3.0 ").compiler == Compiler()  # The same chip under Mesa.
    old = device(VERSION="OpenCL 1.2 CUDA", OPENCL_C_ALL_VERSIONS=None)
    assert old.default_language == "CL1.2"


def test_another_release_borrows_only_what_the_known_ones_agree_on():
    def release(number):
        return kargs.Device.from_info(device_info(POCL) | {"CL_DRIVER_VERSION": number})

    assert [release(n).accepts("implicit-int") for n in ("3.0", "5.0", "7.0")] == [
        True,
        None,
        False,
    ]
    assert release("5.0").accepts("undefined-function") is False


@pytest.mark.parametrize(
    "saved",
    [3, {"macros": []}, {"macros": {"CL1.2": {"A": "1 -include x"}}}, {"default_language": "C"}],
)
def test_a_damaged_compiler_section_is_wrong_usage(saved):
    with pytest.raises(kargs.UsageError, match=KEY):
        kargs.Device.from_info(device_info() | {KEY: saved})


def test_a_live_device_is_the_one_that_clinfo_describes(tmp_path):
    printed = pocl_here(tmp_path)
    import pyopencl

    platform = next(each for each in pyopencl.get_platforms() if "Portable" in each.name)
    live = device_from_pyopencl(platform.get_devices()[0])
    assert vars(live) | {"limits": ()} == vars(printed) | {"limits": ()}
    assert set(live.limits) <= set(printed.limits)


def test_a_saved_profile_is_the_shipped_one(tmp_path):
    env = opencl.environment("oclgrind")
    done = run_kargs("verify", "--save-device", tmp_path / "d.json", env=env)
    assert done.returncode == 0, done.stderr
    assert load_device(tmp_path / "d.json") == load_device("oclgrind")


def test_saving_never_replaces_a_kernel(tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k() {}")
    done = run_kargs("verify", "--save-device", tmp_path / "k.cl")
    assert (done.returncode, (tmp_path / "k.cl").read_text()) == (2, "kernel void k() {}")
