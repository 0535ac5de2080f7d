"""Run with `lit tests/lit`. `-Dfilecheck=PATH` picks another FileCheck, such as LLVM's."""

import os
import shutil
import sys
import tempfile

import lit.formats

config = globals()["config"]
parameters = globals()["lit_config"].params

config.name = "kargs"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cl"]
config.test_exec_root = parameters.get("scratch", os.path.join(tempfile.gettempdir(), "kargs-lit"))
config.environment["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
config.environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
config.substitutions.append(("%FileCheck", parameters.get("filecheck", "filecheck")))

# The same patterns run on Clang's own output, where there is one to run.
if shutil.which("clang-22"):
    config.available_features.add("clang")
config.substitutions.append(
    ("%clang", "clang-22 --target=spir64 -cl-kernel-arg-info -w -O0 -S -emit-llvm -o -")
)
