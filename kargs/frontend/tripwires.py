"""Having Clang's preprocessor report whatever would make a shortcut unsafe.

A parse that skips function bodies still preprocesses them. So a header of ours goes before the
source, and makes the preprocessor raise a diagnostic at each `kernel`, and at each word that could
start a pragma with a lasting effect. Each such trap is a tripwire, or wire. Their diagnostics are
read here and never shown. Most are set with `#pragma GCC poison`, which reports each use of a word.

A missing brace can hide a kernel inside a skipped body: then there are more keywords than kernels.
A pragma in a skipped body is dropped: then a wire has tripped after a function's declarator.
"""

import os
import re
from collections.abc import Iterable

from kargs.frontend.parsed import Compilation, Parsed
from kargs.frozen import Frozen, replace
from kargs.libclang import cursors, diagnostics, functions, locations, units
from kargs.libclang.diagnostics import CXDiagnostic
from kargs.libclang.handles import Cursor, CXLocation
from kargs.libclang.loading import HEADERS

HEADER_NAME = "kargs-tripwires.h"
_HEADER_PATH = os.path.join(HEADERS, HEADER_NAME)
_KEYWORDS = (b"kernel", b"__kernel")

# These pragmas are common, and they are safe anywhere but in a skipped body.
_COMMON_PRAGMAS = b"pack EXTENSION"
# These are lost in a skipped body or in a precompiled header, or could silence a wire.
_RARE_PRAGMAS = (
    b"align ms_struct pointers_to_members redefine_extname weak attribute push_macro pop_macro "
    b"diagnostic system_header poison deprecated final restrict_expansion visibility"
)
# These make a kernel without the keyword, or a pragma in a way that only Windows targets have.
_UNWATCHED_FORMS = (
    b"device_kernel __device_kernel__ nvptx_kernel __nvptx_kernel__ amdgpu_kernel "
    b"__amdgpu_kernel__ __pragma"
)

# In a pragma, one of these stands right before such a word. A comment could hide one, so its end
# counts too.
_BEFORE_A_PRAGMA = (b"pragma", b"OPENCL", b"clang", b"GCC", b"options", b"*/")
# These stand before a keyword that is tested or redefined. `#ifdef kernel` would find our macro
# for it, and `#define kernel` would replace that.
_BEFORE_A_TESTED_MACRO = (b"def", b"define", b"defined", b"*/")
_CONTEXT_BYTES = 100
_LINE_SPLICE = rb"(?:\\|\?\?/)[ \t\v\f]*(?:\r\n?|\n\r?)"
# This matches the rest of a pragma's line, then only blank lines, `//`, pragmas and `#endif`.
_NO_TOKENS = (
    rb"[^\r\n\\/?]*(?:[\r\n](?:[ \t]*(?://|#pragma|#endif)[^\r\n\\?*]*|[ \t]*))+(?:typedef +)?"
)

# Each keyword becomes a macro for itself and two wires. The first trips when the macro is
# expanded, and the second when the result is used. They alternate, unless another macro turns
# the keyword into a string, drops it or repeats it.
_EXPANDED = "macro '__kargs_expanded' has been marked as deprecated"
_USED = "kargs: a kernel"
_POISONED = "attempt to use a poisoned identifier"
_KEYWORD_MACROS = b"""
#if defined(kernel) || defined(__kernel)
#error
#endif
#define __kargs_expanded
#define kernel __kargs_expanded _Pragma("GCC error \\"kargs: a kernel\\"") kernel
#define __kernel __kargs_expanded _Pragma("GCC error \\"kargs: a kernel\\"") __kernel
#pragma GCC poison kernel __kernel %s %s
""" % (_COMMON_PRAGMAS, _UNWATCHED_FORMS)

ARMING_LINE = b"#pragma clang deprecated(__kargs_expanded)\n"
"""A precompiled header forgets this pragma, so a source that follows one must repeat it."""

# A preamble is moved to a file of its own, where these macros would have other values.
_POSITION_MACROS = (b"__LINE__", b"__FILE__", b"__FILE_NAME__", b"__BASE_FILE__", b"__COUNTER__")

# A body that never closes swallows this declaration, though Clang says nothing of it.
_END_NAME = b"__kargs_end_of_source"
_END = b'_Static_assert(1, ""); __attribute__((unused)) void %s(void);\n' % _END_NAME


def _header(skipping: bool, preamble: bool) -> bytes:
    lines = [
        b"#pragma clang system_header\n",
        b'#pragma clang diagnostic warning "-Wdeprecated-pragma"\n',
        *(b"#pragma clang deprecated(%s)\n" % name for name in _POSITION_MACROS if preamble),
        _KEYWORD_MACROS if skipping else b"",
        b"#pragma GCC poison %s\n" % _RARE_PRAGMAS,
        ARMING_LINE if skipping else b"",
    ]
    return b"".join(lines)


def skipping_bodies(compilation: Compilation) -> Compilation:
    """The compilation with its bodies skipped, and the wires that `read` needs."""
    wired = _with_header(compilation, _header(skipping=True, preamble=False))
    return replace(with_end(wired), flags=compilation.flags | units.SKIP_BODIES)


def can_watch(options: Iterable[str]) -> bool:
    """The options' macros are defined before any wire, so one could test `kernel` unseen."""
    return not any("defined" in option or "__pragma" in option for option in options)


def with_end(compilation: Compilation) -> Compilation:
    """The compilation with a last declaration, which shows that every body was closed."""
    return compilation.followed_by(_END)


def for_preamble(compilation: Compilation) -> Compilation:
    """The compilation with more wires, for all that a precompiled header would lose."""
    return _with_header(compilation, _header(is_skipping(compilation), preamble=True))


