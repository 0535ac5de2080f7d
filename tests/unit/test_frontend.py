"""Declarations whose plain reading would be wrong, and the facts that `diff` asks of a parse."""

import pytest

import kargs
from kargs import parse
from kargs.inputs.request import File
from kargs.inputs.source import join

from support import clang, run_kargs


def read(text, *options, **settings):
    return parse.parse(join([File("k.cl", text.encode())]), options, **settings)


@pytest.mark.parametrize("declared", ["float x", "char x", "ushort x", "enum e x"])
def test_an_argument_that_c_promotes_is_refused(declared):
    enum = "enum __attribute__((packed)) e { A };\n"
    with pytest.raises(kargs.BuildError, match=r":2:\d+: error: 'x' .* passed as (double|int)"):
        kargs.loads(f"{enum}kernel void k(n, x) int n; {declared}; {{}}")


def test_an_old_style_definition_that_promotes_nothing_is_read():
    program = kargs.loads("kernel void k(n, p) int n; global char *p; {}")
    assert [each.type_name for each in program["k"].arguments] == ["int", "char*"]


def test_a_numbered_address_space_is_not_taken_for_a_named_one():
    pointer = "__attribute__((address_space(2))) float *p"
    with pytest.raises(kargs.BuildError, match="numbered address space"):
        kargs.loads(f"kernel void k({pointer}) {{}}")
    program = kargs.loads(f"struct s {{ {pointer}; }}; kernel void k(global struct s *x) {{}}")
    assert program.records["s"].fields[0].type.address_space is None


@pytest.mark.parametrize("memory", [False, True])
@pytest.mark.parametrize(
    ("source", "language"),
    [
        (
            "inline kernel void inner() {}\n"
            "kernel void outer() { extern kernel void inner(); inner(); }",
            "CL1.2",
        ),
        ("inline kernel void inner() {}\nextern kernel void inner();", "CL1.2"),
        (
            "typedef int t_inline; inline kernel void k(t_inline a) {} kernel void k(t_inline a);",
            "CL1.2",
        ),
        ("__attribute__((weak)) inline kernel void k() {} inline kernel void k();", "CL1.2"),
        (
            "typedef uint mine; global mine *f(void); typedef __typeof__(f()) pointer;\n"
            "kernel void k(__typeof__(global mine *) a, pointer b, global __typeof__(mine) *c) {}",
            "CL1.2",
        ),
        (
            "typedef unsigned mine; template <class T> using P = global T *;\n"
            "template <class T> using A = global T[4]; typedef P<mine> again;\n"
            "namespace n { typedef global mine *pointer; } using n::pointer;\n"
            "kernel void k(P<mine> a, P<unsigned> b, pointer c, again d, A<mine> e, P<uint4> f) {}",
            "CLC++2021",
        ),
    ],
    ids=[
        "extern in a body",
        "extern outside",
        "a type named like inline",
        "only inline",
        "typeof",
        "aliases",
    ],
)
def test_as_clang_has_it(source, language, memory, tmp_path):
    (path := tmp_path / "k.cl").write_text(source)
    theirs = clang.kernels(clang.compile_ir(path, [f"-cl-std={language}"]))
    ours = kargs.load(path, f"-cl-std={language}", memory=memory)
    assert {kernel.name: [each.type_name for each in kernel.arguments] for kernel in ours} == {
        name: [row[3] for row in clang.facts(kernel)[0]] for name, kernel in theirs.items()
    }


def test_an_attribute_inside_a_string_is_none():
    text = '__attribute__((annotate("__attribute__((reqd_work_group_size(1, 2, 3)))")))'
    assert read(text + "kernel void k() {}")["k"].attributes.reqd_work_group_size is None


def test_an_array_of_length_0_is_not_spelled_as_one_of_no_length():
    program = read("struct s { int n; int a[0]; int b[]; }; kernel void k(global struct s *p) {}")
    assert [str(field.type) for field in program.records["s"]] == ["int", "int[0]", "int[]"]


def test_a_type_name_that_cannot_be_seen_is_unknown():
    source = "typedef uint mine; kernel void k(global mine *a, __typeof__(a + 1) b) {}"
    hidden = kargs.loads(source)["k"].arguments[1]
    assert (hidden.type_name, hidden.base_type) == (None, "uint*")


