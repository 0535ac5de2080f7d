"""The macros on which a driver's compiler and the device's own description disagree."""

from contextlib import suppress
from typing import TYPE_CHECKING

from kargs.driver import building
from kargs.driver.description import DriverError, ReadSource
from kargs.errors import UsageError
from kargs.frozen import replace
from kargs.inputs import macros
from kargs.inputs.compilers import is_plain_macro
from kargs.inputs.files import File, read_file
from kargs.inputs.prepare import under_headers
from kargs.inputs.request import Request
from kargs.model import Program

if TYPE_CHECKING:
    from kargs.driver.opencl import Session

_PREFIX = "kargs_defined_"


def corrections(
    read_source: ReadSource, session: "Session", request: Request, program: Program
) -> tuple[str, ...]:
    """Options that give Clang the driver's view of each macro that the source tests.

    Both build a kernel for each macro that they define.
    """
    request = under_headers(request)
    files = list(request.files)
    for path in program.includes:
        with suppress(UsageError):
            files.append(read_file(path, request.limits))
    tested = macros.tested([file.data for file in files])
    if not tested:
        return ()
    text = "".join(f"#ifdef {n}\nkernel void {_PREFIX}{n}(int x) {{}}\n#endif\n" for n in tested)
    options = (*request.options, *building.same_language(program))
    probe = replace(
        request, files=(File("macros.cl", text.encode()),), options=options, linked_with=None
    )
    ours = read_source(probe)
    try:
        theirs = building.build(session, probe).names
    except DriverError:
        return ()
    if ours.errors:
        return ()
    differing = [n for n in sorted(tested) if (_PREFIX + n in theirs) != (_PREFIX + n in ours)]
    values = session.macros(differing, program.build.language) if differing else {}
    found = []
    for name in differing:
        is_defined, value = _PREFIX + name in theirs, values.get(name, "1")
        suffix = f"={value}" if value != "1" and is_plain_macro(name, value) else ""
        found.append(f"-D{name}{suffix}" if is_defined else f"-U{name}")
        if name.startswith("cl_"):
            found.append(f"-cl-ext={'+' if is_defined else '-'}{name}")
    return tuple(found)
