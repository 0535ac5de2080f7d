"""Which strings are read, which are reported as unread, and which are no kernels at all."""

import re

import pytest

import kargs

from support.strings import sources

KERNEL = "kernel void k(global T *a) { }"

UNREAD_PYTHON = [
    'T = "int"\nS = f"kernel void k(global {T} *a) {{ }}"',
    'S = f"kernel void {name}(int a) {{ }}"',
    'S = "kernel void k(global %s *a) { }" % t',
    'K = "kernel void k(int a) { a = %(n)d; }"\ndef f(n):\n    return K % {"n": n}',
    'S = "kernel void k(global {t} *a) {{ }}".format(t=t)',
    'K = "@"\nS = "{}\\n{}".format(header, K)',
    'K = "@"\nS = f"#define T {t}\\n{K}"',
    'S = Template("@").substitute(values)',
    'S = """\n% for i in range(2):\nkernel void k${i}(int a) { }\n% endfor\n"""',
    'S = "kernel void k(global {{ type }} *a) { }"',
    'S = "kernel void k(global $type *a) { }"',
    'S = "kernel void k(global %s *a) { }"',
    'S = "@".replace("T", "int")',
    'from other import H\nS = H + "@"',
    'def f(t):\n    return "kernel void k(global " + t + " *a) { }"',
    'T = "int"\ndef f(T):\n    return "kernel void k(" + T + " a) { }"',
    'T = "int"\nif wide:\n    T = "long"\nS = "kernel void k(" + T + " a) { }"',
    'T = "int"\ndef widen():\n    global T\n    T = "long"\nS = "kernel void k(" + T + " a) { }"',
    'T = "int"\nfor _ in x:\n    f("kernel void k(" + T + " a) { }")\n    T = "long"',
    'for T in ("int", "long"):\n    f("kernel void k(" + T + " a) { }")',
    'S = "@"\nif wide:\n    S = "#define T long\\n" + S\ncl.Program(c, S)',
    'S = "kernel void k(int a"\nfor _ in x:\n    S += ", int b"\nS += ") { }"',
    'L = ["@"]\nL.append(more)\nS = "\\n".join(L)',
    'def build(s):\n    cl.Program(c, "#define T long\\n" + s)\nbuild("@")',
    'D = {"a": "@"}\nS = header + D[key]',
    'class C:\n    K = "@"\n    def m(self):\n        return self.header + self.K',
    'emit("kernel void k(int a) {")',
    '@dataclass\nclass C:\n  T: str = "int"\n  def m(self): f("kernel void k(" + self.T + ") {}")',
    'T = "int"\nfrom config import *\nS = "kernel void k(" + T + " a) { }"',
    'T = "int"\nfor _ in x:\n    f("kernel void k(" + T + " a) { }")\n    T += "2"',
    'T = "int"\nw and (T := "long")\nS = "kernel void k(" + T + " a) { }"',
    'def t(): return "int"\ndef f(t): return "kernel void k(" + t() + " a) { }"',
    '@wide\ndef t(): return "int"\nS = "kernel void k(" + t() + " a) { }"',
    'L = ["@"]\nadd_header(L)\nS = "".join(L)',
    'L = ["@"]\nM = L\nM.insert(0, header)\nS = "".join(L)',
    'L = [header, "@"]\nS = "".join(list(L))',
    'L = ["#define A", "@"]\nL.pop(0)\nS = "".join(L)',
    'L = ["#define A", "@"]\ndel L[0]\nS = "".join(L)',
    'S = "@".lower()',
    'S = header + "@" * n',
    'from other import fill\nS = "@"\ncl.Program(c, fill(S, T="int"))',
    # A function of another file may make a new text of it.
    'K = "@"\ns = fill(K)',
    'K = "@"\ns = add_header(K)',
    'K = "@"\ns = fill(t, K)\nmy_build(c, H + s)',
    'K = "@"\nbuild(c, util.fill(K, t))',
    'K = "@"\ns = build_source(t, K)\ncl.Program(c, H + s).build()',
    'K = "@"\ns = outer(t, inner(t, text=K))\ncl.Program(c, s)',
    'def f(s): return fill(t, s)\ncl.Program(c, f("@"))',
    'K = "@"\ncl.Program(c, "".join(K.splitlines()[1:]))',
    # The attribute is another object's.
    'cfg.t = "int"\nclass C(Base):\n  def m(self): f(§ + self.t + " a) {}")',
    'class C:\n  def m(self, cfg):\n    cfg.t = "int"\n    f(§ + self.t + " a) {}")',
    'class A:\n  t = "int"\nclass C(Base):\n  def m(self): f(§ + self.t + " a) {}")',
    'class A:\n  t = "int"\nclass C(Base): pass\nf(§ + C.t + " a) {}")',
    'class C:\n  K = "@"\ndef f(c): return header + c.K',
    'out = StringIO()\nout.write(header)\nout.write("@")\nS = out.getvalue()',
]

