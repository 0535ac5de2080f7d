"""Running a file's piglit tests on a driver."""

import math
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from kargs.driver import building, rules
from kargs.driver.description import DriverError
from kargs.driver.session import connect
from kargs.errors import BuildError
from kargs.frozen import Frozen, replace
from kargs.inputs.device import Device, language_name
from kargs.inputs.piglit.config import Config
from kargs.inputs.piglit.lines import Line
from kargs.inputs.piglit.tests import Test, read_header
from kargs.inputs.request import Request
from kargs.model import Diagnostic
from kargs.rules import BUILD_OPTIONS, PIGLIT_HEADER
from kargs.text import did_you_mean

if TYPE_CHECKING:
    from kargs.driver.opencl import Built, Session

Verdict = Literal["pass", "fail", "skip"]
BUILD = "build"  # A file that has no [test] has one test, of this name.


class TestResult(Frozen):
    """A test, with what made it fail or be skipped."""

    name: str
    findings: tuple[Diagnostic, ...] = ()
    seconds: float = 0

    @property
    def verdict(self) -> Verdict:
        if any(finding.severity == "error" for finding in self.findings):
            return "fail"
        return "skip" if self.findings else "pass"


class TestedFile(Frozen):
    path: str
    results: tuple[TestResult, ...]

    @property
    def verdict(self) -> Verdict:
        verdicts = {result.verdict for result in self.results}
        return "fail" if "fail" in verdicts else "pass" if "pass" in verdicts else "skip"

    def summary(self) -> dict[str, object]:
        tests = [{"name": result.name, "verdict": result.verdict} for result in self.results]
        return {"path": self.path, "verdict": self.verdict, "tests": tests}


def run_tests(choice: str | None, request: Request) -> TestedFile:
    """Runs in a worker. As in piglit, a file with no tests passes if it builds."""
    session, path = connect(choice), request.path
    tests: list[Test] = []
    try:
        headers = list(filter(None, map(read_header, request.files)))
        tests = [test for header in headers for test in header.tests]
        built = _build(session, request, [header.config for header in headers])
    except BuildError as error:
        findings = error.diagnostics
    except DriverError as error:
        findings = error.diagnostics(rules.DRIVER_BUILD, path)
    else:
        if built and tests:
            return TestedFile(path, tuple(_results(session, built, tests)))
        findings = ()
    return TestedFile(path, tuple(TestResult(name, findings) for name in _names(tests) or [BUILD]))


def _names(tests: list[Test]) -> list[str]:
    return [test.name or f"test {number}" for number, test in enumerate(tests, 1)]


def _build(session: "Session", request: Request, configs: list[Config]) -> "Built | None":
    """None after an expected failure. A reason to run no test is raised as a `BuildError`."""
    for config in configs:
        if reason := session.driver.why_skipped(config):
            raise BuildError([rules.SKIPPED.finding(f"skipped: {reason}", request.path)])
    must_fail = [
        config.lines["expect_build_fail"] for config in configs if config.expect_build_fail
    ]
    # A file with no header is built as if it had an empty one.
    if not configs and session.driver.device.c_version > 100:
        request = request.with_defaults(
            (f"-cl-std={language_name(session.driver.device.c_version)}",)
        )
    try:
        built = building.build(session, building.on_device(request, session.driver))
    except (BuildError, DriverError) as error:
        # An option that is not on the allowed list never reaches the driver.
        refused = isinstance(error, DriverError) or error.diagnostics[0].rule == BUILD_OPTIONS.name
        if must_fail and refused:
            return None
        raise
    if must_fail:
        message = "the build is expected to fail, but the driver built it"
        raise BuildError([must_fail[0].finding(rules.UNEXPECTED_PASS, message)])
    return built


def _results(session: "Session", built: "Built", tests: list[Test]) -> Iterator[TestResult]:
    for name, test in zip(_names(tests), tests, strict=True):
        start = time.perf_counter()
        findings = tuple(
            replace(finding, message=f"'{name}': {finding.message}", source_line=None)
            for finding in _run(session, built, test)
        )
        yield TestResult(name, findings, time.perf_counter() - start)


def _run(session: "Session", built: "Built", test: Test) -> Iterator[Diagnostic]:
    from kargs.driver.values import Values

    device = session.driver.device
    if obstacle := _obstacle(built, test, device):
        yield obstacle
        return
    expected = {each.position: Values(each, device.little_endian) for each in test.args_out}
    contents = {position: values.to_mismatching_bytes() for position, values in expected.items()}
    for each in test.args_in:
        if each.type and each.fill != "null":
            contents[each.position] = Values(each, device.little_endian).to_bytes()
    try:
        results = built.launch(test, contents)
    except DriverError as error:
        session.had_failed_launch = True
        finding = test.line().finding(rules.DRIVER_LAUNCH, str(error))
        yield replace(finding, opencl_error=error.opencl_error)
        return
    for each in test.args_out:
        mismatch = expected[each.position].mismatch(contents[each.position], results[each.position])
        if mismatch and not test.expect_test_fail:
            yield each.line.finding(rules.WRONG_VALUE, f"argument {each.position}, {mismatch}")
        elif test.expect_test_fail and not mismatch:
            message = f"argument {each.position} is expected to be wrong, but is right"
            yield each.line.finding(rules.UNEXPECTED_PASS, message)


def _obstacle(built: "Built", test: Test, device: Device) -> Diagnostic | None:
    """Why a test is not launched."""
    group = (test.local_size or ())[: test.dimensions]
    limits = zip(group, device.max_work_item_sizes or (), strict=False)
    total = device.limit("CL_DEVICE_MAX_WORK_GROUP_SIZE") or math.inf
    if math.prod(group) > total or any(size > limit for size, limit in limits):
        message = f"skipped: the device allows no work-group of {'x'.join(map(str, group))}"
        return test.line("local_size").finding(rules.SKIPPED, message)
    if test.kernel_name is None:
        return test.line().finding(PIGLIT_HEADER, "no kernel_name is given")
    if test.kernel_name not in built.names:
        near = did_you_mean(test.kernel_name, built.names)
        message = f"there is no kernel '{test.kernel_name}'{near}"
        return _refusal(test.line("kernel_name"), message, "CL_INVALID_KERNEL_NAME")
    if not 1 <= test.dimensions <= 3:
        message = "dimensions must be 1, 2 or 3"
        return _refusal(test.line("dimensions"), message, "CL_INVALID_WORK_DIMENSION")
    most = device.limit("CL_DEVICE_MAX_MEM_ALLOC_SIZE") or math.inf
    for each in test.args_in + test.args_out:
        if each.type and each.fill != "null" and not 0 < each.size <= most:
            message = f"the device cannot allocate {each.size} bytes"
            return _refusal(each.line, message, "CL_INVALID_BUFFER_SIZE")
    return None


def _refusal(line: Line, message: str, opencl_error: str) -> Diagnostic:
    return line.finding(rules.DRIVER_LAUNCH, message).failing_with(opencl_error)
