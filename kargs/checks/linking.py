"""Calls that compile, and that a driver cannot link or need not support."""

from collections.abc import Iterator

from kargs.bodies import Bodies, Call, Function, Removal
from kargs.checks.build import BUILD_FAILURE, is_unoptimized, verdict
from kargs.checks.rule import Finding, Subject, rule
from kargs.diagnostics import Severity
from kargs.text import listed


def _kernel_indices(subject: Subject, bodies: Bodies) -> list[int]:
    return [bodies.kernels[kernel.name] for kernel in subject.program]


def _first_calls(subject: Subject, definition: str) -> Iterator[tuple[Function, Call, bool]]:
    """Each function of this sort, a call of it, and whether a kernel reaches that call."""
    bodies = subject.program.bodies
    # A file that has no kernels, or is linked later, may get the definitions from another.
    if not bodies or not bodies.kernels or subject.is_linked_later:
        return
    if all(function.definition != definition for function in bodies.functions):
        return
    reached = bodies.reached_from(_kernel_indices(subject, bodies))
    by_any_kernel = set(bodies.reached_from(bodies.kernels.values()))
    unreached = [index for index in range(len(bodies.functions)) if index not in by_any_kernel]
    seen: set[int] = set()
    for caller in reached + unreached:
        for call in bodies.functions[caller].calls:
            if bodies.functions[call.callee].definition == definition and call.callee not in seen:
                seen.add(call.callee)
                yield bodies.functions[call.callee], call, caller in by_any_kernel


@rule("undefined-function", "A function is called, and the program does not define it.")
def _undefined_function(subject: Subject) -> Iterator[Finding]:
    for function, call, is_reached in _first_calls(subject, "missing"):
        message = f"'{function.name}' is declared, but never defined"
        severity: Severity
        if _may_be_removed(subject, call, is_reached):
            severity, why = "warning", ", so this links only if the compiler removes the call"
        elif is_reached or is_unoptimized(subject):
            severity, why = verdict(subject, "undefined-function", "error")
        else:
            message += ", though no kernel reaches this call"
            severity, why = verdict(subject, "unreached-undefined-function", "warning")
        hint = "define it, or if another file does, check them as one program with --concat"
        yield Finding(severity, message + why, call.location, BUILD_FAILURE, hint)


def _may_be_removed(subject: Subject, call: Call, is_reached: bool) -> bool:
    """Whether every call of this callee stands in code that the compiler may find to be dead."""
    bodies = subject.program.bodies
    if bodies is None:
        return False
    removed: tuple[Removal, ...] = ("always",)
    if not is_unoptimized(subject):
        removed += ("if-optimized",)
    # Some compilers link every function, and others only what the kernels reach.
    links_all = verdict(subject, "unreached-undefined-function", "warning")[0] == "error"
    if links_all or is_unoptimized(subject) or not is_reached:
        calls = (each for function in bodies.functions for each in function.calls)
        return all(each.removal in removed for each in calls if each.callee == call.callee)
    return call.callee not in bodies.reached_from(bodies.kernels.values(), removed)


# As in C99, a definition that is only ever declared `inline` is not emitted. The program links only
# if the compiler inlines every call, or does not follow C99 here.
@rule("inline-definition", "An inline function has no definition to link to.", "warning")
def _inline_definition(subject: Subject) -> Iterator[Finding]:
    calls = _first_calls(subject, "inline-only")
    found = [each for each, _, is_reached in calls if is_reached or is_unoptimized(subject)]
    if not found:
        return
    names = list(dict.fromkeys(f"'{each.name}'" for each in found))
    message = f"{listed(names)} {'is' if len(names) == 1 else 'are'} inline and not static"
    if is_unoptimized(subject):
        message += ", so under -cl-opt-disable a call has no definition to link to"
        severity, why = verdict(subject, "inline-only-unoptimized", "error")
    else:
        message += ", so a call that is not inlined has no definition to link to"
        severity, why = verdict(subject, "inline-only", "warning")
    code = BUILD_FAILURE if severity == "error" else None
    yield Finding(severity, message + why, found[0].location, code, "write `static inline`")


# OpenCL C and C++ for OpenCL both say that recursion is not supported.
@rule("recursion", "A function that a kernel reaches calls itself.", "warning")
def _recursion(subject: Subject) -> Iterator[Finding]:
    if not (bodies := subject.program.bodies):
        return
    callers = [each for each in _kernel_indices(subject, bodies) if bodies.functions[each].calls]
    for names, call in _cycles(bodies, callers):
        through = f" through {listed(names[1:])}" if names[1:] else ""
        severity, why = verdict(subject, "recursion", "warning")
        message = f"{names[0]} calls itself{through}, and OpenCL has no recursion{why}"
        yield Finding(
            severity, message, call.location, BUILD_FAILURE if severity == "error" else None
        )


def _cycles(bodies: Bodies, starts: list[int]) -> Iterator[tuple[list[str], Call]]:
    """For each function that a chain of calls returns to, one such chain and its last call."""
    entered: set[int] = set()
    reported: set[int] = set()
    for start in starts:
        # The chain of calls so far, with the calls that each function has yet to make.
        chain = {} if start in entered else {start: iter(bodies.functions[start].calls)}
        entered.add(start)
        while chain:
            call = next(next(reversed(chain.values())), None)
            if call is None:
                chain.popitem()
            elif call.callee not in entered:
                entered.add(call.callee)
                chain[call.callee] = iter(bodies.functions[call.callee].calls)
            elif call.callee in chain and call.callee not in reported:
                reported.add(call.callee)
                cycle = list(chain)[list(chain).index(call.callee) :]
                yield [f"'{bodies.functions[each].name}'" for each in cycle], call
