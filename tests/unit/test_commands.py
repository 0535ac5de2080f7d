"""What holds alike for all the commands, and for the API beside them."""

import pytest

from support import run_kargs
from support.checking import H200

TWO = "kernel void big() { local int t[99999]; t[0] = 1; }\nkernel void small() {}\n"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Writes files, named with `_` for the dot, in a new working folder."""
    monkeypatch.chdir(tmp_path)

    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        return tmp_path

    return write


@pytest.mark.parametrize("command", ["inspect", "check", "bindgen --lang=c"])
def test_every_kernel_glob_must_match(command):
    assert run_kargs(*command.split(), "-", "--kernel=b*", stdin=TWO).returncode == 0
    done = run_kargs(*command.split(), "-", "--kernel=smal", "--kernel=b*", stdin=TWO)
    assert done.returncode == 1
    assert "no kernel matches 'smal'" in done.stdout + done.stderr


def test_a_launch_applies_to_every_chosen_kernel():
    launch = ["--kernel=big", "--kernel=s*", "--global=9", "--local=2", "--device", H200]
    done = run_kargs("check", "-", *launch, stdin=TWO)
    assert done.stdout.count("[uniform-work-groups]") == 2
    assert "[local-memory]" in done.stdout
