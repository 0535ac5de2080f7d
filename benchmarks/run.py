"""Times kargs beside its peers, on the same cores, and checks that the answers agree.

    python benchmarks/run.py [--hashcat-every N] [PART...]

It needs clang-22, PoCL, the `test` extra and `scripts/fetch-corpus`.
"""

import argparse
import compileall
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from harness import Command, Timed, call, heading, race, row, run, shown

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import kargs
from kargs.workers.pool import cores

from support import clang, corpus

ROOT, CORES = Path(__file__).resolve().parents[1], cores()
KARGS = Path(sys.executable).with_name("kargs")
COMMON = ["-D__OPENCL_VERSION__=300", "-w", "-Wno-error=incompatible-pointer-types"]
CLANG = ["clang-22", "--target=spir64", *COMMON]
TO_IR = ["-cl-kernel-arg-info", "-O0", "-S", "-emit-llvm", "-o", "-"]
TINY = "kernel void saxpy(float a, global const float *x, global float *y) { *y += a * *x; }\n"
_COMMANDS = (
    *("inspect", "inspect --layout --memory", "emit-ir", "check", "verify", "test"),
    *(f"bindgen --lang {language}" for language in ("c", "python", "rust")),
)
PYOPENCL = """
import sys, pyopencl as cl
program = cl.Program(cl.create_some_context(False), open(sys.argv[1]).read())
kernel = program.build("-cl-kernel-arg-info").all_kernels()[0]
print(*(kernel.get_arg_info(n, cl.kernel_arg_info.TYPE_NAME) for n in range(kernel.num_args)))
"""


def once(*command: object, env: dict[str, str] | None = None) -> Callable[[], Timed]:
    return lambda: run([command], CORES, env)


def a_process_a_file(files: list[Path], *options: str) -> Callable[[], Timed]:
    return lambda: run([[*CLANG, *options, file] for file in files], CORES)


def a_process_a_core(files: list[Path], options: list[str]) -> Callable[[], Timed]:
    headers = subprocess.check_output(["clang-22", "-print-resource-dir"], text=True).strip()
    cc1: Command = [
        *("clang-22", "-cc1", "-triple", "spir64", "-finclude-default-header", *COMMON, *options),
        *("-fdeclare-opencl-builtins", "-internal-isystem", f"{headers}/include"),
        *("-cl-kernel-arg-info", "-O0", "-disable-llvm-passes", "-emit-llvm", "-o", "-"),
    ]
    return lambda: run([[*cc1, *files[core::CORES]] for core in range(CORES)], CORES)


def assert_agree(manifest: Timed, modules: list[str]) -> None:
    programs = json.loads(manifest.outputs[0])["programs"]
    for program, module in zip(programs, modules, strict=True):
        ours = {kernel["name"]: clang.manifest_facts(kernel) for kernel in program["kernels"]}
        theirs = {name: clang.facts(kernel) for name, kernel in clang.kernels(module).items()}
        assert ours == theirs, f"the answers differ for {program['path']}"


def many_files(
    name: str,
    files: list[Path],
    options: list[str],
    scratch: Path,
    rounds: int,
    goals: tuple[int, int],
) -> Timed:
    found = race(
        {
            "json": once(KARGS, "inspect", "--format=json", *options, *files),
            "table": once(KARGS, "inspect", *options, *files),
            "ir": once(KARGS, "emit-ir", *options, *files, "-o", f"{scratch}/{name}/"),
            "each": a_process_a_file(files, *TO_IR, *options),
            "cc1": a_process_a_core(files, options),
        },
        rounds,
    )
    assert_agree(found["json"], found["each"].outputs)
    modules = "".join(found["cc1"].outputs).split("; ModuleID")[1:]
    assert len(modules) == len(files) == len(list((scratch / name).rglob("*.ll")))
    work = f"{name}, {len(files)} files"
    row(work, found["json"], "Clang, a process a file", found["each"], goals[0])
    row(work, found["json"], "`clang -cc1`, a process a core", found["cc1"], goals[1])
    row(f"{work}, as tables", found["table"], "the manifest", found["json"], at_most=2)
    row(f"{work}, `emit-ir`", found["ir"], "the manifest", found["json"], at_most=3)
    return found["json"]


