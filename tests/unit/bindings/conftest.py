import os

import pyopencl as cl
import pytest

from support import absent, opencl


@pytest.fixture(scope="session")
def pocl_only():
    return os.environ | opencl.environment("pocl")


@pytest.fixture(scope="session")
def queue(pocl_only):
    try:
        platform = next(each for each in cl.get_platforms() if "Portable" in each.name)
        return cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
    except (cl.Error, StopIteration):
        absent("a PoCL that pyopencl can load")
