"""LLVM IR and bitcode of any version, parsed and printed again by LLVM. Runs only in a worker."""

import re

from llvmlite import binding

from kargs.errors import KargsError
from kargs.inputs.request import File
from kargs.model import Program
from kargs.readers.llvm_text import read_module


def read_llvm(file: File, is_bitcode: bool) -> Program:
    written = "" if is_bitcode else file.data.decode("utf-8-sig", errors="replace")
    if "\0" in written:  # LLVM would stop there without a word
        raise KargsError("not LLVM IR: it holds NUL bytes; save it as UTF-8")
    context = binding.create_context()  # in a shared one, a second `%struct.s` is renamed
    try:
        if is_bitcode:
            module = binding.parse_bitcode(file.data, context)
        else:
            module = binding.parse_assembly(written, context)
        printed = str(module)
    except (RuntimeError, UnicodeError) as error:
        what = "the bitcode is truncated, damaged or too new" if is_bitcode else "not whole LLVM IR"
        raise KargsError(f"{what}: {_reason(error)}") from None
    with module, binding.create_target_data(module.data_layout) as layout:

        def size_of(struct_name: str) -> int | None:
            try:
                struct = module.get_struct_type(struct_name)
            except (NameError, UnicodeError):
                return None
            known = module.data_layout and not struct.is_opaque_struct
            return layout.get_abi_size(struct) if known else None

        return read_module(file.path, printed, size_of, written)


def _reason(error: Exception) -> str:
    """llvmlite puts a heading before LLVM's message, and LLVM the faulty line after it."""
    lines = str(error).split("\n")
    return re.sub(r"^<string>:(\d+):\d+: error:", r"line \1:", lines[min(1, len(lines) - 1)])
