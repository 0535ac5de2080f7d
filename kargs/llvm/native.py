"""The calls into LLVM. Only workers load this, since LLVM may crash on damaged input."""

import re
from collections.abc import Iterable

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
        context = binding.create_context()  # In a shared one, a second `%struct.s` is renamed.
        try:
            if is_bitcode:
                self._module = binding.parse_bitcode(data, context)
            else:
                text = data.decode("utf-8-sig", errors="replace")
                self._module = binding.parse_assembly(text, context)
            self.printed = str(self._module)
        except (RuntimeError, UnicodeError) as error:
            problem = "the bitcode is truncated, damaged or too new"
            problem = problem if is_bitcode else "not whole LLVM IR"
            raise KargsError(f"{problem}: {_reason(error)}") from None

    def bitcode(self) -> bytes:
        try:
            self._module.verify()
        except RuntimeError as error:
            reason = str(error).partition("\n")[0]
            raise KargsError(f"LLVM finds the module invalid: {reason}") from None
        return bytes(self._module.as_bitcode())


def size_of(type_text: str, structs: Iterable[tuple[str, str]], data_layout: str) -> int | None:
    """In bytes. `structs` are the names and bodies of those that the type reaches."""
    lines = [f"%{quoted(name)} = type {body}" for name, body in structs]
    text = "\n".join([*lines, f"@value = external global {type_text}"])
    if re.search(r'= type opaque|target\("(?!spirv\.)|vscale', text):  # LLVM would crash on these.
        return None
    try:
        module = binding.parse_assembly(text, binding.create_context())
    except (RuntimeError, UnicodeError):
        return None
    with module, binding.create_target_data(data_layout) as layout:
        return int(layout.get_abi_size(module.get_global_variable("value").global_value_type))


def _reason(error: Exception) -> str:
    """llvmlite puts a heading before LLVM's message, and LLVM the faulty line after it."""
    lines = str(error).split("\n")
    return re.sub(r"^<string>:(\d+):\d+: error:", r"line \1:", lines[min(1, len(lines) - 1)])
