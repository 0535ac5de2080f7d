"""No query gives the macros of a driver's compiler, so a kernel copies them out as text."""

import re
from collections.abc import Iterable

KERNEL = "kargs_macros"
BUFFER_BYTES = 1 << 16
"""The size of the kernel's one argument, which must start as zeros."""


def source(names: Iterable[str]) -> bytes:
    """Its own names have a prefix, since a user's options may define any other."""
    lines = "".join(f'#ifdef {n}\n"{n} " KARGS_EXPANDED({n}) "\\n"\n#endif\n' for n in names)
    return f"""
#define KARGS_QUOTED(text) #text
#define KARGS_EXPANDED(name) KARGS_QUOTED(name)
__constant char kargs_text[] = "\\n"
{lines};
__kernel void {KERNEL}(__global char *kargs_out) {{
    for (int kargs_at = 0; kargs_at < {BUFFER_BYTES} && kargs_text[kargs_at]; kargs_at++)
        kargs_out[kargs_at] = kargs_text[kargs_at];
}}
""".encode()


def values(buffer: bytes | bytearray) -> dict[str, str]:
    """Those of the names that are macros, and what they expand to."""
    return dict(re.findall(r"(?m)^(\w+) (.*)\n", buffer.decode(errors="surrogateescape")))
