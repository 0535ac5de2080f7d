"""Whatever a program gives its driver, the recording's settings can be read again."""

import io
import os
import random

from kargs.inputs.device import load_device
from kargs.inputs.programs import Inputs, find_programs
from kargs.recording import folder
from kargs.recording.builds import Builds
from kargs.recording.driver_macros import DriverMacros
from kargs.recording.layout import lay_out
from kargs.recording.profile import Profile
from kargs.recording.programs import Copier

from support import ROOT

OPTIONS = [
    *(b"-D", b"-DA=", b"-U", b"-I", b"-include", b"-cl-std=", b"CL1.2", b"-mllvm", b"-w", b"-"),
    *(b" ", b" ", b"\t", b"\n", b'"', b"'", b"\\", b"/", b"..", b"a.h", b"\xe9", b"\x7f", b"B"),
]
SOURCE = [
    *(b"#include ", b"#include_next ", b"#define H ", b"H", b'"a.h"', b"<a.h>", b'"../a.h"'),
    *(b'"\xe9.h"', b'"."', b"__has_include(", b"kernel void k(", b"\xef\xbb\xbf", b"/*", b"*/"),
    *(b"\n", b"\n", b"\r", b"\\", b'"', b"'", b"//"),
]


def sent(**fields):
    return b"".join(b"%s %d\n%s" % (k.encode(), len(v), v) for k, v in fields.items())


def test_random_builds_give_a_usable_folder(tmp_path, monkeypatch, rounds=300):
    profile = ROOT / "kargs" / "inputs" / "profiles" / "oclgrind.json"
    device = Profile(load_device(profile).name, profile.read_text())
    monkeypatch.setattr("kargs.recording.calls.profiles", lambda *_: (device,))
    (tmp_path / "run").mkdir()
    for name in ("a.h", "run/a.h", "run/\udce9.h"):
        (tmp_path / name).write_bytes(b'#include "a.h"\n// \xe9')
    choose, macros = random.Random(1), DriverMacros(None)
    builds = Builds(Copier(str(tmp_path), lambda *_: (), macros))
    for _ in range(rounds):
        data = sent(
            call=b"build",
            source=b"".join(choose.choices(SOURCE, k=8)),
            options=b"".join(choose.choices(OPTIONS, k=6)),
            folder=os.fsencode(tmp_path / "run"),
            started=b"",
            status=b"\0",
        )
        # A process may die at any byte.
        builds.receive(io.BytesIO(data[: choose.randrange(len(data))]))
        builds.receive(io.BytesIO(data))
    layout = lay_out(builds, macros)
    folder.save(str(tmp_path / "out"), layout.files)
    search = find_programs(Inputs(settings=True), (str(tmp_path / "out"),), (".cl",))
    assert len(search.groups) == len(layout.paths) > rounds / 2
