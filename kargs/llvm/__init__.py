"""LLVM itself, and the syntax of its text, for the reader and the writer of IR."""

from kargs.errors import UsageError


def missing_llvmlite(error: Exception) -> UsageError:
    return UsageError(
        f"LLVM IR needs llvmlite, which cannot be loaded ({error}). Run `pip install llvmlite`, "
        "or on an Intel Mac, for which it has no wheel, `conda install -c conda-forge llvmlite`"
    )
