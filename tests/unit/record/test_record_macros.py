"""A recording keeps what the driver's own macros, and odd bytes in options, mean to a program."""

import json

from kargs.errors import UsageError
from kargs.recording.driver_macros import DriverMacros
from kargs.recording.profile import Profile

from support import opencl
from support.recording import contents, record, signatures, write_files

HEADERS = {"wide.h": "#define T long", "narrow.h": "#define T int"}
SOURCE = """#if %s
#define H "wide.h"
#else
#define H "narrow.h"
#endif
#include H
kernel void k(T n) {}"""


def test_a_branch_on_the_drivers_macro_gives_the_drivers_answer(tmp_path):
    write_files(tmp_path, HEADERS)
    source = SOURCE % "POCL_DEVICE_ADDRESS_BITS == 64"
    assert record(tmp_path / "out", f"host.build({source!r})") == ""
    assert signatures(tmp_path / "out") == ["k(long)"]
    status, report = opencl.report_on("pocl", "verify", tmp_path / "out")
    assert (status, report["compared"]["kernel"]) == (0, 1)


def test_the_header_of_every_branch_is_kept(tmp_path):
    write_files(tmp_path, HEADERS)
    record(tmp_path / "out", f"host.build({SOURCE % 'defined OTHER'!r})")
    assert {f"headers/k/dir1/{name}" for name in HEADERS} <= contents(tmp_path / "out").keys()


def test_a_driver_that_cannot_be_asked_is_reported_only_if_it_matters():
    def refuse(platform, device):
        raise UsageError("no pyopencl")

    device = Profile("d", json.dumps({"platforms": [{}], "devices": [{"online": [{}]}]}))
    macros = DriverMacros(refuse)
    macros.learn_for(device, [b"// __x86_64__"])
    assert macros.problems() == []
    macros.learn_for(device, [b"#ifdef __x86_64__"])
    (problem,) = macros.problems()
    assert "__x86_64__" in problem and "no pyopencl" in problem


def test_a_byte_that_is_not_utf8_keeps_its_value(tmp_path):
    source = "#if (C & 255) == 233\n#define T long\n#endif\nkernel void k(T n) {}"
    options = "-DC='\udce9'"
    record(tmp_path / "out", f"host.build({source!r}, options={options!r})")
    assert signatures(tmp_path / "out") == ["k(long)"]
