"""Piglit's program tests, held to the kernels that they launch."""

from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING

from kargs.calls import Given, HostType
from kargs.checks.arguments import misread, named, refusal
from kargs.checks.rule import Finding, Launch, Subject, declare, rule
from kargs.frozen import replace
from kargs.inputs.device import Device
from kargs.inputs.kernel_globs import matches
from kargs.inputs.prepare import may_have_header
from kargs.inputs.request import Request
from kargs.model import Argument, Diagnostic, Kernel, Program, built_in_type
from kargs.rules import BUILD_OPTIONS, UNSUPPORTED_TYPE, VENDOR_ASSEMBLY, is_from_clang
from kargs.text import did_you_mean

if TYPE_CHECKING:
    from kargs.inputs.piglit.arguments import TestArgument
    from kargs.inputs.piglit.config import Config
    from kargs.inputs.piglit.tests import Header, Test

SKIPPED = declare(
    "piglit-skipped", "A piglit test is not for this device, and was not checked.", "note"
)

_MOST_SUGGESTIONS = 10  # each one searches every kernel's name


def header_of(request: Request) -> "Header | None":
    """Raises `BuildError` for a header that cannot be read."""
    for file in filter(may_have_header, request.files):
        from kargs.inputs.piglit.tests import read_header

        if file.is_source and (header := read_header(file)):
            return header
    return None


def launches(header: "Header", program: Program) -> tuple[Launch, ...]:
    """Tests that take their range from `[config]` make one launch between them."""
    found = {}
    for test, kernel in _with_kernels(header, program):
        whole, group, offset = [
            sizes and (*sizes, 1)[: test.dimensions]  # a fourth dimension stands for any more
            for sizes in (test.global_size, test.local_size, test.global_offset)
        ]
        own = [test.lines.get(key) for key in ("dimensions", "global_size", "local_size")]
        location = max(filter(None, own), key=attrgetter("number"), default=test.line()).location
        local_bytes = sum(
            given.size
            for given in test.args_in
            if given.kind == "value" and given.fill == "null"
            if (wanted := _parameter(kernel, given)) and wanted.kind == "local"
        )
        has_results = bool(test.args_out) and not test.expect_test_fail
        launch = Launch(kernel, whole or (), group, offset, location, local_bytes, has_results)
        found[kernel.name, whole, group, offset, location, local_bytes, has_results] = launch
    return tuple(found.values())


def only(header: "Header", globs: tuple[str, ...]) -> "Header":
    tests = tuple(test for test in header.tests if matches(test.kernel_name or "", globs))
    return header._replace(config=header.config._replace(kernel_name=None), tests=tests)


def skipped(config: "Config", request: Request) -> Diagnostic | None:
    from kargs.inputs.piglit.skips import why_skipped

    why = request.device and why_skipped(config, request.device)
    return SKIPPED.finding(f"not checked for this device: {why}", request.path) if why else None


def excused(config: "Config", program: Program, device: Device | None) -> Program | None:
    """The program with what is left to say of it, if its header accounts for its errors."""
    errors = program.errors
    ours = (VENDOR_ASSEMBLY.name, BUILD_OPTIONS.name, UNSUPPORTED_TYPE.name)
    if not errors or not all(is_from_clang(each) or each.rule in ours for each in errors):
        return None
    if config.expect_build_fail:
        return replace(program, diagnostics=())
    if config.device_regex and not device:
        message = (
            f"it is for devices that match '{config.device_regex}', and does not build without"
            f" one: {errors[0].message}"
        )
        first = replace(
            errors[0], severity="warning", rule=SKIPPED.name, message=message, hint=None
        )
        return replace(program, diagnostics=(first,))
    return None


def _with_kernels(header: "Header | None", program: Program) -> Iterator[tuple["Test", Kernel]]:
    kernels = {kernel.name: kernel for kernel in program.kernels}
    for test in header.tests if header else ():
        if test.kernel_name in kernels:
            yield test, kernels[test.kernel_name]


def _parameter(kernel: Kernel, given: "TestArgument") -> Argument | None:
    return kernel.arguments[given.position] if given.position < len(kernel.arguments) else None


@rule("piglit-build", "A program that a piglit header expects not to build, builds.")
def _expected_failure(subject: Subject) -> Iterator[Finding]:
    if subject.header and subject.header.config.expect_build_fail and not subject.program.errors:
        location = subject.header.config.lines["expect_build_fail"].location
        yield Finding("error", "expect_build_fail is true, but the program builds", location)


