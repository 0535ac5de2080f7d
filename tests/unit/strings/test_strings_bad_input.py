"""Host files as people save them, and damaged ones: the same answer or a message, never a crash."""

import random
import re

import pytest

import kargs
from kargs import rules
from kargs.inputs.request import File, Request
from kargs.operations.reading import split
from kargs.strings.parts import Piece, text_of, without
from kargs.workers import pool

from support.strings import sources

HOSTS = {
    "app.py": r'''import pyopencl as cl
H = "#define T \\\n int\n"  # note
class C:
    A: str = H + r"""
kernel void one(T a) { }
""".strip()
def f(t="x", *more):
    for each in ["a", f"kernel void {t}() {{}}"]:
        cl.Program(c, "\n".join([H, "kernel void two() {{}}".format()]))
''',
    "app.cpp": r"""#include <CL/cl.h>
#define STR(...) #__VA_ARGS__
#define CAT(a, b) a##b
// note
const char *a[] = {STR(kernel void one(int n) { }), "\x41;\n", NULL};
template <> std::string f<int>(int n) {
  std::string s = R"(
#define T \
  float
kernel void two(T y) { }
)";
#ifdef X
  switch (n) { case 1: g(CAT(s, 2), '"', n ? "a" : "b"); }
#endif
  clCreateProgramWithSource(c, 1, &s, 0, 0);
  return s.c_str();
}
""",
}
SAVED = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "no-last-line-end": bytes.rstrip,
    "no-break-space": lambda data: data.replace(b"kernel void", b"kernel\xc2\xa0void"),
    "accents": lambda data: data.replace(b"note", "café".encode()),
}


@pytest.mark.parametrize("name", HOSTS)
@pytest.mark.parametrize("saved", SAVED)
def test_the_way_a_file_is_saved_changes_nothing(name, saved):
    def found(data):
        return {key: text is None for key, text in sources(name, data).items()}

    data = HOSTS[name].encode()
    assert list(found(data).values()).count(False) == 2
    assert found(SAVED[saved](data)) == found(data)


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("a.py", HOSTS["app.py"].encode("utf-16"), "UTF-16"),
        ("a.cpp", HOSTS["app.cpp"].encode("utf-16"), "UTF-16"),
        ("a.py", b"s = " + b"-" * 9000 + b'"kernel void k() {}"', "nested too deeply"),
        ("a.c", b"char *s = " + b"(" * 2000 + b'"kernel void k() {}"' + b")" * 2000 + b";", "deep"),
    ],
    ids=["utf-16-python", "utf-16-c++", "deep-python", "deep-c"],
)
def test_a_refusal_names_its_cause(name, data, said):
    with pytest.raises(kargs.BuildError, match=said):
        kargs.loads(data, path=name)


def damaged(text, choose):
    words = re.findall(r"\w+|\s+|.", text)
    for _ in range(choose.randint(1, 4)):
        at = choose.randrange(len(words))
        words[at : at + choose.randint(0, 3)] = choose.choices(words, k=choose.randint(0, 2))
    return "".join(words).encode()


@pytest.mark.parametrize("name", HOSTS)
def test_a_damaged_file_is_read_or_refused(name, rounds=400):
    choose, with_strings = random.Random(1), 0
    for _ in range(rounds):
        data = damaged(HOSTS[name], choose)
        result = pool.run(split, Request((File(name, data),)))
        assert hasattr(result, "requests"), (result, data)
        for request, failure in result.requests:
            assert not failure or failure.rule in (rules.UNREAD_STRING, rules.UNREADABLE)
            with_strings += bool(request.string)
    assert with_strings > rounds / 10


def test_text_is_cut_as_re_sub_cuts_it_and_keeps_its_places():
    choose = random.Random(1)
    for _ in range(300):
        text = bytes(choose.choices(b"ab ", k=12))
        ends = sorted(choose.sample(range(13), 3))
        pieces = [Piece(text[a:b], a) for a, b in zip([0, *ends], [*ends, 12], strict=True)]
        kept = without(pieces, rb"a+ ?")
        assert text_of(kept) == re.sub(rb"a+ ?", b"", text)
        assert all(text.startswith(each.text, each.offset) for each in kept)
