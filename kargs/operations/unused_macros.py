"""Finding a `-D` whose macro no file uses, which is how a misspelt one hides.

It scans text and does not preprocess, so bodies and branches that Clang passed over count too.
In any doubt it says nothing.
"""

import os
import re
import threading
from collections.abc import Iterator

from kargs.diagnostics import Diagnostic
from kargs.inputs import formats
from kargs.inputs.c_text import COMMENT, LINE_SPLICE, LITERAL
from kargs.inputs.files import File, files_below, read_or_empty
from kargs.inputs.options import PATH_PREFIXES
from kargs.inputs.pasting import may_be_pasted, words_starting
from kargs.inputs.request import Request
from kargs.operations.batch import Batch
from kargs.recording.marks import is_recording

# Clang's own headers, and drivers, test these.
_COMPILERS_OWN = ("_", "cl_", "cles_", "CL_", "CLK_", "FP_FAST_")
# A piglit header, which starts with `/*!`, can use a macro.
_LITERAL_OR_COMMENT = rb"(%b)|(?!/\*!)(?:%b)" % (LITERAL, COMMENT)
_INCLUDE = rb"#[ \t]*(?:include(?:_next)?|import)\b[ \t]*([^\r\n]*)"
_INCLUDED_NAME = rb'["<]([^">]+)|([\w.+-]+\.\w+)'
_SYSTEM_HEADER = (
    r"(std\w+|limits|float|math|string|assert|inttypes|(cuda|hip|metal|sys/|CL/).*)(\.h)?"
)
_BYTES_FOR_SUGGESTIONS = 1 << 20


