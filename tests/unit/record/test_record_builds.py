"""What is recorded of a host's builds, on real drivers."""

import json
import shutil
import signal
import subprocess

import pytest

import kargs
from kargs.recording.options import split_options

from support import opencl, run_kargs, tool
from support.hosts import needs_headers
from support.recording import DATA, contents, record, signatures

VARIANTS = """
    builds = [
        lambda: host.build("kernel void scale(", "global T *x) {}", options="-D T=float"),
        lambda: host.build("kernel void scale(global T *x) {}", options='-DT="unsigned int"'),
        lambda: host.build("// kernel void old();\\nkernel void fill(int n) {}"),
        lambda: host.build("kernel void fill(long n) {} // \\udce9"),
    ]
"""
SIGNATURES = ["fill(int)", "fill(long)", "scale(float*)", "scale(uint*)"]


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    folder = tmp_path_factory.mktemp("variants") / "out"
    script = VARIANTS + "    for build in builds: build()"
    assert record(folder, script, env={"TOKEN": "not-to-be-saved"}) == ""
    return folder


def test_every_command_takes_the_folder(variants, tmp_path):
    assert signatures(variants) == SIGNATURES
    status, report = opencl.report_on("pocl", "verify", variants)
    assert (status, report["compared"]["kernel"]) == (0, 4)
    for command in (
        ["check"],
        ["diff", variants],
        ["bindgen", "--lang", "c", "-o", tmp_path / "kernels.h"],
        ["emit-ir", "-o", f"{tmp_path}/ir/"],
    ):
        done = run_kargs(*command, variants)
        assert done.returncode == 0, done.stderr


def test_a_file_named_alone_has_its_options(variants):
    found = [each for path in variants.glob("scale-*.cl") for each in signatures(path)]
    assert sorted(found) == SIGNATURES[2:]


def test_nothing_of_the_environment_is_saved(variants):
    saved = b"".join(contents(variants).values())
    assert b"not-to-be-saved" not in saved
    assert bytes(variants.parent) not in saved


def test_threads_children_and_repeats_give_the_same_folder(variants, tmp_path):
    script = f"""{VARIANTS}
    from concurrent.futures import ThreadPoolExecutor
    import subprocess
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda build: build(), builds[:0:-1] * 2))
    child = "from host import Host; Host().build(*sys.argv[2:], options='-DT=float')"
    child = "import sys; sys.path.append(sys.argv[1]); " + child
    source = "kernel void scale(global T *x) {{}}"
    subprocess.run([sys.executable, "-c", child, sys.path[-1], source])
    """
    record(tmp_path / "again", script)
    assert contents(tmp_path / "again") == contents(variants)


def test_diff_gates_on_two_recordings(variants, tmp_path):
    script = VARIANTS + "    for build in builds: build()"
    record(tmp_path / "added", script + "\n    host.build('kernel void fill(char n) {}')")
    assert run_kargs("diff", variants, tmp_path / "added").returncode == 0
    record(tmp_path / "changed", script.replace("long n", "long n, int m"))
    assert run_kargs("diff", variants, tmp_path / "changed").returncode == 1


def test_the_profile_is_what_clinfo_says(variants):
    printed = subprocess.check_output([tool("clinfo"), "--json"], env=opencl.environment("pocl"))
    theirs = json.loads(printed)["devices"][0]["online"][0]
    ours = json.loads((variants / "device.json").read_text())["devices"][0]["online"][0]
    # clinfo repeats one key for the versions, and leaves out what a device does not support.
    shared = ours.keys() & theirs.keys() - {"CL_DEVICE_OPENCL_C_ALL_VERSIONS"}
    assert len(shared) > 25
    assert {key: ours[key] for key in shared} == {key: theirs[key] for key in shared}


def test_a_failed_build_and_a_crash_leave_a_usable_record(tmp_path):
    script = """
    host.build("kernel void good(int n) {}")
    host.build("kernel void bad(T n) { mistake; }", options="-DT=int", fails=True)
    os.kill(os.getpid(), 9)
    """
    said = record(tmp_path / "out", script, status=-signal.SIGKILL)
    assert "failed/bad.cl: note: the driver did not build it" in said
    assert signatures(tmp_path / "out") == ["good(int)"]
    checked = run_kargs("check", tmp_path / "out" / "failed" / "bad.cl")
    assert "undeclared identifier 'mistake'" in checked.stdout
    checked = run_kargs("check", tmp_path, "--strict")
    assert checked.returncode == 1
    assert "failed/bad.cl: warning: the driver refused this program" in checked.stdout
    assert "1 kernel in 1 file: 1 warning" in checked.stderr
    assert [each.rule for each in kargs.check(tmp_path, settings=True)] == ["refused-build"]
    assert kargs.check(tmp_path, settings=True, ignore="refused-build") == []


def test_the_build_in_which_the_driver_crashes_is_kept(tmp_path):
    script = """
    from host import build_on_mock_driver
    source = b"kernel void fatal(int n) {}"
    build_on_mock_driver(host.device, {0x1164: source}, lambda: os.kill(os.getpid(), 9))
    """
    record(tmp_path / "out", script, status=-signal.SIGKILL)
    assert signatures(tmp_path / "out" / "fatal.cl") == ["fatal(int)"]


