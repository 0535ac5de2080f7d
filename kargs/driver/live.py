"""The driver behind a caller's own pyopencl context. Unlike opencl.py, it runs in their process."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import pyopencl

from kargs.driver import macro_report
from kargs.driver.building import search_option
from kargs.driver.spelling import same_name, same_type
from kargs.errors import UsageError
from kargs.model import Kernel, Program
from kargs.queries import TYPE_QUALIFIERS, Query

cl: Any = pyopencl  # Its annotations differ from release to release.
_HEADERS_OF_PYOPENCL = os.path.join(cl.__path__[0], "cl")


class RefusedError(Exception):
    """The driver does not build a program. The text is pyopencl's, with the build log in it."""

    @property
    def is_about_options(self) -> bool:
        return bool(getattr(self.__cause__, "code", 0) == cl.status_code.INVALID_BUILD_OPTIONS)


class Builder:
    """Builds source as `pyopencl.Program.build` does with these arguments."""

    def __init__(
        self,
        context: Any,
        options: str | Sequence[str],
        devices: Sequence[Any] | None,
        cache_dir: str | None,
        source_folder: str,
    ) -> None:
        self._context, self._chosen, self._cache_dir = context, devices, cache_dir
        self._source_folder = source_folder
        self._outcomes: dict[bytes, Any] = {}
        self.devices = list(devices or context.devices)
        try:
            self._options = shlex.split(options) if isinstance(options, str) else list(options)
        except ValueError as error:
            raise UsageError(f"cannot split the build options: {str(error).lower()}") from None
        if not any(re.match(r"OpenCL 1\.[01]\b", each.version) for each in self.devices):
            self._options.append("-cl-kernel-arg-info")
        # pyopencl adds these two. Any macro that it adds for a platform counts as the driver's.
        added = [f'-I "{_HEADERS_OF_PYOPENCL}"', os.environ.get("PYOPENCL_BUILD_OPTIONS", "")]
        self.option_text = " ".join([*self._options, *added])
        """What the driver gets, but for the source's folder."""

    def build(self, text: bytes) -> Any:
        """A built `pyopencl.Program`. Raises `RefusedError`. No text is built twice."""
        if not self.accepts(text):
            raise RefusedError(str(self._outcomes[text])) from self._outcomes[text]
        return self._outcomes[text]

    def accepts(self, text: bytes) -> bool:
        if text not in self._outcomes:
            try:
                self._outcomes[text] = self._build(text)
            except cl.Error as error:
                self._outcomes[text] = error
        return not isinstance(self._outcomes[text], cl.Error)

    def _build(self, text: bytes) -> Any:
        # pyopencl can save only a str for its report of a failure, and pass on only UTF-8.
        source = text.decode(errors="replace")
        program = cl.Program(self._context, source if source.encode() == text else text)
        with ExitStack() as links:
            # A driver is given no file, so it cannot look for headers beside one.
            beside = [search_option(self._source_folder, links)] if self._source_folder else []
            return program.build([*beside, *self._options], self._chosen, self._cache_dir)

    def macros(self, names: Iterable[str]) -> list[dict[str, str]]:
        """For each device, the values of those that are macros there. Raises `RefusedError`."""
        kernel = cl.Kernel(self.build(macro_report.source(names)), macro_report.KERNEL)
        return [macro_report.values(self._run(kernel, device)) for device in self.devices]

    def _run(self, kernel: Any, device: Any) -> bytearray:
        queue, text = cl.CommandQueue(self._context, device), bytearray(macro_report.BUFFER_BYTES)
        out = cl.Buffer(self._context, cl.mem_flags.COPY_HOST_PTR, hostbuf=text)
        kernel.set_arg(0, out)
        cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
        cl.enqueue_copy(queue, text, out)
        return text


def reports_the_same(built: Any, program: Program, devices: Sequence[Any]) -> bool:
    """Whether the driver describes every kernel, and describes it as kargs does."""
    try:
        # `all_kernels` would crash Oclgrind if one of them calls an undefined function.
        names = {each.removeprefix("_cl_"): each for each in built.kernel_names.split(";") if each}
        return set(names) == {kernel.name for kernel in program} and all(
            all(_comparisons(kernel, cl.Kernel(built, names[kernel.name]), devices))
            for kernel in program
        )
    except cl.Error:
        return False


def _comparisons(ours: Kernel, theirs: Any, devices: Sequence[Any]) -> Iterator[bool]:
    yield theirs.num_args == len(ours.arguments)
    for device in devices:
        size = theirs.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device)
        yield tuple(size) == (ours.attributes.reqd_work_group_size or (0, 0, 0))
    for index, argument in enumerate(ours.arguments):
        yield same_name(argument, theirs.get_arg_info(index, Query.NAME))
        yield same_type(argument, theirs.get_arg_info(index, Query.TYPE_NAME))
        for query in (Query.ADDRESS_QUALIFIER, Query.ACCESS_QUALIFIER):
            yield theirs.get_arg_info(index, query) == argument.answer(query)
        is_const = theirs.get_arg_info(index, Query.TYPE_QUALIFIER) & TYPE_QUALIFIERS["const"]
        yield bool(is_const) == ("const" in (argument.type_qualifiers or ()))