@rule("piglit-kernel", "A piglit test names no kernel of its program.")
def _kernel_names(subject: Subject) -> Iterator[Finding]:
    header, program = subject.header, subject.program
    if header is None or (program.errors and not program.kernels):
        return
    names = {kernel.name for kernel in program.kernels}
    # piglit creates the kernel that [config] names even if no test uses it.
    sections: list[Config | Test] = [header.config, *header.tests]
    wrong = {
        each.lines["kernel_name"].location: each.kernel_name
        for each in sections
        if each.kernel_name and each.kernel_name not in names
    }
    for index, (location, name) in enumerate(wrong.items()):
        near = names if index < _MOST_SUGGESTIONS else ()
        message = f"no kernel is named '{name}'{did_you_mean(name, near)}"
        yield Finding("error", message, location, "CL_INVALID_KERNEL_NAME")
    for test in header.tests:
        if test.kernel_name is None:
            yield Finding("error", "this test has no kernel_name", test.line().location)


@rule("piglit-argument", "A piglit test leaves out an argument, or gives a wrong kind or size.")
def _arguments(subject: Subject) -> Iterator[Finding]:
    pointer_size = (subject.program.build.address_bits or 64) // 8
    still_set: set[int] = set()
    for test, kernel in _with_kernels(subject.header, subject.program):
        all_given = (*test.args_in, *test.args_out)
        for given in all_given:
            yield from _mismatch(kernel, given, pointer_size)

        # Tests that take their kernel from [config] share it, and what is no object stays set.
        is_shared = test.line("kernel_name").number < test.line().number
        positions = {given.position for given in all_given}
        for position in range(len(kernel.arguments)):
            if position not in positions:
                message = f"this test does not give {named(kernel, position)}"
                if is_shared and position in still_set:
                    message += ", which keeps what an earlier test gave it"
                    yield Finding("warning", message, test.line().location)
                else:
                    yield Finding("error", message, test.line().location, "CL_INVALID_KERNEL_ARGS")
        if is_shared:
            still_set -= positions
            still_set |= {g.position for g in all_given if g.kind == "value" or g.fill == "null"}


def _mismatch(kernel: Kernel, test: "TestArgument", pointer_size: int) -> Iterator[Finding]:
    wanted, line = _parameter(kernel, test), test.line
    given = _given(test, wanted, pointer_size)
    if fault := refusal(kernel, test.position, given, pointer_size, "the test"):
        yield Finding("error", fault.message, line.location, fault.opencl_error)
    elif wanted and (unfit := _unfit_image(wanted, test)):
        message = f"{named(kernel, test.position)} {unfit}"
        yield Finding("error", message, line.location, "CL_INVALID_ARG_VALUE")
    elif wanted and (doubt := _reinterpreted(wanted, test)):
        yield Finding("warning", f"{named(kernel, test.position)} {doubt}", line.location)


def _given(test: "TestArgument", wanted: Argument | None, pointer_size: int) -> Given:
    """What piglit passes to `clSetKernelArg`."""
    if test.fill == "null":
        is_buffer = test.kind == "buffer" and wanted and wanted.kind == "buffer"
        return Given("null", pointer_size if is_buffer else test.size, _as_host_type(test))
    if test.kind == "value":
        return Given("value", test.size, _as_host_type(test))
    return Given(test.kind, pointer_size)


def _as_host_type(test: "TestArgument") -> HostType | None:
    return _host_type(test.type.name) if test.type else None


@cache
def _host_type(name: str) -> HostType | None:
    if (held := built_in_type(name)) is None:
        return None
    lane = held.element or held
    scalar = HostType("float" if lane.kind == "float" else "integer", str(lane), lane.size)
    return scalar if lane is held else HostType("vector", name, held.size, scalar)


def _unfit_image(wanted: Argument, test: "TestArgument") -> str | None:
    if test.image is None or wanted.kind is None:
        return None
    if wanted.type and wanted.type.name != f"image{test.image.type}_t":
        return f"cannot take a {test.image.type} image"
    # piglit makes an arg_in image read-only, and an arg_out image write-only.
    if wanted.access == ("write_only" if test.line.key == "arg_in" else "read_only"):
        return f"is {wanted.access}, so it cannot be an {test.line.key}"
    return None


def _reinterpreted(wanted: Argument, test: "TestArgument") -> str | None:
    """What a driver takes, but the kernel would read as something else."""
    held = wanted.type.element if wanted.type and wanted.kind == "buffer" else wanted.type
    given = _as_host_type(test)
    if held is None or given is None or test.fill == "null" or test.image:
        return None
    if held.size and test.size < held.size:
        return f"points to {held.size} bytes or more, but the test's buffer has {test.size}"
    return misread(held, given)
