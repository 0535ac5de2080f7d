"""The other builds of a program that a host may make, since a signature can differ between them.

They are tried only for a call that is about to be reported, or for a name that was not found.
"""

import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice, product, zip_longest

from kargs.calls import GAP
from kargs.checks.host.macros import ProgramText
from kargs.errors import UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs.directives import directives
from kargs.inputs.files import File, read_file, read_or_empty
from kargs.inputs.request import Request
from kargs.model import Kernel, Program

Rebuild = Callable[[Request], Program]
_DEFINITION = re.compile(r"(?:^|[\s\0\"'])-D\s*(\w+)(=[^\s\"]*)?|#\s*define\s+(\w+)[ \t]*(.*)")
_PLAIN_VALUE = re.compile(r"[\w()+*-][\w ()+*-]*")
_MOST_BUILDS = 48


class Definitions:
    """What a host's strings say of macros."""

    def __init__(self, strings: Iterable[str], are_all: bool = False) -> None:
        self.are_all = are_all
        """Whether the host defines no macro but these."""
        self.values: dict[str, dict[str | None, None]] = {}
        """The values that each macro is given. None is one that is known only at run time."""
        self.words: set[str] = set()
        """Strings of one word, which may be put after a `-D`."""
        self.languages: set[str] = set()
        templates: set[str] = set()
        for text in strings:
            if text.isidentifier():
                self.words.add(text)
                continue
            self.languages.update(re.findall(r"-cl-std=(\S*)", text))
            for found in _DEFINITION.finditer(text):
                value = (found[2] or "=1")[1:] if found[1] else found[4].strip()
                known = value if _PLAIN_VALUE.fullmatch(value) and GAP not in value else None
                if value.startswith("%"):
                    templates.add(found[1] or found[3])
                else:
                    self.values.setdefault(found[1] or found[3], {})[known] = None
        # A format of printf's says nothing more than the strings that were made from it.
        self.values |= {macro: {None: None} for macro in sorted(templates - self.values.keys())}

    def macros_given(self, value: str) -> set[str]:
        return {macro for macro, values in self.values.items() if value in values}


class Variant(Frozen):
    options: tuple[str, ...]
    """Those that are added."""
    is_mentioned: bool
    """Whether the host's strings give reason to think that it is built so."""


