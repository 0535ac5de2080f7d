"""OpenCL SPIR-V, from Clang's own back end or from llvm-spirv."""

from typing import Any, get_args

from kargs import type_names
from kargs.errors import KargsError
from kargs.frozen import replace
from kargs.inputs.request import File
from kargs.model import (
    Argument,
    ArgumentKind,
    Attributes,
    Build,
    Kernel,
    Program,
    Type,
    TypeQualifier,
)
from kargs.readers import HANDLE_KINDS, is_block_kernel
from kargs.readers.spirv_module import Decoration, Module, Op, Parameter, string
from kargs.readers.spirv_types import UNKNOWN, describe_types
from kargs.text import counted

# The keys are Physical32 and Physical64, each with the OpenCL memory model.
_ADDRESS_BITS = {(1, 2): 32, (2, 2): 64}
_KERNEL_MODEL, _OPENCL_C, _BY_VALUE = 6, 3, 2
# LocalSize, LocalSizeHint, VecTypeHint, SubgroupSize, LocalSizeId and LocalSizeHintId.
_MODES = {
    17: "reqd_work_group_size", 18: "work_group_size_hint", 30: "vec_type_hint",
    35: "intel_reqd_sub_group_size", 38: "reqd_work_group_size", 39: "work_group_size_hint",
}  # fmt: skip
# The hints 0 to 3 are integers, whose sign is not recorded.
_HINTED_FLOATS = {4: "half", 5: "float", 6: "double"}


def read_spirv(file: File) -> Program:
    module = Module(file.data)
    models = module.all(Op.MemoryModel)
    bits = _ADDRESS_BITS.get((models[0][0], models[0][1])) if models else None
    if bits is None:
        raise KargsError("not OpenCL SPIR-V: it lacks OpenCL's memory model, as a shader does")
    reader = _Reader(module, bits)
    entries = {
        string(name): function
        for model, function, *name in module.all(Op.EntryPoint)
        if model == _KERNEL_MODEL
    }
    if "" in entries:
        raise KargsError("a kernel has no name")
    kernels = []
    for name, function in entries.items():
        try:
            if not is_block_kernel(name):
                kernels.append(reader.kernel(name, function))
        except KargsError as error:
            raise KargsError(f"kernel '{name}': {error}") from None
    versions = (each[1] for each in module.all(Op.Source) if each[0] == _OPENCL_C and each[1])
    language = next((f"CL{each // 100_000}.{each // 1000 % 100}" for each in versions), None)
    build = Build(f"spirv{bits}", bits, language, spirv_version=module.version)
    return Program(file.path, tuple(kernels), {}, build=build)


class _Reader:
    def __init__(self, module: Module, address_bits: int) -> None:
        self._module, self._address_bits = module, address_bits
        self._types = describe_types(module, address_bits)
        self._modes: dict[int, list[tuple[str, list[int | None]]]] = {}
        for op in (Op.ExecutionMode, Op.ExecutionModeId):
            for function, mode, *operands in module.all(op):
                values: list[int | None] = list(operands)
                if op == Op.ExecutionModeId:
                    values = [module.constants.get(constant) for constant in operands]
                if mode in _MODES:
                    self._modes.setdefault(function, []).append((_MODES[mode], values))
        # llvm-spirv can keep two of Clang's lists, as in "kernel_arg_type.saxpy.float*,float,".
        strings = (string(each[1:]).split(".", 2) for each in module.all(Op.String))
        self._lists = {(each[0], each[1]): each[2] for each in strings if len(each) == 3}

    def kernel(self, name: str, function: int) -> Kernel:
        parameters = self._module.functions[function]

        def listed(kind: str) -> list[Any]:
            items = type_names.split_list(self._lists.get((kind, name), ""))[:-1]
            return items if len(items) == len(parameters) else [None] * len(parameters)

        rows = zip(
            parameters, listed("kernel_arg_type"), listed("kernel_arg_type_qual"), strict=True
        )
        arguments = tuple(self._argument(*row) for row in rows)
        modes = {mode: _attribute(mode, values) for mode, values in self._modes.get(function, ())}
        unknown = tuple(mode for mode, value in modes.items() if value is None)
        return Kernel(name, arguments, Attributes(**modes), unknown_attributes=unknown)

    def _argument(self, parameter: Parameter, type_name: str | None, words: str | None) -> Argument:
        described, access, pointee_id = self._types.get(parameter.type_id, UNKNOWN)
        kind: ArgumentKind = "value"
        space = described.address_space or "private"
        if [_BY_VALUE] in self._module.decorations(parameter.id, Decoration.FuncParamAttr):
            stated = self._module.decorations(parameter.id, Decoration.Alignment)
            align = stated[0][0] if stated and stated[0] and stated[0][0] else None
            described = replace(self._types.get(pointee_id or 0, UNKNOWN).type, align=align)
            space = "private"
        elif described.kind == "pointer":
            if space == "private":
                raise KargsError("an argument points to memory that a host cannot give")
            kind = "local" if space == "local" else "buffer"
        elif described.kind in HANDLE_KINDS:
            kind = described.kind
            space = "global" if kind in ("image", "pipe") else "private"

        qualifiers: Any = ("pipe",) if kind == "pipe" else ()
        if kind in ("buffer", "local"):  # A decoration may be only the optimiser's finding.
            known = get_args(TypeQualifier)
            qualifiers = None if words is None else tuple(w for w in known if w in words.split())
        # With typedefs resolved, each of these has only one spelling.
        certain = kind in ("image", "sampler", "queue") or described.name in ("float", "double")
        base_type = described.name if certain else None
        if type_name:
            named = type_names.argument_type(type_name, kind, space, self._address_bits)
            described = _with_name(described, named)
            base_type = base_type or type_names.base_type_of(type_name)
        name = string(self._module.names.get(parameter.id, ())) or None
        size = described.size if kind == "value" else None
        return Argument(
            name, kind, space, access, type_name, base_type, qualifiers, size, described
        )


def _with_name(described: Type, named: Type | None) -> Type:
    """Add what a type's name says, unless it may be a typedef of anything."""
    inner = named
    while inner and inner.element:
        inner = inner.element
    if named is None or inner is None or inner.kind == "other":
        return described
    if named.kind == "enum":
        return replace(described, kind="enum", name=named.name, element=described)
    return replace(described, name=named.name) if named.record else named


def _attribute(name: str, values: list[int | None]) -> Any:
    """The value of a field of `Attributes`, or None if the module does not fix it."""
    if len(values) != (3 if "work_group" in name else 1):
        raise KargsError(f"its {name} has {counted(len(values), 'operand')}")
    numbers = [value for value in values if value is not None]
    if len(numbers) < len(values):  # The host may set a specialisation constant to anything.
        return None
    if name != "vec_type_hint":
        return tuple(numbers) if len(numbers) == 3 else numbers[0]
    lanes, lane = divmod(numbers[0], 1 << 16)
    return f"{_HINTED_FLOATS[lane]}{lanes if lanes > 1 else ''}" if lane in _HINTED_FLOATS else None
