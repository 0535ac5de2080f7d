"""`kargs.build`: one source and one set of options, for both the driver and kargs.

The source is read for the device, and the driver builds it with assertions of that reading. If the
driver then describes the kernels as they were read, that is all. If not, the usual cause is a macro
that only its compiler defines: the driver is asked for its macros, and the source is read again.
"""

import hashlib
import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

from kargs import rules
from kargs.bindings.kernels import Bindings, Kernels, bound_interface
from kargs.diagnostics import Diagnostic
from kargs.driver import live
from kargs.driver.assertions import Assertions, are_named_in, assertions_of, covers
from kargs.driver.build_log import errors_in, unplaced_errors
from kargs.errors import BuildError, UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs import macros
from kargs.inputs.files import File, Limits
from kargs.inputs.header_snapshot import HeaderSnapshot
from kargs.inputs.live_device import device_from_pyopencl
from kargs.model import Program, Record
from kargs.operations.batch import too_large
from kargs.operations.live_reading import Reader, Reading, read_one

_DISAGREEMENT = rules.Rule("driver-disagrees", "The driver reads the source in another way.")
_MOST_REMEMBERED = 128
_MAY_NEED_ADDITIONS = rb"typedef|struct|union|enum|include"


class _Confirmed(Frozen):
    """A reading that the driver agreed with. It holds for as long as its headers do."""

    bindings: Bindings
    text: bytes
    """What the driver is given."""
    snapshot: HeaderSnapshot


_confirmed: dict[object, _Confirmed] = {}
"""The most recently used comes last."""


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
    found = _confirmed.pop(key, None)
    if not (found and found.snapshot.is_current(limits) and builder.accepts(found.text)):
        reader = Reader(source, builder.option_text, profiles, limits)
        found = _FirstBuild(builder, reader, source, limits).run()
    _confirmed[key] = found
    for oldest in list(_confirmed)[:-_MOST_REMEMBERED]:
        _confirmed.pop(oldest, None)
    return Kernels(found.bindings, builder.build(found.text))


