"""OpenCL source to a `Program`, through libclang. Runs only in a worker."""

import os
from collections.abc import Iterable

from kargs.frontend import headers, reporting
from kargs.frontend.kernels import read_kernels
from kargs.frontend.parsed import Parsed, parse_once
from kargs.frontend.precompiled import parse_reusing
from kargs.frontend.skipping import Scan, can_skip, scan
from kargs.frozen import replace
from kargs.inputs import options as build_options
from kargs.inputs.formats import is_cxx
from kargs.inputs.source import Source
from kargs.libclang.diagnostics import CXDiagnostic
from kargs.libclang.loading import HEADERS
from kargs.libclang.units import SKIP_BODIES
from kargs.model import Build, Program

# Declared after the source: a body that never closes swallows it, with no diagnostic.
_SENTINEL = b"__kargs_end_of_source"
_END = b'\n\n_Static_assert(1, ""); __attribute__((unused)) void %s(void);\n' % _SENTINEL


def parse(
    source: Source,
    options: tuple[str, ...],
    bodies: bool = False,
    shortcuts: bool = True,
    batch: bytes | None = None,
) -> Program:
    """Read a source's kernels. After an error outside function bodies there are none.

    With `bodies`, errors inside bodies are reported too, and `local_memory` is counted.
    Without `shortcuts`, the answer is the same, from a plain and full parse.
    """
    batch = batch or os.urandom(8)
    default = "CLC++1.0" if is_cxx(source.paths[0]) else "CL1.2"
    language = build_options.last_value(options, "-cl-std=") or default
    target = build_options.last_value(options, "--target=") or "spir64"
    build = Build(target, None, language, options)
    if shortcuts and (parsed := _quick_parse(source, build, bodies, batch)):
        program = _program(parsed, source, build, parsed.diagnostics, bodies, {})
        if not (parsed.has_precompiled_files and _names_a_path(program)):
            return program

    arguments, corrected = _arguments(build), dict[str, bytes]()
    full = parse_once(source, arguments, 0)
    while (more := corrected | headers.corrected(full.includes, batch)) != corrected:
        corrected = more
        full = parse_once(source, arguments, 0, corrected)
    if bodies and not full.has_errors:
        return _program(full, source, build, full.diagnostics, True, corrected)
    skipped = parse_once(source, arguments, SKIP_BODIES, corrected)
    balanced = not full.has_errors or all(
        s.balanced for s in _scans(full, source, build, batch).values()
    )
    outside = reporting.outside_bodies(full, skipped, balanced)
    program = _program(full, source, build, outside, False, corrected)
    if bodies:
        return replace(program, diagnostics=reporting.report(full, full.diagnostics, language))
    return program


def _quick_parse(source: Source, build: Build, bodies: bool, batch: bytes) -> Parsed | None:
    """A parse with every shortcut, or None at the first doubt that it equals the full one."""
    arguments, flags = _arguments(build), 0 if bodies else SKIP_BODIES
    ended = source if bodies else source._replace(text=source.text + _END)
    # Some warnings that are off by default are not raised across a precompiled header.
    more_warnings = any(o[:2] == "-W" and o != "-Werror" for o in build.options or ())
    parsed = None if more_warnings else parse_reusing(ended, arguments, flags, batch)
    if parsed is None and not bodies:
        parsed = parse_once(ended, arguments, flags)
    if parsed is None or parsed.has_errors or headers.corrected(parsed.includes, batch):
        return None
    if bodies:
        return parsed
    reached_end = any(function.name == _SENTINEL for function in parsed.functions[-1:])
    sure = reached_end and can_skip(_scans(parsed, source, build, batch), parsed.inclusions())
    return parsed if sure else None


def _scans(parsed: Parsed, source: Source, build: Build, batch: bytes) -> dict[str, Scan]:
    found = headers.scans(parsed.includes, batch)
    defines = (f"\n#define {o[2:]}" for o in build.options or () if o.startswith("-D"))
    text = source.text + "".join(defines).encode(errors="surrogateescape")
    return found | {"": scan(text, (name for s in found.values() for name in s.function_macros))}


def _program(
    parsed: Parsed,
    source: Source,
    build: Build,
    found: Iterable[CXDiagnostic],
    bodies: bool,
    corrected: dict[str, bytes],
) -> Program:
    def parse_with(text: bytes) -> Parsed:
        longer = source._replace(text=source.text + b"\n" + text)
        return parse_once(longer, _arguments(build), SKIP_BODIES, corrected)

    build = replace(build, address_bits=parsed.address_bits)
    reported = reporting.report(parsed, found, str(build.language))
    program = Program(source.paths[0], (), {}, reported, build, parsed.includes)
    if program.errors:  # Clang recovers with `int`, and the kernels would look right
        return program
    cxx = "++" in str(build.language)
    kernels, records = read_kernels(parsed, str(build.target), cxx, bodies, parse_with)
    return replace(program, kernels=kernels, records=records)


def _names_a_path(program: Program) -> bool:
    """An unnamed struct is named after its file, whose path a precompiled header makes absolute."""
    return any(" at " in str(a.base_type) for kernel in program.kernels for a in kernel.arguments)


def _arguments(build: Build) -> tuple[str, ...]:
    return (
        *("-x", "clcpp" if "++" in str(build.language) else "cl"),
        *("-isystem", HEADERS),
        f"--target={build.target}",
        f"-cl-std={build.language}",
        "-D__OPENCL_VERSION__=300",  # drivers define it, and Clang does not
        "-nogpulib",  # a GPU target's libraries hold no declarations
        "-ferror-limit=0",  # past the limit, an undefined type is `int` with no diagnostic
        "-Wno-error=incompatible-pointer-types",  # an error since Clang 22, but not to drivers
        *build_options.clang_arguments(build.options or ()),
    )
