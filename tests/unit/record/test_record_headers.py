"""A recording has every header, wherever the driver found it, and needs none of the originals."""

import shutil

import pytest

from support import opencl, run_kargs
from support.recording import contents, record, signatures, write_files

PROJECT = {
    "run/here.h": "#define T short\n",
    "run/k.cl": "kernel void k(long n) {}\n",
    "first/here.h": "#error the working folder comes first\n",
    "first/order.h": "#define T char\n",
    "first/next.h": "#include_next <next.h>\n",
    "first/sub/beside.h": '#include "order.h"\n',
    "first/sub/order.h": "#define T uchar\n",
    "first/sub/once.h": "#pragma once\ntypedef struct { int a; } S;\n#define T uint\n",
    "first/up.h": '#include "../second/empty/../order.h"\n',
    "first/computed.h": "#include TEXT(ROOT/second/order.h)\n",
    "second/empty/unused.h": "",
    "second/order.h": "#define T float\n",
    "second/next.h": "#define T ulong\n",
}
TEXT = "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n"
# Each has the start of a source, its options, and the type that T then has. @ is the project.
CASES = {
    "working_folder": ('#include "here.h"', "-I ../first", "short"),
    "search_order": ("#include <order.h>", "-I../second -I @/first", "float"),
    "beside_header": ('#include "sub/beside.h"', "-I@/first", "uchar"),
    "once": ('#include "sub/once.h"\n#include "once.h"', "-I@/first -I@/first/sub", "uint"),
    "upward": ('#include "up.h"', "-I@/first", "float"),
    "upward_from_source": ('#include "../first/order.h"', "", "char"),
    "absolute": ('/* x */ # include "@/first/sub/beside.h"', "", "uchar"),
    "continued": ("#inc\\\nlude \\\r\n<order.h>", "-I@/first", "char"),
    "digraph": ("%:include <order.h>", "-I@/first", "char"),
    "imported": ("#import <order.h>", "-I@/first", "char"),
    "after_string": ('#define S "/*" // /*\n#include <sub//order.h>', "-I@/first", "uchar"),
    "commented": ('/*\n#include "empty/unused.h"\n*/\n#include <order.h>', "-I@/second", "float"),
    "next": ("#include <next.h>", "-I@/first -I@/second", "ulong"),
    "tested": ("#if __has_include(<order.h>)\n#define T int\n#endif", "-I@/first", "int"),
    "computed": (f"{TEXT}#include TEXT(NAME)", "-DNAME=order.h -I@/second", "float"),
    "computed_upward": (f"{TEXT}#include TEXT(UP/order.h)", "-DUP=../first", "char"),
    "computed_absolute": (f'{TEXT}#include "computed.h"', "-D ROOT=@ -I@/first", "float"),
    "defined_absolute": ('#define NAME "@/first/order.h"\n#include NAME', "", "char"),
}


def record_cases(parent):
    project = parent / "project"
    write_files(project, PROJECT)
    script = ["host.build('#include \"k.cl\"')"]
    for name, (start, options, _) in CASES.items():
        source = f"{start}\nkernel void {name}(T n) {{}}"
        script.append(f"host.build({source!r}, options={options!r})".replace("@", str(project)))
    assert record(parent / "made", "\n".join(script), cwd=project / "run") == ""
    shutil.rmtree(project)
    return (parent / "made").rename(parent / "moved here")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return record_cases(tmp_path_factory.mktemp("one"))


def test_each_include_finds_the_header_that_the_driver_found(recorded):
    expected = [f"{name}({kind})" for name, (_, _, kind) in CASES.items()]
    assert signatures(recorded) == sorted(["k(long)", *expected])
    status, report = opencl.report_on("pocl", "verify", recorded)
    assert (status, report["compared"]["kernel"]) == (0, len(CASES) + 1)


def test_a_header_named_like_a_source_is_no_program_and_is_not_missed(recorded):
    assert run_kargs("check", recorded).stderr.endswith(" files: no errors or warnings\n")


def test_the_place_of_the_project_leaves_no_trace(recorded, tmp_path):
    assert contents(record_cases(tmp_path)) == contents(recorded)
    assert not any("unused" in path for path in contents(recorded))


def test_a_header_is_kept_as_it_was_during_its_build(tmp_path):
    script = """
    for kind in "int", "float":
        with open("config.h", "w") as file:
            file.write(f"#define T {kind}")
        host.build('#include "config.h"\\nkernel void k(T n) {}')
        os.remove("config.h")
    """
    record(tmp_path / "out", script)
    assert signatures(tmp_path / "out") == ["k(float)", "k(int)"]


def test_verify_inside_the_project_takes_the_recorded_headers(tmp_path):
    write_files(tmp_path, {"types.h": "#define T short"})
    record(tmp_path / "out", """host.build('#include "types.h"\\nkernel void k(T n) {}')""")
    write_files(tmp_path, {"types.h": "#define T float"})
    env = opencl.environment("pocl") | {"POCL_CACHE_DIR": "cache"}
    done = run_kargs("verify", "out", cwd=tmp_path, env=env)
    assert done.returncode == 0, done.stdout


def test_a_failed_build_changes_nothing_of_the_others(tmp_path):
    write_files(tmp_path, {"types.h": "#define T short"})
    script = """
    host.build('#include "types.h"\\nkernel void good(T n) {}')
    host.build('#include "types.h"\\nkernel void bad(T n) { mistake; }', fails=True)
    """
    record(tmp_path / "out", script)
    assert [each.name for each in (tmp_path / "out" / "headers").iterdir()] == ["good"]


def test_a_forced_include(tmp_path):
    write_files(tmp_path, {"inc/types.h": "#define T short"})
    script = "host.build('kernel void k(T n) {}', options='-include inc/types.h')"
    record(tmp_path / "out", script, drivers=["oclgrind"])
    shutil.rmtree(tmp_path / "inc")
    assert signatures(tmp_path / "out") == ["k(short)"]


def test_embedded_headers(tmp_path):
    write_files(tmp_path, {"inc/types.h": "#error embedded headers come first"})
    script = """
    headers = [("types.h", '#include "real.h"'), ("real.h", "#define T float")]
    host.link(host.compile('#include "types.h"\\nkernel void k(T n) {}', "-Iinc", headers))
    """
    assert record(tmp_path / "out", script) == ""
    assert signatures(tmp_path / "out") == ["k(float)"]