UNREAD_CXX = [
    'void f() { sprintf(b, "kernel void k(global %s *a) { }", t); }',
    'const char *K = "@"; void f() { snprintf(b, n, "%s\\n%s", h, K); }',
    'const char *K = "kernel void %s(int a) { }";',
    'auto s = fmt::format("kernel void k({} a) {{ }}", t);',
    'const char *t = "int"; auto f(std::string t) { return "kernel void k(" + t + " a) { }"; }',
    'void f() { std::string t = "int"; if (w) t = "long"; g("kernel void k(" + t + " a) { }"); }',
    'void f() { std::string t = "int"; pick(t); g("kernel void k(" + t + " a) { }"); }',
    'void f() { std::string t = "int"; std::cin >> t; g("kernel void k(" + t + " a) { }"); }',
    'struct C { std::string t = "int"; auto m() { return "kernel void k(" + t + " a) { }"; } };',
    'void f() { std::string s = "@"; if (w) { s += "//"; } g(s); }',
    'void f() { std::string s = "@"; s.replace(1, 2, t); }',
    'void f() { s << "kernel void " << name << "(int a) { }"; }',
    'void f() { char b[99]; strcpy(b, h); strcat(b, "@"); }',
    'void f(char *h) { const char *s[] = {h, "@"}; clCreateProgramWithSource(c, 2, s, 0, 0); }',
    'const char *s = MISSING "@";',
    '#define S(x) #x\n#define X(x) S(x)\nconst char *s = "#define N " X(MISSING) "\\n@";',
    "const char *s = MISSING(@);",
    'const char *s = "@\\0 kernel void j() {}";',
    'void f() { string s = "kernel void k("; s.append("int a, int b", 5); s += ") {}"; }',
    '#ifdef W\n#define T "long"\n#endif\nconst char *s = "kernel void k(" T " a) {}";',
    '#if A\n#define T "long"\n#elif B\n#define T "int"\n#endif\n'
    '#if C\nconst char *s = § T " a) {}";\n#endif',
    'namespace a { auto t = "int"; } namespace b { auto t = "long"; } auto s = § + a::t + ") {}";',
    'struct A { virtual string t() { return "int"; } auto m() { return § + t() + ") {}"; } };',
    'template <class T> auto t() { return "int"; } template <> auto t<long>() { return "long"; }'
    'auto s = § + t<long>() + ") {}";',
    *(
        f'void f() {{ string t = "int"; {code} }}'.replace("USE", 'g(§ + t + " a) {}");')
        for code in (
            'for (;;) { USE t += "2"; }',
            'string &r = t; r = "long"; USE',
            'switch (w) { case 1: x(); t = "char"; break; case 2: USE }',
            'try { x(); t = "long"; } catch (...) {} USE',
            'u = t = "long"; USE',
            'auto l = [&] { t = "long"; }; USE',
        )
    ),
    'const char *s =\n#include "missing.h"\n"@";',
    # The kernel is one string of several.
    'void f() { vector<string> v{h, "@"}; build(v); }',
    'void f() { const char *v[] = {h, "@"}; build(c, 2, v); }',
    'void f() { cl::Program p(c, {h, "@"}); }',
    'void f() { const char *v[2]; v[0] = h; v[1] = "@"; clCreateProgramWithSource(c, 2, v); }',
    'void f() { Sources v; v.push_back({h, h_len}); v.push_back({"@", srcSize}); }',
    'const char *v[] = {"#define T int", "@"};',
    'const char *v[] = {"kernel void k(int a // one", ", int b", ") {}"};',
    'const char *v[] = {"kernel void", "k(int a)", "{}"};',
    *(
        f'void f() {{ vector<string> v; v.push_back("//\\n"); v.push_back("@"); {code} }}'
        for code in (
            "s = join(v, separator);",
            "s = std::accumulate(v.begin(), v.end(), header);",
            "std::reverse(v.begin(), v.end());",
            "v.push_front(header);",
            "v[0] += header;",
            "v.back() += more;",
        )
    ),
    # A function of another file may change it, or make a new text of it.
    *(
        f'void f() {{ string s = "@"; {code} }}'
        for code in (
            "add_header(s); cl::Program p(c, s);",
            "patch(&s[0]); cl::Program p(c, s);",
            "patch(s.data()); cl::Program p(c, s);",
            "string t = add_program_header(s.c_str());",
            "add_header(&s); build(c, s.c_str());",
            "if (w) tool.add_header(t, s); const char *p = s.c_str(); build(c, 1, &p);",
            "string t = fill(w, s.c_str());",
            "auto t = fill(s.c_str()); build(c, t);",
            "auto t = build_source(w, s.c_str()); cl::Program p(c, t);",
            "cl::Program p(c, fill(w, s.c_str()).c_str());",
        )
    ),
    'void add(string &s); void f() { string s = "@"; add(s); build(s); }',
    'void add(string s); void add(string &s, int); void f() { string s = "@"; add(s, 1); g(s); }',
    'void f() { auto s = string("@"); patch(s); build(s); }',
    'struct C { string s; void f() { s = "@"; patch(this->s); build(s); } };',
    'void f() { char s[99] = "@"; patch(s); build(s); }',
    'void f() { const char *s = "@"; patch(&s); clCreateProgramWithSource(c, 1, &s, 0, 0); }',
    'void f() { char *s = fill(t, "@"); build(s); }',
    'string f() { return fill(t, "@"); }',
    'void f() { Sources v; v.push_back({"@", n}); add_header(v); cl::Program p(c, v); }',
    'void f() { Sources v; v.push_back({h, n}); v.push_back({"@", m}); cl::Program p(c, v); }',
    'void f() { Sources v; v.push_back(make_pair(h, n)); v.push_back(make_pair("@", m + 1)); }',
    'void f() { Sources v{{h, n}, {"@", m}}; build(v); }',
    'void f() { vector<string> v; v.push_back("@"); for (auto &s : v) build(h + s); }',
    'static string s = "@"; void f() { add_header(s); cl::Program p(c, s); }',
    'static string s = "@"; void f() { g(s.c_str()); } void h() { s = header + s; }',
    'void f() { string s = "@"; for (;;) { add_header(s); cl::Program p(c, s); } }',
    'void C::f() { cfg.t = "int"; g(§ + t + " a) {}"); }',
    # Another file may change a global, or a member of a class that is declared elsewhere.
    'extern string s; string s = "@"; void f() { configure(); cl::Program p(c, s); }',
    *(
        before + ' void C::f() { g(§ + t + " a) {}"); }'
        for before in (
            'string t = "int";',
            'extern const char *t; const char *t = "int";',
            'string C::t = "int";',
            'void C::narrow() { t = "int"; }',
        )
    ),
]