class _FirstBuild:
    def __init__(self, builder: live.Builder, reader: Reader, source: File, limits: Limits) -> None:
        self._builder, self._reader, self._source, self._limits = builder, reader, source, limits

    def run(self) -> _Confirmed:
        if failure := too_large(self._reader.requests[0]):
            raise BuildError([failure.diagnostic(self._source.path)])
        reading = self._first_reading()
        program = reading.programs[0]
        if program.errors:
            self._raise_if_the_source_fails(reading)
            return self._with_the_drivers_macros(reading)
        assertions = self._assertions(reading)
        if self._are_proof(assertions, reading) and not self._likely_to_fail(assertions, reading):
            text = self._text(reading, assertions)
            try:
                built = self._builder.build(text)
            except live.RefusedError as refusal:
                self._raise_if_the_source_fails(reading, refusal)
            else:
                if live.reports_the_same(built, program, self._builder.devices):
                    return _Confirmed(Bindings(program), text, reading.snapshot)
        return self._with_the_drivers_macros(reading)

    def _first_reading(self) -> Reading:
        """Where kargs will add nothing to the source, the driver builds it in the meantime."""
        if re.search(_MAY_NEED_ADDITIONS, self._source.data):
            return self._reader.read(self._reader.requests)
        with ThreadPoolExecutor(1) as thread:
            reading = thread.submit(self._reader.read, self._reader.requests)
            self._builder.accepts(self._source.data)  # The builder keeps the outcome.
            return reading.result()

    def _assertions(self, reading: Reading) -> Assertions:
        files = (self._source, *reading.snapshot.headers)
        return assertions_of(reading.programs[0], macros.defined([each.data for each in files]))

    def _are_proof(self, assertions: Assertions, reading: Reading) -> bool:
        """Whether a build that passes them proves the reading, without the driver's macros."""
        program = reading.programs[0]
        # A driver describes a kernel once, however many kinds of device it is built for.
        if len(set(reading.requests)) > 1 or self._reader.has_unknown_options:
            return False
        # No assertion would notice a field that only the driver sees, where kargs sees padding.
        padded = list(filter(_has_padding, program.records.values()))
        if assertions.skips_a_field or any(record.unread_branch for record in padded):
            return False
        return covers(program) and not (padded and self._reader.outside_macros(reading))

    def _likely_to_fail(self, assertions: Assertions, reading: Reading) -> bool:
        """Such a try is not made, since PoCL prints "1 error generated" on the user's terminal."""
        if not assertions.text:
            return False
        device = reading.requests[0].device
        names = self._reader.outside_macros(reading).difference(device.extensions if device else ())
        return any(map(macros.may_be_predefined, names))

    def _with_the_drivers_macros(self, reading: Reading) -> _Confirmed:
        assertions = Assertions()
        try:
            reading = self._reader.read_with_macros_of(self._builder, reading)
            errors = [error for program in reading.programs for error in program.errors]
            if not errors:
                assertions = self._assertions_that_clang_accepts(reading)
            text = self._text(reading, assertions)
            built = self._builder.build(text)
        except live.RefusedError as refusal:
            self._raise_if_the_source_fails(reading, refusal if assertions.text else None)
            self._raise_disagreement(refusal, assertions)
        if errors:
            message = "the driver builds this source, but kargs cannot read it"
            raise BuildError([*errors, Diagnostic("note", rules.COMPILE.name, message)])
        self._raise_if_devices_differ(reading.programs)
        bindings = Bindings(reading.programs[0])
        if differences := bindings.differences(built):
            raise BuildError(_DISAGREEMENT.finding(why, k.location) for k, why in differences)
        return _Confirmed(bindings, text, reading.snapshot)

    def _assertions_that_clang_accepts(self, reading: Reading) -> Assertions:
        """Clang refuses them where a type has no name at the end of the source."""
        assertions, request = self._assertions(reading), reading.requests[0]
        if not assertions.text:
            return assertions
        asserted = replace(self._source, data=request.files[0].data + assertions.text)
        return Assertions() if read_one(replace(request, files=(asserted,))).errors else assertions

    def _text(self, reading: Reading, assertions: Assertions) -> bytes:
        """A driver's own cache may overlook a changed header, so the text changes with them."""
        headers = reading.snapshot.headers
        digest = hashlib.sha256(b"".join(each.data for each in headers)).hexdigest()
        note = f"\n\n/* headers: {digest} */\n".encode() if headers else b""
        return self._source.data + assertions.text + note

    def _raise_if_the_source_fails(
        self, reading: Reading, refusal: live.RefusedError | None = None
    ) -> None:
        """`refusal` is of the source with its assertions. If it blames none, it is the answer."""
        if refusal is None or are_named_in(str(refusal)):
            try:
                self._builder.build(self._text(reading, Assertions()))
                return
            except live.RefusedError as error:
                refusal = error
        raise BuildError(self._errors_of(refusal)) from refusal.__cause__

    def _errors_of(self, refusal: live.RefusedError) -> list[Diagnostic]:
        """The driver's errors. Clang's stand in where the log has none with a place."""
        request = self._reader.requests[0]
        if theirs := errors_in(str(refusal), self._source, self._limits):
            return list(map(request.device.explained, theirs)) if request.device else theirs
        ours = () if refusal.is_about_options else read_one(replace(request, bodies=True)).errors
        return [*ours, *unplaced_errors(str(refusal), self._source)]

    def _raise_disagreement(self, refusal: live.RefusedError, assertions: Assertions) -> NoReturn:
        message = "the driver's compiler does not confirm how kargs reads this source"
        place = None
        if claim := assertions.failed_in(str(refusal)):
            message = f"to kargs {claim.meaning}, but not to the driver's compiler"
            place = claim.location
        finding = _DISAGREEMENT.finding(message, place or self._source.path)
        raise BuildError([finding]) from refusal.__cause__

    def _raise_if_devices_differ(self, programs: tuple[Program, ...]) -> None:
        first, *others = self._builder.devices
        for device, program in zip(others, programs[1:], strict=True):
            if bound_interface(program) != bound_interface(programs[0]):
                names = f"{first.name.strip()} and {device.name.strip()}"
                raise UsageError(
                    f"the kernels of {program.path} take different arguments on {names}; "
                    "build for each alone, with devices=[device]"
                )


def _has_padding(record: Record) -> bool:
    used = sum(field.size or 0 for field in record.fields)
    return record.kind == "struct" and used < (record.size or 0)