def spirv_module(folder, parameter):
    (folder / "module.spvasm").write_text(f"""
        OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %a "a"
        %void = OpTypeVoid
        %type = {parameter}
        %signature = OpTypeFunction %void %type
        %a = OpFunction %void None %signature
        %n = OpFunctionParameter %type
        %start = OpLabel
        OpReturn
        OpFunctionEnd
    """)
    command = [tool("spirv-as"), "--target-env", "spv1.0", "module.spvasm", "-o", "-"]
    return subprocess.check_output(command, cwd=folder)


def test_spirv_is_read_with_its_folder(tmp_path):
    for name, parameter in ("old", "OpTypeInt 32 0"), ("new", "OpTypeFloat 32"):
        module = spirv_module(tmp_path, parameter)
        script = f"""
        from host import build_on_mock_driver
        host.build("kernel void source(int n) {{}}")
        build_on_mock_driver(host.device, {{0x1169: {module}, 0x1168: b"a"}}, lambda: 0)
        """
        assert record(tmp_path / name, script) == ""
        assert (tmp_path / name / "a.spv").read_bytes() == module
    listed = json.loads(run_kargs("inspect", tmp_path / "new", "--format", "json").stdout)
    assert [each["kernels"][0]["name"] for each in listed["programs"]] == ["a", "source"]
    done = run_kargs("diff", "old", "new", cwd=tmp_path)
    assert done.returncode == 1
    assert "compiled module" not in done.stdout
    status, report = opencl.report_on("pocl", "verify", tmp_path / "new")
    assert (status, report["compared"]["kernel"]) == (0, 1)


def test_a_child_that_outlives_the_command_goes_on_building(tmp_path):
    script = """
    import time
    host.build("kernel void parent(int n) {}")
    if os.fork() == 0:
        while os.path.exists(os.environ["KARGS_RECORD_SOCKET"]):
            time.sleep(0.01)
        host.build("kernel void late(int n) {}")
        print("child built", file=sys.stderr)
    """
    assert record(tmp_path / "out", script, drivers=["oclgrind"]) == "child built\n"
    assert signatures(tmp_path / "out") == ["parent(int)"]


def test_check_warns_of_a_refused_program_that_clang_accepts(tmp_path):
    record(tmp_path / "out", "host.build('kernel void k() {}', options='-nonsense', fails=True)")
    assert "[refused-build]" in run_kargs("check", tmp_path / "out").stdout


def test_check_warns_of_a_stale_recording(tmp_path):
    record(tmp_path / "out", "host.build('kernel void k() {}')")
    assert kargs.check(tmp_path / "out") == []
    record(tmp_path / "out", "pass")
    assert [each.rule for each in kargs.check(tmp_path / "out")] == ["stale-recording"]


def test_with_only_failed_builds_check_shows_their_errors(tmp_path):
    record(tmp_path / "out", "host.build('kernel void k() { mistake; }', fails=True)")
    assert "undeclared identifier 'mistake'" in run_kargs("check", tmp_path / "out").stdout


def test_cached_binaries_are_named_and_the_earlier_recording_stays(tmp_path):
    script = """
    if not os.path.exists("cache"):
        open("cache", "wb").write(host.binary(host.build("kernel void cached(int n) {}")))
    host.build_binary(open("cache", "rb").read())
    """
    assert record(tmp_path / "out", script) == ""
    said = record(tmp_path / "out", script)
    assert "nothing was recorded: the command built 1 program (with cached) from cached" in said
    assert "this earlier recording stays" in said
    assert signatures(tmp_path / "out") == ["cached(int)"]
    said = record(tmp_path / "out", script + "host.build('kernel void fresh(int n) {}')")
    assert "not recorded: the command also built 1 program (with cached)" in said
    assert "used OpenCL, but built no program" in record(tmp_path / "out", "")


@pytest.mark.parametrize("drivers", [("pocl",), ("pocl", "oclgrind")])
def test_diff_does_not_pass_on_what_an_empty_run_has_left(tmp_path, drivers):
    script = f"for n in range({len(drivers)}): Host(n).build('kernel void k(int n) {{}}')"
    old, new = tmp_path / "old", tmp_path / "new"
    record(new, script, drivers=drivers)
    shutil.copytree(new, old)
    for _ in range(2):
        record(new, "")
    assert contents(new).keys() > contents(old).keys()
    for paths in (old, new), (next(old.rglob("k.cl")), next(new.rglob("k.cl"))):
        done = run_kargs("diff", *paths)
        assert done.returncode == 2
        assert "is from an earlier run" in done.stderr
    assert run_kargs("diff", new, old).returncode == 0
    record(new, script, drivers=drivers)
    assert contents(new) == contents(old)


