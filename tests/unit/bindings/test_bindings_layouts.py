"""The host's structs have Clang's layout: seeded random ones, the cases, and real projects'."""

import random
import re

import numpy as np
import pytest
from hosts import C_COMPILERS, DATA, cc, compile_all, run, rustc, write

import kargs
from kargs import bind

from support import CASES, case_options, tool
from support.corpus import project

SCALARS = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float"]
PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef int loose __attribute__((aligned(1)));
typedef short strict __attribute__((aligned(16)));
enum __attribute__((packed)) tiny { TINY = 200 };
enum vast { VAST = 1L << 40 };
"""
ODD = ["double", "bool", "size_t", "loose", "enum tiny", "enum vast", "global int *"]


def random_records(seed, count):
    """Source, and each record's fields: (name, whether it lies in an anonymous member)."""
    chance, text, records = random.Random(seed), PRELUDE, {}

    def body(names, depth):
        lines = []
        for _ in range(chance.randint(1, 5)):
            if depth < 2 and chance.random() < 0.15:
                lines.append(f"{head()} {body(names, depth + 1)};")
                continue
            kind = chance.choice(SCALARS)
            kind += chance.choice(["", "", "", "2", "3", "4", "8", "16"])
            kind = chance.choice([kind, kind, kind, chance.choice([*ODD, *list(records)[:12]])])
            shape = "".join(f"[{chance.randint(1, 3)}]" for _ in range(chance.choice([0, 0, 1, 2])))
            if chance.random() < 0.04:
                kind, shape = "strict", ""
            names.append((f"m{len(names)}", depth > 0))
            lines.append(f"{kind} {names[-1][0]}{shape} {attributes(0.08)};")
        return "{ " + " ".join(lines) + " }"

    def attributes(odds):
        choices = ["packed", f"aligned({2 ** chance.randint(0, 6)})"]
        return " ".join(f"__attribute__(({each}))" for each in choices if chance.random() < odds)

    def head():
        return f"{chance.choice(['struct', 'struct', 'union'])} {attributes(0.2)}"

    for index in range(count):
        names, pack = [], chance.choice(["", "", "", "", "", "", 1, 2, 4])
        text += f"#pragma pack({pack})\ntypedef {head()} {body(names, 0)} r{index};\n"
        text += f"kernel void k{index}(global r{index} *p) {{}}\n"
        records[f"r{index}"] = names
    return text, records


def measures(records, size, offset, anonymous=True):
    return [
        measure
        for name, fields in records.items()
        for measure in [size(name), *(offset(name, f) for f, inner in fields if anonymous >= inner)]
    ]


def in_c(records, anonymous=True):
    offset = "__builtin_offsetof({}, {})".format
    return ", ".join(measures(records, "sizeof({})".format, offset, anonymous))


def by_clang(source, facts, target):
    command = (tool("clang-22"), "-xcl", f"--target={target}", "-w", "-S", "-emit-llvm", "-o-", "-")
    module = run(*command, input=f"{source}\nconstant uint facts[] = {{{facts}}};")
    return list(map(int, re.findall(r"i32 (\d+)", re.search(r"@facts = .*", module)[0])))


@pytest.fixture(scope="module", params=[(1, "spir64"), (2, "spir")], ids=str)
def drawn(request):
    """Random records, the program that holds them, and a way to ask Clang for their measures."""
    seed, target = request.param
    source, records = random_records(seed, 80)
    program = kargs.loads(source, f"--target={target}")
    return records, program, lambda facts: by_clang(source, facts, target)


@pytest.mark.parametrize(
    ("compiler", "bits"), [("gcc", 32), ("gcc", 64), ("g++", 32), ("clang++", 64), ("clang", 32)]
)
def test_random_records_in_c_agree_with_clang(compiler, bits, drawn, tmp_path):
    records, program, ask_clang = drawn
    expected = ask_clang(in_c(records))
    assert len(expected) > 300
    (tmp_path / "bindings.h").write_text(kargs.bindgen(program, "c"))
    (tmp_path / "main.c").write_text(
        f'#include "bindings.h"\n#include <stdio.h>\nsize_t facts[] = {{{in_c(records)}}};\n'
        f'int main(void) {{ for (int i = 0; i < {len(expected)}; i++) printf("%zu ", facts[i]); }}'
    )
    cc(compiler, f"-m{bits}", tmp_path / "main.c", "-o", tmp_path / "main")
    assert list(map(int, run(tmp_path / "main").split())) == expected


def test_random_records_in_numpy_agree_with_clang(drawn):
    records, program, ask_clang = drawn
    dtypes = vars(bind(program))
    found = measures(records, lambda r: dtypes[r].itemsize, lambda r, f: dtypes[r].fields[f][1])
    assert found == ask_clang(in_c(records))


