"""The engine's rules, with no parser."""

import subprocess
import sys

import pytest

from kargs.qualifiers import Declared, derive


def pointer(**facts):
    return derive(Declared("pointer", "int", "int", **facts))


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"address_space": "global"}, ()),
        ({"address_space": "constant"}, ("const",)),
        ({"address_space": "constant", "const": True}, ("const",)),
        ({"address_space": "local", "volatile": True}, ("volatile",)),
        ({"const": True, "volatile": True, "restrict": True}, ("restrict", "const", "volatile")),
    ],
)
def test_a_pointers_qualifiers(facts, expected):
    assert pointer(**facts).type_qualifiers == expected


def test_a_value_has_no_qualifiers():
    facts = derive(Declared("value", "int", "int", const=True, volatile=True))
    assert facts == ("value", "private", "none", "int", "int", ())


def test_only_a_pointer_to_local_memory_is_no_buffer():
    kinds = [pointer(address_space=space).kind for space in ("global", "constant", "local")]
    assert kinds == ["buffer", "buffer", "local"]


@pytest.mark.parametrize(
    ("written", "resolved", "sugared", "names"),
    [
        ("unsigned int", "unsigned int", False, ("uint*", "uint*")),
        ("signed char", "signed char", False, ("char*", "char*")),
        ("ticket", "unsigned long", True, ("ticket*", "ulong*")),
        ("unsigned int", "unsigned int", True, ("unsigned int*", "uint*")),
    ],
)
def test_names(written, resolved, sugared, names):
    facts = derive(Declared("pointer", written, resolved, sugared))
    assert (facts.type_name, facts.base_type) == names


def test_images_and_pipes_are_global_and_read_only_by_default():
    image = derive(Declared("image", "canvas", "__write_only image2d_t", True, access="write_only"))
    assert image == ("image", "global", "write_only", "canvas", "image2d_t", ())
    pipe = derive(Declared("pipe", "float", "float"))
    assert pipe == ("pipe", "global", "read_only", "float", "float", ("pipe",))


def test_the_engine_loads_no_libclang():
    code = "import sys, kargs.qualifiers; sys.exit('clang' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
