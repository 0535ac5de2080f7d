"""A test's numbers as bytes for the device, and the device's bytes against them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kargs.inputs.piglit.arguments import TestArgument, Tolerance

Array = NDArray[Any]


class Values:
    """One argument's elements, as rows of lanes. A row of three takes the room of four."""

    def __init__(self, argument: TestArgument, little_endian: bool) -> None:
        assert argument.type
        lane = argument.type.element or argument.type
        letter = "f" if lane.kind == "float" else "i" if lane.signed else "u"
        self._argument, self._lanes = argument, argument.type.length or 1
        self._type = np.dtype(f"{letter}{lane.size}")
        self._stored = self._type.newbyteorder("<" if little_endian else ">")
        self._shape = (argument.length, 4 if self._lanes == 3 else self._lanes)

    def to_bytes(self) -> bytes:
        if self._argument.fill == "random":
            return np.random.default_rng(self._argument.position).bytes(self._argument.size)
        rows = np.zeros(self._shape, self._stored)
        rows[:, : self._lanes] = self._given()
        return rows.tobytes()

    def to_mismatching_bytes(self) -> bytes:
        """What a result starts as, so that a value that the kernel leaves alone cannot pass."""
        data = ~np.frombuffer(self.to_bytes(), np.uint8)
        if self._argument.tolerance.amount:  # It may reach the complement, as that of 0 is -1.
            expected = self._given()
            if self._type.kind == "f":
                far: Array = np.where(np.isnan(expected), 0, np.nan).astype(self._type)
            else:
                ends = np.iinfo(self._type)
                limits = np.array([ends.min, ends.max], self._type)
                far = np.where(expected > (ends.min + ends.max) // 2, limits[0], limits[1])
            rows = data.view(self._stored).reshape(self._shape)[:, : self._lanes]
            np.copyto(rows, far, where=self._close(rows.astype(self._type), expected))
        return data.tobytes()

    def mismatch(self, before: bytes, after: bytes) -> str | None:
        """The first value that is out of tolerance after a launch, and how many are."""
        actual, expected = self._from_bytes(after), self._given()
        amount, in_ulp = self._argument.tolerance
        wrong = ~self._close(actual, expected)
        if not (count := np.count_nonzero(wrong)):
            return None
        row, lane = at = divmod(int(wrong.argmax()), self._lanes)
        place = f"index {row}" + (f", lane {lane}" if self._lanes > 1 else "")
        within = f" within {amount}{' ulp' * in_ulp}" if amount else ""
        message = f"{place}: expected {expected[at]!s}{within}, got {actual[at]!s}"
        if actual[at].tobytes() == self._from_bytes(before)[at].tobytes():
            message += ", as before the launch"
        return f"{message} ({count} of {wrong.size} wrong)"

    def _close(self, actual: Array, expected: Array) -> Array:
        close = _reals_close if self._type.kind == "f" else _integers_close
        with np.errstate(all="ignore"):
            return close(actual, expected, self._argument.tolerance)

    def _from_bytes(self, data: bytes) -> Array:
        rows = np.frombuffer(data, self._stored).reshape(self._shape)
        return rows[:, : self._lanes].astype(self._type, copy=False)

    def _given(self) -> Array:
        """The header's numbers, narrowed as C narrows them, and repeated to fill the argument."""
        numbers = self._argument.values
        if self._type.kind == "f":
            wide: Array = np.array(numbers, np.float64)
        else:
            wide = np.array([int(number) % (1 << 64) for number in numbers], np.uint64)
        with np.errstate(over="ignore"):
            narrow = wide.astype(self._type)
        total = self._argument.length * self._lanes
        return np.tile(narrow, -(-total // len(narrow)))[:total].reshape(-1, self._lanes)


def _integers_close(actual: Array, expected: Array, tolerance: Tolerance) -> Array:
    distance = np.maximum(actual, expected) - np.minimum(actual, expected)
    unsigned: Array = distance.view(f"u{distance.itemsize}")  # The distance always fits in that.
    return unsigned.astype(np.uint64) <= np.uint64(tolerance.amount)


def _reals_close(actual: Array, expected: Array, tolerance: Tolerance) -> Array:
    allowed: Any = tolerance.amount
    if tolerance.in_ulp:
        kind = np.finfo(expected.dtype)
        if allowed >= 2 << kind.nmant:  # This is how piglit says that any value will do.
            return np.ones(expected.shape, bool)
        # An ulp is the step away from zero, which the largest number does not have.
        size = np.minimum(abs(expected), np.nextafter(kind.max, expected.dtype.type(0)))
        allowed = np.spacing(size).astype(np.float64) * allowed
    near = np.isfinite(expected) & (abs(actual.astype(np.float64) - expected) <= allowed)
    close: Array = near | (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    return close
