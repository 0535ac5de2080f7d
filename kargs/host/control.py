"""Running statements: both sides of a branch that is not decided, and loops that count."""

import itertools
from collections.abc import Iterable

from kargs.host import code, values
from kargs.host.code import Code
from kargs.host.evaluation import Evaluation
from kargs.host.events import Scope
from kargs.host.state import Changes
from kargs.host.values import UNKNOWN, Pointer, Value, union

# A loop is counted through while that is worth it, and within this much work for a whole nest.
_MOST_WORK = 2000
_LITTLE_WORK, _FEW_ROUNDS = 8, 4


class Exit:
    """Where jumps of one kind go, with what each path that jumped there had done."""

    def __init__(self, depth: int, guesses: int) -> None:
        self.depth, self.guesses = depth, guesses
        self.paths: list[Changes] = []
        self.values: list[Value] = []
        self.wants_paths = True


class Control(Evaluation):
    def __init__(self) -> None:
        super().__init__()
        self.exits: dict[str, Exit] = {}
        self.changed: tuple[code.Change, ...] = ()
        """What the running function changes."""
        self.done_in_loop: set[object] = set()
        """What has been created or set since the outermost loop began."""
        self.has_passed_label = False
        """Whether a later `goto` may lead back to here."""
        self.scope = Scope(None, 0, 0, None)
        self.numbers = itertools.count(1)
        """Tells branches, loops and the runs of functions apart."""
        self._done_before_round = 0
        self._work = 0
        self._guesses = 0
        """How many of the branches around this point were not decided."""
        self._rounds: list[tuple[int, Exit, Exit]] = []
        self._work_limit = 0
        self._loop_depth = 0
        self.evaluators |= {
            code.Block: self._block,
            code.Branch: self._branch,
            code.Loop: self._loop,
            code.Switch: self._switch,
            code.Label: self._label,
            code.Jump: self._jump,
        }

    @property
    def is_in_loop(self) -> bool:
        return self._loop_depth > 0

    def certain_rounds(self) -> tuple[int, ...]:
        """The round of each counted loop around this point, if that round is sure to get here."""
        return tuple(
            count
            for count, breaks, continues in self._rounds
            if breaks.guesses == self._guesses and not breaks.paths and not continues.paths
        )

    def open_exit(self) -> Exit:
        return Exit(self.state.begin(), self._guesses)

    def close_exit(self, closed: Exit) -> None:
        self.state.join([*closed.paths, self.state.end()])

    def close_scope(self, start: int) -> None:
        for root in self.declared[start:]:
            self.state.drop(root)
        del self.declared[start:]

    def forget(self, changes: Iterable[code.Change]) -> None:
        """They and all memory may have changed, and so may what they point to."""
        for change in changes:
            variable = change.variable
            if not variable.is_static and variable.key in self.roots:
                place = (self.roots[variable.key],)
                pointers = [atom for atom in self.read(place) if type(atom) is Pointer]
                for pointer in pointers:
                    self.state.forget(pointer.place)
                if not change.is_through_pointer:
                    self.state.forget(place)
        self.state.forget_memory()

    def _block(self, block: code.Block) -> Value:
        start, state, value = len(self.declared), self.state, UNKNOWN
        self._work += len(block.items)
        for item in block.items:
            if state.is_reachable or _has_label(item):
                value = self.evaluators[type(item)](item)
        if block.is_scope:
            self.close_scope(start)
        return value

    def _branch(self, branch: code.Branch) -> Value:
        answer = values.truth(self.evaluate(branch.condition))
        if answer is not None:
            return self.evaluate(branch.if_true if answer else branch.if_false)
        paths, results = [], []
        outer, number = self.scope, next(self.numbers)
        self._guesses += 1
        for side in (branch.if_true, branch.if_false):
            self.state.begin()
            self.scope = Scope(outer, number, outer.function, outer.loop)
            result = self.evaluate(side)
            if self.state.is_reachable:  # A side that throws gives no value.
                results.append(result)
            paths.append(self.state.end())
        self._guesses -= 1
        self.scope = outer
        self.state.join(paths)
        return union(results) if results else UNKNOWN

    def _loop(self, loop: code.Loop) -> Value:
        outer = self.exits
        if not self._loop_depth:
            self._work_limit = self._work + _MOST_WORK
            self.done_in_loop.clear()
        self._loop_depth += 1
        scope, number = self.scope, next(self.numbers)
        self.scope = Scope(scope, number, scope.function, scope.loop or number)
        breaks = self.open_exit()
        if not self._count_through(loop, outer, breaks):
            # What a round changes is forgotten, so one more round stands for all that are left.
            self.forget(loop.changed)
            self.evaluate(loop.condition)
            self._guesses += 1
            self.state.begin()
            self._round(loop, outer, breaks, 0)
            self._guesses -= 1
            self.state.join([{}, self.state.end()])
        self.close_exit(breaks)
        self._loop_depth -= 1
        self.exits, self.scope = outer, scope
        return UNKNOWN

    def _count_through(self, loop: code.Loop, outer: dict[str, Exit], breaks: Exit) -> bool:
        """Run rounds while they are certain and do something new. True if the loop ended."""
        is_worth_it, count = True, 0
        while True:
            if count or loop.tests_first:
                answer = values.truth(self.evaluate(loop.condition))
                if not answer:
                    return answer is not None
            if not is_worth_it or self._work > self._work_limit:
                return False
            done, work = len(self.done_in_loop), self._work
            self._round(loop, outer, breaks, count)
            count += 1
            if not self.state.is_reachable or loop.condition == code.Constant(0):
                return True
            # A short loop may fill an array of sizes, or pass over some arguments.
            is_short = count < _FEW_ROUNDS and self._work - work < _LITTLE_WORK
            is_worth_it = is_short or len(self.done_in_loop) > done

    def _round(self, loop: code.Loop, outer: dict[str, Exit], breaks: Exit, count: int) -> None:
        self._work += 1
        self._done_before_round = len(self.done_in_loop)
        continues = self.open_exit()
        self.exits = outer | {"break": breaks, "continue": continues}
        self._rounds.append((count, breaks, continues))
        self.evaluate(loop.body)
        self._rounds.pop()
        self.close_exit(continues)
        if self.state.is_reachable:
            self.evaluate(loop.step)

    def _switch(self, switch: code.Switch) -> Value:
        chosen = values.numbers(self.evaluate(switch.value))
        cases = [item for item in switch.items if type(item) is code.Case]
        listed = {case.value for case in cases if not case.is_default}
        may_miss = chosen is None or not listed.issuperset(chosen)
        is_guess = chosen is None or len(chosen) > 1
        outer, start, state = self.exits, len(self.declared), self.state
        scope, number = self.scope, next(self.numbers)
        self._guesses += is_guess
        breaks = self.open_exit()
        self.exits = outer | {"break": breaks}
        state.is_reachable = False
        for item in switch.items:
            if type(item) is not code.Case:
                if state.is_reachable or _has_label(item):
                    self.evaluate(item)
            elif may_miss if item.is_default else not chosen or item.value in (*chosen, None):
                if is_guess and not state.is_reachable:
                    self.scope = Scope(scope, number, scope.function, scope.loop)
                fallen_through = state.end()
                state.begin()
                state.join([fallen_through, {}])
        if may_miss and not any(case.is_default for case in cases):
            breaks.paths.append({})
        self.close_exit(breaks)
        self.close_scope(start)
        self._guesses -= is_guess
        self.exits, self.scope = outer, scope
        return UNKNOWN

    def _label(self, _: code.Label) -> Value:
        self.state.is_reachable = self.has_passed_label = True
        self.forget(self.changed)
        return UNKNOWN

    def _jump(self, jump: code.Jump) -> Value:
        value = self.evaluate(jump.value)
        if jump.kind in ("return", "leave") and "continue" in self.exits:
            # After an argument was set this checks for an error. Before, it may end the loop early.
            _, breaks, _ = self._rounds[-1]
            if len(self.done_in_loop) == self._done_before_round:
                breaks.paths.append(None)
        destination = self.exits.get(jump.kind)
        if destination and self.state.is_reachable:
            if destination.wants_paths:
                destination.paths.append(self.state.changes(destination.depth))
            destination.values.append(value)
        self.state.is_reachable = False
        return UNKNOWN


def _has_label(item: Code) -> bool:
    return type(item) is code.Block and bool(item.items) and type(item.items[0]) is code.Label
