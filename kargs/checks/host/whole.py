"""Applying every rule to the host files of one run."""

from collections.abc import Iterator, Sequence

from kargs.calls import Host
from kargs.checks import argument_rules as rules
from kargs.checks.host.builds import Source
from kargs.checks.host.catalog import Catalog, IncludedKernels
from kargs.checks.host.launches import Launches
from kargs.checks.host.omissions import Omissions
from kargs.checks.host.settings import Settings
from kargs.checks.host.verdicts import Judge
from kargs.diagnostics import Diagnostic, Location
from kargs.frozen import Frozen
from kargs.text import did_you_mean

_MOST_SUGGESTIONS = 10  # Each one searches every kernel's name.


class CheckedHost(Frozen):
    findings: tuple[Diagnostic, ...]
    calls: int
    unresolved: tuple[Diagnostic, ...]
    """A note for each call whose kernels or index are not known."""


def check_host(
    host: Host, sources: Sequence[Source], is_whole: bool, included: IncludedKernels
) -> CheckedHost:
    """`is_whole` is whether every host file was read."""
    judge = Judge(host, Catalog(host, sources, included))
    settings, launches = Settings(judge), Launches(judge, is_whole)
    groups = [[each] for each in _kernel_names(judge)]
    unresolved = []
    for call in host.argument_calls:
        groups += settings.findings(call)
        if why := settings.why_unresolved(call):
            unresolved.append(rules.UNRESOLVED.finding(f"not checked: {why}", call.location))
    for launch in host.launches:
        groups += filter(None, launches.findings(launch))
    groups += filter(None, Omissions(judge, launches).findings())
    groups.sort(key=lambda group: _place(group[0]))
    findings = tuple(each for group in groups for each in group)
    return CheckedHost(findings, len(host.argument_calls), tuple(sorted(unresolved, key=_place)))


def _place(finding: Diagnostic) -> Location:
    return Location(finding.path or "", finding.line or 0, finding.column or 0)


def _kernel_names(judge: Judge) -> Iterator[Diagnostic]:
    """A name that is one of several may be one that the call is never given."""
    wrong: dict[tuple[Location, str], bool] = {}
    for creation, match in zip(judge.host.creations, judge.matches, strict=True):
        is_certain = not match.candidates and not match.doubt
        for name in match.missing if is_certain or not creation.is_composed else ():
            wrong[creation.location, name] = is_certain
    for number, ((location, name), is_certain) in enumerate(wrong.items()):
        near = did_you_mean(name, judge.catalog.by_name if number < _MOST_SUGGESTIONS else ())
        yield rules.KERNEL_NAME.finding(
            f"no kernel is named '{name}'{near}",
            location,
            severity="error" if is_certain else "warning",
            opencl_error="CL_INVALID_KERNEL_NAME",
        )
