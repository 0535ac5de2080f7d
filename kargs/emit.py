"""Programs as an LLVM module: each kernel's signature and metadata, as Clang writes them."""

from collections.abc import Iterable, Iterator, Sequence

from kargs import __version__
from kargs.errors import BuildError, KargsError
from kargs.inputs.options import LANGUAGES
from kargs.ir.lowering import Lowering
from kargs.ir.syntax import EmptyKernel, Module, Operand, Poison
from kargs.model import ADDRESS_SPACES, Build, Kernel, Program, built_in_type

_NOTICE = f"kargs {__version__}: signatures only, bodies are not compiled"
_COMMON_LAYOUT = (
    "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
)
_DATA_LAYOUTS = {"spir": f"e-p:32:32-{_COMMON_LAYOUT}", "spir64": f"e-{_COMMON_LAYOUT}"}
_CXX_VERSIONS = {"CLC++1.0": (1, 0), "CLC++2021": (2021, 0)}


def emit_ir(programs: Program | Iterable[Program], arg_names: bool = True) -> str:
    """One module for all the programs. Raises `KargsError` if they cannot share one."""
    programs = [programs] if isinstance(programs, Program) else list(programs)
    if errors := [found for each in programs if each.failed for found in each.errors]:
        raise BuildError(errors)
    module = _module(programs)
    defined_in: dict[str, str] = {}
    kinds: dict[str, int] = {}  # LLVM prints attachments in the order it first met their kinds
    for program in programs:
        lowering, attributes = Lowering(module, program), _attributes(program.build)
        for kernel in program.kernels:
            if kernel.name in defined_in:
                raise KargsError(
                    f"kernel '{kernel.name}' is in both {defined_in[kernel.name]} and "
                    f"{program.path}; for a module each, write to a folder with -o FOLDER/"
                )
            defined_in[kernel.name] = program.path
            try:
                parameters = [(*lowering.parameter(a), a.name or "") for a in kernel.arguments]
                metadata = dict(_metadata(kernel, lowering, arg_names))
            except RecursionError:
                raise KargsError(f"{program.path}: its records are nested too deeply") from None
            except KargsError as error:
                raise KargsError(f"{program.path}: kernel '{kernel.name}': {error}") from None
            function = EmptyKernel(module, kernel.name, parameters, attributes)
            for kind in sorted(metadata, key=lambda kind: kinds.setdefault(kind, len(kinds))):
                function.attach(kind, metadata[kind])
    return str(module)


def bitcode(text: str) -> bytes:
    from llvmlite import binding  # loads all of LLVM

    module = binding.parse_assembly(text, binding.create_context())
    module.verify()
    return bytes(module.as_bitcode())


def _module(programs: Sequence[Program]) -> Module:
    targets = sorted({program.build.target or "unknown" for program in programs})
    if len(targets) != 1 or targets[0].partition("-")[0] not in _DATA_LAYOUTS:
        raise KargsError(
            f"IR is written for one of spir and spir64, not for {' and '.join(targets)}"
        )
    module = Module(programs[0].path, _NOTICE)
    module.triple, module.data_layout = targets[0], _DATA_LAYOUTS[targets[0].partition("-")[0]]
    for language in dict.fromkeys(filter(None, (program.build.language for program in programs))):
        if language not in LANGUAGES:
            raise KargsError(f"the input's language, {language}, is not known")
        opencl = divmod(LANGUAGES[language] // 10, 10)
        module.add_named_metadata("opencl.ocl.version", module.node(opencl))
        if cxx := _CXX_VERSIONS.get(language):
            module.add_named_metadata("opencl.cxx.version", module.node(cxx))
        spir = opencl if opencl >= (2, 0) else (1, 2)
        module.add_named_metadata("opencl.spir.version", module.node(spir))
    module.add_named_metadata("llvm.ident", module.node([_NOTICE]))
    return module


def _attributes(build: Build) -> str:
    text = "convergent norecurse nounwind"
    if build.language is None:
        return text
    uniform = build.language.startswith("CL1") or "-cl-uniform-work-group-size" in (
        build.options or ()
    )
    return f'{text} "uniform-work-group-size"="{str(uniform).lower()}"'


def _metadata(
    kernel: Kernel, lowering: Lowering, arg_names: bool
) -> Iterator[tuple[str, Sequence[Operand]]]:
    arguments, attributes = kernel.arguments, kernel.attributes
    qualifiers = [a.type_qualifiers for a in arguments]
    lists: dict[str, list[Operand | None]] = {
        "addr_space": [
            a.address_space and ADDRESS_SPACES.index(a.address_space) for a in arguments
        ],
        "access_qual": [a.access for a in arguments],
        "type": [a.type_name for a in arguments],
        "base_type": [a.base_type for a in arguments],
        "type_qual": [None if words is None else " ".join(words) for words in qualifiers],
    }
    if arg_names:
        lists["name"] = [a.name for a in arguments]
    for suffix, values in lists.items():
        if None in values:
            cure = "; --no-arg-names leaves it out" if suffix == "name" else ""
            raise KargsError(f"the input does not record what !kernel_arg_{suffix} needs{cure}")
        yield f"kernel_arg_{suffix}", values

    if attributes.vec_type_hint:
        if (hint := built_in_type(attributes.vec_type_hint)) is None:
            raise KargsError(f"the LLVM type of '{attributes.vec_type_hint}' is not known")
        signed = (hint.element or hint).signed
        yield "vec_type_hint", [Poison(lowering.lower(hint).type, None), int(bool(signed))]
    if attributes.work_group_size_hint:
        yield "work_group_size_hint", attributes.work_group_size_hint
    if attributes.reqd_work_group_size:
        yield "reqd_work_group_size", attributes.reqd_work_group_size
    if attributes.intel_reqd_sub_group_size:
        yield "intel_reqd_sub_group_size", [attributes.intel_reqd_sub_group_size]
