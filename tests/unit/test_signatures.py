"""What `load` says of signatures, layouts and errors."""

import pytest

import kargs

from support import CASES, case_options


def case(name):
    path = CASES / f"{name}.cl"
    return kargs.load(path, case_options(path))


def test_qualifiers_are_the_pointees():
    qualifiers = [a.type_qualifiers for a in case("const-placement")["quals"].arguments]
    assert qualifiers == [(), (), (), (), ("const",), ("const",), ("restrict", "const", "volatile")]


def test_access_through_two_typedefs():
    assert case("image-typedef-access")["two_levels"].arguments[0].access == "write_only"
    source = "typedef write_only pipe int a; typedef a b; kernel void k(b p) {}"
    assert kargs.loads(source, "-cl-std=CL2.0")["k"].arguments[0].access == "write_only"


def test_a_reference_is_a_buffer_in_its_own_address_space():
    found = [(a.kind, a.address_space) for a in case("cxx-params")["by_ref"].arguments]
    assert found == [("buffer", "global"), ("buffer", "constant")]


def test_definitions_are_listed_and_prototypes_are_not():
    program = case("kernel-list")
    assert [kernel.name for kernel in program.kernels] == ["inner", "outer", "nothing"]
    assert program["inner"].arguments[0].name == "new_name"
    assert (program["inner"].location.line, program["inner"].location.column) == (5, 13)
    assert "helper" not in program
    with pytest.raises(KeyError, match="did you mean 'outer'"):
        program["outter"]


def test_kinds_and_sizes():
    assert [a.size for a in case("vec3-by-value")["vec3"].arguments] == [16, 4, 32, 16]
    source = """kernel void k(
        constant int *a, local int *b, image2d_t c, sampler_t d, pipe int e, queue_t f) {}"""
    arguments = kargs.loads(source, "-cl-std=CL2.0")["k"].arguments
    assert [a.kind for a in arguments] == ["buffer", "local", "image", "sampler", "pipe", "queue"]
    assert {a.size for a in arguments} == {None}


def test_attributes_are_evaluated():
    assert case("reqd-work-group")["tiled"].attributes.reqd_work_group_size == (8, 2, 1)


@pytest.mark.parametrize(
    ("name", "key", "size", "offsets"),
    [
        ("float3-in-struct", "ray", 32, [0, 16]),
        ("float3-in-struct", "marker", 32, [0, 16]),
        ("float3-in-struct", "tight_ray", 20, [0, 16]),
        ("long-after-int", "record", 16, [0, 8]),
        ("wide-vector-align", "lane8", 64, [0, 32]),
        ("wide-vector-align", "lane16", 256, [0, 128]),
        ("pragma-in-body", "tight", 5, [0, 1]),
    ],
)
def test_layouts(name, key, size, offsets):
    record = case(name).records[key]
    assert (record.size, [field.offset for field in record.fields]) == (size, offsets)


@pytest.mark.parametrize(("target", "size"), [("spir", 8), ("spir64", 16)])
def test_size_t_follows_the_target_and_keeps_its_name(target, size):
    extent = kargs.load(CASES / "size-t-pointee.cl", f"--target={target}").records["extent"]
    assert (extent.size, extent.fields[1].type.name) == (size, "size_t")


def test_records_that_share_a_name_link_to_themselves_or_are_incomplete():
    records = kargs.loads("""
        struct a { global struct a *next; global struct hidden *other; };
        typedef struct { char c; } a;
        typedef enum { LOW = -1, HIGH = 7 } level;
        kernel void k(global struct a *x, a y, level z) {}""").records
    assert {key: r.size for key, r in records.items()} == {
        "a": 16,
        "a_2": 1,
        "level": 4,
        "hidden": None,
    }
    assert records["level"].enumerators == (("LOW", -1), ("HIGH", 7))


def test_a_long_chain_of_linked_records():
    links = "".join(f"struct s{n} {{ global struct s{n + 1} *next; }};" for n in range(3000))
    program = kargs.loads(links + "kernel void k(global struct s0 *p) {}", "-cl-std=CL2.0")
    assert len(program.records) == 3001


def test_a_signature_seen_before_is_read_afresh_when_its_types_differ():
    for definition, size in (("int", 4), ("long", 8), ("struct { char c; }", 1)):
        assert (
            kargs.loads(f"typedef {definition} t; kernel void k(t x) {{}}")["k"].arguments[0].size
            == size
        )


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("size-t-rejected", 3),
        ("access-on-pointer", 2),
        ("undefined-type", 2),
        ("unclosed-brace", 4),
    ],
)
def test_an_error_has_its_position_and_leaves_no_kernels(name, line):
    (program,) = kargs.load_all(CASES / f"{name}.cl")
    assert program.kernels == ()
    assert (program.errors[0].path, program.errors[0].line) == (str(CASES / f"{name}.cl"), line)
    with pytest.raises(kargs.BuildError, match=f"{name}.cl:{line}:"):
        case(name)