class UnusedMacros:
    """It sees each request of a run. A run of one program is scanned while Clang parses it."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._scan, self._requests = batch, _Scan(batch), 0
        self._early_scan, self._early_notes = _Scan(batch), list[list[Diagnostic]]()
        # The delay lets the request reach its worker first.
        self._early = threading.Timer(0.002, self._scan_early)

    def see(self, request: Request) -> None:
        self._scan.see(request)
        self._requests += 1
        if self._requests == self._batch.group_count == 1:
            self._early_scan.see(request)
            self._early.start()

    def notes(self, has_failed: bool, has_searched_a_folder: bool) -> list[Diagnostic]:
        if self._early.ident and self._requests == 1 and not (has_failed or has_searched_a_folder):
            self._early.join()
            # The early scan could not know which headers Clang would read.
            if self._early_notes and self._early_scan.has_covered_the_run():
                return self._early_notes[0]
        return self._scan.notes(has_failed, has_searched_a_folder)

    def _scan_early(self) -> None:
        self._early_notes.append(self._early_scan.notes(False, False))


class _Scan:
    """Most macros turn up at once, which ends its work."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._options: set[str] = set()
        self._unused: dict[str, None] = {}
        self._used: set[str] = set()
        self._paths: dict[str, None] = {}
        self._not_on_disk: list[File] = []
        self._has_unseen_source = False
        self._scanned: set[str] = set()

    def see(self, request: Request) -> None:
        if not request.files[0].is_source:
            return
        for option in request.options:
            if option not in self._options:
                self._options.add(option)
                name = _macro_of(option)
                if name and name not in self._used and not name.startswith(_COMPILERS_OWN):
                    self._unused[name] = None
        self._paths |= dict.fromkeys(each.path for each in request.linked_with or ())
        for file in request.files:
            self._has_unseen_source |= formats.is_program_test(file.path)
            self._strike_out(file.data)
            if file.origin or not os.path.isfile(file.path):
                self._not_on_disk.append(file)
            self._paths[file.path] = None

    def notes(self, has_failed: bool, has_searched_a_folder: bool) -> list[Diagnostic]:
        """A macro of the settings counts only where a folder was read, and not a file or two."""
        given = set(map(_macro_of, self._batch.inputs.options))
        projects = self._projects() if has_searched_a_folder and self._unused.keys() - given else {}
        self._unused = {name: None for name in self._unused if name in given or name in projects}
        if not self._unused or self._has_unseen_source:
            return []
        values = (
            re.sub(r"^-D\w+", "#define _", each) for each in self._options if each[:2] == "-D"
        )
        texts = [os.fsencode("\n".join(values))]
        self._strike_out(texts[0])
        for text in self._texts(has_failed):
            if text is not None:
                self._strike_out(text)
            if text is None or not self._unused:
                return []
            texts.append(text)
        for folder in {projects[name] for name in self._unused if name not in given}:
            for path in files_below(folder, (*formats.SOURCES, ".h")):
                texts.append(self._read(path).data)
                self._strike_out(texts[-1])
                if not self._unused:
                    return []
        whole = re.sub(LINE_SPLICE, b"", b"\n".join(texts))
        self._strike_out(whole)
        return [_note(name, whole) for name in self._unused if not may_be_pasted(name, whole)]

    def has_covered_the_run(self) -> bool:
        return not self._unused or self._scanned >= set(map(os.path.realpath, self._headers()))

    def _headers(self) -> list[str]:
        # These are copied, since another thread may be adding to them.
        settings, read = list(self._batch.settings.values()), list(self._batch.files_read)
        not_source = {path for each in settings for path in each.files_read}
        return [each for each in read if each not in not_source and each not in self._paths]

    def _strike_out(self, text: bytes) -> None:
        for name in [name for name in self._unused if _is_in_code(os.fsencode(name), text)]:
            self._used.add(name)
            del self._unused[name]

    def _projects(self) -> dict[str, str]:
        """Each macro of the settings, with their folder. A recording's were not typed by hand."""
        macros: dict[str, str] = {}
        for source, settings in self._batch.settings.items():
            folder = os.path.dirname(settings.path) or "."
            if not is_recording(folder):
                options = [*settings.options, *(o for p in settings.programs for o in p.options)]
                options += [o for each in settings.paths.values_for([source]) for o in each]
                macros |= {name: folder for name in map(_macro_of, options) if name}
        return macros

    def _texts(self, has_failed: bool) -> Iterator[bytes | None]:
        """Every source, and all that any branch includes. None stands for an unknown header."""
        named = [o.removeprefix(p) for o in self._options for p in PATH_PREFIXES if o.startswith(p)]
        headers = self._headers()
        on_disk = [each for each in (*headers, *named, *self._paths) if os.path.isfile(each)]
        waiting: list[File | str] = [*self._not_on_disk, *on_disk]
        folders = {*filter(os.path.isdir, named), *map(os.path.dirname, headers), "."}
        lines_seen: set[tuple[str, bytes]] = set()
        for each in waiting:
            if isinstance(each, str):
                if (real := os.path.realpath(each)) in self._scanned:
                    continue
                self._scanned.add(real)
            file = self._read(each) if isinstance(each, str) else each
            yield file.data
            own = os.path.dirname(file.path)
            for line in re.findall(_INCLUDE, file.data):
                if (own, line) in lines_seen:
                    continue
                lines_seen.add((own, line))
                written = re.search(_INCLUDED_NAME, line)
                name = os.fsdecode(written[1] or written[2]) if written else ""
                paths = [os.path.join(folder, name) for folder in (own, *folders)]
                present = list(filter(os.path.isfile, paths))
                waiting += present
                # The lack of this header may be why the run failed.
                is_missed = has_failed and not present and not re.fullmatch(_SYSTEM_HEADER, name)
                if is_missed or (not written and re.fullmatch(rb"\w+(\(.*\))?\s*", line)):
                    yield None

    def _read(self, path: str) -> File:
        return read_or_empty(path, self._batch.inputs.limits)


def _macro_of(option: str) -> str | None:
    return re.split(r"[=(\s]", option[2:])[0] if option.startswith("-D") else None


def _is_in_code(name: bytes, text: bytes) -> bool:
    """Whether the word stands outside comments."""
    if name not in text:
        return False
    comments = (found for found in re.finditer(_LITERAL_OR_COMMENT, text) if not found[1])
    start = end = 0
    for word in re.finditer(re.escape(name) + rb"\b", text):
        place = word.start()
        if re.match(rb"\w", text[place - 1 : place]):
            continue
        while end <= place:
            comment = next(comments, None)
            if comment is None:
                return True
            start, end = comment.span()
        if place < start:
            return True
    return False


def _note(name: str, text: bytes) -> Diagnostic:
    from difflib import get_close_matches

    # A slip is seldom in the first letter, and the other words would take far longer to find.
    first, start = os.fsencode(name)[:1], text[:_BYTES_FOR_SUGGESTIONS]
    found = words_starting(first.upper(), start) | words_starting(first.lower(), start)
    words = {word.decode("latin-1") for word in found} - {name}
    near = sorted(word for word in words if word.lower() == name.lower())
    near = near or get_close_matches(name, words, n=1, cutoff=0.75)
    cure = f"; did you mean '{near[0]}'?" if near else ""
    return Diagnostic("note", "usage", f"no file that was read uses -D{name}{cure}")
