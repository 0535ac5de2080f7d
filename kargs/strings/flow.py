"""From statements to the whole strings that they make."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from kargs.frozen import Frozen
from kargs.strings import recognition
from kargs.strings.items import are_lines, is_whole_program, without_length
from kargs.strings.outside_calls import is_used_as_source
from kargs.strings.parts import Hole, Part, Seam, text_of
from kargs.strings.seams import without_seams
from kargs.strings.statements import (
    UNKNOWN,
    Appended,
    Changed,
    Earlier,
    Edited,
    Expression,
    Interleaved,
    ItemOf,
    Joined,
    Listed,
    Literal,
    OneOf,
    Returned,
    Statement,
    Variable,
    result_of,
)
from kargs.strings.values import Call, Value, choice, kernels_among, two_of

_MOST_BRANCHES = 32
"""Past this, a read stands for any of a variable's values, which keeps the time linear."""
_MOST_OPEN_CALLS = 16
"""A result is followed back through no more calls than this, or Python's stack would overflow."""


class WholeString(Frozen):
    """A string that mentions a kernel and is not just a part of a longer one."""

    parts: tuple[Part, ...]
    variable: str | None
    is_built: bool
    """Whether the file is seen to give it to OpenCL as it is."""


def whole_strings(statements: Sequence[Statement], most_bytes: int) -> list[WholeString]:
    flow = _Flow(statements, most_bytes)
    for index in range(len(statements)):
        flow.value_of(index)
    found: list[WholeString] = []
    seen: set[Value] = set()
    prose: list[Value] = []

    def take(value: Value, is_built: bool) -> bool:
        parts = tuple(without_seams(value.flattened(), is_built))
        if not recognition.kernels_in(text_of(parts), is_built):
            return False
        found.append(WholeString(parts, value.variable, is_built))
        for _ in _unseen_sources(value, seen):
            pass  # The pieces of a program are no programs of their own.
        return True

    for value in flow.strings:
        is_built = value.is_built or (value.may_be_built and not value.is_part)
        stands_alone = value.is_outside_headers and not value.is_part
        if (is_built or stands_alone) and not take(value, is_built):
            prose.append(value)
    # A message that quotes a kernel's variable must not hide that kernel.
    for value in prose:
        for source in _unseen_sources(value, seen):
            if source.variable and source.is_outside_headers:
                take(source, source.may_be_built)
    return found


def _unseen_sources(value: Value, seen: set[Value]) -> Iterator[Value]:
    """What it was made from, at any depth and outermost first. They are added to `seen`."""
    waiting = list(value.sources)
    while waiting:
        source = waiting.pop()
        if source.mentions_kernel and source not in seen:
            seen.add(source)
            yield source
            waiting += source.sources


