"""The arguments and options that commands share."""

import os
from collections.abc import Callable, Container, Iterable
from typing import Any, NoReturn, TypeVar

import click
from click.core import ParameterSource

from kargs.commands import console
from kargs.errors import UsageError
from kargs.inputs import options as build_options
from kargs.inputs.files import Limits
from kargs.inputs.programs import Inputs
from kargs.model import Diagnostic
from kargs.operations.batch import Batch
from kargs.operations.macro_watch import MacroWatch
from kargs.operations.outputs import Outputs

Callback = TypeVar("Callback", bound=Callable[..., Any])
_LIMITS = Limits()
_OUTPUTS = {
    "output": "-o",
    "depfile": "--depfile",
    "junit": "--junit",
    "save_device": "--save-device",
}
_BUILD_HELP = [
    ("-D NAME[=VALUE], -U NAME", "Define or undefine a macro."),
    ("-I FOLDER, -include FILE", "Search a folder for includes; read a file first."),
    ("-cl-std=VERSION", "CL1.0 to CL3.0, CLC++1.0 or CLC++2021.  [default: CL1.2]"),
    ("-cl-ext=LIST", "Turn extensions on or off: -all,+cl_khr_fp64."),
    ("--target=TRIPLE", "spir is 32-bit.  [default: spir64]"),
    ("-cl-*, -w, -W*", "As for clBuildProgram and Clang."),
]


def paths_argument(
    metavar: str = "PATH...", required: bool = True
) -> Callable[[Callback], Callback]:
    kind = click.Path(readable=False)  # One unreadable path must not cost the others their results.
    return click.argument(
        "paths",
        metavar=metavar,
        nargs=-1,
        required=required,
        type=kind,
        callback=_with_wildcards_expanded,
    )


def _with_wildcards_expanded(
    _: click.Context, __: click.Parameter, paths: tuple[str, ...]
) -> tuple[str, ...]:
    """Windows leaves wildcards to the program. Only paths are expanded, not `--kernel "a*"`."""
    if os.name != "nt":
        return paths
    from glob import glob

    return tuple(each for path in paths for each in sorted(glob(path, recursive=True)) or [path])


kernel_option = click.option(
    "--kernel", metavar="GLOB", multiple=True, help="Take only matching kernels; may be repeated."
)
output_option = click.option(
    "-o", "--output", metavar="FILE", type=click.Path(), help="Write to FILE instead of stdout."
)


def is_file(output: str | None) -> bool:
    return output not in (None, "-")


def deliver(batch: Batch, result: str | bytes, output: str | None) -> None:
    """Write a whole result to the file of `-o`, or to stdout."""
    if output and is_file(output):
        batch.outputs.write(output, result)
    else:
        console.write(result)


def finish(batch: Batch, has_failed: bool) -> NoReturn:
    raise click.exceptions.Exit(2 if batch.path_errors else int(has_failed))


