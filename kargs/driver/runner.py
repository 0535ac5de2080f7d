"""Running a file's piglit tests on a driver."""

import math
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from kargs.driver import building
from kargs.driver.session import DriverError, connect, spoil
from kargs.errors import BuildError
from kargs.frozen import replace
from kargs.inputs.device import Device, language_name
from kargs.inputs.request import Request
from kargs.model import Diagnostic
from kargs.piglit.config import Config
from kargs.piglit.tests import Test, read_header
from kargs.text import did_you_mean

if TYPE_CHECKING:
    from kargs.driver.opencl import Built, Session

Verdict = Literal["pass", "fail", "skip"]
RULES = {
    "wrong-value": "A kernel's results are those that its test expects.",
    "unexpected-pass": "A build or a test that is expected to fail does fail.",
    "driver-build": "The driver builds the file.",
    "driver-launch": "The driver takes the test's arguments and runs its kernel.",
    "driver-crash": "The driver does not crash.",
    "skipped": "The file's header rules this device out.",
}
BUILD = "build"  # the name of the one test of a file that has no [test]


class Outcome(NamedTuple):
    """A test, with what made it fail or be skipped."""

    name: str
    findings: tuple[Diagnostic, ...] = ()
    seconds: float = 0

    @property
    def verdict(self) -> Verdict:
        if any(finding.severity == "error" for finding in self.findings):
            return "fail"
        return "skip" if self.findings else "pass"


class Tested(NamedTuple):
    path: str
    outcomes: tuple[Outcome, ...]

    @property
    def verdict(self) -> Verdict:
        verdicts = {outcome.verdict for outcome in self.outcomes}
        return "fail" if "fail" in verdicts else "pass" if "pass" in verdicts else "skip"

    def summary(self) -> dict[str, object]:
        tests = [{"name": outcome.name, "verdict": outcome.verdict} for outcome in self.outcomes]
        return {"path": self.path, "verdict": self.verdict, "tests": tests}


def run_tests(choice: str | None, request: Request) -> Tested:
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
        findings = error.diagnostics("driver-build", path)
    else:
        if built and tests:
            return Tested(path, tuple(_outcomes(built, tests, session.driver.device)))
        findings = ()
    return Tested(path, tuple(Outcome(name, findings) for name in _names(tests) or [BUILD]))


def _names(tests: list[Test]) -> list[str]:
    return [test.name or f"test {number}" for number, test in enumerate(tests, 1)]


def _build(session: "Session", request: Request, configs: list[Config]) -> "Built | None":
    """None after an expected failure. A reason to run no test is raised as a `BuildError`."""
    for config in configs:
        if reason := session.driver.why_skipped(config):
            raise BuildError([Diagnostic("note", "skipped", f"skipped: {reason}", request.path)])
    must_fail = [
        config.lines["expect_build_fail"] for config in configs if config.expect_build_fail
    ]
    if not configs and session.driver.device.c_version > 100:  # as if it had an empty header
        request = request.with_defaults(
            (f"-cl-std={language_name(session.driver.device.c_version)}",)
        )
    try:
        built = building.build(session, building.on_device(request, session.driver))
    except (BuildError, DriverError) as error:
        # An option that is not on the allowed list never reaches the driver.
        refused = isinstance(error, DriverError) or error.diagnostics[0].rule == "build-options"
        if must_fail and refused:
            return None
        raise
    if must_fail:
        message = "the build is expected to fail, but the driver built it"
        raise BuildError([must_fail[0].diagnostic("unexpected-pass", message)])
    return built


def _outcomes(built: "Built", tests: list[Test], device: Device) -> Iterator[Outcome]:
    for name, test in zip(_names(tests), tests, strict=True):
        start = time.perf_counter()
        findings = tuple(
            replace(finding, message=f"'{name}': {finding.message}", source_line=None)
            for finding in _run(built, test, device)
        )
        yield Outcome(name, findings, time.perf_counter() - start)


def _run(built: "Built", test: Test, device: Device) -> Iterator[Diagnostic]:
    from kargs.driver.values import Values

    if obstacle := _obstacle(built, test, device):
        yield obstacle
        return
    expected = {each.position: Values(each, device.little_endian) for each in test.args_out}
    contents = {position: values.unlike() for position, values in expected.items()}
    for each in test.args_in:
        if each.type and each.fill != "null":
            contents[each.position] = Values(each, device.little_endian).to_bytes()
    try:
        results = built.launch(test, contents)
    except DriverError as error:
        spoil()
        yield test.line().diagnostic("driver-launch", str(error))
        return
    for each in test.args_out:
        mismatch = expected[each.position].mismatch(contents[each.position], results[each.position])
        if mismatch and not test.expect_test_fail:
            yield each.line.diagnostic("wrong-value", f"argument {each.position}, {mismatch}")
        elif test.expect_test_fail and not mismatch:
            message = f"argument {each.position} is expected to be wrong, but is right"
            yield each.line.diagnostic("unexpected-pass", message)


def _obstacle(built: "Built", test: Test, device: Device) -> Diagnostic | None:
    """Why a test is not launched."""
    group = (test.local_size or ())[: test.dimensions]
    limits = zip(group, device.max_work_item_sizes or (), strict=False)
    total = device.limit("CL_DEVICE_MAX_WORK_GROUP_SIZE") or math.inf
    if math.prod(group) > total or any(size > limit for size, limit in limits):
        message = f"skipped: the device allows no work-group of {'x'.join(map(str, group))}"
        return replace(test.line("local_size").diagnostic("skipped", message), severity="note")
    if test.kernel_name is None:
        return test.line().diagnostic("piglit-header", "no kernel_name is given")
    if test.kernel_name not in built.names:
        near = did_you_mean(test.kernel_name, built.names)
        message = f"there is no kernel '{test.kernel_name}' (CL_INVALID_KERNEL_NAME){near}"
        return test.line("kernel_name").diagnostic("driver-launch", message)
    if not 1 <= test.dimensions <= 3:
        message = "dimensions must be 1, 2 or 3 (CL_INVALID_WORK_DIMENSION)"
        return test.line("dimensions").diagnostic("driver-launch", message)
    most = device.limit("CL_DEVICE_MAX_MEM_ALLOC_SIZE") or math.inf
    for each in test.args_in + test.args_out:
        if each.type and each.fill != "null" and not 0 < each.size <= most:
            message = f"the device cannot allocate {each.size} bytes (CL_INVALID_BUFFER_SIZE)"
            return each.line.diagnostic("driver-launch", message)
    return None
