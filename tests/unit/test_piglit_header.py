import math
import random
import re

import pytest

from kargs.diagnostics import Location
from kargs.errors import BuildError
from kargs.inputs.files import File, Limits
from kargs.inputs.piglit.arguments import Image, Sampler, Tolerance
from kargs.inputs.piglit.config import program_file, read_config
from kargs.inputs.piglit.tests import read_header

from support import corpus

EVERY_FORM = """\
// A licence comes first.
/*!
# a comment
[config]
name: all of it  # another
build_options: -D A=1 \\
               -D B=2
clc_version_min: 11
require_device_extensions: cl_khr_fp64 cl_khr_fp16
kernel_name: first
dimensions: 2
global_size: 4 0x10 0

[test]
name: inherits
arg_in: 0 float3 1.5 -0x1.8p1 -inf
arg_in: 1 buffer int[4] repeat 010 -0x10
arg_in: 2 buffer uchar[4] random
arg_in: 3 buffer long[1] NULL
arg_out: 1 buffer int2[2] 1 2 \\ # carries on
                          3 4 tolerance 2

[ test ]
kernel_name: second
local_size: NULL
global_offset: 1 2 0
expect_test_fail: true
arg_in: 0 sampler normalized_coords 1 addressing_mode clamp filter_mode LINEAR
arg_out: 1 image float4 repeat nan image_type 2d image_width 2 image_height 3 \\
    image_channel_order rgba image_channel_data_type FLOAT tolerance 3 ulp
!*/
kernel void first() {}
"""


def header(text, path="k.cl"):
    return read_header(File(path, text if isinstance(text, bytes) else text.encode()))


def test_every_form():
    config, (first, second) = header(EVERY_FORM)
    assert config.name == "all of it"
    assert config.build_options.split() == ["-D", "A=1", "-D", "B=2"]
    assert config.require_device_extensions == ("cl_khr_fp64", "cl_khr_fp16")
    assert first[3:] == ("inherits", "first", False, 2, (4, 16, 0), (1, 1, 1), None)
    assert second[3:] == (None, "second", True, 2, (4, 16, 0), None, (1, 2, 0))
    assert [(a.kind, str(a.type), a.size, a.fill, a.values) for a in first.args_in] == [
        ("value", "float3", 16, "values", (1.5, -3, -math.inf)),
        ("buffer", "int", 16, "repeat", (8, -16)),
        ("buffer", "uchar", 4, "random", ()),
        ("buffer", "long", 8, "null", ()),
    ]
    assert (first.args_out[0].values, first.args_out[0].tolerance) == ((1, 2, 3, 4), Tolerance(2))
    assert second.args_in[0].sampler == Sampler(True, "CLAMP", "LINEAR")
    image = second.args_out[0]
    assert (image.image, image.size) == (Image("2d", 2, 3, "RGBA", "FLOAT"), 96)
    assert image.tolerance == Tolerance(3, in_ulp=True)


def test_positions():
    first, second = header(EVERY_FORM).tests
    assert first.line().location == first.line("local_size").location == Location("k.cl", 14, 1)
    assert first.line("kernel_name").location == Location("k.cl", 10, 14)
    assert second.line("kernel_name").location == Location("k.cl", 24, 14)
    assert second.args_out[0].line.location == Location("k.cl", 29, 10)


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_files_as_people_save_them(ending):
    saved = EVERY_FORM.encode().replace(b"\n", ending).replace(b"a comment", b"caf\xe9")
    assert repr(header(b"\xef\xbb\xbf" + saved)) == repr(header(EVERY_FORM))


