"""Whatever a file does to libclang costs that file one error, and nothing is left behind."""

import json
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import kargs

from support import run_kargs

GOOD = "kernel void good(int x) {}\n"
DOUBLING = "#define M0 1+\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
SPINNING = "#define M0\n" + DOUBLING.partition("\n")[2] + "M40\n"
TROUBLE = {
    "casts": ("constant int x = " + "(int)" * 200_000 + "1;", {"crash"}),
    "macro": (DOUBLING + "constant int x = M40 1;", {"time-limit", "memory-limit"}),
    "spinning": (SPINNING, {"time-limit", "memory-limit", "compile", "crash"}),
    "itself": ('#include "bad.cl"\n', {"compile"}),
    "binary": (random.Random(1).randbytes(100_000).decode("latin-1"), {"unreadable"}),
    "noise": (random.Random(1).randbytes(100_000).decode("latin-1").replace("\0", ""), {"compile"}),
    "large": (" " * (1 << 20) + GOOD, {"size-limit"}),
}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and devices")


@pytest.mark.parametrize("name", TROUBLE)
def test_one_bad_file_costs_only_itself(name, tmp_path):
    source, rules = TROUBLE[name]
    (tmp_path / "bad.cl").write_text(source, "latin-1")
    for other in ("a.cl", "z.cl"):
        (tmp_path / other).write_text(GOOD)
    limits = "--time-limit=3", "--memory-limit=400", "--size-limit=1"
    done = run_kargs("inspect", ".", "-j1", "--format=json", *limits, cwd=tmp_path)
    first, bad, last = json.loads(done.stdout)["programs"]
    assert [len(program["kernels"]) for program in (first, bad, last)] == [1, 0, 1]
    assert next(d["rule"] for d in bad["diagnostics"] if d["severity"] == "error") in rules
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert len(done.stderr.splitlines()) < 500


@posix
def test_an_endless_file_is_refused():
    with pytest.raises(kargs.BuildError, match="more than 300 MiB of memory"):
        kargs.loads('#include "/dev/zero"', limits=kargs.Limits(seconds=60, memory_mib=300))
    with pytest.raises(kargs.BuildError, match="larger than 64 MiB"):
        kargs.load("/dev/zero")
    assert "good" in kargs.loads(GOOD)


def test_the_time_limit():
    with pytest.raises(kargs.BuildError, match=r"more than 0\.3 s"):
        kargs.loads(SPINNING, limits=kargs.Limits(seconds=0.3))


def test_a_worker_killed_while_idle_costs_nothing():
    kargs.loads(GOOD)
    for child in psutil.Process().children():
        if "kargs.workers.child" in " ".join(child.cmdline()):
            child.kill()
            eventually(lambda child=child: has_ended(child) and child.num_threads() == 1)
    assert "good" in kargs.loads(GOOD)


def test_crashes_are_blamed_rightly_in_a_long_batch(tmp_path):
    for index in range(300):
        crash = "#pragma clang __debug crash\n" if index % 47 == 46 else ""
        (tmp_path / f"{index:03}.cl").write_text(f"{crash}kernel void k{index}() {{}}")
    found = [p.errors[0].rule if p.errors else p.kernels[0].name for p in kargs.load_all(tmp_path)]
    assert found == ["crash" if index % 47 == 46 else f"k{index}" for index in range(300)]


def test_threads_get_their_own_answers():
    def lanes(count):
        source = f"typedef struct {{ char c[{count}]; }} s; kernel void k(s x) {{}}"
        return kargs.loads(source)["k"].arguments[0].size

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(lanes, range(1, 200))) == list(range(1, 200))


def run_script(folder, text):
    (folder / "script.py").write_text(text)
    return subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)


def test_a_script_needs_no_main_guard_and_no_fork(tmp_path):
    done = run_script(
        tmp_path,
        "import os, sys\n"
        "del os.fork, os.register_at_fork, os.sched_getaffinity\n"
        f"import kargs\nprint(kargs.loads({GOOD!r}).kernels[0].name, 'clang' in sys.modules)\n",
    )
    assert (done.stdout, done.stderr) == ("good False\n", "")


@posix
def test_a_forked_caller_has_its_own_worker(tmp_path):
    done = run_script(
        tmp_path,
        "import kargs, multiprocessing\n"
        "def name(n): return kargs.loads(f'kernel void k{n}() {{}}').kernels[0].name\n"
        "name(0)\n"
        "with multiprocessing.get_context('fork').Pool(3) as pool:\n"
        "    assert pool.map(name, range(90)) == [f'k{n}' for n in range(90)]\n"
        "print(name(1))\n",
    )
    assert done.stdout == "k1\n", done.stderr


def test_relative_paths_follow_the_callers_folder(tmp_path, monkeypatch):
    for definition in ("char", "long"):
        (tmp_path / definition).mkdir()
        (tmp_path / definition / "t.h").write_text(f"typedef {definition} t;")
        monkeypatch.chdir(tmp_path / definition)
        for _ in range(3):
            program = kargs.loads('#include "t.h"\nkernel void k(t x) {}')
            assert program["k"].arguments[0].base_type == definition


def test_another_libclang_is_named(tmp_path):
    (tmp_path / "clang").mkdir()
    (tmp_path / "clang" / "__init__.py").write_text("")
    (tmp_path / "clang" / "cindex.py").write_text("conf = None")
    done = run_kargs("inspect", "-", stdin=GOOD, env={"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 2
    assert "libclang-ng" in done.stderr


def started(*arguments):
    command = [sys.executable, "-m", "kargs", "inspect", "-j2", *arguments]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", -15), ("SIGKILL", -9)])
def test_a_signal_ends_it_quietly_with_its_workers(name, status, tmp_path):
    for index in range(6):
        (tmp_path / f"{index}.cl").write_text(SPINNING)
    process = started(tmp_path, "--time-limit=100")
    eventually(lambda: sum(child.cpu_times().user > 0.3 for child in process.children()) == 2)
    workers = process.children()
    process.send_signal(getattr(signal, name))
    assert process.communicate(timeout=60) == (b"", b"")
    assert process.returncode == status
    eventually(lambda: all(map(has_ended, workers)))


@posix
def test_a_closed_pipe_ends_it_quietly(tmp_path):
    for index in range(300):
        (tmp_path / f"{index}.cl").write_text(
            "".join(GOOD.replace("good", f"k{n}") for n in range(40))
        )
    process = started(tmp_path)
    process.stdout.readline()
    workers = process.children()
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait() == 141
    assert workers
    assert all(map(has_ended, workers))
