"""The options of `verify` and `test`: the choice of a device, and limits that suit a driver."""

from typing import Any

import click

from kargs.commands import console, shared
from kargs.diagnostics import Diagnostic
from kargs.operations.batch import Batch

# A driver optimises, links and runs, so it needs more than a parse does.
_DEFAULTS = {"time_limit": 120, "memory_limit": 4096}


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


def note_unused_options(batch: Batch) -> None:
    from kargs.driver.building import DEVICE_OPTIONS

    unused = [each for each in batch.inputs.options if each.startswith(DEVICE_OPTIONS)]
    if batch.inputs.device:
        unused.append("--device")
    for option in unused:
        message = f"passing over '{option}': source is read as the device of --context sees it"
        console.show(Diagnostic("note", "usage", message))
