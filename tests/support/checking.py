"""What the tests of `check` share: real devices' profiles, and checking a string."""

import json
import subprocess

import pytest

import kargs.api
from kargs.inputs.device import Device, load_device

from support import ROOT, absent, tool

H200 = ROOT / "examples" / "devices" / "nvidia-h200.json"
POCL = ROOT / "examples" / "devices" / "pocl-cpu.json"


def device_info(profile=H200, **changes):
    """A real device's values, with some changed. One that is changed to None is left out."""
    info = json.loads(profile.read_text())["devices"][0]["online"][0]
    info |= {f"CL_DEVICE_{name}": value for name, value in changes.items()}
    return {name: value for name, value in info.items() if value is not None}


def device(profile=H200, **changes):
    return Device.from_info(device_info(profile, **changes))


def check(folder, source, options="", name="k.cl", **keywords):
    (folder / name).write_bytes(source if isinstance(source, bytes) else source.encode())
    return kargs.api.check(folder / name, options, workers=1, **keywords)


def verdicts(findings):
    return [(each.severity, each.rule) for each in findings]


def pocl_here(folder):
    """The profile of the PoCL that is installed, as its users would make it."""
    pytest.importorskip("pyopencl")
    output = subprocess.run([tool("clinfo"), "--json"], capture_output=True, check=True).stdout
    (folder / "here.json").write_bytes(output)
    platforms = json.loads(output).get("platforms", [])
    number = 0
    for platform, devices in zip(platforms, json.loads(output).get("devices", []), strict=True):
        if "Portable" in platform["CL_PLATFORM_NAME"]:
            return load_device(f"{folder / 'here.json'}:{number}")
        number += len(devices["online"])
    return absent("PoCL")
