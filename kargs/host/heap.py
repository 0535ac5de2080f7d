"""All that a program ever stores in each place, whatever the order.

Handles and names are followed this way from one function to another. Numbers are not: a counter
means something only at one point of a function.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from math import prod

from kargs.calls import GAP
from kargs.host.values import (
    ANY_INDEX,
    ANY_OBJECT,
    THROUGH_POINTER,
    UNKNOWN,
    Allocation,
    Joined,
    KernelHandle,
    NeverStored,
    Place,
    Pointer,
    Root,
    Stored,
    Value,
    is_field,
    union,
)

_MOST_STRINGS = 64
_LONGEST_STRING = 1000
_MOST_OBJECTS = 16
LONGEST_PLACE = 16
Store = tuple[Place, Value]


class Heap:
    def __init__(self) -> None:
        self.modules_that_set: set[int] = set()
        """The modules that set kernels' arguments."""
        self._stores: defaultdict[object, list[Store]] = defaultdict(list)
        self._direct_stores: dict[object, dict[object, list[Store]]] = {}
        self._known: dict[Place, Value] = {}
        self._contents: dict[Place, Value] = {}
        self._open: set[Place] = set()
        self._open_texts: set[Place] = set()

    def store(self, place: Place, value: Value) -> None:
        if value and (len(value) > 1 or type(value[0]) is not int):
            self._stores[_shelf(place)].append((place, value))

    def contents(self, value: Value) -> Value:
        """With all that is stored or pointed to looked up. Use it only after the last `store`."""
        found: list[Value] = []
        for atom in value:
            if isinstance(atom, Stored | Pointer):
                found.append(self._contents_of(atom.place) or UNKNOWN)
            elif isinstance(atom, Joined):
                found.append(joined([self.contents(part) for part in atom.parts]))
            else:
                found.append((atom,))
        return union(found)

    def is_address(self, value: Value) -> bool:
        """Whether it is surely null or the address of some of the program's own memory."""
        waiting, seen = list(value), set()
        while waiting:
            atom = waiting.pop()
            if atom in seen or atom == 0:
                continue
            seen.add(atom)
            if isinstance(atom, Stored):
                waiting += self._held(atom.place) or UNKNOWN
            elif not isinstance(atom, Pointer) or THROUGH_POINTER in atom.place:
                return False
        return any(isinstance(atom, Pointer) for atom in seen)

    def reachable_from(self, values: Iterable[Value]) -> Iterator[Value]:
        """Their contents, and those of every part of what they point to."""
        waiting, seen = list(dict.fromkeys(values)), set()
        while waiting:
            value = waiting.pop()
            yield self.contents(value)
            for atom in value:
                if isinstance(atom, Pointer | Stored) and atom.place not in seen:
                    seen.add(atom.place)
                    waiting += self._within.get((_identity(atom.place[0]), *atom.place[1:]), ())

    @cached_property
    def _within(self) -> dict[tuple[object, ...], list[Value]]:
        """What is stored in each place or in a part of it."""
        found: dict[tuple[object, ...], list[Value]] = {}
        for place, value in (store for shelf in self._stores.values() for store in shelf):
            if value != UNKNOWN and place[0] is not ANY_OBJECT:
                steps = _identity(place[0]), *place[1:]
                for length in range(1, len(steps) + 1):
                    found.setdefault(steps[:length], []).append(value)
        return found

    def stored_in_field(self, field: str) -> Value:
        """Whichever object the field is in."""
        return self.contents(union(value for _, value in self._stores.get(field, ())))

    def stored_through_unknown_pointers(self) -> Value:
        """What may have gone into any field at all."""
        stores = (store for shelf in self._stores.values() for store in shelf)
        return self.contents(
            union(
                tuple(atom for atom in value if isinstance(atom, KernelHandle))
                for place, value in stores
                if not _last_field(place) and (place[0] is ANY_OBJECT or THROUGH_POINTER in place)
            )
        )

    def _contents_of(self, place: Place) -> Value:
        if place not in self._contents:
            self._contents[place] = self._looked_up(place)
        return self._contents[place]

    def _looked_up(self, place: Place) -> Value:
        found: list[Value] = []
        for atom in self._reached_from(place):
            if isinstance(atom, Joined) and place in self._open_texts:
                found.append((GAP,))  # A loop appends to the string.
            elif isinstance(atom, Joined):
                self._open_texts.add(place)
                found.append(self.contents((atom,)))
                self._open_texts.discard(place)
            else:
                found.append((atom,))
        return union(found)

    def _reached_from(self, start: Place) -> Value:
        """What is at the end of every chain of copies and pointers."""
        found: list[Value] = []
        waiting, seen = [start], {start}
        while waiting:
            place = waiting.pop()
            for atom in self._held(place) or _if_never_stored(place):
                if not isinstance(atom, Stored | Pointer):
                    found.append((atom,))
                elif atom.place not in seen:
                    seen.add(atom.place)
                    waiting.append(atom.place)
        return union(found)

    def _held(self, place: Place) -> Value:
        """What is stored in a place itself, and the places of which it may be a copy."""
        if place in self._known:
            return self._known[place]
        if place in self._open or len(place) > LONGEST_PLACE:
            return ()
        self._open.add(place)
        found = union(self._held_directly(each) for each in self._direct(place))
        field = _last_field(place)
        if not found and (place[-1] == THROUGH_POINTER or len(place) == 1):  # `*p` is `p[0]`.
            found = self._held((*place, 0))
        if not found and field:  # It was reached in a way that was not followed.
            tail = _without_pointers(place[field:])
            found = union(self._matching((ANY_OBJECT, *tail)))
        self._open.discard(place)
        self._known[place] = found
        return found

    def _held_directly(self, place: Place) -> Value:
        found = list(self._matching(place))
        for length in range(1, len(place)):
            rest = place[length:]
            for value in self._matching(place[:length]):
                for atom in value:
                    if isinstance(atom, Stored | Pointer) and atom.place[0] is not place[0]:
                        found.append((Stored(atom.place + rest),))
        return union(found)

    def _matching(self, place: Place) -> Iterator[Value]:
        shelf, root = _shelf(place), place[0]
        if shelf is ANY_OBJECT:
            return
        by_root = self._direct_on(shelf)
        stores = by_root.get(None, []) if root is ANY_OBJECT else [
            *by_root.get(_identity(root), ()), *by_root.get(ANY_OBJECT, ())
        ]  # fmt: skip
        stores = [each for each in stores if _may_be_same(each[0], place)]
        assert isinstance(root, Root)
        if root.key and not _last_field(place):
            stores = self._seen_from(root.module, stores)
        yield from (value for _, value in stores)

    def _seen_from(self, module: int, stores: list[Store]) -> list[Store]:
        """Some programs have one global for a kernel, which each file fills for itself."""
        modules = [place[0].module for place, _ in stores]  # type: ignore[union-attr]
        if module not in modules:
            return stores
        return [
            store
            for store, its in zip(stores, modules, strict=True)
            if its == module or its not in self.modules_that_set
        ]

    def _direct_on(self, shelf: object) -> dict[object, list[Store]]:
        """A shelf's stores by their roots, and all of them under None."""
        if shelf not in self._direct_stores:
            # Working out where they go may need this very shelf, as in a linked list.
            stores = self._stores.get(shelf, [])
            self._direct_stores[shelf] = _by_root([(_anywhere(p), value) for p, value in stores])
            direct = [(each, value) for place, value in stores for each in self._direct(place)]
            self._direct_stores[shelf] = _by_root(direct)
        return self._direct_stores[shelf]

    def _direct(self, place: Place) -> list[Place]:
        """The same place without a step through a pointer, for each object that it may be in."""
        field = _last_field(place)
        if THROUGH_POINTER not in place[:field]:
            return [_without_pointers(place)]
        step = max(n for n in range(field) if place[n] == THROUGH_POINTER)
        rest = _without_pointers(place[step:])
        objects = self._pointed_to(place[:step])
        return [(*each, *rest) for each in objects] if objects else [_anywhere(place)]

    def _pointed_to(self, pointer: Place) -> list[Place]:
        """Empty unless all its targets are known."""
        objects: list[Place] = []
        waiting, seen = [pointer], {pointer}
        while waiting and len(seen) + len(objects) <= _MOST_OBJECTS:
            for atom in self._held(waiting.pop()) or UNKNOWN:
                if isinstance(atom, Pointer):
                    if THROUGH_POINTER in atom.place:
                        return []
                    objects.append(atom.place)
                elif isinstance(atom, Stored) and atom.place not in seen:
                    seen.add(atom.place)
                    waiting.append(atom.place)
                elif atom is None:
                    return []
        return [] if waiting else objects


