"""Which macros a kernel's signature may depend on, from the text of its program.

This only chooses the other builds that are worth trying, so it errs on the side of too many.
Clang says what the signature is in each of them.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', re.S)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)((?:[^\n\\]|\\\r?\n|\\.)*)", re.M)
_TYPE = re.compile(r"\btypedef\b|\b(?:struct|union|enum)\s+\w+\s*\{")
_PUNCTUATION = re.compile(r"[{};]")
_WORD = re.compile(r"\b[A-Za-z_]\w*")
_NUMBER = re.compile(r"\b\d+\b")


class ProgramText:
    def __init__(self, texts: Iterable[str]) -> None:
        self.text = _COMMENT_OR_STRING.sub(" ", "\n".join(texts))
        self.tested: dict[str, set[str]] = {}
        """Each word of a condition, with the numbers that stand in a condition with it."""
        self._uses: dict[str, set[str]] = {}
        self._starts: list[int] = [0]
        self._conditions: list[frozenset[str]] = [frozenset()]
        """The words of the conditions that hold from each of `_starts` on."""

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self.text))

    @property
    def pastes_kernels(self) -> bool:
        return "##" in self.text and not self.words.isdisjoint(("kernel", "__kernel"))

    def may_define(self, name: str) -> bool:
        """Whether a kernel of that name may be in an `#if` branch, or be made by a macro."""
        if name not in self.words:
            return False
        self._scan()
        in_a_macro = any(name in words for words in self._uses.values())
        return in_a_macro or any(self._around(each.start()) for each in self._mentions(name))

    def dependencies(self, kernel_name: str, line: str = "") -> set[str]:
        """Every word that the signature leads to. `line` is where a macro makes the kernel."""
        self._scan()
        waiting = _WORD.findall(line) if kernel_name not in self.words else []
        for mention in self._mentions(kernel_name):
            start = max(self.text.rfind(each, 0, mention.start()) for each in ";}") + 1
            end = _PUNCTUATION.search(self.text, mention.end())
            before = _DIRECTIVE.sub("", self.text[start : mention.start()])[-200:]
            waiting += _WORD.findall(before + self.text[mention.start() : end and end.start()])
            waiting += self._around(mention.start())
        found: set[str] = set()
        while waiting:
            if (word := waiting.pop()) not in found:
                found.add(word)
                waiting += self._uses.get(word, ())
        return found

    def _mentions(self, name: str) -> list[re.Match[str]]:
        found = re.finditer(rf"{re.escape(name)}\b", self.text)
        return [each for each in found if not re.match(r"\w", self.text[each.start() - 1])]

    def _around(self, offset: int) -> frozenset[str]:
        return self._conditions[bisect_right(self._starts, offset) - 1]

    def _scan(self) -> None:
        if len(self._starts) > 1:
            return
        groups: list[frozenset[str]] = [frozenset()]
        for directive in _DIRECTIVE.finditer(self.text):
            name, words = directive[1], [w for w in _WORD.findall(directive[2]) if w != "defined"]
            if name == "define" and words:
                self._uses.setdefault(words[0], set()).update(words[1:], groups[-1])
            elif name.startswith(("if", "elif")):
                if name == "ifndef" and self._is_include_guard(words, directive.end()):
                    words = []
                outer = groups.pop() if name[0] == "e" and len(groups) > 1 else groups[-1]
                groups.append(outer.union(words))
                for word in words:
                    self.tested.setdefault(word, set()).update(_NUMBER.findall(directive[2]))
            elif name == "endif" and len(groups) > 1:
                groups.pop()
            self._starts.append(directive.end())
            self._conditions.append(groups[-1])
        self._starts.append(len(self.text))
        self._conditions.append(frozenset())
        for start in _TYPE.finditer(self.text):
            self._add_type(start.start())

    def _is_include_guard(self, words: list[str], offset: int) -> bool:
        guard = re.compile(rf"\s*#\s*define\s+{''.join(words)}(\s+1)?[ \t\r]*\n(?!\s*#\s*endif)")
        return guard.match(self.text, offset) is not None

    def _add_type(self, start: int) -> None:
        """A declaration's names are the words outside its braces, and it uses all of its words."""
        depth, end, outside = 0, start, ""
        for mark in _PUNCTUATION.finditer(self.text, start):
            outside += "" if depth else self.text[end : mark.start()] + " "
            depth, end = depth + {"{": 1, "}": -1, ";": 0}[mark[0]], mark.end()
            if depth <= 0 and mark[0] == ";":
                break
        used = {*_WORD.findall(self.text, start, end), *self._around(start)}
        outside = re.sub(r"\[[^\]]*\]|__attribute__\s*\(\(.*?\)\)+", " ", outside)
        tags = re.findall(r"\b(?:struct|union|enum)\s+(\w+)", outside)
        for name in (*tags, *re.findall(r"(\w+)\s*(?=,|$)", outside)):
            self._uses.setdefault(name, set()).update(used)