def piglit(scratch: Path, _: argparse.Namespace) -> None:
    """The files that build as they are, and whose header asks for no options."""
    files = corpus.project("piglit").files
    modules = a_process_a_file(files, *TO_IR)().outputs
    programs = kargs.load_all(files)
    both = zip(files, modules, programs, strict=True)
    files = [file for file, module, p in both if module and not p.errors and not _has_macros(p)]
    many_files("piglit", files, [], scratch, 5, (15, 2))
    found = race(
        {"check": once(KARGS, "check", *files), "each": a_process_a_file(files, "-fsyntax-only")}, 3
    )
    row(
        "piglit, `check`",
        found["check"],
        "`clang -fsyntax-only`, a process a file",
        found["each"],
        8,
    )


def _has_macros(program: kargs.Program) -> bool:
    return any(option.startswith(("-D", "-I")) for option in program.build.options)


def darktable(scratch: Path, _: argparse.Namespace) -> None:
    project = corpus.project("darktable")
    many_files("darktable", project.files, project.options, scratch, 5, (0, 0))


def hashcat(scratch: Path, arguments: argparse.Namespace) -> None:
    _, files, options = corpus.project("hashcat", arguments.hashcat_every)
    checked = run([[*CLANG, *TO_IR, *options, file] for file in files], CORES).outputs
    files = [file for file, module in zip(files, checked, strict=True) if module]
    many_files("hashcat", files, options, scratch, 1, (20, 20))


def forty_large(_scratch: Path, _: argparse.Namespace) -> None:
    """A short batch, in which precompiling has less time to pay for itself."""
    folder, files, options = corpus.project("hashcat", 27)
    files = [*files, folder / "m21800-pure.cl"]
    modules = a_process_a_file(files, *TO_IR, *options)().outputs
    files = [file for file, module in zip(files, modules, strict=True) if module][-40:]
    contenders = {
        "json": once(KARGS, "inspect", "--format=json", *options, *sorted(files)),
        "each": a_process_a_file(sorted(files), *TO_IR, *options),
    }
    found = race(contenders, 1)
    assert_agree(found["json"], found["each"].outputs)
    row(f"hashcat, {len(files)} files", found["json"], "Clang, a process a file", found["each"], 20)


def one_large(_scratch: Path, _: argparse.Namespace) -> None:
    folder, _files, options = corpus.project("hashcat")
    file = folder / "m01400_a3-optimized.cl"
    found = race(
        {
            "json": once(KARGS, "inspect", "--format=json", *options, file),
            "ir": once(KARGS, "emit-ir", *options, file),
            "clang": once(*CLANG, *TO_IR, *options, file),
        },
        11,
    )
    assert_agree(found["json"], found["clang"].outputs)
    assert_agree(found["json"], found["ir"].outputs)
    row("one hashcat file", found["json"], "Clang", found["clang"], 6)
    row("one hashcat file, `emit-ir`", found["ir"], "Clang", found["clang"], 6)


