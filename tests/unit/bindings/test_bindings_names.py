"""Whatever things are called, and however files overlap, the bindings compile or say why not."""

import builtins
import keyword
import re

import numpy as np
import pytest
from hosts import C_COMPILERS, c_compiler, cc, compile_all, run, rustc, write

import kargs
from kargs import bind, bindgen
from kargs.bindings import LANGUAGES, generate
from kargs.frozen import replace
from kargs.model import SCALARS, Argument, Field, Kernel, Program, Record, Type

INT = SCALARS["int"]


def value(name, found=INT):
    return Argument(name, "value", "private", "none", None, None, (), found.size, found)


def pointer(name, element):
    found = Type("pointer", None, 8, 8, element=element, address_space="global")
    return Argument(name, "buffer", "global", "none", None, None, (), None, found)


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    """Every word that the generated code or its includes use, and Python's own."""
    folder = tmp_path_factory.mktemp("words")
    source = "union u { half2 h; char c[5]; }; kernel void k(union u v, local int *l) {}"
    write(kargs.loads("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source), folder)
    text = "".join(path.read_text() for path in folder.iterdir())
    text += run(*c_compiler("g++", "-fsyntax-only"), "-E", "-P", "-dD", folder / "bindings.h")
    found = {*re.findall(r"\b[^\W\d]\w*", text), *keyword.kwlist, *dir(builtins)}
    found |= {"gen", "try", "dyn", "Self", "crate", "Some", "typeof", "requires", "_", "__x", "k_"}
    # These families are each covered by one rule; keep a few, for a test that stays quick.
    family = re.compile(r"CL_[B-Z]|__[A-Z_]|_[A-Z]\w{6}|__\w{9}|_mm?_")
    return sorted(word for word in found if not family.match(word))


@pytest.mark.parametrize("role", ["record", "enumerator", "member"])
def test_any_word_can_name_anything(role, words, tmp_path):
    enum = Type("enum", "an_enum", 4, 4, element=INT)
    records = {"an_enum": Record("enum", 4, 4, enumerators=(("first", 0),))}
    arguments = [value("e", enum), pointer("v", Type("vector", "int2", 8, 8, None, INT, 2))]
    kernels = []
    if role == "record":
        records |= {word: Record("union", 4, 4, (Field("x", 0, 4, INT),)) for word in words}
        arguments += [value(word, Type("union", word, 4, 4)) for word in words[::40]]
    elif role == "enumerator":
        records["an_enum"] = Record("enum", 4, 4, enumerators=tuple((word, 1) for word in words))
        arguments += [value(word) for word in words[::40]]
    else:
        fields = tuple(Field(word, 8 * index, 4, enum) for index, word in enumerate(words))
        records["all"] = Record("struct", 8 * len(words), 4, fields)
        kernels = [Kernel(word, (value(word), value("next", enum))) for word in words]
    kernels.append(Kernel("uses_them", tuple(arguments)))
    module = compile_all(Program("words.cl", tuple(kernels), records), tmp_path, C_COMPILERS)
    assert len([name for name in vars(module.Kernels) if name[:2] != "__"]) == len(kernels)
    # The checks still work, though the module's own names could have been hidden.
    check = module._SIGNATURES["uses_them"].arguments[0].check
    assert check(np.int8(1)) == np.int32(1).tobytes()
    with pytest.raises(ValueError, match="out of range"):
        check(2**31)


def test_a_changed_name_never_takes_one_that_was_fine(tmp_path):
    program = kargs.loads(
        "typedef struct { char class; int class_; char _pad1; } range;"
        "kernel void k(range r, int lambda, int lambda_, int queue, int local_size) {}"
    )
    module = compile_all(program, tmp_path)
    header = (tmp_path / "bindings.h").read_text()
    assert "offsetof(range, class_) == 4" in header
    assert "offsetof(range, class_2) == 0" in header
    assert module.range.names == ("class", "class_", "_pad1")
    names = module.Kernels.k.__code__.co_varnames
    assert names[4:9] == ("r", "lambda_2", "lambda_", "queue_", "local_size_")


def test_an_arguments_setter_never_takes_another_name(tmp_path):
    compile_all(
        kargs.loads("kernel void k(int args, int b_set_args) {} kernel void k_set_b() {}"), tmp_path
    )
    header = (tmp_path / "bindings.h").read_text()
    assert "k_set_args_2(cl_kernel kernel, cl_int args)" in header
    assert "k_set_b_set_args(cl_kernel kernel, kargs_failure *failure)" in header


def test_fields_named_as_types_and_enumerators_that_collide(tmp_path):
    source = """
        enum class a { low }; enum class b { low = 3 };
        struct ray { int x; };
        struct all { struct ray ray; ::ray next; enum a a; enum b b; union { int größe, x$; }; };
        kernel void k(all all, struct all other, enum a a, enum a a_low) {}
    """
    module = compile_all(kargs.loads(source, "-cl-std=CLC++2021"), tmp_path, C_COMPILERS)
    assert (module.a_low, module.b_low) == (0, 3)
    assert module.all.names[-2:] == ("größe", "x$")


def test_names_from_a_manifest_stay_text(tmp_path):
    odd = ["*/ x /*", '"""', "a\\", "??/", "line\nbreak", "", "9", "{}", "\ud800", "名前", "a'b"]
    records = {name or "-": Record("struct", 4, 4, (Field(name, 0, 4, INT),)) for name in odd}
    arguments = tuple(value(name, Type("struct", name or "-", 4, 4)) for name in odd)
    program = Program('x */ """ ??/.cl', tuple(Kernel(name, arguments) for name in odd), records)
    module = compile_all(program, tmp_path)
    assert [each.name for each in module._SIGNATURES.values()] == odd


SHARED = "typedef struct { REAL x; } inner; typedef struct { inner i; } outer;"
SHARED += "typedef struct { int n; } same; kernel void both(same s) {} kernel void k(outer o) {}"


def test_equal_things_merge_and_unequal_namesakes_all_take_their_files_name(tmp_path):
    first = kargs.loads(SHARED, "-DREAL=float", path="one/a.cl")
    second = kargs.loads(SHARED, "-DREAL=int", path="two/b.cl")
    module = compile_all([first, second, replace(first, path="three/c.cl")], tmp_path)
    assert (module.a_outer["i"]["x"], module.b_outer["i"]["x"]) == (np.float32, np.int32)
    assert module.same.itemsize == 4
    assert not {"outer", "inner", "c_outer"} & set(vars(module))
    assert [name for name in vars(module.Kernels) if name[0] != "_"] == ["both", "a_k", "b_k"]


def test_prefixes_let_two_precisions_share_a_program(tmp_path):
    for prefix, real in (("f32_", "float"), ("f64_", "double")):
        write(kargs.loads(SHARED, f"-DREAL={real}"), tmp_path, real, prefix)
    (tmp_path / "main.c").write_text(
        '#include "float.h"\n#include "double.h"\n#include "double.h"\n'
        "KARGS_ASSERT(sizeof(f32_outer) == 4 && sizeof(f64_outer) == 8);\n"
        "int f(f32_outer a, f64_outer b)"
        "{ return f32_k_set_args(0, a, 0) + f64_k_set_args(0, b, 0); }"
    )
    for compiler in ("gcc", "g++"):
        cc(compiler, "-fsyntax-only", tmp_path / "main.c")
    (tmp_path / "main.rs").write_text(
        'include!("float.rs"); include!("double.rs");\n'
        "const _: () = assert!(size_of::<f32_outer>() == 4 && size_of::<f64_outer>() == 8);"
        "pub fn f(k: f64_kargs_bindings::Kernel, o: f64_outer) { f64_k_set_args(k, o).unwrap() }"
    )
    rustc(tmp_path / "main.rs", "--crate-type=lib", "--emit=metadata")


def test_two_headers_share_an_equal_record_and_never_an_unequal_one(tmp_path):
    def header(name, real):
        source = f"typedef struct {{ {real} x; }} point; kernel void {name}(point p) {{}}"
        write(kargs.loads(source), tmp_path, name)
        return f"-include{tmp_path / name}.h"

    first = header("first", "float")
    cc("gcc", "-fsyntax-only", first, header("equal", "float"), "/dev/null")
    with pytest.raises(AssertionError, match="redefinition of"):
        cc("gcc", "-fsyntax-only", first, header("unequal", "int"), "/dev/null")


@pytest.mark.parametrize(
    ("call", "error"),
    [("k_set_args(k, ints, 1.0)", "Buffer<i32>"), ("k_set_args(k, floats, 1)", "found integer")],
)
def test_rust_refuses_a_type_of_the_right_size(call, error, tmp_path):
    write(kargs.loads("kernel void k(global float *data, float gain) {}"), tmp_path)
    (tmp_path / "main.rs").write_text(
        'include!("bindings.rs");\n'
        f"pub fn f(k: Kernel, ints: Buffer<i32>, floats: Buffer<f32>) {{ {call}.unwrap() }}"
    )
    with pytest.raises(AssertionError, match=f"(?s)mismatched types.*{error}"):
        rustc(tmp_path / "main.rs", "--crate-type=lib", "--emit=metadata")


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("struct t { int flag : 1; };", "field 'flag' of 't': a bit-field"),
        ("struct t { long long wide; };", "field 'wide' of 't': 'long long' has no"),
        ("struct t { float __attribute__((ext_vector_type(5))) v; };", "'float5' has no"),
        ("struct t {};", "struct 't': a record of 0 bytes"),
        ("struct t { char vast[1L << 32]; };", "a record of 4294967296 bytes"),
    ],
)
def test_a_type_with_no_host_form_is_an_error(declaration, message, language):
    pragma = "#pragma OPENCL EXTENSION __cl_clang_bitfields : enable\n"
    program = kargs.loads(pragma + declaration + "kernel void k(global struct t *p) {}")
    with pytest.raises(kargs.BuildError, match=f"<string>:2:.*{message}"):
        bindgen(program, language)


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (Type("integer", None, 4, 4), "whether it is signed"),
        (Type("struct", "ray", 32, 16), "the layout of 'ray'"),
    ],
)
def test_an_unknown_value_is_an_error(found, message):
    with pytest.raises(kargs.BuildError, match=f"argument 'x' of 'k': the input .* {message}"):
        bind(Program("k.spv", (Kernel("k", (value("x", found),)),), {}))


def test_unknown_names_and_elements_are_said_and_not_borrowed_from_another_file(tmp_path):
    arguments = (pointer(None, None), pointer(None, Type("struct", "same", 4, 4)))
    binary = Program("k.spv", (Kernel("compiled", arguments),), {})
    programs = [kargs.loads(SHARED, "-DREAL=float"), binary]
    text, warnings = generate(programs, "rust")
    assert "arg0: Buffer<()>" in text and "arg1: Buffer<()>" in text
    assert ["names" in each.message for each in warnings] == [True, False, False]
    with pytest.warns(UserWarning):
        compile_all(programs, tmp_path)


def test_records_nest_deeper_than_python_recurses():
    chain = "".join(f"struct s{n + 1} {{ struct s{n} inner; }};" for n in range(1100))
    program = kargs.loads(
        f"struct s0 {{ int x; }};{chain} kernel void k(global struct s1100 *p){{}}"
    )
    assert "offsetof(s1100, inner) == 0" in bindgen(program, "c")
