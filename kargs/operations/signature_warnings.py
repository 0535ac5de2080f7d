"""Which of Clang's warnings could mean that a signature is not what its author meant."""

import re
from collections.abc import Iterable

from kargs import rules
from kargs.diagnostics import Diagnostic
from kargs.inputs.options import asks_for_warnings

_FLAGS = (
    # The author wants these read.
    r"#warnings|#pragma-messages"
    # Text is lost, or the preprocessor takes another branch or another definition.
    r"|comment|trigraphs|backslash-newline-escape|null-character|unicode.*|invalid-pp-token"
    r"|extra-tokens|.*macro-redefined|ambiguous-macro|expansion-to-defined|unknown-directives"
    # A type, a field, a layout or an attribute is not the one that was written.
    r"|implicit-int|visibility|missing-declarations|ignored-attributes|ignored-qualifiers"
    r"|attribute-packed-for-bitfield|pragma-pack.*|ignored-pragmas|unknown-attributes"
    # An array's length, an enumerator or a work-group size has another value.
    r"|integer-overflow|shift-.*|division-by-zero|implicitly-unsigned-literal|enum-too-large"
    # An option had no effect.
    r"|unknown-warning-option|.*command-line-argument|option-ignored"
)
_REPORTED_ATTRIBUTES = (
    "reqd_work_group_size", "work_group_size_hint", "vec_type_hint", "intel_reqd_sub_group_size",
    "packed", "aligned", "ext_vector_type", "vector_size", "address_space",
)  # fmt: skip
_OTHER_VENDORS = ("qcom_", "arm_", "img_", "amd_", "xcl_", "max_")


def that_matter(diagnostics: Iterable[Diagnostic], options: Iterable[str]) -> list[Diagnostic]:
    """Without Clang's other warnings and their notes, unless an option asks for warnings."""
    if asks_for_warnings(options):
        return list(diagnostics)
    groups = rules.with_notes(diagnostics)
    return [each for group in groups if _matters(group[0]) for each in group]


def _matters(found: Diagnostic) -> bool:
    if found.cause == rules.MORE_WARNINGS:
        return False
    if found.severity != "warning" or not found.rule.startswith("-W"):
        return True
    if attribute := re.match(r"unknown attribute '(\w+)'", found.message):
        return _is_misspelt(attribute[1].strip("_"))
    # A type that needed the extension is an error of its own.
    is_about_an_extension = "OpenCL extension" in found.message
    return not is_about_an_extension and re.fullmatch(_FLAGS, found.rule[2:]) is not None


def _is_misspelt(attribute: str) -> bool:
    from difflib import get_close_matches

    is_near = get_close_matches(attribute.lower(), _REPORTED_ATTRIBUTES, cutoff=0.7)
    return bool(is_near) and not attribute.startswith(_OTHER_VENDORS)
