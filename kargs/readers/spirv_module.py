"""The instructions of a SPIR-V module that describe its kernels, by the specification's names."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from kargs.errors import KargsError

Words = Sequence[int]
_HEADER_WORDS = 5


class Op(IntEnum):
    Source = 3
    Name = 5
    String = 7
    MemoryModel = 14
    EntryPoint = 15
    ExecutionMode = 16
    TypeInt = 21
    TypeFloat = 22
    TypeVector = 23
    TypeImage = 25
    TypeSampler = 26
    TypeArray = 28
    TypeStruct = 30
    TypePointer = 32
    TypeQueue = 37
    TypePipe = 38
    TypeForwardPointer = 39
    Constant = 43
    Function = 54
    FunctionParameter = 55
    FunctionEnd = 56
    FunctionCall = 57
    Variable = 59
    Decorate = 71
    DecorationGroup = 73
    GroupDecorate = 74
    ExecutionModeId = 331
    TypeUntypedPointerKHR = 4417
    UntypedVariableKHR = 4418


class Decoration(IntEnum):
    CPacked = 10
    FuncParamAttr = 38
    LinkageAttributes = 41
    Alignment = 44


# The fewest operands that each may have, where that is not 2.
_OPERANDS = {op.value: 2 for op in Op} | {
    Op.TypeSampler: 1, Op.TypeQueue: 1, Op.TypeStruct: 1, Op.GroupDecorate: 1, Op.FunctionEnd: 0,
    Op.EntryPoint: 3, Op.TypeVector: 3, Op.TypeArray: 3, Op.Constant: 3, Op.FunctionCall: 3,
    Op.TypeImage: 8, Op.DecorationGroup: 1,
}  # fmt: skip


class Parameter(NamedTuple):
    type_id: int
    id: int


class Module:
    """Raises `KargsError` if the data is not a whole module."""

    def __init__(self, data: bytes) -> None:
        self.types: list[tuple[int, Words]] = []
        """In order, which puts each after those that it is made of."""
        self.functions: dict[int, list[Parameter]] = {}
        self._found: dict[int, list[Words]] = defaultdict(list)
        parameters: list[Parameter] | None = None
        last = None
        words = _words(data)
        self.version = f"{words[1] >> 16 & 0xFF}.{words[1] >> 8 & 0xFF}"
        for op, operands in _instructions(words):
            last = op
            if op == Op.Function:
                parameters = self.functions[operands[1]] = []
            elif op == Op.FunctionParameter and parameters is not None:
                parameters.append(Parameter(operands[0], operands[1]))
            elif op == Op.FunctionEnd:
                parameters = None
            elif Op.TypeInt <= op <= Op.TypeForwardPointer or op == Op.TypeUntypedPointerKHR:
                self.types.append((op, operands))
            else:
                self._found[op].append(operands)

        self.names = {each[0]: each[1:] for each in self.all(Op.Name)}
        self.constants = {
            each[1]: sum(word << 32 * index for index, word in enumerate(each[2:4]))
            for each in self.all(Op.Constant)
        }
        self._decorations: dict[int, list[Words]] = defaultdict(list)
        for target, *decoration in self.all(Op.Decorate):
            self._decorations[target].append(decoration)
        self._groups: dict[int, set[int]] = defaultdict(set)
        for group, *targets in self.all(Op.GroupDecorate):
            for target in targets:
                self._groups[target].add(group)
        if parameters is not None or last in (None, Op.MemoryModel) or not self._is_whole():
            raise KargsError("the SPIR-V module is truncated: it ends before its functions do")

    def all(self, op: Op) -> list[Words]:
        return self._found[op]

    def decorations(self, target: int, kind: Decoration) -> list[Words]:
        """The operands of each decoration of that kind."""
        owners = [target, *self._groups.get(target, ())]
        found = (each for owner in owners for each in self._decorations.get(owner, ()))
        return [each[1:] for each in found if each[0] == kind]

    def _is_whole(self) -> bool:
        """A module does not record its length, so a cut shows only in what it no longer defines."""
        used = {each[1] for each in self.all(Op.EntryPoint)}
        used |= {each[2] for each in self.all(Op.FunctionCall)}
        decorated = self.all(Op.Decorate)
        linked = {each[0] for each in decorated if each[1] == Decoration.LinkageAttributes}
        linked |= {target for target, groups in self._groups.items() if groups & linked}
        linked -= {each[0] for each in self.all(Op.DecorationGroup)}
        linked -= {each[1] for each in self.all(Op.Variable)}
        linked -= {each[1] for each in self.all(Op.UntypedVariableKHR)}
        return used | linked <= self.functions.keys()


def string(words: Words) -> str:
    data = struct.pack(f"<{len(words)}I", *words)
    return data.partition(b"\0")[0].decode(errors="surrogateescape")


def _words(data: bytes) -> Words:
    order = {b"\x03\x02\x23\x07": "<", b"\x07\x23\x02\x03": ">"}.get(data[:4])
    if order is None:
        raise KargsError("not SPIR-V: it does not start with SPIR-V's magic number")
    if len(data) % 4:
        raise KargsError("the SPIR-V module is truncated: it ends inside a word")
    if len(data) < 4 * _HEADER_WORDS:
        raise KargsError("the SPIR-V module is truncated: it ends inside its header")
    return struct.unpack(f"{order}{len(data) // 4}I", data)


def _instructions(words: Words) -> Iterator[tuple[int, Words]]:
    """Those of `Op`, with their operands."""
    start, total = _HEADER_WORDS, len(words)
    while start < total:
        count, op = divmod(words[start], 1 << 16)
        if start + count > total:
            raise KargsError("the SPIR-V module is truncated: it ends inside an instruction")
        if count <= _OPERANDS.get(op, 0):
            raise KargsError(f"the SPIR-V instruction at byte {4 * start} is too short")
        if op in _OPERANDS:
            yield op, words[start + 1 : start + count]
        start += count
