"""The two real drivers that tests use: PoCL, and Oclgrind."""

import json
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from support import absent, run_kargs

DRIVERS = ("pocl", "oclgrind")
_folder = cache(lambda: tempfile.TemporaryDirectory(prefix="kargs-drivers-"))


def _library(name):
    if name == "pocl":
        registered = Path("/etc/OpenCL/vendors/pocl.icd")
        return registered.read_text() if registered.exists() else absent("PoCL")
    # Debian does not register Oclgrind with the loader.
    found = next(Path("/usr/lib/oclgrind").glob("liboclgrind-rt-icd.so"), None)
    return str(found) if found else absent("Oclgrind")


def environment(*drivers):
    """Variables under which the loader finds these drivers and no other."""
    if not find_spec("pyopencl"):
        absent("pyopencl")
    vendors = Path(_folder().name, "-".join(("vendors", *drivers)))
    vendors.mkdir(exist_ok=True)
    for name in drivers:
        (vendors / f"{name}.icd").write_text(_library(name))
    return {"OCL_ICD_VENDORS": str(vendors), "PYOPENCL_CTX": "0"}


def report_on(driver, *arguments, **keywords):
    """Run `verify` or `test` on a driver. Returns the exit status and the JSON report."""
    done = run_kargs(*arguments, "--format", "json", env=environment(driver), **keywords)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)
