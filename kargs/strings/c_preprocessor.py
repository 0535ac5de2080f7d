"""A C or C++ file as one stream of tokens. Clang finds its headers and decides its `#if`s.

Whole statements are kept from every branch but `#if 0`, since a project's OpenCL code often stands
under a macro of its build. Within an expression, only the branch that Clang took is kept.
"""

import os
from bisect import bisect_right
from collections.abc import Iterator
from itertools import count

from kargs.errors import KargsError
from kargs.frozen import Frozen, replace
from kargs.inputs import formats
from kargs.inputs.files import File
from kargs.libclang import locations, tokens, units
from kargs.libclang.handles import FileHandle
from kargs.strings.c_macros import Expander, Macro, defined_by
from kargs.strings.c_tokens import NAME, OTHER, STRING, Token, lines_of, made_string
from kargs.strings.host_files import HostFiles
from kargs.strings.parts import Assumption, Hole
from kargs.strings.statements import Place

_OPENS = (b"if", b"ifdef", b"ifndef")
_GOES_ON = (b"elif", b"elifdef", b"elifndef", b"else")
_STARTS_EXPRESSION = (b"=", b"+=", b"<<", b"return")
# No system header is read, and the target is fixed, so every machine gives the same answer.
_ARGUMENTS = ("-nostdinc", "--target=x86_64-linux-gnu", "-w", "-ferror-limit=0")


class _Branch(Frozen):
    """A branch of an `#if`, or the text outside any."""

    number: int = 0
    is_kept: bool = True
    is_skipped: bool = False
    """Whether Clang passed over it."""
    in_expression: bool = False
    changes_before: int | None = None
    """After a branch that is kept though it was skipped, later changes to macros are undone."""


