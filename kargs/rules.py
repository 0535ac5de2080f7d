"""What a rule is, and the rules that any command may report while it reads its input."""

from collections.abc import Iterable

from kargs.diagnostics import Diagnostic, Location, Severity
from kargs.frozen import Frozen


class Rule(Frozen):
    """One kind of finding of `check`, `diff`, `verify` or `test`."""

    name: str
    summary: str
    severity: Severity = "error"
    """The usual severity of its findings."""

    def finding(
        self,
        message: str,
        place: Location | str | None = None,
        *,
        severity: Severity | None = None,
        opencl_error: str | None = None,
        hint: str | None = None,
    ) -> Diagnostic:
        """`place` is a position or a file's path."""
        found = Diagnostic(severity or self.severity, self.name, message, hint=hint)
        return found.at(place).failing_with(opencl_error)


class RuleBook(dict[str, Rule]):
    """A command's rules, by name."""

    def declare(self, name: str, summary: str, severity: Severity = "error") -> Rule:
        self[name] = Rule(name, summary, severity)
        return self[name]


COMPILE = Rule("compile", "Clang's errors and warnings.")
UNSUPPORTED_TYPE = Rule(
    "unsupported-type", "double, half or long is used, and the device lacks it."
)
BUILD_OPTIONS = Rule("build-options", "The device, or a piglit header, cannot have a build option.")
PIGLIT_HEADER = Rule("piglit-header", "A piglit header cannot be read.")
SIGNATURE = Rule("signature", "Clang accepts a signature, but a host cannot rely on its report.")
VENDOR_OPTION = Rule("vendor-option", "A vendor's build option was passed over.", "note")
VENDOR_ASSEMBLY = Rule(
    "vendor-assembly", "Inline assembly, which only its vendor's compiler can judge.", "warning"
)
UNKNOWN_KERNEL = Rule("unknown-kernel", "No kernel matches a --kernel.")
NO_KERNELS = Rule("no-kernels", "A file defines no kernels.", "note")
UNREAD_STRING = Rule("unread-string", "A kernel string is filled in at run time.", "warning")
HOST_BRANCH = Rule("host-branch", "A host's #if chooses some of a kernel string.", "note")
CONTRADICTORY_METADATA = Rule(
    "contradictory-metadata", "An LLVM module's metadata contradicts a kernel's parameters."
)

# These say that an input was not read, so no choice of rules can hide them.
UNREADABLE = Rule("unreadable", "A path cannot be read, or does not hold what its name says.")
NO_INPUT = Rule("no-input", "No file was read.")
ENCODING = Rule("encoding", "A source is not text that Clang can read.")
CRASH = Rule("crash", "The compiler crashed.")
TIME_LIMIT = Rule("time-limit", "Reading a program took too long.")
MEMORY_LIMIT = Rule("memory-limit", "Reading a program took too much memory.")
SIZE_LIMIT = Rule("size-limit", "A program's files are too large.")

UNREAD_RULES = (UNREADABLE, NO_INPUT, ENCODING, CRASH, TIME_LIMIT, MEMORY_LIMIT, SIZE_LIMIT)
SOURCE_RULES = (
    COMPILE, UNSUPPORTED_TYPE, BUILD_OPTIONS, PIGLIT_HEADER, VENDOR_OPTION, VENDOR_ASSEMBLY,
    SIGNATURE, UNKNOWN_KERNEL, NO_KERNELS, UNREAD_STRING, HOST_BRANCH,
)  # fmt: skip

# The causes of the notes which say that Clang had more to say than is kept.
MORE_ERRORS, MORE_WARNINGS = "too many errors", "too many warnings"
FINDINGS_ABOVE = "the findings above"
"""The cause of a note that says which program they belong to."""


def is_from_clang(diagnostic: Diagnostic) -> bool:
    """A warning of Clang's has its flag as its rule."""
    return diagnostic.rule == COMPILE.name or diagnostic.rule.startswith("-W")


def no_kernels(path: str, string: str | None = None) -> Diagnostic:
    subject = f"the string '{string}' " if string else ""
    return NO_KERNELS.finding(f"{subject}defines no kernels", path)


def with_notes(diagnostics: Iterable[Diagnostic]) -> list[list[Diagnostic]]:
    """Each diagnostic, with the notes that follow it and belong to it."""
    groups: list[list[Diagnostic]] = []
    for each in diagnostics:
        first = groups[-1][0] if groups else None
        explains = first and first.rule == each.rule and first.severity != "note"
        # Clang's note about a macro of the options has no line.
        belongs = (is_from_clang(each) and not each.cause) or (explains and each.line)
        if first and each.severity == "note" and belongs:
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups
