"""Kernels from a module as LLVM prints it: llvmlite gives no other way to reach metadata."""

import re
from collections.abc import Callable
from typing import Any, get_args

from kargs import type_names
from kargs.errors import KargsError
from kargs.frozen import replace
from kargs.model import (
    ADDRESS_SIZED,
    ADDRESS_SPACES,
    SCALARS,
    Access,
    Argument,
    ArgumentKind,
    Attributes,
    Build,
    Kernel,
    Program,
    Type,
    TypeQualifier,
)
from kargs.readers import is_block_kernel

SizeOf = Callable[[str], int | None]
"""The size of the LLVM struct of a name."""

_NAME = r'"[^"\n]+"|[-\w$.]+'
_DEFINE = re.compile(rf"^define ([^@\n]*)@({_NAME})\((.*)", re.MULTILINE)
_KERNEL_CONVENTION = re.compile(r"\b(spir|amdgpu|ptx)_kernel\b")
_NODE = re.compile(r"^!([-\w$.]+) = (?:distinct )?!\{(.*)\}$", re.MULTILINE)
_STRUCT = re.compile(rf"(?:^|\bby(?:val|ref)\()%({_NAME})")
_UNIFORM = re.compile(r'"uniform-work-group-size"(?:="(\w+)")?')
_LISTS = ("addr_space", "access_qual", "type", "base_type", "type_qual", "name")
_ACCESS: dict[str, Access] = {
    **dict.fromkeys(("0", "ro"), "read_only"),
    **dict.fromkeys(("1", "wo"), "write_only"),
    **dict.fromkeys(("2", "rw"), "read_write"),
}
_LANES = {"i8": "char", "i16": "short", "i32": "int", "i64": "long"}


def read_module(path: str, printed: str, size_of: SizeOf, written: str = "") -> Program:
    """`written` is the text before LLVM made its typed pointers opaque, if there was one."""
    module = _Module(printed, size_of)
    typed = {name: rest for _, name, rest in _DEFINE.findall(written)}
    kernels = []
    for head, token, rest in _DEFINE.findall(printed):
        if _KERNEL_CONVENTION.search(head) and not is_block_kernel(name := _unquoted(token)):
            try:
                kernels.append(module.kernel(name, rest, typed.get(token, "")))
            except KargsError as error:
                raise KargsError(f"kernel '{name}': {error}") from None
    if not kernels and not module.build.language:
        raise KargsError("not an OpenCL module: it has no kernel and no !opencl.ocl.version")
    return Program(path, tuple(kernels), {}, build=module.build)


