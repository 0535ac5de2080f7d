"""Compiled modules, made by real compilers, for the readers to read."""

import subprocess

from support import tool

_FORMS = {
    "ll": ("--target=spir64", "-S", "-emit-llvm"),
    "bc": ("--target=spir64", "-c", "-emit-llvm"),
    "spv": ("--target=spirv64", "-c"),
}
KEEP_TYPE_NAMES = "--preserve-ocl-kernel-arg-type-metadata-through-string"


def compiled(source, output, options=(), clang=22):
    """Compile to the form that the output's suffix names. None if the compiler refuses."""
    command = [
        *(tool(f"clang-{clang}"), *_FORMS[output.suffix[1:]], "-O0", "-w", "-cl-kernel-arg-info"),
        *("-D__OPENCL_VERSION__=300", "-Wno-error=incompatible-pointer-types"),
        *("-fno-crash-diagnostics", *options, source, "-o", output),
    ]
    return None if subprocess.run(command, capture_output=True).returncode else output


def translated(source, output, options=(), flags=()):
    """SPIR-V by way of Clang 15 and llvm-spirv. None if either refuses."""
    bitcode = compiled(source, output.with_suffix(".15.bc"), options, clang=15)
    command = [tool("llvm-spirv-15"), *flags, bitcode, "-o", output]
    return (
        output if bitcode and not subprocess.run(command, capture_output=True).returncode else None
    )


def six_facts(program):
    return {
        kernel.name: [
            (a.name, a.address_space, a.access, a.type_name, a.base_type, a.type_qualifiers)
            for a in kernel.arguments
        ]
        for kernel in program.kernels
    }


def contradictions(source, module, sizes_known=True):
    """What a module says that its source does not. Saying nothing is no contradiction."""
    found = []

    def check(place, expected, actual, fields):
        for field in fields:
            if getattr(actual, field) not in (None, getattr(expected, field)):
                found.append((place, field, getattr(expected, field), getattr(actual, field)))

    assert {k.name for k in module.kernels} == {k.name for k in source.kernels}
    for kernel in source.kernels:
        other = module[kernel.name]
        check(kernel.name, kernel.attributes, other.attributes, vars(kernel.attributes))
        for expected, actual in zip(kernel.arguments, other.arguments, strict=True):
            place = f"{kernel.name}({expected.name})"
            check(place, expected, actual, vars(expected).keys() - {"type", "location", "codegen"})
            assert not sizes_known or (actual.size is None) == (expected.size is None), place
            expected, actual = expected.type, actual.type
            while expected and actual and "other" not in (expected.kind, actual.kind):
                if expected.kind == "enum" and actual.kind == "integer":
                    expected = expected.element
                check(
                    place, expected, actual, ("kind", "size", "signed", "length", "address_space")
                )
                expected, actual = expected.element, actual.element
    return found
