"""The parts of `kargs.emit`: how Clang lowers types and parameters, and how LLVM spells them."""

from kargs.llvm import missing_llvmlite

try:
    import llvmlite.ir  # noqa: F401
except ImportError as error:
    raise missing_llvmlite(error) from None