class _Module:
    def __init__(self, printed: str, size_of: SizeOf) -> None:
        self._nodes, self._size_of = dict(_NODE.findall(printed)), size_of
        self._groups = dict(re.findall(r"^attributes #(\d+) = (.*)", printed, re.MULTILINE))
        target = dict(re.findall(r'^target (\w+) = "(.+)"$', printed, re.MULTILINE))
        bits = None
        if layout := target.get("datalayout"):
            stated = re.search(r"(?:^|-)p0?:([0-9]{1,3}):", layout)
            bits = int(stated[1]) if stated else 64
        self.build = Build(target.get("triple"), bits, self._language())

    def kernel(self, name: str, rest: str, typed: str) -> Kernel:
        """`rest` is its `define` line from the first parameter on."""
        bare = re.sub(r'"[^"]*"', lambda quoted: "_" * len(quoted[0]), rest)
        end = _closing_parenthesis(bare)
        parameters = type_names.split_list(rest[:end])
        attached = dict(re.findall(r" !([\w.]+) !(\d+)", bare[end:]))

        def column(suffix: str) -> list[Any]:
            kind, read = f"kernel_arg_{suffix}", _integer if suffix == "addr_space" else _string
            found = self._values(attached, kind, read, len(parameters))
            if found is None and suffix in ("addr_space", "base_type") and parameters:
                # With opaque pointers, an image and a buffer can have one parameter type.
                raise KargsError(f"it has no !{kind}, which says what its arguments are")
            return found or [None] * len(parameters)

        # Before Clang 17, only the name of the struct pointed to shows the access.
        accesses = re.findall(r"%opencl\.\w+_(ro|wo|rw)_t\b", typed)
        arguments = []
        for parameter, *facts in zip(parameters, *map(column, _LISTS), strict=True):
            argument = self._argument(parameter, *facts)
            if argument.kind in ("image", "pipe"):
                proof = accesses.pop(0) if accesses else None
                argument = replace(argument, access=_real_access(argument, parameter, proof))
            arguments.append(argument)
        group = re.search(r" #(\d+)", bare[end:])
        uniform = _UNIFORM.search(self._groups.get(group[1], "")) if group else None
        return Kernel(
            name,
            tuple(arguments),
            self._attributes(attached),
            uniform_work_groups=uniform[1] != "false" if uniform else None,
        )

    def _argument(
        self,
        parameter: str,
        space_number: int,
        access: Any,
        type_name: str | None,
        base_type: str,
        words: str | None,
        name: str | None,
    ) -> Argument:
        qualifiers: Any = None if words is None else tuple(words.split())
        if space_number >= len(ADDRESS_SPACES):
            raise KargsError(f"unknown address space {space_number}")
        if access not in (None, *get_args(Access)):
            raise KargsError(f"unknown access qualifier '{access}'")
        if not set(qualifiers or ()) <= set(get_args(TypeQualifier)):
            raise KargsError(f"unknown type qualifier in '{words}'")

        space = ADDRESS_SPACES[space_number]
        if reference := type_names.is_reference(base_type):  # Clang's metadata calls it private
            space = type_names.space_referred_to(base_type)
        kind: ArgumentKind = "value"
        if "pipe" in (qualifiers or ()) or parameter.startswith('target("spirv.Pipe"'):
            kind = "pipe"
        elif reference or base_type.endswith("*"):
            kind = "local" if space == "local" else "buffer"

        sized = type_name if (type_name or "").removesuffix("*") in ADDRESS_SIZED else None
        described = type_names.argument_type(
            sized or base_type, kind, space, self.build.address_bits
        )
        if kind == "value" and described and described.kind in ("image", "sampler", "queue"):
            kind = described.kind
        elif kind == "value" and not (described and described.size):
            described = self._by_value(parameter, described or Type("other"))
        size = described.size if described and kind == "value" else None
        return Argument(
            name, kind, space, access, type_name, base_type, qualifiers, size, described
        )

    def _by_value(self, parameter: str, named: Type) -> Type:
        """A record, of which the parameter's type tells the size and perhaps the kind."""
        if found := _STRUCT.search(parameter):
            struct = _unquoted(found[1])
            align = re.search(r" align ([0-9]{1,10})\b", parameter)
            return replace(
                named,
                kind="union" if struct.startswith("union.") else "struct",
                size=self._size_of(struct),
                align=int(align[1]) if align else None,
            )
        lane = SCALARS.get(_LANES.get(parameter.partition(" ")[0], ""))
        if lane and (named.kind == "enum" or (self.build.target or "").startswith("spir")):
            integer = replace(lane, name=None, signed=None)
            return Type("enum", named.name, lane.size, lane.align, element=integer)
        # AMDGPU passes a small struct as an integer too, so the kind stays unknown.
        return replace(named, size=lane.size if lane else None)

    def _attributes(self, attached: dict[str, str]) -> Attributes:
        required, hint = (
            self._values(attached, kind, _integer, 3)
            for kind in ("reqd_work_group_size", "work_group_size_hint")
        )
        vector = self._values(attached, "vec_type_hint", str, 2)
        sub_group = self._values(attached, "intel_reqd_sub_group_size", _integer, 1)
        return Attributes(
            (required[0], required[1], required[2]) if required else None,
            (hint[0], hint[1], hint[2]) if hint else None,
            _vector_hint(*vector) if vector else None,
            sub_group[0] if sub_group else None,
        )

    def _language(self) -> str | None:
        for kind, prefix in (("opencl.cxx.version", "CLC++"), ("opencl.ocl.version", "CL")):
            listed = set(type_names.split_list(self._nodes.get(kind, "")))
            if len(listed) == 1:  # linking may leave several
                major, minor = self._values({kind: listed.pop()[1:]}, kind, _integer, 2) or (0, 0)
                return f"{prefix}{major}" if major > 2000 else f"{prefix}{major}.{minor}"
        return None

    def _values(
        self, attached: dict[str, str], kind: str, read: Callable[[str], Any], count: int
    ) -> list[Any] | None:
        if kind not in attached:
            return None
        values = [read(each) for each in type_names.split_list(self._nodes.get(attached[kind], ""))]
        if len(values) != count or None in values:
            raise KargsError(f"!{kind} is malformed: it should list {count} of its values")
        return values


def _real_access(argument: Argument, parameter: str, proof: str | None) -> Access | None:
    """Clang's metadata says read_only of any typedef of a typedef. The parameter's type knows."""
    if found := re.match(r'target\("spirv\.(?:Image|Pipe)"[^)]*, ([012])\)', parameter):
        proof = found[1]
    if proof:
        return _ACCESS[proof]
    renamed = argument.kind == "image" and argument.type_name != argument.base_type
    return None if renamed and argument.access == "read_only" else argument.access


def _vector_hint(example: str, signed: str) -> str | None:
    found = re.match(r"(?:<(\d+) x )?(i8|i16|i32|i64|half|float|double)\b", example)
    if not found:
        return None
    unsigned = "u" if found[2] in _LANES and not _integer(signed) else ""
    return f"{unsigned}{_LANES.get(found[2], found[2])}{found[1] or ''}"


def _closing_parenthesis(text: str) -> int:
    depth = 1
    for mark in re.finditer(r"[()]", text):
        depth += 1 if mark[0] == "(" else -1
        if not depth:
            return mark.start()
    raise KargsError("its parameter list does not end")


def _integer(operand: str) -> int | None:
    """LLVM prints every integer as signed."""
    found = re.fullmatch(r"i(32|64) (-?[0-9]{1,20})", operand)
    return int(found[2]) % (1 << int(found[1])) if found else None


def _string(operand: str) -> str | None:
    return _unquoted(operand[1:]) if re.fullmatch(r'!"[^"]*"', operand) else None


def _unquoted(token: str) -> str:
    text = token.strip('"')
    if "\\" not in text:
        return text
    data = re.sub(
        rb"\\([0-9A-Fa-f]{2}|\\)",
        lambda escape: b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)]),
        text.encode(),
    )
    return data.decode(errors="surrogateescape")
