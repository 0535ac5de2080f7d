"""`test`"""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from kargs.driver.rules import RULES
from kargs.driver.runner import TestedFile, TestResult, run_tests
from kargs.inputs.request import Failure
from kargs.operations.batch import Batch
from kargs.operations.findings import Findings, Summary
from kargs.operations.on_driver import FileCount, find_driver, run_each
from kargs.text import counted


def test(
    batch: Batch, paths: Iterable[str], findings: Findings, choice: str | None, junit: str | None
) -> Summary:
    """Run piglit's program tests on the chosen driver. `junit` is a file to write them to."""
    driver = find_driver(batch, choice)
    files: list[TestedFile] = []
    file_count = FileCount()
    for request, tested in run_each(batch, partial(run_tests, choice), paths):
        if isinstance(tested, Failure):
            why = (tested.diagnostic(request.path),)
            tested = TestedFile(request.path, (TestResult("the whole file", why),))
        files.append(tested)
        file_count.add(request)
        findings.add(finding for result in tested.results for finding in result.findings)
    if junit and not batch.path_errors:
        from kargs.driver.junit import junit_xml

        batch.outputs.write(junit, junit_xml(files, driver))
    count = Counter(result.verdict for tested in files for result in tested.results)
    text = f"{count['pass']} passed, {count['fail']} failed, {count['skip']} skipped"
    text += f" in {counted(file_count.total, 'file')} on {driver}"
    details = {"driver": driver.summary(), "files": [tested.summary() for tested in files]}
    return Summary(text, RULES, details)
