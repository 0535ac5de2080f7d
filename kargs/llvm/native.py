"""The calls into LLVM. Only workers load this, since LLVM may crash on damaged input."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from kargs.errors import KargsError
from kargs.inputs.formats import BITCODE_MAGIC
from kargs.llvm import missing_llvmlite
from kargs.llvm.text import quoted

try:
    from llvmlite import binding
except (ImportError, OSError) as error:
    raise missing_llvmlite(error) from None


class Module:
    """Text or bitcode of any version, as LLVM reads it. Raises `KargsError` if LLVM cannot."""

    def __init__(self, data: bytes) -> None:
        is_bitcode = data.startswith(BITCODE_MAGIC)
        self.written = None if is_bitcode else data.decode("utf-8-sig", errors="surrogateescape")
        """The text as it came, before LLVM made its typed pointers opaque."""
        if self.written and "\0" in self.written:  # LLVM would stop there without a word.
            raise KargsError("not LLVM IR: it holds NUL bytes; save it as UTF-8")
        try:
            with _parsed(data) as module:
                self.printed = str(module)
        except (RuntimeError, UnicodeError) as error:
            problem = "the bitcode is truncated, damaged or too new"
            problem = problem if is_bitcode else "not whole LLVM IR"
            raise KargsError(f"{problem}: {_reason(error)}") from None


def bitcode(data: bytes) -> bytes:
    """Of a module's text. Raises `KargsError` unless LLVM parses and verifies it."""
    try:
        with _parsed(data) as module:
            module.verify()
            return bytes(module.as_bitcode())
    except RuntimeError as error:
        raise KargsError(f"LLVM finds the module invalid: {_reason(error)}") from None


@lru_cache(maxsize=1024)
def size_of(type_text: str, structs: tuple[tuple[str, str], ...], data_layout: str) -> int | None:
    """In bytes. `structs` are the names and bodies of those that the type reaches."""
    lines = [f"%{quoted(name)} = type {body}" for name, body in structs]
    text = "\n".join([*lines, f"@value = external global {type_text}"])
    if re.search(r'= type opaque|target\("(?!spirv\.)|vscale', text):  # LLVM would crash on these.
        return None
    try:
        with _parsed(text.encode(errors="surrogateescape")) as module:
            value_type = module.get_global_variable("value").global_value_type
            with binding.create_target_data(data_layout) as layout:
                return int(layout.get_abi_size(value_type))
    except RuntimeError:
        return None


@contextmanager
def _parsed(data: bytes) -> Iterator[binding.ModuleRef]:
    """Frees the module before its context. The garbage collector may not, and LLVM then crashes."""
    with binding.create_context() as context:  # In a shared one, a second `%struct.s` is renamed.
        if data.startswith(BITCODE_MAGIC):
            module = binding.parse_bitcode(data, context)
        else:
            module = binding.parse_assembly(data.decode("utf-8-sig", errors="replace"), context)
        with module:
            yield module


def _reason(error: Exception) -> str:
    """llvmlite may put a heading before LLVM's message, and LLVM the faulty line after it."""
    message = re.sub(r"^LLVM .* parsing error\n", "", str(error)).partition("\n")[0]
    return re.sub(r"^<string>:(\d+):\d+: error:", r"line \1:", message)
