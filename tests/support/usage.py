"""What `clang -O2` infers of each pointer argument, beside kargs's `usage`."""

import re

MEANING = {"readnone": "unused", "readonly": "read", "writeonly": "write"}
OPTIMIZED_IR = ["-O2", "-S", "-emit-llvm", "-o", "-"]
_ACCESSES = {"unused": set(), "read": {"r"}, "write": {"w"}, "read_write": {"r", "w"}}


def inferred(ir):
    """For each kernel, the usage of each parameter. None where Clang infers nothing."""
    found = {}
    for name, parameters in re.findall(
        r"^define .*spir_kernel void @([^(]+)\((.*)\) .*\{$", ir, re.M
    ):
        while (flat := re.sub(r"\([^()]*\)", "", parameters)) != parameters:
            parameters = flat
        found[name] = [
            next((MEANING[word] for word in parameter.split() if word in MEANING), None)
            for parameter in parameters.split(",")
            if parameter
        ]
    return found


def pairs(ir, kernels):
    """A label, Clang's answer and ours, for each buffer that Clang marks."""
    theirs = inferred(ir)
    for kernel in kernels:
        for argument, usage in zip(kernel["arguments"], theirs[kernel["name"]], strict=True):
            if usage and argument["kind"] in ("buffer", "local"):
                yield f"{kernel['name']}({argument['name']})", usage, argument["usage"]


def covers(usage, other):
    """Whether `usage` allows every access of `other`. Null allows all."""
    return _ACCESSES[usage or "read_write"] >= _ACCESSES[other]
