"""`inspect` and `emit-ir` as commands: options, exit codes, output files, and the terminal."""

import json
import os
import re
import subprocess
import sys

import pytest

import kargs

from support import CASES, run_kargs, tool

REAL = "kernel void k(REAL x) {}\n"
GOOD = "kernel void good(int x) {}\n"


def manifest(*arguments, **keywords):
    done = run_kargs("inspect", "--format", "json", *arguments, **keywords)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["programs"]


@pytest.mark.parametrize(
    "options",
    [
        ["-DREAL=long"],
        ["-D", "REAL=long"],
        ["-DREAL=int", "-U", "REAL", "-DREAL=long", "-w", "-Werror", "-cl-fast-relaxed-math"],
        ["--options", '-D "REAL=long int" -cl-denorms-are-zero -Werror'],
        ["--options=-DREAL=long"],
        ["-include", "inc/real.h"],
        ["-I", "inc", "-include", "real.h", "--target", "spir", "-cl-std=cl3.0"],
    ],
    ids=" ".join,
)
def test_build_options(options, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc" / "real.h").write_text("#define REAL long\n")
    (program,) = manifest("-", *options, stdin=REAL, cwd=tmp_path)
    assert (program["path"], program["kernels"][0]["arguments"][0]["size"]) == ("<stdin>", 8)


def test_cl_ext_holds_beside_cl_std():
    source = "#ifdef cl_khr_fp64\nkernel void with() {}\n#endif\nkernel void always() {}"
    assert len(kargs.loads(source, "-cl-std=CL1.2").kernels) == 2
    assert len(kargs.loads(source, "-cl-std=CL1.2 -cl-ext=-cl_khr_fp64").kernels) == 1


def test_a_vendor_flag_is_passed_over_with_one_note():
    done = run_kargs(
        "inspect", CASES / "drift-old.cl", CASES / "drift-new.cl", "--options=-cl-nv-verbose"
    )
    assert (done.returncode, done.stderr.count("note:"), done.stdout.count("crop")) == (0, 1, 2)


@pytest.mark.parametrize(
    "option",
    ["-Xclang -load", "-fplugin=x.so", "-MF deps", "-Wp,-MD,deps", "@more", "-fpack-struct",
     "-cl-std=CL9", "-cl-ext=x", "-D", "'-DX"],
)  # fmt: skip
def test_only_known_options_reach_clang(option):
    with pytest.raises(kargs.UsageError):
        kargs.loads(GOOD, option)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["missing.cl"], 2, "cannot read missing.cl: No such file"),
        (["empty"], 2, "files to read in empty"),
        (["none.cl"], 0, "none.cl: note: defines no kernels"),
        (["good.cl", "--frobnicate"], 2, "--frobnicate"),
        (["good.cl", "-cl-mad-enabled"], 2, "did you mean '-cl-mad-enable'"),
        (["good.cl", "--target=nowhere"], 2, "nowhere"),
        (["good.cl", "--kernel", "god"], 1, "did you mean 'good'"),
        (["good.cl", "-o", "good.cl"], 2, "would overwrite the input"),
        (["good.cl", "-o", "empty"], 2, "cannot write empty"),
    ],
    ids=str,
)
def test_each_mistake_says_so(arguments, status, message, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "none.cl").write_text("int helper(void) { return 1; }\n")
    (tmp_path / "good.cl").write_text(GOOD)
    done = run_kargs("inspect", *arguments, cwd=tmp_path)
    assert done.returncode == status
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_an_error_shows_its_line_and_spares_other_files():
    done = run_kargs("inspect", "undefined-type.cl", "missing.cl", "drift-old.cl", cwd=CASES)
    assert "kernel crop" in done.stdout
    assert "scale" not in done.stdout
    assert (
        "undefined-type.cl:2:9: error: unknown type name 'REAL'\n"
        "    2 | typedef REAL real;\n"
        "      |         ^\n"
        "hint: if the host defines REAL, pass -DREAL="
    ) in done.stderr
    assert done.returncode == 2


def test_folders_come_in_order_whatever_the_workers(tmp_path):
    names = [f"{folder}/{n:02}.cl" for folder in ("a", "b/deep", "b/old") for n in range(30)]
    for index, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"kernel void k{index}() {{}}")
    one, many = (manifest(".", "--exclude=old", f"-j{n}", cwd=tmp_path) for n in (1, 4))
    assert one == many
    assert [program["path"] for program in one] == names[:60]


def test_kernel_globs_select_records_too():
    (program,) = manifest(CASES / "tags-and-typedefs.cl", "--kernel", "ali*")
    assert [kernel["name"] for kernel in program["kernels"]] == ["aliases"]
    assert list(program["records"]) == ["body", "span", "toggle"]


def test_the_api_has_the_manifests_names():
    path = CASES / "float3-in-struct.cl"
    listed = manifest(path)[0]["kernels"][0]["arguments"][1]
    argument = kargs.load(path)["trace"].arguments[1]
    assert list(listed) == list(vars(argument))[: len(listed)]
    assert [listed[key] for key in ("name", "kind", "type_name", "size")] == [
        "m",
        "value",
        "marker",
        32,
    ]
    assert (argument.name, argument.kind, argument.type_name, argument.size) == (
        "m",
        "value",
        "marker",
        32,
    )


