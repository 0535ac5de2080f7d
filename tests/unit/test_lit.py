"""The lit suite, under the filecheck package and under LLVM's own FileCheck."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, tool


@pytest.mark.parametrize("filecheck", ["filecheck", "FileCheck-22"])
def test_lit_suite(filecheck, tmp_path):
    scripts = Path(sys.executable).parent
    checker = scripts / filecheck if filecheck == "filecheck" else tool(filecheck)
    suite = ROOT / "tests" / "lit"
    command = [scripts / "lit", "-v", f"-Dfilecheck={checker}", f"-Dscratch={tmp_path}", suite]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("PASS: ") == len(list(suite.rglob("*.cl")))
