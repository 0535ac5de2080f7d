"""Clang's modules for many files from one process, and any module's kernels as records."""

import re
import subprocess
from functools import cache

from support import tool

TARGETS = ["spir", "spir64", "spirv32", "spirv64", "amdgcn", "nvptx64", "x86_64", "aarch64"]
# Clang gives the CPUs and NVPTX few extensions unless it is asked.
ALL_EXTENSIONS = "-cl-ext=+all"
_STRUCT = r'%("(?:struct|union|class)\.[^"]*"|(?:struct|union|class)\.[\w.]+)'
_LAUNCH_ATTRIBUTE = r'"(?:amdgpu-[\w-]+|uniform-work-group-size)"="[^"]*"'


@cache
def _frontend_command(target, options):
    """The `clang -cc1` line that the driver would run, less its input and output."""
    words = [w for o in options for w in (("-Xclang", o) if o.startswith("-cl-ext") else (o,))]
    command = [
        *(tool("clang-22"), "-###", f"--target={target}", "-D__OPENCL_VERSION__=300", "-w"),
        *("-Wno-error=incompatible-pointer-types", "-cl-kernel-arg-info", "-nogpulib"),
        *("-fno-discard-value-names", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"),
        *(*words, "-x", "clcpp" if any("CLC++" in o for o in options) else "cl", "-", "-o", "-"),
    ]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    words = re.findall(r'"((?:\\.|[^"])*)"', printed.splitlines()[-1])
    # On Apple's systems the driver, unlike `-cc1`, asks for less alignment than a type has.
    words = [word for word in words if not word.startswith("-fmax-type-align=")]
    place = words.index("-o")
    return [*words[:place], *words[place + 2 : -1]]


def compile_all(paths, target, options=()):
    """Each file's module. They must all compile."""
    command = [*_frontend_command(target, tuple(options)), "-o", "-", *map(str, paths)]
    done = subprocess.run(command, capture_output=True, text=True, errors="surrogateescape")
    assert done.returncode == 0, done.stderr[:2000]
    return re.split(r"(?m)^(?=; ModuleID)", done.stdout)[1:]


def kernels(ir):
    """All that kargs should write as Clang does, with nodes and structs written out."""
    nodes = dict(re.findall(r"^(!\d+) = !\{(.*)\}$", ir, re.M))
    groups = dict(re.findall(r"^attributes (#\d+) = (.*)$", ir, re.M))
    structs = dict(re.findall(rf"^{_STRUCT} = type (.*)$", ir, re.M))

    def written_out(struct):
        # The number after a name depends on the structs that bodies use.
        name = re.sub(r"\.\d+$", "", struct[1].strip('"'))
        return name + re.sub(_STRUCT, written_out, structs[struct[1]])

    found = {}
    for prefix, name, parameters, group, rest in re.findall(
        r"^define (.*_kernel) void @([^(]+)\((.*)\) (#\d+)(.*) \{$", ir, re.M
    ):
        if "_block_invoke" not in name:
            found[name] = {
                "prefix": prefix,
                "parameters": re.sub(_STRUCT, written_out, parameters).split(", "),
                "attributes": re.findall(_LAUNCH_ATTRIBUTE, groups[group]),
                "metadata": [(k, nodes[n]) for k, n in re.findall(r"!(kernel_\w+) (!\d+)", rest)],
                **{kind: nodes[n] for kind, n in re.findall(r"!(?!dbg|kernel_)(\w+) (!\d+)", rest)},
            }
    return found


def stripped(ir):
    """The module without its kernels' metadata."""
    kinds = r"kernel_arg_\w+|reqd_work_group_size|work_group_size_hint|vec_type_hint|intel_reqd\w+"
    return re.sub(rf" !({kinds}) !\d+", "", ir)
