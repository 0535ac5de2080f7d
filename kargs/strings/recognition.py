"""Telling kernel source from prose, templates and fragments, by its text alone."""

import re
from collections.abc import Sequence

from kargs.frozen import Frozen

_NOT_CODE = re.compile(
    rb"""//(?:\\\r?\n|[^\r\n\0])*|/\*.*?(?:\*/|\Z)|"""
    rb"""R"([^\s()\\]{0,16})\(.*?(?:\)\1"|\Z)|"""
    rb""""(?:\\\r\n|\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}'""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(rb"(?m)^[ \t\0]*#(?:\\\r?\n|.)*")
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
    rb"(?P<name>(?:\w|\s*##\s*|%s)*)[\s\\]*(?P<open>\(|(?=[%%<{])|(?<=\0))"
    % (_KEYWORD, _ATTRIBUTE, _KEYWORD, _PARENTHESES, _PLACEHOLDER)
)
_SIGNATURE = re.compile(
    rb"%s(?:[\s\\]*(?:__attribute__|[A-Z_][A-Z_\d]+\b)(?:\s*%s)?)*" % ((_PARENTHESES,) * 2)
)
_STARTS_BODY = re.compile(rb"[\s\\]*(?:\{(?!\s*\.\.\.\s*\})|[#%$@<\0])|[ \t]*\r?\n\s*\Z")
_SENTENCE = re.compile(rb"[\s,.`'\"]*(?:[A-Za-z]+ ){2}[^;{}]*")
_INCLUDE = re.compile(rb"(?m)^[ \t\0]*#[ \t]*include\b")
_ENDS_AS_CODE = re.compile(rb"(?:[;{})>\]\0]|\b(?:[A-Z_][A-Z_\d]+|extern|inline|static))\Z")
_HAS_CODE = re.compile(rb"(?m)[$%]|;[ \t]*\r?$|^\s*(?:typedef|struct|(?:__)?constant)\b")
_METAL = re.compile(rb"<metal_stdlib>|\[\[\s*(?:buffer|texture|thread\w+)\b|namespace\s+metal\b")
_TEMPLATE_MARK = re.compile(
    rb"\$\{[^}\n]*\}?|(?<!\w)\$\w+|%\(\w+\)[\d.]*[sdifgr]|<%|\{%|\)\s*(\{\{)|@\w+@|%%"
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
    if not heads:
        include = _INCLUDE.search(code) if is_built else None
        return Kernels(None, include.start(), True) if include else None
    if _METAL.search(code):
        return None
    before, after = code[: heads[0].start()], code[heads[-1].end() :]
    if not is_built and (_leads_in_as_prose(before) or _trails_off_as_prose(after)):
        return None
    name = heads[0]["name"].decode(errors="replace")
    is_whole = is_built or b"}" in after
    return Kernels(name if name.isidentifier() else None, heads[0].start(), is_whole)


def _has_body(code: bytes, head: re.Match[bytes]) -> bool:
    """Whether a body follows the signature, or may follow in a part that is missing."""
    if head["open"] != b"(":
        return re.match(rb"[\s\0]*[({%<]", code[head.end() : head.end() + 80]) is not None
    signature = _SIGNATURE.match(code, head.start("open"))
    if not signature:
        return head.end() < len(code)
    return _STARTS_BODY.match(code, signature.end()) is not None


def _leads_in_as_prose(before: bytes) -> bool:
    rest = _DIRECTIVE.sub(b"", before).rstrip()
    if not rest or _ENDS_AS_CODE.search(rest[-80:]):
        return False
    is_template = rest[rest.rfind(b"\n") + 1 :].lstrip().startswith(b"%")
    is_sentence = rest.endswith((b":", b".", b"`", b"'", b'"')) and not is_template
    return is_sentence or not _HAS_CODE.search(rest)


def _trails_off_as_prose(after: bytes) -> bool:
    _, brace, rest = after.rpartition(b"}")
    return bool(brace) and _SENTENCE.fullmatch(rest) is not None


def placeholder_in(text: bytes) -> str | None:
    """The first thing that a template has and OpenCL C cannot."""
    found = _TEMPLATE_MARK.search(code_of(text))
    return found[found.lastindex or 0].strip().decode(errors="replace") if found else None


def belong_together(texts: Sequence[bytes]) -> bool:
    """Whether an array's strings are pieces of one program, rather than programs or names."""
    for text in texts:
        head = _HEAD.search(code_of(text))
        if head and b"}" not in text[head.end() :]:
            return True
        if not head and re.search(rb"[;{}]\s*\Z|\A\s*#\s*[a-z]+\s", text):
            return True
    return False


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
