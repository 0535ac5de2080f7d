"""What `verify` and `test` share: choosing a device, and limits that suit a driver."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import click

from kargs.commands import shared
from kargs.commands.inputs import Inputs
from kargs.inputs.request import PIGLIT_SUFFIX, SOURCE_SUFFIXES, Failure, Request
from kargs.model import Diagnostic
from kargs.read import programs_of, read
from kargs.workers import pool

if TYPE_CHECKING:
    from kargs.driver.session import Driver

Result = TypeVar("Result")
_SUFFIXES = (*SOURCE_SUFFIXES, PIGLIT_SUFFIX)
_DEFAULTS = {"time_limit": 120, "memory_limit": 4096}  # a driver optimises, links and runs


class DriverCommand(shared.ReadingCommand):
    """Its callback gets `context` too."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        for option in self.params:
            option.default = _DEFAULTS.get(str(option.name), option.default)
            if isinstance(option, click.Option) and option.name == "device":
                option.hidden = True
        described = "The device, by numbers or parts of names.  [default: $PYOPENCL_CTX, or 0:0]"
        self.params.insert(
            0, click.Option(["--context"], metavar="PLATFORM:DEVICE", help=described)
        )


def start(inputs: Inputs, context: str | None) -> "Driver":
    """Raises `UsageError`, which says what to install, if there is no driver to use."""
    from kargs.driver.building import DEVICE_OPTIONS
    from kargs.driver.session import find_driver

    unused = [each for each in inputs.template.options if each.startswith(DEVICE_OPTIONS)]
    for option in unused + ["--device"] * bool(inputs.template.device):
        message = f"passing over '{option}': source is read as the device of --context sees it"
        inputs.report([Diagnostic("note", "usage", message)])
    return find_driver(context, inputs.template)


def results(
    inputs: Inputs, job: Callable[[Request], Result], paths: tuple[str, ...], output: str | None
) -> Iterator[tuple[Request, Result | Failure]]:
    """Each program's result. A report that lacks a file must not replace the last one."""
    from kargs.driver.session import settled

    for request, result in inputs.run(job, paths, _SUFFIXES):
        if inputs.overwritten:  # a driver does not say what a program includes
            for program in programs_of(request, pool.run(read, request)):
                inputs.note_includes(request, (program.path, *program.includes))
        yield request, settled(job, request, result)
    if inputs.status and output not in (None, "-"):
        raise click.exceptions.Exit(inputs.status)
