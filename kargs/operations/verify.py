"""What `kargs verify` does: compare files with a driver, try its conformance, or probe it."""

from collections.abc import Iterable
from functools import partial

from kargs.display.report import tally
from kargs.driver import building, conformance, profiling
from kargs.driver.description import Driver
from kargs.driver.rules import DRIVER_CRASH, DRIVER_KERNEL, RULES
from kargs.driver.verify import Verified, verify_program
from kargs.frozen import fields_of, replace
from kargs.inputs.prepare import UNOPTIMIZED
from kargs.inputs.request import Failure, Request
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings, Summary
from kargs.operations.on_driver import FileCount, find_driver, run_each, run_one
from kargs.operations.reading import read_source
from kargs.text import counted, printable
from kargs.workers import pool


def verify(batch: Batch, paths: Iterable[str], findings: Findings, choice: str | None) -> Summary:
    """Compare the answers of the chosen driver with ours, for each program."""
    driver, totals = find_driver(batch, choice), {"file": 0, "kernel": 0, "argument": 0}
    file_count = FileCount()
    for request, result in run_each(batch, partial(verify_program, read_source, choice), paths):
        if isinstance(result, Failure):
            result = Verified((result.diagnostic(request.path),))
        verified = _retried_unoptimized(choice, request, result)
        file_count.add(request)
        totals["kernel"] += verified.kernels
        totals["argument"] += verified.arguments
        findings.add(verified.findings)
    totals["file"] = file_count.total
    files, kernels, arguments = (counted(number, noun) for noun, number in totals.items())
    text = f"compared {arguments} of {kernels} in {files} on {driver}: {tally(findings.all)}"
    return Summary(text, RULES, {"driver": driver.summary(), "compared": totals})


def verify_conformance(batch: Batch, findings: Findings, choice: str | None) -> Summary:
    """Each trial is a job of its own, so that a crash costs only one."""
    driver, rows = find_driver(batch, choice), []
    template = building.on_device(batch.template, driver)
    for trial in conformance.trials(read_source, choice, driver):
        request = replace(template, options=(*template.options, *trial.options))
        faults = run_one(trial.job, request) if trial.job else []
        rows.append(conformance.row_of(trial, faults))
        findings.add(conformance.findings_of(trial, faults, request.options))
    text = f"tried {sum(row.tries for row in rows)} declarations and calls: {tally(findings.all)}"
    details = {"driver": driver.summary(), "sections": list(map(fields_of, rows))}
    return Summary(text, RULES, details, f"{printable(str(driver))}\n\n{conformance.table(rows)}")


def probe_device(batch: Batch, choice: str | None) -> tuple[Driver, str]:
    """The chosen driver, and its profile as JSON."""
    driver = find_driver(batch, choice)
    return driver, profiling.profile(partial(run_one, request=batch.template), choice, driver)


def _retried_unoptimized(choice: str | None, request: Request, first: Verified) -> Verified:
    """A fault in the driver's optimiser need not cost the answers, which do not depend on it."""
    faults = [f for f in first.findings if f.rule in (DRIVER_CRASH.name, DRIVER_KERNEL.name)]
    if not faults or UNOPTIMIZED in request.options:
        return first
    unoptimized = replace(request, options=(*request.options, UNOPTIMIZED))
    second = pool.run_in_fresh_worker(partial(verify_program, read_source, choice), unoptimized)
    if isinstance(second, Failure) or not second.kernels:
        return first
    message = f"{faults[0].message}, so it was built again with {UNOPTIMIZED}"
    warning = replace(faults[0], severity="warning", message=message)
    return replace(second, findings=(warning, *second.findings))