def test_another_layer_still_works(tmp_path):
    needs_headers("cl_layer.h")
    other = tmp_path / "other.so"
    subprocess.run(
        [tool("cc"), "-shared", "-fPIC", "-o", other, DATA / "other_layer.c"], check=True
    )
    script = """
    import subprocess
    host.build("kernel void k(T n) {}")
    child = "from host import Host; Host().build('kernel void child(T n) {}')"
    subprocess.run([sys.executable, "-Bc", child], cwd=sys.path[-1], check=True)
    """
    record(tmp_path / "out", script, env={"OPENCL_LAYERS": str(other)})
    assert signatures(tmp_path / "out") == ["child(short)", "k(short)"]


def test_pyopencls_loader_beside_the_systems(tmp_path):
    script = """
    import pyopencl
    context = pyopencl.create_some_context(False)
    source = "#include <pyopencl-complex.h>\\nkernel void wheel(global cfloat_t *z) {}"
    pyopencl.Program(context, source).build()
    host.build("kernel void system(int n) {}")
    """
    record(tmp_path / "out", script)
    assert signatures(tmp_path / "out") == ["system(int)", "wheel(cfloat_t*)"]


def test_each_device_gets_its_own_profile(tmp_path):
    script = """
    source = "#if __OPENCL_VERSION__ >= 300\\n#define T long\\n#else\\n#define T int\\n#endif\\n"
    for each in host, Host(1):
        each.build(source, "kernel void k(T n) {}")
    """
    record(tmp_path / "out", script, drivers=("pocl", "oclgrind"))
    assert signatures(tmp_path / "out") == ["k(int)", "k(long)"]
    assert (tmp_path / "out" / "oclgrind-simulator" / "k.cl").exists()


def test_a_program_is_read_in_the_language_that_its_driver_chose(tmp_path):
    script = """
    source = "#if __OPENCL_C_VERSION__ > 120\\n#define T long\\n#else\\n#define T int\\n#endif\\n"
    host.build(source, "kernel void chosen(T n) {}")
    host.build(source, "kernel void given(T n) {}", options="-cl-std=CL1.2")
    """
    record(tmp_path / "out", script)
    assert signatures(tmp_path / "out") == ["chosen(long)", "given(int)"]


def test_unknown_options_are_named_and_not_fatal(tmp_path):
    script = "host.build('kernel void k(T n) {}', options='-fwrapv -DT=int')"
    assert "unknown options: -fwrapv" in record(tmp_path / "out", script, drivers=["oclgrind"])
    assert signatures(tmp_path / "out") == ["k(int)"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (' -D A=1\n\t-DB  -D "C=x y" ', ("-DA=1", "-DB", "-DC=x y")),
        ("-DA='c' -DB=' ' -DC='unsigned int'", ("-DA='c'", "-DB=' '", "-DC=unsigned int")),
        (r'-DA=\"a.h\" -DB="\"b c\"" -DC=a\b', ('-DA="a.h"', '-DB="b c"', r"-DC=a\b")),
        ("-DA='ab' -DB='cd'", ("-DA='ab'", "-DB='cd'")),
        ("-mllvm -a=1 -cl-nv-arch sm_20 -DA", ("-mllvm -a=1", "-cl-nv-arch sm_20", "-DA")),
        ("-igc_opts 'a=/b' -igc_opts 'c d' -DA -mllvm", ("-igc_opts 'a=PATH'", "-DA")),
        ("-D S(x)=#x -cl-nv-verbose", ("-DS(x)=#x", "-cl-nv-verbose")),
    ],
)
def test_options_are_split_as_drivers_do(text, expected):
    assert split_options(text).others == expected


def test_only_options_that_matter_to_a_parse_keep_their_paths():
    options = split_options("-iquote/a -idirafter /b -s /c/k.cl -L/d -x=/e -save-temps=/f -DG=/g")
    assert options.search_folders == ("/a", "/b")
    assert options.others == ("-save-temps=PATH", "-DG=/g")
    assert options.unknown == ("-s", "PATH", "-LPATH", "-x=PATH")


def test_compiled_files_are_read_apart_and_verified_together(tmp_path):
    script = """
    own_type = "typedef struct { T x; } S;"
    helper = host.compile(own_type + "int twice(int n) { return 2 * n; }", "-DT=char")
    other = host.compile(own_type + "kernel void other(T n) {}", "-DT=short")
    call = "int twice(int); kernel void caller(global T *n) { *n = twice(*n); }"
    library = host.link(helper, options="-create-library")
    host.link(host.compile(own_type + call, "-DT=int"), library, other)
    host.link(host.compile("kernel void alone(int n) {}"))
    """
    folder = tmp_path / "out"
    assert record(folder, script) == ""
    assert signatures(folder) == ["alone(int)", "caller(int*)", "other(short)"]
    linked = 'linked = [\n    ["caller.cl", "other.cl", "program.cl"],\n]'
    assert linked in (folder / "kargs.toml").read_text()
    status, report = opencl.report_on("pocl", "verify", folder)
    assert (status, report["compared"]["kernel"]) == (0, 3)
    assert run_kargs("check", "--strict", folder).returncode == 0
    (folder / "program.cl").write_text("")
    assert opencl.report_on("pocl", "verify", folder / "caller.cl")[0] == 1
