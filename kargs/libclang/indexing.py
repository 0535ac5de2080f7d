"""Parsing C++ without the bodies of the functions in system headers, which only the indexer can."""

import os
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_uint, c_void_p, sizeof

from kargs.libclang import units
from kargs.libclang.handles import Unit
from kargs.libclang.loading import function

# Without the first of these, no template would be instantiated.
_INSTANTIATE_TEMPLATES, _SKIP_SYSTEM_BODIES = 0x04, 0x10
_NO_CALLBACKS = (c_void_p * 8)()

_create_action = function("IndexAction_create", c_void_p, c_void_p)
_dispose_action = function("IndexAction_dispose", None, c_void_p)
_index_file = function(
    "indexSourceFile", c_int, c_void_p, c_void_p, c_void_p, c_uint, c_uint, c_char_p, c_void_p,
    c_int, c_void_p, c_uint, c_void_p, c_uint,
)  # fmt: skip


def parse_without_system_bodies(path: str, arguments: Sequence[str]) -> Unit | None:
    """It reads the disk, since the indexer frees text in memory while the unit still needs it."""
    words = (c_char_p * len(arguments))(*map(os.fsencode, arguments))
    address = c_void_p()
    action = _create_action(units.INDEX)  # A used one would skip the bodies that it has seen.
    _index_file(
        action, None, _NO_CALLBACKS, sizeof(_NO_CALLBACKS),
        _INSTANTIATE_TEMPLATES | _SKIP_SYSTEM_BODIES, os.fsencode(path), words, len(words), None, 0,
        byref(address), 0,
    )  # fmt: skip
    _dispose_action(action)
    return Unit(address.value) if address.value else None