def one_tiny(scratch: Path, _: argparse.Namespace) -> None:
    file = scratch / "saxpy.cl"
    file.write_text(TINY)
    uncached = {"POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}

    def warm_loads() -> Timed:
        start = time.perf_counter()
        for index in range(50):  # a new source each time
            kargs.loads(TINY.replace("saxpy", f"saxpy{index}"))
        return Timed((time.perf_counter() - start) / 50, [])

    found = race(
        {
            "json": once(KARGS, "inspect", "--format=json", file),
            "floor": once(
                sys.executable, "-c", "import click, clang.cindex as c; c.Index.create()"
            ),
            "table": once(KARGS, "inspect", file),
            "ir": once(KARGS, "emit-ir", file),
            "clang": once(*CLANG, *TO_IR, file),
            "pyopencl": once(sys.executable, "-c", PYOPENCL, file, env=uncached),
            "loads": warm_loads,
        },
        21,
    )
    assert_agree(found["json"], found["clang"].outputs)
    assert found["pyopencl"].outputs[0].split() == ["float", "float*", "float*"]
    row("one tiny file", found["json"], "pyopencl on PoCL, no cache", found["pyopencl"], 10)
    row(
        "one tiny file", found["json"], "importing click and libclang", found["floor"], at_most=1.25
    )
    row("one tiny file", found["json"], "Clang", found["clang"])
    row("one tiny file, as a table", found["table"], "the manifest", found["json"], at_most=2)
    row("one tiny file, `emit-ir`", found["ir"], "the manifest", found["json"], at_most=3)
    row("`kargs.loads`, warm", found["loads"], "a Clang process", found["clang"], 15)


def scaling(scratch: Path, _: argparse.Namespace) -> None:
    def kernel(index: int, arguments: int = 3) -> str:
        parameters = ", ".join(f"global t{index} *a{n}" for n in range(arguments))
        return f"typedef float4 t{index};\nkernel void k{index}({parameters}) {{}}\n"

    def write(name: str, texts: list[str]) -> Path:
        (scratch / name).mkdir()
        for index, text in enumerate(texts):
            (scratch / name / f"{index}.cl").write_text(text)
        return scratch / name

    shapes = {
        "files": (1000, lambda count: [kernel(n) for n in range(count)]),
        "kernels in a file": (3000, lambda count: ["".join(map(kernel, range(count)))]),
        "arguments": (3000, lambda count: [kernel(0, count)]),
    }
    for what, (count, texts) in shapes.items():
        small, large = (write(f"{what}-{n}", texts(n)) for n in (count, 10 * count))
        commands = {
            "small": [small, "--format=json"],
            "large": [large, "--format=json"],
            "table": [small],
        }
        found = race({name: once(KARGS, "inspect", *words) for name, words in commands.items()}, 3)
        assert found["large"].outputs[0].count('"type_name"') >= 10 * count
        row(f"{10 * count} {what}", found["large"], f"{count} {what}", found["small"], at_most=11)
        row(f"{count} {what}, as tables", found["table"], "the manifest", found["small"], at_most=2)


def everything(scratch: Path, _: argparse.Namespace) -> None:
    """Each command and call, on one small file and on darktable's largest."""
    small, folder = ROOT / "examples" / "ray.cl", corpus.project("darktable").folder
    files = {"small": small, "large": folder / "basic.cl"}
    cases: dict[str, dict[str, Callable[[], Timed]]] = {}
    for size, file in files.items():
        program, saved = kargs.load(file), scratch / f"{size}.json"
        saved.write_text(kargs.to_manifest(program))
        modules = {suffix: scratch / f"{size}.{suffix}" for suffix in ("ll", "bc", "spv")}
        run([[*CLANG, *TO_IR[:-1], modules["ll"], file]], CORES)
        run([[*CLANG, "-O0", "-c", "-emit-llvm", "-o", modules["bc"], file]], CORES)
        run([[*CLANG, "--target=spirv64", "-O0", "-c", "-o", modules["spv"], file]], CORES)
        commands = {
            **{line: [*line.split(), file] for line in _COMMANDS},
            "emit-ir -o x.bc": ["emit-ir", file, "-o", scratch / "x.bc"],
            "diff x.json": ["diff", saved, file],
            **{
                f"inspect x.{path.suffix[1:]}": ["inspect", path]
                for path in (saved, *modules.values())
            },
        }
        for line, words in commands.items():
            subprocess.run([KARGS, *words], check=True, capture_output=True)
            cases.setdefault(f"`kargs {line}`", {})[size] = once(KARGS, *words)
        calls = {
            "load": (file,),
            "check": (file,),
            "diff": (saved, file),
            "to_manifest": (program,),
            "emit_ir": (program,),
            "bindgen": (program, "c"),
            "bind": (program,),
        }
        for name, values in calls.items():
            cases.setdefault(f"`kargs.{name}()`", {})[size] = call(getattr(kargs, name), *values)
    print("\n| | small | large |\n|---|--:|--:|")
    for name, contenders in cases.items():
        print(f"| {name} | {' | '.join(map(shown, race(contenders, 5).values()))} |", flush=True)


def launch(_scratch: Path, _: argparse.Namespace) -> None:
    print(flush=True)
    subprocess.run([sys.executable, ROOT / "benchmarks" / "launch.py"], check=True)


def memory(_scratch: Path, _: argparse.Namespace) -> None:
    me = psutil.Process()
    print("\n| programs loaded | caller, MiB | its workers, MiB |\n|--:|--:|--:|")
    for index in range(1, 100_001):
        kargs.loads(
            f"typedef struct {{ int a[{index}]; }} s{index}; kernel void k(s{index} x) {{}}"
        )
        if index in (1000, 4999, 49_999, 99_999):
            workers = sum(child.memory_info().rss for child in me.children())
            print(f"| {index} | {me.memory_info().rss >> 20} | {workers >> 20} |", flush=True)


def main() -> None:
    compared = one_tiny, one_large, forty_large, piglit, darktable, hashcat, scaling
    parts = {part.__name__: part for part in (*compared, everything, launch, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--hashcat-every", type=int, default=10, metavar="N")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(kargs.__file__).parent, quiet=1)  # as installing it would
    heading()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or parts:
            parts[name](Path(scratch), arguments)


if __name__ == "__main__":
    main()