class _Flow:
    def __init__(self, statements: Sequence[Statement], most_bytes: int) -> None:
        self._statements, self._most_bytes = statements, most_bytes
        self._values: dict[int, Value] = {}
        self._assignments: dict[Variable, list[int]] = defaultdict(list)
        self._functions: dict[Variable, set[int]] = defaultdict(set)
        self._fresh_starts: dict[Variable, int] = defaultdict(int)
        """How many of a variable's assignments do not build on its earlier value."""
        self._changers: dict[Variable, list[str]] = defaultdict(list)
        self._any_of: dict[Variable, Value] = {}
        self._open_calls = 0
        for index, statement in enumerate(statements):
            if target := statement.target:
                self._assignments[target].append(index)
                self._functions[target].add(statement.place.function)
                self._fresh_starts[target] += not _builds_on(statement.value, target)
                if isinstance(statement.value, Changed):
                    self._changers[target].append(statement.value.function)
        self.strings: list[Value] = []
        """Every string that mentions a kernel."""

    def value_of(self, index: int) -> Value:
        if index not in self._values:
            statement = self._statements[index]
            self._values[index] = choice(())  # A function may call itself.
            value = self._evaluate(statement.value, index)
            value = self._values[index] = self._after_outside_calls(value, index)
            if statement.target:
                value.variable = value.variable or statement.target.name or None
            if statement.builds and not statement.place.in_header:
                value.is_built = True
                for each in value.possibilities():
                    each.may_be_built = True
                    if each.any_program:
                        self._program_of_all(each, index).may_be_built = True
        return self._values[index]

    def _after_outside_calls(self, value: Value, at: int) -> Value:
        """It gets a hole if the statement uses what a function of another file made of a kernel."""
        statement, call = self._statements[at], value.call
        is_used = statement.target and not isinstance(statement.value, Changed)
        # A function that gets one string several times most likely builds it each time.
        others = [name for name in value.changed_by if name != statement.callee]
        if is_used and others:
            return self._with_hole(f"{others[0]}() may change it", value, at)
        if value.changed_by and statement.callee:  # The callee gets it as it was before the call.
            value = choice([value], value.variable)
            value.changed_by = ()
        if call and is_used_as_source(call, statement):
            reason = f"it is passed through {call.function}()"
            return self._with_hole(reason, choice([call.kernels, value]), at)
        if call and statement.is_text is False and not value.mentions_kernel:
            return choice(())
        return value

    def _with_hole(self, reason: str, kernels: Value, at: int) -> Value:
        value = self._string(at, [Hole(reason)], [kernels])
        value.call = None
        return value

    def _program_of_all(self, vector: Value, at: int) -> Value:
        program = self._string(at, (), [vector])
        program.variable = vector.variable
        return program

    def _evaluate(self, expression: Expression, at: int) -> Value:
        match expression:
            case Literal():
                return self._string(at, expression.parts)
            case Variable():
                return self._read(expression, at)
            case Interleaved():
                return self._interleaved(expression, at)
            case Earlier():
                return self.value_of(expression.index)
            case Changed():
                return self._changed(expression, at)
            case Returned():
                return self._returned(expression, at)
            case Appended():
                return self._appended(expression, at)
            case ItemOf():
                items = self._evaluate(expression.items, at)
                vectors = list(items.possibilities())
                if any(each.any_program for each in vectors):
                    return choice([each.any_program or each for each in vectors])
                return choice([items])
            case Edited():
                operand = self._evaluate(expression.operand, at)
                if operand.has_holes:
                    return operand
                return self._string(at, expression.edit(operand.flattened()), replaces=operand)
        operands = [self._evaluate(each, at) for each in expression.operands]
        if isinstance(expression, OneOf):
            return choice(operands)
        if isinstance(expression, Listed):
            operands = list(map(without_length, operands)) if expression.may_be_lines else operands
            if expression.may_be_lines and are_lines(operands, expression.holds_only_strings):
                value = self._string(at, (), _with_between(Value([Seam()]), operands))
            else:
                value = choice(operands)
            value.items = operands
            return value
        return self._string(at, (), operands)

    def _changed(self, call: Changed, at: int) -> Value:
        before = self._read(call.variable, at)
        changed_by = two_of([*before.changed_by, call.function])
        if changed_by == before.changed_by:
            return before
        value = choice([before], call.variable.name)
        value.changed_by = changed_by if value.mentions_kernel else ()
        return value

    def _returned(self, call: Returned, at: int) -> Value:
        result = self._evaluate(call.result, at)
        if call.result is not UNKNOWN and result_of(call.function) in self._assignments:
            return result
        if self._open_calls == _MOST_OPEN_CALLS:
            return result
        self._open_calls += 1
        arguments = [self._evaluate(each, at) for each in call.arguments]
        self._open_calls -= 1
        earlier = [each.call.kernels for each in arguments if each.call]
        kernels = kernels_among([*arguments, *earlier])
        if not kernels.mentions_kernel:
            return result
        value = choice((), call.function)
        value.call = Call(call.function, kernels, arguments[0].mentions_kernel)
        return value

    def _appended(self, expression: Appended, at: int) -> Value:
        vector = self._evaluate(expression.vector, at)
        item = without_length(self._evaluate(expression.item, at))
        if item.items is not None:
            return choice([vector, item])  # It is a table of records.
        children = [vector, Value([Seam()]), item]
        is_empty = not (vector.has_holes or vector.parts or vector.children)
        has_only_programs = (is_empty or vector.any_program) and is_whole_program(item)
        if has_only_programs and not expression.is_one_program:
            # These stay programs of their own, unless the vector is seen to be joined.
            value = Value((), children)
            value.any_program = choice([vector.any_program or vector, item])
            return value
        return self._string(at, (), children)

    def _interleaved(self, expression: Interleaved, at: int) -> Value:
        separator = self._evaluate(expression.separator or Literal(()), at)
        array = self._evaluate(expression.items, at)
        if array.items is None:
            has_unknown_items = array.is_choice and (expression.count or 0) > 1
            if expression.separator or has_unknown_items:
                return self._string(at, (), [choice([array])])
            return array
        children = _with_between(separator, array.items[: expression.count])
        joined = self._string(at, (), children, replaces=array)
        joined.variable = array.variable
        return joined

    def _string(
        self,
        at: int,
        parts: Sequence[Part],
        children: Sequence[Value] = (),
        replaces: Value | None = None,
    ) -> Value:
        value = Value(parts, children)
        if value.size > self._most_bytes and not value.has_holes:
            value = Value([Hole("it grows past the size limit")], children)
        if value.mentions_kernel:
            self.strings.append(value)
            value.is_outside_headers = not self._statements[at].place.in_header
            value.sources = [*children, replaces] if replaces else children
            for source in value.sources if value.is_outside_headers else ():
                for each in source.possibilities():
                    if not each.is_part:
                        _mark_as_parts(each)
        return value

    def _read(self, variable: Variable, at: int) -> Value:
        assignments = self._assignments.get(variable, [])
        if len(assignments) == 1 and assignments[0] != at:
            return self.value_of(assignments[0])
        reader = self._statements[at]
        earlier = bisect_left(assignments, at)
        if earlier and len(self._functions[variable]) == 1:
            latest = assignments[earlier - 1]
            place = self._statements[latest].place
            # In a loop or another function, an assignment further down may come before this read.
            runs_in_order = (
                place.function == reader.place.function and place.loops >= reader.place.loops
            )
            is_last = earlier == len(assignments) or reader.target == variable
            is_steady = runs_in_order or (is_last and self._fresh_starts[variable] == 1)
            if is_steady and place.blocks <= reader.place.blocks:
                is_conditional = reader.target == variable and place.blocks != reader.place.blocks
                value = self.value_of(latest)
                return choice([value], variable.name) if is_conditional else value
            if is_steady:
                reaching = list(islice(self._reaching(variable, earlier, reader), _MOST_BRANCHES))
                if len(reaching) < _MOST_BRANCHES:
                    return choice(reaching, variable.name)
        return self._any_value(variable)

    def _any_value(self, variable: Variable) -> Value:
        if variable not in self._any_of:
            self._any_of[variable], values = choice(()), []
            for index in self._assignments.get(variable, []):
                values.append(self.value_of(index))
                # An assignment further down may build on the variable, and must see its kernel.
                if not self._any_of[variable].mentions_kernel:
                    self._any_of[variable] = choice(values[-1:], variable.name)
            value = self._any_of[variable] = choice(values, variable.name)
            if value.mentions_kernel:
                value.changed_by = two_of([*value.changed_by, *self._changers[variable]])
        return self._any_of[variable]

    def _reaching(self, variable: Variable, earlier: int, reader: Statement) -> Iterator[Value]:
        """The values that branches may have left in a variable, from the latest back."""
        for position in reversed(range(earlier)):
            index = self._assignments[variable][position]
            yield self.value_of(index)
            writer = self._statements[index]
            if writer.place.blocks <= reader.place.blocks or _builds_on(writer.value, variable):
                return


def _mark_as_parts(value: Value) -> None:
    value.is_part = True
    for program in value.any_program.possibilities() if value.any_program else ():
        program.is_part = True


def _with_between(separator: Value, items: Sequence[Value]) -> list[Value]:
    return [each for item in items for each in (separator, item)][1:]


def _builds_on(expression: Expression, variable: Variable) -> bool:
    if isinstance(expression, Edited):
        return _builds_on(expression.operand, variable)
    if isinstance(expression, Joined):
        return any(_builds_on(each, variable) for each in expression.operands)
    if isinstance(expression, Appended):
        return expression.vector == variable
    return expression == variable or isinstance(expression, Changed)
