"""A string's text is what Python, or a program that g++ built, has at run time."""

import random
import re
import subprocess

import pytest

import kargs

from support import tool
from support.strings import sources

KERNEL = "kernel void k(global int *a) { }"

PYTHON = [
    'S = """\n@\n"""',
    "S = '''\\\n@ // \\t\\x41\\101\\u00e9\\N{BULLET}\\U0001F600\\d \\'\\\\'''",
    'S = r"""#define A \\\n 1\n@ // \\n"""',
    'S = (b"@" rb" // \\n" b"\\x41\\u0041").decode()',
    'S = ("kernel "  # a "comment"\n  \'void k(global int *a)\' \\\n u" { }")',
    'S = f"kernel void k(global int *a) {{ }}" " // {{"',
    'S = "kernel void k(global int *a) {{ }}".format()',
    'S = "kernel void k(global int *a) { *a %%= 2; }" % ()',
    'T = "int"\nS = "kernel void k(global " + T + " *a) { }"',
    'S = "typedef int T;\\n"\nS += "@"\nS += "\\n// end"',
    'K = "@"\nS = "\\n".join(["#define A 1", K, "// end"])',
    'K = ["kernel void k(global int *a)", "{", "}"]\nS = "\\n".join(K)',
    'S = "\\n #define A 1\\n ".lstrip() + """@\n\n""".strip()',
    'def get():\n    return "@"\nS = "#define A 1\\n" + get()',
    'class C:\n    H = "#define A 1\\n"\n    def m(self):\n        return self.H + "@"\n'
    "S = C().m()",
    'A, B = "#define A 1\\n", "@"\nS: str = A + B',
    'Q = "__kernel"; x = 1\nS = Q + " void k() {}"',
    'S = " ".join(["kernel", "void", "k() {}"])',
    'S = "kernel // a; b\\n" r"void k() {}"',
    'S = "#define K __kernel\\nK void k() {}"',
    'S = "kernel void é() {}"',
    'S = "#define A 1\\n" + "\\n-@\\n".strip("-\\n")',
    'A, B = "int", "long"\nA, B = B, A\nS = "kernel void k(" + B + " a) {}"',
    "S = " + " + ".join(['"\\n"'] * 900) + ' + "@"',
]

CXX = [
    'const char *S = "@\\n" "// \\t\\x41\\101\\u00e9\\"\\\\\\?";',
    'const char *S = "kernel void k(\\\n  global int *a) { }";',
    'const char *S = u8"@" /* "x" */ R"cl(\n// )" \\n\n)cl";',
    '#define H "#define A 1\\n"\n#define K "@"\nconst char *S = H K;',
    "#define STR(...) #__VA_ARGS__\nconst char *S = STR(\n"
    " kernel  void k(global int *a, /**/ int b)\n"
    '{ printf("\\n%d\\"", \'\\\\\'); } // gone\n);',
    "#define STR(x) #x\nconst char *S = STR(\n \\n#define A 1\\n\n @\\n\n);",
    "#define STR(x) #x\n#define X(x) STR(x)\n#define T int\n#define N (4 + 4)\n"
    'const char *S = "#define N " X(N) "\\n" X(kernel void k(global T *a) { });',
    "#define STR(x) #x\n#define T float\nconst char *S = STR(kernel void k(global T *a) { });",
    '#define K(n, T) "kernel void " #n "_" #T "(global " #T " *a) { }"\nconst char *S = K(k, int);',
    "#define STR(x) #x\n#define X(x) STR(x)\n#define NAME(a, b) a##b\n"
    "const char *S = X(kernel void NAME(k, 2)(int a) { });",
    '#define R(...) std::string(" " #__VA_ARGS__ " ")\nauto S = R(kernel void k) '
    '+ "(" + R(int a) + ") { }";',
    'const std::string H = "#define A 1\\n"; std::string S{H + "@" + \'\\n\'};',
    'using namespace std::literals; auto S = "#define A 1\\n"s + "@";',
    'std::string f() { std::string s = "//\\n"; s += "@"; s.append("\\n"); return s; '
    "} auto S = f();",
    'std::string f() { std::ostringstream s; s << "//" << std::endl << "@"; return s.str(); }\n'
    "auto S = f();",
    '#define WIDE 1\nconst char *S =\n#if WIDE\n"typedef long T;"\n#elif 1\n"typedef short T;"\n'
    "#else\n"
    '"typedef int T;"\n#endif\n#if 0\n"it\'s"\n#endif\n"@";',
    '#define Q "__kernel "\nint x;\nconst char *S = Q "void k() {} // \\U00100000" "\\0";',
    '#define T "float"\n#undef T\n#define T "int"\nconst char *S = "kernel void k(" T " a) { }";',
]


def only_text(path, content):
    (text,) = sources(path, content).values()
    return text


@pytest.mark.parametrize("code", PYTHON, ids=range(len(PYTHON)))
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::SyntaxWarning")
def test_python(code, line_end):
    code, names = code.replace("@", KERNEL).replace("\n", line_end), {}
    exec(code, names)
    assert only_text("app.py", code) == names["S"]