class ReadingCommand(click.Command):
    """A command that takes the shared options. Its callback gets them as a `batch`."""

    def __init__(self, *arguments: Any, uses_device_limits: bool = False, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._uses_device_limits = uses_device_limits
        self.params += _shared_options()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Take out the build options, which click cannot spell."""
        with_value = {
            name
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        build, rest, words = [], [], iter(args)
        for word in words:
            if word == "--":
                rest += [word, *words]
            elif word in build_options.WITH_VALUE:
                build += [word, next(words, "")]
            elif word in with_value:
                rest += [word, *(value for value in [next(words, None)] if value is not None)]
            elif word.startswith("--target=") or _is_build_option(word, {"-h", *with_value}):
                build.append(word)
            else:
                rest.append(word)
        ctx.meta["build"] = build
        return super().parse_args(ctx, rest)

    def invoke(self, ctx: click.Context) -> Any:
        inputs, profile = _take_inputs(ctx)
        outputs = {o: ctx.params[n] for n, o in _OUTPUTS.items() if is_file(ctx.params.get(n))}
        files = Outputs(outputs, writes_code=self.name in ("emit-ir", "bindgen"))
        batch = ctx.params["batch"] = Batch(inputs, files, console.with_progress)
        batch.note_read([profile] if profile else [])
        _format_from_suffix(ctx)
        # A macro may be meant for the files of a revision, which another batch reads.
        macros = None if ctx.params.get("against") else MacroWatch(batch, ctx.params["paths"])
        try:
            return super().invoke(ctx)
        except click.exceptions.Exit as end:
            for note in macros.notes(has_failed=end.exit_code != 0) if macros else ():
                console.show(note)
            raise
        finally:
            self._note_unused_options(batch)
            if not ctx.params.get("check"):  # `bindgen --check` only reads its output.
                _note_unwritten(batch, outputs.values())

    def _note_unused_options(self, batch: Batch) -> None:
        unused = list(batch.inputs.options)
        if batch.inputs.device and not self._uses_device_limits:
            unused.append("--device")
        if unused and batch.has_source is False:
            message = f"no input is source, so this has no effect: {' '.join(unused)}"
            hint = "a manifest or compiled module keeps the options that it was made with"
            console.show(Diagnostic("warning", "usage", message, hint=hint))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_options(ctx, formatter)
        with formatter.section("Build options"):
            formatter.write_dl(_BUILD_HELP)


def _take_inputs(ctx: click.Context) -> tuple[Inputs, str | None]:
    """The shared options, taken out of the callback's; and the file of the device's profile."""
    take = ctx.params.pop
    options = [option for text in take("options") for option in build_options.split(text)]
    options += build_options.validate(ctx.meta["build"])
    device = None
    if profile := take("device"):
        from kargs.inputs.device import load_device, split_choice

        device, profile = load_device(profile), split_choice(profile)[0]
    settings, no_settings = take("settings"), take("no_settings")
    if settings and no_settings:
        raise UsageError("--settings and --no-settings cannot be given together")
    inputs = Inputs(
        options=tuple(options),
        device=device,
        limits=Limits(take("time_limit"), take("memory_limit"), take("size_limit")),
        exclude=take("exclude"),
        concat=take("concat"),
        strings=take("strings"),
        settings=settings or not no_settings,
        workers=take("jobs"),
        skipped_includes=take("skip_include"),
    )
    return inputs, profile


def _note_unwritten(batch: Batch, paths: Iterable[str]) -> None:
    written = batch.outputs.written
    for path in paths:
        if written.get(path) == 0:
            message = f"there was nothing to write, so {path} is empty"
        elif any(each.startswith(path) for each in written):  # It may be a folder.
            continue
        else:
            message = f"nothing was written to {path}"
            message += ", which is as it was" if os.path.isfile(path) else ""
        console.show(Diagnostic("note", "usage", message))


def _format_from_suffix(ctx: click.Context) -> None:
    """`-o x.json` asks for JSON, and `-o x.sarif` for SARIF, unless --format is given."""
    suffix = os.path.splitext(ctx.params.get("output") or "")[1][1:].lower()
    for option in ctx.command.params:
        if option.name == "output_format" and isinstance(option.type, click.Choice):
            given = ctx.get_parameter_source(option.name) is not ParameterSource.DEFAULT
            if not given and suffix in option.type.choices:
                ctx.params[option.name] = suffix


def _is_build_option(word: str, own_options: Container[str]) -> bool:
    """Any word with one dash but the command's own, so that a wrong one is refused by its name."""
    return len(word) > 1 and word[0] == "-" and word[1] != "-" and word[:2] not in own_options


def _shared_options() -> list[click.Parameter]:
    def option(*names: str, **settings: Any) -> click.Option:
        return click.Option(names, **settings)

    def limit(name: str, unit: str, default: float, kind: Any, what: str) -> click.Option:
        settings = {"default": default, "show_default": True, "help": f"Most {what} for a program."}
        return option(f"--{name}-limit", metavar=unit, type=kind, **settings)

    return [
        option(
            "--options", metavar="STRING", multiple=True, help="A host program's build options."
        ),
        option(
            "--device", metavar="PROFILE", help="Build as on a device: a profile's file or name."
        ),
        option("--settings", metavar="FILE", help="Use FILE, not the nearest kargs.toml."),
        option("--no-settings", is_flag=True, help="Read no kargs.toml or pyproject.toml."),
        option("--concat", is_flag=True, help="Read the files as one program, in order."),
        option("--strings", is_flag=True, help="In folders, read Python, C and C++ files too."),
        option("--exclude", metavar="GLOB", multiple=True, help="Leave out matching paths."),
        option(
            "--skip-include",
            metavar="NAME",
            multiple=True,
            help="Pass over a header, as a host that strips it does.",
        ),
        option(
            "-j",
            "--jobs",
            metavar="N",
            type=click.IntRange(1),
            help="Workers; all cores if not given.",
        ),
        limit("time", "SECONDS", _LIMITS.seconds, click.FloatRange(0, min_open=True), "time"),
        limit("memory", "MIB", _LIMITS.memory_mib, click.IntRange(1), "memory"),
        limit("size", "MIB", _LIMITS.size_mib, click.IntRange(1), "input"),
    ]
