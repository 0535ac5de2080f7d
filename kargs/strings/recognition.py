"""Telling kernel source from prose, templates and fragments, by its text alone."""

import re
from collections.abc import Sequence

from kargs.frozen import Frozen

_NOT_CODE = re.compile(
    rb"""//(?:\\\r?\n|[^\r\n\0])*|/\*.*?\*/|R"([^\s()\\]{0,16})\(.*?\)\1"|"""
    rb""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}'""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(rb"(?m)^[ \t]*#(?:\\\r?\n|.)*")
_PARENTHESES = rb"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
# In a template, a placeholder may stand wherever a name or an attribute does.
_PLACEHOLDER = rb"\0|%\(\w+\)\w|%[\d.]*\w|\$?\{+[^{}\n;]*\}+|\$\w|@\w+@|<\w+>"
_ATTRIBUTE = rb"(?:(?:__attribute__|[A-Z_][A-Z_\d]+\b)(?:\s*%s)?|inline\b|%s)[\s\\]*" % (
    _PARENTHESES,
    _PLACEHOLDER,
)
_KEYWORD = (
    rb"(?:(?:__)?kernel|(?:__)?kernel_exec\s*%s|(?:[A-Z_]+_)?KERNEL(?:_[A-Z]+)?)" % _PARENTHESES
)
_HEAD = re.compile(
    rb"(?<!\w)(?:%s(?!\w)[\s\\]*(?:%s){0,8}void|void\s+%s)(?!\w)[\s\\]*(?:__attribute__\s*%s\s*)*"
    rb"(?P<name>(?:\w|\s*##\s*|%s)*)[\s\\]*(?P<open>\(|\Z|(?<=\0))"
    % (_KEYWORD, _ATTRIBUTE, _KEYWORD, _PARENTHESES, _PLACEHOLDER)
)
_AFTER_HEAD = re.compile(rb"%s[\s\\]*(?:%s){0,8}" % (_PARENTHESES, _ATTRIBUTE))
_ENDS_AS_CODE = re.compile(rb"(?:[;{})>\]\0]|\b(?:[A-Z_][A-Z_\d]+|extern|inline|static))\Z")
_HAS_CODE = re.compile(rb"(?m)[$%]|;[ \t]*\r?$|^\s*(?:typedef|struct|(?:__)?constant)\b")
_METAL = re.compile(rb"<metal_stdlib>|\[\[\s*(?:buffer|texture|thread\w+)\b|namespace\s+metal\b")
_TEMPLATE_MARK = re.compile(
    rb"\$\{[^}\n]*\}?|(?<!\w)\$\w+|%\(\w+\)[\d.]*[sdifgr]|<%|\{%|@\w+@|%%"
    rb"|(?m:^[ \t]*%[ \t]*end(?:if|for)\b)"
    # Elsewhere, `%d` may be a remainder.
    rb"|(?:[-+*/=<>(\[{,;]|\b(?:void|(?:__)?global|const|typedef)|#define[ \t]+\w+)"
    rb"\s*(%[\d.]*l*[a-z])"
    rb"|(?:\b(?:void|(?:__)?global|const|typedef)|[(\[])\s*(\{+\s*\w*\s*\}+)"
)


class Kernels(Frozen):
    """What a text shows of its kernels."""

    first_name: str | None
    offset: int
    """Of the first kernel in the text."""
    is_whole: bool
    """Whether the last kernel's body is there."""


def code_of(text: bytes) -> bytes:
    """With blanks in place of comments, strings and characters."""
    return _NOT_CODE.sub(lambda found: b" " * len(found[0]), text)


def kernels_in(text: bytes, is_built: bool = False) -> Kernels | None:
    """None unless the text defines a kernel, or starts to. What is built is never prose."""
    code = code_of(text)
    heads = [head for head in _HEAD.finditer(code) if is_built or _has_body(code, head)]
    if not heads or _METAL.search(code) or not (is_built or _is_code(code[: heads[0].start()])):
        return None
    name = heads[0]["name"].decode()
    is_whole = is_built or b"}" in code[heads[-1].end() :]
    return Kernels(name if name.isidentifier() else None, heads[0].start(), is_whole)


def _has_body(code: bytes, head: re.Match[bytes]) -> bool:
    """Whether a body follows the signature, or may follow in a part that is missing."""
    if head["open"] != b"(":
        return not head["name"] or b"\0" in head["name"]
    signature = _AFTER_HEAD.match(code, head.start("open"))
    if not signature:
        return True
    following = code[signature.end() : signature.end() + 1]
    ending = signature[0][signature[0].rfind(b")") :]
    if not following:
        return b"\n" in ending or b"\0" in ending
    return following in (b"{", b"#", b"%") or b"{" in ending


def _is_code(before: bytes) -> bool:
    """Whether what stands before the first kernel is code, and not the start of a sentence."""
    rest = _DIRECTIVE.sub(b"", before).rstrip()
    last_line = rest[rest.rfind(b"\n") + 1 :]
    return not rest or bool(_ENDS_AS_CODE.search(last_line) or _HAS_CODE.search(rest))


def placeholder_in(text: bytes) -> str | None:
    """The first thing that a template has and OpenCL C cannot."""
    found = _TEMPLATE_MARK.search(code_of(text))
    return found[found.lastindex or 0].strip().decode(errors="replace") if found else None


def belong_together(texts: Sequence[bytes]) -> bool:
    """Whether an array's strings are pieces of one program, rather than programs or names."""
    others = []
    for text in texts:
        kernels = kernels_in(text, is_built=True)
        if kernels and b"}" not in text[kernels.offset :]:
            return True
        if not kernels:
            others.append(text)
    return any(re.search(rb";\s*\Z|\}\s*\Z|\A\s*#\s*[a-z]+\s", text) for text in others)


def is_opencl_source(data: bytes) -> bool:
    """Whether a file defines a kernel in its own code: not in a string or a macro's argument."""
    code = _DIRECTIVE.sub(b"", code_of(data))
    depth = end = 0
    for head in _HEAD.finditer(code):
        depth += code.count(b"(", end, head.start()) - code.count(b")", end, head.start())
        end = head.start()
        if depth <= 0 and b"kernel" in head[0] and head["name"]:
            return True
    return False


def is_host_code(data: bytes, is_cxx: bool) -> bool:
    """Whether a C or C++ file without kernels shows that it is not meant for a device."""
    code = code_of(data)
    if re.search(
        rb"\b(?:__kernel|__global|get_(?:global|local|group)_id|KERNEL\w*\s+void)\b", code
    ):
        return False
    signs = rb"#\s*(?:include|import)\s*<|\bmain\s*\(|\bcl[A-Z]\w+\s*\(|\b(?:std|cl)::|\bcl_mem\b"
    return is_cxx or re.search(signs, code) is not None
