"""A plan as a typed module for pyopencl."""

import keyword
import re
from collections.abc import Iterator
from symtable import SymbolTable, symtable
from types import ModuleType

from kargs.bindings.forms import dimensions
from kargs.bindings.names import Language, one_of, quoted
from kargs.bindings.plan import Enum, Layout, Parameter, Plan, Setter
from kargs.bindings.printing import bracketed, indented, opening, signature, support
from kargs.errors import UsageError
from kargs.model import Argument, Type


def _globals_of(table: SymbolTable) -> Iterator[str]:
    yield from (each.get_name() for each in table.get_symbols() if each.is_global())
    for inner in table.get_children():
        yield from _globals_of(inner)


def _runtime(*names: str) -> str:
    """Files of runtime/, each without its docstring and its imports."""
    texts = (support(f"runtime/{name}.py") for name in names)
    return "\n\n\n".join(re.split(_IMPORT, text)[-1].strip() for text in texts)


_IMPORT = r"(?m)^(?:from \S+ )?import (?:\([^)]*\)|.*)"
_IMPORTS = """\
from __future__ import annotations

import functools as _functools
import numbers as _numbers
import re as _re
import struct as _struct
import threading as _threading
import typing as _t
from contextlib import suppress as _suppress

import numpy as np
import pyopencl as cl
from pyopencl import cltypes
from pyopencl.array import Array as _Array"""
_DTYPES = _runtime("dtypes")
_CHECKS = _runtime("values", "arguments", "comparison", "launching")
# A record may hide any builtin that the module does not use.
_USED = " ".join(_globals_of(symtable(f"{_IMPORTS}\n{_DTYPES}\n{_CHECKS}", "runtime", "exec")))
_KEYWORDS = " ".join(keyword.kwlist)
_LAUNCH = "self queue global_size local_size global_offset wait_for g_times_l allow_empty_ndrange"
LANGUAGE = Language(
    one_of(f"{_KEYWORDS} {_USED} Kernels _SIGNATURES"),
    None,
    one_of(f"{_KEYWORDS} {_LAUNCH} cl _thread"),
    unicode=True,
    kernels_are_methods=True,
)

_USAGE = """\
Each struct, union and enum is a NumPy dtype with the device's layout. Kernels launch as in
pyopencl, from any thread, with arguments in order or by name, and return the event:

    kernels = Kernels(pyopencl.Program(context, source).build())
    event = kernels.NAME(queue, global_size, local_size, ARGUMENTS..., wait_for=None)

    global, constant  a pyopencl Array or SVM array of the right dtype; a Buffer; None
    local             pyopencl.LocalMemory(bytes)
    scalar, enum      a Python or NumPy number, which is converted; no float for an integer
    vector            a tuple of its lanes, or a pyopencl.cltypes value
    cfloat_t          a complex or real number, as does cdouble_t
    struct, union     a dict or tuple of its fields, or one element of its dtype
    image, sampler    the pyopencl object

A local_size of None becomes the kernel's required work-group size, if it has one. A wrong
argument raises TypeError or ValueError, and nothing is launched."""
_HANDLES = {"sampler": "cl.Sampler", "pipe": "cl.Pipe", "queue": "cl.CommandQueue"}
_ANNOTATIONS = {
    "buffer": "_Memory", "local": "cl.LocalMemory", "image": "cl.Image", **_HANDLES,
    "float": "_Real", "vector": "_Vector", "struct": "_Record", "union": "_Record",
}  # fmt: skip


def render(plan: Plan) -> str:
    parts = [f'"""{opening(plan, _USAGE, "")}\n"""\n\n{_IMPORTS}\n\n{_DTYPES}']
    records = [*(_enum(plan, e) for e in plan.enums), *(_record(plan, e) for e in plan.layouts)]
    parts += ["\n\n".join(records)] if records else []
    start = (
        '"""The kernels of a built program."""\n\n'
        "def __init__(self, program: cl.Program) -> None:\n"
        "    self._thread = _PerThread(program, _SIGNATURES)"
    )
    complex_names = {layout.name for layout in plan.layouts if _complex_dtype(layout)}
    complex_keys = {key for key, name in plan.names.items() if name in complex_names}
    methods = [_method(setter, complex_keys) for setter in plan.setters]
    parts.append("class Kernels:\n" + indented("\n\n".join([start, *methods])))
    parts.append("# The rest checks launches, and is the same in all modules that kargs generates.")
    parts.append(_CHECKS)
    signatures = [_signature(plan, setter) for setter in plan.setters]
    parts.append(bracketed("_SIGNATURES: dict[str, _Signature] = {", signatures, "}"))
    return "\n\n\n".join(parts) + "\n"


def load(text: str) -> ModuleType:
    """Rendered bindings, as a module."""
    module = ModuleType("kargs_bindings")
    try:
        exec(compile(text, "<kargs bindings>", "exec"), vars(module))
    except ModuleNotFoundError as error:
        raise UsageError(f"bind needs {error.name}: pip install 'kargs[driver]'") from None
    return module