PROSE_PYTHON = [
    '"""@"""\ndef f():\n    """\n    @\n    """',
    'print("@")\nlog.info("@" + x)\nraise ValueError("@" % x)',
    'p.add_argument("-k", help="@")',
    'HELP = "Write a kernel like this: @"',
    'HELP = """Example:\n\n    @\n"""',
    'HELP = "@ is how a kernel looks"',
    'HELP = "kernel void name(args) { ... }"',
    'M = "kernel void k(int a) was not found"',
    'M = f"kernel void {name} was not found"',
    'M = "the kernel returns void (always)"',
    'NEEDLE = "__kernel void k("\nif "@" in text: pass',
    'P = re.compile(r"__kernel\\s+void\\s+(\\w+)\\(")\nQ = re.compile(r"kernel void (\\w+)\\(")',
    'S = "// @"',
    'S = "kernel void k(device float *a [[buffer(0)]]) { }"',
    '# "@"\nx = 1',
]

PROSE_CXX = [
    '// "@"\n/* "@" */',
    'void f() { printf("@"); fprintf(stderr, "@"); std::cerr << "@" << x; throw E("@"); }',
    'const char *usage = "For example:\\n" "  @\\n";',
    'void f() { if (strstr(s, "kernel void k(int")) g(); }',
    '#if 0\nconst char *s = "@";\n#endif',
]


def found(name, code):
    return sources(name, re.sub(r"@(?![a-z])", KERNEL, code).replace("§", '"kernel void k("'))


