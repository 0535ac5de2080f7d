"""Vendors' extensions that Clang does not know. Only the vendor can judge their names."""

import re
from collections.abc import Iterable

from kargs.checks.compilers.built_ins import UNKNOWN_NAME, BuiltIns
from kargs.checks.rule import declare
from kargs.frozen import replace
from kargs.inputs.device_options import extension_switches
from kargs.inputs.prepare import Parse, Prepared
from kargs.inputs.source import Source
from kargs.model import Diagnostic, Program
from kargs.rules import is_from_clang, with_notes

VENDOR_EXTENSION = declare(
    "vendor-extension",
    "A name from a vendor's extension, which only its compiler can judge.",
    "warning",
)
TWO_VENDORS = declare(
    "two-vendors", "The source tests the macros of two vendors, and both are on.", "warning"
)

_VENDOR_EXTENSION = r"cl_(?!khr_|ext_|clang_)([A-Za-z]+)_\w+"
_UNKNOWN_PRAGMA = r"OpenCL extension '(\w+)' unknown"
# These add options, attributes, pragmas or calls for the host, and no function or type.
_WITHOUT_NAMES = r"cl_(nv|pocl)_\w+|\w+(_sub_?group_size|_printf|_query|_sharing|_options|_hints?)"
# Most names carry their vendor's, as `qcom_dot8_acc` and `CLK_NV12_INTEL` do. These do not.
_UNMARKED_NAMES = {
    "cl_qcom_extra_vector_types": r"((as|convert)_)?u?(char|short|int|long|half|float)32(_\w+)?"
    r"|v(load|store)32",
    "cl_amd_popcnt": "popcnt",
    "cl_amd_device_attribute_query": r"__builtin_amdgcn_\w+",
    "cl_intel_subgroups": r"__builtin_IB_\w+",
    "cl_nv_pragma_unroll": r"__nvvm_\w+",
}


def switched_on(options: tuple[str, ...]) -> list[str]:
    """The vendors' extensions that these options name."""
    switches = extension_switches(options)
    return [name for name, is_on in switches.items() if is_on and _vendor(name)]


def lenient_options(program: Program) -> tuple[str, ...]:
    """Under -Werror, Clang's ignorance of a listed extension would be an error."""
    listed = switched_on(program.build.options or ())
    flags = {each.rule for each in program.errors if _is_ignorance(each, listed)}
    return tuple(flag.replace("-W", "-Wno-error=", 1) for flag in sorted(flags))


def without_errors_about_their_names(
    diagnostics: Iterable[Diagnostic], options: tuple[str, ...], built_ins: BuiltIns
) -> tuple[Diagnostic, ...]:
    """One finding in place of the errors that come from a listed extension's own names."""
    switches = extension_switches(options)
    groups = with_notes(diagnostics)
    pragmas = (re.match(_UNKNOWN_PRAGMA, first.message) for first, *_ in groups)
    enabled = [found[1] for found in pragmas if found]
    listed = [name for name, is_on in switches.items() if is_on]
    groups = [group for group in groups if not _is_ignorance(group[0], listed)]
    vendors = [name for name in listed if _vendor(name)]

    unknown = {
        first: found[1]
        for first, *_ in groups
        if first.severity == "error" and (found := re.match(UNKNOWN_NAME, first.message))
    }
    theirs = {
        error: extension
        for error, name in unknown.items()
        if vendors and not built_ins.knows(name)
        if (extension := _owner(name, error, vendors, enabled))
    }
    unjudged = _lines_affected_by(theirs, unknown)
    kept: list[Diagnostic] = []
    for first, *notes in groups:
        if first in theirs and not any(each.rule == VENDOR_EXTENSION.name for each in kept):
            message = (
                f"'{unknown[first]}' is unknown to Clang, and taken to come with {theirs[first]}"
            )
            kept.append(replace(first, rule=VENDOR_EXTENSION.name, message=message, hint=None))
        elif not (is_from_clang(first) and (first.path, first.line) in unjudged):
            kept += [first, *notes]
    return tuple(kept)


def two_vendors(
    program: Program, prepared: Prepared, parse: Parse, texts: Iterable[bytes]
) -> tuple[Diagnostic, ...]:
    """With no device, Clang has Intel's and AMD's extensions on, beside any that the user adds."""
    if not (added := switched_on(prepared.given)):
        return ()
    conditions = (line for text in texts for line in re.findall(rb"#[ \t]*(?:el)?if.*", text))
    words = re.findall(r"\w+", b" ".join(conditions).decode("latin-1"))
    tested = [name for name in dict.fromkeys(words) if _vendor(name)]
    if len(set(map(_vendor, tested))) < 2:
        return ()
    text = "".join(f"#ifdef {name}\nkernel void has_{name}() {{}}\n#endif\n" for name in tested)
    probe = parse(Source(text.encode(), prepared.source.paths[:1], (1,)), prepared.options())
    on = [name for name in tested if f"has_{name}" in probe]
    given = [name for name in on if name in added]
    others = [name for name in on if given and _vendor(name) != _vendor(given[0])]
    if not others:
        return ()
    message = f"two vendors' macros are on, as on no device: {given[0]} and {others[0]}"
    hint = f"pass --device, or {' '.join(f'-U{name}' for name in others)}"
    return (TWO_VENDORS.finding(message, program.path, hint=hint),)


def _vendor(extension: str) -> str | None:
    found = re.fullmatch(_VENDOR_EXTENSION, extension)
    return found[1].lower() if found else None


def _is_ignorance(found: Diagnostic, listed: list[str]) -> bool:
    """Whether Clang says only that it does not know an extension, or a vendor's attribute."""
    if pragma := re.match(_UNKNOWN_PRAGMA, found.message):
        return pragma[1] in listed
    attribute = re.match(r"unknown attribute '([a-z]+)_", found.message)
    return attribute is not None and attribute[1] in map(_vendor, listed)


def _owner(name: str, error: Diagnostic, listed: list[str], enabled: list[str]) -> str | None:
    """The extension that a name is likely to come with. `enabled` are named by a pragma."""
    for extension in listed:
        if re.fullmatch(_UNMARKED_NAMES.get(extension, ""), name):
            return extension
    with_names = [each for each in listed if not re.fullmatch(_WITHOUT_NAMES, each)]
    words = name.lower().strip("_").split("_")
    if marked := [each for each in with_names if _vendor(each) in (words[0], words[-1])]:
        return max(marked, key=lambda each: len({*each.split("_")} & {*words}) + (each in enabled))
    # A variable or a host's macro is not an extension's, and nor is a slip of the pen.
    is_call = re.search(rf"\b{name}\s*\(", error.source_line or "")
    is_type = re.search(rf"\b{name}\s+\w", error.source_line or "")
    if (is_call or is_type) and not name.isupper() and "did you mean" not in error.message:
        return next((e for e in with_names if e in enabled and e not in _UNMARKED_NAMES), None)
    return None


def _lines_affected_by(
    theirs: Iterable[Diagnostic], unknown: dict[Diagnostic, str]
) -> set[tuple[str | None, int | None]]:
    """Lines with such a name, and those that use a variable whose declaration was lost with it."""
    lines = {(each.path, each.line) for each in theirs}
    lost = {name for each in theirs for name in _declared_in(each)}
    for error, name in unknown.items():
        if name in lost:
            lines.add((error.path, error.line))
            lost.update(_declared_in(error))
    return lines


def _declared_in(error: Diagnostic) -> list[str]:
    return re.findall(r"(?:\w[\s*]+|,\s*)([A-Za-z_]\w*)\s*(?=[=;,\[])", error.source_line or "")