class Preprocessor:
    def __init__(self, file: File, options: tuple[str, ...], host_files: HostFiles) -> None:
        """Of the `options`, `-D`, `-U` and `-I` count. Raises `KargsError`."""
        name = os.path.join(".", file.path)
        language = "c" if file.path.lower().endswith(".c") else "c++"
        given = (each for each in options if each.startswith(("-D", "-U", "-I")))
        unit = units.parse(
            name,
            {name: file.data.removeprefix(formats.BYTE_ORDER_MARK)},
            ("-x", language, *_ARGUMENTS, *given),
            units.RECORD_PREPROCESSING | units.SKIP_BODIES | units.KEEP_GOING,
        )
        if unit is None:
            raise KargsError("Clang cannot read it")
        self._unit, self._main = unit, tokens.file_named(unit, name)
        self._included: dict[tuple[FileHandle | None, int], FileHandle] = {}
        self._data = {self._main: locations.file_contents(unit, self._main)}
        self._bases = {self._main: host_files.add(file.path, self._data[self._main])}
        for header, chain in units.inclusions(unit):
            includer, _, _, offset = locations.position(chain[0])
            self._included[includer, offset] = header
            if header not in self._data:
                self._data[header] = locations.file_contents(unit, header)
                path = os.path.normpath(locations.file_name(header))
                self._bases[header] = host_files.add(path, self._data[header])
        self._expander, self._numbers = Expander(), count(-1, -1)
        self._branches, self._open_files = [_Branch()], list[FileHandle]()
        self._changes: list[tuple[bytes, Macro | None]] = []
        """Each macro that was defined or undefined, and what it was before."""
        self._own_strings: list[tuple[Token, Macro]] = []
        """The file's own macros that stand for a string."""
        self._depth, self._in_expression, self._previous = 0, False, b""

    @property
    def may_hold_kernels(self) -> bool:
        return any(map(formats.may_hold_kernels, self._data.values()))

    @property
    def place(self) -> Place:
        """That of the latest token."""
        blocks = frozenset(branch.number for branch in self._branches if branch.number)
        return Place(blocks=blocks, in_header=len(self._open_files) > 1)

    def tokens(self) -> Iterator[Token]:
        yield from self._expander.expanded(self._file(self._main))
        yield from _tokens(b";")
        # A header may define a kernel's string for other files to use. Each becomes the variable
        # of a function of its own, so that no code of the file can take it for its own.
        for name, macro in reversed(self._own_strings):
            if name.text not in self._expander.used:
                yield from (*_tokens(b"f ( ) { auto"), name, *_tokens(b"="))
                yield from (*self._expander.expanded(macro.body), *_tokens(b"; }"))

    def _file(self, file: FileHandle) -> Iterator[Token]:
        data, base = self._data[file], self._bases[file]
        lines = lines_of(data, tokens.of_file(self._unit, file, len(data)), base)
        skipped = [base + at for each in tokens.skipped_ranges(self._unit, file) for at in each]
        self._open_files.append(file)
        for index, line in enumerate(lines):
            if line[0].text != b"#":
                if self._branches[-1].is_kept:
                    self._follow(line)
                    yield from line
            elif len(line) > 1 and line[1].text in (*_OPENS, *_GOES_ON, b"endif"):
                following = lines[min(index + 1, len(lines) - 1)][0].offset
                # Starts and ends alternate, so an odd count of them is inside a range.
                ends = (line[-1].offset, following)
                is_skipped = all(bisect_right(skipped, each) % 2 for each in ends)
                yield from self._conditional(line, is_skipped)
                self._expander.in_skipped_branch = self._branches[-1].is_skipped
            elif len(line) > 2 and self._branches[-1].is_kept:
                yield from self._directive(file, line)
        self._open_files.pop()

    def _follow(self, line: list[Token]) -> None:
        """Keep track of whether an expression is under way."""
        for token in line:
            text = token.text
            if text == b"(" or (text == b"{" and (self._depth or self._previous == b"=")):
                self._depth += 1
            elif self._depth:
                self._depth -= text in (b")", b"}")
            elif text in (b";", b"{", b"}"):
                self._in_expression = False
            elif text in _STARTS_EXPRESSION or (
                token.kind == STRING and self._previous != b"extern"
            ):
                self._in_expression = True
            self._previous = text

    def _conditional(self, line: list[Token], is_skipped: bool) -> Iterator[Token]:
        directive = line[1].text
        in_expression = self._in_expression or self._depth > 0
        if directive not in _OPENS and len(self._branches) > 1:
            ended = self._branches.pop()
            in_expression = ended.in_expression
            if ended.changes_before is not None:
                while len(self._changes) > ended.changes_before:
                    self._set_macro(*self._changes.pop())
                self._depth, self._in_expression = 0, False
        if directive == b"endif":
            return
        outer = self._branches[-1]
        condition = [token.text for token in line[2:]]
        if not outer.is_kept or condition == [b"0"]:
            branch = _Branch(is_kept=False, in_expression=in_expression)
        elif not in_expression:
            saved = len(self._changes) if is_skipped else None
            branch = _Branch(next(self._numbers), True, is_skipped, False, saved)
        elif outer.is_skipped:
            branch = replace(outer, in_expression=True, changes_before=None)
            yield made_string(Hole("an #if picks its text, in a branch that needs a -D"))
        else:
            branch = _Branch(outer.number, not is_skipped, is_skipped, True)
            if directive in _OPENS and condition != [b"1"]:
                yield made_string(Assumption(line[0].offset))
        self._branches.append(branch)

    def _directive(self, file: FileHandle, line: list[Token]) -> Iterator[Token]:
        directive, name = line[1].text, line[2]
        if directive in (b"define", b"undef"):
            self._changes.append((name.text, self._expander.macros.get(name.text)))
        if directive == b"define" and name.kind == NAME:
            self._define(name, defined_by(line[3:]))
        elif directive == b"undef":
            self._set_macro(name.text, None)
        elif directive in (b"include", b"import"):
            header = self._included.get((file, name.offset - self._bases[file]))
            if header and header not in self._open_files:
                yield from self._file(header)
            elif self._in_expression or self._depth:
                yield made_string(Hole("it includes a file that was not found (see -I)"))

    def _set_macro(self, name: bytes, macro: Macro | None) -> None:
        if macro:
            self._expander.macros[name] = macro
        else:
            self._expander.macros.pop(name, None)

    def _define(self, name: Token, macro: Macro) -> None:
        self._set_macro(name.text, macro)
        if self._branches[-1].is_skipped:
            self._expander.skipped.setdefault(name.text, []).append((name.offset, macro))
        if macro.parameters is None and macro.body and len(self._open_files) == 1:
            self._own_strings.append((name, macro))


def _tokens(code: bytes) -> list[Token]:
    return [Token(NAME if word.isalpha() else OTHER, word, 0) for word in code.split()]
