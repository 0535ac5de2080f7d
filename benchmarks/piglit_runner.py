"""`kargs test` against piglit's cl-program-tester: their verdicts, and the time that each takes.

Both run one file at a time on the driver that the loader finds first. Each has a kernel cache of
its own, and runs twice: with the cache empty, and then full. Needs scripts/fetch-corpus.

Piglit's runner takes any number where NaN or infinity is expected. So on PoCL 3.1, eight files
pass there and fail here. In the first six the test is wrong:

    fdiv-modifiers-f32, -f64    4 / 0 is infinity, and not NaN
    builtin-float-copysign      copysign(-4, NaN) is 4, and not NaN
    builtin-float-fmod          fmod(3, inf) is 3, and not NaN
    builtin-float-pow           pow(2147483647, -inf) is 0, and not infinity
    builtin-float-tgamma        tgamma(0) is infinity, and not NaN
    vstorea_half-float-global,  vstorea_half3 should leave the fourth element alone, and PoCL
      -double-global            writes 0 there

The differences in docs/piglit.md change no other verdict, and nor do these. kargs gives local
memory its declared size, where piglit gives a pointer's. It rounds a number that a half cannot
hold, where piglit truncates. With expect_build_fail, it refuses an unknown option itself.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

PIGLIT = Path(__file__).resolve().parents[1] / ".corpus" / "piglit"
EXPLAINED = r"expected -?(nan|inf)\b"


def with_piglit(files, env):
    verdicts = {}
    for file in files:
        done = subprocess.run(
            [PIGLIT / "bin" / "cl-program-tester", file],
            env=env | {"LD_LIBRARY_PATH": f"{PIGLIT / 'lib'}:{env.get('LD_LIBRARY_PATH', '')}"},
            cwd=PIGLIT,
            capture_output=True,
        )
        said = re.findall(rb'PIGLIT: \{"result": "(\w+)"', done.stdout)
        # A `warn` is a header that it cannot run, and no result is a crash.
        verdicts[file] = said[-1].decode().replace("warn", "fail") if said else "fail"
    return verdicts, []


def with_kargs(files, env):
    command = [sys.executable, "-m", "kargs", "test", "-j1", "--no-settings", "--format=json"]
    done = subprocess.run([*command, *files], env=env, cwd=PIGLIT, stdout=subprocess.PIPE)
    if not done.stdout:
        sys.exit(done.returncode)
    report = json.loads(done.stdout)
    return {file["path"]: file["verdict"] for file in report["files"]}, report["findings"]


def clocks():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), used.ru_utime + used.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    found = sorted(path for path in PIGLIT.rglob("*") if path.suffix in (".cl", ".program_test"))
    files = [str(path.relative_to(PIGLIT)) for path in found[:: parser.parse_args().every]]
    if not files:
        sys.exit("run scripts/fetch-corpus first")

    results = {}
    print(f"{len(files)} files\n{'':14}{'wall s':>8}{'CPU s':>8}  verdicts")
    with tempfile.TemporaryDirectory() as caches:
        for cache in ("empty", "full"):
            for name, runner in (("piglit", with_piglit), ("kargs", with_kargs)):
                own = dict.fromkeys(("POCL_CACHE_DIR", "CUDA_CACHE_PATH"), f"{caches}/{name}")
                before = clocks()
                results[name] = runner(files, os.environ | own)
                wall, cpu = (now - then for now, then in zip(clocks(), before, strict=True))
                counts = dict(sorted(Counter(results[name][0].values()).items()))
                print(f"{name:7}{cache:7}{wall:8.1f}{cpu:8.1f}  {counts}", flush=True)

    (theirs, _), (ours, findings) = results["piglit"], results["kargs"]
    unexplained = 0
    for file in files:
        if theirs[file] != ours[file]:
            errors = [
                f["message"] for f in findings if (f["path"], f["severity"]) == (file, "error")
            ]
            explained = errors and all(re.search(EXPLAINED, error) for error in errors)
            unexplained += not explained
            why = "" if explained else ", UNEXPLAINED"
            print(
                f"{file}: piglit {theirs[file]}, kargs {ours[file]}{why}", *errors[:1], sep="\n  "
            )
    sys.exit(unexplained > 0)


if __name__ == "__main__":
    main()
