"""Test results as JUnit XML: a suite for each file."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kargs.driver.description import Driver
from kargs.driver.runner import TestedFile, TestResult
from kargs.text import printable


def junit_xml(files: Sequence[TestedFile], driver: Driver) -> bytes:
    """XML cannot hold control characters even escaped, so all text passes through `printable`."""
    everything = [result for file in files for result in file.results]
    root = Element("testsuites", _counts(everything), name="kargs test")
    for file in files:
        path = printable(file.path)
        suite = SubElement(root, "testsuite", _counts(file.results), name=path)
        properties = SubElement(suite, "properties")
        for name, value in driver.summary().items():
            SubElement(properties, "property", name=name, value=printable(value))
        for result in file.results:
            name, seconds = printable(result.name), f"{result.seconds:.3f}"
            case = SubElement(suite, "testcase", name=name, classname=path, time=seconds)
            if result.verdict == "skip":
                SubElement(case, "skipped", message=printable(result.findings[0].message))
            elif result.verdict == "fail":
                first = result.findings[0]
                failure = SubElement(case, "failure", message=printable(first.message))
                failure.set("type", first.rule)
                failure.text = "\n".join(map(str, result.findings))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _counts(results: Sequence[TestResult]) -> dict[str, str]:
    verdicts = [result.verdict for result in results]
    return {
        "tests": str(len(verdicts)),
        "failures": str(verdicts.count("fail")),
        "errors": "0",
        "skipped": str(verdicts.count("skip")),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
