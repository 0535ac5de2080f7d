"""`bindgen`"""

import os
import re
from collections.abc import Iterable

from kargs import rules
from kargs.bindings import generate
from kargs.diagnostics import Diagnostic
from kargs.errors import UsageError
from kargs.inputs.kernel_globs import only_matching, unmatched
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings


def bindgen(
    batch: Batch,
    paths: Iterable[str],
    findings: Findings,
    language: str,
    prefix: str,
    globs: tuple[str, ...],
) -> str | None:
    """The bindings of the kernels that match the globs, or None if an input has errors."""
    programs = []
    for request, program in batch.programs(paths):
        findings.add(program.diagnostics, request)
        programs.append(program)
    names = {kernel.name for program in programs for kernel in program}
    if not findings.has_errors:
        findings.add(unmatched(globs, names))
    if findings.has_errors:
        return None
    text, unknowns = generate([only_matching(each, globs) for each in programs], language, prefix)
    findings.add(unknowns)
    if not names:
        findings.add([rules.NO_KERNELS.finding("the input defines no kernels", severity="warning")])
    return text


def staleness(path: str, text: str) -> list[Diagnostic]:
    """An error, unless the file holds this text."""
    try:
        # A checkout may have changed the line ends.
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            if file.read(len(text) + 1) == text:
                return []
        message = "is stale: it differs from what the source gives now"
    except FileNotFoundError:
        message = "is stale: it does not exist"
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return [Diagnostic("error", "stale", message, path, hint="run this command without --check")]


def make_rules(target: str, files: Iterable[str]) -> bytes:
    """As `cc -MD -MP` writes them: the empty rules let make go on when an include is deleted."""
    names = [_escaped(name) for name in files]
    rule = " \\\n  ".join([f"{_escaped(target)}:", *names])
    return os.fsencode("\n\n".join([rule, *(f"{name}:" for name in names)]) + "\n")


def _escaped(path: str) -> str:
    if "\n" in path:
        raise UsageError(f"a depfile cannot name {path!r}")
    return re.sub(r"(\\*)([ \t#]|:(?![\\/]))", r"\1\1\\\2", path).replace("$", "$$")
