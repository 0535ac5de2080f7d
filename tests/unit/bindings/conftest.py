import os
from glob import glob

import pyopencl as cl
import pytest

from support import absent


@pytest.fixture(scope="session")
def pocl_only():
    """An environment in which PoCL is the only OpenCL platform."""
    found = glob("/etc/OpenCL/vendors/*pocl*.icd") or absent("PoCL")
    return os.environ | {"OCL_ICD_VENDORS": found[0]}


@pytest.fixture(scope="session")
def queue(pocl_only):
    platform = next(each for each in cl.get_platforms() if "Portable" in each.name)
    return cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