@pytest.mark.parametrize(
    ("name", "code"), [*(("a.py", c) for c in UNREAD_PYTHON), *(("a.cpp", c) for c in UNREAD_CXX)]
)
def test_a_string_with_holes_is_unread(name, code):
    assert list(found(name, code).values()) == [None]


@pytest.mark.parametrize(
    ("name", "code"), [*(("a.py", c) for c in PROSE_PYTHON), *(("a.cpp", c) for c in PROSE_CXX)]
)
def test_prose_is_no_kernel(name, code):
    assert found(name, code) == {}


@pytest.mark.parametrize(
    "text",
    [
        "kernel void k(){}",
        "void kernel k(int a) { }",
        "__kernel\nvoid\nk\n(int a)\n{ }",
        "__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(int a) { }",
        "__attribute__((vec_type_hint(int))) kernel void k(int a) { }",
        "// It's a sum: a + b.\nkernel void k(int a) { }",
        'kernel void k(int i, int d) { printf("%d %s $x", i%d, "{}"); int a[1][1] = {{i}}; }',
        "#define K(n) kernel void n(int a) { }\nK(k)",
        "#define KERNEL kernel\nKERNEL void k(int a) { }",
        "kernel void k(int a\n#ifdef B\n, int b\n#endif\n) { }",
    ],
)
def test_each_way_to_write_a_kernel(text):
    assert "k" in kargs.loads(f"S = {text!r}", path="a.py")


