"""What a worker is asked to read, and why it may give no answer."""

from typing import TYPE_CHECKING

from kargs.diagnostics import Diagnostic
from kargs.frozen import Frozen, replace
from kargs.inputs.files import File as File
from kargs.inputs.files import Limits as Limits
from kargs.inputs.formats import host_language
from kargs.rules import Rule

if TYPE_CHECKING:
    from kargs.inputs.device import Device


class LinkedFile(Frozen):
    path: str
    options: tuple[str, ...]


class Request(Frozen):
    """One program: its files, in order, and how to build them."""

    files: tuple[File, ...]
    options: tuple[str, ...] = ()
    """As `options.validate` returns them."""
    device: "Device | None" = None
    bodies: bool = False
    """Whether to compile function bodies too: for their errors, and for `local_memory`."""
    limits: Limits = Limits()
    name: str | None = None
    """The program's name in the settings."""
    usage: bool = False
    """Whether to fill in `Argument.usage`, which reads bodies whatever `bodies` says."""
    lists_types: bool = False
    """Whether to fill in `Program.declared_types`."""
    batch: bytes | None = None
    """Requests with the same token may share what is learnt of a header, which is taken not to
    change meanwhile. Timestamps would not do: Clang compares them to the second."""
    folder: str | None = None
    """Where relative paths start, if not in the caller's working folder."""
    default_count: int = 0
    """How many of the first `options` come from settings or a header, and not from the caller."""
    skipped_includes: tuple[str, ...] = ()
    """The headers whose `#include` lines the host strips."""

    linked_with: tuple[LinkedFile, ...] | None = None
    """The other files of its program, if the host compiles it apart and links it later."""
    string: str | None = None
    """The name of the host file's string that it is."""
    is_split: bool = False
    """Whether its files have been searched for strings."""
    joins_strings: bool = False
    """Whether all the strings of a host file are one program."""
    only_strings: tuple[str, ...] = ()
    """The host files that were found in a folder, which count only if they have kernel strings."""

    @property
    def needs_splitting(self) -> bool:
        return not self.is_split and any(
            host_language(file.path, file.data) and file.is_source for file in self.files
        )

    @property
    def title(self) -> str:
        return self.name or (f"{self.path}:{self.string}" if self.string else self.path)

    @property
    def path(self) -> str:
        return self.files[0].path

    @property
    def size_bytes(self) -> int:
        return sum(len(file.data) for file in self.files)

    def with_defaults(self, defaults: tuple[str, ...]) -> "Request":
        """Put options before its own, except the macros that Clang would say it redefines."""
        macros = {each.partition("=")[0] for each in self.options if each.startswith("-D")}
        kept = tuple(each for each in defaults if each.partition("=")[0] not in macros)
        count = self.default_count + len(kept)
        return replace(self, options=kept + self.options, default_count=count)


class Failure(Frozen):
    """Why a request has no result."""

    rule: Rule
    message: str
    hint: str | None = None
    finding: Diagnostic | None = None
    """The whole diagnostic, where it has a position or is no error."""

    def diagnostic(self, path: str) -> Diagnostic:
        return self.finding or self.rule.finding(self.message, path, hint=self.hint)