def test_random_records_in_rust_agree_with_clang(drawn, tmp_path):
    records, program, ask_clang = drawn
    write(program, tmp_path)
    facts = measures(records, "size_of::<{}>()".format, "offset_of!({}, {})".format, False)
    (tmp_path / "main.rs").write_text(
        'include!("bindings.rs");\nuse std::mem::offset_of;\n'
        f'fn main() {{ for fact in [{", ".join(facts)}] {{ println!("{{fact}}") }} }}'
    )
    rustc(tmp_path / "main.rs")
    assert list(map(int, run(tmp_path / "main").split())) == ask_clang(in_c(records, False))


@pytest.mark.parametrize(
    ("case", "record", "size", "offsets"),
    [
        ("float3-in-struct", "ray", 32, {"hits": 16}),
        ("float3-in-struct", "marker", 32, {"pos": 16}),
        ("float3-in-struct", "tight_ray", 20, {"hits": 16}),
        ("long-after-int", "record", 16, {"stamp": 8}),
        ("wide-vector-align", "lane8", 64, {"v": 32}),
        ("wide-vector-align", "lane16", 256, {"v": 128}),
        ("pragma-in-body", "tight", 5, {"b": 1}),
    ],
)
def test_cases(case, record, size, offsets, tmp_path):
    program = kargs.load(CASES / f"{case}.cl")
    dtype = getattr(bind(program), record)
    assert (dtype.itemsize, {name: dtype.fields[name][1] for name in offsets}) == (size, offsets)

    write(program, tmp_path)
    facts = [f"sizeof({record}) == {size}"]
    facts += [f"offsetof({record}, {name}) == {offset}" for name, offset in offsets.items()]
    main = tmp_path / "main.c"
    main.write_text(f'#include "bindings.h"\n_Static_assert({" && ".join(facts)}, "");')
    cc("gcc", "-m32", "-fsyntax-only", main)


def test_the_assertions_catch_a_host_that_packs(tmp_path):
    write(kargs.loads("struct s { int a; }; kernel void k(struct s s) {}"), tmp_path)
    with pytest.raises(AssertionError, match="static assertion failed"):
        cc("gcc", "-fpack-struct=1", "-fsyntax-only", tmp_path / "bindings.h")


def test_every_valid_case_compiles_together(tmp_path):
    paths = [*sorted(CASES.glob("*.cl")), DATA / "awkward.cl"]
    programs = [next(kargs.load_all(path, case_options(path))) for path in paths]
    programs = [program for program in programs if not program.errors]
    assert len(programs) >= 18
    module = compile_all(programs, tmp_path, C_COMPILERS)
    assert module.geo_cell.names == ("id",)
    assert module.pack_unsigned_int_2.itemsize == 8
    assert module.body_t is module.body
    assert (module.level, module.high) == (np.dtype(np.uint8), 1)
    for edition in (2015, 2024):
        rustc(tmp_path / "bindings.rs", "--crate-type=lib", "--emit=metadata", edition=edition)


def test_links_atomics_flexible_arrays_and_opaque_types(tmp_path):
    program = kargs.loads(
        """
        struct opaque;
        struct node { global struct node *next; global struct opaque *data; atomic_uint hits; };
        struct list { char count; int items[]; };
        struct far { global enum only_pointed_to { AWAY = 4 } *e; };
        enum extreme { LEAST = LONG_MIN, MOST = LONG_MAX };
        kernel void k(global struct node *n, global struct list *l, global struct opaque *o,
                      global struct far *f, enum extreme e, queue_t q, read_only pipe int p) {}
        """,
        "-cl-std=CL2.0",
    )
    module = compile_all(program, tmp_path, C_COMPILERS)
    assert [module.node[name] for name in module.node.names] == [np.uint64, np.uint64, np.uint32]
    assert (module.list_.itemsize, module.list_.fields["items"][1]) == (4, 4)
    assert (module.LEAST, module.MOST, module.AWAY) == (-(2**63), 2**63 - 1, 4)


def test_a_class_has_its_bases_fields_even_in_their_tail_padding(tmp_path):
    source = """
        #pragma OPENCL EXTENSION __cl_clang_non_portable_kernel_param_types : enable
        class base { int id; char tag; };
        struct derived : base { char id; };
        kernel void k(global derived *d) {}
    """
    module = compile_all(kargs.loads(source, "-cl-std=CLC++2021"), tmp_path)
    offsets = {name: field[1] for name, field in module.derived.fields.items()}
    assert offsets == {"id_2": 0, "tag": 4, "id": 5}


@pytest.mark.parametrize(("name", "every", "kernels"), [("darktable", 1, 250), ("hashcat", 60, 60)])
def test_real_projects_compile(name, every, kernels, tmp_path):
    found = project(name, every)
    programs = list(kargs.load_all(found.files, found.options))
    module = compile_all(programs, tmp_path, C_COMPILERS)
    wanted = {kernel.name for program in programs for kernel in program.kernels}
    assert len(wanted) > kernels
    assert wanted <= set(vars(module.Kernels))
    for program in programs:
        for key, record in program.records.items():
            assert getattr(module, key.replace(".", "_")).itemsize == record.size