def is_skipping(compilation: Compilation) -> bool:
    return bool(compilation.flags & units.SKIP_BODIES)


def _with_header(compilation: Compilation, text: bytes) -> Compilation:
    arguments = compilation.arguments
    if _HEADER_PATH not in compilation.files:
        arguments = ("-Xclang", "-include", "-Xclang", _HEADER_PATH, *arguments)
    if "-w" in arguments:  # It would silence a wire.
        arguments = tuple(word for word in arguments if word != "-w")
    files = {**compilation.files, _HEADER_PATH: text}
    return replace(compilation, arguments=arguments, files=files)


class Verdict(Frozen):
    """What the wires say about a parse that skipped bodies."""

    diagnostics: list[CXDiagnostic]
    """Those that Clang would have raised without the wires."""
    saw_every_kernel: bool
    """Whether the bodies ended where they should, as far as any kernel is concerned."""
    is_exact: bool
    """Whether it has no errors, and declares just what a full parse would."""


def read(parsed: Parsed) -> Verdict:
    """Separate the wires' diagnostics from Clang's own, and judge the parse by them."""
    own: list[CXDiagnostic] = []
    poisoned: list[CXLocation] = []
    expanded = used = 0
    alternate, previous = True, ""
    for found in parsed.diagnostics:
        message = diagnostics.message(found)
        if message == _POISONED:
            poisoned.append(diagnostics.location(found))
        elif message == _EXPANDED:
            expanded += 1
            here = locations.position(diagnostics.location(found))
            if previous == _POISONED and locations.position(poisoned[-1]) == here:
                poisoned.pop()  # The poisoned word was expanded, so no directive holds it.
        elif message == _USED:
            used += 1
            alternate = alternate and used == expanded
        else:
            own.append(found)
        previous = message
    reached_end = any(function.name == _END_NAME for function in parsed.functions[-1:])
    saw_every_kernel = reached_end and used == len(parsed.kernels)
    is_exact = (
        saw_every_kernel
        and alternate
        and used == expanded
        # A skipped body can redeclare a kernel that has a prototype, or hide its definition.
        and all(function.is_definition for function, _ in parsed.kernels)
        and all(_is_plain_warning(found) for found in own)
        # The first poisoned word is that of the arming line.
        and _are_harmless(parsed, poisoned[1:])
    )
    return Verdict(own, saw_every_kernel, is_exact)


def _is_plain_warning(found: CXDiagnostic) -> bool:
    """Whether it is a warning that a full parse would raise in the same words."""
    if diagnostics.is_error(found) or diagnostics.option(found) == "-Winvalid-pp-token":
        return False  # A header that is a raw string has such a token, and must be read again.
    places = (diagnostics.location(each) for each in (found, *diagnostics.notes(found)))
    files = (locations.spelling_position(place)[0] for place in places)
    return not any(file and locations.file_name(file) == _HEADER_PATH for file in files)


def _are_harmless(parsed: Parsed, poisoned: Iterable[CXLocation]) -> bool:
    """Most poisoned words are only a variable's name, or a keyword in a macro's definition."""
    pragmas = []
    for location in poisoned:
        before, word = _word_at(parsed, location)
        if not word or word in _UNWATCHED_FORMS.split():
            return False
        if word in _KEYWORDS:
            is_in_a_condition = re.search(rb"if\b[^\r\n]*\Z", before)
            if is_in_a_condition or before.endswith(_BEFORE_A_TESTED_MACRO):
                return False
            continue
        if not before.endswith(_BEFORE_A_PRAGMA):
            continue
        if word not in _COMMON_PRAGMAS.split():
            return False
        pragmas.append(location)
    return not pragmas or not _may_be_in_a_body(parsed, pragmas)


def _word_at(parsed: Parsed, location: CXLocation) -> tuple[bytes, bytes]:
    """The text before a word, and the word, which is empty if either cannot be read."""
    file, _, _, offset = locations.spelling_position(location)
    if not file:  # The word came from `_Pragma`, `##` or an option.
        return b"", b""
    start = max(offset - _CONTEXT_BYTES, 0)
    text = locations.file_contents(parsed.unit, file, start, offset + _CONTEXT_BYTES)
    before = re.sub(_LINE_SPLICE, b"", text[: offset - start]).rstrip(b" \t\v\f\0(")
    word = re.match(rb"\w+(?=[^\w\\?])", re.sub(_LINE_SPLICE, b"", text[offset - start :]))
    is_cut_short = start > 0 and len(before) < len(b"options")
    return before, word[0] if word and not is_cut_short else b""


def _may_be_in_a_body(parsed: Parsed, pragmas: list[CXLocation]) -> bool:
    """Clang does not say where a skipped body ends, only what is declared before and after it."""
    declarations = functions.all_declarations(parsed.unit)
    declared = [cursor for cursor, _ in declarations]
    for pragma in pragmas:
        count = locations.count_before(declared, pragma, cursors.location)
        if count == len(declared):
            return True
        cursor, is_definition = declarations[count - 1]
        follows_a_body = count and is_definition and cursor.kind == cursors.FUNCTION_DECL
        if follows_a_body and not _leads_straight_to(parsed, pragma, declared[count]):
            return True
    return False


def _leads_straight_to(parsed: Parsed, pragma: CXLocation, declaration: Cursor) -> bool:
    """Whether no token, and so no closing brace, stands between the two."""
    first = locations.start_of(cursors.extent(declaration))
    file, _, _, start = locations.spelling_position(pragma)
    end_file, _, _, end = position = locations.spelling_position(first)
    if not file or file != end_file or position != locations.expansion_position(first):
        return False
    return bool(re.fullmatch(_NO_TOKENS, locations.file_contents(parsed.unit, file, start, end)))
