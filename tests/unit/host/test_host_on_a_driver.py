"""What kargs calls wrong is wrong on PoCL, and what it passes works there."""

import os
import struct
import subprocess

import kargs

from support import tool
from support.hosts import DATA, needs_headers
from support.opencl import environment

ERRORS = {
    -46: "CL_INVALID_KERNEL_NAME", -49: "CL_INVALID_ARG_INDEX", -50: "CL_INVALID_ARG_VALUE",
    -51: "CL_INVALID_ARG_SIZE", -52: "CL_INVALID_KERNEL_ARGS", -54: "CL_INVALID_WORK_GROUP_SIZE",
}  # fmt: skip


def test_each_call_gives_the_error_that_was_foretold(tmp_path):
    needs_headers()
    source, program = DATA / "on_a_driver.c", tmp_path / "host"
    subprocess.run([tool("gcc"), source, "-lOpenCL", "-o", program], check=True)
    env = os.environ | environment("pocl")
    done = subprocess.run([program], env=env, capture_output=True, text=True, check=True)
    statuses = dict(map(int, line.split()) for line in done.stdout.splitlines())
    refused = {line: ERRORS[status] for line, status in statuses.items() if status}

    errors = [each for each in kargs.check([], host=source) if each.severity == "error"]
    assert {each.line: each.opencl_error for each in errors if each.opencl_error} == refused
    assert len(refused) == 11

    # The driver takes a float for an int, and the kernel gets its bits.
    (silent,) = (each for each in errors if not each.opencl_error)
    assert (silent.rule, statuses[silent.line]) == ("argument-type", 0)
    assert struct.pack("i", int(done.stderr)) == struct.pack("f", 7)
