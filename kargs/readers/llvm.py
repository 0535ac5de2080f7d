"""LLVM IR and bitcode of any version, to a `Program`. Runs only in a worker."""

from functools import cache
from typing import Any

from kargs.codegen import AMDGPU_ATTRIBUTES, KernelCodegen
from kargs.errors import KargsError
from kargs.frozen import fields_of, replace
from kargs.inputs.request import File
from kargs.llvm import native
from kargs.llvm.text import ARGUMENT_LISTS
from kargs.model import Argument, Attributes, Kernel, Program
from kargs.readers import llvm_metadata
from kargs.readers.llvm_metadata import Contradiction, Entries
from kargs.readers.llvm_module import Function, Module, integer
from kargs.readers.llvm_parameters import LANES, number_type, read_parameter
from kargs.rules import CONTRADICTORY_METADATA
from kargs.text import counted


def read_llvm(file: File) -> Program:
    return read_parsed(file.path, native.Module(file.data))


def read_parsed(path: str, parsed: native.Module) -> Program:
    """Metadata that cannot be right is left out, with a warning."""
    module = Module(parsed)
    reader, kernels, warnings = KernelReader(module), [], []
    for function in module.kernels():
        kernel, faults = reader.read(function)
        kernels.append(kernel)
        for fault in faults:
            message = f"kernel '{kernel.name}': {fault}"
            warnings.append(CONTRADICTORY_METADATA.finding(message, path, severity="warning"))
    if not (kernels or module.build.language or str(module.build.target).startswith("spir")):
        raise KargsError("not an OpenCL module: it has no kernel and no !opencl.ocl.version")
    return Program(path, tuple(kernels), {}, tuple(warnings), module.build)


class KernelReader:
    """Reads the kernels of one module. Its messages call the metadata `origin`."""

    def __init__(self, module: Module, origin: str = "the metadata") -> None:
        self._module, self._origin = module, origin
        self._argument = cache(self._read_argument)  # Kernels have many arguments in common.

    def read(self, function: Function) -> tuple[Kernel, list[str]]:
        """The kernel, and what is wrong with its metadata."""
        nodes = _Nodes(function)
        lists = [nodes.argument_list(suffix) for suffix in ARGUMENT_LISTS]
        written = function.written_parameters or [""] * len(function.parameters)
        arguments, faults = [], []
        for index, facts in enumerate(zip(function.parameters, written, *lists, strict=True)):
            argument, fault = self._argument(*facts)
            arguments.append(argument)
            if fault:
                name = f" '{argument.name}'" if argument.name else ""
                faults.append(f"argument {index}{name} {fault}")
        uniform = function.attributes.get("uniform-work-group-size")
        attributes = nodes.attributes()
        kernel = Kernel(
            function.name,
            tuple(arguments),
            attributes,
            uniform_work_groups=None if uniform is None else uniform != "false",
            codegen=self._codegen(function),
            unknown_attributes=tuple(
                name
                for name, value in fields_of(attributes).items()
                if value is None and name in function.metadata
            ),
        )
        return kernel, nodes.faults + faults

    def _codegen(self, function: Function) -> KernelCodegen | None:
        """On AMDGPU, an attribute that the module lacks is kept as turned off."""
        names = AMDGPU_ATTRIBUTES.values() if self._module.is_amdgpu else ()
        amdgpu = tuple((name, function.attributes.get(name, "")) for name in names)
        return KernelCodegen(function.is_weak, None, amdgpu) if amdgpu or function.is_weak else None

    def _read_argument(
        self, printed: str, written: str, *values: Any
    ) -> tuple[Argument, str | None]:
        parameter = read_parameter(printed, written, self._module)
        entries = Entries(**dict(zip(ARGUMENT_LISTS, values, strict=True)))
        try:
            return llvm_metadata.describe(entries, parameter, self._module), None
        except Contradiction as claim:
            fault = f"{claim} in {self._origin}, but its parameter is {parameter.type_text}"
            return replace(parameter.shown, name=entries.name), fault


class _Nodes:
    """The values in a kernel's metadata. Any that is malformed is None, and adds a fault."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self.faults: list[str] = []

    def argument_list(self, suffix: str) -> list[Any]:
        kind, count = f"kernel_arg_{suffix}", len(self._function.parameters)
        operands = self._function.metadata.get(kind)
        if operands is None:
            return [None] * count
        if len(operands) != count:
            lengths = counted(len(operands), "value"), counted(count, "parameter")
            self.faults.append(f"!{kind} lists {lengths[0]} for {lengths[1]}")
            return [None] * count
        values = [llvm_metadata.entry(suffix, operand) for operand in operands]
        if None in values:
            self.faults.append(f"!{kind} cannot hold {operands[values.index(None)]}")
        return values

    def attributes(self) -> Attributes:
        sub_group = self._numbers("intel_reqd_sub_group_size", 1)
        return Attributes(
            self._size("reqd_work_group_size"),
            self._size("work_group_size_hint"),
            _vector_hint(self._function.metadata.get("vec_type_hint", [])),
            sub_group[0] if sub_group else None,
        )

    def _size(self, kind: str) -> tuple[int, int, int] | None:
        """SYCL's front end leaves out the last dimensions where they are 1."""
        if numbers := self._numbers(kind, 3):
            x, y, z, *_ = *numbers, 1, 1
            return x, y, z
        return None

    def _numbers(self, kind: str, most: int) -> list[int] | None:
        operands = self._function.metadata.get(kind)
        if operands is None:
            return None
        numbers = [number for number in map(integer, operands) if number is not None]
        if not 0 < len(numbers) == len(operands) <= most:
            self.faults.append(f"!{kind} should list {counted(most, 'integer')}")
            return None
        return numbers


def _vector_hint(operands: list[str]) -> str | None:
    """The operands are a value of the type, and whether it is signed."""
    described = number_type(operands[0]) if len(operands) == 2 else None
    if described is None or described.name:
        return described.name if described else None
    lane = LANES[f"i{8 * ((described.element or described).size or 0)}"]
    return f"{'' if integer(operands[1]) else 'u'}{lane}{described.length or ''}"
