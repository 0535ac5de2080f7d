"""Clang 22 as the reference: its IR, and the kernels in any IR as records to compare."""

import re
import subprocess

from support import tool

SPACES = ["private", "global", "constant", "local", "generic", "global_device", "global_host"]


def compile_ir(path, options=(), target="spir64"):
    """Clang's IR for a file, or None if it does not compile."""
    command = [
        *(tool("clang-22"), f"--target={target}", "-D__OPENCL_VERSION__=300"),
        *("-Wno-error=incompatible-pointer-types", "-cl-kernel-arg-info"),
        *("-fno-discard-value-names", "-O0", "-S", "-emit-llvm", "-o", "-"),
        *("-Xclang", "-disable-llvm-passes", *options, str(path)),
    ]
    done = subprocess.run(command, capture_output=True, text=True, errors="surrogateescape")
    return None if done.returncode else done.stdout


def kernels(ir):
    """Each kernel's parameter list and attachments, with nodes and structs written out."""
    nodes = dict(re.findall(r"^(!\d+) = !\{(.*)\}$", ir, re.M))
    structs = dict(re.findall(r'^(%(?:"[^"]*"|\S+)) = type (.*)$', ir, re.M))

    def expanded(text):
        # Clang's suffixes on a name depend on the structs that bodies use.
        return re.sub(
            r'%"?(?:struct|union|class)\.(?:(?<=%"struct\.)[^"]*"|(?<=%"union\.)[^"]*"|[\w.]+)',
            lambda name: re.sub(r'(\.\d+)?"?$', "", name[0]) + expanded(structs[name[0]]),
            text,
        )

    found = {}
    for name, parameters, rest in re.findall(
        r"^define .*spir_kernel void @([^(]+)\((.*)\) #\d+(.*) \{$", ir, re.M
    ):
        attached = {kind: nodes[node] for kind, node in re.findall(r"!(\w+) (!\d+)", rest)}
        found[name] = {"parameters": expanded(parameters), **attached}
    return found


def header(ir):
    nodes = dict(re.findall(r"^(!\d+) = !\{(.*)\}$", ir, re.M))
    versions = {
        name: nodes[node] for name, node in re.findall(r"^!(opencl.*version) = !\{(.*)\}", ir, re.M)
    }
    return re.findall(r"^target .*", ir, re.M), versions


def facts(kernel):
    """From one of `kernels`, what the manifest should say."""

    def strings(kind):
        texts = re.findall(r'!"([^"]*)"', kernel[f"kernel_arg_{kind}"])
        return [re.sub(rb"\\(..)", _byte, text.encode()).decode() for text in texts]

    spaces = [SPACES[number] for number in _numbers(kernel["kernel_arg_addr_space"])]
    qualifiers = [words.split() for words in strings("type_qual")]
    columns = strings("name"), spaces, strings("access_qual"), strings("type"), strings("base_type")
    attributes = {
        name: _numbers(kernel[name])
        for name in ("reqd_work_group_size", "work_group_size_hint")
        if name in kernel
    }
    return [list(row) for row in zip(*columns, qualifiers, strict=True)], attributes


def manifest_facts(kernel):
    keys = "name", "address_space", "access", "type_name", "base_type", "type_qualifiers"
    attributes = {name: value for name, value in kernel["attributes"].items() if "work_" in name}
    return [[argument[key] for key in keys] for argument in kernel["arguments"]], attributes


def _numbers(node):
    return [int(number) for number in re.findall(r"i32 (\d+)", node)]


def _byte(escape):
    return bytes.fromhex(escape[1].decode())
