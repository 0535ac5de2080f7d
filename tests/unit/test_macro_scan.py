"""The scan that tells `kargs.build` which of a driver's macros a source depends on."""

import pytest

from kargs.inputs import macros


@pytest.mark.parametrize(
    "text",
    [
        b"#if A /* a comment\n of two lines */ && B\n",
        b"#if A && \\\r\n B // C\r\n",
        b"#if A\r#elif B\rint C;\r",
        b"# /* a comment */ if A\n#define A B\n// #if C\n",
    ],
)
def test_a_condition_is_read_whole(text):
    assert macros.tested([text]) == {"A", "B"}


def test_a_definition_in_a_comment_does_not_hide_the_drivers_macro():
    text = b'// #define A\n/*\n#define B\n*/\nconstant char s[] = "/*";\n#define C\n'
    assert macros.defined([text]) == {"C"}