def test_a_refused_target_costs_one_program(tmp_path):
    header = "/*!\n[config]\nbuild_options: --target=foo\n!*/\n"
    for name in "abc":
        text = header * (name == "b") + f"kernel void {name}(int x) {{}}"
        (tmp_path / f"{name}.cl").write_text(text)
    done = run_kargs("inspect", "-j1", ".", cwd=tmp_path)
    assert (done.returncode, done.stdout.count("kernel ")) == (1, 2)
    assert done.stderr.startswith("b.cl: error: ") and "--target=foo" in done.stderr
    assert run_kargs("inspect", "a.cl", "--target=foo", cwd=tmp_path).returncode == 2
    (tmp_path / "kargs.toml").write_text('[paths]\n"a.cl" = "--target=foo"\n')
    done = run_kargs("inspect", "a.cl", "c.cl", cwd=tmp_path)
    assert (done.returncode, done.stdout.count("kernel ")) == (1, 1)


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        ('\n#error "this file needs inline assembly"\n', ["compile"]),
        ('_Static_assert(0, "in asm");', ["compile"]),
        ('asm("nop");', ["vendor-assembly"]),
        ('ASM volatile("mov %0, 0;" : "=f"(x));', ["vendor-assembly"]),
        ('int r asm("r0");', ["vendor-assembly"]),
        ('asm("mov %0, %1;" : "=f"(x) : "f"(missing));', ["vendor-assembly", "compile"]),
        ('__asm__("mov %0, 0;" : "=f"(x)); x = missing;', ["vendor-assembly", "compile"]),
        ("x = asm + 1;", ["vendor-assembly", "compile"]),
    ],
)
def test_only_assembly_is_left_to_the_vendor(body, rules):
    program = read(f"kernel void k(float x) {{ local int t[4]; {body} }}", "-DASM=asm", bodies=True)
    assert [each.rule for each in program.errors] == rules
    if rules == ["vendor-assembly"]:
        assert program["k"].local_memory == 16


@pytest.mark.parametrize("bodies", [False, True])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("source", "directive"),
    [
        ("kernel void k(int a|#ifdef LEGACY|, uchar b|#endif|) {}", "#ifdef LEGACY"),
        ("kernel void k(|  #  if  A && \\| B // why|int a|#endif|) {}", "# if A && B"),
        ("kernel void k(int a, // ;|#if 1|int b|#else|long b|#endif|, int c) {}", "#else"),
        ("kernel void k(int a /* { */|#if 0|, int b|#endif|) {}", "#if 0"),
        ("kernel void k(|#if 1|int a) {|#else|long a) {|#endif|}", "#else"),
        ("#if 0|kernel void k(long a)|#else|kernel void k(int a)|#endif|{}", "#if 0"),
        ("#ifdef A|__attribute__((vec_type_hint(int)))|#endif|kernel void k() {}", "#ifdef A"),
        ("kernel void k(int a|#if 1|, int b|#endif|) {}", None),
        ("kernel void k(int a /*|#if 0|*/) {}", None),
        ("kernel void k(int a) {|#if 0|a++;|#endif|}", None),
        ("#if 0|kernel void old() {}|#endif|kernel void k() {}|#if 0|int x;|#endif", None),
        ("#ifdef A|#define B 1|#endif|kernel void k() {}", None),
        ("#define K(n) kernel void n(int a) {}|K(k)|#if 0|K(l)|#endif", None),
    ],
)
def test_a_branch_of_a_signature_that_was_not_read(source, directive, line_end, bodies):
    assert read(source.replace("|", line_end), bodies=bodies)["k"].unread_branch == directive


@pytest.mark.parametrize(
    ("definition", "directive"),
    [
        ("struct { int a;|#ifdef WIDE|long b;|#endif|} t;", "#ifdef WIDE"),
        ("enum { A,|#if 0|B,|#endif|C } t;", "#if 0"),
        ("struct { int a; }|#ifdef TIGHT|__attribute__((packed))|#endif|t;", "#ifdef TIGHT"),
        ("struct { int a; } t;|#if 0|int x;|#endif", None),
    ],
)
def test_a_branch_of_a_record_that_was_not_read(definition, directive):
    program = read(f"typedef {definition}|kernel void k(t x) {{}}".replace("|", "\n"))
    assert program.records["t"].unread_branch == directive
    assert program["k"].unread_branch is None


def test_declared_types_are_listed_when_asked_for():
    source = """
        typedef enum { RED } colour; typedef struct tag { union inner { int a; } u; } named;
        struct ahead; typedef named again; typedef int number; typedef named *pointer;
        kernel void k(colour a) { struct hidden { int a; } h; }
    """
    assert read(source).declared_types is None
    names = {name: name for name in ("ahead", "colour", "inner", "tag")}
    names |= {"again": "tag", "named": "tag"}
    assert read(source, lists_types=True).declared_types == names
    assert read(source, lists_types=True, bodies=True).declared_types == names
