"""A device's profile."""

from typing import NamedTuple


class Device(NamedTuple):
    name: str
