"""Telling kernel source from prose, templates and fragments, by its text alone."""

import re
from collections.abc import Iterator, Sequence

from kargs.frozen import Frozen

_NOT_CODE = re.compile(
    rb"""//(?:\\\r?\n|[^\r\n\0])*|/\*.*?(?:\*/|\Z)|"""
    rb"""R"([^\s()\\]{0,16})\(.*?(?:\)\1"|\Z)|"""
    rb"""(?<!\\)"(?:\\\r\n|\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}'""",
    re.DOTALL,
)
DIRECTIVE = re.compile(rb"(?m)^[ \t\0]*#(?:\\\r?\n|.)*")
_PARENTHESES = rb"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
# In a template, a placeholder may stand wherever a name or an attribute does.
_PLACEHOLDER = rb"\0|%\(\w+\)\w|%[\d.]*\w|\$?\{+[^{}\n;]*\}+|\$\w|@\w+@|<\w+>"
_ATTRIBUTE = (
    rb"(?:(?:__attribute__|[A-Z_][A-Z_\d]+\b)(?:\s*%s)?|(?:inline|extern|static)\b|%s)[\s\\]*"
    % (
        _PARENTHESES,
        _PLACEHOLDER,
    )
)
_KEYWORD = (
    rb"(?:(?:__)?kernel|(?:__)?kernel_exec\s*%s|(?:[A-Z_]+_)?KERNEL(?:_[A-Z]+)?)" % _PARENTHESES
)
_HEAD = re.compile(
    rb"(?<!\w)(?:%s(?!\w)[\s\\]*(?:%s){0,8}void|void\s+%s)(?!\w)[\s\\]*(?:__attribute__\s*%s\s*)*"
    rb"(?P<name>(?:[\w\x80-\xff]|\s*##\s*|%s)*)[\s\\]*(?P<open>\(|(?=[%%<{])|(?<=\0))"
    % (_KEYWORD, _ATTRIBUTE, _KEYWORD, _PARENTHESES, _PLACEHOLDER)
)
_DEFINES_KEYWORD = re.compile(
    rb"#[ \t]*define[ \t]+(\w+)(?:\([^()]*\))?[\s\\]+(?:__attribute__\s*%s[\s\\]*)?"
    rb"(?:__)?kernel(?=[ \t]*(?:\r?\n|\Z)|[\s\\]+(?:void|__attribute__)\b)" % _PARENTHESES
)
_STARTS_DECLARATION = re.compile(rb"(?m)(?:^|[;}])[ \t]*(\w+)(?=\s+\w|\s*\()")
_OTHER_RESULT = re.compile(rb"\b(?:__)?kernel\s+(?:u?(?:int|long)|float|double)\s+\w+\s*\(")
_SIGNATURE = re.compile(
    rb"%s(?:[\s\\]*(?:__attribute__|[A-Z_][A-Z_\d]+\b)(?:\s*%s)?)*" % ((_PARENTHESES,) * 2)
)
_STARTS_BODY = re.compile(rb"[\s\\]*(?:\{(?!\s*\.\.\.\s*\})|[#%$@<\0])|[ \t]*\r?\n\s*\Z")
_SENTENCE = re.compile(rb"[\s,.`'\"]*(?:[A-Za-z]+ ){2}[^;{}]*")
_INCLUDE = re.compile(rb"(?m)^[ \t\0]*#[ \t]*include\b")
_ENDS_AS_CODE = re.compile(rb"(?:[;{})>\]\0]|\b(?:[A-Z_][A-Z_\d]+|extern|inline|static))\Z")
_HAS_CODE = re.compile(rb"(?m)[$%]|;[ \t]*\r?$|^[ \t]*(?:typedef|struct|(?:__)?constant)\b")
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
    """With blanks in place of comments, strings and characters. Every offset stays."""
    # To Clang, a carriage return alone ends a line, and a no-break space is a space.
    text = re.sub(rb"\r(?!\n)", b"\n", text).replace(b"\xc2\xa0", b"  ")
    return _NOT_CODE.sub(lambda found: b" " * len(found[0]), text)


def kernel_heads(code: bytes) -> Iterator[re.Match[bytes]]:
    """Each `kernel void name(`, in any of its spellings. The group `name` may be empty."""
    return _HEAD.finditer(code)


def disguised_kernels(code: bytes) -> Iterator[re.Match[bytes]]:
    """Kernels whose keyword is in a macro of the text's own, or that fail to return `void`."""
    if macros := set(_DEFINES_KEYWORD.findall(code)):
        yield from (found for found in _STARTS_DECLARATION.finditer(code) if found[1] in macros)
    yield from _OTHER_RESULT.finditer(code)


def kernels_in(text: bytes, is_built: bool = False) -> Kernels | None:
    """None unless the text defines a kernel, or starts to. What is built is never prose."""
    code = code_of(text)
    heads = [head for head in _HEAD.finditer(code) if is_built or has_body(code, head)]
    if not heads and (is_built or b"{" in code):
        heads = list(disguised_kernels(code))
    if not heads:
        include = _INCLUDE.search(code) if is_built else None
        return Kernels(None, include.start(), True) if include else None
    if _METAL.search(code):
        return None
    before, after = code[: heads[0].start()], code[heads[-1].end() :]
    if not is_built and (_leads_in_as_prose(before) or _trails_off_as_prose(after)):
        return None
    name = heads[0].groupdict().get("name", b"").decode(errors="replace")
    is_whole = is_built or b"}" in after
    return Kernels(name if name.isidentifier() else None, heads[0].start(), is_whole)


def has_body(code: bytes, head: re.Match[bytes]) -> bool:
    """Whether a body follows the signature, or may follow in a part that is missing."""
    if head["open"] != b"(":
        return re.match(rb"[\s\0]*[({%<]", code[head.end() : head.end() + 80]) is not None
    signature = _SIGNATURE.match(code, head.start("open"))
    if not signature:
        return head.end() < len(code)
    return _STARTS_BODY.match(code, signature.end()) is not None


def _leads_in_as_prose(before: bytes) -> bool:
    rest = DIRECTIVE.sub(b"", before).rstrip()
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
