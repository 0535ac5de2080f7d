"""The macros that a driver's compiler defines of its own accord. No query of the device shows them.

Asking takes a few builds, so it is done only for a program that uses one.
"""

import json
import re
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache

from kargs.errors import UsageError
from kargs.frozen import replace
from kargs.inputs.c_text import without_comments
from kargs.inputs.compilers import KEY, compiler_of
from kargs.recording.profile import Profile
from kargs.text import listed

Macros = tuple[tuple[str, str, str | None], ...]
"""As in `Compiler.macros`."""
AskDriver = Callable[[str, str], Macros]
"""Given the names of a platform and its device. It raises `UsageError` if it cannot."""

# These depend on the processor or on the driver's release, so the vendor's name does not tell them.
_NAMES = (
    rb"POCL_DEVICE_ADDRESS_BITS\b",
    rb"__(?:(?:x86_64|i386|arm|aarch64|linux|unix|GNUC|clang_m(?:aj|in)or|SSE2|AVX(?:2|512F)?"
    rb"|AMD(?:GPU|GCN)?|amdgcn|[CG]PU)__|riscv|AMDGCN_WAVEFRONT_SIZE)\b",
)


class DriverMacros:
    """It may be used from many threads at once."""

    def __init__(self, ask_driver: AskDriver) -> None:
        self._ask_driver, self._lock = ask_driver, threading.Lock()
        self._profiles: dict[Profile, str] = {}
        self._failures: dict[Profile, str] = {}
        self._needed: dict[Profile, set[str]] = {}

    def profile_json(self, device: Profile) -> str:
        """With its compiler's macros, if some program has needed them."""
        return self._profiles.get(device, device.json)

    def learn_for(self, device: Profile, texts: Iterable[bytes]) -> None:
        """Asks the driver, once, if one of the texts uses such a macro."""
        if not (names := {name for text in texts for name in _used_in(text)}):
            return
        with self._lock:
            if device not in self._needed:
                try:
                    self._profiles[device] = self._with_macros(device)
                except UsageError as error:
                    self._failures[device] = str(error)
            self._needed.setdefault(device, set()).update(names)

    def problems(self) -> list[str]:
        return [
            f"the programs use {listed(sorted(self._needed[device]))}, and are read as if the "
            f"driver defined none, since it could not be asked: {why}"
            for device, why in self._failures.items()
        ]

    def _with_macros(self, device: Profile) -> str:
        document = json.loads(device.json)
        info = document["devices"][0]["online"][0]
        macros = self._ask_driver(document["platforms"][0].get("CL_PLATFORM_NAME", ""), device.name)
        info[KEY] = replace(compiler_of(info), macros=macros).to_json()
        return json.dumps(document, indent=1) + "\n"


@lru_cache(maxsize=256)
def _used_in(text: bytes) -> frozenset[str]:
    if not any(re.search(pattern, text) for pattern in _NAMES):
        return frozenset()
    code = without_comments(text)
    return frozenset(name.decode() for pattern in _NAMES for name in re.findall(pattern, code))
