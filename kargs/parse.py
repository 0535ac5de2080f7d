"""OpenCL source to a `Program`, through libclang. Runs only in a worker.

The answer is that of a plain, full parse. Two shortcuts give the same answer sooner: skipping
function bodies (see `frontend.tripwires`), and reusing headers (see `frontend.precompiled`).
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from kargs import rules, targets
from kargs.errors import BuildError
from kargs.frontend import includes, tripwires
from kargs.frontend.body_errors import concerns_a_body, has_unmatched_brackets, outside_bodies
from kargs.frontend.declared_types import declared_types
from kargs.frontend.kernels import read_kernels
from kargs.frontend.parsed import Compilation, NeedsPlainPathsError, Parsed
from kargs.frontend.precompiled import parse_reusing_headers
from kargs.frontend.probes import Prober
from kargs.frontend.reporting import is_about_assembly, is_at_asm, report
from kargs.frozen import Frozen, replace
from kargs.inputs import options as build_options
from kargs.inputs.formats import is_cxx
from kargs.inputs.source import Source, without_includes
from kargs.libclang import diagnostics, units
from kargs.libclang.diagnostics import CXDiagnostic
from kargs.libclang.loading import HEADERS
from kargs.model import Build, Program


def parse(
    source: Source,
    options: tuple[str, ...],
    bodies: bool = False,
    shortcuts: bool = True,
    batch: bytes | None = None,
    lists_types: bool = False,
    usage: bool = False,
    only_diagnostics: bool = False,
) -> Program:
    """Read a source's kernels. After an error outside function bodies there are none.

    With `bodies`, errors inside bodies are reported too, and `local_memory` and
    `Program.bodies` are filled. With `usage` as well, so is `Argument.usage`.
    With `lists_types`, `declared_types` is filled.
    With `only_diagnostics`, no kernel is read, which is quicker.
    Calls with the same `batch` take it that no header changes between them.
    Raises `RefusedTargetError`.
    """
    wanted = _Wanted(not only_diagnostics, bodies, usage, lists_types)
    headers: dict[str, bytes] = {}

    def read(warns_of_comments: bool) -> Program:
        reader = _Reader(source, options, wanted, warns_of_comments, headers)
        program = reader.with_shortcuts(batch or os.urandom(8)) if shortcuts else None
        return program or reader.plainly()

    program = read(warns_of_comments=True)
    skipped = source.skipped_includes
    while stripped := _without_skipped_includes(set(program.includes) - set(headers), skipped):
        headers |= stripped
        program = read(warns_of_comments=True)
    if "-Werror" in options and any(each.rule == "-Wcomment" for each in program.diagnostics):
        # The -Wcomment that kargs adds must not fail a build, but the user's own -Wall does.
        as_given = read(warns_of_comments=False)
        return as_given if len(as_given.errors) > len(program.errors) else program
    return program


def _without_skipped_includes(paths: Iterable[str], skipped: tuple[str, ...]) -> dict[str, bytes]:
    """The headers that include a skipped one, each without that line."""
    texts = {}
    for path in paths if skipped else ():
        with suppress(OSError), open(path, "rb") as file:
            text = file.read()
            if (stripped := without_includes(text, skipped)) != text:
                texts[path] = stripped
    return texts


class _Wanted(Frozen):
    kernels: bool
    bodies: bool
    usage: bool
    declared_types: bool


class _Reader:
    def __init__(
        self,
        source: Source,
        options: tuple[str, ...],
        wanted: _Wanted,
        warns_of_comments: bool,
        headers: dict[str, bytes],
    ) -> None:
        default_language = "CLC++1.0" if is_cxx(source.paths[0]) else "CL1.2"
        self._language = build_options.last_value(options, "-cl-std=") or default_language
        self._target = build_options.last_value(options, "--target=") or targets.DEFAULT
        self._source, self._options, self._wanted = source, options, wanted
        self._cxx = "++" in self._language
        compilation = Compilation(source, self._arguments(warns_of_comments))
        compilation = includes.with_computed_includes_relayed(compilation)
        self._compilation = replace(compilation, files={**compilation.files, **headers})
        # Some warnings that are off by default depend on bodies, or stop at a precompiled header.
        self._has_more_warnings = build_options.asks_for_warnings(options)

    def with_shortcuts(self, batch: bytes) -> Program | None:
        """None if Clang finds an error, or a reason to doubt a shortcut."""
        if self._has_more_warnings or self._compilation.files:
            return None
        bodies = self._wanted.bodies
        skipping = not bodies and self._may_skip_bodies()
        compilation = self._compilation
        if skipping:
            compilation = tripwires.skipping_bodies(compilation)
        forced_includes = "-include" in self._compilation.arguments
        lists_types = self._wanted.declared_types
        if reused := parse_reusing_headers(compilation, batch, forced_includes, lists_types):
            parsed, warnings = reused
            if skipping or bodies or not warnings:
                with suppress(NeedsPlainPathsError):
                    return self._program(parsed, warnings, skipping, bodies)
        if skipping:
            parsed = compilation.parse()
            verdict = tripwires.read(parsed)
            if verdict.is_exact:
                return self._program(parsed, verdict.diagnostics, skipped=True)
        return None

    def plainly(self) -> Program:
        full = self._compilation.parse()
        while full.has_errors and (headers := includes.raw_string_headers(full)):
            files = {**self._compilation.files, **headers}
            if files == self._compilation.files:
                break
            self._compilation = replace(self._compilation, files=files)
            full = self._compilation.parse()
        if not self._wanted.bodies:
            return self._signatures(full)
        if not full.has_errors:
            return self._program(full, full.diagnostics, bodies=True)
        signatures = self._signatures(full) if self._wanted.kernels else self._program(full, ())
        return self._with_errors_in_bodies(signatures, full)

    def _may_skip_bodies(self) -> bool:
        # In C++, a body can instantiate a template, and so complete a type that a kernel points to.
        if self._cxx or self._has_more_warnings:
            return False
        return tripwires.can_watch(self._options) and not has_unmatched_brackets(self._source.text)

    def _signatures(self, full: Parsed) -> Program:
        """The program without what concerns only the bodies of its functions."""
        if not full.has_errors and not any(concerns_a_body(full, d) for d in full.diagnostics):
            return self._program(full, full.diagnostics)
        skipped = tripwires.skipping_bodies(self._compilation).parse()
        verdict = tripwires.read(skipped)
        if full.has_errors and verdict.is_exact and self._may_skip_bodies():
            # Clang's recovery from an error in a body can lose declarations, and skipping cannot.
            return self._program(skipped, verdict.diagnostics, skipped=True)
        is_well_formed = (
            verdict.saw_every_kernel
            and len(full.kernels) == len(skipped.kernels)
            and not has_unmatched_brackets(self._source.text)
        )
        found = outside_bodies(full, skipped, verdict.diagnostics, is_well_formed)
        return self._program(full, found)

    def _with_errors_in_bodies(self, signatures: Program, full: Parsed) -> Program:
        """What bodies show is unknown after an error, unless the error is about assembly."""
        reported = report(full, full.diagnostics, self._language)
        if signatures.errors:
            own = tuple(each for each in signatures.errors if each.rule == rules.SIGNATURE.name)
            return replace(signatures, diagnostics=reported + own)
        assembly = tuple(each for each in reported if each.rule == rules.VENDOR_ASSEMBLY.name)
        if any(is_at_asm(full, found) for found in full.diagnostics):
            # Clang passes over a statement that starts with `asm`, and any error in its operands.
            arguments = (*self._compilation.arguments, "-Dasm=__asm__")
            full = replace(self._compilation, arguments=arguments).parse()
        others = [found for found in full.diagnostics if not is_about_assembly(full, found)]
        if assembly:
            reported = assembly + report(full, others, self._language)
        if not any(map(diagnostics.is_error, others)):
            signatures = self._program(full, (), bodies=True)
        return replace(signatures, diagnostics=reported)

    def _program(
        self,
        parsed: Parsed,
        found: Iterable[CXDiagnostic],
        skipped: bool = False,
        bodies: bool = False,
    ) -> Program:
        """`skipped` says that the parse skipped bodies, and `bodies` that they are to be read."""
        if "-w" in self._options:  # Tripwires are warnings, so -w may have been kept from Clang.
            found = filter(diagnostics.is_error, found)
        reported = report(parsed, found, self._language)
        build = Build(self._target, parsed.address_bits, self._language, self._options)
        if (triple := units.triple(parsed.unit)) != build.target:
            build = replace(build, triple=triple)
        program = Program(self._source.paths[0], (), {}, reported, build, parsed.includes)
        # After an error Clang recovers with `int`, and the kernels would look right.
        if program.errors or not self._wanted.kernels:
            return program
        flags = units.SKIP_BODIES if skipped else 0
        prober = Prober(replace(self._compilation, flags=flags))
        try:
            kernels, records, definitions = read_kernels(parsed, prober, self._cxx)
        except BuildError as error:
            return replace(program, diagnostics=reported + error.diagnostics)
        names = declared_types(parsed) if self._wanted.declared_types else None
        program = replace(program, kernels=kernels, records=records, declared_types=names)
        if bodies:
            from kargs.frontend.walk.program import with_bodies

            return with_bodies(program, parsed, definitions, self._cxx, self._wanted.usage)
        return program

    def _arguments(self, warns_of_comments: bool) -> tuple[str, ...]:
        # This adds a warning for a comment that swallows a line, which must not be an error.
        comments = ("-Wcomment", "-Wno-error=comment") if warns_of_comments else ()
        return (
            *("-x", "clcpp" if self._cxx else "cl"),
            *("-isystem", HEADERS),
            f"--target={self._target}",
            f"-cl-std={self._language}",
            "-D__OPENCL_VERSION__=300",  # Drivers define it, and Clang does not.
            "-nogpulib",  # A GPU target's libraries hold no declarations.
            "-ferror-limit=0",  # Past the limit, an undefined type is `int` with no diagnostic.
            "-Wno-error=incompatible-pointer-types",  # Drivers take it for a warning.
            *comments,
            *build_options.clang_arguments(self._options),
        )
