"""Evaluating expressions on what is known before run time."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from math import inf
from typing import Any

from kargs.calls import GAP
from kargs.host import code, values
from kargs.host.code import Code
from kargs.host.heap import LONGEST_PLACE, Heap, joined
from kargs.host.state import State
from kargs.host.values import (
    ANY_INDEX,
    ANY_OBJECT,
    THROUGH_POINTER,
    UNKNOWN,
    Joined,
    Listed,
    Place,
    Pointer,
    Root,
    Stored,
    Value,
    union,
)

_PLACES = (code.Variable, code.Member, code.Element, code.Target)
_CONVERSION = re.compile(r"(%[-+ #0]*[\d.*]*[hlzjtL]*[a-zA-Z%])")
_OPTION_OR_FILE = re.compile(r"-D|#\s*define|\.\w*cl\b")
_MOST_PARTS = 64


class Evaluation(ABC):
    def __init__(self) -> None:
        self.state, self.heap = State(), Heap()
        self.module = 0
        """The number of the module whose code is running."""
        self.roots: dict[code.Key, Root] = {}
        """Each local variable's object, in the latest call of its function."""
        self.declared: list[Root] = []
        """Those of the scopes that are open."""
        self.printed: list[tuple[int, str]] = []
        """The build options and the names of kernels' files that each module puts together."""
        self.build_options: list[Value] = []
        self._statics: dict[tuple[code.Key, int], Root] = {}
        self.external_roots: list[Root] = []
        """Those of the variables that other files can name."""
        self._constants: dict[Place, Value] = {}
        self._text_lengths: dict[Place, float] = {}
        """For each place that was given a string, the length of the longest."""
        self.evaluators: dict[type, Callable[[Any], Value]] = {
            type(None): lambda _: UNKNOWN,
            code.Constant: lambda constant: (constant.value,),
            **dict.fromkeys(_PLACES, self._load),
            code.Address: self._address,
            code.Operation: self._operation,
            code.Assign: self._assign,
            code.Declare: self._declare,
            code.Aggregate: lambda listed: (Stored(self.temporary(listed)),),
            code.Allocate: self._allocate,
            code.Builtin: self._builtin,
        }

    def evaluate(self, expression: Code) -> Value:
        return self.evaluators[type(expression)](expression)

    @abstractmethod
    def construct(self, place: Place, call: code.Call) -> None: ...

    @abstractmethod
    def extra_arguments(self) -> Value:
        """Those of the running function, as `va_start` gives them."""

    def root(self, variable: code.Variable) -> Root:
        if variable.is_static:
            key = variable.key, self.module
            if key not in self._statics:
                self._statics[key] = Root(False, *key)
                self.external_roots += [self._statics[key]] * variable.is_external
            return self._statics[key]
        return self.roots.get(variable.key) or self.new_root(variable)

    def new_root(self, variable: code.Variable) -> Root:
        root = self.roots[variable.key] = Root(is_local=True)
        self.declared.append(root)
        return root

    def places(self, expression: Code) -> list[Place]:
        """Those that an expression may stand for."""
        if type(expression) is code.Variable:
            return [(self.root(expression),)]
        if type(expression) is code.Member:
            return [
                (*place, expression.field) if len(place) < LONGEST_PLACE else (ANY_OBJECT,)
                for place in self.places(expression.record)
            ]
        if type(expression) is code.Target:
            return self.targets(self.evaluate(expression.pointer))
        if type(expression) is code.Element:
            pointer = self.evaluate(expression.pointer)
            return _elements(pointer, _steps(self.evaluate(expression.index)))
        if type(expression) is code.Branch:  # As in `auto &chosen = test ? one : other`.
            either = (code.Address(each) for each in (expression.if_true, expression.if_false))
            return self.targets(self.evaluate(code.Branch(expression.condition, *either)))
        return [self.temporary(expression)]

    def targets(self, pointer: Value) -> list[Place]:
        found: list[Place] = []
        for atom in pointer:
            if type(atom) is Pointer:
                found.append((*atom.place, 0) if atom.is_array else atom.place)
            elif type(atom) is Stored:
                found.append((*atom.place, THROUGH_POINTER))
            elif atom != 0:
                found.append((ANY_OBJECT,))
        return found or [(ANY_OBJECT,)]

    def temporary(self, expression: Code) -> Place:
        root = Root(is_local=True)
        self.declared.append(root)
        self.initialize((root,), expression)
        return (root,)

    def initialize(self, place: Place, expression: Code) -> Value:
        """Lists and constructors work on the place itself, so its parts stay known."""
        if type(expression) is code.Aggregate:
            for step, part in expression.parts:
                self.initialize((*place, step), part)
        elif type(expression) is code.Call and expression.constructs:
            self.construct(place, expression)
        else:
            value = self.evaluate(expression)
            self.write([place], value)
            return value
        return (Stored(place),)

    def read(self, place: Place) -> Value:
        value = self.state.read(place)
        if value is not None:
            return value
        return self._constants.get(place) or (Stored(place),)

    def write(self, places: Sequence[Place], value: Value) -> None:
        for place in places:
            self.heap.store(place, value)
            self.state.write(place, value if len(places) == 1 else UNKNOWN)
            self._note_text(place, value)
            if len(place) > 1 or not place[0].is_local:  # type: ignore[union-attr]
                self._share(value)

    def _share(self, value: Value) -> None:
        """Once a variable's address is kept in memory, any call may change the variable."""
        for atom in value:
            if type(atom) is Pointer:
                self.state.share(atom.place)

    def _note_text(self, place: Place, value: Value) -> None:
        """A string is no longer known once one of its characters is changed."""
        lengths, step = self._text_lengths, place[-1]
        if place[:-1] in lengths and not (type(step) is int and step >= lengths[place[:-1]]):
            self.heap.store(place[:-1], UNKNOWN)
        for atom in value:
            if type(atom) is str or type(atom) is Joined:
                length = len(atom) if type(atom) is str and GAP not in atom else inf
                lengths[place] = max(length, lengths.get(place, 0))

    def overwrite(self, pointer: Value) -> None:
        """Code that is not followed may write there."""
        for atom in pointer:
            if type(atom) is Pointer:
                self._share(self.read(atom.place))
                self.write([atom.place], UNKNOWN)
            elif type(atom) is Stored:
                self.state.forget((*atom.place, THROUGH_POINTER))

    def _load(self, expression: Code) -> Value:
        places = self.places(expression)
        return self.read(places[0]) if len(places) == 1 else union(map(self.read, places))

    def _address(self, address: code.Address) -> Value:
        target = address.target
        if type(target) is code.Target and not address.is_array:
            # A reference keeps what is known of the object to which it was bound.
            pointer = self.evaluate(target.pointer)
            if all(type(atom) is Pointer and atom.pointee for atom in pointer):
                return pointer
            places = self.targets(pointer)
        else:
            places = self.places(target)
        return tuple([Pointer(place, address.pointee, address.is_array) for place in places])

    def _operation(self, operation: code.Operation) -> Value:
        operands = [self.evaluate(each) for each in operation.operands]
        if len(operands) == 1:
            return values.unary(operation.operator, operands[0])
        left, right = operands
        if operation.operator == "+" and left and type(left[0]) is Pointer:
            return tuple(map(Pointer, _elements(left, _steps(right))))
        return values.binary(operation.operator, left, right)

    def _assign(self, assignment: code.Assign) -> Value:
        source = assignment.value
        if type(source) is code.Aggregate or (type(source) is code.Call and source.constructs):
            places = self.places(assignment.target)
            if len(places) == 1 and ANY_INDEX not in places[0]:
                self.state.forget(places[0])
                return self.initialize(places[0], source)
            value = self.evaluate(source)
        else:
            value = self.evaluate(source)
            places = self.places(assignment.target)
        old = value
        if assignment.operator or assignment.gives_old_value:
            old = union(map(self.read, places))
        if assignment.operator:
            value = values.binary(assignment.operator, old, value)
        self.write(places, value)
        return old if assignment.gives_old_value else value

    def _declare(self, declaration: code.Declare) -> Value:
        variable, source = declaration.variable, declaration.value
        if variable.is_static:
            self._initialize_static((self.root(variable),), source, declaration.is_const)
        elif type(source) is code.Aggregate or (type(source) is code.Call and source.constructs):
            self.initialize((self.new_root(variable),), source)
        else:
            value = self.evaluate(source) if declaration.has_value else ()
            self.bind(variable, value)
        return UNKNOWN

    def bind(self, variable: code.Variable, value: Value) -> None:
        place = (self.new_root(variable),)
        self.heap.store(place, value)
        self.state.declare(place, value)
        self._note_text(place, value)

    def _initialize_static(self, place: Place, expression: Code, is_const: bool) -> None:
        """It happens once, so unless the variable is const it says nothing of a later moment."""
        if type(expression) is code.Aggregate:
            for step, part in expression.parts:
                self._initialize_static((*place, step), part, is_const)
            return
        value = self.initialize(place, expression)
        self.state.forget(place)
        if is_const:
            self._constants[place] = value

    def _allocate(self, allocation: code.Allocate) -> Value:
        place = (values.Allocation(is_local=False),)
        if allocation.value is not None:
            self.initialize(place, allocation.value)
        return (Pointer(place),)

    def _builtin(self, call: code.Builtin) -> Value:
        name, arguments = call.name, [self.evaluate(each) for each in call.arguments]
        if name == "overwrite":
            self.overwrite(arguments[0])
            return UNKNOWN
        if name == "range":
            return (Listed(tuple(arguments)),)
        if name == "build":
            self.build_options.append(self.text_of(arguments[0]))
            return UNKNOWN
        if name == "binary":
            return (values.BinaryProgram(),)
        if name in ("buffer", "image"):
            flags = values.number(arguments[0])
            return (values.MemoryHandle("buffer" if name == "buffer" else "image", flags),)
        if name == "va_start":
            self.write(_strings_at(arguments[0]), self.extra_arguments())
            return UNKNOWN
        if name == "va_arg":
            return self._next_argument(arguments[0])
        if name == "join":
            return self._join(arguments)
        destination, *rest = arguments
        if name == "print":
            rest = self._formatted(rest[0], rest[1:])
        limit = values.number(rest.pop()) if name == "copy" and len(rest) == 2 else None
        text = self._join([destination, *rest] if name == "append" else rest)
        if limit is not None and any(type(atom) is str and len(atom) > limit for atom in text):
            text = UNKNOWN
        self.write(_strings_at(destination), text)
        return destination if name != "print" else UNKNOWN

    def _next_argument(self, va_list: Value) -> Value:
        places = _strings_at(va_list)
        left = self.read(places[0]) if len(places) == 1 else UNKNOWN
        if len(left) != 1 or type(left[0]) is not Listed or not left[0].items:
            self.overwrite(va_list)
            return UNKNOWN
        self.state.write(places[0], (Listed(left[0].items[1:]),))
        return left[0].items[0]

    def text_of(self, string: Value) -> Value:
        """What an array of characters holds now."""
        return union(self.read(atom.place) if type(atom) is Pointer else (atom,) for atom in string)

    def _join(self, parts: Sequence[Value]) -> Value:
        texts = [self.text_of(part) for part in parts]
        if len(texts) == 1 and values.numbers(texts[0]) is None:
            return texts[0]
        is_known = not any(isinstance(atom, Stored | Joined) for text in texts for atom in text)
        found = joined(texts) if is_known else (Joined(_flattened(texts)),)
        if any(type(atom) is str and _OPTION_OR_FILE.search(atom) for t in texts for atom in t):
            known = joined(found[0].parts) if type(found[0]) is Joined else found
            self.printed += [(self.module, each) for each in known if type(each) is str]
        return found

    def _formatted(self, template: Value, arguments: list[Value]) -> list[Value]:
        """The parts that `printf` would put together."""
        if len(template) != 1 or type(template[0]) is not str:
            return [UNKNOWN]
        parts: list[Value] = []
        for position, piece in enumerate(_CONVERSION.split(template[0])):
            if position % 2 == 0 or piece == "%%":
                parts.append((piece.replace("%%", "%"),))
                continue
            del arguments[: piece.count("*")]
            argument = arguments.pop(0) if arguments else UNKNOWN
            is_plain = piece[-1] in "sdiu" and not piece[1:-1].strip("hlzjt")
            parts.append(argument if is_plain else UNKNOWN)
        return parts