@pytest.mark.parametrize(
    ("name", "code", "names"),
    [
        ("a.py", 'K = "@"\nALL = "typedef int T;" + K\ncl.Program(c, ALL)', ["ALL"]),
        ("a.py", 'K = "@"\nALL = "typedef int T;" + K\ncl.Program(c, K)', ["K", "ALL"]),
        ("a.py", 'K = "@"\nA = "#define T int\\n" + K\nB = "#define T long\\n" + K', ["A", "B"]),
        ("a.py", 'K = "@"\nprint("source: " + K)\nnote = "It failed: " + K', ["K"]),
        ("a.py", 'if a:\n    s = "@"\nelse:\n    s = "@ "\ncl.Program(c, s)', ["k", "k-2"]),
        ("a.py", 'def f():\n    s = "@"\ndef g():\n    s = "kernel void j() {}"', ["k", "j"]),
        (
            "a.py",
            "cl.Program(c, '#include \"kernels.cl\"')\nOTHER = '#include \"x.h\"'",
            ["string"],
        ),
        ("a.c", '#define K "@"\nvoid f() { g(K, strlen(K)); h(K); }', ["k"]),
        ("a.c", '#ifdef X\nIt\'s "no C\n\'\n#endif\n; char *s = "@";', ["s"]),
        ("a.cpp", 'f() { string s = "@"; Sources v; v.push_back({s.c_str(), s.size()}); }', ["v"]),
        ("a.cpp", 'f() { Sources v; v.push_back(std::make_pair("@", strlen(s))); }', ["v"]),
        ("a.cpp", 'f() { auto s = "@"; Sources v(1, std::make_pair(s, sizeof s + 1)); }', ["v"]),
        ("a.cpp", 'f() { auto s = "@"; Sources v({s}); cl::Program p(c, v); }', ["s"]),
        ("a.cpp", 'f() { vector<T> v; v.push_back({"k", "@"}); }', ["k"]),
        ("a.cpp", 'f() { auto s = "@"; CHECK_ERROR(buildRenderer(s, format)); }', ["s"]),
        ("a.cpp", 'f() { stringstream s; s << "@"; s.str(""); s << "@ "; }', ["k", "k-2"]),
        ("a.py", 'K = "@"\nprograms.append(K)\nfile.write(K)\nmake_renderer(K)', ["K"]),
        ("a.c", '#ifdef X\n#define H "//\\n"\n#endif\n#ifdef X\nchar *s = H "@";\n#endif', ["s"]),
        ("a.cpp", 'extern string s; string s = "@";', ["s"]),
        ("a.cpp", 'string s = "@"; f() { cl::Program p(c, s); }', ["s"]),
        ("a.cpp", 'static string t = "int"; f() { g(§ + t + " a) {}"); }', ["k"]),
        ("a.cpp", 'namespace { string t = "int"; } f() { g(§ + t + " a) {}"); }', ["k"]),
        ("a.c", 'extern char *const h; char *const h = "//\\n"; f() { g(h + "@"); }', ["k"]),
        ("a.cpp", 'f() { vector<string> v{"#define N ", "4\\n", "@"}; Program p(c, v); }', ["v"]),
        ("a.cpp", 'f() { auto s = "@"; Sources v{{s, length}}; cl::Program p(c, v); }', ["s"]),
        ("a.c", 'struct T t[] = {{KERNEL_K, "@"}};', ["k"]),
        ("a.py", 'L = ["//\\n", "@"]\nn = len(L)\nS = "".join(L)', ["L"]),
        ("a.py", 'K = "@"\np = build(K, c)\nq = setup(c, K)\nn = len(K)\nrun(p, q, n + 1)', ["K"]),
        ("a.py", 'class A:\n  K = "@"\nclass B(A):\n  def m(self): f("//\\n" + self.K)', ["k"]),
        ("a.cpp", 'f() { string s = "@"; run(a, s); run(b, s); }', ["s"]),
        ("a.cpp", 'void save(const string &s); f() { string s = "@"; save(s); g(s); }', ["s"]),
        ("a.cpp", 'void save(string s) {} f() { string s = "@"; save(s); g(s); }', ["s"]),
        ("a.cpp", 'f() { auto s = "@"; save(s); g(s); }', ["s"]),
        ("a.c", 'f() { const char *s = "@"; make(c, 1, &s); g(c, 1, &s); }', ["s"]),
        ("a.c", 'int f() { int e = first("@"); e += 1; report(e); return e; }', ["k"]),
        ("a.c", 'char *s = "@"; void t(char **p) { g(p); } f() { t(&s); }', ["s"]),
        ("a.c", 'int f() { return first("@"); }', ["k"]),
        ("a.cpp", 'f() { Sources v(1, make_pair("@", n)); cl::Program p(c, v); }', ["v"]),
        ("a.cpp", 'f() { Program p(c, Program::Sources(1, make_pair("@", n))); }', ["k"]),
        ("a.cpp", 'f() { Sources v; v.push_back("@"); v.push_back("@"); g(v); }', ["v"]),
        ("a.h", '#define SOURCE "@"', ["SOURCE"]),
        ("a.c", '#ifdef HAVE_OPENCL\nconst char *s = "@";\n#endif', ["s"]),
        ("a.c", 'const char *s[] = {"kernel void k(int a)\\n", "{\\n", "}\\n", NULL};', ["s"]),
        ("a.c", 'struct T t[] = {{"k", "@"}, {"j", "kernel void j() {}"}};', ["k", "j"]),
        ("a.c", 'char *s[] = {"@", "@"}; f() { clCreateProgramWithSource(c, 2, s, 0, 0); }', ["s"]),
        ("a.cpp", 'T t[] = {{"@", [](int a) { return a; }}};', ["k"]),
        ("a.cpp", 'void f() { run([&] { const char *s = "@"; g(s); }); }', ["s"]),
        ("a.cpp", 'void f() { cl::Program p(context, "@", true); }', ["k"]),
        ("a.cpp", '#include "missing.h"\nconst char *s = MY_STRINGIFY(@);', ["s"]),
    ],
)
def test_each_program_is_read_once(name, code, names):
    strings = found(name, code)
    assert sorted(strings) == sorted(names)
    assert None not in strings.values()


@pytest.mark.parametrize(
    ("use", "is_one_program"),
    [
        ("for (auto &s : v) cl::Program p(c, s);", False),
        ("cl::Program p(c, v[i]);", False),
        ("cl::Program p(c, v.at(i));", False),
        ("each(v);", False),
        ("cl::Program p(c, v);", True),
        ("clCreateProgramWithSource(c, v.size(), v.data(), 0, 0);", True),
        ("make(v);", True),
    ],
)
def test_whole_programs_in_a_vector_are_joined_only_if_they_are_built_so(use, is_one_program):
    other = "kernel void j() {}"
    code = f"""void make(const vector<string> &all) {{ cl::Program p(c, all); }}
        void f() {{ vector<string> v; v.push_back("@"); v.push_back("{other}"); {use} }}"""
    expected = [KERNEL + other] if is_one_program else [KERNEL, other]
    assert list(found("a.cpp", code).values()) == expected