@pytest.mark.parametrize("encoding", ["latin-1", "shift_jis", "utf-8-sig"])
def test_python_in_other_encodings(encoding):
    letter = "é" if encoding == "latin-1" else "表"
    cookie = "" if encoding == "utf-8-sig" else f"coding: {encoding}"
    data = f'# {cookie}\nS = """/* {letter}*/ {KERNEL}"""'.encode(encoding)
    assert only_text("app.py", data) == f"/* {letter}*/ {KERNEL}"


def random_cxx(seed):
    """A kernel that is cut at random, with each piece written in one of the ways of C++."""
    choose, text = random.Random(seed), f'{KERNEL}\n// "quoted" \\ é\t?\n#define A 1\n'
    cuts = sorted(choose.sample(range(12, len(text)), 6))
    literals = []
    for piece in (text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)):
        octal = "".join(c if c.isalpha() or c == " " else f"\\{ord(c):03o}" for c in piece)
        spliced = piece.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n\\\n")
        literals.append(choose.choice([f'"{octal}"', f'"{spliced}"', f'R"x({piece})x"']))
    gaps = [" ", "\n", " /* c */ ", " \\\n", " // c\n"]
    return f"const char *S = {''.join(each + choose.choice(gaps) for each in literals)};"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_cxx(tmp_path, line_end):
    cases = [code.replace("@", KERNEL) for code in CXX] + list(map(random_cxx, range(30)))
    cases = [case.replace("\n", line_end) for case in cases]
    program = "#include <iostream>\n#include <sstream>\n"
    for number, case in enumerate(cases):
        undefined = "".join(f"#undef {name}\n" for name in re.findall(r"(?m)^#define (\w+)", case))
        program += f"namespace n{number} {{\n{case}\n}}\n{undefined}"
    printed = "".join(f" << n{number}::S << '\\0'" for number in range(len(cases)))
    (tmp_path / "all.cpp").write_bytes(f"{program}int main() {{ std::cout{printed}; }}".encode())
    subprocess.run([tool("g++"), "-std=c++17", "-w", "all.cpp"], cwd=tmp_path, check=True)
    expected = subprocess.check_output(tmp_path / "a.out").decode().split("\0")[:-1]
    assert [only_text(tmp_path / "one.cpp", case) for case in cases] == expected


PLACED = {
    "escapes.py": 'x = "é"; S = ("\\t\\x20kernel void\\n \\\n name(" r"int " \'\'\'\n'
    "first,\\u0020int last) {}''')",
    "braces.py": 'S = "struct A {{ int x; }}; kernel void name(int first, int last) {{}}".format()',
    "joined.py": 'B = "int last) {}"\nA = """\n  kernel void name(int first, """\nS = A + B',
    "adjacent.c": 'char *s = "\\t\\x20kernel void\\n \\\n name(" /* é */ "int "\n'
    ' "first,\\040int last) {}";',
    "raw.cpp": 'auto s = R"cl(kernel void name(\n\tint first,\n int last) {})cl";',
    "macro.cpp": "#define S(...) #__VA_ARGS__\nauto s = S(\\nkernel   void name(  // c\n"
    " int /**/ first,\n"
    "\\n  int last) {});",
}


@pytest.mark.parametrize("name", PLACED)
@pytest.mark.parametrize("saved", ["plain", "crlf", "bom"])
def test_positions_are_the_hosts(name, saved):
    text = PLACED[name].replace("\n", "\r\n" if saved == "crlf" else "\n")
    lines = text.encode().splitlines()
    (kernel,) = kargs.loads(text.encode("utf-8-sig" if saved == "bom" else "utf-8"), path=name)
    assert [each.name for each in kernel.arguments] == ["first", "last"]
    for each in (kernel, *kernel.arguments):
        place = each.location
        assert place.path == name
        assert lines[place.line - 1][place.column - 1 :].startswith(each.name.encode())

    with pytest.raises(kargs.BuildError) as raised:
        kargs.loads(text.replace("int last", "wrong last"), path=name)
    error = raised.value.diagnostics[0]
    assert error.source_line[error.character_column - 1 :].startswith("wrong")
    assert error.source_line == text.replace("int last", "wrong last").splitlines()[error.line - 1]


def test_an_unnamed_struct_is_named_after_the_hosts_line():
    code = '\n\nS = """\nkernel void k(global struct { int x; } *a) {}"""'
    assert "app.py:4:22" in kargs.loads(code, path="app.py")["k"].arguments[0].type_name


def test_text_from_headers(tmp_path):
    (tmp_path / "macros.h").write_text(
        "#pragma once\n#include <missing.h>\n#define Q(...) #__VA_ARGS__\n"
        'const char *H = "typedef long T;";\n'
        'const char *OTHER = "kernel void other() {}";'
    )
    (tmp_path / "k.inc").write_text("\nQ(kernel void k(T a) {})")
    (tmp_path / "app.cpp").write_text(
        '#include <CL/cl.h>\n#include "macros.h"\n#include "macros.h"\n'
        'auto s = std::string(H) +\n#include "k.inc"\n;'
    )
    (kernel,) = kargs.load(tmp_path / "app.cpp")
    assert kernel.arguments[0].size == 8
    assert (kernel.location.path, kernel.location.line) == (str(tmp_path / "k.inc"), 2)


def test_a_records_positions_are_the_hosts():
    code = '\nS = """\ntypedef struct {\n  int x; } P;\nkernel void k(P p) {}"""'
    place = kargs.loads(code, path="app.py").records["P"].fields[0].location
    assert (place.line, place.column) == (4, 7)
