"""How records show themselves at a prompt and in a notebook."""

from html.parser import HTMLParser

import pytest

import kargs
from kargs.model import SCALARS, Argument, Diagnostic, Field, Kernel, Program, Record

from support import ROOT


@pytest.fixture(scope="module")
def program():
    return kargs.loads((ROOT / "examples" / "ray.cl").read_text(), path="ray.cl")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(text)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_reprs(program):
    assert repr(program) == "<Program ray.cl: 1 kernel (trace), 1 record>"
    assert repr(program["trace"]).startswith("<Kernel trace(global ray* rays, constant float4* ")
    assert repr(program["trace"]["frame"]) == "<Argument write_only image2d_t frame>"
    assert repr(program.records["ray"]) == "<Record struct of 48 bytes: material, direction, hits>"


def test_a_repr_stays_short_however_large_the_program():
    arguments = ", ".join(f"int a{n}" for n in range(100))
    program = kargs.loads("".join(f"kernel void k{n}({arguments}) {{}}" for n in range(100)))
    assert len(repr(program)) < 100 and len(repr(program["k7"])) < 100


def test_arguments_and_fields_by_name(program):
    trace, ray = program["trace"], program.records["ray"]
    assert trace["eye"] is trace[4] is trace.arguments[4] and list(trace) == list(trace.arguments)
    assert ray["hits"].offset == 32
    assert ("eye" in trace, "hits" in ray, "hits" in trace) == (True, True, False)
    assert program._ipython_key_completions_() == ["trace"]
    assert trace._ipython_key_completions_() == ["rays", "lights", "scratch", "frame", "eye"]
    with pytest.raises(kargs.UnknownNameError, match="no argument 'eyes'; did you mean 'eye'"):
        trace["eyes"]


def test_the_tables_hold_the_facts(program):
    text = "|".join(Page(program._repr_html_()).texts)
    assert "|4|eye|float3|value|private|16|" in text and "|16|16|float3|direction|" in text


def test_users_text_stays_text():
    odd, number = '<img src="x">&amp;\x1b', SCALARS["int"]
    argument = Argument(odd, "value", "private", "none", odd, odd, (), 4, number)
    records = {
        odd: Record("struct", 4, 4, (Field(odd, 0, 4, number),)),
        "e": Record("enum", 4, 4, enumerators=((odd, 1),)),
    }
    errors = (Diagnostic("error", "compile", odd, odd),)
    program = Program(odd, (Kernel(odd, (argument,)),), records, errors)
    page = Page(program._repr_html_())
    assert "img" not in page.tags
    assert "".join(page.texts).count('<img src="x">&amp;\\x1b') == 10
    assert all(
        repr(each).isprintable() for each in [program, *program, argument, *records.values()]
    )