@pytest.mark.parametrize(
    "text",
    [
        "kernel void k() {}",
        "/*! \\brief Scales. */",
        "/*!\n * Reads\n[config]\n */",
        "/*! Mind this!*/",
        "/*!< a member */ /*!*/",
        "// a /*! [config] ... !*/ header would go here",
    ],
)
def test_other_comments_are_no_header(text):
    assert header(text) is None
    assert header(f"{text}\n/*! [config]\nname: real !*/ /*! more !*/").config.name == "real"


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ("[tset]", "did you mean 'test'"),
        ("[config]", "only one"),
        ("arg_inn: 0 int 1", "did you mean 'arg_in'"),
        ("1 2 3", "expected '[section]'"),
        ("global_size: 4", "three numbers"),
        ("global_size: -4 0 0", "negative"),
        ("expect_test_fail: yes", "neither"),
        ("arg_in: 0 int", "an index, a type and values"),
        ("arg_in: 0 int 1.5", "not an integer"),
        ("arg_in: 0 int 09", "not an integer"),
        ("arg_in: 0 uint -1", "negative"),
        ("arg_in: 0 flaot 1", "did you mean 'float'"),
        ("arg_in: 0 int2 repeat 1", "only a buffer"),
        ("arg_in: 0 buffer int 1", "needs a length"),
        ("arg_in: 0 buffer int3[2] 1 2 3", "6 values needed, but 3 given"),
        ("arg_in: 0 buffer int[1] 1 tolerance 1", "only an arg_out"),
        ("arg_in: 0 buffer int[0xffffffffffffffff] NULL", "does not fit"),
        ("arg_in: 9 int 1", "already has"),
        ("arg_in: 0 sampler filter_mode linear", "in that order"),
        ("arg_out: 0 int 1", "can be read back"),
        ("arg_out: 0 buffer int[1] random", "cannot be random"),
        ("arg_out: 0 buffer int[1] 1 tolerance 1 ulp", "means nothing"),
        ("arg_out: 9 buffer int[2] 1 1", "4 bytes in and 8 out"),
        (
            "arg_out: 0 image char 1 image_type 2d image_width 1 image_height 1 "
            "image_channel_order RGBA image_channel_data_type FLOAT",
            "a pixel has 16",
        ),
    ],
)
def test_a_mistake_is_an_error_on_its_line(last_line, message):
    text = f"/*!\n[config]\n[test]\narg_in: 9 buffer int[1] 0\n{last_line}\n!*/"
    with pytest.raises(BuildError, match=re.escape(message)) as raised:
        header(text)
    assert raised.value.diagnostics[0].line == 5
    assert read_config(File("k.cl", text.encode())) is not None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("/*!\n[config]\n*/", "only with '!*/'"),
        ("/*!\n[test]\n!*/", "must come first"),
        ("/*!\nname: early\n[config]\n!*/", "must come first"),
        ("/*!\n[config]\nclc_version_min: 12\nclc_version_max: 11\n!*/", "below"),
        ("/*!\n[config]\nexpect_build_fail: true\n[test]\n!*/", "no [test]"),
    ],
)
def test_malformed_headers(text, message):
    with pytest.raises(BuildError, match=re.escape(message)):
        header(text)


def test_the_version_is_the_newest_within_the_bounds():
    config = header("/*![config]\nclc_version_min: 11\nclc_version_max: 12!*/").config
    assert [config.clc_version(newest) for newest in (10, 11, 12, 30)] == [None, 11, 12, 12]


def test_a_program_test_holds_or_names_its_source(tmp_path):
    def source(text):
        file = File(str(tmp_path / "k.program_test"), text.encode())
        return program_file(file, read_config(file), Limits())

    inline = "[config]\n[program source]\n#define N 1\nint a\n[N]\n;\n[test]\nname: x\n"
    assert source(inline).data == b"\n\n#define N 1\nint a\n[N]\n;\n"
    assert header(inline, "k.program_test").tests[0].name == "x"
    (tmp_path / "k.inc").write_text("text")
    assert source("[config]\nprogram_source_file: k.inc") == File(str(tmp_path / "k.inc"), b"text")
    for text, message in [
        ("", "has no"),
        ("[config]", "exactly one program"),
        ("[config]\nprogram_source_file: gone", "cannot read"),
    ]:
        with pytest.raises(BuildError, match=message):
            source(text)


def test_a_mutated_header_gives_a_result_or_a_clear_error():
    chance, results = random.Random(6), 0
    words = re.findall(rb"\w+|\s+|.", EVERY_FORM.encode())
    extra = [b"", b"\0", b"\xff", "\u00b2\u2028".encode(), b"9" * 5000, b"\n[program source]\n"]
    for _ in range(4000):
        mutant = list(words)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(mutant))
            mutant[at : at + chance.randint(0, 3)] = [chance.choice(chance.choice([words, extra]))]
        data, path = b"".join(mutant), chance.choice(["k.cl", "k.program_test"])
        file = File(path, data if path == "k.cl" else data[30:].partition(b"!*/")[0])
        try:
            if found := read_header(file):
                results += 1
                program_file(file, found.config, Limits())
        except BuildError as error:
            assert str(error).startswith(path)
            assert error.diagnostics[0].line or "has no [config]" in str(error)
    assert 200 < results < 3800


def test_every_header_of_the_package_parses():
    project = corpus.project("piglit")
    paths = [*project.files, *project.folder.rglob("*.program_test")]
    assert len(paths) > 600
    for path in paths:
        data = path.read_bytes()
        tests = header(data, str(path)).tests
        assert len(tests) == len(re.findall(rb"(?m)^\s*\[test\]", data)), path
        given = sum(len(test.args_in) + len(test.args_out) for test in tests)
        assert given == len(re.findall(rb"(?m)^\s*arg_(?:in|out)\s*:", data)), path
