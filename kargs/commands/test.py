"""`kargs test`"""

import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial

import click

from kargs.commands import console, findings, on_driver, shared
from kargs.commands.inputs import Inputs
from kargs.inputs.request import Failure
from kargs.model import Diagnostic
from kargs.text import counted, printable


@click.command("test", cls=on_driver.DriverCommand)
@shared.paths_argument()
@findings.format_option
@click.option(
    "--junit", "--junit-xml", metavar="FILE", type=click.Path(), help="Write JUnit XML too."
)
@shared.output_option
def command(
    inputs: Inputs,
    paths: tuple[str, ...],
    context: str | None,
    output_format: str,
    junit: str | None,
    output: str | None,
) -> None:
    """Run piglit's program tests on a real driver.

    The tests are the [test] sections of a /*! ... !*/ header or of a .program_test file. A file
    with none passes if it builds. Needs kargs[driver] and an OpenCL driver.

    \b
    Examples:
      kargs test saxpy.cl
      kargs test tests/ --context nvidia --junit results.xml
    """
    from kargs.driver.runner import RULES, Outcome, Tested, run_tests

    driver, job = on_driver.start(inputs, context), partial(run_tests, context)
    files: list[Tested] = []
    verdicts: list[dict[str, object]] = []

    def every_finding() -> Iterator[Diagnostic]:
        for request, tested in on_driver.results(inputs, job, paths, output):
            if isinstance(tested, Failure):
                why = (tested.diagnostic(request.path),)
                tested = Tested(request.path, (Outcome("the whole file", why),))
            files.append(tested)
            verdicts.append(tested.summary())
            # What stops a file stops each of its tests, and is said once.
            yield from dict.fromkeys(f for outcome in tested.outcomes for f in outcome.findings)

    extra = {"driver": driver.summary(), "files": verdicts}
    found = findings.emit(every_finding(), output_format, output, RULES, extra)
    if junit and not inputs.status:
        from kargs.driver.junit import junit_xml

        console.deliver(junit_xml(files, driver), junit)
    if output_format == "text" and files:
        n = Counter(outcome.verdict for tested in files for outcome in tested.outcomes)
        summary = f"{n['pass']} passed, {n['fail']} failed, {n['skip']} skipped"
        where = f"in {counted(len(files), 'file')} on {printable(str(driver))}"
        console.write(f"{summary} {where}\n", sys.stderr if output else sys.stdout)
    raise click.exceptions.Exit(max(inputs.status, findings.status(found)))