def joined(parts: Sequence[Value]) -> Value:
    """Each string that the parts may make, with a gap for a part that is not known."""
    choices = [
        [str(atom) if isinstance(atom, str | int) else GAP for atom in p] or [GAP] for p in parts
    ]
    if prod(map(len, choices)) > _MOST_STRINGS:
        choices = [each if len(each) == 1 else [GAP] for each in choices]
    strings = map("".join, product(*choices))
    return tuple(s if len(s) <= _LONGEST_STRING else GAP + s[-_LONGEST_STRING:] for s in strings)


def _if_never_stored(place: Place) -> Value:
    if _last_field(place):
        return (NeverStored(),)
    # A store through a pointer to an array is kept under the pointer, and was found there.
    return () if isinstance(place[0], Allocation) and len(place) > 1 else UNKNOWN


def _last_field(place: Place) -> int:
    """Its position, or 0."""
    for position in range(len(place) - 1, 0, -1):
        if is_field(place[position]):
            return position
    return 0


def _identity(root: object) -> object:
    return root.key or root  # type: ignore[attr-defined]


def _shelf(place: Place) -> object:
    """Stores that may be to the same place are on the same shelf."""
    field = _last_field(place)
    return place[field] if field else _identity(place[0])


def _by_root(stores: list[Store]) -> dict[object, list[Store]]:
    found: dict[object, list[Store]] = {None: stores}
    for store in stores:
        found.setdefault(_identity(store[0][0]), []).append(store)
    return found


def _without_pointers(steps: Place) -> Place:
    return tuple([step for step in steps if step != THROUGH_POINTER])


def _anywhere(place: Place) -> Place:
    """The steps after the last pointer that leads to a field, from any object."""
    field = _last_field(place)
    pointers = [n for n in range(field) if place[n] == THROUGH_POINTER]
    if not pointers:
        return _without_pointers(place)
    first = next(n for n in range(pointers[-1], field + 1) if is_field(place[n]))
    return (ANY_OBJECT, *_without_pointers(place[first:]))


def _may_be_same(one: Place, other: Place) -> bool:
    for ours, theirs in zip(reversed(one), reversed(other), strict=False):
        if ours is ANY_OBJECT or theirs is ANY_OBJECT:
            return True
        if isinstance(ours, Root) or isinstance(theirs, Root):
            return isinstance(ours, Root) and isinstance(theirs, Root)
        if ours != theirs and (
            is_field(ours) or is_field(theirs) or ANY_INDEX not in (ours, theirs)
        ):
            return False
    return True
