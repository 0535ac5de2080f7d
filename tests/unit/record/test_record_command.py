"""The recorded command behaves as it does alone, and nothing but a recording is replaced."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from kargs.errors import UsageError
from kargs.recording import folder as recording_folder

from support import run_kargs, tool
from support.recording import contents, record, write_files


@pytest.fixture
def kargs_record(tmp_path):
    tool("cc")
    return [sys.executable, "-m", "kargs", "record", "-o", str(tmp_path / "out"), "--"]


def test_arguments_streams_and_status_are_the_commands_own(kargs_record):
    words = ["-o", "x", "--", "-DA=1", "--help", "-h", "", "a b", "*", "\udcff"]
    script = 'cat; printf "[%s]" "$@"; echo problem >&2; exit 7'
    command = ["sh", "-c", script, "sh", *words]
    done = subprocess.run([*kargs_record, *command], input=b"in\0", capture_output=True)
    assert done.returncode == 7
    assert done.stdout == b"in\0" + os.fsencode("".join(f"[{word}]" for word in words))
    assert done.stderr.startswith(b"problem\nkargs: warning: nothing was recorded: ")
    assert b"did not use OpenCL" in done.stderr


def test_it_inherits_what_it_would_alone(kargs_record):
    script = "ls /proc/$$/fd; echo $LC_CTYPE; trap; yes | head -1; grep SigBlk /proc/self/status"
    env = {key: value for key, value in os.environ.items() if not key.startswith(("LC_", "LANG"))}
    with open(os.devnull) as extra:
        alone, recorded = (
            subprocess.run(
                [*start, "bash", "-c", script],
                capture_output=True,
                pass_fds=[extra.fileno()],
                env=env,
            )
            for start in ([], kargs_record)
        )
    assert recorded.stdout == alone.stdout
    assert b"Broken pipe" not in recorded.stderr


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_signal_is_passed_on_and_ends_kargs_too(kargs_record, name):
    command = [*kargs_record, "sh", "-c", "echo ready; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.send_signal(signal.Signals[name])
        assert process.wait(30) == -signal.Signals[name]


def test_ctrl_c_reaches_the_command_once(kargs_record):
    script = (
        "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print('ready', flush=True);"
        "signal.sigwait([2]); raise SystemExit(4 if signal.sigtimedwait([2], 0.3) else 3)"
    )
    ours, theirs = pty.openpty()
    command = [tool("setsid"), "--ctty", *kargs_record, sys.executable, "-c", script]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        os.write(ours, b"\x03")
        assert process.wait(30) == 3
    os.close(ours)
    os.close(theirs)


def test_a_command_that_cannot_run_has_a_shells_status(tmp_path, kargs_record):
    script = tmp_path / "script"
    script.write_text("exit 5\n")
    assert subprocess.run([*kargs_record, tmp_path / "missing"]).returncode == 127
    assert subprocess.run([*kargs_record, script]).returncode == 126
    script.chmod(0o755)
    assert subprocess.run([*kargs_record, script]).returncode == 5
    assert not (tmp_path / "out").exists()


def test_the_compiler_is_needed_only_once(tmp_path):
    os.symlink(tool("cc"), tmp_path / "compiler")
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "CC": str(tmp_path / "compiler")}
    arguments = ("record", "-o", tmp_path / "out", "--", "true")
    assert run_kargs(*arguments, env=env).returncode == 0
    (tmp_path / "compiler").unlink()
    assert run_kargs(*arguments, env=env).returncode == 0
    done = run_kargs(*arguments, env=env | {"XDG_CACHE_HOME": str(tmp_path / "other")})
    assert done.returncode == 2
    assert "needs a C compiler" in done.stderr


@pytest.mark.parametrize("compiler", ['"', "false", "./not-a-program"])
def test_a_compiler_that_does_not_work_is_a_clear_error(tmp_path, compiler):
    (tmp_path / "not-a-program").touch(0o755)
    env = {"XDG_CACHE_HOME": str(tmp_path), "CC": compiler}
    done = run_kargs("record", "-o", "out", "--", "touch", "ran", cwd=tmp_path, env=env)
    assert done.returncode == 2
    assert done.stderr.startswith("kargs: error: ")
    assert not (tmp_path / "ran").exists()


def test_without_a_cache_the_layer_is_built_for_the_run(tmp_path):
    write_files(tmp_path, {"file": "", "a:b/file": ""})
    env = {"XDG_CACHE_HOME": str(tmp_path / "file"), "TMPDIR": str(tmp_path / "a:b")}
    script = "host.build('kernel void k(int n) {}')"
    assert record(tmp_path / "out", script, env=env | {"POCL_CACHE_DIR": str(tmp_path)}) == ""


@pytest.mark.parametrize("target", ["project", "project/kargs.toml", "project/kargs.toml/below"])
def test_other_folders_are_refused_before_the_command_runs(tmp_path, target):
    write_files(tmp_path, {"project/kargs.toml": "", "project/a.cl": "mine"})
    before = contents(tmp_path)
    done = run_kargs("record", "-o", target, "--", "touch", "ran", cwd=tmp_path)
    assert done.returncode == 2
    assert contents(tmp_path) == before


def test_saving_replaces_only_the_files_of_the_last_recording(tmp_path):
    folder = tmp_path / "out"
    recording_folder.save(str(folder), {"old.cl": b"1", "headers/old/a.h": b"2", "same.cl": b"3"})
    write_files(folder, {"notes.txt": "mine"})
    recording_folder.save(str(folder), {"same.cl": b"4"})
    assert sorted(os.listdir(folder)) == [".kargs-recording", "notes.txt", "same.cl"]
    assert (folder / "same.cl").read_bytes() == b"4"
    before = contents(folder)
    with pytest.raises(UsageError, match="would replace"):
        recording_folder.save(str(folder), {"new.cl": b"5", "notes.txt": b"6"})
    assert contents(folder) == before


def test_an_edited_index_or_a_link_leads_to_no_file_outside(tmp_path):
    folder = tmp_path / "out"
    write_files(tmp_path, {"outside/a.h": "mine"})
    write_files(folder, {".kargs-recording": json.dumps(["../outside/a.h", "headers/a.h"])})
    (folder / "headers").symlink_to(tmp_path / "outside")
    with pytest.raises(UsageError, match="would replace"):
        recording_folder.save(str(folder), {"headers/a.h": b""})
    recording_folder.save(str(folder), {"a.cl": b""})
    assert (tmp_path / "outside" / "a.h").read_text() == "mine"