class Source:
    """A program as it was given to `check`, and as else it may be built."""

    def __init__(self, request: Request, program: Program, rebuild: Rebuild) -> None:
        self.request, self.program, self._rebuild = request, program, rebuild
        paths = (*(file.path for file in request.files), program.path, *program.files)
        self.file_names = set(map(os.path.basename, paths))
        self.fixed_macros = {
            option[2:].partition("=")[0] for option in request.options if option[:2] in ("-D", "-U")
        }
        self._built: dict[tuple[str, ...], Program] = {(): program}

    @cached_property
    def text(self) -> ProgramText:
        return ProgramText(self._texts.values())

    @cached_property
    def _texts(self) -> dict[str, str]:
        request = self.request
        if not request.files[0].is_source:
            return {}
        data = {file.path: file.data for file in request.files}
        for path in self.program.includes:
            try:
                data.setdefault(path, read_file(path, request.limits, request.folder).data)
            except UsageError:
                continue
        return {path: each.decode(errors="replace") for path, each in data.items()}

    def mentions(self, word: str) -> bool:
        """Most programs do not, which a search tells much sooner than splitting them into words."""
        return any(word in text for text in self._texts.values()) and word in self.text.words

    @cached_property
    def unread_headers(self) -> list[ProgramText]:
        """The files that are included only by branches of `#if` that were not read."""
        request, found = self.request, []
        folders = [option[2:] for option in request.options if option.startswith("-I")]
        waiting = [File(path, text.encode()) for path, text in self._texts.items()]
        seen = {os.path.realpath(each.path) for each in waiting}
        while waiting:
            file = waiting.pop()
            names = filter(None, (each.name for each in directives(file.data)))
            for name, folder in product(names, (os.path.dirname(file.path), *folders)):
                path = os.path.realpath(os.path.join(request.folder or "", folder, name))
                if path not in seen and os.path.isfile(path):
                    seen.add(path)
                    waiting.append(read_or_empty(path, request.limits))
                    found.append(ProgramText([waiting[-1].data.decode(errors="replace")]))
        return found

    @cached_property
    def with_usage(self) -> Program:
        """It takes a walk of the bodies, so it is asked for only where a rule needs it."""
        return self._rebuild(replace(self.request, usage=True))

    def dependencies(self, name: str, kernel: Kernel | None) -> set[str]:
        line = ""
        if kernel and kernel.location and name not in self.text.words:
            lines = self._texts.get(kernel.location.path, "").splitlines()
            line = " ".join(lines[kernel.location.line - 1 : kernel.location.line + 20])
        return self.text.dependencies(name, line.partition("{")[0])

    def as_the_host_builds(self, definitions: Definitions) -> Program:
        """With every macro that the host defines, which is what some programs need to parse."""
        return self.build(self._all_defined(definitions))

    def variants(
        self, words: set[str], definitions: Definitions, guesses: tuple[str, ...], is_generic: bool
    ) -> list[Variant]:
        """Builds that differ in the macros among `words`. The likeliest are first.

        `guesses` are values to try where the host's is not known. A macro that the user has
        fixed stays so, unless the host mentions it or `is_generic` says that it serves several.
        """
        everything = self._all_defined(definitions)
        mentioned, others = [], []
        for macro in sorted(words):
            is_tested, is_fixed = macro in self.text.tested, macro in self.fixed_macros
            is_the_devices = macro.startswith(("cl_", "__", "CL_"))
            is_settled = self.request.device if is_the_devices else definitions.are_all
            may_be_given = macro in definitions.words or is_generic
            if macro in definitions.values or (may_be_given and (is_tested or is_fixed)):
                mentioned.append(macro)
            elif is_tested and not is_fixed and not is_settled:
                others.append(macro)
        # A branch of `#elif` needs the macros of the earlier ones to be undefined.
        needed = everything if self.program.failed else ()
        none_of_them = (*needed, *(f"-U{macro}" for macro in others))
        found: dict[tuple[str, ...], bool] = {}
        for macros, bases in ((mentioned, [(), everything]), (others, [none_of_them, needed])):
            choices = [self._options_for(each, definitions, guesses) for each in macros]
            together = tuple(each[0] for each in choices)
            singly = [(option,) for rank in zip_longest(*choices) for option in rank if option]
            for added in (*singly[: len(macros)], together, *singly[len(macros) :]):
                for base in bases if added else ():
                    found.setdefault((*base, *added), macros is mentioned)
        return [Variant(*each) for each in islice(found.items(), _MOST_BUILDS)]

    def _options_for(
        self, macro: str, definitions: Definitions, guesses: Iterable[str]
    ) -> list[str]:
        """The likeliest first."""
        values = definitions.values.get(macro, {None: None})
        tried = [each for each in values if each is not None]
        if None in values:
            tried += ["1", *guesses, *sorted(self.text.tested.get(macro, ())), "0"]
        first, *others = (f"-D{macro}={each}" for each in dict.fromkeys(tried))
        return [first, f"-U{macro}", *others]

    def _all_defined(self, definitions: Definitions) -> tuple[str, ...]:
        return tuple(
            f"-D{macro}={next(filter(None, values), '1')}"
            for macro, values in definitions.values.items()
            if macro in self.text.words and macro not in self.fixed_macros
        )

    def build(self, added: tuple[str, ...]) -> Program:
        if added not in self._built:
            options = (*self.request.options, "-w", *added)
            self._built[added] = self._rebuild(replace(self.request, options=options, bodies=False))
        return self._built[added]
