"""Reading what layer.c sends of one call: first what the driver is given, then how that ended."""

import os
import sys
from collections import defaultdict
from typing import BinaryIO

from kargs.frozen import Frozen
from kargs.recording.profile import Profile, profiles


class Call(Frozen):
    name: str
    """`build`, `compile` or `link`."""
    process: bytes
    program: bytes
    """The handle. With `process` and `inputs`, it tells which programs a link joins."""
    inputs: tuple[bytes, ...]
    source: bytes
    il: bytes
    options: str
    folder: str
    embedded_headers: tuple[tuple[str, bytes], ...]
    devices: tuple[Profile, ...]


class Ending(Frozen):
    failed: bool
    """False also if the process died in the call."""
    kernels: frozenset[str]
    """Empty if the driver could not be asked."""
    linked_program: bytes


def read_call(stream: BinaryIO) -> Call | None:
    """None for the layer's greeting, and if the process died while it was sending."""
    fields = _read_fields(stream, last="started")
    if "started" not in fields:
        return None
    headers = zip(fields["header-name"], fields["header"], strict=True)
    return Call(
        name=_text(fields["call"]).decode(),
        process=b"".join(fields["process"]),
        program=b"".join(fields["program"]),
        inputs=tuple(fields["input"]),
        source=_text(fields["source"]),
        il=b"".join(fields["il"]),
        options=os.fsdecode(_text(fields["options"])),
        folder=os.fsdecode(_text(fields["folder"])),
        embedded_headers=tuple((os.fsdecode(name), _text([text])) for name, text in headers),
        devices=profiles(tuple(fields["device"]), tuple(fields["platform"])),
    )


def read_ending(stream: BinaryIO) -> Ending:
    fields = _read_fields(stream, last="status")
    names = _text(fields["kernels"]).decode(errors="replace").split(";")
    status = int.from_bytes(b"".join(fields["status"]), sys.byteorder)
    return Ending(status != 0, frozenset(filter(None, names)), b"".join(fields["program"]))


def _read_fields(stream: BinaryIO, last: str) -> defaultdict[str, list[bytes]]:
    fields = defaultdict(list)
    while last not in fields and (head := stream.readline()).endswith(b"\n"):
        name, size = head.split()
        value = stream.read(int(size))
        if len(value) == int(size):
            fields[name.decode()].append(value)
    return fields


def _text(values: list[bytes]) -> bytes:
    """A driver's string ends with a NUL."""
    return b"".join(values).partition(b"\0")[0]
