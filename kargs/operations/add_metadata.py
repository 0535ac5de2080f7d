"""`emit-ir --into`: a module's kernels get their metadata from their source."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from kargs import rules, targets
from kargs.diagnostics import Diagnostic
from kargs.errors import KargsError
from kargs.frozen import Frozen, replace
from kargs.inputs import formats, options
from kargs.inputs.files import read_file
from kargs.inputs.request import Failure, File, Request
from kargs.model import Build, Program
from kargs.operations.batch import Batch, too_large
from kargs.operations.findings import Findings
from kargs.operations.reading import programs_of, read
from kargs.text import counted, listed
from kargs.workers import pool

if TYPE_CHECKING:
    from kargs.llvm import native

MISFIT = rules.Rule("module-misfit", "A module's kernels are not those of the source.")


class _Result(Frozen):
    module: bytes | None
    findings: tuple[Diagnostic, ...]


def add_metadata(
    batch: Batch,
    paths: Iterable[str],
    module_path: str,
    findings: Findings,
    arg_names: bool,
    as_bitcode: bool | None,
) -> bytes | None:
    """The module with the metadata, or None if the findings have errors.

    If `as_bitcode` is None, bitcode stays bitcode and text stays text.
    """
    file = read_file(module_path, batch.template.limits)
    if as_bitcode is None:
        as_bitcode = file.data.startswith(formats.BITCODE_MAGIC)
    request = replace(batch.template, files=(file,))
    build = pool.run(_build_of, request)
    if isinstance(build, Failure):
        findings.add([build.diagnostic(request.path)])
        return None
    _check_target(options.last_value(batch.inputs.options, "--target="), build, request.path)
    programs = []
    for source, read_result in batch.run(partial(_read_for, build), paths):
        for program in programs_of(source, read_result):
            batch.note_includes(source, (program.path, *program.includes))
            findings.add(program.diagnostics, source)
            programs.append(program)
    if findings.has_errors:
        return None
    result = pool.run(partial(_add, programs, arg_names, as_bitcode), request)
    if isinstance(result, Failure):
        result = _Result(None, (result.diagnostic(request.path),))
    findings.add(result.findings)
    return result.module


def _check_target(asked: str | None, build: Build, path: str) -> None:
    """`--target` may stand in for a triple that Clang does not know, but not for another device."""
    if asked in (None, build.target) or (own := targets.find(build.target)) is None:
        return
    other = targets.require(str(asked))
    if (own.address_bits, own.address_spaces) != (other.address_bits, other.address_spaces):
        raise KargsError(f"{path} is for {build.target}, not for {asked}; leave out the target")


# The rest runs in workers, and imports LLVM only there.


def _build_of(request: Request) -> Build | Failure:
    from kargs.llvm import native
    from kargs.readers.llvm_module import Module

    [file] = request.files
    if failure := too_large(request):
        return failure
    if what := _other_than_ir(file):
        return Failure(
            rules.UNREADABLE, f"it is {what}; --into takes a module of LLVM IR or bitcode"
        )
    try:
        return Module(native.Module(file.data)).build
    except KargsError as error:
        return Failure(rules.UNREADABLE, str(error))


def _other_than_ir(file: File) -> str | None:
    """What the file is, if it is plainly not LLVM's. Text of any other name may be."""
    from kargs.readers.binaries import name_of

    if not file.data:
        return "empty"
    if file.format == "foreign":
        return name_of(file.data)
    if file.is_source and file.path.lower().endswith(formats.SOURCES):
        return "source"
    return {"spirv": "SPIR-V", "manifest": "a manifest"}.get(file.format)


def _read_for(build: Build, request: Request) -> tuple[Program, ...]:
    """Read a source for the module's target and language, unless its own options name others."""
    target = build.target
    if target and (architecture := target.partition("-")[0]) in targets.SPIR.values():
        target = architecture  # Other front ends name a system after it, which Clang refuses.
    defaults = [f"--target={target}"] if target else []
    language = build.language or ""
    if language in options.LANGUAGES and ("++" in language or not formats.is_cxx(request.path)):
        defaults.append(f"-cl-std={language}")
    return read(request.with_defaults(options.validate(defaults)))


def _add(
    programs: Sequence[Program], arg_names: bool, as_bitcode: bool, request: Request
) -> _Result:
    from kargs.emit import with_metadata
    from kargs.llvm import native
    from kargs.llvm.text import split_module_id

    try:
        before = native.Module(request.files[0].data)
        text = with_metadata(before.written or before.printed, programs, arg_names)
        data = text.encode(errors="surrogateescape")
        after = native.Module(data)
        findings = tuple(_compared(programs, after, request.path))
        if any(each.severity == "error" for each in findings):
            return _Result(None, findings)
        if as_bitcode:
            return _Result(native.bitcode(data), findings)
    except KargsError as error:
        return _Result(None, (MISFIT.finding(str(error), request.path),))
    # If the input was just as LLVM prints it, so is the result, with its nodes renumbered.
    module_id, rest = split_module_id(before.written or "")
    if before.written is None or rest == split_module_id(before.printed)[1]:
        data = (module_id + split_module_id(after.printed)[1]).encode()
    return _Result(data, findings)


def _compared(
    sources: Sequence[Program], parsed: "native.Module", path: str
) -> Iterator[Diagnostic]:
    """The module has its new metadata, which the reader holds to the parameters."""
    from kargs.ir.fit import misfits
    from kargs.readers.llvm import KernelReader
    from kargs.readers.llvm_module import Module

    module = Module(parsed)
    reader = KernelReader(module, "the source")
    wanted = {kernel.name: (kernel, source) for source in sources for kernel in source}
    defined = {function.name: function for function in module.kernels()}
    if not wanted.keys() & defined.keys():
        sought = listed(wanted) or "it has none"
        yield MISFIT.finding(f"it defines none of the source's kernels ({sought})", path)
        return
    for name in filter(defined.__contains__, wanted):
        (kernel, source), function = wanted[name], defined[name]
        if len(function.parameters) == len(kernel.arguments):
            found, faults = reader.read(function)
            faults = faults or list(misfits(kernel, found, source))
        else:
            arguments = counted(len(kernel.arguments), "argument")
            faults = [f"it has {arguments} in the source, but {len(function.parameters)} here"]
        yield from (MISFIT.finding(f"kernel '{name}': {fault}", path) for fault in faults)
    for names, words in (
        ([name for name in defined if name not in wanted], "the source lacks"),
        ([name for name in wanted if name not in defined], "the module lacks"),
    ):
        if names:
            message = f"{words} {counted(len(names), 'kernel')}, left without new metadata"
            yield MISFIT.finding(f"{message}: {listed(names)}", path, severity="warning")
