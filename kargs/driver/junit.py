"""Test results as JUnit XML: a suite for each file."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kargs.driver.runner import Outcome, Tested
from kargs.driver.session import Driver
from kargs.text import printable


def junit_xml(files: Sequence[Tested], driver: Driver) -> bytes:
    """XML cannot hold control characters even escaped, so all text passes through `printable`."""
    everything = [outcome for file in files for outcome in file.outcomes]
    root = Element("testsuites", _counts(everything), name="kargs test")
    for file in files:
        path = printable(file.path)
        suite = SubElement(root, "testsuite", _counts(file.outcomes), name=path)
        properties = SubElement(suite, "properties")
        for name, value in driver.summary().items():
            SubElement(properties, "property", name=name, value=printable(value))
        for outcome in file.outcomes:
            name, seconds = printable(outcome.name), f"{outcome.seconds:.3f}"
            case = SubElement(suite, "testcase", name=name, classname=path, time=seconds)
            if outcome.verdict == "skip":
                SubElement(case, "skipped", message=printable(outcome.findings[0].message))
            elif outcome.verdict == "fail":
                first = outcome.findings[0]
                failure = SubElement(case, "failure", message=printable(first.message))
                failure.set("type", first.rule)
                failure.text = "\n".join(map(str, outcome.findings))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _counts(outcomes: Sequence[Outcome]) -> dict[str, str]:
    verdicts = [outcome.verdict for outcome in outcomes]
    return {
        "tests": str(len(verdicts)),
        "failures": str(verdicts.count("fail")),
        "errors": "0",
        "skipped": str(verdicts.count("skip")),
        "time": f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    }