@pytest.mark.parametrize(
    "code",
    [
        'Sources v; v.push_back({h, n}); v.push_back({"@", m});',
        'Sources v; v.push_back(std::make_pair(h, n)); v.push_back(std::make_pair("@", 30));',
        'Sources v{{h, n}, {"@", m}};',
        'auto v = Sources{{h, n}, {"@", m}};',
        'Sources v(1, pair<char *, int>(h, n)); v.push_back(pair<char *, int>("@", m));',
        'Sources v(1, {h, n}); v.push_back({"@", m});',
    ],
)
@pytest.mark.parametrize("use", ["cl::Program p(c, v);", "build(v);"])
def test_strings_that_come_with_their_lengths_are_joined(code, use):
    strings = found("a.cpp", f'void f() {{ auto h = "typedef int T;"; {code} {use} }}')
    assert list(strings.values()) == ["typedef int T;" + KERNEL]


def test_a_directive_between_stringified_pieces_gets_its_own_line():
    code = (
        '#define R(...) string(" "#__VA_ARGS__" ")\n'
        'string f() { return R(kernel void k)+"("+R(int a)+'
        '"#ifdef B"+R(, int b)+"#endif"+R()+") {}"; }'
    )
    assert kargs.loads(code, path="a.cpp")["k"].num_args == 1
    assert kargs.loads(code, "-DB", path="a.cpp")["k"].num_args == 2


@pytest.mark.parametrize(
    "code",
    [
        'char *s = "kernel void k("\n#ifdef WIDE\n"long"\n#else\n"int"\n#endif\n" a) {}";',
        '#ifdef WIDE\n#define T "long"\n#else\n#define T "int"\n#endif\n'
        'char *s = "kernel void k(" T " a) {}";',
    ],
)
def test_the_hosts_branch_follows_the_options_and_is_noted(code):
    for options, size in (("", 4), ("-DWIDE", 8)):
        program = kargs.loads(code, options, path="a.c")
        assert program["k"].arguments[0].size == size
        assert [each.rule for each in program.diagnostics] == ["host-branch"]


@pytest.mark.parametrize("name", ["k.h", "k.c", "k.hpp"])
@pytest.mark.parametrize(
    "code",
    [
        'kernel void k(int a) { printf("kernel void j() {}"); }',
        'R"(kernel void k(int a) {})"',
        '#define K kernel\nconstant char s[] = "kernel void j() {}";\nK void k(int a) {}',
        '#define K(n) kernel void n(int a) { trace("kernel void j() {}"); }\nK(k)',
        "#ifndef __OPENCL_VERSION__\n#include <stdint.h>\n#endif\n"
        "#define K(n) kernel void n(int a) {}\nK(k)",
    ],
)
def test_opencl_source_with_a_hosts_name(name, code):
    program = kargs.loads(code, path=name)
    assert ([kernel.name for kernel in program], program.string) == (["k"], None)


@pytest.mark.parametrize(
    "code",
    [
        "typedef wrong T;",
        "kernel void k(wrong a) {}",
        "#include <wrong.h>\n#define K kernel\nK void k(int a) {}",
        "#include <wrong.h>\nENTRY void k(global int *a) {}",
        "#include <wrong.cl>",
        "#ifdef HOST\n#include <CL/cl.h>\n#endif\ntypedef wrong T;",
        'KERNEL_FQ void k(wrong a) { trace("kernel void j() {}"); }',
    ],
)
def test_errors_in_opencl_source_with_a_hosts_name(code):
    with pytest.raises(kargs.BuildError, match="wrong"):
        kargs.loads(code, path="k.h")


def test_a_string_that_doubles_itself_is_refused_quickly():
    assert list(found("a.py", 'S = "@"\n' + "S += S\n" * 60).values()) == [None]


def test_a_long_chain_of_calls_is_not_too_deep():
    code = 'K = "@"\nn = f()\ndef f():\n' + "    x = g(x)\n" * 500 + "    return x"
    assert found("a.py", code) == {"K": KERNEL}


def test_a_kernel_that_goes_through_many_calls_is_refused_quickly():
    code = 'K = "@"\nx = K\n' + "x = g(c, x, K)\n" * 200 + "cl.Program(c, x)"
    assert list(found("a.py", code).values()) == [None]


def test_only_as_many_strings_are_built_as_the_count_says():
    code = 'char *s[] = {"@", "//", "wrong"}; f() { clCreateProgramWithSource(c, 2, s, 0, 0); }'
    assert found("a.c", code) == {"s": KERNEL + "//"}


def test_a_kernel_that_does_not_return_void_is_an_error():
    with pytest.raises(kargs.BuildError, match="void"):
        kargs.loads('S = "kernel int k(int a) { return a; }"', path="a.py")
