"""Programs as an LLVM module: each kernel's signature and metadata, as Clang writes them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import prod

from kargs import __version__, targets
from kargs.codegen import KernelCodegen
from kargs.errors import BuildError, KargsError
from kargs.inputs.options import LANGUAGES
from kargs.ir.metadata import Metadata, argument_lists, attribute_nodes
from kargs.ir.parameters import Parameters
from kargs.ir.syntax import Module
from kargs.llvm.text import quoted
from kargs.model import Build, Kernel, Program
from kargs.targets import Target

_NOTICE = f"kargs {__version__}: signatures only, bodies are not compiled"
_CXX_VERSIONS = {"CLC++1.0": (1, 0), "CLC++2021": (2021, 0)}
_NO_CODEGEN = KernelCodegen()


def emit_ir(programs: Program | Iterable[Program], arg_names: bool = True) -> str:
    """One module for all the programs. Raises `KargsError` if they cannot share one."""
    programs = [programs] if isinstance(programs, Program) else list(programs)
    _check_kernels(programs, "for a module each, write to a folder with -o FOLDER/")
    triple = _shared_triple(programs)
    target = targets.require(triple)
    module = Module(programs[0].path, _NOTICE)
    module.triple, module.data_layout = triple, target.data_layout
    _add_versions(module, programs, target)
    for program in programs:
        parameters = Parameters(module, program, target)
        for kernel in program.kernels:
            with _named_in_errors(program, kernel):
                module.add_empty_kernel(
                    _prefix(kernel, target),
                    kernel.name,
                    [parameters.lower(argument) for argument in kernel.arguments],
                    _attributes(kernel, program.build, target),
                    _metadata(kernel, arg_names),
                )
    return str(module)


def with_metadata(module: str, programs: Sequence[Program], arg_names: bool = True) -> str:
    """A module's text, with the programs' metadata on its functions of the same names."""
    from kargs.ir.attach import attach

    _check_kernels(programs, "give only the source that the module was made from")
    kernels = {}
    for program in programs:
        for kernel in program.kernels:
            with _named_in_errors(program, kernel):
                kernels[kernel.name] = _metadata(kernel, arg_names)
    return attach(module, kernels)


def bitcode(text: str) -> bytes:
    """This loads LLVM, so kargs calls it only in a worker."""
    from kargs.llvm import native

    return native.bitcode(text.encode(errors="surrogateescape"))


def _check_kernels(programs: Sequence[Program], cure: str) -> None:
    """Raise if a program's kernels are not known, or with `cure` if two have one name."""
    if errors := [found for each in programs if each.failed for found in each.errors]:
        raise BuildError(errors)
    defined_in: dict[str, str] = {}
    for program in programs:
        for kernel in program.kernels:
            if kernel.name in defined_in:
                paths = f"{defined_in[kernel.name]} and {program.title}"
                raise KargsError(f"kernel '{kernel.name}' is in both {paths}; {cure}")
            defined_in[kernel.name] = program.title


@contextmanager
def _named_in_errors(program: Program, kernel: Kernel) -> Iterator[None]:
    """Say in an error which kernel it is about."""
    try:
        yield
    except RecursionError:
        raise KargsError(f"{program.path}: its records are nested too deeply") from None
    except KargsError as error:
        raise KargsError(f"{program.path}: kernel '{kernel.name}': {error}") from None


def _shared_triple(programs: Sequence[Program]) -> str:
    builds = [program.build for program in programs]
    triples = sorted({build.triple or build.target or "an unknown target" for build in builds})
    if not triples:
        raise KargsError("there is no program to write")
    if any(targets.require(triple) != targets.require(triples[0]) for triple in triples):
        raise KargsError(f"a module has one target, but these have {' and '.join(triples)}")
    return triples[0]


def _add_versions(module: Module, programs: Sequence[Program], target: Target) -> None:
    for language in dict.fromkeys(filter(None, (program.build.language for program in programs))):
        if language not in LANGUAGES:
            raise KargsError(f"the input's language, {language}, is not known")
        opencl = divmod(LANGUAGES[language] // 10, 10)
        module.add_named_metadata("opencl.ocl.version", module.node(opencl))
        if cxx := _CXX_VERSIONS.get(language):
            module.add_named_metadata("opencl.cxx.version", module.node(cxx))
        if target.has_spir_version:
            module.add_named_metadata("opencl.spir.version", module.node(max(opencl, (1, 2))))
    module.add_named_metadata("llvm.ident", module.node([_NOTICE]))


def _prefix(kernel: Kernel, target: Target) -> str:
    """Its linkage, visibility and calling convention."""
    codegen, visibility = kernel.codegen or _NO_CODEGEN, target.visibility
    if codegen.visibility == "default":
        visibility = "" if visibility == "protected" else visibility
    elif codegen.visibility:  # AMD's loader must see every kernel, so none is hidden.
        visibility = "protected" if target.is_amdgpu else codegen.visibility
    return " ".join(filter(None, ["weak" * codegen.weak, visibility, target.calling_convention]))


def _attributes(kernel: Kernel, build: Build, target: Target) -> str:
    """The function attributes that bear on a launch. Clang's others are about the body."""
    values: dict[str, str] = {}
    if target.is_amdgpu:
        required = kernel.attributes.reqd_work_group_size
        sizes = f"{prod(required)},{prod(required)}" if required else "1,256"
        values["amdgpu-flat-work-group-size"] = sizes
        values.update((kernel.codegen or _NO_CODEGEN).amdgpu)
    if (uniform := _is_uniform(kernel, build)) is not None:
        values["uniform-work-group-size"] = str(uniform).lower()
    pairs = [f"{quoted(name)}={quoted(value)}" for name, value in sorted(values.items()) if value]
    return " ".join([target.function_attributes, *pairs])


def _is_uniform(kernel: Kernel, build: Build) -> bool | None:
    if build.options is None or build.language is None:
        return kernel.uniform_work_groups
    # Clang looks only at the version of OpenCL C, which it leaves at 0 for C++.
    allows_others = build.language in ("CL2.0", "CL3.0")
    return not allows_others or "-cl-uniform-work-group-size" in build.options


def _metadata(kernel: Kernel, arg_names: bool) -> Metadata:
    return argument_lists(kernel, arg_names) | attribute_nodes(kernel)
