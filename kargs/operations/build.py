"""`kargs.build`: one source and one set of options, for both the driver and kargs.

The source is read for the device, and the driver builds it with assertions of that reading. If the
driver then describes the kernels as they were read, that is all. If not, the usual cause is a macro
that only its compiler defines: the driver is asked for its macros, and the source is read again.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from kargs import rules
from kargs.bindings.kernels import Bindings, Kernels, interface_of
from kargs.diagnostics import Diagnostic
from kargs.driver import live
from kargs.driver.assertions import Assertions, assertions_of, covers
from kargs.driver.build_log import errors_in
from kargs.errors import BuildError, UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs import macros
from kargs.inputs.device import Device, language_name
from kargs.inputs.files import File, Limits
from kargs.inputs.includes import Includes
from kargs.inputs.live_device import device_from_pyopencl
from kargs.inputs.options import LANGUAGES, last_value
from kargs.inputs.request import Request
from kargs.model import Program, Record
from kargs.operations.batch import too_large
from kargs.operations.reading import programs_of, read
from kargs.recording.options import split_options
from kargs.workers import pool

_DISAGREEMENT = rules.Rule("driver-disagrees", "The driver reads the source in another way.")
_MOST_REMEMBERED = 128
_LANGUAGE_MACRO = "__OPENCL_C_VERSION__"


class _Confirmed(Frozen):
    """A reading that the driver agreed with. It holds for as long as its headers do."""

    bindings: Bindings
    text: bytes
    """What the driver is given."""
    includes: Includes


_confirmed: dict[object, _Confirmed] = {}


def build(
    context: Any,
    source: File,
    options: str | list[str],
    devices: list[Any] | None,
    cache_dir: Any,
    limits: Limits,
) -> Kernels:
    """Raises `BuildError` if the driver refuses the source, or kargs cannot read it alike."""
    folder = os.path.dirname(source.path) if b"include" in source.data else ""
    builder = live.Builder(context, options, devices, cache_dir, folder)
    profiles = tuple(map(device_from_pyopencl, builder.devices))
    key = (source, builder.option_text, profiles, os.getcwd(), limits)
    known = _confirmed.pop(key, None)
    job = _Build(builder, source, profiles, limits)
    if known and known.includes.are_unchanged(limits) and (built := job.attempt(known.text)):
        confirmed = known
    else:
        confirmed, built = job.run()
    _confirmed[key] = confirmed
    for oldest in list(_confirmed)[:-_MOST_REMEMBERED]:
        _confirmed.pop(oldest, None)
    return Kernels(confirmed.bindings, built)


class _Build:
    def __init__(
        self, builder: live.Builder, source: File, devices: Sequence[Device], limits: Limits
    ) -> None:
        self._builder, self._source, self._limits = builder, source, limits
        options = split_options(builder.option_text)
        # Drivers look for headers in the working folder too. Warnings are theirs to judge.
        self._folders = (".", os.path.dirname(source.path) or ".", *options.search_folders)
        words = (
            *(f"-I{folder}" for folder in self._folders),
            *(f"-include={path}" for path in options.forced_includes),
            *(each for each in options.others if not each.startswith("-W")),
        )
        self._requests = [Request((source,), words, each, limits=limits) for each in devices]
        defines = (each[2:] for each in words if each.startswith("-D"))
        self._given_macros = {re.split("[=(]", each)[0] for each in defines}
        self._has_unknown_options = bool(options.unknown)

    def attempt(self, text: bytes) -> Any:
        """The built program, or None."""
        try:
            return self._builder.build(text)
        except live.RefusedError:
            return None

    def run(self) -> tuple[_Confirmed, Any]:
        if failure := too_large(self._requests[0]):
            raise BuildError([failure.diagnostic(self._source.path)])
        programs = _read_each(self._requests)
        program = programs[0]
        includes = self._includes(programs)
        if program.errors:
            self._build_alone(includes)
        elif self._assertions_suffice(program, includes):
            text = self._text(assertions_of(program), includes)
            built = self.attempt(text)
            if not built:
                self._build_alone(includes)
            elif live.reports_the_same(built, program, self._builder.devices):
                return _Confirmed(Bindings(program), text, includes), built
        return self._with_the_drivers_macros(programs)

    def _assertions_suffice(self, program: Program, includes: Includes) -> bool:
        # A driver describes a kernel once, however many kinds of device it is built for.
        if len(set(self._requests)) > 1 or self._has_unknown_options or not covers(program):
            return False
        # No assertion would notice a field that only the driver sees, where kargs sees padding.
        padded = list(filter(_has_padding, program.records.values()))
        if not padded:
            return True
        texts = [file.data for file in (self._source, *includes.headers)]
        foreign = macros.tested(texts) - macros.defined(texts) - self._given_macros
        return not (foreign or any(record.unread_branch for record in padded))

    def _build_alone(self, includes: Includes) -> None:
        """Raises `BuildError` if the fault is in the source, and not in what kargs adds to it."""
        try:
            self._builder.build(self._text(Assertions(), includes))
        except live.RefusedError as error:
            raise BuildError(self._explained(str(error))) from error.__cause__

    def _with_the_drivers_macros(self, programs: list[Program]) -> tuple[_Confirmed, Any]:
        requests, programs, includes = self._reread(programs)
        program = programs[0]
        errors = [error for each in programs for error in each.errors]
        assertions = Assertions() if errors else self._valid_assertions(requests[0], program)
        text = self._text(assertions, includes)
        try:
            built = self._builder.build(text)
        except live.RefusedError as refusal:
            self._fail(refusal, assertions, includes)
        if errors:
            message = "the driver builds this source, but kargs cannot read it"
            raise BuildError([*errors, Diagnostic("note", rules.COMPILE.name, message)])
        self._refuse_different(programs)
        bindings = Bindings(program)
        if differences := bindings.differences(built):
            raise BuildError(_DISAGREEMENT.finding(why, k.location) for k, why in differences)
        return _Confirmed(bindings, text, includes), built

    def _reread(self, programs: list[Program]) -> tuple[list[Request], list[Program], Includes]:
        """A branch that is now taken may include a header that tests more macros."""
        requests, asked = self._requests, set[str]()
        while True:
            includes = self._includes(programs)
            texts = [file.data for file in (self._source, *includes.headers)]
            tested = (macros.tested(texts) - self._given_macros) | {_LANGUAGE_MACRO}
            if tested <= asked:
                return requests, programs, includes
            asked |= tested
            try:
                answers = self._builder.macros(sorted(asked))
            except live.RefusedError as refusal:
                self._fail(refusal, Assertions(), includes)
            requests = [
                _with_macros(request, sorted(asked), defined)
                for request, defined in zip(self._requests, answers, strict=True)
            ]
            programs = _read_each(requests)

    def _includes(self, programs: list[Program]) -> Includes:
        paths = dict.fromkeys(path for program in programs for path in program.includes)
        return Includes.of(self._source, paths, self._folders, self._limits)

    def _text(self, assertions: Assertions, includes: Includes) -> bytes:
        """A driver's own cache may overlook a changed header, so the text changes with them."""
        digest = hashlib.sha256(b"".join(each.data for each in includes.headers)).hexdigest()
        note = f"\n\n/* headers: {digest} */\n".encode() if includes.headers else b""
        return self._source.data + assertions.text + note

    def _valid_assertions(self, request: Request, program: Program) -> Assertions:
        """None of them if Clang itself refuses them, as when a later macro has a field's name."""
        assertions = assertions_of(program)
        asserted = replace(self._source, data=self._source.data + assertions.text)
        failed = _read_each([replace(request, files=(asserted,))])[0].errors
        return Assertions() if failed else assertions

    def _refuse_different(self, programs: list[Program]) -> None:
        if len(programs) == 1:
            return
        first = interface_of(programs[0])
        for device, program in zip(self._builder.devices, programs, strict=True):
            if interface_of(program) != first:
                names = f"{self._builder.devices[0].name.strip()} and {device.name.strip()}"
                raise UsageError(
                    f"the kernels of {program.path} take different arguments on {names}; "
                    "build for each alone, with devices=[device]"
                )

    def _fail(
        self, refusal: live.RefusedError, assertions: Assertions, includes: Includes
    ) -> NoReturn:
        self._build_alone(includes)
        claim = assertions.failed_in(str(refusal))
        message = "the driver's compiler does not confirm how kargs reads this source"
        if claim:
            message = f"to kargs {claim.meaning}, but not to the driver's compiler"
        place = (claim.location if claim else None) or self._source.path
        raise BuildError([_DISAGREEMENT.finding(message, place)]) from refusal.__cause__

    def _explained(self, log: str) -> list[Diagnostic]:
        """The driver's errors. Clang's stand in where the log has none with a place."""
        request = self._requests[0]
        if theirs := errors_in(log, self._source, self._limits):
            return list(map(request.device.explained, theirs)) if request.device else theirs
        ours = _read_each([replace(request, bodies=True)])[0].errors
        first, *rest = filter(str.strip, log.splitlines())
        notes = [Diagnostic("note", rules.COMPILE.name, line) for line in rest]
        message = first.partition(" - ")[0]  # pyopencl says it three times.
        return [*ours, rules.COMPILE.finding(message, self._source.path), *notes]


def _read_each(requests: list[Request]) -> list[Program]:
    programs = {
        request: programs_of(request, pool.run(read, request))[0]
        for request in dict.fromkeys(requests)
    }
    return [programs[request] for request in requests]


def _has_padding(record: Record) -> bool:
    used = sum(field.size or 0 for field in record.fields)
    return record.kind == "struct" and used < (record.size or 0)


def _with_macros(request: Request, names: list[str], defined: dict[str, str]) -> Request:
    """The request, with these names defined or not as they are for the driver."""
    options = list(request.options)
    for name in names:
        value = defined.get(name)
        if name == _LANGUAGE_MACRO:
            language = language_name(int(value)) if value and value.isdigit() else None
            if language in LANGUAGES and not last_value(options, "-cl-std="):
                options.append(f"-cl-std={language}")
        elif value != name:  # A macro with parameters expands to its own name.
            options += [f"-U{name}"] if value is None else [f"-U{name}", f"-D{name}={value}"]
            is_listed = bool(request.device and name in request.device.extensions)
            if name.startswith("cl_") and value is not None and not is_listed:
                options.append(f"-cl-ext=+{name}")
    return replace(request, options=tuple(options))