@pytest.mark.parametrize(
    "forced", ["", "void f(void) {\n#pragma pack()\n}\n"], ids=["quick", "full"]
)
def test_an_error_in_a_body_does_not_stop_it(forced):
    body = "vendor_t x = __builtin_vendor(a);" * 30
    program = kargs.loads(f"{forced}kernel void k(int a) {{ {body} }}\nkernel void l(float b) {{}}")
    assert [k.arguments[0].type_name for k in program.kernels] == ["int", "float"]
    assert program.diagnostics == ()
    with pytest.raises(kargs.BuildError, match="unknown type name 'missing_t'"):
        kargs.loads(f"{forced}kernel void k(int a) {{ {body} }}\nkernel void l(missing_t b) {{}}")


@pytest.mark.parametrize(
    ("source", "cure"),
    [
        ("kernel void k(REAL x) {}", "-DREAL="),
        ("KERNEL_FQ void k(int x) {}", "-DKERNEL_FQ"),
        ("__attribute__((reqd_work_group_size(TILE, 1, 1))) kernel void k() {}", "-DTILE="),
        ('#include "common.h"', "-I"),
        ("#ifndef N\n#error N is needed\n#endif", "-D"),
        ("kernel void k(pipe int p) {}", "-cl-std=CL2.0"),
        ("kernel void k(read_only pipe int p) {}", "-cl-std=CL2.0"),
        ("kernel void k(global atomic_int *p) {}", "-cl-std=CL2.0"),
        ("kernel void k(read_write image2d_t i) {}", "-cl-std=CL2.0"),
        ("global int counter;", "-cl-std=CL2.0"),
        ("namespace a { struct b {}; }", "-cl-std=CLC++2021"),
        ("template <class T> struct b {};", "-cl-std=CLC++2021"),
        ("kernel void k(half h) {}", "cl_khr_fp16"),
    ],
)
def test_hints(source, cure):
    with pytest.raises(kargs.BuildError) as raised:
        kargs.loads(source)
    assert cure in raised.value.diagnostics[0].hint


def test_a_warning_about_a_signature_is_kept():
    program = kargs.loads("__attribute__((reqd_workgroup_size(1, 1, 1))) kernel void k() {}")
    assert [(d.severity, d.rule) for d in program.diagnostics] == [
        ("warning", "-Wunknown-attributes")
    ]


def test_a_line_directive_counts_if_its_file_can_be_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = '#line 70 "template.mako"\nkernel void k(REAL x) {}'
    with pytest.raises(kargs.BuildError, match=r"^<string>:2:15: error"):
        kargs.loads(source)
    (tmp_path / "template.mako").touch()
    with pytest.raises(kargs.BuildError, match=r"^template\.mako:70:15: error"):
        kargs.loads(source)


@pytest.mark.parametrize(
    "around",
    [
        "namespace n { @ }",
        "struct s { void method() {} }; @",
        "#if 0\n:)\n#endif\n@",
        "#define LOOP for (;;) {\nvoid f() { LOOP } LOOP } } @",
    ],
)
def test_text_that_only_looks_unbalanced_spares_a_vendors_built_in(around):
    source = around.replace("@", "kernel void k(int a) { vendor_call(a); }")
    assert "k" in kargs.loads(source, "-cl-std=CLC++2021")


def test_a_record_declared_ahead_is_read_from_its_definition():
    program = kargs.loads("typedef enum e e;\nenum e { A, B };\nkernel void k(e x) {}")
    assert program.records["e"].enumerators == (("A", 0), ("B", 1))
    assert program.records["e"].location.line == 2


def test_an_attribute_whose_name_is_hidden_later_is_refused():
    kernel = "__attribute__((reqd_work_group_size(W, 1, 1))) kernel void k() {}"
    source = f"constexpr int W = 3; namespace n {{ {kernel} constexpr int W = 5; }}"
    with pytest.raises(kargs.BuildError, match="cannot evaluate"):
        kargs.loads(source, "-cl-std=CLC++2021")


def test_much_assembly_hides_no_other_error(tmp_path):
    statements = 'asm("mov.f32 %0, 0;" : "=f"(x));' * 60
    (tmp_path / "k.cl").write_text(f"kernel void k(float x) {{ {statements} missing(); }}")
    found = [(each.severity, each.rule) for each in kargs.check(tmp_path / "k.cl")]
    assert found == [("warning", "vendor-assembly"), ("error", "compile")]


def test_no_newer_language_is_hinted_for_a_missing_feature():
    options = "-cl-std=CL3.0 -cl-ext=-__opencl_c_read_write_images"
    with pytest.raises(kargs.BuildError, match="hint: this is an optional feature"):
        kargs.loads("kernel void k(read_write image2d_t i) {}", options)