def _dtype(plan: Plan, form: Type | None) -> str:
    if form is None:
        return "None"
    form, lengths = dimensions(form)
    if form.record:
        text = plan.names[form.record]
    elif form.kind == "vector":
        is_half = str(form.element) == "half"
        text = f"_half_vector({form.length})" if is_half else f"cltypes.{form.name}"
    elif form.kind == "bool":
        text = "np.bool_"
    else:
        kind = "float" if form.kind == "float" else "int" if form.signed else "uint"
        text = f"np.{kind}{(form.size or 0) * 8}"
    return f"({text}, {tuple(lengths)})" if lengths else text


def _with_aliases(record: Enum | Layout, dtype: str) -> list[str]:
    return [f"{record.name} = {dtype}", *(f"{alias} = {record.name}" for alias in record.aliases)]


def _enum(plan: Plan, enum: Enum) -> str:
    lines = _with_aliases(enum, f"np.dtype({_dtype(plan, enum.integer)})")
    return "\n".join([*lines, *(f"{name} = {value}" for name, value in enum.enumerators)])


def _complex_dtype(layout: Layout) -> str | None:
    """For the `cfloat_t` and `cdouble_t` of pyopencl-complex.h, under whatever name they have."""
    fields = {member.name: (member.offset, str(form)) for member, form in layout.fields()}
    half = layout.size // 2
    real, imag = ((offset, {4: "float", 8: "double"}.get(half)) for offset in (0, half))
    is_complex = fields == {"x": real, "y": imag, "real": real, "imag": imag}
    return f"np.dtype(np.complex{layout.size * 8})" if is_complex else None


def _record(plan: Plan, layout: Layout) -> str:
    if dtype := _complex_dtype(layout):
        return "\n".join(_with_aliases(layout, dtype))
    lines = [f"{layout.size},"]
    for member, form in layout.fields():
        note = f"  # {member.note}" if member.note else ""
        lines.append(f"({_string(member.name)}, {member.offset}, {_dtype(plan, form)}),{note}")
    return "\n".join(_with_aliases(layout, "_record(\n" + indented("\n".join(lines)) + "\n)"))


def _method(setter: Setter, complex_keys: set[str]) -> str:
    parameters = [
        "self, queue: cl.CommandQueue, global_size: _Size, local_size: _Size | None",
        *(f"{each.name}: {_annotation(each, complex_keys)}" for each in setter.parameters),
        "*, global_offset: _Size | None = None, wait_for: _Events = None",
        "g_times_l: bool = False, allow_empty_ndrange: bool = False",
    ]
    names = [each.name for each in setter.parameters]
    passed = [
        "queue, global_size, local_size",
        bracketed("(", names, ",)" if len(names) == 1 else ")", 13),
        "global_offset, wait_for, g_times_l, allow_empty_ndrange",
    ]
    body = '"""' + "\n".join(signature(setter, 14)) + '"""\n'
    body += bracketed(f'return self._thread.launchers["{setter.name}"](', passed, ")", 8)
    return bracketed(f"def {setter.name}(", parameters, ") -> cl.Event:") + "\n" + indented(body)


def _annotation(parameter: Parameter, complex_keys: set[str]) -> str:
    kind, form = str(parameter.argument.kind), parameter.form
    if kind == "value" and form and form.record in complex_keys:
        return "_Complex"
    return _ANNOTATIONS.get(form.kind if form and kind == "value" else kind, "_Integer")


def _signature(plan: Plan, setter: Setter) -> str:
    arguments = [_argument(plan, each) for each in setter.parameters]
    items = [_string(setter.kernel.name), bracketed("[", arguments, "]", 9)]
    items.append(bracketed("[", [_type_names(each.argument) for each in setter.parameters], "]", 9))
    if size := setter.kernel.attributes.reqd_work_group_size:
        items.append(f"local_size={size}")
    if plan.address_bits:
        items.append(f"address_bits={plan.address_bits}")
    return bracketed(f'"{setter.name}": _Signature(', items, ")", 5)


def _type_names(argument: Argument) -> str:
    """What a driver may call its type."""
    spellings = [argument.type_name, argument.base_type, argument.type and str(argument.type)]
    untagged = (re.sub(r"^(struct|union|enum) ", "", each) for each in spellings if each)
    plain = [f'"{name}"' for name in untagged if re.fullmatch(r"\w+\*?", name, re.ASCII)]
    return f"[{', '.join(dict.fromkeys(plain))}]"


def _argument(plan: Plan, parameter: Parameter) -> str:
    argument, name = parameter.argument, _string(parameter.label)
    if argument.kind in _HANDLES:
        return f"_handle({name}, {_HANDLES[argument.kind]})"
    if argument.kind == "image":
        shape = re.match(r"image\dd(_array|_buffer)?", str(argument.type))
        facts = [shape and shape[0].upper(), argument.access]
        return f"_image({name}, {', '.join(_string(fact) if fact else 'None' for fact in facts)})"
    const = argument.kind == "buffer" and "const" in (argument.type_qualifiers or ())
    return f"_{argument.kind}({name}, {_dtype(plan, parameter.form)}{', const=True' * const})"


def _string(text: str) -> str:
    return quoted(text, lambda c: c if c.isalnum() else f"\\U{ord(c):08x}")
