"""The one table of input formats, and how a file's format is told."""

import re
from typing import Literal

Format = Literal["source", "piglit", "llvm", "spirv", "manifest", "foreign"]
"""`foreign` is what a back end or a driver makes of a module, which kargs refuses by name."""

SUFFIXES: dict[Format, tuple[str, ...]] = {
    "source": (".cl", ".clcpp", ".ocl", ".opencl"),
    "piglit": (".program_test",),
    "llvm": (".ll", ".bc"),
    "spirv": (".spv",),
    "manifest": (".json",),
}
SOURCES = SUFFIXES["source"]
SOURCES_AND_TESTS = SOURCES + SUFFIXES["piglit"]
COMPILED = SUFFIXES["llvm"] + SUFFIXES["spirv"]

HostLanguage = Literal["python", "c", "c++"]
HOST_SUFFIXES: dict[HostLanguage, tuple[str, ...]] = {
    "python": (".py", ".pyw"),
    "c": (".c", ".h", ".inc", ".inl", ".m"),
    "c++": (".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".ipp", ".cu", ".mm"),
}
HOSTS = tuple(suffix for suffixes in HOST_SUFFIXES.values() for suffix in suffixes)

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")  # The second is that of its wrapper.
TELLING_BYTES = 1 << 16
"""How far into a file its format is looked for. A licence or a test's comments may come first."""
_SPIRV_MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
# After any comments, a module starts with one of these, and no source does.
_IR_START = (
    rb"(;.*\n\s*)*(source_filename =|target (datalayout|triple) =|(define|declare) [^(\n]*@"
    rb"|%\S+ = type|@\S+ =)"
)
_COMMENTS = rb"(?:(?://|;).*\n\s*|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/\s*)*"
_ASSEMBLY_START = rb"\.(version|text|section|file|amd\w+|\w+_syntax)\s|OpCapability\s|119734787 "


def format_of(path: str, data: bytes) -> Format:
    """The content decides, since stdin has no name. The name picks the error for a broken file."""
    start = data[:TELLING_BYTES].removeprefix(BYTE_ORDER_MARK).lstrip()
    if start.startswith(_SPIRV_MAGIC):
        return "spirv"
    if start.startswith(b"{") and start[1:].lstrip().startswith(b'"'):
        return "manifest"
    # Looking at the first letters spares most runs the compiling of the pattern.
    may_be_ir = start.startswith((b";", b"so", b"ta", b"de", b"%", b"@"))
    if start.startswith(BITCODE_MAGIC) or (may_be_ir and re.match(_IR_START, start)):
        return "llvm"
    if _is_foreign(start):
        return "foreign"
    named = (name for name, suffixes in SUFFIXES.items() if path.lower().endswith(suffixes))
    return next(named, "source")


def _is_foreign(start: bytes) -> bool:
    head = start[:4096]
    if b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16 has NULs.
        return re.search(rb"[\x01-\x08\x7f]|\0{4}|\n\.target", head) is not None
    code = re.sub(_COMMENTS, b"", start, count=1)
    if not (code.startswith((b".", b"O", b"1")) and re.match(_ASSEMBLY_START, code)):
        return False
    words = (b".version", b".amd", b".AMD", b".globl", b"OpCapability", b"119734787 ")
    return any(word in start for word in words)


def host_language(path: str, data: bytes) -> HostLanguage | None:
    """The language of a file that may hold kernels in strings. A C file may be OpenCL itself."""
    name = path.lower()
    if name.endswith(HOSTS):
        return next(each for each, suffixes in HOST_SUFFIXES.items() if name.endswith(suffixes))
    if name.endswith(SOURCES_AND_TESTS):
        return None
    # A pipe or a script has no suffix.
    if data.startswith(b"#!") and b"python" in data.partition(b"\n")[0]:
        return "python"
    if b"pyopencl" in data and re.search(rb"(?m)^(import|from) pyopencl\b", data):
        return "python"
    signs = (b"<CL/", b"<OpenCL/", b"clCreateProgramWithSource", b"cl::Program")
    return "c" if any(sign in data for sign in signs) else None


def may_hold_kernels(data: bytes) -> bool:
    """A cheap test of a host file. Each pattern starts with a literal, which is quick to find."""
    # The words may be in two literals, and an attribute, a macro or a hole may be between them.
    then_void = (
        rb"""\b(?:[\s"'\\\xc2\xa0]|(?<=\\)[nrt])*"""
        rb"(?:void|(?:[_A-Z$%{+</#]|inline|extern|static)[^;]{0,300}?void)"
    )
    after_keyword = [
        then_void,
        rb"_exec\b",
        rb"\s+(?:u?int|u?long|float|double)\s+\w+\s*\(",  # Such a kernel's error must be reported.
    ]
    if b"void" in data:  # The keyword may be a literal of its own, or a comment may follow it.
        after_keyword.append(rb"(?:(?<=[\"']kernel)|(?<=__kernel))\s*[\"'/]")
    patterns = (
        rb"kernel(?:%s)" % b"|".join(after_keyword),
        rb"KERNEL(?:_[A-Z]+)?" + then_void,
        rb"void\s+(?:__)?kernel\s",
        rb"define[ \t]+\w+[ \t]+(?:__)?kernel\b",
        rb"#include(?<=[\"'(]#include)",  # A string may include its kernels.
        rb'"(?:""|\w*\(|\\n)\s*#include',
    )
    return any(re.search(pattern, data) for pattern in patterns)


def is_bindings(data: bytes) -> bool:
    """Whether `bindgen` wrote it. Its comments quote kernels, and the next run may replace it."""
    return b"Host bindings for" in data[:100] and b"bindgen;" in data


def is_program_test(path: str) -> bool:
    return path.lower().endswith(SUFFIXES["piglit"])


def is_cxx(path: str) -> bool:
    """Whether a source is C++ for OpenCL unless its options say otherwise."""
    return path.lower().endswith(".clcpp")