def _flattened(texts: Sequence[Value]) -> tuple[Value, ...]:
    """A string that is appended to again and again stays one short list."""
    parts: list[Value] = []
    for text in texts:
        only = text[0] if len(text) == 1 else None
        if type(only) is Joined:
            parts += only.parts
        else:
            parts.append(tuple(None if type(atom) is Joined else atom for atom in text))
    return tuple(parts) if len(parts) <= _MOST_PARTS else (UNKNOWN, *parts[-_MOST_PARTS:])


def _strings_at(pointer: Value) -> list[Place]:
    """A string is kept in its array as a whole, not in the elements."""
    return [
        atom.place if type(atom) is Pointer else (*atom.place, THROUGH_POINTER)
        for atom in pointer
        if isinstance(atom, Pointer | Stored)
    ]


def _steps(index: Value) -> Sequence[int | str]:
    if len(index) == 1 and type(index[0]) is str and "\0" not in index[0]:
        return [f"[{index[0]}]"]  # The key of a map.
    found = values.numbers(index)
    return found if found and len(found) <= 8 else [ANY_INDEX]


def _elements(pointer: Value, steps: Sequence[int | str]) -> list[Place]:
    found: list[Place] = []
    for atom in pointer:
        for step in steps:
            if type(atom) is Stored:
                found.append((*atom.place, THROUGH_POINTER, step))
            elif type(atom) is not Pointer:
                found += [] if atom == 0 else [(ANY_OBJECT,)]
            elif atom.is_array or isinstance(last := atom.place[-1], Root) or values.is_field(last):
                is_itself = step == 0 and atom.pointee and not atom.is_array
                found.append(atom.place if is_itself else (*atom.place, step))
            else:
                moved = last + step if type(last) is int and type(step) is int else ANY_INDEX
                found.append((*atom.place[:-1], moved))
    return found or [(ANY_OBJECT,)]