@pytest.mark.parametrize("command", ["inspect", "emit-ir"])
def test_an_output_file_is_replaced_only_on_success(command, tmp_path):
    output = tmp_path / "out"
    output.write_text("before")
    output.chmod(0o640)
    assert run_kargs(command, CASES / "drift-old.cl", "-", "-o", output, stdin=REAL).returncode == 1
    assert output.read_text() == "before"
    assert run_kargs(command, "-", "-o", output, stdin=GOOD).returncode == 0
    assert "good" in output.read_text()
    assert (output.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o640, [output])


def test_bitcode(tmp_path):
    run_kargs(
        "emit-ir", CASES / "image-typedef-access.cl", "-cl-std=CL2.0", "-o", tmp_path / "x.bc"
    )
    text = subprocess.check_output([tool("llvm-dis-22"), tmp_path / "x.bc", "-o", "-"], text=True)
    assert text.count("define dso_local spir_kernel") == 3
    assert "bodies are not compiled" in text


def test_a_kernel_in_two_files_needs_a_module_each(tmp_path):
    files = CASES / "drift-old.cl", CASES / "drift-new.cl"
    together = run_kargs("emit-ir", *files)
    assert (together.returncode, together.stdout) == (1, "")
    assert "kernel 'crop' is in both" in together.stderr
    apart = run_kargs("emit-ir", *files, CASES / "undefined-type.cl", "-o", f"{tmp_path}/ir/")
    assert apart.returncode == 1
    assert sorted(path.name for path in (tmp_path / "ir").iterdir()) == [
        "drift-new.ll",
        "drift-old.ll",
    ]


def test_users_text_stays_text(tmp_path):
    name = 'a\x1b[31m"\n.cl'
    (tmp_path / name).write_text(
        "kernel void k(global struct { int x; } *p) {} // \x1b]0;title\x07\n"
    )
    table, ir = (run_kargs(command, name, cwd=tmp_path) for command in ("inspect", "emit-ir"))
    error = run_kargs("inspect", name, "-Dint=?", cwd=tmp_path)
    assert "\\x1b" in table.stdout and "\\x1b]0;title\\x07" in error.stderr
    assert "\x1b" not in table.stdout + ir.stdout + error.stderr
    subprocess.run([tool("llvm-as-22"), "-o", os.devnull], input=ir.stdout.encode(), check=True)


def on_a_terminal(*arguments, columns=80):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    env = os.environ | {"COLUMNS": str(columns), "TERM": "xterm", "NO_COLOR": "", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "kargs", *arguments]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env, cwd=CASES):
        os.close(theirs)
        data = b""
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):
            while True:
                data += screen.read(4096)
    return data.decode()


@pytest.mark.parametrize("columns", [80, 60])
def test_tables_fit_the_terminal_and_cut_no_name(columns):
    files = "const-placement.cl", "type-spellings.cl", "tags-and-typedefs.cl", "float3-in-struct.cl"
    coloured = on_a_terminal("inspect", *files, "--layout", columns=columns)
    text = re.sub(r"\x1b\[[\d;]*m", "", coloured)
    assert coloured != text and "╭" in text
    assert max(map(len, text.splitlines())) <= columns
    for program in manifest(*files, cwd=CASES):
        for kernel in program["kernels"]:
            assert all(argument["type_name"] in text for argument in kernel["arguments"])


def test_a_long_run_shows_progress(tmp_path):
    spinning = "#define M0\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40)) + "M40"
    (tmp_path / "slow.cl").write_text(spinning)
    assert "1/2" in on_a_terminal(
        "inspect", tmp_path / "slow.cl", "drift-old.cl", "--time-limit=1.2"
    )


def test_piped_tables_are_plain():
    assert run_kargs("inspect", "reqd-work-group.cl", "-DTILE=4", cwd=CASES).stdout == (
        "kernel tiled  reqd-work-group.cl:3\n"
        "  reqd_work_group_size(8, 2, 1)\n"
        "  #  name  type  kind    space\n"
        "  0  out   int*  buffer  global\n"
        "  1  tmp   int*  local   local\n"
    )


def test_a_manifest_imports_only_what_it_needs():
    done = run_kargs(
        "inspect", "-", "--format=json", stdin=GOOD, env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()
    }
    assert "click" in imported
    assert not imported & {"rich", "llvmlite", "numpy", "pyopencl", "clang", "tomllib"}


def test_a_short_option_may_touch_its_value(tmp_path):
    (tmp_path / "k.cl").write_text(GOOD)
    apart = run_kargs("check", "k.cl", "-p", "build", "-j", "1", cwd=tmp_path)
    joined = run_kargs("check", "k.cl", "-pbuild", "-j1", cwd=tmp_path)
    assert "compile_commands.json" in joined.stderr
    assert joined.stderr == apart.stderr
    assert "build option '-pbuild'" in run_kargs("inspect", "k.cl", "-pbuild", cwd=tmp_path).stderr
